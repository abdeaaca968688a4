"""Which solver answers whether a policy is optimal: HiGHS in floats, or column generation in fractions."""

import contextlib
import dataclasses
import functools
import math
from typing import TYPE_CHECKING

from prefopt.backends.run import Expired, Run
from prefopt.backends.solver import Algorithm, Tuning
from prefopt.errors import SolverError
from prefopt.mdp.instance import Instance, subject_of, whole_order
from prefopt.mdp.policy import Policy, has_exact_rules, tables_of, with_each_rule
from prefopt.mdp.probability import Distribution, exactly
from prefopt.optimality.at_scale import made_exact, priced_verdict
from prefopt.optimality.check import regret
from prefopt.optimality.program import Program
from prefopt.optimality.result import OptimalityResult
from prefopt.optimality.verdict import beaten
from prefopt.order.preorder import quotient_of
from prefopt.order.utilities import is_strictly_monotone
from prefopt.status import Stopped

if TYPE_CHECKING:
    from prefopt.optimality.rational import Solution

# Presolve can misjudge the many equalities that hold only just.
_CAREFUL = Tuning(feasibility=1e-9, dual_feasibility=1e-9, presolve=False, keep_tiny_entries=True)
_INTERIOR = dataclasses.replace(_CAREFUL, algorithm=Algorithm.INTERIOR, interior_gap=1e-11)
_PRIMAL = dataclasses.replace(_CAREFUL, algorithm=Algorithm.PRIMAL_SIMPLEX, feasibility=1e-8)
_DUAL = dataclasses.replace(_CAREFUL, algorithm=Algorithm.DUAL_SIMPLEX)
_CROSSOVER = dataclasses.replace(_CAREFUL, algorithm=Algorithm.INTERIOR_THEN_VERTEX, feasibility=1e-8)
# The most total lift, in tolerances, that still counts as rounding beside a verdict of "optimal".
_LIFT_NOISE = 1000
# The exact program goes first when it has this few rows and HiGHS's would have this many.
_FEW_CLASSES, MANY_NODES, _PASSES = 8, 1000, 300
_SECOND_OPINION_CLASSES, _SECOND_OPINION_EFFORT = 150, 400_000
_FEWEST_PASSES = 10
_MOST_NODES, _LONGEST_PRICING = 50_000, 120
# With few classes, a row for each is quicker than more up-sets than this.
_MOST_UPSETS = 20
# A long total order seldom needs more up-sets than this, and is then settled far sooner than HiGHS could.
_LONG_CHAIN, _CHAIN_UPSETS = 1000, 8
# A rule with a longer denominator could not be saved and read back.
_MOST_BITS = 6000


class Strategy:
    def __init__(self, instance: Instance, undecided: OptimalityResult, tolerance: float, run: Run) -> None:
        self._instance, self._undecided, self._tolerance, self._run = instance, undecided, tolerance, run
        self._exact_data = instance.mdp.is_exact and has_exact_rules(undecided.policy)
        self._seconds = 0.0

    def verdict(self) -> OptimalityResult:
        """Raises Expired if the run ends without one."""
        return dataclasses.replace(self._best_verdict(), solver_seconds=self._seconds)

    def settled(self, result: OptimalityResult) -> OptimalityResult:
        """On exact data, an exact verdict in place of one within the tolerance. Raises Expired if the run ends."""
        if result.exact or not self._exact_data:
            return result
        self._run.check()
        if subject_of(self._instance).graph.monitor and (exact := made_exact(self._instance, result, self._tolerance)):
            return exact
        return dataclasses.replace(self._at_any_cost(exact_only=True) or result, solver_seconds=self._seconds)

    def _best_verdict(self) -> OptimalityResult:
        from prefopt.optimality.rational import induction_effort

        self._run.check()
        graph, classes = subject_of(self._instance).graph, quotient_of(whole_order(self._instance)).poset.size
        long = not graph.histories and classes <= _FEW_CLASSES and graph.node_count >= MANY_NODES
        long = long and self._exact_data
        least = _FEWEST_PASSES * induction_effort(self._instance) if classes <= _SECOND_OPINION_CLASSES else math.inf
        if long and least < (effort := _PASSES * graph.arc_count) and (proved := self._in_fractions(effort)):
            return proved
        if proved := self._on_long_chain():
            return proved
        if graph.monitor and graph.node_count >= MANY_NODES and (priced := self._by_pricing(graph.node_count)):
            return priced
        if (result := self._in_floats()) is None:
            if proved := self._at_any_cost():
                return proved
            raise SolverError(
                f"{self._run.solver.title} gave no solution that passes the check within {self._tolerance:g}. "
                "Try a larger tolerance."
            )
        if not long and least < _SECOND_OPINION_EFFORT:
            with contextlib.suppress(Expired):
                if self._in_doubt(result):
                    return self._in_fractions(_SECOND_OPINION_EFFORT) or result
        return result

    def _by_pricing(self, nodes: int) -> OptimalityResult | None:
        """If one linear program could still hold the graph, half of the time is kept for it."""
        run = self._run
        seconds = run.remaining if nodes > _MOST_NODES else min(run.remaining / 2, _LONGEST_PRICING)
        with Run(seconds, threads=run.threads, solver=run.solver) as part:
            result = priced_verdict(self._instance, self._undecided, self._tolerance, part)
        self._seconds += result.solver_seconds if result else 0
        if result is None and nodes > _MOST_NODES:
            run.check()
            raise SolverError(f"Column generation stalled short of {self._tolerance:g}. Try a larger tolerance.")
        return result

    def _in_doubt(self, result: OptimalityResult) -> bool:
        """Whether fractions could overturn the verdict, or improve on its better policy."""
        from prefopt.optimality.column_generation import ExactProgram

        if not (result.exact and result.better_policy):
            # With float data, a dominating policy that passed its check is as much as can be shown.
            return not result.exact and bool(self._exact_data or result.optimal)
        solution = ExactProgram(self._instance, result.better_policy).solve(self._run, _SECOND_OPINION_EFFORT)
        return bool(solution and solution.better)

    def _in_floats(self) -> OptimalityResult | None:
        self._run.check()
        program = Program(self._instance, self._undecided.distribution)
        usual = program.tuning
        attempts = [_INTERIOR, _PRIMAL, usual] if program.stalls_at_vertices else [usual, _INTERIOR, _PRIMAL]
        for tuning in [*attempts, _DUAL, _CROSSOVER]:
            self._run.check()
            with contextlib.suppress(SolverError):
                outcome, verdict = program.attempt(self._run, self._tolerance, tuning)
                self._seconds += outcome.solver_seconds
                if verdict is None and outcome.stopped != Stopped.FINISHED:
                    raise Expired
                result = verdict.judge(self._undecided) if verdict else None
                lifted = (outcome.objective or 0) > _LIFT_NOISE * self._tolerance * program.scale
                if result and not (result.optimal and not result.exact and lifted):
                    return result
        return None

    def _in_fractions(self, effort: float) -> OptimalityResult | None:
        from prefopt.optimality.column_generation import ExactProgram

        solution = ExactProgram(self._instance, self._undecided.policy).solve(self._run, effort)
        return solution and self._checked(solution, exact_only=False)

    def _on_long_chain(self) -> OptimalityResult | None:
        from prefopt.optimality.upset_generation import UpsetProgram

        instance, poset = self._instance, quotient_of(whole_order(self._instance)).poset
        if not (
            self._exact_data and subject_of(instance).graph.histories and poset.size >= _LONG_CHAIN and poset.is_chain
        ):
            return None
        solution = UpsetProgram(instance, self._undecided.policy).solve(self._run, _CHAIN_UPSETS)
        return solution and self._checked(solution, exact_only=True)

    def _at_any_cost(self, *, exact_only: bool = False) -> OptimalityResult | None:
        """In fractions, for as long as the run lasts."""
        from prefopt.optimality.column_generation import ExactProgram
        from prefopt.optimality.upset_generation import UpsetProgram

        instance, policy = self._instance, self._undecided.policy
        few = quotient_of(whole_order(instance)).poset.size <= _SECOND_OPINION_CLASSES
        solution = UpsetProgram(instance, policy).solve(self._run, _MOST_UPSETS if few else math.inf)
        solution = solution or ExactProgram(instance, policy).solve(self._run, math.inf)
        return solution and self._checked(solution, exact_only)

    def _checked(self, solution: "Solution", exact_only: bool) -> OptimalityResult | None:
        instance, undecided, exact = self._instance, self._undecided, self._exact_data
        better, utility = solution
        rough: Distribution = {key: float(value) for key, value in utility.items()}
        if not is_strictly_monotone(whole_order(instance), rough):
            rough = utility
        if better:
            check = functools.partial(beaten, instance, undecided, tolerance=self._tolerance)
            if exact and (exact_only or _bits(better) <= _MOST_BITS):
                return check(better, rough, exact=True)
            if found := check(_rounded(better), rough, exact=False):
                return found
            if exact:
                return check(better, rough, exact=True)
        utility = utility if exact else rough
        loss = regret(instance, undecided.distribution, utility)
        if loss is None or loss > (0 if exact else self._tolerance):
            return None
        return dataclasses.replace(undecided, optimal=True, exact=exact, utility=utility)


def _bits(policy: Policy) -> int:
    rules = [rule for table in tables_of(policy) for rule in table.values()]
    return max((mass.as_integer_ratio()[1].bit_length() for rule in rules for mass in rule.values()), default=0)


def _rounded(policy: Policy) -> Policy:
    """With each probability cut to a float's digits."""

    def short(rule: Distribution) -> Distribution:
        return {**exactly({action: float(mass) for action, mass in rule.items()})}

    return with_each_rule(policy, short)
