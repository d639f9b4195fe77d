"""The report's first page, for a clinician, and the missed cases that it leads to."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from casewise.diagnosis.names import in_a_row
from casewise.notices import PAGE, Notice
from casewise.report.document import formats
from casewise.report.document.blocks import Block, Box, Heading, Paragraph, Row, Span, Table
from casewise.report.validation import summary
from casewise.report.validation.photos import what_photos_add
from casewise.report.validation.prose import prose
from casewise.report.validation.view import View
from casewise.validation.cautions import in_brief

MOST_LISTED = 60  # missed cases
MOST_EXPLAINED = 20
MOST_DIAGNOSES = 8


def warnings(notices: Iterable[Notice]) -> list[Block]:
    return [Paragraph(notice.worded(PAGE), "warning") for notice in in_brief(notices)]


def first_page(view: View) -> Iterator[Block]:
    lead, n, told = view.lead, view.tally(view.lead), view.validation
    yield from warnings(told.doubts)
    yield Paragraph(prose("headline", view)[0], "lead")
    if view.positive:
        yield formats.tiles(
            (
                "Not found" if n["open_ill"] else "Missed",
                formats.out_of(n["ill"] - n["found"], n["ill"]),
                f"with {view.disease}",
            ),
            ("False alarms", formats.out_of(n["alarms"], n["well"]), "other cases"),
            formats.tile("Ranking (AUROC; 0.5 is chance)", lead["auroc"], "area"),
        )
    yield from _which_were_missed(view)
    if compared := summary.comparisons(view):
        yield Heading("Beside your own calls" if view.comparators else "Beside the other methods")
        yield from map(Paragraph, compared)
    yield from what_photos_add(view)
    yield Heading("Where it does worse")
    yield from map(Paragraph, weak := summary.weak_spots(view))
    yield from warnings(told.cautions)
    if not weak and not told.cautions:
        columns = in_a_row([*map(view.finding, lead["subgroups"])])
        yield Paragraph(
            f"It did not do clearly worse in any group by {columns}, though a small group can hide much."
            if columns
            else "No weak spot showed, but no groups of cases, such as by sex or site, were looked at apart."
        )
    yield from warnings(told.remarks)
    yield Paragraph(prose("basis", view)[0], "note")


def _which_were_missed(view: View) -> Iterator[Block]:
    missed = view.results["missed"]
    if not missed or not missed["total"]:
        return
    listed, by_diagnosis = missed["cases"][:MOST_LISTED], dict[str, list[str | Span]]()
    for at, case in enumerate(listed):
        diagnosis = case["diagnosis"] or view.disease
        if diagnosis not in by_diagnosis and len(by_diagnosis) >= MOST_DIAGNOSES:
            diagnosis = "other diagnoses"
        is_always_missed = view.repeats > 1 and case["missed"] == case["held_out"]
        link = f"#missed-{at}" if at < MOST_EXPLAINED else ""
        named = Span(case["id"], "bold" if is_always_missed else "", link)
        by_diagnosis.setdefault(diagnosis, []).extend([", ", named])
    note = "A link leads to the case, and to why it was missed."
    if view.repeats > 1:
        note = (
            f"Listed is each case that was missed in any of the {view.rounds}. Those in bold were missed "
            f"every time. {note}"
        )
    if len(listed) < missed["total"]:
        note += f" The first {len(listed)} are listed; predictions.csv has all {missed['total']:,}."
    yield Heading("Which were missed")
    yield Table(
        "",
        [
            "Diagnosis",
            "Cases" if "id" in view.settings["study"] else f"Rows of {view.results['table']['name']}",
        ],
        [Row([diagnosis, cases[1:]]) for diagnosis, cases in by_diagnosis.items()],
        note,
        style="close",
        worded=(0, 1),
    )


def missed_cases(view: View) -> Iterator[Block]:
    if (missed := view.results["missed"]) and missed["cases"]:
        yield Heading("The missed cases, one by one", key="missed")
        if missed["total"] > MOST_EXPLAINED:
            which = f"{MOST_EXPLAINED} most often missed" if view.repeats > 1 else f"first {MOST_EXPLAINED}"
            yield Paragraph(f"These are the {which}. results.json explains more.")
        yield from (_account(view, at, case) for at, case in enumerate(missed["cases"][:MOST_EXPLAINED]))


def _account(view: View, at: int, case: Mapping[str, Any]) -> Box:
    """As a model that missed the case explained it."""
    title = (
        f"{'Case' if 'id' in view.settings['study'] else 'Row'} {case['id']}: "
        f"{case['diagnosis'] or view.disease}"
    )
    if case["held_out"] > 1:
        title += f", missed {case['missed']} of {case['held_out']} times"
    findings = [
        f"{view.finding(name)} {view.names.value(name, value)}" for name, value in case["findings"].items()
    ]
    lines = {
        "Strongest evidence, in log odds": case["evidence"][:3],
        "Closest past cases": case["precedents"][:2],
        "Usually found by": case["usually_found_by"],
    }
    blocks = [
        Paragraph([part for finding in findings for part in (Span(finding, "chip"), " ")]),
        Paragraph(" ".join([f"{case['headline']}.", *case["reasons"]])),
        *(Paragraph([Span(f"{name}: ", "bold"), " · ".join(own)]) for name, own in lines.items() if own),
    ]
    return Box(blocks, title, key=f"missed-{at}")
