"""Verdicts on policies, as saved."""

from typing import Annotated, Literal

from pydantic import Field, Strict

from prefopt.questions.dominance.record import Move
from prefopt.questions.saved import Action, Count, Exact, Outcome, SavedRecord, State, StatusText, StoppedText


class SavedRule(SavedRecord):
    """A row of a policy, as in an instance file."""

    stage: Annotated[int, Field(ge=1)] | None = None
    history: list[Annotated[tuple[State, Action], Strict(False)]] | None = None
    memory: str | None = None
    state: State
    actions: dict[Action, Exact]


class ExactTables(SavedRecord):
    distribution: dict[Outcome, Exact]
    utility: dict[Outcome, Exact] | None
    better_distribution: dict[Outcome, Exact] | None
    better_utility: dict[Outcome, Exact] | None


class SavedVerdict(SavedRecord):
    status: StatusText | None = None
    optimal: bool | None
    proof: Literal["exact", "tolerance"] | None
    unnamed_mass: float | None
    distribution: dict[Outcome, float]
    utility: dict[Outcome, float] | None
    better_distribution: dict[Outcome, float] | None
    better_utility: dict[Outcome, float] | None
    policy: list[SavedRule]
    better_policy: list[SavedRule] | None
    exact: ExactTables
    transport: list[Move] | None


class Saved(SavedRecord):
    status: StatusText | None = None
    stopped: StoppedText
    unnamed: Count
    policies: dict[str, SavedVerdict]
