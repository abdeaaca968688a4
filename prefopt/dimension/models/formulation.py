"""The critical-pair model of dimension, as far as CP-SAT and Pyomo share it.

    minimise    Σ_k used[k]
    subject to  level[x, k] ≥ level[y, k] + 1                        for each cover x > y
                Σ_k reverses[p, k] ≥ 1                               for each critical pair p = (a, b)
                reverses[p, k]  ⇒  level[a, k] ≥ level[b, k] + 1
                reverses[p, k] ≤ used[k],  used[k + 1] ≤ used[k],  used[0] = 1
                reverses[p, k] + reverses[q, k] ≤ 1                  for conflicting pairs p and q

The levels rule out every alternating cycle, so the model is complete. The conflicts only tighten it.
"""

import math
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from prefopt import limits
from prefopt.backends.formulation import Formulation
from prefopt.backends.outcome import Outcome, whole_bound
from prefopt.backends.run import Run
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.proofs import DimensionProof
from prefopt.dimension.result import DimensionResult, checked_result
from prefopt.errors import InputError
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, item_positions, quotient_of
from prefopt.status import Status

_CONFLICT_ROWS = 200_000
_CONFLICT_PAIRS = 3_000


class DimensionModel(Formulation[DimensionResult]):
    """The fewest of `objectives` utility components that give exactly the order."""

    method: str
    _proof: type[DimensionProof]
    level: Any
    used: Any
    reverses: Any

    def __init__(self, order: Preorder, pairs: CriticalPairs, objectives: int, run: Run) -> None:
        rows = objectives * (len(pairs.poset.covers) + 2 * len(pairs))
        limits.MODEL_ROWS.require(rows, "The model of this order has")
        self.objectives = objectives
        self._order, self._pairs = order, pairs
        self._classes = pairs.poset.size
        self._ends: list[list[int]] = pairs.ends(np.arange(len(pairs))).tolist()
        self._declare(run)
        conflicts = self._conflicts()
        for objective in range(objectives):
            for add, rows_of_family in (
                (self._respect_cover, pairs.poset.covers.tolist()),
                (self._reverse_pair, [(pair, *ends) for pair, ends in enumerate(self._ends)]),
                (self._separate, conflicts),
            ):
                for row in rows_of_family:
                    run.check()
                    add(objective, *row)
        for pair in range(len(pairs)):
            run.check()
            self._reverse_somewhere(pair)

    def utility(self, item: Hashable, objective: int) -> Any:
        """The native variable for this item's value in this objective, counted from 0. It lies in 0..classes-1."""
        if objective not in range(self.objectives):
            raise InputError(f"There is no objective {objective!r}; they run from 0 to {self.objectives - 1}.")
        return self.level[int(quotient_of(self._order).class_of[item_positions(self._order, [item])[0]]), objective]

    def _tighten(self, bounds: Bounds, clique: Sequence[int], run: Run) -> None:
        """Break symmetry with a clique, solve, and move the bounds. The model has fewer objectives than `upper`."""
        for objective, pair in enumerate(clique):
            self._fix(self.reverses[pair, objective])

        def offer(bound: float | None) -> None:
            if bound is not None and math.isfinite(bound):
                bounds.offer_proof(self._proof(min(whole_bound(bound), self.objectives + 1)))

        outcome = self._solve_in(run, offer)
        if outcome.solved:
            bounds.offer_realizer(_realizer(self._levels()))
        offer(self.objectives + 1 if outcome.status == Status.INFEASIBLE else outcome.bound)

    def _decode(self, outcome: Outcome) -> DimensionResult:
        levels = self._levels()
        proof = self._proof(max(1, whole_bound(outcome.bound or 1)))
        bounds = Bounds(proof, _realizer(levels))
        found = checked_result(self._order, bounds, self.method, outcome.stopped, outcome.solver_seconds, levels=levels)
        object.__setattr__(found, "_from_model", True)
        return found

    def _levels(self) -> np.ndarray:
        used = [objective for objective in range(self.objectives) if self._value(self.used[objective]) > 0.5]
        return np.array([[self._value(self.level[x, objective]) for x in range(self._classes)] for objective in used])

    def _conflicts(self) -> list[list[int]]:
        """The conflicts between the hardest pairs, as many as keep the model small."""
        hardest = np.argsort(-self._pairs.difficulty, kind="stable")[:_CONFLICT_PAIRS]
        clashes = np.argwhere(np.tril(self._pairs.conflicts(hardest, hardest)))
        return hardest[clashes[: _CONFLICT_ROWS // self.objectives]].tolist()

    @abstractmethod
    def _declare(self, run: Run) -> None:
        """Make the model, its variables, its objective and the constraints on `used`."""

    @abstractmethod
    def _respect_cover(self, objective: int, better: int, worse: int) -> None: ...

    @abstractmethod
    def _reverse_pair(self, objective: int, pair: int, raised: int, lowered: int) -> None: ...

    @abstractmethod
    def _separate(self, objective: int, pair: int, other: int) -> None: ...

    @abstractmethod
    def _reverse_somewhere(self, pair: int) -> None: ...

    @abstractmethod
    def _fix(self, variable: Any) -> None:
        """Set a Boolean variable to true."""

    @abstractmethod
    def _value(self, variable: Any) -> float: ...


def _realizer(levels: np.ndarray) -> Ints:
    return np.argsort(-levels, axis=1, kind="stable")
