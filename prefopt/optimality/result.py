"""The answer to "does any policy dominate this one?"."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import Distribution, Number
from prefopt.mdp.rows import policy_rows
from prefopt.records import Record, exact_by_text, floats_by_text, texts
from prefopt.result import Result
from prefopt.status import Status

DISTRIBUTIONS = ("distribution", "utility", "better_distribution", "better_utility")


@dataclass(frozen=True, eq=False)
class OptimalityResult(Result):
    """Whether any policy strictly dominates this one. `optimal` is None if the run was cut short.

    After a yes, `policy` maximises `utility`, which respects every preference and tie. After a no, `better_policy`
    strictly dominates it, and maximises `better_utility`, so it is itself optimal. Beside a monitor, on a large
    graph, that second search may be cut short, and `better_utility` is then None. If `exact`, the verdict's evidence
    was checked in rational arithmetic; otherwise it holds within the tolerance. With `unnamed_mass` above 0, "optimal"
    means only that the stated preferences do not rule the policy out. If the run ended before even `distribution` was
    known, that is empty and `unnamed_mass` is NaN.
    """

    _also_shown = ("distribution", "better_distribution")

    optimal: bool | None
    exact: bool
    unnamed_mass: Number
    policy: Policy = field(repr=False)
    distribution: Distribution = field(repr=False)
    utility: Distribution | None = field(default=None, repr=False)
    better_policy: Policy | None = field(default=None, repr=False)
    better_distribution: Distribution | None = field(default=None, repr=False)
    better_utility: Distribution | None = field(default=None, repr=False)
    solver_seconds: float = 0.0

    def _status(self) -> Status:
        """`optimal` once the question is settled, either way."""
        return Status.UNKNOWN if self.optimal is None else Status.OPTIMAL

    def _facts(self) -> Record:
        tables = {name: getattr(self, name) for name in DISTRIBUTIONS}
        return {
            "optimal": self.optimal,
            "proof": None if self.optimal is None else "exact" if self.exact else "tolerance",
            "unnamed_mass": float(self.unnamed_mass) if self.distribution else None,
            **{name: floats_by_text(table) for name, table in tables.items()},
            "policy": policy_rows(self.policy),
            "better_policy": self.better_policy and policy_rows(self.better_policy),
            "exact": {name: exact_by_text(table) for name, table in tables.items()},
        }


@dataclass(frozen=True, eq=False)
class PolicyVerdicts(Result, Mapping[str, OptimalityResult]):
    """The verdict on each of several policies, by name."""

    _also_shown = ("optimal",)

    _verdicts: dict[str, OptimalityResult] = field(repr=False)

    @property
    def optimal(self) -> tuple[str, ...]:
        """The names of the policies that were shown to be optimal."""
        return tuple(name for name, verdict in self.items() if verdict.optimal)

    def __getitem__(self, name: str) -> OptimalityResult:
        return self._verdicts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._verdicts)

    def __len__(self) -> int:
        return len(self._verdicts)

    def __repr__(self) -> str:
        return f"PolicyVerdicts({self._verdicts!r})"

    def _status(self) -> Status:
        return Status.UNKNOWN if any(verdict.optimal is None for verdict in self.values()) else Status.OPTIMAL

    def _facts(self) -> Record:
        return {"policies": {name: verdict.to_dict() for name, verdict in zip(texts(self), self.values(), strict=True)}}
