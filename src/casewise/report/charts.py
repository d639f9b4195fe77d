"""How every plot is drawn: as repeatable SVG, with series that differ in shape and dash as well as colour."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

INK, GREY = "#17242e", "#7d8a94"
SIZE = (5.0, 4.3)  # inches
LONGEST_LABEL = 28

_COLOURS = ("#0b4a63", "#d9730d", "#2f8f5b", "#8a4fb0", "#c23b3b", "#5aa7d6", "#8c6d1f", "#d17fae")
_MARKERS = "os^Dv<>phP"
_DASHES = ((), (5, 2), (1.2, 1.4), (6, 1.6, 1.2, 1.6), (2.6, 1.2), (9, 2.4), (4, 1.2, 1, 1.2, 1, 1.2), (1, 3))
_SETTINGS: Any = {
    "svg.fonttype": "none",  # text stays text, to be searched and edited
    "svg.hashsalt": "casewise",
    "text.parse_math": False,  # a user's name may hold dollar signs
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6ebee",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
}
P = ParamSpec("P")


@dataclass(frozen=True)
class Chart:
    """In a template, `{{ chart }}` is the inline SVG, and `chart.link` the address from which to save it."""

    svg: str

    def __html__(self) -> Markup:
        return Markup(self.svg)  # matplotlib has escaped the text

    @property
    def link(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


def chart(draw: Callable[P, Axes]) -> Callable[P, Chart]:
    """Turn a function that draws on `new_axes` into one that gives a Chart."""

    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> Chart:
        text = io.StringIO()
        with style.context(["default", _SETTINGS]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, not we
            figure: Any = draw(*args, **kwargs).figure
            figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        svg = text.getvalue()
        # Every plot numbers its groups alike, and a page may not repeat an id.
        return Chart(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))

    return drawn


def new_axes(x: str, y: str, shares: str = "", size: tuple[float, float] = SIZE) -> Axes:
    """Labelled axes. Those named in `shares`, "x" or "y" or both, are marked in per cent."""
    axes = Figure(size, layout="constrained").add_subplot(xlabel=x, ylabel=y)
    for name in shares:
        getattr(axes, f"{name}axis").set_major_formatter(
            FuncFormatter(lambda share, _: f"{share * 100:z.4g}%")
        )
    return axes


def marks(series: int) -> dict[str, Any]:
    """The first series is filled and the rest are hollow, so that it stands out without colour."""
    colour = _COLOURS[series % len(_COLOURS)]
    face = colour if series == 0 else "none"
    return {"color": colour, "marker": _MARKERS[series % len(_MARKERS)], "markerfacecolor": face}


def line(series: int) -> dict[str, Any]:
    colour, dashes = _COLOURS[series % len(_COLOURS)], _DASHES[series % len(_DASHES)]
    return {
        "color": colour,
        "dashes": dashes,
        "linewidth": 2.2 if series == 0 else 1.3,
        "zorder": 3 - series / 100,
    }


def label(text: str) -> str:
    text = "".join(filter(str.isprintable, text))
    text = text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
    return f" {text}" if text.startswith("_") else text  # matplotlib hides a label that starts so


def legend_below(axes: Axes) -> Axes:
    figure: Any = axes.figure
    handles, labels = axes.get_legend_handles_labels()
    columns = 4 if max(map(len, labels), default=0) <= 10 else 2
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=3)
    return axes
