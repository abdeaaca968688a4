"""The optimality program in rational arithmetic, by column generation.

Every policy's distribution is a mixture of those of deterministic policies, d_k. So the program is

    maximise    Σ_e lift[e]
    subject to  Σ_k share[k] · (own[c] − d_k[c]) + lift into c − lift out of c ≤ 0     for each class c
                Σ_k share[k] ≤ 1,    share ≥ 0,    lift ≥ 0

The class rows sum to 0, so each holds with equality. Their duals are a utility, and backward induction on it finds the
policy that enters the basis. There is one row per class however long the horizon, and no probability is too small.
"""

from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from prefopt.backends.run import Run
from prefopt.mdp.instance import Instance, subject_of, whole_order
from prefopt.mdp.planning import action_values
from prefopt.mdp.policy import Policy, with_exact_rules
from prefopt.mdp.probability import Distribution, to_fraction
from prefopt.order.preorder import item_positions, quotient_of

# Effort counts operations on numbers well below this many bits. Longer numbers count as several.
_SHORT_BITS = 600


class Solution(NamedTuple):
    """A dominating policy if there is one, and a utility in [0, 1] that it maximises, or else the given policy does."""

    better: Policy | None
    utility: Distribution


class _Column(NamedTuple):
    """For a deterministic policy, `plays` holds (node, action, probability)."""

    rows: list[int]
    entries: np.ndarray
    gain: int = 0
    plays: tuple[tuple[int, int, Any], ...] = ()


class ExactProgram:
    """The revised simplex method. Float data are read as the fractions that they stand for.

    `_table` holds the basic solution and then the inverse of the basis. Its last row holds the objective and the duals.
    """

    def __init__(self, instance: Instance, policy: Policy) -> None:
        subject, self._order = subject_of(instance).in_fractions, whole_order(instance)
        self._quotient = quotient = quotient_of(self._order)
        self._graph, self._size = subject.graph.converted(_rational), quotient.poset.size
        self._leaf_class = quotient.class_of[item_positions(self._order, subject_of(instance).leaf_keys)]
        class_of = dict(zip(self._graph.leaves, self._leaf_class.tolist(), strict=True))
        self._own = np.full(self._size, fmpq(0))
        for leaf, mass in subject.leaf_distribution(with_exact_rules(policy)).items():
            self._own[class_of[leaf]] += _rational(mass)
        self._table = np.full((self._size + 2, self._size + 2), fmpq(0))
        self._table[np.arange(self._size + 1), np.arange(self._size + 1) + 1] = self._table[self._size, 0] = fmpq(1)
        self._basis: dict[int, _Column] = {}
        self._work = 0

    def solve(self, run: Run, effort: float) -> Solution | None:
        """None if it takes more than `effort` operations."""
        while (column := self._entering()) is not None:
            run.check()
            self._pivot(column)
            effort -= self._work * _weight(max(dual.height_bits() for dual in self._table[-1]))
            self._work = 0
            if effort < 0:
                return None
        duals = self._table[-1, 1:-1] - self._table[-1, 1:-1].min()
        levels = [_fraction(level) for level in duals / (duals.max() or 1)]
        utility: Distribution = dict(zip(self._order.items, (levels[c] for c in self._quotient.class_of), strict=True))
        return Solution(self._mixture() if self._table[-1, 0] else None, utility)

    def _entering(self) -> _Column | None:
        """A column that would raise the objective: a slack, a lift, or failing those a policy."""
        duals, covers = self._table[-1, 1:], self._quotient.poset.covers
        self._work += len(duals) + len(covers)
        if duals.min() < 0:
            return _Column([int(duals.argmin())], np.array([1], dtype=object))
        steps = duals[covers[:, 0]] - duals[covers[:, 1]]
        if len(steps) and steps.min() < 1:
            return _Column(covers[steps.argmin()].tolist(), np.array([1, -1], dtype=object), gain=1)
        self._work += self._graph.arc_count
        best, values = action_values(self._graph, duals[self._leaf_class])
        return self._greedy(values) if best > duals[:-1] @ self._own + duals[-1] else None

    def _greedy(self, values: np.ndarray) -> _Column:
        plays, leaves = self._graph.follow(lambda node: int(values[node].argmax()))
        entries = np.append(self._own, fmpq(1))
        for leaf, mass in leaves.items():
            entries[self._leaf_class[leaf]] -= mass
        rows = np.flatnonzero(entries)
        return _Column(rows.tolist(), entries[rows], plays=tuple(plays))

    def _pivot(self, column: _Column) -> None:
        table = self._table
        direction = table[:, np.add(column.rows, 1)] @ column.entries
        direction[-1] -= column.gain
        # Nearly every step is degenerate. The lexicographic ratio test keeps them from cycling.
        candidates = np.flatnonzero(direction[:-1] > 0)
        for position in range(table.shape[1]):
            if len(candidates) == 1:
                break
            ratios = table[candidates, position] / direction[candidates]
            self._work += len(candidates)
            candidates = candidates[ratios == ratios.min()]
        leaving = int(candidates[0])
        rows, places = np.flatnonzero(direction), np.flatnonzero(table[leaving])
        scaled = table[leaving, places] / direction[leaving]
        table[np.ix_(rows, places)] -= np.outer(direction[rows], scaled)
        table[leaving, places] = scaled
        self._basis[leaving] = column
        self._work += len(rows) * len(places) + len(table) * len(column.rows)

    def _mixture(self) -> Policy:
        """The one policy that makes each choice as often as the mixture of the basic ones does."""
        plays: dict[int, dict[int, Any]] = defaultdict(lambda: defaultdict(int))
        for row, column in self._basis.items():
            for node, action, mass in column.plays if self._table[row, 0] else ():
                plays[node][action] += self._table[row, 0] * mass

        def choose(node: int) -> Distribution:
            total = sum(plays[node].values())
            return {self._graph.actions[action]: _fraction(mass / total) for action, mass in plays[node].items()}

        return self._graph.policy(choose)


def induction_effort(instance: Instance) -> float:
    """About what one backward induction in fractions costs. Their length grows with the horizon."""
    mdp = instance.mdp
    masses = {mass for row in mdp.transitions.values() for mass in row.values()}
    bits = max((to_fraction(mass).denominator.bit_length() for mass in masses), default=0)
    return subject_of(instance).graph.arc_count * _weight(mdp.horizon * bits)


def _weight(bits: int) -> float:
    return (1 + bits / _SHORT_BITS) ** 1.5


def _rational(value: Any) -> Any:
    return fmpq(*value.as_integer_ratio())


def _fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))
