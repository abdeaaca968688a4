"""The claims about a Markov dimension, in exact arithmetic."""

from fractions import Fraction

import numpy as np

from prefopt.mdp.dynamics import reward_shape
from prefopt.mdp.instance import named_trajectories
from prefopt.mdp.reward import Reward
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import check_utility, is_strictly_monotone
from prefopt.questions.audit import Audit, require, require_bounds, same
from prefopt.questions.job import Job
from prefopt.questions.markov.record import Saved
from prefopt.questions.reward_claims import saved_design, saved_reward
from prefopt.reward.check import is_conflict
from prefopt.reward.design import Design


def verify(audit: Audit, job: Job, saved: Saved) -> None:
    design = saved_design(job, saved)
    require((saved.representable is False) == bool(saved.witness), "a witness goes with a no, and only with a no")
    require(bool(saved.consistent) == bool(saved.reward), "a reward goes with a consistent order, and only with one")
    if saved.representable is False:
        _verify_conflict(audit, job.order, design, saved)
    else:
        require(saved.consistent is not False, "a witness goes with an inconsistent order")
    if saved.representable is None:
        same("the status and the upper bound", [saved.status, saved.upper], ["unknown", None])
        if saved.lower is not None and saved.lower > _obvious_bound(job.order):
            audit.trusted(f"at least {saved.lower} components, if any are enough (CaDiCaL)")
    if not saved.reward:
        require(not saved.representable, "a reward goes with a yes")
        same("margin", saved.margin, None if saved.consistent is None else 0.0)
        return
    exact = np.frompyfunc(Fraction, 1, 1)(saved_reward(design, saved, saved.reward))
    returns = Reward.of(exact, reward_shape(job.instance.mdp)).exact_returns(named_trajectories(job.instance))
    _verify_consistent(audit, job.order, saved, returns)
    if saved.representable:
        _verify_components(audit, job.order, saved, returns)


def _obvious_bound(order: Preorder) -> int:
    return 1 if order.is_total else 2


def _verify_conflict(audit: Audit, order: Preorder, design: Design, saved: Saved) -> None:
    witness = [(each.first, each.relation, each.second, each.weight) for each in saved.witness or ()]
    require(is_conflict(order, design, witness), "the witness's comparisons do not conflict")
    same("consistent", saved.consistent, any(relation == "?" for _, relation, _, _ in witness))
    same("the status and the bounds", [saved.status, saved.lower, saved.upper], ["infeasible", None, None])
    audit.checked("no Markov reward gives the order: the witness's visits cancel exactly")


def _verify_consistent(audit: Audit, order: Preorder, saved: Saved, returns: np.ndarray) -> None:
    totals = dict(zip(order.items, returns.sum(axis=1), strict=True))
    require(is_strictly_monotone(order, totals), "the reward is not consistent")
    audit.checked("the reward respects every preference and tie, exactly")
    require(saved.margin is not None and 0 < saved.margin <= 1, "the margin is out of range")
    quotient = quotient_of(order)
    if not len(quotient.poset.covers):
        return
    if returns.shape[1] == 1:
        levels = returns[quotient.representative, 0]
        same("margin", saved.margin, float(np.subtract(*levels[quotient.poset.covers].T).min() / np.ptp(levels)))
    audit.trusted("the margin is the widest (HiGHS)")


def _verify_components(audit: Audit, order: Preorder, saved: Saved, returns: np.ndarray) -> None:
    require(check_utility(order, returns, most=0), "the reward does not give exactly the order")
    same("upper", saved.upper, returns.shape[1])
    lower = saved.lower or 0
    require(lower >= 1, "the lower bound is missing")
    require_bounds(saved.status, lower, returns.shape[1])
    audit.checked(f"at most {saved.upper} components: the reward gives exactly the order")
    require(lower == 1 or not order.is_total, "a total order needs only one component")
    if lower > _obvious_bound(order):
        audit.trusted(f"at least {lower} components (CaDiCaL)")
