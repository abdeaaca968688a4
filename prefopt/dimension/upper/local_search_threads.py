"""Local search in turns or in background threads. Its compiled loop leaves the interpreter free for the lower bound."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from prefopt.backends.run import Run
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.upper.local_search import Landscape, Walk
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints

_MOST_ELEMENTS = 5000
_MOST_PAIRS = 1_000_000
_MOST_THREADS = 8
_TURN_SECONDS = 0.05
# A thread waits for the interpreter after each stretch, and the SAT solver holds that for a whole slice.
_STRETCH_SECONDS = 2.0


class Walkers:
    """Only the calling thread ever touches the bounds."""

    def __init__(self, pairs: CriticalPairs, bounds: Bounds, run: Run) -> None:
        self._pairs, self._bounds = pairs, bounds
        self._landscape = Landscape(pairs, run)
        self._rng = np.random.default_rng(run.seed)
        self._stop = np.zeros(1, dtype=bool)
        self._walks: list[Walk] = []
        self._running: list[Future[Ints | None]] = []

    @staticmethod
    def fit(pairs: CriticalPairs) -> bool:
        return len(pairs.elements) <= _MOST_ELEMENTS and len(pairs) <= _MOST_PAIRS

    def take_turn(self) -> float:
        """Walk briefly in this thread, and return the cost."""
        walk = self._current(1)[0]
        before = walk.seconds
        self._offer(walk.advance(_TURN_SECONDS, self._stop))
        return walk.seconds - before

    def tend(self, threads: int) -> None:
        """Take in what the background threads found, and keep so many of them at work on the present upper bound."""
        threads = min(threads, _MOST_THREADS)
        if len(self._running) != threads or self._outdated or any(future.done() for future in self._running):
            self._stop[0] = True
            finished, self._running = self._running, []
            found = [future.result() for future in finished]
            self._stop[0] = False
            for colouring in found:
                self._offer(colouring)
        if threads and not self._running and not self._bounds.closed:
            pool = ThreadPoolExecutor(threads)
            self._running = [pool.submit(self._persist, walk) for walk in self._current(threads)]
            pool.shutdown(wait=False)

    @property
    def _outdated(self) -> bool:
        return any(walk.colours >= self._bounds.upper for walk in self._walks)

    def _current(self, count: int) -> list[Walk]:
        if self._outdated:
            self._walks = []
        for _ in range(len(self._walks), count):
            self._walks.append(Walk(self._landscape, self._bounds.realizer, self._rng.spawn(1)[0]))
        return self._walks[:count]

    def _persist(self, walk: Walk) -> Ints | None:
        colouring = None
        while colouring is None and not self._stop[0]:
            colouring = walk.advance(_STRETCH_SECONDS, self._stop)
        return colouring

    def _offer(self, colouring: Ints | None) -> None:
        if colouring is not None:
            self._bounds.offer_realizer(self._pairs.realizer(colouring))
