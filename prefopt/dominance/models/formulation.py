"""Dominance as the search for the heaviest up-set, as far as CP-SAT and Pyomo share it.

    maximise    Σ_x (second[x] − first[x]) · inside[x]
    subject to  inside[x] ≥ inside[y]    for each cover x > y,    0 ≤ inside ≤ 1

The constraints are totally unimodular, so the linear program has a whole-numbered optimum.
"""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from prefopt import limits
from prefopt.backends.formulation import Formulation
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.dominance.lotteries import Contest
from prefopt.mdp.probability import Number
from prefopt.order.poset import Bools
from prefopt.order.preorder import item_positions


class Upset(NamedTuple):
    """An up-set, and by how much the second lottery outweighs the first on it."""

    items: tuple[Hashable, ...]
    deficit: Number


class UpsetModel(Formulation[Upset]):
    """`inside` has a variable for each class."""

    inside: Any

    def __init__(self, contest: Contest, run: Run) -> None:
        self._contest = contest
        covers = contest.quotient.poset.covers
        limits.MODEL_ROWS.require(len(covers), "The model of this order has")
        self._declare()
        for better, worse in covers.tolist():
            run.check()
            self._close_upward(better, worse)

    def holds(self, item: Hashable) -> Any:
        """The native variable that is 1 when the up-set holds this item."""
        return self.inside[int(self._contest.quotient.class_of[item_positions(self._contest.order, [item])[0]])]

    def _classes(self) -> Bools:
        return np.array([self._value(self.inside[element]) > 0.5 for element in range(len(self._contest.excess))])

    def _decode(self, outcome: Outcome) -> Upset:
        contest, classes = self._contest, self._classes()
        items = tuple(contest.order.items[item] for item in np.flatnonzero(classes[contest.quotient.class_of]))
        return Upset(items, contest.probability(contest.excess[classes].sum()))

    @abstractmethod
    def _declare(self) -> None:
        """Make the model, its variables and its objective."""

    @abstractmethod
    def _close_upward(self, better: int, worse: int) -> None: ...

    @abstractmethod
    def _value(self, variable: Any) -> float: ...
