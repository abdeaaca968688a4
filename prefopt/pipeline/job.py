"""One input, the settings of its run, and the answers that several questions share."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from prefopt.arguments import require_choice
from prefopt.backends.run import Run
from prefopt.dimension.result import DimensionResult
from prefopt.dimension.solve import order_dimension
from prefopt.dominance.result import DominanceMatrix
from prefopt.dominance.solve import compare_policies, dominance_matrix
from prefopt.errors import InputError
from prefopt.io.options import Reading
from prefopt.io.tables.by_item import read_lotteries, read_utility
from prefopt.mdp.instance import OVER_OUTCOMES, Instance, named_trajectories
from prefopt.mdp.probability import Distribution
from prefopt.optimality.result import OptimalityResult
from prefopt.optimality.solve import optimal_policies, policy_optimality
from prefopt.reward.design import Design
from prefopt.reward.fit.methods import METHODS as REWARD_METHODS
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.fit.solve import fit_order, fit_utility
from prefopt.reward.markov.result import MarkovResult
from prefopt.status import Progress

Record = dict[str, Any]

_FOUND_BY_DEFAULT = 5


class Inapplicable(InputError):
    """The input is sound, but does not hold what this question needs."""


@dataclass
class Job:
    """The time limit is for each question. `method` is for the one question asked, when only one is."""

    reading: Reading
    time_limit: float | None = 60
    threads: int | None = None
    seed: int = 0
    method: str | None = None
    progress: Callable[[Progress], object] | None = None
    lotteries_file: Path | None = None
    find: int | None = None
    certificates: bool = True
    min_gap: str | None = None
    realizer: str | None = None
    stationary: bool = False
    utility_file: Path | None = None

    @property
    def allowance(self) -> dict[str, Any]:
        return {"time_limit": self.time_limit, "threads": self.threads, "seed": self.seed}

    @property
    def instance(self) -> Instance:
        if self.reading.instance is None:
            raise Inapplicable(f"{self.reading.path.name} holds no MDP. Give an instance file (.json).")
        return self.reading.instance

    @cached_property
    def dimension(self) -> DimensionResult:
        method = self.method or "auto"
        return order_dimension(self.reading.order, method=method, progress=self.progress, **self.allowance)

    @cached_property
    def lotteries(self) -> dict[str, Distribution]:
        """Those of the lotteries file, or a uniform one for each group of rows."""
        if self.lotteries_file and self.reading.groups:
            raise InputError("Lotteries come from --lotteries or from --group. Give one of the two.")
        if self.lotteries_file:
            return read_lotteries(self.lotteries_file, self.reading.order, self.reading.options.decimal)
        return {name: dict.fromkeys(rows, Fraction(1, len(rows))) for name, rows in self.reading.groups.items()}

    @cached_property
    def dominance(self) -> DominanceMatrix:
        method, instance = self.method or "flow", self.reading.instance
        if self.lotteries:
            return dominance_matrix(self.reading.order, self.lotteries, method=method, **self.allowance)
        if instance is None:
            raise Inapplicable(
                "There is nothing to compare. Give --lotteries FILE, or --group COLUMN for a score table."
            )
        if len(instance.policies) < 2:
            raise Inapplicable("There is nothing to compare. Give the instance two policies, or give --lotteries FILE.")
        return compare_policies(instance, method=method, **self.allowance)

    @cached_property
    def optimality(self) -> dict[str, OptimalityResult]:
        """The instance's policies, then any found. Some are found if asked for, or if the instance has none."""
        instance = self.instance
        count = _FOUND_BY_DEFAULT * (not instance.policies) if self.find is None else self.find
        with Run(self.time_limit):
            results = {name: policy_optimality(instance, name, **self.allowance) for name in instance.policies}
            found = optimal_policies(instance, count, time_limit=None, seed=self.seed) if count else ()
        names = (name for number in itertools.count(1) if (name := f"found {number}") not in instance.policies)
        return results | dict(zip(names, found, strict=False))

    @cached_property
    def design(self) -> Design:
        instance = self.instance
        if instance.outcomes is not None:
            raise Inapplicable(OVER_OUTCOMES)
        return Design(named_trajectories(instance), self.stationary)

    @cached_property
    def markov(self) -> MarkovResult:
        from prefopt.reward.markov.solve import analyse

        with Run(**self.allowance) as run:
            return analyse(self.reading.order, self.design, self.method or "auto", run, self.progress)

    @cached_property
    def reward(self) -> RewardResult:
        order, method = self.reading.order, self.method or "auto"
        require_choice("method", method, REWARD_METHODS)
        with Run(**self.allowance) as run:
            if self.utility_file:
                return fit_utility(order, self.design, read_utility(self.utility_file, order), run)
            return fit_order(order, self.design, self.min_gap, self.realizer, method, run, vars(self).get("markov"))
