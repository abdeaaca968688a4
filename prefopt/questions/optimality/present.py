"""Optimality in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, names
from prefopt.records import Record

_SHOWN_MASSES = 4


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    policies = record["policies"]
    yield headline(_summary(policies))
    for name, verdict in list(policies.items())[:SHOWN_ROWS]:
        proof = "proved exactly" if verdict["proof"] == "exact" else "checked to within 1e-9"
        if verdict["optimal"] is None:
            yield line(f"  {name} was not decided before the run stopped.")
        elif verdict["optimal"]:
            yield line(f"  {name} is optimal ({proof}). It gives {_masses(verdict['distribution'])}.")
        else:
            yield line(f"  {name} is not optimal ({proof}). It gives {_masses(verdict['distribution'])}.")
            kind = "An optimal policy" if verdict["better_utility"] else "A policy"
            yield line(f"    {kind} that dominates it gives {_masses(verdict['better_distribution'])}.")
        if verdict["optimal"] and (mass := verdict["unnamed_mass"]):
            yield line(f"    With {mass:.3g} on what is not mentioned, that only means that it is not ruled out.")
    if any(verdict["better_policy"] for verdict in policies.values()):
        yield line("  'prefopt optimality FILE --save NEW.json' keeps the better policies.")


def _summary(policies: Record) -> str:
    """A verdict that was not proved exactly carries its tolerance here, whichever way it went."""
    optimal = [name for name, verdict in policies.items() if verdict["optimal"]]
    if optimal:
        summary = f"Optimal, among all policies: {names(optimal, 12)}."
    elif policies and all(verdict["optimal"] is not None for verdict in policies.values()):
        summary = "None of these policies is optimal."
    else:
        summary = "No policy was shown optimal."
    if rough := [name for name, verdict in policies.items() if verdict["proof"] == "tolerance"]:
        subject = "This" if len(rough) == len(policies) else f"For {names(rough, 4)}, the verdict"
        summary += f" {subject} holds only within a tolerance of 1e-9."
    return summary


def _masses(distribution: dict[str, float]) -> str:
    likeliest = sorted((entry for entry in distribution.items() if entry[1]), key=lambda entry: -entry[1])
    return names([f"{name} ({mass:.3g})" for name, mass in likeliest], _SHOWN_MASSES)
