"""Order dimension: the package's methods, SageMath, or a plugin that returns a realizer or a utility."""

import contextlib
import json
import os
import subprocess
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from prefopt.dimension import methods, solve
from prefopt.errors import InputError
from prefopt.order.extensions import numbered_extensions
from prefopt.order.preorder import Preorder, class_labels, quotient_of
from prefopt.order.utilities import check_utility, utility_frame
from prefopt.questions.trial import Row, Trial, Unavailable, WrongAnswer

METHODS = (*methods.METHODS, "sage")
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
    if ":" in method:
        heuristic = trial.plugin()
        with trial.timed():
            answer = heuristic(order)
        return {"status": "feasible", "upper": objectives_of(order, answer)}
    with trial.timed():
        result = solve.order_dimension(order, method=method, **trial.allowance)
    upper = objectives_of(order, result.utility)
    return {"status": result.status, "stopped": result.stopped, "lower": result.lower, "upper": upper}


def objectives_of(order: Preorder, answer: Any) -> int:
    """The size of a utility (a DataFrame or mapping) or of a realizer (lists of items), if it gives the order."""
    try:
        if not isinstance(answer, pd.DataFrame | Mapping):
            answer = -np.argsort(numbered_extensions(order, answer), axis=1).T[quotient_of(order).class_of]
        utility = utility_frame(order, answer)
        check = check_utility(order, utility, most=1)
    except (InputError, TypeError) as error:
        raise WrongAnswer(str(error)) from error
    if not check.compatible:
        first, second, expected, found = check.wrong[0]
        raise WrongAnswer(f"{check.count} pairs are wrong, such as {first!r} and {second!r}: {found}, not {expected}.")
    return utility.shape[1]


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
