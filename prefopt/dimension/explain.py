"""Why so many objectives? A few items whose own order already needs them."""

import contextlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.dimension.deadline import Deadline
from prefopt.dimension.decompose.orientation import exceeds_two
from prefopt.dimension.lower.symmetry import Symmetries
from prefopt.dimension.pair_table import Table
from prefopt.dimension.pipeline import solve_auto
from prefopt.dimension.proofs import DimensionProof, Orientation, obvious_proof
from prefopt.dimension.result import DimensionResult
from prefopt.dimension.solve import order_dimension
from prefopt.errors import InputError
from prefopt.order.open_pairs import as_given, assuming, unknown_of
from prefopt.order.poset import Ints, Poset
from prefopt.order.preorder import Preorder, class_labels, item_positions, quotient_of
from prefopt.records import Record, text_rows, texts
from prefopt.result import Result
from prefopt.status import Progress, Status

_FIRST_EFFORT = 0.1
_EFFORT_GROWTH = 1.3
_MOST_FOR_SYMMETRY = 400


@dataclass(frozen=True, eq=False)
class DimensionExplanation(Result):
    """The order between `items` alone, which is `suborder`, needs at least `lower` objectives.

    `lower_source` says what proves that, as in `DimensionResult`. `minimal` is true once it is proved that fewer
    objectives are enough without any one of the items. A different set may still be smaller.
    """

    lower: int
    lower_source: str
    items: tuple[Hashable, ...]
    minimal: bool
    suborder: Preorder = field(repr=False)

    def _status(self) -> Status:
        return Status.OPTIMAL if self.minimal else Status.FEASIBLE

    def _facts(self) -> Record:
        return {
            "items": texts(self.items),
            "covers": text_rows(self.suborder.covers),
            "lower": self.lower,
            "lower_source": self.lower_source,
            "minimal": self.minimal,
        }


def explain_dimension(
    order: Preorder,
    *,
    result: DimensionResult | None = None,
    unknown: str = "incomparable",
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> DimensionExplanation:
    """A small set of items that alone forces the lower bound on the dimension, minimal if time allows.

    `result` is the order's `order_dimension`. Without it, up to half the time goes into finding the bound. A result
    decoded from `dimension_model` is set aside, since its bound may be due to side constraints. `unknown` is as in
    `order_dimension`, and follows `result` if there is one.

    >>> pairs = [(a, b) for a in "ABC" for b in "abc" if a.lower() != b]
    >>> explanation = explain_dimension(Preorder.from_pairs([*pairs, ("A", "x"), ("x", "y")]))
    >>> explanation.lower, sorted(explanation.items), explanation.minimal
    (3, ['A', 'B', 'C', 'a', 'b', 'c'], True)
    """
    order = assuming(order, unknown)
    if result is not None:
        if not (isinstance(result, DimensionResult) and result.order is as_given(order)):
            raise InputError("result is not this order's; give what order_dimension returned for it, or leave it out.")
        order = assuming(order, result.unknown)
        if unknown_of(order) != result.unknown:
            raise InputError(
                "result took open pairs as incomparable. Find it with unknown='free' too, or leave it out."
            )
    quotient = quotient_of(order)
    with Run(time_limit, threads=threads, seed=seed) as run:
        if result is None or result._from_model:
            half = None if time_limit is None else time_limit / 2
            result = order_dimension(order, time_limit=half, threads=threads, seed=seed, progress=progress)
        named = quotient.class_of[item_positions(order, [item for pair in result.witness for item in pair])]
        kept = np.unique(named) if len(named) else np.arange(1 if result.lower == 1 else quotient.poset.size)
        core = _Core(quotient.poset, kept, result.lower, result.lower_source, run)
        with contextlib.suppress(Expired):
            core.shrink()
        chosen = set(class_labels(order, core.kept))
        items = tuple(item for item in order.items if item in chosen)
        stopped = run.stopped(core.minimal)
        suborder = as_given(order).suborder(items)
        return DimensionExplanation(
            result.lower, core.source, items, core.minimal, suborder, stopped=stopped, seconds=run.elapsed
        )


class _Core:
    """Elements that force the bound. One that is needed stays needed as others go, since dimension is monotone."""

    def __init__(self, poset: Poset, kept: Ints, target: int, source: str, run: Run) -> None:
        self._poset, self._target, self._run = poset, target, run
        self.kept, self.source = kept, source
        self._needed: set[int] = set()
        self._effort = _FIRST_EFFORT

    @property
    def minimal(self) -> bool:
        # Dimension d takes d elements, and from d = 3 on it takes 2d (Hiraguchi).
        fewest = self._target if self._target < 3 else 2 * self._target
        return len(self.kept) <= fewest or self._needed.issuperset(self.kept.tolist())

    def shrink(self) -> None:
        """Drop ever smaller groups of elements. A test that is too hard is put off, and later ones get more effort."""
        share = 2
        while not self.minimal:
            doubtful, before = self._least_useful_first(), len(self.kept)
            size = -(-len(doubtful) // share)
            for start in range(0, len(doubtful), size):
                if self.minimal:
                    return
                self._try_without(np.intersect1d(doubtful[start : start + size], self.kept))
            share *= 2 if len(self.kept) < before else 8

    def _least_useful_first(self) -> Ints:
        """An element that is comparable with almost all or almost none of the others seldom matters."""
        part = self._poset.restricted(self.kept).matrix
        comparable = part.sum(axis=0) + part.sum(axis=1)
        ranked = self.kept[np.argsort(comparable * (len(part) - 1 - comparable), kind="stable")]
        return ranked[~np.isin(ranked, list(self._needed))]

    def _try_without(self, group: Ints) -> None:
        if self._needed.issuperset(group.tolist()):
            return
        self._run.check()
        rest = np.setdiff1d(self.kept, group)
        part = self._poset.restricted(rest)
        proof, enough = self._decide(part)
        if proof.value >= self._target:
            self.kept = rest[np.unique(proof.pairs)] if len(proof.pairs) else rest
            self.source = proof.name
        elif len(group) == 1 and enough:
            self._needed.update(self._alike(int(group[0])))
        elif len(group) == 1:
            self._effort *= _EFFORT_GROWTH

    def _alike(self, element: int) -> list[int]:
        """Its images under the symmetries of the kept order, which are needed if it is."""
        if len(self.kept) > _MOST_FOR_SYMMETRY or self._poset.declared is not None:
            return [element]
        # With the diagonal as its pairs, a table's symmetries move rows and columns alike.
        diagonal = np.arange(len(self.kept))
        symmetries = Symmetries(Table(self._poset.restricted(self.kept).matrix, diagonal, diagonal), self._run)
        return self.kept[symmetries.orbit(int(np.searchsorted(self.kept, element)), 0 * diagonal)].tolist()

    def _decide(self, part: Poset) -> tuple[DimensionProof, bool]:
        """A lower bound for a suborder, and whether fewer objectives than the target are known to be enough."""
        obvious = obvious_proof(part)
        if part.needs_one_objective or self._target == 2:
            return obvious, part.needs_one_objective
        if self._target == 3 and part.declared is None:
            exceeds = exceeds_two(part, Deadline(part.size, self._run, optional=True))
            return Orientation(3) if exceeds else obvious, not exceeds
        bounds = solve_auto(part, self._run, target=self._target, effort=self._effort, optional=True)
        return bounds.proof, bounds.upper < self._target
