"""What an answer says of a photo: whether it counted, the risk without it, and the nearest on file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from casewise.cases.cases import Cases, TrainingSummary
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import Opinions, are_cleared
from casewise.cases.photos import looks
from casewise.diagnosis.account import PhotoAccount, PhotoStatus
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.precedents import Precedent, Precedents
from casewise.methods.explain.unseen import has_usable_finding
from casewise.methods.precedent.photo_fit import PhotoFit
from casewise.methods.precedent.photo_solver import PHOTO
from casewise.notices import Notice

LOOK_ALIKE = 6


def photo_statuses(fit: PhotoFit, queries: FindingTable, known: FindingTable) -> list[PhotoStatus]:
    """`known` has the model's findings."""
    if (photos := queries.photos) is None:
        return ["absent"] * len(queries)
    reasons: dict[PhotoStatus, bool | np.ndarray] = {
        "absent": ~photos.known,
        "other encoder": photos.encoder != fit.encoder,
        "unlike": np.isnan(fit.scores_of(queries)) & (fit.reader is not None),
        "alone": ~has_usable_finding(queries, known) & (fit.worth == "counted"),
    }
    return np.select([*reasons.values()], [*reasons], fit.worth).tolist()


class PastPhotos:
    """The past cases that have a photo."""

    def __init__(self, cases: Cases) -> None:
        assert cases.table.photos is not None
        self._cases, self._photos = cases, cases.table.photos

    @cached_property
    def _looks(self) -> np.ndarray:
        return looks(self._photos.vectors)

    def nearest(self, queries: FindingTable, row: int) -> Sequence[Precedent]:
        """The distance is one less the cosine between the two photos."""
        photos, positions = queries.photos, np.flatnonzero(self._photos.known)
        if photos is None or not len(positions):
            return ()
        look = looks(photos.vectors[[photos.rows[row]]])[0]
        distances = (1 - (self._looks @ look).astype(float))[self._photos.rows[positions]].round(6)
        nearest = np.argsort(distances, kind="stable")[:LOOK_ALIKE]
        return Precedents(self._cases, queries, row, positions[nearest], None, distances[nearest])


def with_photo_accounts(
    diagnoses: Sequence[Diagnosis],
    queries: FindingTable,
    fit: PhotoFit,
    training: TrainingSummary,
    ask: Callable[[FindingTable], Opinions],
    past: PastPhotos | None,
) -> Iterator[Diagnosis]:
    """The photo's weight moves out of the evidence, which is that of findings."""
    statuses, positive = photo_statuses(fit, queries, training.table), training.positive
    cautions = {"unlike": "unlike-photo"} | ({"counted": "photos-too-telling"} if fit.is_too_telling else {})
    without = ask(queries.with_photos(None)) if "counted" in statuses else None
    for row, (diagnosis, status) in enumerate(zip(diagnoses, statuses, strict=True)):
        is_comparable = status not in ("absent", "other encoder", "unlike")
        account = PhotoAccount(status, past.nearest(queries, row) if past and is_comparable else ())
        if without and status == "counted":
            account = replace(
                account,
                weight=next(entry.weight for entry in diagnosis.evidence if entry.finding == PHOTO),
                risk_without=float(without.probabilities[row, positive]),
                cleared_without=bool(are_cleared(without.answers[row], positive)),
            )
        told = [Notice(cautions[status])] if status in cautions else []
        yield replace(
            diagnosis,
            photo=account,
            evidence=tuple(entry for entry in diagnosis.evidence if entry.finding != PHOTO),
            cautions=(*told, *diagnosis.cautions),
        )
