"""A Markov dimension, as saved."""

from typing import Literal

from pydantic import Field

from prefopt.questions.reward_claims import SavedForm
from prefopt.questions.saved import Count, Item, SavedRecord, StatusText, StoppedText


class SavedComparison(SavedRecord):
    first: Item
    relation: Literal[">", "=", "?"]
    second: Item
    weight: Count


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
