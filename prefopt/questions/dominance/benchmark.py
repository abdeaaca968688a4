"""Dominance on seeded pairs of lotteries: the package's methods, networkx, the one-realizer test, or a plugin."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from prefopt.dimension.solve import order_dimension
from prefopt.dominance import methods, solve
from prefopt.dominance.heuristics import passes_realizer_test
from prefopt.dominance.result import DominanceResult
from prefopt.errors import InputError, listing
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.questions.dominance.hard_pairs import border_pairs, hard_pairs
from prefopt.questions.trial import Row, Trial, WrongAnswer

_EXACT = (*methods.METHODS, "networkx")
METHODS = (*_EXACT, "realizer")
OPTIONS = ("pairs", "tilt", "border")
TAKES_PLUGINS = True
_GRAIN = 1 << 30


def run(trial: Trial) -> Row:
    """There are `pairs` of Dirichlet draws, and `border` more near the border of dominance.

    In a Dirichlet pair, the first's weights rise by `tilt` times an item's height share.
    """
    order, method, options = trial.order, trial.task.method, trial.task.options
    rng, quotient = np.random.default_rng(trial.task.seed), quotient_of(order)
    height = 1 - quotient.poset.depth[quotient.class_of] / max(order.height - 1, 1)
    pairs: list[Any] = [
        [rng.multinomial(_GRAIN, rng.dirichlet(1 + tilt * height)) / _GRAIN for tilt in (options.get("tilt", 0), 0)]
        for _ in range(int(options.get("pairs", 0 if options.get("border") else 1)))
    ]
    if options.get("border"):
        pairs += border_pairs(order, rng, int(options["border"]))
    if not pairs:
        raise InputError("There is no pair of lotteries to judge. Set the option 'pairs' or 'border' to 1 or more.")
    decide = _method(trial)
    # A plugin may write to its arguments.
    copies = np.array(pairs)
    with trial.timed():
        answers = [decide(order, first, second) for first, second in copies]
    deficits = np.array([solve.compare_lotteries(order, *pair, tolerance=0).deficit for pair in pairs], dtype=float)
    exact = method in _EXACT
    if exact and not np.allclose(answers, deficits, rtol=0, atol=1e-9):
        raise WrongAnswer("The deficit differs from the one that the flow proves.")
    yes = deficits == 0 if exact else np.array([_yes_or_no(answer) for answer in answers], dtype=bool)
    counts = {"yes": yes.sum(), "false_yes": (yes & (deficits > 0)).sum(), "false_no": (~yes & (deficits == 0)).sum()}
    return {"status": "optimal" if exact else "feasible"} | {name: int(count) for name, count in counts.items()}


def caution(runs: pd.DataFrame) -> str | None:
    """A warning for heuristics that made no mistake, on pairs that gave them next to no chance of one."""
    untested = []
    for method, own in runs[runs.status == "feasible"].groupby("method", sort=False):
        single = not own.options.str.contains(r"(?:^| )(?:pairs|border)=").any()
        if not own.misjudged.any() and (single or not own.yes.any()):
            untested.append(method)
    if not untested:
        return None
    return (
        f"No pair was misjudged by {listing(untested)}, but that shows little: the pairs were one to a run, or none "
        "of them dominates. Set the option border = 200 for pairs near the border of dominance."
    )


def refute(trial: Trial) -> Row:
    """A method `fails` on an order if its yes or no is wrong for some pair of `hard_pairs`."""
    order, decide = trial.order, _method(trial)
    for pair in hard_pairs(order, np.random.default_rng(trial.task.seed), trial.task.options.get("like")):
        truth = solve.compare_lotteries(order, *pair, tolerance=0).weak
        first, second = (
            {item: mass for item, mass in zip(order.items, masses, strict=True) if mass} for masses in pair.tolist()
        )
        trial.record(first=first, second=second, optimum=truth)
        with trial.timed():
            answer = decide(order, *pair)
        if (said := bool(answer == 0) if trial.task.method in _EXACT else _yes_or_no(answer)) != truth:
            return {"status": "feasible", "fails": True, "value": said}
    return {"status": "feasible", "fails": False}


def _method(trial: Trial) -> Callable[..., Any]:
    """Exact methods give the deficit, and the others a yes or no."""
    method = trial.task.method
    if trial.is_plugin:
        return trial.plugin(realizer=_realizer(trial)) if trial.plugin_takes("realizer") else trial.plugin()
    if method == "networkx":
        return _networkx_deficit
    if method == "realizer":
        return functools.partial(passes_realizer_test, realizer=_realizer(trial))
    # With no time limit of its own, a slow method is stopped from outside and is not rescued by the flow.
    allowance: dict[str, Any] = trial.allowance | {"time_limit": None, "tolerance": 0}
    return lambda order, p, q: solve.compare_lotteries(order, p, q, method=method, **allowance).deficit


def _realizer(trial: Trial) -> Any:
    return order_dimension(trial.order, **trial.allowance).realizer


def _yes_or_no(answer: Any) -> bool:
    answer = answer.weak if isinstance(answer, DominanceResult) else answer
    # Any other number is a score or a deficit, whose truth value may be the opposite of what was meant.
    if not (isinstance(answer, numbers.Real | np.bool_) and answer in (0, 1)):
        raise WrongAnswer(f"It returned {answer!r:.60}. Return whether the first lottery weakly dominates the second.")
    return bool(answer)


def _networkx_deficit(order: Preorder, first: np.ndarray, second: np.ndarray) -> float:
    quotient = quotient_of(order)
    excess = np.bincount(quotient.class_of, (second - first) * _GRAIN).astype(int)
    graph = nx.DiGraph(quotient.poset.edges[:, ::-1].tolist())
    graph.add_nodes_from(["source", "sink"])
    for element, surplus in enumerate(excess.tolist()):
        graph.add_edge(*(("source", element) if surplus > 0 else (element, "sink")), capacity=abs(surplus))
    return (excess.clip(0).sum() - nx.maximum_flow_value(graph, "source", "sink")) / _GRAIN
