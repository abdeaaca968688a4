"""The optimality program in rational arithmetic, with both its rows and its columns found as they are needed.

With d_k the distributions of deterministic policies, and h any utility that respects the preferences:

    maximise    Σ_k share[k] · (d_k − own) · h
    subject to  Σ_k share[k] · (own(U) − d_k(U)) ≤ 0     for each up-set U
                Σ_k share[k] ≤ 1,    share ≥ 0

Backward induction on h + Σ_U dual[U] · 1_U finds the next policy, and a maximum flow finds the up-set on which the
mixture falls shortest. So the size depends on how many trade-offs matter, and not on the number of classes.
"""

import math
from typing import Any

import numpy as np
from flint import fmpq

from prefopt.backends.run import Run
from prefopt.checkpoints import paced
from prefopt.dominance.flow import heaviest_upset
from prefopt.mdp.instance import Instance
from prefopt.mdp.policy import Policy
from prefopt.optimality.rational import RationalProblem, Rival, Solution
from prefopt.optimality.simplex import Column, Simplex
from prefopt.order.poset import Bools


class UpsetProgram:
    def __init__(self, instance: Instance, policy: Policy) -> None:
        self._problem = RationalProblem(instance, policy)
        self._heights = np.array([fmpq(-depth) for depth in self._problem.poset.depth.tolist()])
        self._upsets: list[Bools] = []
        # A column for each policy found so far. They outlast the basis, which starts afresh with each new row.
        self._columns: list[Column] = []

    def solve(self, run: Run, most_upsets: float = math.inf) -> Solution | None:
        """None if it needs more than this many up-sets."""
        while len(self._upsets) <= most_upsets:
            simplex = Simplex(len(self._upsets) + 1)
            while column := simplex.entering_slack() or self._known(simplex.duals) or self._new(simplex.duals):
                run.check()
                simplex.pivot(column)
            # With no gain under some of the constraints, there is none under all of them.
            shares = simplex.solution() if simplex.objective else None
            if shares is None or (upset := self._violated(shares)) is None:
                return self._problem.solution(shares, self._utility(simplex.duals))
            self._upsets.append(upset)
            self._columns = [_with_row(column, upset) for column in paced(self._columns, 1)]
        return None

    def _utility(self, duals: np.ndarray) -> np.ndarray:
        utility = self._heights.copy()
        for upset, dual in paced(zip(self._upsets, duals, strict=False), 1):
            if dual:
                utility[upset] += dual
        return utility

    def _known(self, duals: np.ndarray) -> Column | None:
        profits = [column.gain - duals @ column.entries for column in self._columns]
        return self._columns[profits.index(max(profits))] if profits and max(profits) > 0 else None

    def _new(self, duals: np.ndarray) -> Column | None:
        if (rival := self._problem.rival(self._utility(duals), duals[-1])) is None:
            return None
        column = Column([0], np.array([fmpq(1)]), -(rival.shortfall @ self._heights), rival)
        for upset in paced(self._upsets, 1):
            column = _with_row(column, upset)
        self._columns.append(column)
        return column

    def _violated(self, shares: list[tuple[Rival, Any]]) -> Bools | None:
        """The up-set on which the mixture falls shortest of the given policy, if it falls short on any."""
        shortfall: Any = sum(rival.shortfall * share for rival, share in paced(shares, 1))
        scale = math.lcm(*{int(mass.q) for mass in paced(shortfall)})
        weights = np.array([int((mass * scale).p) for mass in paced(shortfall)], dtype=object)
        upset = heaviest_upset(self._problem.poset, weights).upset
        return upset if weights[upset].sum() > 0 else None


def _with_row(column: Column, upset: Bools) -> Column:
    """The row of the shares' total stays last."""
    entries = np.insert(column.entries, -1, fmpq(column.source.shortfall[upset].sum()))
    return column._replace(rows=list(range(len(entries))), entries=entries)
