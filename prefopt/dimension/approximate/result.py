"""The answer to "what do I lose with fewer objectives?", and its check."""

import itertools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from prefopt.dimension.result import BoundedUtility
from prefopt.errors import SolverError
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import check_ranks, utility_table
from prefopt.records import Record, text_rows
from prefopt.status import Stopped

MOST_LISTED = 10_000


@dataclass(frozen=True, eq=False)
class ApproximateUtility(BoundedUtility):
    """A utility of `objectives` columns that keeps every preference and tie, and orders `upper` incomparable pairs.

    That was checked. No such utility orders fewer than `lower`, and `lower_source` says why: "trivial", "dimension",
    "cliques", "cpsat" or "milp". `wrong` lists up to 10,000 of the pairs, each with the preferred item first.
    """

    objectives: int
    wrong: tuple[tuple[Hashable, Hashable], ...] = field(repr=False)

    def _facts(self) -> Record:
        return super()._facts() | {"objectives": self.objectives, "wrong": text_rows(self.wrong)}


def checked_approximation(
    order: Preorder,
    extensions: Ints,
    lower: int,
    upper: int,
    source: str,
    method: str,
    stopped: Stopped,
    seconds: float = 0.0,
) -> ApproximateUtility:
    """Lift extensions of the quotient to the items, and count their errors afresh."""
    quotient = quotient_of(order)
    ranks = np.argsort(extensions, axis=1)
    better, worse = quotient.poset.edges.T
    keeps = all((row[better] < row[worse]).all() for row in ranks)
    if not keeps or lower > upper or check_ranks(order, ranks.T[quotient.class_of], 0).count != upper:
        raise SolverError(f"Method '{method}' gave a utility or a bound that fails its check. Please report this.")
    return ApproximateUtility(
        stopped=stopped,
        objectives=len(extensions),
        lower=lower,
        upper=upper,
        lower_source=source,
        method=method,
        seconds=seconds,
        wrong=tuple(itertools.islice(_wrong_pairs(order, ranks), min(upper, MOST_LISTED))),
        utility=utility_table(order, quotient.poset.size - 1 - ranks.T[quotient.class_of]),
        order=order,
    )


def _wrong_pairs(order: Preorder, ranks: Ints) -> Iterator[tuple[Hashable, Hashable]]:
    quotient = quotient_of(order)
    for one, beats in enumerate(quotient.poset.matrix):
        for other in np.flatnonzero((ranks[:, [one]] < ranks).all(axis=0) & ~beats).tolist():
            for first, second in itertools.product(quotient.members[one], quotient.members[other]):
                yield order.items[first], order.items[second]
