"""Optimality in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, names
from prefopt.records import Record

_SHOWN_MASSES = 4


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    policies = record["policies"]
    optimal = [name for name, verdict in policies.items() if verdict["optimal"]]
    if optimal:
        yield headline(f"Optimal, among all policies: {names(optimal, 12)}.")
    else:
        yield headline(
            "None of these policies is optimal." if record["stopped"] == "finished" else "No policy was shown optimal."
        )
    for name, verdict in list(policies.items())[:SHOWN_ROWS]:
        proof = "proved exactly" if verdict["proof"] == "exact" else "checked to within 1e-9"
        if verdict["optimal"] is None:
            yield line(f"  {name} was not decided before the run stopped.")
        elif verdict["optimal"]:
            yield line(f"  {name} is optimal ({proof}). It gives {_masses(verdict['distribution'])}.")
        else:
            yield line(f"  {name} is not optimal ({proof}). It gives {_masses(verdict['distribution'])}.")
            yield line(f"    An optimal policy that dominates it gives {_masses(verdict['better_distribution'])}.")
        if verdict["optimal"] and (mass := verdict["unnamed_mass"]):
            yield line(f"    With {mass:.3g} on what is not mentioned, that only means that it is not ruled out.")
    if any(verdict["better_policy"] for verdict in policies.values()):
        yield line("  'prefopt optimality FILE --save NEW.json' keeps the better policies.")


def _masses(distribution: dict[str, float]) -> str:
    likeliest = sorted((entry for entry in distribution.items() if entry[1]), key=lambda entry: -entry[1])
    return names([f"{name} ({mass:.3g})" for name, mass in likeliest], _SHOWN_MASSES)
