"""What one elicitation is asked to do, validated, and the sizes that the methods accept."""

import math
from dataclasses import dataclass, replace

from prefopt.arguments import chance, real, require_choice, whole
from prefopt.elicitation.queries import Space
from prefopt.errors import InputError, LimitError
from prefopt.limits import COARSER, TABLE_ENTRIES, Limit

NOISY_METHODS = ("planned", "anytime", "sere")
EXACT_METHODS = ("guided", "stagewise", "offline")
MOST_QUERIES = 10**18

STAGE_PAIRS = Limit(200_000, "pairs of state-action pairs within its stages", COARSER)
TRAJECTORIES = Limit(20_000, "trajectories to order", COARSER)
CONE_PARAMETERS = Limit(100, "free reward entries", COARSER)
PLANNED_ENTRIES = Limit(1_000, "reward entries for method 'planned'", COARSER)
PLANNED_WORK = 20_000_000
_NOT_GUIDED = (
    "Or choose another method: 'stagewise' orders the state-action pairs of each stage, though not whole "
    "trajectories, and 'planned' or 'anytime' finds the whole reward if the answers are noisy."
)
_NOT_PLANNED = "Or use method 'anytime', which has the same guarantee and needs more answers."


def require_size(space: Space) -> None:
    TABLE_ENTRIES.require(space.size, "This problem has")
    STAGE_PAIRS.require(space.horizon * math.comb(space.cells, 2), "This problem has")


def require_listable(space: Space) -> None:
    """The whole order is worked out on a list of all trajectories, with dense algebra on the reward."""
    require_size(space)
    TRAJECTORIES.require(space.cells**space.horizon, "This problem has")
    CONE_PARAMETERS.require(space.parameters, "This problem has")


def pilot_work(space: Space) -> int:
    """What the time to choose questions that differ in every stage grows with."""
    return space.size**2 * space.horizon if space.parameters else 0


def _require_plannable(space: Space) -> None:
    if space.parameters:
        PLANNED_ENTRIES.require(space.size, "This problem has")
    if pilot_work(space) > PLANNED_WORK:
        longest = max(h for h in range(1, space.horizon) if pilot_work(replace(space, horizon=h)) <= PLANNED_WORK)
        unit = f"stages for method 'planned' with {space.cells} state-action pairs"
        Limit(longest, unit, COARSER).require(space.horizon, "This problem has")


def _require_method_size(space: Space, method: str) -> None:
    own = {"guided": (require_listable, _NOT_GUIDED), "planned": (_require_plannable, _NOT_PLANNED)}
    if method in own:
        require, instead = own[method]
        try:
            require(space)
        except LimitError as error:
            raise LimitError(f"{error} {instead}") from None


@dataclass(frozen=True)
class Settings:
    """Options that a method does not use are refused, and held as None or 0."""

    space: Space
    method: str
    epsilon: float | None = None
    delta: float | None = None
    slack: float | None = None
    audit: int = 0
    seed: int = 0
    budget: int | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, NOISY_METHODS + EXACT_METHODS)
        require_size(self.space)
        clean: dict[str, float] = {
            "seed": whole("seed", self.seed, 0, 2**31 - 1),
            "audit": whole("audit", self.audit, 0, 100_000),
        }
        if self.budget is not None:
            clean["budget"] = whole("budget", self.budget, 0, MOST_QUERIES)
        if self.noisy:
            clean |= {"epsilon": real("epsilon", self.epsilon, 1e-5, 1e3), "delta": chance("delta", self.delta)}
        elif self.epsilon is not None or self.delta is not None:
            raise InputError(f"Method {self.method!r} takes answers to be exact; leave out epsilon and delta.")
        if self.slack is not None:
            self._only_for("sere", "slack")
            clean["slack"] = real("slack", self.slack, 0, 1.5)
            if self.slack == 0 and self.budget is None:
                raise InputError(
                    "With slack 0 the search for a basis usually never ends; give a budget, or more slack."
                )
        if self.audit:
            self._only_for("guided", "audit")
        _require_method_size(self.space, self.method)
        for name, value in clean.items():
            object.__setattr__(self, name, value)

    def _only_for(self, method: str, option: str) -> None:
        if self.method != method:
            raise InputError(f"{option} belongs to method {method!r}, not {self.method!r}; leave it out.")

    @property
    def noisy(self) -> bool:
        return self.method in NOISY_METHODS

    @property
    def accuracy(self) -> tuple[float, float]:
        """The (ε, δ) of a method for noisy answers."""
        assert self.epsilon is not None and self.delta is not None
        return self.epsilon, self.delta
