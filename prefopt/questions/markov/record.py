"""A Markov dimension, as saved."""

from typing import Literal

from prefopt.questions.reward_claims import SavedAxes, Table
from prefopt.questions.saved import Count, Item, SavedRecord, StatusText, StoppedText


class SavedComparison(SavedRecord):
    first: Item
    relation: Literal[">", "=", "?"]
    second: Item
    weight: Count


class Saved(SavedAxes):
    status: StatusText
    stopped: StoppedText
    consistent: bool | None
    representable: bool | None
    margin: float | None
    lower: Count | None
    upper: Count | None
    reward: Table | None
    witness: list[SavedComparison] | None
