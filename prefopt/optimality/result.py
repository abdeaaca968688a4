"""The answer to "does any policy dominate this one?"."""

from dataclasses import dataclass, field

from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import Distribution, Number
from prefopt.mdp.rows import policy_rows
from prefopt.records import Record, exact_by_text, floats_by_text
from prefopt.result import Result
from prefopt.status import Status

DISTRIBUTIONS = ("distribution", "utility", "better_distribution", "better_utility")


@dataclass(frozen=True, eq=False)
class OptimalityResult(Result):
    """Whether any policy strictly dominates this one. `optimal` is None if the run was cut short.

    After a yes, `policy` maximises `utility`, which respects every preference and tie. After a no, `better_policy`
    strictly dominates it, and maximises `better_utility`, so it is itself optimal. If `exact`, the verdict's evidence
    was checked in rational arithmetic; otherwise it holds within the tolerance. With `unnamed_mass` above 0, "optimal"
    means only that the stated preferences do not rule the policy out.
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
            "unnamed_mass": float(self.unnamed_mass),
            **{name: floats_by_text(table) for name, table in tables.items()},
            "policy": policy_rows(self.policy),
            "better_policy": self.better_policy and policy_rows(self.better_policy),
            "exact": {name: exact_by_text(table) for name, table in tables.items()},
        }
