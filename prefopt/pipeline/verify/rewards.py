"""The claims about Markov rewards."""

import dataclasses
from fractions import Fraction

import numpy as np

from prefopt.frontier.loss import frontier_loss
from prefopt.mdp.dynamics import reward_shape
from prefopt.mdp.instance import named_trajectories
from prefopt.mdp.reward import Reward
from prefopt.order.preorder import quotient_of
from prefopt.order.utilities import check_utility, is_strictly_monotone, utility_frame
from prefopt.pipeline.job import Job, Record
from prefopt.pipeline.rewards import axes, fit_facts
from prefopt.pipeline.verify.audit import Audit, require, same
from prefopt.pipeline.verify.orders import require_bounds
from prefopt.pipeline.verify.policies import check_verdict
from prefopt.reward.check import is_conflict
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.newton import ABSOLUTE_GAP, RELATIVE_GAP, Component
from prefopt.reward.fit.result import RewardResult, fitted
from prefopt.status import Stopped

# The dual bound is recomputed from rounded numbers, and without the solver's last refinement.
_BOUND_SLACK = 1e-9


def check_markov(audit: Audit, job: Job, record: Record) -> None:
    order, consistent, representable = job.reading.order, record["consistent"], record["representable"]
    _check_axes(job, record)
    witness = [(each["first"], each["relation"], each["second"], each["weight"]) for each in record["witness"] or ()]
    require((representable is False) == bool(witness), "a witness goes with a no, and only with a no")
    same(
        "consistent",
        consistent,
        any(sign == "?" for _, sign, _, _ in witness) if witness else bool(record["reward"]) or None,
    )
    require(bool(consistent) == bool(record["reward"]), "a reward goes with a consistent order, and only with one")
    if witness:
        require(is_conflict(order, job.design, witness), "the witness's comparisons do not conflict")
        same("the bounds", [record["status"], record["lower"], record["upper"]], ["infeasible", None, None])
        audit.checked("no Markov reward gives the order: the witness's visits cancel exactly")
    elif representable is None:
        same("the bounds", [record["status"], record["upper"]], ["unknown", None])
        if (lower := record["lower"]) is not None:
            require(type(lower) is int and lower >= 0, f"the lower bound {lower} is no count")
            audit.trusted(f"at least {lower} components, if any are enough (CaDiCaL)", lower > 2 - order.is_total)
    if not consistent:
        same("margin", record["margin"], None if consistent is None else 0.0)
        return

    exact = Reward.of(np.frompyfunc(Fraction, 1, 1)(_reward(job, record)), reward_shape(job.instance.mdp))
    returns = exact.exact_returns(named_trajectories(job.instance))
    require(
        is_strictly_monotone(order, dict(zip(order.items, returns.sum(axis=1), strict=True))),
        "the reward is not consistent",
    )
    audit.checked("the reward respects every preference and tie, exactly")
    require(0 < record["margin"] <= 1, "the margin is out of range")
    quotient = quotient_of(order)
    if returns.shape[1] == 1 and len(quotient.poset.covers):
        levels = returns[quotient.representative, 0]
        same("margin", record["margin"], float(np.subtract(*levels[quotient.poset.covers].T).min() / np.ptp(levels)))
    audit.trusted("the margin is the widest (HiGHS)")
    if representable is not None and not witness:
        same("representable", representable, check_utility(order, returns, most=0).compatible)
        require_bounds(record)
        same("upper", record["upper"], returns.shape[1])
        least = 1 if order.is_total else 2
        require(record["lower"] >= least, f"the lower bound is below {least}")
        audit.checked(f"at most {record['upper']} components: the reward gives exactly the order")
        require(record["lower"] == 1 or not order.is_total, "a total order needs only one component")
        audit.trusted(f"at least {record['lower']} components (CaDiCaL)", record["lower"] > least)


def check_reward(audit: Audit, job: Job, record: Record) -> None:
    _check_axes(job, record)
    fit = _refit(job, record)
    for name, value in fit_facts(fit).items():
        same(name, record[name], value, slack=1e-14)
    audit.checked(f"η = {fit.eta:.6g}, the utility, its gaps, and every pair that the reward gets wrong")
    require(
        0 <= record["lower"] <= min(fit.eta, fit.lower + 1e-6 * fit.eta) + _BOUND_SLACK, "the dual bound does not hold"
    )
    tight = fit.eta - record["lower"] <= RELATIVE_GAP * fit.eta + ABSOLUTE_GAP * fit.objectives
    require(record["status"] == "feasible" or (record["status"] == "optimal" and tight), "the bounds do not meet")
    audit.checked(f"no fit with this realizer and gap has η below {record['lower']:.6g}, in floating point")

    if record["policy"] is not None:
        mdp, total = job.instance.mdp, fit.reward.sum(axis=-1)
        policy = check_verdict(audit, job.instance, "the induced policy", record["policy"])
        same(
            "the induced policy's return",
            float(mdp.expected_return(policy, total)),
            float(mdp.best_policy(total).value),
            1e-9,
        )
    if record["loss"] is not None:
        loss = dataclasses.asdict(frontier_loss(job.instance, fit, time_limit=None))
        if record["loss"]["stopped"] != "finished":
            loss |= {"stopped": record["loss"]["stopped"], "lower": 0.0, "upper": loss["range_bound"], "regret": None}
            loss["status"] = "feasible" if record["loss"]["upper"] else "optimal"
        del loss["seconds"]
        same("loss", {key: record["loss"][key] for key in loss}, loss, slack=1e-9)
        audit.checked("the frontier loss, its bounds and the regret, computed again")
    same("unnamed", record["unnamed"], job.instance.unnamed)


def _refit(job: Job, record: Record) -> RewardResult:
    """The result that the stated utility and reward make, with its error and dual bound worked out afresh."""
    order, design, quotient, gap = job.reading.order, job.design, quotient_of(job.reading.order), record["min_gap"]
    reward, utility = _reward(job, record), utility_frame(order, record["utility"]).to_numpy(dtype=float)
    require(check_utility(order, utility, most=0).compatible, "the utility does not give the order")
    require((gap is None) == (quotient.poset.size == 1), "the gap is missing")
    coefficients, parts = np.vstack([reward[design.visited], record["offset"]]), []
    same("the reward", reward.tolist(), design.table(coefficients[:-1]).tolist())
    for values, own in zip(utility.T, coefficients.T, strict=True):
        residual, lower = values - design.returns(own), 0.0
        if gap is not None:
            levels = values[quotient.representative]
            spaced = gap > 0 and np.diff(np.sort(levels)).min() >= gap - 1e-15
            require(spaced and (levels.min(), levels.max()) == (0, 1), "the utility does not keep its range and gap")
            lower = Ladder(quotient, np.argsort(-levels), gap).lower_bound(design, residual)
        parts.append(Component(values, own, float(residual @ residual), lower))
    return fitted(order, design, parts, gap, record["realizer_source"], record["method"], Stopped.FINISHED, 0.0)


def _check_axes(job: Job, record: Record) -> None:
    for name, value in axes(job).items():
        same(name, record[name], value)


def _reward(job: Job, record: Record) -> np.ndarray:
    reward = np.array(record["reward"], dtype=float)
    require(reward.ndim == 4 and reward.shape[:3] == job.design.shape, "the reward has the wrong shape")
    return reward
