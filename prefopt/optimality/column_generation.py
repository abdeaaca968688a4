"""The optimality program in rational arithmetic, by column generation.

Every policy's distribution is a mixture of those of deterministic policies, d_k. So the program is

    maximise    Σ_e lift[e]
    subject to  Σ_k share[k] · (own[c] − d_k[c]) + lift into c − lift out of c ≤ 0     for each class c
                Σ_k share[k] ≤ 1,    share ≥ 0,    lift ≥ 0

The class rows sum to 0, so each holds with equality. Their duals are a utility, and backward induction on it finds the
policy that enters the basis. There is one row per class however long the horizon, and no probability is too small.
"""

import numpy as np
from flint import fmpq

from prefopt.backends.run import Run
from prefopt.mdp.instance import Instance
from prefopt.mdp.policy import Policy
from prefopt.optimality.rational import RationalProblem, Solution, weight
from prefopt.optimality.simplex import Column, Simplex


class ExactProgram:
    def __init__(self, instance: Instance, policy: Policy) -> None:
        self._problem = RationalProblem(instance, policy)
        self._simplex = Simplex(self._problem.poset.size + 1)
        self._work = 0

    def solve(self, run: Run, effort: float) -> Solution | None:
        """None if it takes more than `effort` operations."""
        simplex = self._simplex
        while (column := self._entering()) is not None:
            run.check()
            self._work += simplex.pivot(column)
            effort -= self._work * weight(max(dual.height_bits() for dual in simplex.duals))
            self._work = 0
            if effort < 0:
                return None
        return self._problem.solution(simplex.solution() if simplex.objective else None, simplex.duals[:-1])

    def _entering(self) -> Column | None:
        """A column that would raise the objective: a slack, a lift, or failing those a policy."""
        duals, covers = self._simplex.duals, self._problem.poset.covers
        self._work += len(duals) + len(covers)
        if slack := self._simplex.entering_slack():
            return slack
        steps = duals[covers[:, 0]] - duals[covers[:, 1]]
        if len(steps) and steps.min() < 1:
            return Column(covers[steps.argmin()].tolist(), np.array([1, -1], dtype=object), gain=1)
        self._work += self._problem.graph.arc_count
        if (rival := self._problem.rival(duals[:-1], duals[-1])) is None:
            return None
        entries = np.append(rival.shortfall, fmpq(1))
        rows = np.flatnonzero(entries)
        return Column(rows.tolist(), entries[rows], source=rival)
