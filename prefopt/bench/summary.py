"""From rows to tables: the tidy results, each method's gap to the optimum, and published figures beside ours."""

from pathlib import Path

import numpy as np
import pandas as pd

from prefopt.bench.suite import Published
from prefopt.io.tables.read import read_table
from prefopt.questions.trial import Row

ANSWERED = ("optimal", "feasible")
_LEADING = (
    *(
        "question",
        "instance",
        "family",
        "method",
        "options",
        "seed",
        "status",
        "stopped",
        "lower",
        "upper",
        "optimum",
        "gap",
    ),
    *("seconds", "build_seconds", "solve_seconds", "peak_mb", "time_limit", "note"),
)


def tidy(rows: list[Row]) -> pd.DataFrame:
    """A row per run. `optimum` is filled where the best bounds of all runs on the instance meet."""
    frame = pd.DataFrame(rows).drop(columns=["key", "environment"], errors="ignore")
    frame = frame.reindex(columns=list(dict.fromkeys([*_LEADING, *frame.columns])))
    _refute_bounds(frame)
    by_instance = frame.groupby(["question", "instance"])
    lower, upper = (by_instance[name].transform(best) for name, best in (("lower", "max"), ("upper", "min")))
    # Dimensions are whole numbers, and η is known to a solver's accuracy.
    slack = np.where(frame.question == "reward", 1e-3 * lower + 1e-6, 0)
    frame["optimum"] = lower.where(abs(upper - lower) <= slack)
    frame["gap"] = frame.upper - frame.optimum
    return frame


def _refute_bounds(frame: pd.DataFrame) -> None:
    """Every dimension's upper bound was checked, so a lower bound above any of them is false."""
    least = frame.groupby(["question", "instance"]).upper.transform("min")
    false = (frame.question == "dimension") & (frame.lower > least)
    frame["note"] = frame.note.astype(object).mask(false, "Another run found fewer objectives than this lower bound.")
    frame["status"], frame["lower"] = frame.status.mask(false, "wrong"), frame.lower.mask(false)


def by_method(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each question, a row per method. Outside dimension, where instances differ in kind, also per family."""
    tables = {}
    for question, rows in frame.groupby("question", sort=False):
        keys = ["method"] if question == "dimension" else ["family", "options", "method"]
        rows = rows.assign(answered=rows.status.isin(ANSWERED), proved=rows.status == "optimal")
        rows["seconds"] = rows.seconds.where(rows.answered)
        groups = rows.groupby(keys, sort=False)
        table = groups.agg(runs=("status", "size"), answered=("answered", "sum"), median_seconds=("seconds", "median"))
        if question == "dimension":
            table["proved"], table["with_known_optimum"] = groups.proved.sum(), groups.gap.count()
            table["at_optimum"] = groups.gap.agg(lambda gaps: (gaps == 0).sum())
            table["mean_gap"], table["worst_gap"] = groups.gap.mean(), groups.gap.max()
        elif question == "reward":
            table["eta"], table["mean_gap"] = groups.upper.mean(), groups.gap.mean()
        for name in frame.columns[len(_LEADING) :]:
            if "_index_" not in name:
                table["failure_rate" if name == "failed" else name] = groups[name].mean()
        if question == "dominance":
            table["share_of_yes_false"] = (
                groups.false_yes.sum() / groups.yes.sum().replace(0, np.nan) if "yes" in frame else np.nan
            )
        tables[str(question)] = table.reset_index().replace("", np.nan).dropna(axis=1, how="all")
    return tables


def beside_published(frame: pd.DataFrame, published: Published, folder: Path) -> pd.DataFrame:
    """The file has `table`, `family` and `options`, then a column for each figure. Ours is the mean over seeds."""
    source = read_table(folder / published.file)
    keys = [source.require(name) for name in ("table", "family", "options")]
    rows = []
    for column in source.columns:
        for table, family, options, theirs in zip(*(key.cells for key in keys), column.cells, strict=True):
            if column in keys or not theirs:
                continue
            runs = frame[(frame.family == family) & (frame.options == options)]
            ours = runs[column.name].mean() if column.name in runs else np.nan
            absolute, relative = (
                next((slack for start, slack in allowed.items() if column.name.startswith(start)), 0.0)
                for allowed in (published.absolute, published.relative)
            )
            agrees = abs(ours - float(theirs)) <= absolute + relative * abs(float(theirs))
            rows.append((table, family, options, column.name, float(theirs), ours, bool(agrees)))
    return pd.DataFrame(rows, columns=["table", "family", "options", "figure", "theirs", "ours", "agrees"])
