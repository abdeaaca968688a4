"""The tuned pipeline: split into prime pieces, test each for dimension 2, then close the others' gaps."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.checkpoints import watching
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.deadline import Deadline
from prefopt.dimension.decompose.modules import Node, decompose, substitute
from prefopt.dimension.decompose.orientation import two_extensions
from prefopt.dimension.proofs import Clique, Orientation, obvious_proof
from prefopt.dimension.upper.first_fit import first_realizer
from prefopt.dimension.upper.greedy import Heuristics
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.pareto import ParetoPoset
from prefopt.order.poset import Ints, Poset, submatrix

if TYPE_CHECKING:
    from prefopt.dimension.portfolio import Portfolio

_FEW_PAIRS = 5000
_FEW_CRITERIA = 12
_QUICKLY_SPLIT = 2000


class _Piece:
    """A prime node of dimension 3 or more, or a whole order with declared pairs."""

    def __init__(self, whole: Poset, elements: Ints, run: Run, deadline: Deadline) -> None:
        self.elements = elements
        poset = whole if len(elements) == whole.size else whole.restricted(elements)
        self.pairs = CriticalPairs(poset, deadline)
        if isinstance(poset, ParetoPoset) and poset.ranks.shape[1] <= _FEW_CRITERIA:
            realizer = np.array(poset.criterion_extensions())
        else:
            realizer = first_realizer(self.pairs, deadline)
        self.bounds = Bounds(Orientation(3) if poset.declared is None else obvious_proof(poset), realizer)
        if isinstance(poset, ParetoPoset):
            self.bounds.offer_realizer(np.array(poset.criterion_extensions()))
        self._run = run
        self.search: Portfolio | None = None

    def step(self, enough: int, helpers: int) -> float:
        if self.search is None:
            from prefopt.dimension.portfolio import Portfolio

            self.search = Portfolio(self.pairs, self.bounds, self._run)
        return self.search.step(enough, helpers)

    def rest(self) -> None:
        if self.search:
            self.search.rest()


def solve_auto(
    poset: Poset,
    run: Run,
    report: Callable[[Bounds], object] = lambda _: None,
    *,
    target: int | None = None,
    effort: float = math.inf,
    optional: bool = False,
) -> Bounds:
    """Bounds for a poset that is not a chain.

    With a `target`, the only question is whether the dimension reaches it. `effort` caps the estimated seconds of work.
    If the answer is `optional`, a run that ends before there is one raises Expired.
    """
    if poset.declared is not None:
        # Splitting and the test for dimension 2 both rest on every unordered pair having to stay so.
        piece = _Piece(poset, np.arange(poset.size), run, Deadline(poset.size, run, optional=optional))
        report(piece.bounds)
        piece.bounds.on_change = lambda: report(piece.bounds)
        with contextlib.suppress(Expired):
            _close_gap([piece], piece.bounds, run, target, effort)
        return piece.bounds
    obvious = obvious_proof(poset)
    given = Bounds(obvious, np.array(poset.criterion_extensions())) if isinstance(poset, ParetoPoset) else None
    if given and given.closed:
        return given

    deadline = Deadline(poset.size, run, optional=optional or (given is not None and poset.size > _QUICKLY_SPLIT))
    try:
        with watching(deadline):
            nodes = decompose(poset, deadline)
            solved = [_small_realizer(poset, node, deadline) for node in nodes]
            pieces = {
                k: _Piece(poset, nodes[k].elements, run, deadline) for k, small in enumerate(solved) if small is None
            }
    except Expired:
        if given is None:
            raise
        return given

    def assembled() -> Ints:
        realizers = [pieces[index].bounds.realizer if small is None else small for index, small in enumerate(solved)]
        return substitute(poset.size, nodes, realizers)

    def gather() -> None:
        for piece in pieces.values():
            bounds.offer_proof(replace(piece.bounds.proof, pairs=piece.elements[piece.bounds.proof.pairs]))
        if max((piece.bounds.upper for piece in pieces.values()), default=2) < bounds.upper:
            bounds.offer_realizer(assembled())

    bounds = Bounds(obvious, assembled())
    gather()
    report(bounds)
    bounds.on_change = lambda: report(bounds)
    for piece in pieces.values():
        piece.bounds.on_change = gather
    with contextlib.suppress(Expired):
        _close_gap(list(pieces.values()), bounds, run, target, effort)
        if (
            bounds.closed
            and not isinstance(bounds.proof, Clique)
            and not any(piece.search for piece in pieces.values())
        ):
            # The answer stands, but on a small order a clique is cheap to find and easier to check.
            smallest = min(pieces.values(), key=lambda piece: len(piece.pairs))
            if len(smallest.pairs) <= _FEW_PAIRS:
                Heuristics(smallest.pairs, smallest.bounds, run)
    return bounds


def _close_gap(pieces: list[_Piece], bounds: Bounds, run: Run, target: int | None, effort: float) -> None:
    def enough() -> int:
        return max(bounds.lower, (target or 0) - 1)

    try:
        while bounds.upper > enough() and bounds.lower < (target or math.inf) and effort > 0:
            # A piece matters only while it needs more extensions than the whole is known to need.
            for turn, piece in enumerate(sorted(pieces, key=lambda piece: -piece.bounds.upper)):
                if piece.bounds.upper > enough():
                    run.check()
                    effort -= piece.step(enough(), 0 if turn else run.threads - 1)
                else:
                    piece.rest()
    finally:
        with contextlib.ExitStack() as stack:
            for piece in pieces:
                stack.callback(piece.rest)


def _small_realizer(poset: Poset, node: Node, deadline: Deadline) -> Ints | None:
    """A realizer of one or two extensions for this node, if it has one."""
    if len(node.elements) > 2:
        return two_extensions(submatrix(poset.matrix, node.elements, node.elements), deadline)
    return np.array([[0, 1]] if poset.matrix[tuple(node.elements)] else [[0, 1], [1, 0]])
