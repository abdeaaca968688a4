"""A Markov dimension, as saved."""

from typing import Literal

from pydantic import Field

from prefopt.questions.reward_claims import SavedForm
from prefopt.questions.saved import Count, Item, SavedRecord, StatusText, Step, StoppedText, Witnessed


class SavedComparison(SavedRecord):
    first: Witnessed
    relation: Literal[">", "=", "?"]
    second: Witnessed
    weight: Count


class SavedTrajectory(SavedRecord):
    outcome: Item
    steps: list[Step]


class Saved(SavedForm):
    status: StatusText
    stopped: StoppedText
    consistent: bool | None
    representable: bool | None
    margin: float | None
    lower: Count | None
    upper: Count | None
    exact: bool = True
    richer: dict[str, bool | None] = Field(default_factory=dict)
    witness: list[SavedComparison] | None
    trajectories: dict[str, SavedTrajectory] | None = None
