"""The report's words and tables on photos."""

from collections.abc import Iterator
from typing import Literal

from casewise.cases.text import counted
from casewise.report.document import formats
from casewise.report.document.blocks import Block, Heading, Paragraph, Row, Table
from casewise.report.document.formats import cell
from casewise.report.validation.view import View
from casewise.validation.photos import TELLING
from casewise.validation.result_types import PhotoGain, PhotoResults
from casewise.validation.statistics.comparisons import is_clear

MOST_TWINS = 30
_NOT_COUNTED = {
    "absent": "there was no photo",
    "unlike": "the photo was unlike those on file",
    "alone": "no finding was known",
    "no gain": "photos had shown no clear gain in the training cases",
    "too few": "too few training cases had a photo",
}


def what_photos_add(view: View) -> Iterator[Block]:
    """For the first page."""
    if not (photos := view.results["photos"]):
        return
    yield Heading("What the photos add")
    gain, splits = photos["gain"]["auroc"], len(view.methods[photos["method"]]["splits"])
    if not photos["counted_in_splits"] or gain is None:
        is_few = photos["statuses"].get("too few", 0) > photos["statuses"].get("no gain", 0)
        why = "Too few cases have a photo to learn from" if is_few else "The photos showed no clear gain"
        yield Paragraph(f"{why}, so they did not count. These figures are of the findings alone.")
        return
    verdict = "too close to tell" if not is_clear(gain) else "a clear gain" if gain["value"] > 0 else "a loss"
    told = [
        f"Of the {counted(photos['cases'], 'case')} with a photo, it found "
        f"{_with_and_without(photos, 'sensitivity')} of those with {view.disease}, and cleared "
        f"{_with_and_without(photos, 'specificity')} of the others.",
        f"The photo changed the AUROC by {formats.estimate(gain, 'gain')}: {verdict}.",
        "A pen mark, a ruler or a camera that goes with the outcome would look like a gain too.",
    ]
    if photos["counted_in_splits"] < splits:
        told.insert(2, f"Photos counted in only {photos['counted_in_splits']} of the {splits} tests.")
    yield Paragraph(" ".join(told))


def _with_and_without(photos: PhotoResults, measure: Literal["sensitivity", "specificity"]) -> str:
    ours, theirs = photos["with_photo"][measure], photos["without_photo"][measure]
    return f"{formats.value(ours)} ({formats.value(theirs)} without the photo)"


def the_photos(view: View) -> Iterator[Block]:
    if not (photos := view.results["photos"]):
        return
    yield Heading("The photos", key="photos")
    rows = [_row("All with a photo", photos, "lead")]
    for column, groups in photos["subgroups"].items():
        rows.append(Row([view.finding(column)]))
        rows += [_row(view.names.value(column, name), own) for name, own in groups.items() if own["cases"]]
    answers = sum(photos["statuses"].values())
    causes = [
        f"in {formats.percent(count / answers)} {_NOT_COUNTED[status]}"
        for status, count in photos["statuses"].items()
        if status in _NOT_COUNTED
    ]
    note = "Each gain is on the same cases, with its 95% interval; bold marks p below 0.05."
    yield Table(
        f"{photos['method']} with the photo, and its gain over the findings alone",
        ["Cases with a photo", "Cases", "AUROC", "Gain", "Sensitivity", "Gain", "Specificity", "Gain"],
        rows,
        f"{note} Of all the answers, {'; '.join(causes)}." if causes else note,
        "photos",
        "stacked",
    )
    areas = {f"{centre} from the other centres": area for centre, area in photos["centres"].items()}
    areas |= {"Later cases from earlier ones": photos["date"]} if photos["date"] else {}
    yield Table(
        "What else the photos tell apart",
        ["Told apart", "AUROC"],
        [Row([name, cell(area, "area")]) for name, area in areas.items()],
        "Held out by patient, after taking out what the findings and diagnoses explain. 0.5 or less is as it "
        f"should be, and an interval above {TELLING} gives a warning.",
        "telling",
    )
    if not areas:
        yield Paragraph(
            "Whether the photos give away the centre or the date was not tested. That takes a column of "
            "centres or dates, with enough photos on each side.",
            "note",
        )
    twins = photos["twins"]
    yield Table(
        "The same picture under several patients",
        ["Case", "The same as"],
        [Row([first, ", ".join(others)]) for first, *others in twins[:MOST_TWINS]],
        f"results.json lists all {len(twins):,}." if len(twins) > MOST_TWINS else "",
        worded=(0, 1),
    )


def _row(name: str, own: PhotoGain, style: Literal["", "lead"] = "") -> Row:
    cells = [
        *(cell(own["with_photo"]["auroc"], "area"), cell(own["gain"]["auroc"], "gain")),
        *(cell(own["with_photo"]["sensitivity"]), cell(own["gain"]["sensitivity"], "points")),
        *(cell(own["with_photo"]["specificity"]), cell(own["gain"]["specificity"], "points")),
    ]
    return Row([name, f"{own['cases']:,}", *cells], style)
