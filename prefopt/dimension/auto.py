"""The tuned pipeline: split into prime pieces, test each for dimension 2, then close the others' gaps by SAT."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.dimension.bounds import Bounds, LowerBound
from prefopt.dimension.critical import CriticalPairs
from prefopt.dimension.first import first_realizer
from prefopt.dimension.heuristics import Heuristics
from prefopt.dimension.modules import Node, decompose, substitute
from prefopt.dimension.orientation import two_extensions
from prefopt.order.pareto import ParetoPoset
from prefopt.order.poset import Ints, Poset, submatrix

if TYPE_CHECKING:
    from prefopt.dimension.sat import Squeeze

_FEW_PAIRS = 5000


class _Piece:
    """A prime node of dimension 3 or more."""

    def __init__(self, whole: Poset, node: Node) -> None:
        self.elements = node.elements
        poset = whole if len(node.elements) == whole.size else whole.restricted(node.elements)
        self.pairs = CriticalPairs(poset)
        self.bounds = Bounds(LowerBound.reported(3, "orientation"), first_realizer(self.pairs))
        if isinstance(poset, ParetoPoset):
            self.bounds.offer_realizer(np.array(poset.criterion_extensions()))
        self._heuristics: Heuristics | None = None
        self._squeeze: Squeeze | None = None

    def step(self, enough: int, run: Run) -> None:
        if self._heuristics is None:
            self._heuristics = Heuristics(self.pairs, self.bounds, run)
            self._heuristics.colour_once()
            return
        if self._squeeze is None:
            from prefopt.dimension.sat import Squeeze

            self._squeeze = Squeeze(self._heuristics, run)
        self._squeeze.step(enough)


def solve_auto(poset: Poset, run: Run, report: Callable[[Bounds], object]) -> Bounds:
    """Bounds for a poset that is not a chain."""
    obvious = LowerBound.obvious(poset)
    if isinstance(poset, ParetoPoset) and poset.ranks.shape[1] == 2:
        return Bounds(obvious, np.array(poset.criterion_extensions()))

    nodes = decompose(poset)
    solved = [_small_realizer(poset, node) for node in nodes]
    pieces = {index: _Piece(poset, nodes[index]) for index, realizer in enumerate(solved) if realizer is None}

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
    try:
        while not bounds.closed:
            # A piece matters only while it needs more extensions than the whole is known to need.
            for piece in sorted(pieces.values(), key=lambda piece: -piece.bounds.upper):
                if piece.bounds.upper > bounds.lower:
                    run.check()
                    piece.step(bounds.lower, run)
        if bounds.proof.source == "orientation":
            # The answer stands, but on a small order a clique is cheap to find and easier to check.
            smallest = min(pieces.values(), key=lambda piece: len(piece.pairs))
            if len(smallest.pairs) <= _FEW_PAIRS:
                Heuristics(smallest.pairs, smallest.bounds, run)
    except Expired:
        pass
    return bounds


def _small_realizer(poset: Poset, node: Node) -> Ints | None:
    """A realizer of one or two extensions for this node, if it has one."""
    if len(node.elements) > 2:
        return two_extensions(submatrix(poset.matrix, node.elements, node.elements))
    return np.array([[0, 1]] if poset.matrix[tuple(node.elements)] else [[0, 1], [1, 0]])
