"""The past cases whose photos are nearest to a new one, as the consult page shows them."""

from dataclasses import dataclass

from casewise.casebook.records.photos import Photo
from casewise.casebook.revisions.in_use import InUse
from casewise.diagnosis.diagnosis import Diagnosis


@dataclass(frozen=True)
class LookAlike:
    record: int
    id: str
    outcome: str  # as it was written
    is_positive: bool
    photo: Photo  # the one that was compared


def look_alikes(in_use: InUse, diagnosis: Diagnosis) -> list[LookAlike]:
    """Nearest first, and one of each patient."""
    found: dict[object, LookAlike] = {}
    for precedent in diagnosis.photo.look_alike if diagnosis.photo else ():
        case = in_use.learned[precedent.position]
        compared = (own for own in in_use.photos.get(case.record, ()) if own.visit == case.visit)
        if photo := next((own for own in compared if not own.late), None):
            alike = LookAlike(
                case.record, case.id, case.outcome, precedent.outcome == diagnosis.positive, photo
            )
            found.setdefault(case.patient or case.record, alike)
    return [*found.values()]
