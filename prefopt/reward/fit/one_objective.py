"""The methods that fit one objective, along a linear extension or with gaps on the stated pairs alone."""

import contextlib
import dataclasses

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError, SolverError
from prefopt.order.preorder import Preorder
from prefopt.reward.design import Design
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.newton import ABSOLUTE_GAP, Component, fit_newton

Start = np.ndarray | None


def fit_quickly(design: Design, allowed: Ladder | Gaps, run: Run, start: Start = None) -> Component:
    if isinstance(allowed, Ladder):
        return fit_newton(design, allowed, run, start)
    from prefopt.reward.fit.interior import fit_interior

    return fit_interior(design, allowed, run, start)


def fit_by_auto(order: Preorder, design: Design, allowed: Ladder | Gaps, run: Run, start: Start) -> Component:
    return fit_quickly(design, allowed, run, start)


def fit_by_newton(order: Preorder, design: Design, allowed: Ladder | Gaps, run: Run, start: Start) -> Component:
    if isinstance(allowed, Gaps):
        raise InputError("Method 'newton' needs every pair ordered. With free open pairs, use 'auto' or 'qp'.")
    return fit_newton(design, allowed, run, start)


def fit_by_qp(order: Preorder, design: Design, allowed: Ladder | Gaps, run: Run, start: Start) -> Component:
    """The solver's utility, made exactly feasible. If time runs out first, even steps stand in for it."""
    utility = allowed.even
    with contextlib.suppress(Expired):
        design.factorise(run)
        # Loading Pyomo takes seconds, and cannot be interrupted.
        run.check()
        from prefopt.reward.fit.qp import RewardModel

        formulation = RewardModel(order, design, [allowed], "given", run)
        try:
            if formulation._solve_in(run).solved:
                utility = formulation._solution(0)[0]
        except SolverError as error:
            raise SolverError(f"{error} Use method 'auto', which solves the same program.") from error
    # A solver's residual is too coarse to give a tight dual bound, so the bound is taken from the quick method.
    if run.expired:
        return fit_quickly(design, allowed, run, utility if start is None else start)
    utility = allowed.nearest(utility).utility
    coefficients = design.least_squares(utility)
    eta = float(np.sum((utility - design.returns(coefficients)) ** 2))
    polished = fit_quickly(design, allowed, run, utility if start is None else start)
    # An exact fit must keep its ties, which the solver's last digits would break. Multipliers go with their own fit.
    if polished.eta < eta and (eta < ABSOLUTE_GAP or isinstance(allowed, Gaps)):
        return polished
    return dataclasses.replace(polished, utility=utility, coefficients=coefficients, eta=eta).bounded_by(0)
