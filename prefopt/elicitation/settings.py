"""What one elicitation is asked to do, validated, and the sizes that the methods accept."""

import math
import pkgutil
from dataclasses import dataclass

from prefopt.arguments import chance, real, require_choice, whole
from prefopt.elicitation.methods import METHODS, methods_with
from prefopt.elicitation.queries import Space
from prefopt.errors import InputError
from prefopt.limits import COARSER, TABLE_ENTRIES, Limit

MOST_QUERIES = 10**18

STAGE_PAIRS = Limit(200_000, "pairs of state-action pairs within its stages", COARSER)
TRAJECTORIES = Limit(20_000, "trajectories to order", COARSER)
CONE_PARAMETERS = Limit(100, "free reward entries", COARSER)
PLANNED_WORK = 20_000_000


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
        require_choice("method", self.method, METHODS)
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
            self._require_used("slack")
            clean["slack"] = real("slack", self.slack, 0, 1.5)
            if self.slack == 0 and self.budget is None:
                raise InputError(
                    "With slack 0 the search for a basis usually never ends; give a budget, or more slack."
                )
        if self.audit:
            self._require_used("audit")
        if size_check := METHODS[self.method].size_check:
            pkgutil.resolve_name(size_check)(self.space)
        for name, value in clean.items():
            object.__setattr__(self, name, value)

    def _require_used(self, option: str) -> None:
        if self.method not in methods_with(option):
            owners = " or ".join(map(repr, methods_with(option)))
            raise InputError(f"{option} belongs to method {owners}, not {self.method!r}; leave it out.")

    @property
    def noisy(self) -> bool:
        return METHODS[self.method].noisy

    @property
    def accuracy(self) -> tuple[float, float]:
        """The (ε, δ) of a method for noisy answers."""
        assert self.epsilon is not None and self.delta is not None
        return self.epsilon, self.delta
