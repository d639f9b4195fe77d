"""The tables of each centre or period that was held out."""

from casewise.report import formats
from casewise.report.accuracy_tables import INTERVALS, main_cells, main_headings
from casewise.report.tables import Cell, Row, Table, count_cell, figure_cell, tested_cell
from casewise.report.view import View
from casewise.validation.groups import FEWEST, FOLDS
from casewise.validation.result_types import Recalibrated

_POOLED = {
    "sensitivity": ("Sensitivity", "share"),
    "specificity": ("Specificity", "share"),
    "accuracy": ("Accuracy", "share"),
    "auroc": ("AUROC", "area"),
    "intercept": ("Calibration intercept", "ratio"),
    "slope": ("Calibration slope", "ratio"),
}


def by_group(view: View, name: str) -> Table:
    rows = []
    for group in view.methods[name]["groups"]:
        counts = [group["training_cases"], group["cases"], *([group["positives"]] if view.positive else [])]
        rows.append(Row(group["name"], [*map(count_cell, counts), *main_cells(view, group)]))
    counted = ["Cases learned from", "Cases tested", *filter(None, [view.positive])]
    headings = [str(view.group).capitalize(), *counted, *main_headings(view)]
    return Table(f"{name} in each held-out {view.group}", headings, rows, INTERVALS)


def pooled(view: View, name: str) -> Table:
    rows = []
    for measure, own in view.methods[name]["pooled"].items():
        if own is not None:
            title, style = _POOLED[measure]
            ends = own["new_centre"]
            new = formats.interval({"low": ends[0], "high": ends[1]}, style) if ends else formats.NONE
            rows.append(Row(title, [count_cell(own["centres"]), figure_cell(own, style), Cell(new)]))
    return Table(
        f"{name}, pooled over the centres",
        ["Measure", "Centres", "Pooled", "To expect at a new centre"],
        rows,
        "Pooled by random effects, with the 95% interval of the average centre. The last column is a 95% "
        "prediction interval. It takes three centres, and is wide and rough with few.",
    )


def recalibration(view: View, name: str) -> Table:
    rows = []
    for group in view.methods[name]["groups"]:
        fit, level = group["calibration"], group["recalibrated"]
        cells = [figure_cell(group["observed"]), Cell(formats.percent(fit["mean_risk"] if fit else None))]
        cells += [
            figure_cell(fit and fit["slope"], "ratio"),
            Cell(formats.value(fit and fit["brier"], "area")),
        ]
        cells += [Cell(formats.percent(level["mean_risk"] if level else None))]
        rows.append(Row(group["name"], [*cells, *_gain(level), *_gain(group["recalibrated_with_slope"])]))
    return Table(
        f"The risks of {name} in each {view.group}, and what recalibrating to it would gain",
        [
            *(
                str(view.group).capitalize(),
                f"Had {view.disease}",
                "Mean risk",
                "Calibration slope",
                "Brier score",
            ),
            *("Mean risk, recalibrated", "Gain from a new intercept", "Gain from a new intercept and slope"),
        ],
        rows,
        f"A gain is the fall in the Brier score, by {FOLDS}-fold cross-validation within the {view.group}; "
        "bold marks p below 0.05. Beneath it is the correction of the log odds, x, fitted on all its "
        f"cases. It takes {FEWEST} {view.unit}s of either outcome. Recalibrating mends the risks, not the "
        "ranking.",
    )


def _gain(own: Recalibrated | None) -> list[Cell]:
    if own is None:
        return [Cell(formats.NONE)]
    cell, slope = (
        tested_cell(own["gain"], "gain"),
        "" if own["slope"] == 1 else f"{formats.decimal(own['slope'], 2)} ",
    )
    line = f"{slope}x {'−' if own['intercept'] < 0 else '+'} {abs(own['intercept']):.2f}"
    return [Cell(cell.text, [cell.beneath[0], line], cell.bold)]
