"""What all the pictures share: a blank figure, labels as plain text, and saving."""

import io
import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from prefopt.display import visible

INK, ACCENT, MUTED = "#1f2933", "#2563a8", "#9aa5b1"


def blank(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def plain(label: object, most: int = 28) -> str:
    """A label on one line, shortened, and with its dollar signs kept from starting mathematics."""
    text = visible(label).replace("\n", " ")
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def save(figure: Figure, target: Path | io.BytesIO, kind: str) -> None:
    """In an SVG, text stays text, so the viewer's fonts cover every script."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "prefopt"}), warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(target, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
