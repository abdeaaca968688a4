"""The paper's fit over every trajectory of an instance with a monitor.

An exact fit is found on the spanning sample, where a rare outcome counts as much as a common one. Any other comes from
the moments. Either way, its error is then worked out on the graph.
"""

import contextlib
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError, LimitError, PrefoptWarning, SolverError
from prefopt.order.open_pairs import asks_for_anything
from prefopt.order.poset import Floats, Ints
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.newton import Component
from prefopt.reward.fit.one_objective import fit_quickly
from prefopt.reward.fit.realizers import Objectives, checked_gap
from prefopt.reward.fit.solve import choose_objectives
from prefopt.reward.markov.result import MarkovResult
from prefopt.reward.unlisted.check import return_ranges
from prefopt.reward.unlisted.descent import descend_paths
from prefopt.reward.unlisted.design import PathDesign
from prefopt.reward.unlisted.moments import moments_of
from prefopt.reward.unlisted.program import best_utility
from prefopt.reward.unlisted.result import MEAN_GAP, MeanComponent, UnlistedFit, fitted_to_paths, measured
from prefopt.reward.unlisted.span import spanning_sample
from prefopt.status import Stopped

# Each trial of the search for a realizer solves a QP, which is quick only up to about this many classes.
_SEARCHED_CLASSES = 100
# A fit is exact if no trajectory's return is further from its utility than this.
_EXACT = 1e-9


def fit_paths(
    order: Preorder, design: PathDesign, min_gap: Any, realizer: Any, method: str, run: Run, known: MarkovResult | None
) -> UnlistedFit:
    order = design.outcomes.read_like(order)
    if method == "newton":
        raise InputError("Method 'newton' needs the trajectories listed. With a monitor, use 'auto' or 'qp'.")
    if not asks_for_anything(order):
        checked_gap(min_gap, 1)
        return closed_form(order, design, np.zeros((len(order), 1)), "total", run)
    choice = objectives_of(order, design, realizer, min_gap, run, known)
    parts = []
    for j, allowed in enumerate(choice.allowed):
        exact = None if choice.returns is None else _exact_fit(order, design, allowed, run, choice.returns[:, j])
        part = exact or nearest_fit(order, design, allowed, method, run)
        if not exact and part.eta <= MEAN_GAP:
            # The outcomes that too few trajectories have may still be misplaced.
            part = _exact_fit(order, design, allowed, run) or part
        elif not exact and choice.returns is not None and min_gap is None:
            # A reward with no error is known, along a direction too faint for the bound to see.
            part = replace(part, lower=0.0)
        if not allowed.rises(part.utility):
            raise SolverError("The fitted utility fails its check. Please report this.")
        parts.append(part)
    stopped = run.stopped(choice.complete and (all(part.certified for part in parts) or not run.expired))
    free = [allowed for allowed in choice.allowed if isinstance(allowed, Gaps)]
    name = "interior" if method == "auto" else method
    return fitted_to_paths(order, design, parts, choice.allowed[0].gap, choice.source, name, stopped, run.elapsed, free)


def closed_form(order: Preorder, design: PathDesign, utility: Floats, source: str, run: Run) -> UnlistedFit:
    """Least squares for a utility by outcome."""
    parts, solved = [measured(design, own, np.zeros(design.size + 1)) for own in utility.T], True
    try:
        if utility.any():
            moments = moments_of(design, run)
            parts = [measured(design, own, moments.least_squares(own)) for own in utility.T]
            slack = [moments.unseen * np.ptp(each.utility) ** 2 if moments.proves_bounds else np.inf for each in parts]
            parts = [replace(each, lower=max(each.eta - own, 0)) for each, own in zip(parts, slack, strict=True)]
    except Expired:
        parts, solved = [measured(design, own, descend_paths(design, own, run)) for own in utility.T], False
    return fitted_to_paths(order, design, parts, None, source, "closed form", run.stopped(solved), run.elapsed)


def objectives_of(
    order: Preorder, design: PathDesign, realizer: Any, min_gap: Any, run: Run, known: MarkovResult | None = None
) -> Objectives:
    """As `choose_objectives`. Any `returns` are by the items of the spanning sample."""
    quotient, rows = quotient_of(order), design.representatives
    poset = quotient.poset
    if realizer is not None or (poset.is_chain and min_gap is not None):
        return choose_objectives(order, rows, realizer, min_gap, run)
    checked_gap(min_gap, poset.size if poset.declared is None else poset.depth.max() + 1)
    markov = known if known and known.representable is not None else _decided(order, design, run)
    complete = markov.stopped == Stopped.FINISHED
    if markov.representable:
        sample = spanning_sample(order, design)
        choice = choose_objectives(sample.order, sample.design, None, min_gap, run, markov)
        return replace(choice, allowed=[allowed.on(quotient) for allowed in choice.allowed])
    # This much is decided, so the rows of the representatives, which stand for nothing, are never consulted.
    realizer, settled = None if poset.needs_one_objective else "minimum", MarkovResult(False, False)
    with Run(0.6 * run.remaining, threads=run.threads, seed=run.seed) as part:
        choice = choose_objectives(order, rows, realizer, min_gap, part, settled)
    choice = replace(choice, complete=complete and choice.complete)
    if realizer and poset.declared is None and poset.size <= _SEARCHED_CLASSES:
        return _searched(order, design, choice, run)
    return choice


def nearest_fit(order: Preorder, design: PathDesign, allowed: Ladder | Gaps, method: str, run: Run) -> MeanComponent:
    """If the run ends first, even steps stand in for the best utility, and steps of descent for its reward."""
    utility, multipliers = allowed.even, np.zeros(len(allowed.edges))
    try:
        moments = moments_of(design, run)
    except Expired:
        return measured(design, utility, descend_paths(design, utility, run))
    with contextlib.suppress(Expired):
        utility, multipliers = best_utility(moments, quotient_of(order), allowed, run)
    lower = moments.lower_bound(allowed, utility, multipliers)
    part = replace(measured(design, utility, moments.least_squares(utility), lower), multipliers=multipliers)
    if method == "qp":
        with contextlib.suppress(Expired):
            solved = _by_model(order, design, allowed, run)
            # A solver's residual is too coarse to give a tight bound, so that stays the quick method's.
            return replace(solved, lower=min(lower, solved.eta), multipliers=multipliers, proving=utility)
    return part


def _by_model(order: Preorder, design: PathDesign, allowed: Ladder | Gaps, run: Run) -> MeanComponent:
    # Loading Pyomo takes seconds, and cannot be interrupted.
    run.check()
    from prefopt.reward.unlisted.models import PathRewardModel

    formulation = PathRewardModel(order, design, [allowed], "given", run)
    try:
        if not formulation._solve_in(run).solved:
            raise Expired
    except SolverError as error:
        raise SolverError(f"{error} Use method 'auto', which solves the same program.") from error
    utility = allowed.nearest(formulation._solution(0)[0]).utility
    return measured(design, utility, moments_of(design, run).least_squares(utility))


def _exact_fit(
    order: Preorder, design: PathDesign, allowed: Ladder | Gaps, run: Run, start: Floats | None = None
) -> Component | None:
    """The fit on the spanning sample, if it leaves no trajectory at all with an error."""
    with contextlib.suppress(Expired, LimitError), run.overtime():
        sample = spanning_sample(order, design)
        found = fit_quickly(sample.design, allowed.on(quotient_of(sample.order)), run, start)
        utility, coefficients = found.utility[: len(order)], found.coefficients
        returns = np.hstack(return_ranges(design, coefficients[:-1, None])) + coefficients[-1]
        if abs(returns - utility[:, None]).max() <= _EXACT:
            return measured(design, utility, coefficients)
    return None


def _decided(order: Preorder, design: PathDesign, run: Run) -> MarkovResult:
    from prefopt.reward.unlisted.markov import analyse_paths

    result = MarkovResult(None, None)
    with contextlib.suppress(LimitError), Run(0.5 * run.remaining, threads=run.threads, seed=run.seed) as part:
        result = analyse_paths(order, design, "auto", part)
    if result.representable is None:
        warnings.warn("It is undecided whether a Markov reward fits this order exactly.", PrefoptWarning, stacklevel=6)
    return result


def _searched(order: Preorder, design: PathDesign, start: Objectives, run: Run) -> Objectives:
    from prefopt.reward.fit.realizer_search import Trial, improved_realizer

    quotient, gap = quotient_of(order), start.allowed[0].gap
    extensions = np.array([allowed.extension for allowed in start.allowed if isinstance(allowed, Ladder)])
    with Run(0.7 * run.remaining, seed=run.seed) as part:

        def trial(extension: Ints) -> Trial:
            part.check()
            moments = moments_of(design, part)
            return Trial(*moments.error(best_utility(moments, quotient, Ladder(quotient, extension, gap), part)[0]))

        extensions = improved_realizer(design.representatives, quotient, extensions, gap, part, trial)
        ladders = [Ladder(quotient, extension, gap) for extension in extensions]
        return Objectives(ladders, "search", None, start.complete and not part.expired)
