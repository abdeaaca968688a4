"""Verdicts that turn on events far rarer than the tolerance."""

from fractions import Fraction

import pytest

from prefopt import MDP, Instance, Policy, Preorder, policy_optimality, solve, verify
from prefopt.backends.run import Expired
from prefopt.optimality.upset_generation import UpsetProgram

SURE = Policy({"s": "sure"})


def gamble(tops, chance, rare):
    """A sure middle outcome, beside a gamble that ends in `rare` with this chance, and otherwise in a top outcome."""
    ends = [*range(tops), "middle", "low"]
    usual = dict.fromkeys(range(tops), (1 - chance) / tops) if rare == "low" else {"middle": 1 - chance}
    moves = {("s", "sure"): {"middle": 1}, ("s", "gamble"): usual | {rare: chance}}
    mdp = MDP(["s", *ends], ["sure", "gamble"], 1, initial={"s": 1}, transitions=moves, terminal=ends)
    order = Preorder.from_rankings([ends])
    return Instance(mdp, order, outcomes={end: [end] for end in ends}, policies={"sure": SURE})


@pytest.mark.parametrize(("tops", "exponent"), [(200, 10), (3000, 30)])
@pytest.mark.parametrize(("rare", "optimal"), [("low", True), (0, False)], ids=["loss", "gain"])
def test_a_rare_event_decides_exactly_however_many_classes(tops, exponent, rare, optimal):
    verdict = policy_optimality(gamble(tops, Fraction(1, 10**exponent), rare), SURE)
    assert (verdict.optimal, verdict.exact, verdict.stopped) == (optimal, True, "finished")


def test_a_verdict_that_time_left_inexact_says_so(monkeypatch):
    def out_of_time(*arguments):
        raise Expired

    monkeypatch.setattr(UpsetProgram, "solve", out_of_time)
    instance = gamble(200, Fraction(1, 10**10), "low")
    solution = solve(instance)
    verdict = solution.optimality["sure"]
    assert (verdict.exact, verdict.stopped, solution.stopped) == (False, "time_limit", "time_limit")
    assert "This holds only within a tolerance" in repr(solution)
    assert verify(instance, solution).verified and not verify(instance, solution, strict=True).verified
