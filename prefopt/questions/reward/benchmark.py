"""Reward fitting at one gap for all: by solver, beside cvxpy with Clarabel, and by choice of realizer."""

from typing import Any

import numpy as np

from prefopt.errors import InputError
from prefopt.mdp.form import Form
from prefopt.order.preorder import quotient_of
from prefopt.order.utilities import check_utility
from prefopt.questions.trial import Row, Trial, Unavailable, WrongAnswer
from prefopt.reward.designs import Designs
from prefopt.reward.fit import methods
from prefopt.reward.fit.solve import fit_reward

# The method "auto" runs under the last three names, which say how its realizer is chosen.
_FITS = tuple(name for name in methods.METHODS if name != "auto")
METHODS = (*_FITS, "clarabel", "default", "minimum", "width")
OPTIONS = ()
TAKES_PLUGINS = True


def run(trial: Trial) -> Row:
    """`lower` and `upper` bound η. A bound holds for one realizer only, so `lower` is given for total orders alone."""
    order, steps, method = trial.order, trial.instance.trajectory_array(), trial.task.method
    gap = 0.5 / max(len(order.classes) - 1, 1)
    if method == "clarabel":
        return _clarabel(trial, steps, gap)
    choose = trial.plugin() if trial.is_plugin else lambda *_: method if method in ("minimum", "width") else None
    solver = method if method in _FITS else "auto"
    with trial.timed():
        realizer = choose(order, steps)
        try:
            fit = fit_reward(order, steps, min_gap=gap, realizer=realizer, method=solver, **trial.allowance)
        except InputError as error:
            if not trial.is_plugin:
                raise
            raise WrongAnswer(str(error)) from error
    earned = fit.reward[np.arange(steps.shape[1]), steps[..., 0], steps[..., 1]] * (steps[..., :1] >= 0)
    eta = float(((fit.utility.to_numpy() - earned.sum(axis=1) - fit.offset) ** 2).sum())
    if not np.isclose(eta, fit.eta, rtol=1e-6, atol=1e-12) or not check_utility(order, fit.utility).compatible:
        raise WrongAnswer("The utility or its error is not as stated.")
    bounds = {"status": fit.status, "lower": fit.lower} if order.is_total else {"status": "feasible"}
    facts = {"objectives": fit.objectives, "rank_agreement": fit.rank_agreement}
    return bounds | {"stopped": fit.stopped, "upper": fit.eta} | facts


def _clarabel(trial: Trial, steps: Any, gap: float) -> Row:
    try:
        import cvxpy
    except ImportError as error:
        raise Unavailable("Install cvxpy.") from error
    order = trial.order
    if not order.is_total:
        raise InputError("The Clarabel peer takes total orders only.")
    with trial.timed():
        design, quotient = Designs(order, steps, Form()).asked, quotient_of(order)
        utility, reward = cvxpy.Variable(quotient.poset.size), cvxpy.Variable(design.matrix.shape[1])
        error_sum = cvxpy.sum_squares(utility[quotient.class_of] - design.matrix @ reward)
        problem = cvxpy.Problem(
            cvxpy.Minimize(error_sum), [cvxpy.diff(utility) <= -gap, utility[0] == 1, utility[-1] == 0]
        )
        problem.solve("CLARABEL", time_limit=trial.task.time_limit or np.inf)
    building = problem.compilation_time
    trial.timing |= {"build_seconds": building, "solve_seconds": trial.timing["seconds"] - building}
    if problem.status != cvxpy.OPTIMAL:
        return {"status": "unknown", "note": problem.status}
    proved = fit_reward(order, steps, min_gap=gap)
    if not np.isclose(problem.value, proved.eta, rtol=1e-3, atol=1e-6):
        raise WrongAnswer(f"η is {problem.value}, and the certified value is {proved.eta}.")
    return {"status": "optimal", "upper": float(problem.value)}
