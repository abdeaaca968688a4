"""Pictures of a benchmark."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from prefopt.bench.summary import ANSWERED

_MEASURES = {
    "dimension": "gap",
    "reward": "upper",
    "elicitation": "queries",
    "dominance": "false_yes",
    "basis": "t_stop",
}
_TITLES = {
    "gap": "objectives above the optimum",
    "upper": "η",
    "queries": "answers",
    "false_yes": "false answers of yes",
    "t_stop": "rounds",
}


def plot_question(question: str, rows: pd.DataFrame) -> Figure:
    """On the left, how many runs each method answers within a time. On the right, the quality of each answer."""
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    speed, quality = figure.subplots(1, 2)
    measure, methods = _MEASURES[question], list(dict.fromkeys(rows.method))
    for place, method in enumerate(methods):
        own = rows[(rows.method == method) & rows.status.isin(ANSWERED)]
        settled = own[own.status == "optimal"] if question == "dimension" else own
        label = method.replace("$", r"\$")
        times = np.sort(settled.seconds.to_numpy(dtype=float))
        speed.step(times, np.arange(1, len(times) + 1), where="post", marker=".", color=f"C{place}", label=label)
        values = own[measure].dropna() if measure in own else pd.Series(dtype=float)
        quality.scatter(place + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1], values, s=14, color=f"C{place}")
    if (rows.seconds > 0).any() and any(len(line.get_xdata()) for line in speed.lines):
        speed.set_xscale("log")
        speed.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_formatter=NullFormatter())
    speed.set(xlabel="seconds", ylabel="runs proved optimal" if question == "dimension" else "runs answered")
    speed.legend()
    quality.set_yscale("symlog", linthresh=1e-3 if measure == "upper" else 1)
    quality.set_xticks(range(len(methods)), [text.get_text() for text in speed.get_legend().get_texts()])
    quality.set(ylabel=_TITLES[measure])
    figure.suptitle(question)
    return figure
