"""The entry points for fitting a reward."""

import contextlib
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError, PrefoptWarning, SolverError
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.pareto import score_ranks
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import utility_frame
from prefopt.reward.design import Design
from prefopt.reward.fit.descent import descend
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.methods import METHODS
from prefopt.reward.fit.newton import ABSOLUTE_GAP, Component, component, fit_newton
from prefopt.reward.fit.realizers import checked_gap, choose
from prefopt.reward.fit.result import RewardResult, fitted
from prefopt.reward.markov.result import MarkovResult

if TYPE_CHECKING:
    from prefopt.reward.fit.qp import RewardModel


def fit_reward(
    order: Preorder,
    trajectories: Any,
    *,
    min_gap: Any = None,
    realizer: Any = None,
    utility: Any = None,
    stationary: bool = False,
    method: str = "auto",
    states: int | None = None,
    actions: int | None = None,
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
) -> RewardResult:
    """The Markov reward whose returns are nearest to a utility compatible with the order (2025 paper, section 6).

    `trajectories` is an integer array (N, H, 2) of (state, action), in the order of `order.items`, with -1 after
    termination. `min_gap` is the paper's ε. `realizer` is "width", "minimum" or lists of items, best first. With
    neither, an order that a Markov reward represents is fitted exactly. `utility` fits that utility, in closed form.
    `solver` is for the method `qp`.

    >>> square = [[(0, a), (0, b)] for a in (0, 1) for b in (0, 1)]
    >>> fit = fit_reward(Preorder.from_rankings([[2, 1, 3, 0]], items=range(4)), square, min_gap=0.1)
    >>> round(fit.eta, 6), round(fit.rank_agreement, 2)
    (0.3025, 0.67)
    """
    method = METHODS.for_solver(method, solver)
    quotient_of(order)
    with Run(time_limit, threads=threads, seed=seed, solver=solver) as run:
        design = Design(Trajectories.from_array(trajectories, len(order), states, actions), stationary)
        if utility is None:
            result = fit_order(order, design, min_gap, realizer, method, run)
        elif min_gap is not None or realizer is not None or method != "auto":
            raise InputError(
                "A given utility is fitted in closed form. Leave out min_gap, realizer, method and solver."
            )
        else:
            result = fit_utility(order, design, utility, run)
    if result.constant and quotient_of(order).poset.size > 1:
        warnings.warn("The best fit gives every trajectory the same return.", PrefoptWarning, stacklevel=2)
    return result


def fit_order(
    order: Preorder,
    design: Design,
    min_gap: Any,
    realizer: Any,
    method: str,
    run: Run,
    known: MarkovResult | None = None,
) -> RewardResult:
    quotient = quotient_of(order)
    gap = checked_gap(min_gap, quotient.poset.size)
    if quotient.poset.size == 1:
        return _closed_form(order, design, np.zeros((len(order), 1)), "total", run)
    choice = choose(order, design, realizer, gap, run, known)
    parts = []
    for j, extension in enumerate(choice.extensions):
        ladder = Ladder(quotient, extension, choice.gap)
        start = None if choice.returns is None else choice.returns[:, j]
        parts.append(METHODS[method].load()(order, design, ladder, run, start))
        if not ladder.rises(parts[-1].utility):
            raise SolverError("The fitted utility fails its check. Please report this.")
    stopped = run.stopped(choice.complete and (all(part.certified for part in parts) or not run.expired))
    return fitted(
        order, design, parts, choice.gap, choice.source, method.replace("auto", "newton"), stopped, run.elapsed
    )


def fit_utility(order: Preorder, design: Design, utility: Any, run: Run) -> RewardResult:
    frame = utility_frame(order, utility)
    score_ranks(frame)
    values = frame.to_numpy(dtype=float)
    if not (abs(values) < 1e100).all():
        raise InputError("The utility holds an infinite or huge value. Rescale it.")
    return _closed_form(order, design, values, "utility", run)


def reward_model(
    order: Preorder,
    trajectories: Any,
    *,
    min_gap: Any = None,
    realizer: Any = None,
    stationary: bool = False,
    states: int | None = None,
    actions: int | None = None,
    start: RewardResult | None = None,
    time_limit: float | None = 60,
    seed: int = 0,
) -> "RewardModel":
    """The Pyomo model of `fit_reward`, to extend, solve or write. The time limit is for choosing the realizer.

    `start` is a fit with the same settings, whose values the model then holds.
    """
    from prefopt.reward.fit.qp import RewardModel

    quotient = quotient_of(order)
    if quotient.poset.size == 1:
        raise InputError("All the trajectories are tied, so there is nothing to fit. Any constant reward will do.")
    design = Design(Trajectories.from_array(trajectories, len(order), states, actions), stationary)
    with Run(time_limit, seed=seed) as run:
        choice = choose(order, design, realizer, checked_gap(min_gap, quotient.poset.size), run)
    ladders = [Ladder(quotient, extension, choice.gap) for extension in choice.extensions]
    formulation = RewardModel(order, design, ladders, choice.source, Run())
    if start is not None:
        formulation._start_from(start)
    return formulation


def model_of(fit: RewardResult) -> "RewardModel":
    """The quadratic program that a fit solved."""
    from prefopt.reward.fit.qp import RewardModel

    if fit.min_gap is None:
        raise InputError("This fit is in closed form, so there is no model to write.")
    quotient = quotient_of(fit.order)
    extensions = np.argsort(-fit.utility.to_numpy()[quotient.representative].T, axis=1)
    ladders = [Ladder(quotient, extension, fit.min_gap) for extension in extensions]
    return RewardModel(fit.order, fit._design, ladders, fit.realizer_source, Run())


def _closed_form(order: Preorder, design: Design, utility: np.ndarray, source: str, run: Run) -> RewardResult:
    """Least squares. If the run ends before the matrix is factorised, some steps of descent stand in for it."""
    solved = True
    try:
        coefficients = np.zeros((design.matrix.shape[1] + 1, utility.shape[1]))
        if utility.any():
            design.factorise(run)
            coefficients = design.least_squares(utility)
    except Expired:
        solved = False
        coefficients = np.column_stack([descend(design, own, None, run) for own in utility.T])
    errors = ((utility - design.returns(coefficients)) ** 2).sum(axis=0).tolist()
    parts = [Component(utility[:, j], coefficients[:, j], eta, eta if solved else 0.0) for j, eta in enumerate(errors)]
    return fitted(order, design, parts, None, source, "closed form", run.stopped(solved), run.elapsed)


def fit_by_newton(order: Preorder, design: Design, ladder: Ladder, run: Run, start: np.ndarray | None) -> Component:
    return fit_newton(design, ladder, run, start)


def fit_by_qp(order: Preorder, design: Design, ladder: Ladder, run: Run, start: np.ndarray | None) -> Component:
    """HiGHS's utility, made exactly feasible. If time runs out first, even steps stand in for it."""
    utility = ladder.rung / (len(ladder.sizes) - 1)
    with contextlib.suppress(Expired):
        design.factorise(run)
        # Loading Pyomo takes seconds, and cannot be interrupted.
        run.check()
        from prefopt.reward.fit.qp import RewardModel

        formulation = RewardModel(order, design, [ladder], "given", run)
        try:
            if formulation._solve_in(run).solved:
                utility = formulation._solution(0)[0]
        except SolverError as error:
            raise SolverError(f"{error} Use method 'newton', which solves the same program.") from error
    # HiGHS's residual is too coarse to give a tight dual bound, so the bound is taken from the structured solver.
    if run.expired:
        return fit_newton(design, ladder, run, utility if start is None else start)
    found = component(design, ladder, ladder.nearest(utility).utility)
    polished = fit_newton(design, ladder, run, found.utility if start is None else start)
    # An exact fit must keep its ties, which HiGHS's last digits would break.
    return polished if polished.eta < found.eta < ABSOLUTE_GAP else found.bounded_by(polished.lower)
