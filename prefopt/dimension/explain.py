"""Why so many objectives? A few items whose own order already needs them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.dimension.auto import solve_auto
from prefopt.dimension.bounds import Bounds, LowerBound
from prefopt.dimension.result import DimensionResult
from prefopt.dimension.solve import order_dimension
from prefopt.errors import InputError, LimitError
from prefopt.order.poset import Ints, Poset
from prefopt.order.preorder import Preorder, class_labels, item_positions, quotient_of
from prefopt.status import Progress, Stopped

_FIRST_EFFORT = 0.1
_EFFORT_GROWTH = 5


@dataclass(frozen=True, eq=False)
class DimensionExplanation:
    """The order between `items` alone, which is `suborder`, needs at least `lower` objectives.

    `lower_source` says what proves that, as in `DimensionResult`. `minimal` is true once it is proved that fewer
    objectives are enough without any one of the items. A different set may still be smaller.
    """

    lower: int
    lower_source: str
    items: tuple[Hashable, ...]
    minimal: bool
    stopped: Stopped
    seconds: float
    suborder: Preorder = field(repr=False)


def explain_dimension(
    order: Preorder,
    *,
    result: DimensionResult | None = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> DimensionExplanation:
    """A small set of items that alone forces the lower bound on the dimension, minimal if time allows.

    `result` is the order's `order_dimension`. Without it, up to half the time goes into finding the bound.

    >>> pairs = [(a, b) for a in "ABC" for b in "abc" if a.lower() != b]
    >>> explanation = explain_dimension(Preorder.from_pairs([*pairs, ("A", "x"), ("x", "y")]))
    >>> explanation.lower, sorted(explanation.items), explanation.minimal
    (3, ['A', 'B', 'C', 'a', 'b', 'c'], True)
    """
    quotient = quotient_of(order)
    if result is not None and not (isinstance(result, DimensionResult) and result.order is order):
        raise InputError("result is not this order's; give what order_dimension returned for it, or leave it out.")
    with Run(time_limit, threads=threads, seed=seed) as run:
        if result is None:
            half = None if time_limit is None else time_limit / 2
            result = order_dimension(order, time_limit=half, threads=threads, seed=seed, progress=progress)
        named = quotient.class_of[item_positions(order, [item for pair in result.witness for item in pair])]
        kept = np.unique(named) if len(named) else np.arange(1 if result.lower == 1 else quotient.poset.size)
        core = _Core(quotient.poset, kept, result.lower, result.lower_source, run)
        try:
            core.shrink()
        except (Expired, LimitError):
            if not run.expired:
                raise
        except KeyboardInterrupt:
            # A very large suborder gives up on Ctrl-C, but the items kept so far are still an answer.
            if not run.interrupted:
                raise
        chosen = set(class_labels(order, core.kept))
        items = tuple(item for item in order.items if item in chosen)
        stopped = run.stopped(core.minimal)
        suborder = order.suborder(items)
        return DimensionExplanation(result.lower, core.source, items, core.minimal, stopped, run.elapsed, suborder)


class _Core:
    """Elements that force the bound. One that is needed stays needed as others go, since dimension is monotone."""

    def __init__(self, poset: Poset, kept: Ints, target: int, source: str, run: Run) -> None:
        self._poset, self._target, self._run = poset, target, run
        self.kept, self.source = kept, source
        self._needed: set[int] = set()

    @property
    def minimal(self) -> bool:
        # Dimension d takes d elements, and from d = 3 on it takes 2d (Hiraguchi).
        fewest = self._target if self._target < 3 else 2 * self._target
        return len(self.kept) <= fewest or self._needed.issuperset(self.kept.tolist())

    def shrink(self) -> None:
        """Drop ever smaller groups of elements. A test that is hard is put off until the easy ones are done."""
        effort, share = _FIRST_EFFORT, 2
        while not self.minimal:
            doubtful = self._least_useful_first()
            size = -(-len(doubtful) // share)
            for start in range(0, len(doubtful), size):
                if self.minimal:
                    return
                self._try_without(np.intersect1d(doubtful[start : start + size], self.kept), effort)
            share *= 2
            if size == 1:
                effort *= _EFFORT_GROWTH

    def _least_useful_first(self) -> Ints:
        """An element that is comparable with almost all or almost none of the others seldom matters."""
        part = self._poset.restricted(self.kept).matrix
        comparable = part.sum(axis=0) + part.sum(axis=1)
        ranked = self.kept[np.argsort(comparable * (len(part) - 1 - comparable), kind="stable")]
        return ranked[~np.isin(ranked, list(self._needed))]

    def _try_without(self, group: Ints, effort: float) -> None:
        if not len(group):
            return
        self._run.check()
        rest = np.setdiff1d(self.kept, group)
        part = self._poset.restricted(rest)
        if part.is_chain:
            bounds = Bounds(LowerBound.obvious(part), np.arange(part.size)[None])
        else:
            bounds = solve_auto(part, self._run, target=self._target, effort=effort)
        if bounds.lower >= self._target:
            self.kept = rest[np.unique(bounds.proof.pairs)] if len(bounds.proof.pairs) else rest
            self.source = bounds.proof.source
        elif bounds.upper < self._target and len(group) == 1:
            self._needed.add(int(group[0]))
