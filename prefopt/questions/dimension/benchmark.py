"""Order dimension: the package's methods, SageMath, or a plugin that returns a realizer or a utility."""

import contextlib
import json
import numbers
import os
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from prefopt.dimension import methods, solve
from prefopt.dimension.result import DimensionResult
from prefopt.errors import InputError, counted
from prefopt.order.extensions import numbered_extensions
from prefopt.order.pareto import score_ranks
from prefopt.order.preorder import Preorder, class_labels, quotient_of
from prefopt.order.utilities import check_ranks, utility_frame
from prefopt.questions.trial import Row, Trial, Unavailable, WrongAnswer

METHODS = (*methods.METHODS, "sage")
REFERENCE = "auto"
OPTIONS = ()
TAKES_PLUGINS = True
SAGE_VARIABLE = "PREFOPT_SAGE_PYTHON"

_SAGE_SCRIPT = """
import json, sys
import passagemath_polyhedra
from passagemath_graphs import Poset
size, covers = json.loads(input())
Poset(([0, 1], [])).dimension()
print("ready", flush=True)
print(json.dumps(Poset((range(size), covers)).dimension(certificate=True)[1], default=int), flush=True)
"""


def run(trial: Trial) -> Row:
    order, method = trial.order, trial.task.method
    if method == "sage":
        count = objectives_of(order, _sage_realizer(trial))
        return {"status": "optimal", "lower": count, "upper": count}
    if trial.is_plugin:
        heuristic = trial.plugin()
        with trial.timed():
            answer = _worked_out(heuristic(order))
        return {"status": "feasible", "upper": objectives_of(order, answer)}
    with trial.timed():
        result = solve.order_dimension(order, method=method, **trial.allowance)
    # Its rows are numbers in the items' order. Reading it as a user's table would take as long as a small solve does.
    ranks = [np.unique(-column, return_inverse=True)[1] for column in result.utility.to_numpy().T]
    upper = _checked_size(order, np.column_stack(ranks))
    return {"status": result.status, "stopped": result.stopped, "lower": result.lower, "upper": upper}


def refute(trial: Trial) -> Row:
    """A method `fails` on an order if a checked utility has fewer objectives than its answer."""
    best = solve.order_dimension(trial.order, method=REFERENCE, threads=trial.task.threads)
    trial.record(optimum=best.upper if best.lower == best.upper else None)
    row = run(trial)
    return row | {"fails": row["upper"] > best.upper, "value": row["upper"]}


def objectives_of(order: Preorder, answer: Any) -> int:
    """The size of a utility or of a realizer, if it gives the order."""
    if isinstance(answer, DimensionResult):
        answer = answer.utility
    if isinstance(answer, str) or not np.iterable(answer):
        raise WrongAnswer(f"It returned {answer!r:.60}. Return a realizer (lists of items, best first) or a utility.")
    if isinstance(answer, list | tuple) and len(answer) and all(_is_item(order, entry) for entry in answer):
        raise WrongAnswer("It returned one list of items. A realizer is a list of such lists, even if there is one.")
    try:
        if _is_utility(order, answer):
            ranks = score_ranks(utility_frame(order, answer))
        else:
            ranks = np.argsort(numbered_extensions(order, answer), axis=1).T[quotient_of(order).class_of]
    except (InputError, TypeError) as error:
        raise WrongAnswer(str(error)) from error
    return _checked_size(order, ranks)


def _checked_size(order: Preorder, ranks: np.ndarray) -> int:
    check = check_ranks(order, ranks, most=1)
    if not check.compatible:
        first, second, expected, found = check.wrong[0]
        count = counted(check.count, "pair is", "pairs are")
        raise WrongAnswer(f"{count} wrong, such as {first!r} and {second!r}: {found}, not {expected}.")
    return ranks.shape[1]


def _is_utility(order: Preorder, answer: Any) -> bool:
    """An array is one if it has a row of numbers for each item, and those rows are not lists of the items.

    Plain lists are one only if they hold a number that is no item.
    """
    if isinstance(answer, np.ndarray) and answer.dtype.kind in "iuf" and len(answer) == len(order):
        return answer.ndim == 1 or any(set(row) != set(order.items) for row in answer.tolist())
    if isinstance(answer, list | tuple) and len(answer) == len(order):
        values = [value for row in answer for value in (row if np.iterable(row) else [row])]
        return all(isinstance(value, numbers.Real) for value in values) and not set(values) <= set(order.items)
    return isinstance(answer, pd.DataFrame | pd.Series | Mapping)


def _is_item(order: Preorder, entry: Any) -> bool:
    return isinstance(entry, str | int | tuple) and entry in order.items


def _worked_out(answer: Any) -> Any:
    """A generator does its work as it is read, and that must be on the clock."""
    if not isinstance(answer, Iterator | list | tuple):
        return answer
    return [list(part) if isinstance(part, Iterator) else part for part in answer]


def _sage_realizer(trial: Trial) -> list[Any]:
    """From SageMath in its own environment, whose start-up is not timed."""
    poset = quotient_of(trial.order).poset
    if not (python := os.environ.get(SAGE_VARIABLE)):
        raise Unavailable(f"Set {SAGE_VARIABLE} to the Python of an environment that has SageMath.")
    try:
        peer = subprocess.Popen([python, "-c", _SAGE_SCRIPT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        raise Unavailable(f"Cannot run {python}: {error.strerror}.") from error
    with peer, contextlib.suppress(BrokenPipeError):
        assert peer.stdin and peer.stdout
        print(json.dumps([poset.size, poset.covers.tolist()]), file=peer.stdin, flush=True)
        if peer.stdout.readline().strip() == "ready":
            with trial.timed():
                extensions = json.loads(peer.stdout.readline())
            return [class_labels(trial.order, extension) for extension in extensions]
    raise Unavailable(f"{python} cannot import SageMath's posets.")
