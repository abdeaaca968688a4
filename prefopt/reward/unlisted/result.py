"""A reward that was fitted to every trajectory of an instance with a monitor, and how well it keeps the preferences."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from prefopt.mdp.dynamics import with_last_state
from prefopt.order.open_pairs import as_given, binding_pairs, stated_preferences
from prefopt.order.poset import Floats
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import UtilityCheck, utility_record, utility_table
from prefopt.records import Record
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.newton import FREE_RELATIVE_GAP, Component
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.unlisted.check import Overlaps, Ranges, mean_returns, return_ranges, rounding
from prefopt.reward.unlisted.design import PathDesign
from prefopt.status import Stopped

MEAN_GAP = 1e-9
_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class MeanComponent(Component):
    """Its utility is by outcome, and its `eta` and `lower` are for one trajectory, on average."""

    relative_gap: float = FREE_RELATIVE_GAP
    # The utility whose residual proves `lower`, if that is another one.
    proving: np.ndarray | None = None

    @property
    def certified(self) -> bool:
        return self.eta - self.lower <= self.relative_gap * self.eta + MEAN_GAP


def measured(design: PathDesign, utility: Floats, coefficients: Floats, lower: float = 0.0) -> MeanComponent:
    """One objective, with its error worked out on the graph."""
    error = float(mean_returns(design, coefficients[:, None], utility[:, None])[1][0])
    return MeanComponent(utility, coefficients, error, min(lower, error))


@dataclass(frozen=True, eq=False)
class UnlistedFit(RewardResult):
    """A `RewardResult` whose items are outcomes. `returns` are means over each one's trajectories.

    A pair of outcomes counts as kept only if every trajectory of one stands as it should to every one of the other.
    """

    _paths: PathDesign = field(repr=False)

    @property
    def mean_error(self) -> float:
        return sum(part.eta for part in self._components)

    @property
    def mean_lower(self) -> float:
        return sum(part.lower for part in self._components)

    @cached_property
    def trajectory_count(self) -> int:
        return with_last_state(self._paths.outcomes.mdp).count_trajectories()

    @cached_property
    def lowest(self) -> pd.DataFrame:
        return utility_table(self.order, self._ranges.low + self.offset)

    @cached_property
    def highest(self) -> pd.DataFrame:
        return utility_table(self.order, self._ranges.high + self.offset)

    @cached_property
    def kept(self) -> float:
        if (stated := stated_preferences(self.order)) is None:
            return super().kept
        return float(self._overlaps.better(*stated.T).mean()) if len(stated) else 1.0

    @property
    def constant(self) -> bool:
        return bool(np.ptp(np.vstack(self._ranges), axis=0).max() <= 1e-7 * self._scale)

    @property
    def rank_agreement(self) -> float:
        """Each outcome is also paired with itself, since its trajectories are tied."""
        return 1 - self.wrong_count / (binding_pairs(self._assumed) + len(self.order))

    @cached_property
    def indistinguishable(self) -> tuple[tuple[Hashable, Hashable], ...]:
        design, class_of, items = self._paths, quotient_of(self.order).class_of, self.order.items
        pairs = design.outcomes.item_of[design.paths.outcomes_of(design.forks.reshape(-1, 3))].reshape(-1, 2)
        return tuple((items[one], items[other]) for one, other in pairs.tolist() if class_of[one] != class_of[other])

    def _facts(self) -> Record:
        tables = {"returns": self.returns, "lowest": self.lowest, "highest": self.highest}
        parts = self._components
        proving = [getattr(part, "proving", None) for part in parts]
        if any(own is not None for own in proving):
            columns = [part.utility if own is None else own for part, own in zip(parts, proving, strict=True)]
            tables["proving_utility"] = utility_table(self.order, np.column_stack(columns))
        unlisted = {
            "log10_trajectories": self._paths.paths.counts.log_total / math.log(10),
            "mean_lower": self.mean_lower,
            **{name: utility_record(table) for name, table in tables.items()},
        }
        # JSON has no infinity.
        totals = {} if math.isfinite(self.eta) else {"eta": None, "lower": None}
        return super()._facts() | totals | {"unlisted": unlisted}

    @cached_property
    def _ranges(self) -> Ranges:
        return return_ranges(self._paths, self._weights)

    @cached_property
    def _overlaps(self) -> Overlaps:
        noise = max(_NOISE * self._scale, float(rounding(self._paths, self._weights).max()))
        noise = np.inf if self.constant else min(noise, (self.min_gap or np.inf) / 4)
        return Overlaps(self._ranges, return_ranges(self._paths, self._weights.sum(axis=1, keepdims=True)), noise)

    @cached_property
    def _check(self) -> UtilityCheck:
        return self._overlaps.wrong_pairs(self._assumed)


def fitted_to_paths(
    order: Preorder,
    design: PathDesign,
    components: Sequence[Component],
    gap: float | None,
    source: str,
    method: str,
    stopped: Stopped,
    seconds: float,
    allowed: Sequence[Gaps] = (),
) -> UnlistedFit:
    """As `fitted`, from components whose errors are means."""
    coefficients = np.column_stack([part.coefficients for part in components])
    utility = np.column_stack([part.utility for part in components])
    return UnlistedFit(
        eta=summed(design, sum(part.eta for part in components)),
        lower=summed(design, sum(part.lower for part in components)),
        stopped=stopped,
        min_gap=gap,
        realizer_source=source,
        method=method,
        seconds=seconds,
        reward=design.representatives.public_reward(coefficients[:-1]),
        offset=coefficients[-1],
        order=as_given(order),
        _design=design.representatives,
        _assumed=order,
        _components=tuple(components),
        _allowed=tuple(allowed),
        _weights=coefficients[:-1],
        _utility=utility,
        _returns=mean_returns(design, coefficients, utility)[0],
        _paths=design,
    )


def summed(design: PathDesign, mean: float) -> float:
    """A mean times the number of trajectories, which is infinite if no float holds it."""
    try:
        return math.exp(math.log(mean) + design.paths.counts.log_total) if mean else 0.0
    except OverflowError:
        return math.inf
