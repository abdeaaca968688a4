"""The instance file, versions 1 and 2. `docs/instance.schema.json` is generated from these classes."""

from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, StrictBool, StrictInt, WithJsonSchema

from prefopt.mdp.probability import NUMBER_PATTERN, as_number

FORMAT, VERSION = "prefopt-instance", 2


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
    """One value for each objective. A step with no row earns 0. A row with a stage wins, and then one with `next`."""

    stage: Stage | None = None
    state: Name
    action: Name
    next: Name | None = None
    value: Vector


class Move(_Strict):
    """A step that changes the memory. A key that is left out matches anything, and `label` is of the next state."""

    memory: Name | None = None
    state: Name | None = None
    action: Name | None = None
    next: Name | None = None
    label: str | None = None
    to: Name


class Ending(_Strict):
    """What an episode that ends with this memory in this state is worth. A key that is left out matches anything."""

    memory: Name | None = None
    state: Name | None = None
    scores: Vector | None = None
    outcome: Name | None = None


class Automaton(_Strict):
    """In each list, the first row that matches wins. A step that matches no move keeps the memory."""

    start: Name
    outcomes: list[Name] = []
    moves: list[Move]
    endings: list[Ending]


class Total(_Strict):
    """The sum of `steps`, or the number of steps into a state with `label`, or else the number of all steps."""

    label: str | None = None
    steps: list[Reward] | None = None
    cap: Exact | None = None
    minimize: StrictBool = False


class Preferences(_Strict):
    """Either `trajectories` or `outcomes`, ordered by `better` and `tied` or by `scores`; or `reward` alone; or any of
    `goals`, `automata` and `totals`.
    """

    trajectories: dict[str, list[list[Name]]] | None = None
    outcomes: dict[str, list[Name]] | None = None
    better: list[Pair] = []
    tied: list[Pair] = []
    scores: dict[str, Vector] | None = None
    reward: list[Reward] | None = None
    incomparable: list[Pair] = []
    discount: Exact | None = None
    listed: StrictBool | None = None
    goals: dict[str, str] = {}
    automata: dict[str, Automaton] = {}
    totals: dict[str, Total] = {}


class Features(_Strict):
    """A value for each feature of each step. Fitted rewards are weighted sums of them."""

    names: list[str] | None = None
    steps: list[Reward]
    discount: Exact | None = None


class Rule(_Strict):
    """What a policy does in a state. A history wins over a memory, that over a stage alone, and that over none."""

    stage: Stage | None = None
    history: list[Pair] | None = None
    memory: Name | None = None
    state: Name
    actions: dict[str, Exact]


class InstanceFile(_Strict):
    """A finite-horizon MDP with preferences and policies, for prefopt."""

    schema_address: str | None = Field(None, alias="$schema")
    format: Literal["prefopt-instance"]
    version: Literal[1, 2]
    description: str | None = None
    mdp: Dynamics
    labels: dict[str, list[Name]] = {}
    preferences: Preferences
    features: Features | None = None
    policies: dict[str, list[Rule]] = {}


def needs_version_2(document: dict[str, Any]) -> list[str]:
    """What a well-formed document uses that version 1 lacks."""
    preferences, mdp = document["preferences"], document["mdp"]
    endings = [steps[-1] for steps in (preferences.get("trajectories") or {}).values() if steps]
    terminal = set(map(str, mdp.get("terminal", ())))
    used = {
        "'features'": document.get("features"),
        "'labels'": document.get("labels"),
        **{f"'{key}'": preferences.get(key) for key in ("goals", "automata", "totals")},
        "'listed'": preferences.get("listed") is not None,
        "a rule with 'memory'": any("memory" in row for rows in document.get("policies", {}).values() for row in rows),
        "'discount'": preferences.get("discount") is not None,
        "'incomparable'": preferences.get("incomparable"),
        "a reward with 'next'": any(row.get("next") is not None for row in preferences.get("reward") or ()),
        "steps that name their next state": any(len(step) == 3 for step in endings),
        "a last state that is not terminal": any(len(step) == 1 and str(step[0]) not in terminal for step in endings),
    }
    return [name for name, present in used.items() if present]
