"""Pictures of a benchmark. Every method that gave an answer has a curve, whether or not it proved anything."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from prefopt.bench.summary import ANSWERED, quality_of, variant_names
from prefopt.errors import InputError
from prefopt.questions.registry import QUESTIONS
from prefopt.report.canvas import blank, plain

# Curves often coincide, and a paper may be printed in grey.
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv"
_FEW_POINTS = 30
_LEGEND_INCHES = 2


def overview(runs: pd.DataFrame, panels: list[str]) -> Figure:
    runs = runs.assign(method=variant_names(runs), answered=runs.status.isin(ANSWERED))
    figure = blank(1.6 + 3.9 * len(panels), 3.9)
    for axes, name in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        PANELS[name](axes, runs)
    if panels != ["quality"]:
        _legend_of_curves(figure, runs)
    return figure


def profile_plot(runs: pd.DataFrame, column: str) -> Figure:
    """The performance profile of any cost that is above 0, in place of the time."""
    runs = runs.assign(method=variant_names(runs), answered=runs.status.isin(ANSWERED))
    costs = runs[column].astype(float).where(runs.answered)
    if (costs <= 0).any():
        raise InputError(f"A profile compares ratios, and some {column!r} is 0 or less. Choose a cost such as 'upper'.")
    figure = blank(5.5, 3.9)
    _ratios(figure.subplots(), runs, costs, f"{plain(column)}, as a multiple of the least")
    _legend_of_curves(figure, runs)
    return figure


def table_plot(table: pd.DataFrame) -> Figure:
    """A line for each method along a parameter that is a number, and otherwise bars."""
    figure = blank(6.4, 3.9)
    axes, along = figure.subplots(), table.index
    numeric = pd.api.types.is_numeric_dtype(along) and not pd.api.types.is_bool_dtype(along)
    for place, (method, style) in enumerate(zip(table, _styles(), strict=False)):
        values = table[method].to_numpy(dtype=float, na_value=np.nan)
        if numeric:
            axes.plot(along.to_numpy(dtype=float), values, **style)
        else:
            width = 0.8 / table.shape[1]
            centres = np.arange(len(along)) - 0.4 + (place + 0.5) * width
            axes.bar(centres, values, width, color=style["color"], alpha=0.35)
            # A bar of height 0 cannot be told from a missing one.
            axes.plot(centres, values, linestyle="", marker=style["marker"], color=style["color"], ms=4, clip_on=False)
    if not numeric:
        _name_ticks(axes, [", ".join(map(str, key)) if along.nlevels > 1 else key for key in along])
    elif (along.dropna() % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel=plain(", ".join(map(str, along.names))), ylabel=plain(table.attrs["value"].replace("_", " ")))
    _legend(figure, [plain(method) for method in table], True)
    return figure


def _time(axes: Axes, runs: pd.DataFrame) -> None:
    seconds = _seconds(runs)
    ends = (seconds.min() / 1.3, seconds.max() * 1.3) if seconds.notna().any() else (0.1, 1)
    for (method, own), style in zip(seconds.groupby(runs.method, sort=False), _styles(), strict=False):
        _curve(axes, own, ends, 1, method, style)
    _logarithmic(axes, ends)
    axes.set(xlabel="seconds", ylabel="runs answered", ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _profile(axes: Axes, runs: pd.DataFrame) -> None:
    _ratios(axes, runs, _seconds(runs), "time, as a multiple of the fastest")


def _ratios(axes: Axes, runs: pd.DataFrame, costs: pd.Series, title: str) -> None:
    """The share of its runs that a method answers within a factor of the least cost for the same problem."""
    ratios = costs / costs.groupby([runs.instance, runs.seed, _shared_options(runs)]).transform("min")
    ends = (1, max(2, np.nan_to_num(ratios.max()) * 1.3))
    for (method, own), style in zip(ratios.groupby(runs.method, sort=False), _styles(), strict=False):
        _curve(axes, own, ends, 1 / len(own), method, style)
    _logarithmic(axes, ends)
    axes.set(xlabel=title, ylabel="share of runs answered", ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _shared_options(runs: pd.DataFrame) -> pd.Series:
    """The question's options. A method's own parameters make no new problem."""
    names = "|".join(QUESTIONS[runs.question.iloc[0]].part("benchmark").OPTIONS)
    return runs.options.str.findall(rf"(?:^| )((?:{names})=\S+)").str.join(" ")


def _quality(axes: Axes, runs: pd.DataFrame) -> None:
    """Whole numbers that repeat are drawn once, with an area that grows with their share of the method's runs."""
    measure = quality_of(runs.question.iloc[0])
    values = runs.reindex(columns=[measure.column])[measure.column].astype(float).where(runs.answered)
    known = values.dropna()
    whole = measure.whole and (known.empty or known.max() - known.min() <= 1000)
    for place, ((_, own), style) in enumerate(zip(values.groupby(runs.method, sort=False), _styles(), strict=False)):
        own = own.dropna()
        if not whole:
            axes.scatter(place + np.linspace(-0.25, 0.25, len(own) + 2)[1:-1], own, s=14, color=style["color"])
            continue
        counts = own.value_counts()
        axes.scatter([place] * len(counts), counts.index, s=10 + 150 * counts / len(own), color=style["color"])
        for value, count in counts.items() if known.max() - known.min() <= 20 else ():
            axes.annotate(f"{count:,}", (place, value), (9, 0), textcoords="offset points", va="center", fontsize=8)
    if whole:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        top = max(1, np.nan_to_num(known.max()))
        axes.set_ylim(-0.08 * top, 1.08 * top)
    else:
        axes.set_yscale("symlog", linthresh=1 if measure.whole else 1e-3)
    _name_ticks(axes, list(dict.fromkeys(runs.method)))
    axes.set(ylabel=measure.title)


PANELS = {"time": _time, "profile": _profile, "quality": _quality}


def _seconds(runs: pd.DataFrame) -> pd.Series:
    return runs.seconds.astype(float).where(runs.answered).clip(lower=1e-6)


def _curve(
    axes: Axes, values: pd.Series, ends: tuple[float, float], step: float, label: object, style: dict[str, Any]
) -> None:
    points = np.sort(values.dropna().to_numpy())
    if len(points):
        heights = step * np.r_[np.arange(len(points) + 1), len(points)]
        line = {"color": style["color"], "linestyle": style["linestyle"], "label": plain(label)}
        axes.step(np.r_[ends[0], points, ends[1]], heights, where="post", **line)


def _logarithmic(axes: Axes, ends: tuple[float, float]) -> None:
    axes.set(xscale="log", xlim=ends)
    decades = np.log10(ends[1] / ends[0])
    steps = (1,) if decades > 2 else (1, 3) if decades > 1.2 else (1, 2, 5)
    axes.xaxis.set(major_locator=LogLocator(subs=steps), major_formatter="{x:g}", minor_formatter=NullFormatter())


def _name_ticks(axes: Axes, labels: list[object]) -> None:
    names = [plain(label) for label in labels]
    tilted: dict[str, Any] = {"rotation": 30, "ha": "right"} if len(names) * max(map(len, names)) > 36 else {}
    if tilted and len(names) > 10:
        tilted = {"rotation": 90, "fontsize": 8}
    shown = slice(None, None, 1 + len(names) // _FEW_POINTS)
    axes.set_xticks(range(len(names))[shown], names[shown], **tilted)
    axes.set_xlim(-0.6, len(names) - 0.4)


def _styles() -> Iterator[dict[str, Any]]:
    for place in itertools.count():
        yield {"color": f"C{place}", "linestyle": _DASHES[place % 4], "marker": _MARKERS[place % 5], "markersize": 4}


def _legend_of_curves(figure: Figure, runs: pd.DataFrame) -> None:
    answered = runs.groupby("method", sort=False).answered.any()
    _legend(figure, [plain(name) + ("" if some else " (no answer)") for name, some in answered.items()], False)


def _legend(figure: Figure, labels: list[str], markers: bool) -> None:
    styles = itertools.islice(_styles(), len(labels))
    handles = [Line2D([], [], **(style if markers else style | {"marker": ""})) for style in styles]
    legend = figure.legend(handles, ["."] * len(labels), loc="outside right upper", frameon=False)
    # Given at once, a label that starts with an underscore would be left out.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    # Many or long labels would otherwise run off the page, or squeeze the panels.
    width, height = figure.get_size_inches()
    box = legend.get_window_extent().transformed(figure.dpi_scale_trans.inverted())
    figure.set_size_inches(width + max(0, box.width - _LEGEND_INCHES), max(height, box.height + 0.3))
