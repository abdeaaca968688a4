"""The answer to "can a Markov reward express this order?"."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prefopt.records import Record
from prefopt.result import Result
from prefopt.status import Status


class WeightedComparison(NamedTuple):
    """`relation` is ">" for better, "=" for tied, or "?" for a pair that is not ordered."""

    first: Hashable
    relation: str
    second: Hashable
    weight: int


@dataclass(frozen=True, eq=False)
class MarkovResult(Result):
    """What a Markov reward can express. A question left open by a time limit is None.

    `consistent`: a scalar reward respects every preference and tie. `margin` is the widest smallest gap that one can
    have when its returns span 1. `representable`: a reward of several components gives exactly the order, and then the
    fewest is between `lower` and `upper`. `reward` (H, S, A, m) is the representing one, or else a consistent one.
    After a no, the first trajectories of `witness` make, with their weights, the same visits as the second ones.
    """

    _also_shown = ("explanation",)

    consistent: bool | None
    representable: bool | None
    margin: float | None = None
    lower: int | None = None
    upper: int | None = None
    witness: tuple[WeightedComparison, ...] = ()
    reward: np.ndarray | None = field(default=None, repr=False)
    _levels: np.ndarray | None = field(default=None, repr=False)

    def _status(self) -> Status:
        """About the fewest components: `infeasible` means that no number of them will do."""
        if not self.representable:
            return Status.UNKNOWN if self.representable is None else Status.INFEASIBLE
        return Status.OPTIMAL if self.lower == self.upper else Status.FEASIBLE

    def _facts(self) -> Record:
        witness = [each._asdict() | {"first": str(each.first), "second": str(each.second)} for each in self.witness]
        return {
            "consistent": self.consistent,
            "representable": self.representable,
            "margin": self.margin,
            "lower": self.lower,
            "upper": self.upper,
            "reward": None if self.reward is None else self.reward.tolist(),
            "witness": witness or None,
            "explanation": self.explanation,
        }

    @property
    def explanation(self) -> str | None:
        """After a no, the witness in words."""
        if not self.witness:
            return None
        phrases = {">": "is better than", "=": "is tied with", "?": "is not ordered against"}
        lines = [
            f"  {first!r} {phrases[relation]} {second!r}" + (f" (counted {weight} times)" if weight > 1 else "")
            for first, relation, second, weight in self.witness
        ]
        if len(lines) == 1:
            cause = "These two visit the same states and actions, so every such reward gives them the same return."
            cure = "Tie them, or put what tells them apart into a state in which an action is still taken."
        else:
            cause = "The trajectories named first, taken together, visit the same states and actions as the others."
            cure = "Change one of these comparisons, or add to the state what makes the same step count differently."
        if apart := [each for each in self.witness if each.relation == "?"]:
            forced = f"{apart[0].second!r} at least as good as {apart[0].first!r}"
            cause += f" So a reward that keeps the rest makes {forced}." * (len(lines) > 1)
            cure = f"If you accept {forced}, add that comparison. Otherwise: {cure[0].lower()}{cure[1:]}"
        return "\n".join(["No Markov reward can hold all of this:", *lines, cause, cure])
