"""The instance file, version 1. `docs/instance.schema.json` is generated from these classes."""

from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, StrictInt, WithJsonSchema

from prefopt.mdp.probability import NUMBER_PATTERN, as_number

FORMAT, VERSION = "prefopt-instance", 1


def _name(value: Any) -> str:
    if type(value) not in (str, int):
        raise ValueError("expected a name, in quotes")
    return str(value)


Exact = Annotated[
    Fraction,
    PlainValidator(lambda value: as_number(value, "the value")),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string", "pattern": NUMBER_PATTERN}]}),
]
Name = Annotated[str, PlainValidator(_name), WithJsonSchema({"type": ["string", "integer"]})]
Stage = Annotated[StrictInt, Field(ge=1)]
Pair = tuple[Name, Name]
Vector = Annotated[list[Exact], Field(min_length=1)] | Exact


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Transition(_Strict):
    """Where an action leads. A row with a stage wins over one without."""

    stage: Stage | None = None
    state: Name
    action: Name
    next: dict[str, Exact]


class Dynamics(_Strict):
    """An episode ends after `horizon` actions, or on entering a terminal state."""

    states: list[Name]
    actions: list[Name]
    horizon: Stage
    initial: dict[str, Exact]
    terminal: list[Name] = []
    transitions: list[Transition]


class Reward(_Strict):
    """One value for each objective. A state and action with no row earn 0."""

    stage: Stage | None = None
    state: Name
    action: Name
    value: Vector


class Preferences(_Strict):
    """Either `trajectories` or `outcomes`, ordered by `better` and `tied` or by `scores`; or `reward` alone."""

    trajectories: dict[str, list[list[Name]]] | None = None
    outcomes: dict[str, list[Name]] | None = None
    better: list[Pair] = []
    tied: list[Pair] = []
    scores: dict[str, Vector] | None = None
    reward: list[Reward] | None = None


class Rule(_Strict):
    """What a policy does in a state. A row with a history wins over one with a stage, which wins over one without."""

    stage: Stage | None = None
    history: list[Pair] | None = None
    state: Name
    actions: dict[str, Exact]


class InstanceFile(_Strict):
    """A finite-horizon MDP with preferences and policies, for prefopt."""

    schema_address: str | None = Field(None, alias="$schema")
    format: Literal["prefopt-instance"]
    version: Literal[1]
    description: str | None = None
    mdp: Dynamics
    preferences: Preferences
    policies: dict[str, list[Rule]] = {}
