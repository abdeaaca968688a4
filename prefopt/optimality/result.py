"""The answer to "does any policy dominate this one?"."""

from dataclasses import dataclass, field

from prefopt.display import Displayed
from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import Distribution, Number
from prefopt.status import Status, Stopped


@dataclass(frozen=True, eq=False)
class OptimalityResult(Displayed):
    """Whether any policy strictly dominates this one. `optimal` is None if the run was cut short.

    After a yes, `policy` maximises `utility`, which respects every preference and tie. After a no, `better_policy`
    strictly dominates it, and maximises `better_utility`, so it is itself optimal. If `exact`, the verdict's evidence
    was checked in rational arithmetic; otherwise it holds within the tolerance. With `unnamed_mass` above 0, "optimal"
    means only that the stated preferences do not rule the policy out.
    """

    _also_shown = ("distribution", "better_distribution")

    optimal: bool | None
    exact: bool
    stopped: Stopped
    unnamed_mass: Number
    policy: Policy = field(repr=False)
    distribution: Distribution = field(repr=False)
    utility: Distribution | None = field(default=None, repr=False)
    better_policy: Policy | None = field(default=None, repr=False)
    better_distribution: Distribution | None = field(default=None, repr=False)
    better_utility: Distribution | None = field(default=None, repr=False)
    seconds: float = 0.0
    solver_seconds: float = 0.0

    @property
    def status(self) -> Status:
        """`optimal` once the question is settled, either way."""
        return Status.UNKNOWN if self.optimal is None else Status.OPTIMAL
