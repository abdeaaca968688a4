"""DSATUR for critical pairs: the pair with the fewest colours left goes next, where it shuts out the fewest others."""

from collections.abc import Iterable

import numpy as np

from prefopt.backends.run import Run
from prefopt.dimension.upper.closure import Closure
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints

FAILED, UNREACHED = -1, -2

# Each colour keeps a bit per element and watched pair, so only the hardest pairs of a large order are watched.
_WATCHED_BITS = 100_000_000
_MOST_WATCHED = 60_000


class Dsatur:
    """Among equally constrained pairs, the one of highest `priority` goes first."""

    def __init__(self, pairs: CriticalPairs, priority: np.ndarray, run: Run) -> None:
        self._run = run
        self._raised, self._lowered = pairs.raised.tolist(), pairs.lowered.tolist()
        ascending = np.argsort(priority, kind="stable")
        cut = max(0, len(ascending) - min(_MOST_WATCHED, _WATCHED_BITS // len(pairs.elements)))
        run.check()
        self.watched: list[int] = ascending[cut:].tolist()
        self._unwatched: list[int] = ascending[:cut][::-1].tolist()
        self._empty = Closure.of(pairs, ascending[cut:], run.check)
        self._bit_of = {pair: bit for bit, pair in enumerate(self.watched, self._empty.size)}

    def conflicts(self, position: int) -> int:
        """The watched pairs that conflict with the one at this position, as a bitset of positions."""
        pair, closure = self.watched[position], self._empty
        return (closure.up[self._raised[pair]] & closure.down[self._lowered[pair]]) >> closure.size

    def colour(self, start: Iterable[tuple[int, int]], colours: int | None = None, patience: int = 0) -> Ints:
        """Each pair's colour. The (pair, colour) choices in `start` are made first, where they fit.

        With a fixed number of `colours`, a pair that fits none is FAILED. Once more than `patience` have failed, the
        rest stay UNREACHED.
        """
        raised, lowered = self._raised, self._lowered
        result = [UNREACHED] * len(raised)
        palette = _Palette(self._empty, len(self.watched), colours or 0)
        for step, (pair, colour) in enumerate(start):
            if not step % 16:
                self._run.check()
            if palette.force(raised[pair], lowered[pair], colour):
                result[pair] = colour
                if pair in self._bit_of:
                    palette.waiting ^= 1 << self._bit_of[pair]

        unwatched = (pair for pair in self._unwatched if result[pair] == UNREACHED)
        for step in range(len(result)):
            if not step % 16:
                self._run.check()
            pair = self.watched[palette.take_most_constrained()] if palette.waiting else next(unwatched, -1)
            if pair < 0:
                break
            result[pair] = palette.place(raised[pair], lowered[pair], may_grow=colours is None)
            if result[pair] == FAILED and (patience := patience - 1) < 0:
                break
        return np.array(result)


class _Palette:
    """The colours of one pass, and which waiting pairs each has shut out."""

    def __init__(self, empty: Closure, watched: int, colours: int) -> None:
        self._empty = empty
        self.waiting = ((1 << watched) - 1) << empty.size
        self._closures: list[Closure] = []
        self._admitted: list[int] = []
        # Entry k holds the pairs that are shut out of at least k colours.
        self._saturated = [self.waiting]
        self._grow_to(colours)

    def take_most_constrained(self) -> int:
        level = len(self._closures)
        while not (hardest := self._saturated[level] & self.waiting):
            level -= 1
        bit = hardest.bit_length() - 1
        self.waiting ^= 1 << bit
        return bit - self._empty.size

    def force(self, earlier: int, later: int, colour: int) -> bool:
        """Reverse a pair in this colour, and say whether that was possible."""
        self._grow_to(colour + 1)
        down = self._closures[colour].down
        if down[later] & 1 << earlier:
            return False
        if not down[earlier] & 1 << later:
            self._reverse(earlier, later, colour, self._shut_out(earlier, later, colour))
        return True

    def place(self, earlier: int, later: int, *, may_grow: bool) -> int:
        """Reverse a pair in the colour that it disturbs least, and return that colour."""
        earlier_bit, later_bit = 1 << earlier, 1 << later
        allowed = []
        for colour, closure in enumerate(self._closures):
            if closure.down[earlier] & later_bit:
                return colour
            if not closure.down[later] & earlier_bit:
                allowed.append(colour)
        if not allowed:
            if not may_grow:
                return FAILED
            allowed.append(len(self._closures))
            self._grow_to(len(self._closures) + 1)
        losses = [self._shut_out(earlier, later, colour) for colour in allowed]
        best = losses.index(min(losses, key=int.bit_count)) if len(allowed) > 1 else 0
        self._reverse(earlier, later, allowed[best], losses[best])
        return allowed[best]

    def _grow_to(self, colours: int) -> None:
        while len(self._closures) < colours:
            self._closures.append(self._empty.copy())
            self._admitted.append(self.waiting)
            self._saturated.append(0)

    def _shut_out(self, earlier: int, later: int, colour: int) -> int:
        closure = self._closures[colour]
        return self.waiting & closure.up[earlier] & closure.down[later] & self._admitted[colour]

    def _reverse(self, earlier: int, later: int, colour: int, shut_out: int) -> None:
        if shut_out:
            self._admitted[colour] ^= shut_out
            for level in range(len(self._closures), 0, -1):
                self._saturated[level] |= self._saturated[level - 1] & shut_out
        self._closures[colour].put_before(earlier, later)
