"""Which plots a validation has, with their captions. The page, the manuscript and figures/ all use these."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from casewise.report import case_tables, plots, study_plots
from casewise.report.charts import Chart, Picture
from casewise.report.view import View

MOST_GROUPS = 24  # in one plot
# Every name that a plot's files can have. Where there are several of a kind, a number follows.
_FILES = re.compile(
    r"(flow|roc-curves|calibration|decision-curve|findings-assessed|forest|risk-by-group|error-by-split|roc-space"
    r"|roc-space-answered|(accuracy|specificity)-by-training-size|learning-curve|fitness-by-generation)(-\d+)?"
)


@dataclass(frozen=True, eq=False)
class Figure:
    file: str  # without its ending
    section: str  # of the page
    title: str
    caption: str
    chart: Chart
    subject: str = ""  # the method or comparator that it belongs under
    wide: bool = False


Drawn = list[tuple[Figure, Picture]]


def is_figures_file(stem: str) -> bool:
    return bool(_FILES.fullmatch(stem))


def figures_of(view: View) -> list[Figure]:
    flow = study_plots.flow(case_tables.flow(view))
    return [
        Figure("flow", "", "Flow of cases", "From the table's rows to the cases that were tested.", flow),
        *_of_risks(view),
        *_of_groups(view),
        *(_of_splits(view) if view.group is None else ()),
        *_of_searches(view),
    ]


def _numbered(file: str, number: int) -> str:
    return f"{file}-{number}" if number > 1 else file


def _cut(view: View) -> str:
    return (
        f" The first {plots.MOST_SERIES} methods are drawn." if len(view.methods) > plots.MOST_SERIES else ""
    )


def _of_risks(view: View) -> Iterator[Figure]:
    lead, methods, whole = view.lead, view.methods, view.whole_comparators
    if lead["roc"]:
        caption = (
            f"Nearer the top left is better. A mark shows where a method's own answers stand.{_cut(view)}"
        )
        yield Figure("roc-curves", "risks", "ROC curves", caption, plots.roc_curves(methods, whole))
        caption = (
            "By tenths of risk. On the diagonal, a risk means what it says. Bars are 95% intervals for "
            f"{view.lead_name}.{_cut(view)}"
        )
        yield Figure("calibration", "risks", "Calibration", caption, plots.calibration(methods))
        thresholds = view.results["decision_thresholds"]
        caption = (
            "At the prevalence among the tested cases. Higher is better. Choosing a risk of 10% says that "
            f"one {view.positive} case found is worth nine needless biopsies.{_cut(view)}"
        )
        chart = plots.decision_curve(methods, whole, thresholds, view.share_ill(lead["confusion"]))
        yield Figure("decision-curve", "use", "Decision curve", caption, chart)
        partial = [
            (name, own, ours) for name, own in view.comparators.items() if (ours := own["first_method"])
        ]
        for number, (name, own, ours) in enumerate((entry for entry in partial if entry[2]["roc"]), 2):
            pair, caption = (
                ({view.lead_name: ours}, {name: own}),
                f"On the cases with a call from {name} alone.",
            )
            yield Figure(
                f"roc-curves-{number}", "comparators", "ROC curve", caption, plots.roc_curves(*pair), name
            )
            chart = plots.decision_curve(*pair, thresholds, view.share_ill(own["confusion"]))
            yield Figure(f"decision-curve-{number}", "comparators", "Decision curve", caption, chart, name)
    if known := lead["by_findings_known"]:
        caption = (
            f"{view.lead_name} on held-out cases with all but a few findings hidden, with 95% intervals."
        )
        chart = plots.by_findings_known(known, lead, view.asked)
        yield Figure("findings-assessed", "assessed", "Partly assessed cases", caption, chart)


def _of_groups(view: View) -> Iterator[Figure]:
    groups = view.lead["groups"] if view.protocol != "external" else []
    titles = {"sensitivity": "Sensitivity", "specificity": "Specificity", "auroc": "AUROC"}
    for number, start in enumerate(range(0, len(groups), MOST_GROUPS), 1):
        own, pooled = groups[start : start + MOST_GROUPS], view.lead["pooled"]
        caption = f"{view.lead_name} in each held-out {view.group}, with 95% intervals."
        if pooled:
            caption += (
                " A diamond is the pooled figure, and a grey bar the 95% range to expect at a new centre."
            )
        chart = study_plots.forest(own, pooled, titles if view.positive else {"accuracy": "Accuracy"})
        yield Figure(_numbered("forest", number), "groups", "Forest plot", caption, chart, wide=True)
        if view.positive:
            caption = (
                f"Where the mean risk that {view.lead_name} stated lies off the observed share's 95% "
                f"interval, its risks mislead in that {view.group}. The recalibrated risks are held out too."
            )
            chart, title = (
                study_plots.risk_by_group(own, view.disease),
                f"Stated and observed risk by {view.group}",
            )
            yield Figure(_numbered("risk-by-group", number), "groups", title, caption, chart, wide=True)


def _of_splits(view: View) -> Iterator[Figure]:
    methods = view.methods

    def figure(file: str, title: str, caption: str, chart: Chart) -> Figure:
        return Figure(file, "splits", title, caption + _cut(view), chart)

    caption = "With the mean and one standard deviation. A case without an answer is an error."
    if view.positive:
        caption += (
            " A method that aims at a high sensitivity accepts more errors, to make fewer of the worst kind."
        )
    yield Figure("error-by-split", "splits", "Error", caption, plots.error_spread(methods))
    if view.positive:
        caption = "A point for each split and method. Every case counts."
        yield figure("roc-space", "ROC space", caption, plots.roc_space(methods))
    by_size = "accuracy-by-training-size", "Accuracy against training size"
    if view.protocol == "splits":
        if view.positive:
            title, chart = "ROC space over answered cases only", plots.roc_space(methods, True)
            yield figure("roc-space-answered", title, "As Armengol and Puig draw it.", chart)
        caption = "The learning curve. A point is a split, and a line is a method's trend."
        yield figure(*by_size, caption, plots.accuracy_by_size(methods))
    elif view.lead["learning_curve"]:
        caption = "The last point is the cross-validation; the others are from random splits."
        yield figure(*by_size, caption, plots.learning_curve(methods, "accuracy", "Accuracy"))
        if view.positive:
            chart = plots.learning_curve(methods, "auroc", "AUROC")
            yield figure(
                "learning-curve", "Learning curve", "While it still rises, more cases would help.", chart
            )
            caption = (
                "With few positive cases to learn from, holding to a sensitivity costs more false alarms."
            )
            chart = plots.learning_curve(methods, "specificity", "Specificity")
            yield figure("specificity-by-training-size", "Specificity against training size", caption, chart)


def _of_searches(view: View) -> Iterator[Figure]:
    searches = {
        name: [own for own in entry["models"] if own["fitness"]] for name, entry in view.methods.items()
    }
    for number, name in enumerate(filter(searches.get, searches), 1):
        caption = (
            f"The best of the runs of {name}, with a line for each split. A dot marks where the search "
            "stopped. Training fitness is no estimate of accuracy."
        )
        file, chart = _numbered("fitness-by-generation", number), plots.fitness(searches[name])
        yield Figure(file, "models", "Fitness by generation", caption, chart, name)
