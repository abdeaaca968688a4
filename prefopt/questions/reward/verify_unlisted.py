"""The claims about a reward that was fitted to every trajectory of an instance with a monitor, in floating point."""

import math

import numpy as np

from prefopt.backends.run import Run
from prefopt.order.open_pairs import asks_for_anything
from prefopt.order.preorder import Preorder, item_positions, quotient_of
from prefopt.order.utilities import check_utility
from prefopt.questions.audit import Audit, require, same, same_members
from prefopt.questions.job import Job
from prefopt.questions.reward.record import Saved, SavedUnlisted
from prefopt.questions.reward.stated import stated_fit, stated_gaps, stated_ladder
from prefopt.questions.reward_words import NOT_FAINT
from prefopt.questions.utility_claims import is_unordered, require_wrong, utility_values
from prefopt.reward.fit.newton import FREE_RELATIVE_GAP
from prefopt.reward.unlisted.design import PathDesign
from prefopt.reward.unlisted.moments import moments_of
from prefopt.reward.unlisted.result import MEAN_GAP, UnlistedFit, fitted_to_paths, measured, summed
from prefopt.status import Stopped

# Shares of paths come from logarithms, whose last digits differ between machines.
_SLACK = 1e-9


def verify_unlisted(audit: Audit, job: Job, design: PathDesign, saved: Saved) -> UnlistedFit:
    """Returns the result that the stated utility and reward make."""
    order, facts = design.outcomes.read_like(job.order), saved.unlisted
    assert facts
    tables = saved.utility, facts.returns, facts.lowest, facts.highest, facts.proving_utility or saved.utility
    require(all(table.keys() == set(order.items) for table in tables), "a table has other outcomes than can occur")
    utility, coefficients = stated_fit(order, design.representatives, saved)
    parts = [measured(design, values, own) for values, own in zip(utility.T, coefficients.T, strict=True)]
    fit = fitted_to_paths(order, design, parts, saved.min_gap, saved.realizer_source, "", Stopped.FINISHED, 0.0)
    _verify_errors(order, design, fit, saved, facts)
    _verify_pairs(order, fit, saved)
    audit.checked(f"the mean error {fit.mean_error:.6g}, and each outcome's range of returns, over every trajectory")

    bound = _bound(order, design, utility, saved, facts)
    require(0 <= facts.mean_lower <= min(fit.mean_error, bound) * (1 + 1e-6) + 1e-12, "the dual bound does not hold")
    tight = fit.mean_error - facts.mean_lower <= FREE_RELATIVE_GAP * fit.mean_error + MEAN_GAP * fit.objectives
    require(saved.status == "feasible" or (saved.status == "optimal" and tight), "the bounds do not meet")
    scope = "of this utility" if saved.min_gap is None else "with this realizer and gap"
    if facts.mean_lower and saved.discount != 1:
        scope += f", {NOT_FAINT},"
    audit.checked(f"no fit {scope} has a mean error below {facts.mean_lower:.6g}, in floating point")
    return fit


def _verify_errors(order: Preorder, design: PathDesign, fit: UnlistedFit, saved: Saved, facts: SavedUnlisted) -> None:
    same("the number of trajectories", facts.log10_trajectories, design.paths.counts.log_total / math.log(10), _SLACK)
    same("mean_error", saved.mean_error, fit.mean_error, _SLACK * fit.mean_error + 1e-20)
    assert saved.mean_error is not None
    require(min(saved.mean_error, facts.mean_lower) >= 0, "an error is negative")
    eta, lower = summed(design, saved.mean_error), summed(design, facts.mean_lower)
    if math.isfinite(eta):
        same("eta", saved.eta, eta, _SLACK * eta)
        same("lower", saved.lower, lower, _SLACK * min(lower, eta))
    else:
        same("eta and lower", [saved.eta, saved.lower], [None, None])
    for name in ("returns", "lowest", "highest"):
        stated, actual = utility_values(order, getattr(facts, name), fit.objectives), getattr(fit, name).to_numpy()
        same(name, stated.tolist(), actual.tolist(), _SLACK * max(1.0, abs(actual).max()))
    same("constant", saved.constant, fit.constant)
    same_members("unvisited entries", map(tuple, saved.unvisited), map(tuple, fit.unvisited.tolist()))


def _verify_pairs(order: Preorder, fit: UnlistedFit, saved: Saved) -> None:
    if saved.kept is not None:
        same("kept", saved.kept, fit.kept)
    known = set(map(frozenset, fit.indistinguishable))
    require(set(map(frozenset, saved.indistinguishable)) <= known, "a pair is not shown to be indistinguishable")
    if saved.wrong_count is None:
        require(saved.rank_agreement is None and not saved.wrong, "the wrong pairs do not go with their count")
        return
    same("wrong_count", saved.wrong_count, fit.wrong_count)
    same("rank_agreement", saved.rank_agreement, fit.rank_agreement)
    require_wrong(order, None, saved.wrong, saved.wrong_count)
    for pair in saved.wrong:
        name, expected = f"{pair.first!r} against {pair.second!r}", order.compare(pair.first, pair.second)
        found = fit._overlaps.relation(*item_positions(order, [pair.first, pair.second]))
        same(f"under the reward, {name}", pair.found, found.value)
        right = found.value == "incomparable" if is_unordered(expected) else found == expected
        require(not right, f"{name} is not wrong")


def _bound(order: Preorder, design: PathDesign, utility: np.ndarray, saved: Saved, facts: SavedUnlisted) -> float:
    """The utility's constraints are checked on the way. The bound 0 needs no second moment, which can take long."""
    if saved.min_gap is None:
        given = saved.realizer_source == "utility"
        require(given or (not asks_for_anything(order) and not np.ptp(utility)), "the gap is missing")
        if not facts.mean_lower or not moments_of(design, Run()).proves_bounds:
            return 0.0
        return sum(measured(design, own, moments_of(design, Run()).least_squares(own)).eta for own in utility.T)
    require(check_utility(order, utility, most=0), "the utility does not give the order")
    proving = utility_values(order, facts.proving_utility or saved.utility, saved.objectives).astype(float)
    require(abs(proving).max() <= 1, "a number is out of range")
    free = quotient_of(order).poset.declared is not None
    require(not free or len(saved.multipliers or ()) == saved.objectives, "each objective needs its multipliers")
    bound = 0.0
    for j, values in enumerate(utility.T):
        allowed, multipliers = (
            stated_gaps(order, values, saved.min_gap, saved.multipliers[j])
            if free and saved.multipliers
            else (stated_ladder(order, values, saved.min_gap), None)
        )
        if facts.mean_lower:
            bound += moments_of(design, Run()).lower_bound(allowed, proving[:, j], multipliers)
    return bound
