"""The claims about a fitted reward, in floating point."""

import numpy as np

from prefopt.backends.run import Run
from prefopt.frontier.loss import frontier_loss
from prefopt.frontier.result import FrontierLoss
from prefopt.mdp.reward import reward_on
from prefopt.order.open_pairs import asks_for_anything
from prefopt.order.preorder import Relation, item_positions, quotient_of
from prefopt.order.utilities import check_utility
from prefopt.questions.audit import Audit, require, same, same_members
from prefopt.questions.job import Job
from prefopt.questions.optimality.verify import verify_verdict
from prefopt.questions.reward.record import Saved, SavedLoss
from prefopt.questions.reward.stated import stated_fit, stated_gaps, stated_ladder
from prefopt.questions.reward.verify_unlisted import verify_unlisted
from prefopt.questions.reward_claims import saved_design
from prefopt.questions.utility_claims import require_wrong
from prefopt.reward.design import Design
from prefopt.reward.fit.newton import ABSOLUTE_GAP, FREE_RELATIVE_GAP, RELATIVE_GAP, Component, fit_newton
from prefopt.reward.fit.result import RewardResult, fitted, fitted_ranks
from prefopt.status import Stopped

# Bounds are worked out again from rounded numbers, and without the solver's last refinement.
_SLACK = 1e-9


def verify(audit: Audit, job: Job, saved: Saved) -> None:
    design = saved_design(audit, job, saved)
    require((saved.unlisted is None) == (design.unlisted is None), "the fit is of another kind of instance")
    fit = verify_unlisted(audit, job, design.unlisted, saved) if design.unlisted else _listed(audit, job, design, saved)
    same("unnamed", saved.unnamed, job.instance.unnamed if job.reading.instance else 0)
    if saved.policy is not None and design.form.has_totals:
        audit.trusted(
            "the induced policy maximises the reward (the result has the features of whole trajectories only)"
        )
        verify_verdict(audit, job.instance, "the induced policy", saved.policy)
    elif saved.policy is not None:
        mdp = job.instance.mdp
        total = reward_on(mdp, fit) @ ([1.0] * fit.objectives)
        policy = verify_verdict(audit, job.instance, "the induced policy", saved.policy)
        # A run that ended before it had a plan gives no rules, and claims nothing of them.
        if saved.policy.policy or saved.policy.optimal is not None:
            earned, best = float(mdp.expected_return(policy, total)), float(mdp.best_policy(total).value)
            same("the induced policy's return", earned, best, _SLACK)
    if saved.loss is not None:
        _verify_loss(audit, saved.loss, frontier_loss(job.instance, fit, time_limit=None))


def _listed(audit: Audit, job: Job, design: Design, saved: Saved) -> RewardResult:
    fit = _refit(job, design, saved)
    _verify_errors(job, design, fit, saved)
    audit.checked(f"η = {fit.eta:.6g}, the utility, its gaps, and every pair that the reward gets wrong")
    _verify_bound(job, design, fit, saved)
    scope = "of this utility" if saved.min_gap is None else "with this realizer and gap"
    audit.checked(f"no fit {scope} has η below {saved.lower:.6g}, in floating point")
    return fit


def _refit(job: Job, design: Design, saved: Saved) -> RewardResult:
    """The result that the stated utility and reward make, with its error worked out afresh."""
    utility, coefficients = stated_fit(job.order, design, saved)
    parts = []
    for values, own in zip(utility.T, coefficients.T, strict=True):
        residual = values - design.returns(own)
        parts.append(Component(values, own, float(residual @ residual), 0.0))
    return fitted(job.order, design, parts, saved.min_gap, saved.realizer_source, "", Stopped.FINISHED, 0.0)


def _verify_errors(job: Job, design: Design, fit: RewardResult, saved: Saved) -> None:
    same("eta", saved.eta, fit.eta, 1e-14)
    if saved.mean_error is not None:
        same("mean_error", saved.mean_error, fit.mean_error, 1e-14)
    if saved.kept is not None:
        same("kept", saved.kept, fit.kept)
    same("constant", saved.constant, fit.constant)
    same_members("unvisited entries", map(tuple, saved.unvisited), map(tuple, fit.unvisited.tolist()))
    if saved.wrong_count is None:
        require(saved.rank_agreement is None and not saved.wrong, "the wrong pairs do not go with their count")
    else:
        same("wrong_count", saved.wrong_count, fit.wrong_count)
        same("rank_agreement", saved.rank_agreement, fit.rank_agreement)
        require_wrong(job.order, fitted_ranks(fit), saved.wrong, saved.wrong_count)
    marks = design.fingerprints()
    for first, second in saved.indistinguishable:
        one, other = marks[item_positions(job.order, [first, second])]
        apart = job.order.compare(first, second) != Relation.TIED
        require(apart and one == other, f"{first!r} and {second!r} are tied, or a reward can tell them apart")


def _verify_bound(job: Job, design: Design, fit: RewardResult, saved: Saved) -> None:
    utility = fit.utility.to_numpy()
    require(saved.lower is not None, "the lower bound is missing")
    assert saved.lower is not None
    if saved.min_gap is None:
        given = saved.realizer_source == "utility"
        require(given or (not asks_for_anything(job.order) and not np.ptp(utility)), "the gap is missing")
        bound = float(((utility - design.returns(design.least_squares(utility))) ** 2).sum())
    elif quotient_of(job.order).poset.declared is not None:
        require(check_utility(job.order, utility, most=0), "the utility does not give the order")
        require(len(saved.multipliers or ()) == fit.objectives, "each objective needs its multipliers")
        bound = 0.0
        for values, returns, listed in zip(utility.T, fit.returns.to_numpy().T, saved.multipliers or (), strict=True):
            gaps, multipliers = stated_gaps(job.order, values, saved.min_gap, listed)
            bound += gaps.lower_bound(design, values - returns, multipliers)
    else:
        require(check_utility(job.order, utility, most=0), "the utility does not give the order")
        ladders = [stated_ladder(job.order, values, saved.min_gap) for values in utility.T]
        residuals = (utility - fit.returns.to_numpy()).T
        bound = sum(ladder.lower_bound(design, each) for ladder, each in zip(ladders, residuals, strict=True))
        if saved.lower > bound + _SLACK:
            # The stated fit's own residual need not be the one that gives the best bound.
            bound = sum(fit_newton(design, ladder, Run()).lower for ladder in ladders)
    require(0 <= saved.lower <= min(fit.eta, bound + 1e-6 * fit.eta) + _SLACK, "the dual bound does not hold")
    share = RELATIVE_GAP if quotient_of(job.order).poset.declared is None else FREE_RELATIVE_GAP
    tight = fit.eta - saved.lower <= share * fit.eta + ABSOLUTE_GAP * fit.objectives
    require(saved.status == "feasible" or (saved.status == "optimal" and tight), "the bounds do not meet")


def _verify_loss(audit: Audit, saved: SavedLoss, known: FrontierLoss) -> None:
    """A stated bound may be looser than the one known here. If it is tighter, it is at least not refuted."""
    # A run that was cut short may have put an objective's span in place of its range.
    valid = known.range_bound - _SLACK <= saved.range_bound <= known.span_bound + _SLACK
    require(valid, f"the loss's range_bound is {known.range_bound:.6g}")
    for name in ("eta", "span_bound", "eta_bound", "paper_bound"):
        same(f"the loss's {name}", getattr(saved, name), getattr(known, name), _SLACK)
    require(0 <= saved.lower <= saved.upper, "the bounds on the frontier loss cannot both hold")
    same("the loss's status", saved.status, "optimal" if saved.lower == saved.upper else "feasible")
    possible = saved.lower <= known.upper + _SLACK and saved.upper >= known.lower - _SLACK
    require(possible, f"the frontier loss is between {known.lower:.6g} and {known.upper:.6g}")
    follows = saved.lower <= known.lower + _SLACK and saved.upper >= known.upper - _SLACK
    if known.regret is None:
        follows &= saved.regret is None and saved.regret_bound >= known.regret_bound - _SLACK
    else:
        require(saved.regret is None or abs(saved.regret - known.regret) <= _SLACK, f"the regret is {known.regret:.6g}")
        require(saved.regret_bound >= known.regret - _SLACK, "the regret is above its bound")
    if follows:
        audit.checked("the frontier loss, its bounds and the regret, computed again")
    else:
        audit.trusted("the frontier loss and the regret, whose bounds are tighter than this release can prove")
