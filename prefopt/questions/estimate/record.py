"""An estimate, as saved."""

from typing import Annotated

from pydantic import Field

from prefopt.questions.saved import SavedRecord, StatusText


class SavedOptions(SavedRecord):
    trajectories: bool = False
    sheet: str | None = None
    header_row: int | None = None
    columns: list[str] = Field(default_factory=list)
    labels: dict[str, str] | None = None
    kind: str | None = None
    weight: str | None = None
    missing: str | None = None
    decimal: str | None = None
    transpose: bool = False
    minimize: list[str] = Field(default_factory=list)
    features: str | None = None
    prior: str | None = None
    discount: str | None = None
    stationary: bool = False
    next_state: bool = False


class SavedInput(SavedRecord):
    """The first release saved neither the hash nor the options."""

    sha256: str | None = None
    options: SavedOptions = Field(default_factory=SavedOptions)


class SavedWeight(SavedRecord):
    stage: int | None = None
    state: str | None = None
    action: str | None = None
    next_state: str | None = None
    feature: str | None = None
    weight: Annotated[float, Field(gt=-1e100, lt=1e100)]
    least: float = Field(alias="from")
    to: float
    determined: bool


class Saved(SavedRecord):
    """Either `strengths`, or a `reward` with its axes. In version 2, `weights` hold a reward of any form."""

    version: int
    input: SavedInput
    status: StatusText | None = None
    confidence: Annotated[float, Field(gt=0, lt=1)]
    identified: bool
    strengths: dict[str, float] | None = None
    states: list[str] | None = None
    actions: list[str] | None = None
    horizon: int | None = None
    reward: list[list[list[float]]] | None = None
    intervals: dict[str, list[float]] | list[list[list[list[float]]]] | None
    prior: Annotated[float, Field(gt=1e-100, lt=1e100)] | None = None
    held_out_accuracy: float | None = None
    weights: list[SavedWeight] | None = None
    totals: dict[str, list[float]] | None = None
