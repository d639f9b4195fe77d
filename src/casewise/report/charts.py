"""How every plot is drawn: as repeatable SVG and PNG. Series differ in shape and dash as well as colour."""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, ParamSpec

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter

from casewise.report.formats import left_to_right

INK, GREY = "#17242e", "#7d8a94"
SIZE = (5.0, 4.3)  # inches
LEFT, BOTTOM, EDGE = 0.8, 0.52, 0.2  # inches around the axes
DPI = 300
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
class Picture:
    svg: str
    png: bytes = b""

    def __html__(self) -> Markup:
        return Markup(self.svg)  # matplotlib has escaped the text

    @property
    def link(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


@dataclass(frozen=True, eq=False)
class Chart:
    """A plot that is drawn when it is first needed, here or in another process.

    In a template, `{{ chart }}` is the inline SVG, and `chart.link` the address from which to save it.
    """

    plot: Any  # a function under `@chart`
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @cached_property
    def _picture(self) -> Picture:
        return self.drawn(png=False)

    def __html__(self) -> Markup:
        return self._picture.__html__()

    @property
    def link(self) -> str:
        return self._picture.link

    def drawn(self, png: bool) -> Picture:
        text, pixels = io.StringIO(), io.BytesIO()
        with style.context(["default", _SETTINGS]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG's text is drawn by its viewer
            figure = self.plot.__wrapped__(*self.args, **self.kwargs).figure
            figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
            if png:
                figure.savefig(pixels, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        svg = text.getvalue()
        # Every plot numbers its groups alike, and a page may not repeat an id.
        return Picture(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]), pixels.getvalue())


def chart(draw: Callable[P, Axes]) -> Callable[P, Chart]:
    """Turn a function that draws on `new_axes` into one that gives a Chart."""

    @wraps(draw)
    def plot(*args: P.args, **kwargs: P.kwargs) -> Chart:
        return Chart(plot, args, kwargs)

    return plot


def new_axes(x: str, y: str, shares: str = "", size: tuple[float, float] = SIZE) -> Axes:
    """Labelled axes. Those named in `shares`, "x" or "y" or both, are marked in per cent."""
    axes = Figure(size).add_axes((0, 0, 1, 1), xlabel=x, ylabel=y)
    for name in shares:
        in_percent(getattr(axes, f"{name}axis"))
    return place(axes)


def place(axes: Axes, left: float = LEFT, below: float = 0) -> Axes:
    """Leave room, in inches, for labels and a legend. matplotlib's own layout would treble the time."""
    figure: Any = axes.figure
    width, height = figure.get_size_inches()
    bottom = BOTTOM + below
    axes.set_position(
        (left / width, bottom / height, 1 - (left + EDGE) / width, 1 - (bottom + EDGE) / height)
    )
    return axes


def room_for(labels: Iterable[str]) -> float:
    """The inches that the longest needs beside an axis."""
    widths = (text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] for text in labels)
    return 0.2 + 1.08 * max(widths, default=0) / 72  # the viewer's font may be a little wider


def in_percent(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{share * 100:z.4g}%"))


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


def label(text: str, longest: int = LONGEST_LABEL) -> str:
    text = "".join(filter(str.isprintable, text))
    if len(text) > longest:  # long names often differ only at the end
        text = f"{text[: longest - 9]}…{text[-8:]}"
    text = left_to_right(text)
    return f" {text}" if text.startswith("_") else text  # matplotlib hides a label that starts so


def legend_below(axes: Axes, left: float = LEFT) -> Axes:
    figure: Any = axes.figure
    handles, labels = axes.get_legend_handles_labels()
    columns = 4 if max(map(len, labels), default=0) <= 10 else 2
    figure.legend(handles, labels, loc="lower center", ncols=columns, handlelength=3, columnspacing=1.2)
    return place(axes, left, below=0.12 + 0.18 * math.ceil(len(labels) / columns))
