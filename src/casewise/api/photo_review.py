"""What a person is shown, and must vouch for, before anything is learned from photos."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from casewise.cases.cases import Cases
from casewise.methods.precedent.photo_score import held_out_scores

SHOWN = 12  # at each end
FEWEST = 5  # photos of each class, without which there is nothing to rank them by


class Extremes(TypedDict):
    """Rows of the cases, the most extreme first. Both lists are empty if the photos are too few."""

    most: list[int]
    least: list[int]
    photos: int


def extremes(cases: Cases) -> Extremes:
    """By held-out scores, so that a photo is there for what it shows, and not for its own outcome."""
    photos = cases.table.photos
    rows = np.flatnonzero([] if photos is None else photos.known)
    ill = cases.outcomes[rows] == cases.positive
    if photos is None or min(ill.sum(), (~ill).sum()) < FEWEST:
        return {"most": [], "least": [], "photos": len(rows)}
    patients = None if cases.patients is None else cases.patients[rows]
    scores = held_out_scores(photos.present, ill.astype(float), patients)
    ranked, shown = rows[np.argsort(-scores, kind="stable")].tolist(), min(SHOWN, len(rows) // 2)
    return {"most": ranked[:shown], "least": ranked[::-1][:shown], "photos": len(rows)}


def are_vouched_for(answers: Mapping[str, str]) -> bool:
    """Only a plain yes to both questions will do."""
    return answers.get("same_way") == answers.get("before") == "yes"
