"""manuscript.docx: the parts of a paper that follow from the table. It names no patient."""

from collections.abc import Mapping
from pathlib import Path

from casewise.cases.text import counted
from casewise.diagnosis.names import in_a_row
from casewise.output.pages import NOTICE
from casewise.report import accuracy_tables, case_tables, formats, group_tables
from casewise.report.figures import Drawn
from casewise.report.methods_paragraph import methods_paragraphs
from casewise.report.model_tables import printed_models, unprinted
from casewise.report.opening import findings
from casewise.report.tables import Table
from casewise.report.tripod import checklist
from casewise.report.view import View
from casewise.report.word import WordFile

FEWEST_LISTED = 5  # cases of a diagnosis; a rarer one could point to a patient


def write_manuscript(view: View, drawn: Drawn, path: Path) -> None:
    tables, models = _tables(view), printed_models(view)
    places = {
        key: f"Table {number}"
        for number, key in enumerate([*tables, *(f"model {m.name}" for m in models)], 1)
    }
    places |= {figure.file: f"Figure {number}" for number, (figure, _) in enumerate(drawn, 1)}

    word = WordFile(_title(view))
    word.paragraph(
        "A draft of the methods, results, tables and figures. The checklist at the end lists what the "
        f"authors must add. It names no patient, though small counts may still need care. {NOTICE}",
        "Note",
    )
    if queries := [*view.results["doubts"], *view.results["cautions"]]:
        word.heading("To resolve or report before submitting")
        for query in queries:
            word.paragraph(query, "List Bullet")
    word.heading("Methods")
    for heading, text in methods_paragraphs(view).items():
        word.heading(heading, 2)
        word.paragraph(text)
    word.heading("Results")
    for text in _results(view, places):
        word.paragraph(text)
    word.heading("Tables", new_page=True)
    for key, table in tables.items():
        word.table(table, places[key])
    word.heading("The models", new_page=bool(models))
    for model in models:
        word.heading(model.name, 2)
        word.paragraph(model.account)
        if model.card:
            word.paragraph(model.card, "Code")
        word.table(model.table, places[f"model {model.name}"])
    word.paragraph(unprinted(view))
    word.heading("Figures", new_page=True)
    for figure, picture in drawn:
        caption = f"{figure.title}. {figure.caption} [figures/{figure.file}.png]"
        word.picture(picture.png, places[figure.file], caption, figure.wide)
    word.heading("TRIPOD+AI checklist", new_page=True)
    word.table(checklist(view, places), "Checklist", widths=[1.0, 6.8, 2.8, 6.4])
    word.save(path)


def _title(view: View) -> str:
    kind = {
        "external": "External validation",
        "time": "Development and temporal validation",
        "centres": "Development and internal-external validation",
    }.get(view.protocol, "Development and internal validation")
    outcome = view.disease if view.positive else view.results["settings"]["study"]["outcome"]["column"]
    return f"{kind} of a diagnostic model for {outcome}"


def _tables(view: View) -> dict[str, Table]:
    """In their order, by the keys with which the text refers to them."""
    lead, name = view.lead, view.lead_name
    tables = {
        "findings": case_tables.findings(view),
        "differences": case_tables.differences(view),
        "accuracy": accuracy_tables.accuracy(view),
        "confusion": accuracy_tables.confusion(view, name),
        "must find": accuracy_tables.must_find(view) if lead["must_find"] else None,
        "diagnoses": case_tables.diagnoses(view, FEWEST_LISTED),
        "risks": accuracy_tables.calibration(view) if lead["roc"] else None,
        "predictive": accuracy_tables.predictive_values(view) if lead["roc"] else None,
    }
    for rival in view.comparators:
        tables[f"against {rival}"] = accuracy_tables.comparison(view, rival)
        tables[f"beside {rival}"] = accuracy_tables.on_its_cases(view, rival)
    tables |= {
        "groups": group_tables.by_group(view, name) if view.protocol != "external" else None,
        "pooled": group_tables.pooled(view, name),
        "recalibration": group_tables.recalibration(view, name) if view.positive else None,
        "assessed": accuracy_tables.partly_assessed(view) if lead["by_findings_known"] else None,
        "subgroups": accuracy_tables.subgroups(view, name),
        "size": case_tables.sample_size(view),
    }
    return {key: table for key, table in tables.items() if table and table.rows}


def _results(view: View, places: Mapping[str, str]) -> list[str]:
    def see(*keys: str) -> str:
        return f"({', '.join(places[key] for key in keys if key in places)})"

    cohort, lead = view.cohort, view.lead
    cases = f"Of {counted(cohort['flow']['read'], 'record')}, {cohort['cases']:,} were analysed"
    if view.positive:
        ill = cohort["classes"][view.positive]
        cases += f", and {ill:,} of these ({formats.percent(ill / cohort['cases'])}) had {view.disease}"
    cases += f" {see('flow', 'findings', 'differences')}."
    if untested := [f"{count:,} {cause}" for cause, count in cohort["untested"].items()]:
        cases += f" Cases not tested: {'; '.join(untested)}."
    first, *rest = findings(view)
    paragraphs = [cases, f"{first.removesuffix('.')} {see('accuracy', 'confusion', 'must find')}."]
    if lead["roc"] and (fit := lead["calibration"]):
        figures = [
            f"the {title} {formats.estimate(figure, style)}"
            for title, figure, style in (
                ("calibration slope", fit["slope"], "ratio"),
                ("calibration intercept", fit["intercept"], "ratio"),
                ("Brier score", fit["brier"], "area"),
            )
            if figure
        ]
        area = (
            f"{formats.value(lead['auroc'], 'area')} (95% interval {formats.interval(lead['auroc'], 'area')})"
        )
        paragraphs.append(
            f"{in_a_row([f'The AUROC was {area}', *figures])} {see('risks', 'roc-curves', 'calibration')}. "
            f"Predictive values and net benefit were also estimated {see('predictive', 'decision-curve')}."
        )
    further = {
        "against the comparators": [key for key in places if key.startswith(("against ", "beside "))],
        f"by {view.group}": ["groups", "pooled", "forest"],
        "after recalibration": ["recalibration"],
        "by diagnosis": ["diagnoses"],
        "by the number of findings assessed": ["assessed", "findings-assessed"],
        "within subgroups": ["subgroups"],
    }
    shown = [f"{words} {see(*keys)}" for words, keys in further.items() if places.keys() & keys]
    enough = case_tables.enough_cases(view)
    closing = [
        f"Results are also given {in_a_row(shown)}." * bool(shown),
        enough and f"{enough[:-1]} {see('size')}.",
    ]
    return [*paragraphs, *rest, *filter(None, closing)]
