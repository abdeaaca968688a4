"""The overrun of each function that takes a time limit. A method is a function's name, with any variant after a slash.

What a call needs beside its instance is drawn at random, before the clock starts. Nothing else is prepared, so the
time includes whatever an order or an MDP builds on first use, and loading the solvers.
"""

import math
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import prefopt
from prefopt.limits import LOTTERIES
from prefopt.mdp.dynamics import reward_shape
from prefopt.questions.trial import Row, Trial, open_parameters

# An overrun is what is measured here, so a late run is left to end.
_PATIENCE_SECONDS = 60


def run(trial: Trial) -> Row:
    """`overrun` is the seconds past the limit. A refusal is timed like an answer, and gives the note.

    Where `cpu_seconds` is far below `seconds`, the run was waiting for a busy machine.
    """
    name, _, method = trial.task.method.partition("/")
    function = getattr(prefopt, name)
    keywords = {key: value for key, value in trial.allowance.items() if key in open_parameters(function)}
    if method:
        keywords["method"] = method
    arguments = _ARGUMENTS[name](trial, np.random.default_rng(trial.task.seed))
    began = time.process_time()
    with trial.timed(_PATIENCE_SECONDS), warnings.catch_warnings(action="ignore", category=prefopt.PrefoptWarning):
        try:
            facts = _facts(function(*arguments, **keywords))
        except prefopt.LimitError as error:
            facts = {"status": "refused", "stopped": None, "note": str(error)}
    overrun = max(0.0, trial.timing["seconds"] - (trial.task.time_limit or math.inf))
    return facts | {"overrun": overrun, "cpu_seconds": time.process_time() - began}


def _facts(result: Any) -> Row:
    """`optimal_policies` gives several results, or none."""
    if isinstance(result, tuple):
        return _facts(result[0]) if result else {"status": "unknown", "stopped": "time_limit"}
    return {"status": result.status, "stopped": result.stopped}


def _contradictions(trial: Trial, rng: np.random.Generator) -> tuple[Any, ...]:
    """Twenty comparisons for each item, each decided by a coin."""
    pairs = rng.integers(len(trial.order), size=(20 * len(trial.order), 2))
    return (pairs[pairs[:, 0] != pairs[:, 1]],)


def _lotteries(trial: Trial, rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.dirichlet(np.ones(len(trial.order)), count)


def _policy(trial: Trial, rng: np.random.Generator) -> tuple[Any, ...]:
    return trial.instance, next(iter(trial.instance.policies))


def _episodes(trial: Trial, rng: np.random.Generator) -> tuple[Any, ...]:
    return trial.order, trial.instance.trajectory_array()


def _reward(trial: Trial, rng: np.random.Generator) -> np.ndarray:
    return rng.random((*reward_shape(trial.instance.mdp), 2))


def _utility(trial: Trial, rng: np.random.Generator) -> dict[Any, list[float]]:
    return dict(zip(trial.order.items, rng.random((len(trial.order), 2)).tolist(), strict=True))


_ARGUMENTS: dict[str, Callable[[Trial, np.random.Generator], tuple[Any, ...]]] = {
    "order_dimension": lambda trial, rng: (trial.order,),
    "explain_dimension": lambda trial, rng: (trial.order,),
    "approximate_utility": lambda trial, rng: (trial.order, 2),
    "repair_order": _contradictions,
    "compare_lotteries": lambda trial, rng: (trial.order, *_lotteries(trial, rng, 2)),
    "dominance_matrix": lambda trial, rng: (trial.order, dict(enumerate(_lotteries(trial, rng, LOTTERIES.most)))),
    "compare_policies": lambda trial, rng: (trial.instance,),
    "policy_optimality": _policy,
    "optimal_policies": lambda trial, rng: (trial.instance,),
    "induced_policy": lambda trial, rng: (trial.instance, _reward(trial, rng)),
    "markov_dimension": _episodes,
    "fit_reward": _episodes,
    "pareto_frontier": lambda trial, rng: (trial.instance.mdp, _reward(trial, rng)),
    "frontier_loss": lambda trial, rng: (trial.instance, _utility(trial, rng), _utility(trial, rng)),
}
_VARIANTS = {
    "order_dimension": ("cpsat", "milp", "greedy", "width"),
    "approximate_utility": ("cpsat",),
    "compare_lotteries": ("lp", "cpsat", "enumerate"),
    "markov_dimension": ("milp",),
    "fit_reward": ("qp",),
}

METHODS = (*_ARGUMENTS, *(f"{name}/{method}" for name, methods in _VARIANTS.items() for method in methods))
OPTIONS = ()
TAKES_PLUGINS = False
