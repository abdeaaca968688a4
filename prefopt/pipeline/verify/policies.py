"""The claims about dominance and optimality, in exact arithmetic."""

import itertools
from collections import Counter
from fractions import Fraction
from typing import Any

from prefopt.dominance.check import is_upset, transport_bound
from prefopt.io.instance import schema
from prefopt.io.instance.read import policy_from_rows
from prefopt.mdp.instance import Instance, unnamed_mass, whole_order
from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import TOLERANCE, Distribution, Number
from prefopt.optimality.check import regret
from prefopt.order.preorder import Preorder, item_positions, quotient_of
from prefopt.order.utilities import is_strictly_monotone
from prefopt.pipeline.job import Job, Record
from prefopt.pipeline.verify.audit import Audit, require, same
from prefopt.records import exact_number


def check_dominance(audit: Audit, job: Job, record: Record) -> None:
    order, lotteries, masses = job.reading.order, job.lotteries, {}
    if not lotteries:
        order = whole_order(job.instance)
        lotteries = {name: job.instance.distribution(name) for name in job.instance.policies}
        masses = {name: float(unnamed_mass(job.instance, lottery)) for name, lottery in lotteries.items()}
    same("names", record["names"], list(lotteries))
    same("unnamed_mass", record["unnamed_mass"], masses)
    same("unnamed", record["unnamed"], job.reading.instance.unnamed if job.reading.instance else 0)
    wanted, pairs = list(itertools.permutations(lotteries, 2)), record["pairs"]
    complete = record["stopped"] == "finished" or len(pairs) == len(wanted)
    same("the pairs", [[pair["first"], pair["second"]] for pair in pairs], wanted[: None if complete else len(pairs)])
    for pair in pairs:
        _check_pair(order, lotteries[pair["first"]], lotteries[pair["second"]], pair)
    beaten = {pair["second"] for pair in pairs if pair["strict"]}
    same("undominated", record["undominated"], [name for name in lotteries if name not in beaten] if complete else None)
    audit.checked(f"all {len(pairs)} verdicts and deficits, exactly, each by its up-set and its transport plan")


def _check_pair(order: Preorder, first: Distribution, second: Distribution, pair: Record) -> None:
    name, exact = f"{pair['first']!r} against {pair['second']!r}", pair["exact"]
    deficit = sum((second.get(item, 0) - first.get(item, 0) for item in set(pair["upset"])), Fraction(0))
    require(is_upset(order, pair["upset"]), f"{name}: the up-set is not closed upward")
    require(_bound(order, first, second, exact["transport"]) == deficit, f"{name}: the plan does not prove the deficit")
    same(f"{name}: the exact deficit", exact_number(exact["deficit"]), deficit)
    same(f"{name}: deficit", pair["deficit"], float(deficit))
    same(f"{name}: weak", pair["weak"], deficit == 0)
    same(f"{name}: strict", pair["strict"], deficit == 0 and _distance(order, first, second) > 0)
    require((exact["utility"] is None) == (deficit == 0), f"{name}: a utility goes with a no, and only with a no")
    if deficit:
        utility = _exact(exact["utility"])
        lead = sum((second.get(item, 0) - first.get(item, 0)) * value for item, value in utility.items())
        require(is_strictly_monotone(order, utility) and lead > 0, f"{name}: the utility does not favour the second")


def check_optimality(audit: Audit, job: Job, record: Record) -> None:
    instance, verdicts = job.instance, record["policies"]
    same("unnamed", record["unnamed"], instance.unnamed)
    require(verdicts.keys() >= instance.policies.keys(), "a policy of the instance is left out")
    for name, verdict in verdicts.items():
        require(verdict["optimal"] is not None or record["stopped"] != "finished", f"{name!r} has no verdict")
        check_verdict(audit, instance, repr(name), verdict, instance.policies.get(name))


def check_verdict(audit: Audit, instance: Instance, name: str, verdict: Record, known: Policy | None = None) -> Policy:
    """Returns the policy that the verdict is about. If the instance names it, the two must act alike."""
    policy, tables = _policy(instance, verdict["policy"]), {key: _exact(t) for key, t in verdict["exact"].items() if t}
    own, optimal = instance.distribution(policy), verdict["optimal"]
    same(f"{name}: the exact distribution", tables["distribution"], own)
    require(known is None or instance.distribution(known) == own, f"{name} is not the instance's policy of that name")
    same(f"{name}: unnamed_mass", verdict["unnamed_mass"], float(unnamed_mass(instance, own)))
    present = {None: [], True: ["utility"], False: ["better_distribution", "better_utility"]}[optimal]
    for key in ("distribution", "utility", "better_distribution", "better_utility"):
        wanted = (
            {item: float(value) for item, value in tables[key].items()} if key in ["distribution", *present] else None
        )
        same(f"{name}: {key}", verdict[key], wanted)
    require(
        verdict["proof"] in ((None,) if optimal is None else ("exact", "tolerance")), f"{name}: the proof is unknown"
    )
    for key in ("better_policy", "transport"):
        require((verdict[key] is not None) == (optimal is False), f"{name}: {key} goes with a no, and only with a no")
    slack, how = (0, "exactly") if verdict["proof"] == "exact" else (TOLERANCE, f"within {TOLERANCE:g}")
    if optimal:
        rational = {item: Fraction(value) for item, value in tables["utility"].items()}
        _require_best(instance, own, tables["utility"] if slack else dict(rational), slack, name)
        audit.checked(f"{name} is optimal: it maximises its utility, {how}")
        # A dominated policy also comes within the tolerance, under a utility that all but ties what it gives up.
        audit.trusted(f"{name} is optimal, and not merely within {TOLERANCE:g} of the best (HiGHS)", slack > 0)
    elif optimal is not None:
        better, order = instance.distribution(_policy(instance, verdict["better_policy"])), whole_order(instance)
        same(f"{name}: the better policy's distribution", tables["better_distribution"], better)
        bound = _bound(order, better, own, verdict["transport"])
        dominates = bound is not None and bound <= slack * 1.001 and _distance(order, better, own) > slack
        require(dominates, f"the better policy does not strictly dominate {name}")
        _require_best(instance, better, tables["better_utility"], TOLERANCE, f"the policy better than {name}")
        audit.checked(f"{name} is not optimal: the better policy dominates it, {how}")
    return policy


def _require_best(
    instance: Instance, distribution: Distribution, utility: Distribution, slack: float, name: str
) -> None:
    loss = regret(instance, distribution, utility)
    require(loss is not None and loss <= slack, f"{name} does not maximise a utility that respects the preferences")


def _policy(instance: Instance, rows: list[Record]) -> Policy:
    return policy_from_rows("in the result", [schema.Rule.model_validate(row) for row in rows], instance.mdp)


def _bound(order: Preorder, first: Distribution, second: Distribution, moves: list[Any]) -> Number | None:
    return transport_bound(
        order, first, second, {(one, other): Fraction(exact_number(mass)) for one, other, mass in moves}
    )


def _distance(order: Preorder, first: Distribution, second: Distribution) -> Number:
    """The total variation between two lotteries, on classes."""
    excess: dict[int, Any] = Counter()
    for sign, lottery in ((1, first), (-1, second)):
        for element, mass in zip(
            quotient_of(order).class_of[item_positions(order, lottery)], lottery.values(), strict=True
        ):
            excess[element] += sign * mass
    return sum(mass for mass in excess.values() if mass > 0)


def _exact(table: Record) -> Distribution:
    return {item: exact_number(text) for item, text in table.items()}
