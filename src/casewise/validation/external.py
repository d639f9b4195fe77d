"""Another centre's cases beside those that a model learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases
from casewise.cases.text import counted, listing, spelling_key
from casewise.learners.explain.unseen import unseen_values
from casewise.validation.describe import centre_differences
from casewise.validation.result_types import Development


def in_classes_of(past: Cases, cases: Cases) -> Cases:
    """The cases with the model's classes, in its order and spelling, followed by any that it never met."""
    labels = {spelling_key(str(label)): label for label in past.classes}
    for label in cases.classes:
        labels.setdefault(spelling_key(str(label)), label)
    positions = np.array(
        [[*labels].index(spelling_key(str(label))) for label in cases.classes], dtype=np.int32
    )
    return replace(
        cases, outcomes=positions[cases.outcomes], classes=(*labels.values(),), positive=past.positive
    )


def development(past: Cases, cases: Cases) -> Development:
    return {
        "cases": len(past),
        "classes": dict(zip(map(str, past.classes), past.class_counts.tolist(), strict=True)),
        "findings": centre_differences(past.table, cases.table),
    }


def cautions(past: Cases, cases: Cases) -> list[str]:
    messages = []
    if repeated := _already_learned(past, cases):
        messages.append(
            f"{repeated:,} of the {counted(len(cases), 'case')} have the id and the findings of a case "
            "that the model learned from. If they are the same, these figures flatter it. Leave them out."
        )
    if strangers := cases.classes[len(past.classes) :]:
        messages.append(
            f"The model never met the outcome {listing(strangers)}, so it gets those cases wrong."
        )
    if unseen := unseen_values(cases.table, past.table):
        first = min(unseen)
        messages.append(
            f"Values that the model never met occur in {counted(len(unseen), 'case')}. "
            f"Case {cases.table.ids[first]}: {unseen[first][0]}"
        )
    return messages


def _already_learned(past: Cases, cases: Cases) -> int:
    ids = pd.Series(np.arange(len(past)), index=past.table.ids.astype(str))
    twins = ids[~ids.index.duplicated()].reindex(cases.table.ids.astype(str), fill_value=-1).to_numpy()
    same = twins >= 0
    for there in past.table:
        here = cases.table[there.name]
        cells = here.data if here.kind == "number" else here.codes_in(there.keys)
        same &= np.where(here.known, there.known[twins] & (cells == there.data[twins]), ~there.known[twins])
    # Where row numbers stand in for ids, a few cases match by chance.
    return int(same.sum()) if same.sum() > 0.1 * (twins >= 0).sum() else 0
