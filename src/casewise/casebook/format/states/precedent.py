"""The states of `precedent`, and of an asked sensitivity."""

import numpy as np

from casewise.casebook.format.first_models import first_order
from casewise.casebook.format.states.state import Part, State


def _keep_stand_ins(part: Part) -> None:
    """Format 1 drew them again at each opening."""
    if not part.fitted:
        return
    cases = part.fitted["cases_"]
    order, stand_ins = first_order(cases), []
    for column in cases.table:
        known, data = column.known[order], column.data.copy()
        if known.any():
            data[order[~known]] = data[np.resize(order[known], np.count_nonzero(~known))]
        stand_ins.append(data[~column.known])
    part.fitted["stand_ins_"] = tuple(stand_ins)


STATES = (
    State(
        "precedent",
        "learners.precedent.classifier:PrecedentClassifier",
        "confidence pos_label random_state review sensitivity",
        "cutoffs_ axes_ n_precedents_ prior_share_ stand_ins_",
        upgrades=(_keep_stand_ins,),
    ),
    State("axes", "learners.precedent.space:Axes", "model unit lows highs"),
    State(
        "evidence model",
        "learners.precedent.evidence:EvidenceModel",
        "terms centres coefficients intercepts present",
    ),
    State("member term", "learners.precedent.terms:MemberTerm", "finding member"),
    State("scale term", "learners.precedent.terms:ScaleTerm", "finding knots deviation bounds"),
    State("symbol term", "learners.precedent.terms:SymbolTerm", "finding values"),
    State(
        "sensitivity",
        "learners.ensembles.sensitivity:SensitivityClassifier",
        "confidence estimator pos_label random_state review sensitivity",
        "cutoffs_ estimator_",
    ),
    State("cutoffs", "learners.core.cutoffs:Cutoffs", "low high"),
)
