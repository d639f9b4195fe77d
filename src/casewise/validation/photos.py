"""What the photos add to the findings, and what else they give away."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from casewise.cases.cases import Cases
from casewise.cases.findings import FindingTable
from casewise.cases.intervals import Estimate
from casewise.cases.photos import Photos, looks
from casewise.cases.twins import picture_numbers
from casewise.methods.encoding.inputs import InputCoder
from casewise.methods.precedent.photo_score import held_out_scores
from casewise.notices import Notice
from casewise.reading.cohort import Cohort
from casewise.validation.record import RunRecord
from casewise.validation.result_types import PhotoGain, PhotoResults, Telling
from casewise.validation.statistics import comparisons, describe, risks
from casewise.validation.statistics.answers import Answers
from casewise.validation.statistics.estimates import PatientSample

FEWEST = 20  # cases with a photo, both inside a centre or a period and outside it
MOST_CENTRES = 20
TELLING = 0.6  # an AUROC, which the whole interval must exceed


def photo_results(
    record: RunRecord, subgroups: Mapping[str, Mapping[str, np.ndarray]]
) -> PhotoResults | None:
    """Of the first method that was given photos."""
    cohort, photos = record.cohort, record.cohort.cases.table.photos
    if photos is None or not record.photo_readers:
        return None
    name = record.photo_readers[0]
    answers, without = record.methods[name], record.without_photos(name)
    statuses = record.photo_statuses(name)

    def gain(members: np.ndarray) -> PhotoGain:
        members = members & photos.known & record.tested
        ours, theirs = (own.where(members[own.sample.cases]) for own in (answers, without))
        return {
            "cases": int(members.sum()),
            "with_photo": risks.main_figures(ours),
            "without_photo": risks.main_figures(theirs),
            "gain": comparisons.differences(ours, theirs),
        }

    if cohort.centres is not None:
        subgroups = {
            **subgroups,
            cohort.centres.name: describe.subgroup_members(cohort.centres, cohort.cases),
        }
    return {
        "method": name,
        "statuses": dict(Counter(statuses.tolist())),
        "counted_in_splits": len(np.unique(answers.splits[statuses == "counted"])),
        **gain(photos.known),
        "subgroups": {
            column: {value: gain(members) for value, members in values.items()}
            for column, values in subgroups.items()
        },
        **_told_apart(cohort, photos),
        "twins": _twins(cohort, photos),
    }


def photo_doubts(results: PhotoResults | None) -> Iterator[Notice]:
    if results is None:
        return
    telling = {name: area["value"] for name, area in results["centres"].items() if area["low"] > TELLING}
    if telling:
        yield Notice(
            "The photos tell which cases are from {centres!r} (AUROC up to {area:.2f}), beyond what the "
            "findings and diagnoses explain. The model may be reading the camera and not the lesion. Test it "
            "centre by centre.",
            [*telling],
            max(telling.values()),
        )
    if (area := results["date"]) and area["low"] > TELLING:
        yield Notice(
            "The photos tell earlier cases from later ones (AUROC {area:.2f}), beyond what the findings and "
            "diagnoses explain. The camera or the way of taking them may have changed. Test the model on "
            "later cases.",
            area["value"],
        )


def twins_remark(results: PhotoResults | None) -> Iterator[Notice]:
    if results and (twins := results["twins"]):
        yield Notice(
            "{count} {picture seems|pictures seem} to be filed under more than one patient. Such cases were "
            "held out together, as one patient's.",
            len(twins),
        )


def shared_pictures(past: Cases, cases: Cases) -> Iterator[Notice]:
    """Of a frozen model's test."""
    before, now = past.table.photos, cases.table.photos
    if before is None or now is None or before.encoder != now.encoder:
        return
    vectors = [*before.present, *now.present]
    earlier, later = np.split(picture_numbers(Photos.of(now.encoder, vectors)), [before.known.sum()])
    if count := np.isin(later, earlier).sum():
        yield Notice(
            "{count} {case has|cases have} a picture that the model learned from, so these figures flatter "
            "it.",
            count,
        )


def _twins(cohort: Cohort, photos: Photos) -> list[list[str]]:
    """The ids under each picture that the table does not already give to one patient."""
    keys, ids = cohort.patient_keys, cohort.cases.table.ids
    rows = pd.DataFrame({"picture": picture_numbers(photos), "id": ids.astype(str), "patient": keys})
    rows = rows[rows["picture"].duplicated(keep=False)]
    return sorted(
        sorted(own["id"])
        for _, own in rows.groupby("picture")
        if own["patient"].isna().any() or own["patient"].nunique() > 1
    )


def _told_apart(cohort: Cohort, photos: Photos) -> Telling:
    """The date is tested as the later half of the cases against the earlier."""
    rows = np.flatnonzero(photos.known)
    if len(rows) < 2 * FEWEST or (cohort.centres is None and cohort.dates is None):
        return {"centres": {}, "date": None}
    cases = cohort.cases.take(rows)
    vectors = _unexplained(cases, photos.present)

    def area(members: np.ndarray, among: np.ndarray) -> Estimate | None:
        members, at = members[among], np.flatnonzero(among)
        if min(members.sum(), (~members).sum()) < FEWEST:
            return None
        patients = at if cases.patients is None else cases.patients[at]
        scores, truth = held_out_scores(vectors[at], members.astype(float), patients), members.astype(int)
        return risks.auroc(Answers(PatientSample(at, patients), 0 * at, truth, 1, truth, scores))

    told: Telling = {"centres": {}, "date": None}
    if cohort.centres is not None:
        centres = cohort.centres.take(rows)
        for code in np.argsort(-centres.level_counts(), kind="stable")[:MOST_CENTRES].tolist():
            if found := area(centres.data == code, centres.known):
                told["centres"][centres.words[code]] = found
    if cohort.dates is not None and (dated := ~np.isnat(days := cohort.dates[rows])).any():
        distinct, counts = np.unique(days[dated], return_counts=True)
        middle = distinct[np.abs(counts.cumsum() / counts.sum() - 0.5).argmin()]
        told["date"] = area(days > middle, dated)
    return told


def _unexplained(cases: Cases, vectors: np.ndarray) -> np.ndarray:
    """The vectors less what the findings and diagnoses predict of them, as centres may see other lesions."""
    table = FindingTable((*cases.table, *filter(None, [cases.diagnoses])), cases.table.ids)
    known = np.column_stack(
        [InputCoder.fit(table, "deviation").encode(table), np.eye(len(cases.classes))[cases.outcomes]]
    )
    left = looks(vectors) - known @ np.linalg.lstsq(known, looks(vectors), rcond=1e-6)[0]
    return np.column_stack([left, vectors[:, -1]])
