"""Turn a drawing into an image that lives inside the page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_PIXELS_PER_INCH = 96
_LABEL_HEIGHT = 0.18
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "axes.titley": 1.0,  # Left to place itself, even an empty title measures every tick.
    "axes.edgecolor": "#7b8494",
    "axes.labelcolor": "#1f2430",
    "xtick.color": "#555c69",
    "ytick.color": "#555c69",
    "ytick.labelcolor": "#1f2430",
    "xtick.labelcolor": "#1f2430",
    "svg.fonttype": "none",  # The browser sets the words, in whatever script they are.
    "svg.hashsalt": "certboost",  # The same report is then the same bytes.
}


@dataclass(frozen=True)
class Frame:
    """A picture's size, and the room for labels around its axes, in inches.

    The room is fixed because matplotlib's layout engines triple the time that a picture takes.
    """

    width: float = 4.4
    height: float = 3.0
    left: float = 0.68
    bottom: float = 0.48
    top: float = 0.1
    right: float = 0.22


@dataclass(frozen=True)
class Image:
    source: str
    width: int
    height: int


@contextmanager
def house_style() -> Iterator[None]:
    """The report's own look, whatever the user's matplotlib settings are."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def room_for(names: list[str]) -> float:
    """The inches that these labels take to the left of the axes."""
    measure, font = text_to_path.get_text_width_height_descent, FontProperties()
    return 0.16 + min(max(measure(name, font, ismath=False)[0] for name in names) / 72, 2.2)


def render(draw: Callable[[Axes], None], frame: Frame) -> Image:
    """An SVG in an <img> can run no script and fetch nothing, whatever words it holds."""
    figure = Figure((frame.width, frame.height))
    width, height = frame.width - frame.left - frame.right, frame.height - frame.bottom - frame.top
    box = frame.left / frame.width, frame.bottom / frame.height
    ax = figure.add_axes((*box, width / frame.width, height / frame.height))
    ax.xaxis.set_label_coords(0.5, (_LABEL_HEIGHT - frame.bottom) / height)
    ax.yaxis.set_label_coords((_LABEL_HEIGHT - frame.left) / width, 0.5)
    draw(ax)
    svg = io.BytesIO()
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(svg, format="svg", transparent=True, metadata=metadata)
    return Image(
        f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}",
        round(frame.width * _PIXELS_PER_INCH),
        round(frame.height * _PIXELS_PER_INCH),
    )
