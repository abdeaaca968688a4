"""The answer to "how many objectives does this order need?"."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from prefopt.dimension.bounds import Bounds
from prefopt.dimension.proofs import Clique
from prefopt.errors import SolverError
from prefopt.order.open_pairs import INCOMPARABLE, as_given, unknown_of
from prefopt.order.preorder import Preorder, class_labels, quotient_of
from prefopt.order.quotient import positions
from prefopt.order.utilities import check_ranks, utility_record, utility_table
from prefopt.proof import Finding
from prefopt.records import Record, text_rows
from prefopt.result import Result, status_of_bounds
from prefopt.status import Status, Stopped


@dataclass(frozen=True, eq=False)
class BoundedUtility(Result):
    """A utility for `order` that attains `upper`, and a proof, named by `lower_source`, that none beats `lower`."""

    _also_shown = ("utility",)
    lower: int
    upper: int
    lower_source: str
    method: str
    utility: pd.DataFrame = field(repr=False)
    order: Preorder = field(repr=False)

    def _status(self) -> Status:
        return status_of_bounds(self.lower, self.upper)

    def _facts(self) -> Record:
        return {
            "lower": self.lower,
            "upper": self.upper,
            "lower_source": self.lower_source,
            "method": self.method,
            "unasked": self.order.unasked,
            "undecided": self.order.undecided,
            "utility": utility_record(self.utility),
        }


@dataclass(frozen=True, eq=False)
class DimensionResult(BoundedUtility):
    """Bounds on the dimension, with the evidence for each.

    `utility` has a row per item and `upper` columns, and its Pareto order was checked to be exactly the order.
    `lower_source` says what proves `lower`. For "clique", no linear extension can put the first item before the second
    in two of the `witness` pairs, and that was checked. For "sat", the solver found that the `witness` pairs need
    `lower` extensions, and for "cases" it did so case by case, up to symmetry. For "fractional", the `witness` pairs
    have whole weights that fewer extensions cannot carry. "orientation" is the polynomial test for dimension 2.
    "cpsat" and "milp" are a solver's word. If `unknown` is "free", the utility may also order the open pairs.
    """

    witness: tuple[tuple[Hashable, Hashable], ...] = field(repr=False)
    unknown: str = INCOMPARABLE
    # True if `lower` is an editable model's bound, which side constraints may have pushed above the order's dimension.
    _from_model: bool = field(default=False, init=False, repr=False)

    @cached_property
    def realizer(self) -> tuple[tuple[Hashable, ...], ...]:
        """One linear extension per objective: the items best first, with tied items side by side."""
        class_of, items = quotient_of(self.order).class_of, self.order.items
        sortings = (np.lexsort((class_of, -column)) for column in self.utility.to_numpy().T)
        return tuple(tuple(map(items.__getitem__, sorting.tolist())) for sorting in sortings)

    def _facts(self) -> Record:
        return super()._facts() | {
            "unknown": self.unknown,
            "witness": text_rows(self.witness),
            "width": self.order.width,
        }


def checked_result(
    order: Preorder, bounds: Bounds, method: str, stopped: Stopped, seconds: float, *, levels: np.ndarray | None = None
) -> DimensionResult:
    """Lift bounds on the quotient to the items, and check them. `levels` replaces ranks as the classes' values."""
    quotient, proof = quotient_of(order), bounds.proof
    if levels is None:
        ranks = np.array([positions(extension) for extension in bounds.realizer])
        levels = quotient.poset.size - 1 - ranks
    else:
        ranks = np.array([np.unique(-row, return_inverse=True)[1] for row in levels])
    if wrong := check_ranks(order, ranks.T[quotient.class_of], 1).wrong:
        raise SolverError(f"Method '{method}' gave a utility that fails its check at {wrong[0]}. Please report this.")
    # The other proofs store nothing that could be wrong, and checking them would only repeat their work.
    sound = not isinstance(proof, Clique) or proof.check(quotient.poset) == Finding.HOLDS
    if not sound or bounds.lower > bounds.upper:
        raise SolverError(f"Method '{method}' gave a lower bound that fails its check. Please report this.")
    return DimensionResult(
        stopped=stopped,
        lower=bounds.lower,
        upper=bounds.upper,
        lower_source=proof.name,
        method=method,
        seconds=seconds,
        witness=tuple(zip(*(class_labels(order, ends) for ends in proof.pairs.T), strict=True)),
        utility=utility_table(order, levels.T[quotient.class_of]),
        order=as_given(order),
        unknown=unknown_of(order),
    )
