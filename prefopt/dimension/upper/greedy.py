"""Bounds without a solver: a clique below, and greedy colourings above."""

from collections.abc import Callable

import numpy as np

from prefopt.backends.run import Run
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.lower.clique import large_clique
from prefopt.dimension.proofs import Clique
from prefopt.dimension.upper.closure import Closure
from prefopt.dimension.upper.dsatur import UNREACHED, Dsatur
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints

_CLIQUE_EFFORT = 20_000
_REGROUPINGS = 8


class Heuristics:
    """Tightens `bounds`. Effort is counted in steps and not in seconds, so a seed fixes the answer."""

    def __init__(self, pairs: CriticalPairs, bounds: Bounds, run: Run) -> None:
        self.pairs, self.bounds, self._run = pairs, bounds, run
        self.dsatur = Dsatur(pairs, pairs.difficulty, run)
        self.clique: list[int] = []
        self.seek_clique(_CLIQUE_EFFORT)

    def seek_clique(self, effort: int) -> bool:
        """Say whether so much search finds a larger clique than the one in hand."""
        watched = self.dsatur.watched
        found = large_clique(len(watched), self.dsatur.conflicts, self.bounds.upper, effort, self._run)
        if larger := len(found) > len(self.clique):
            self.clique = [watched[position] for position in found]
            self.bounds.offer_proof(Clique(len(self.clique), self.pairs.ends(self.clique)))
        return larger

    def colour_once(self) -> None:
        if not self.bounds.closed:
            self.offer(self.dsatur.colour(self._precoloured()))

    def restart(self, times: int) -> None:
        """DSATUR under shaken priorities, each time followed by iterated greedy."""
        rng = np.random.default_rng(self._run.seed)
        for _ in range(times):
            if self.bounds.closed:
                return
            shaken = self.pairs.difficulty * rng.lognormal(0, 0.3, len(self.pairs))
            colouring = Dsatur(self.pairs, shaken, self._run).colour(self._precoloured())
            for _ in range(_REGROUPINGS):
                self.offer(colouring)
                if self.bounds.closed:
                    return
                turn = rng.permutation(colouring.max() + 1)
                sequence = np.lexsort((rng.random(len(colouring)), turn[colouring]))
                colouring = first_fit(self.pairs, sequence, self._run.check)
            self.offer(colouring)

    def offer(self, colouring: Ints) -> None:
        if np.count_nonzero(np.bincount(colouring)) < self.bounds.upper:
            self.bounds.offer_realizer(self.pairs.realizer(colouring, self._run.check))

    def _precoloured(self) -> list[tuple[int, int]]:
        return [(pair, colour) for colour, pair in enumerate(self.clique)]


def first_fit(pairs: CriticalPairs, sequence: Ints, check: Callable[[], object] = lambda: None) -> Ints:
    """Give each pair in turn the first colour that takes it.

    If the sequence lists a colouring one colour after another, the result has no more colours than that one.
    """
    empty = Closure.of(pairs, check=check)
    closures: list[Closure] = []
    colours = []
    for step, (earlier, later) in enumerate(
        zip(pairs.raised[sequence].tolist(), pairs.lowered[sequence].tolist(), strict=True)
    ):
        if not step % 32:
            check()
        earlier_bit, colour = 1 << earlier, 0
        for closure in closures:
            if not closure.down[later] & earlier_bit:
                break
            colour += 1
        else:
            closures.append(closure := empty.copy())
        if not closure.down[earlier] & 1 << later:
            closure.put_before(earlier, later)
        colours.append(colour)
    colouring = np.full(len(pairs), UNREACHED)
    colouring[sequence] = colours
    return colouring
