"""The plots of a validation, drawn from the entries of its results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from casewise.report.charts import (
    GREY,
    INK,
    chart,
    label,
    legend_below,
    line,
    marks,
    new_axes,
    place,
    room_for,
)

Entries = Mapping[str, Mapping[str, Any]]  # results["methods"] or results["comparators"]

MOST_SERIES = 8
_COMPARATOR_MARKERS = "*X+x"
_NO_ESTIMATE = dict.fromkeys(("value", "low", "high"))
_DOTS: dict[str, Any] = {"linestyle": "", "markersize": 4.5, "markeredgewidth": 0.9, "alpha": 0.9}


@chart
def roc_space(methods: Entries, answered_only: bool = False) -> Axes:
    """A point for each split and method, as in Armengol and Puig's figures."""
    axes, prefix = _roc_axes(), "answered_" if answered_only else ""
    lowest = np.array([0.9, 0.9])
    for series, name, method in _series(methods):
        points = _columns(method["splits"], f"{prefix}specificity", f"{prefix}sensitivity")
        axes.plot(1 - points[0], points[1], label=name, **_DOTS, **marks(series))
        lowest = np.minimum(lowest, np.nan_to_num(points, nan=1).min(axis=1))
    width, height = 1 - lowest  # from the ideal corner to the farthest point
    axes.set(xlim=(-0.03 * width, 1.05 * width), ylim=(1 - 1.05 * height, 1 + 0.03 * height))
    return legend_below(axes)


@chart
def roc_curves(methods: Entries, comparators: Entries) -> Axes:
    """A curve for each method, with a mark where its own answers stand."""
    axes = _roc_axes()
    for series, name, method in _series(methods):
        if curve := method["roc"]:
            axes.plot(1 - np.array(curve["specificity"]), curve["sensitivity"], **line(series))
            _operating_point(axes, method, label=name, **{**line(series), **marks(series), "zorder": 4})
    for series, name, comparator in _series(comparators):
        if curve := comparator["roc"]:
            axes.plot(1 - np.array(curve["specificity"]), curve["sensitivity"], color=GREY, linewidth=0.8)
        marker = _COMPARATOR_MARKERS[series % len(_COMPARATOR_MARKERS)]
        _operating_point(
            axes, comparator, label=name, marker=marker, color=INK, markersize=10, ls="", zorder=5
        )
    return legend_below(axes)


@chart
def calibration(methods: Entries) -> Axes:
    """The first method has intervals; more would hide each other."""
    axes = new_axes("Stated risk", "Share that had the outcome", "xy")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for series, name, method in _series(methods):
        groups = method["calibration"]["curve"] if method["calibration"] else []
        risks = [group["risk"] for group in groups]
        value, low, high = _columns([group["observed"] for group in groups], "value", "low", "high")
        axes.plot(risks, value, label=name, **(line(series) | marks(series)))
        if series == 0:
            axes.vlines(risks, low, high, color=line(0)["color"], linewidth=1)
    return legend_below(axes)


@chart
def decision_curve(
    methods: Entries, comparators: Entries, thresholds: Sequence[float], prevalence: float
) -> Axes:
    axes = new_axes("Risk from which a biopsy is worth while", "Net benefit", "x")
    odds = np.array(thresholds) / (1 - np.array(thresholds))
    for series, name, method in _series(methods):
        axes.plot(thresholds, method["net_benefit"], label=name, **line(series))
    for series, name, comparator in _series(comparators):
        if benefit := comparator["net_benefit"]:
            marker = _COMPARATOR_MARKERS[series % len(_COMPARATOR_MARKERS)]
            axes.plot(thresholds, benefit, label=name, color=INK, lw=0.8, marker=marker, ms=7, markevery=8)
    axes.plot(
        thresholds, prevalence - (1 - prevalence) * odds, color=GREY, lw=3, alpha=0.5, label="biopsy all"
    )
    axes.axhline(0, color=GREY, linewidth=1, label="biopsy none")
    axes.set(xlim=(0, thresholds[-1]), ylim=(-0.1 * prevalence, 1.05 * prevalence))
    return legend_below(axes)


@chart
def learning_curve(methods: Entries, measure: str, title: str) -> Axes:
    axes = new_axes("Training cases", title, "" if measure == "auroc" else "y")
    for series, name, method in _series(methods):
        points = [point for point in method["learning_curve"] if point[measure]]
        sizes, values = [p["training_cases"] for p in points], [p[measure]["value"] for p in points]
        axes.plot(sizes, values, label=name, **(line(series) | marks(series)))
    axes.set_xlim(left=0)
    return legend_below(axes)


@chart
def accuracy_by_size(methods: Entries) -> Axes:
    """A point for each random split and method, and a straight line through each method's."""
    axes = new_axes("Training cases", "Accuracy", "y")
    for series, name, method in _series(methods):
        sizes, accuracy = _columns(method["splits"], "training_cases", "accuracy")
        axes.plot(sizes, accuracy, label=name, **_DOTS, **marks(series))
        if np.ptp(sizes):
            ends = np.array([sizes.min(), sizes.max()])
            axes.plot(ends, np.polynomial.Polynomial.fit(sizes, accuracy, 1)(ends), **line(series))
    return legend_below(axes)


@chart
def error_spread(methods: Entries) -> Axes:
    axes = new_axes("Error in each split", "", "x", (5, 1 + 0.36 * len(methods)))
    for row, method in enumerate(methods.values()):
        errors = 1 - _columns(method["splits"], "accuracy")[0]
        axes.plot(errors, row + np.linspace(-0.22, 0.22, len(errors)), ".", color=GREY, alpha=0.55, ms=4)
        error = method["error"]
        axes.errorbar(error["mean"], row, xerr=error["sd"], fmt="o", color=INK, capsize=3)
    axes.set_yticks(range(len(methods)), [*map(label, methods)])
    axes.set_ylim(len(methods) - 0.5, -0.5)
    return place(axes, room_for(map(label, methods)))


@chart
def by_findings_known(
    known: Sequence[Mapping[str, Any]], whole: Mapping[str, Any], asked: float | None
) -> Axes:
    """With 95% intervals. The last point is with every finding on record."""
    axes, points = new_axes("Findings assessed", "Share", "y"), [*known, whole]
    for series, measure in enumerate(("sensitivity", "specificity")):
        value, low, high = _columns([point[measure] or _NO_ESTIMATE for point in points], *_NO_ESTIMATE)
        axes.plot(value, label=measure, **(line(series) | marks(series)))
        axes.vlines(range(len(points)), low, high, color=line(series)["color"], linewidth=1)
    if asked:
        axes.axhline(asked, color=GREY, linewidth=0.8, label="asked")
    axes.set_xticks(range(len(points)), [*(str(point["findings"]) for point in known), "all"])
    axes.set_ylim(-0.02, 1.02)
    return legend_below(axes)


@chart
def fitness(models: Sequence[Mapping[str, Any]]) -> Axes:
    """A line for each split. The dot marks where its search stopped."""
    axes = new_axes("Generation", "Best training fitness", size=(5, 3.2))
    for curve in (model["fitness"] for model in models if model["fitness"]):
        axes.plot(curve["generation"], curve["best"], color=INK, alpha=0.5, lw=1, marker="o", markevery=[-1])
    axes.set_xlim(right=max(1, axes.get_xlim()[1]))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes


def _roc_axes() -> Axes:
    axes = new_axes("False alarms (1 − specificity)", "Sensitivity", "xy")
    axes.plot([0, 1], [0, 1], color="#c4cdd3", linewidth=0.8)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return axes


def _operating_point(axes: Axes, entry: Mapping[str, Any], **style: Any) -> None:
    if entry["sensitivity"] and entry["specificity"]:
        axes.plot(1 - entry["specificity"]["value"], entry["sensitivity"]["value"], **style)


def _series(entries: Entries) -> list[tuple[int, str, Mapping[str, Any]]]:
    return [(series, label(name), entries[name]) for series, name in enumerate(list(entries)[:MOST_SERIES])]


def _columns(rows: Sequence[Mapping[str, Any]], *keys: str) -> np.ndarray:
    """None becomes NaN, which is not drawn."""
    return np.array([[row[key] for row in rows] for key in keys], dtype=np.float64)
