"""Dominance and optimality, in words."""

from typing import Any

from prefopt.cli.terminal import SHOWN_ROWS, heading, names, say, table
from prefopt.errors import counted

_SHOWN_COLUMNS = 12
_SHOWN_REASONS = 3
_SHOWN_MASSES = 4


def show_dominance(record: dict[str, Any]) -> None:
    everyone, pairs = record["names"], {(pair["first"], pair["second"]): pair for pair in record["pairs"]}
    if record["undominated"] is None:
        heading(f"Only {counted(len(pairs), 'pair')} were compared before the run stopped.")
    else:
        heading(f"Not dominated by the others: {names(record['undominated'], 12)}.")
    for one in everyone[:SHOWN_ROWS]:
        if beaten := [other for other in everyone if pairs.get((one, other), {}).get("strict")]:
            say(f"  {one} beats {names(beaten)} under every utility that fits the preferences.")

    say()
    rows, columns = everyone[:SHOWN_ROWS], everyone[:_SHOWN_COLUMNS]
    cells = ([one, *("" if one == other else _cell(pairs.get((one, other))) for other in columns)] for one in rows)
    table(["", *columns], cells)
    if len(columns) < len(everyone):
        say(f"  These are {len(columns)} of {len(everyone)} columns; --json has them all.")
    say("  A number is the deficit: the probability by which the row falls short of dominating the column.")
    open_pairs = [pair for key, pair in pairs.items() if not pair["weak"] and not pairs.get(key[::-1], {}).get("weak")]
    for pair in sorted(open_pairs, key=lambda pair: pair["deficit"])[:_SHOWN_REASONS]:
        say(f"  {pair['first']} does not beat {pair['second']}, which is likelier to give: {names(pair['upset'], 4)}.")
    if unnamed := [f"{name} {_share(mass)}" for name, mass in record["unnamed_mass"].items() if mass]:
        say(f"  Probability on what the preferences do not mention: {names(unnamed)}.")


def show_optimality(record: dict[str, Any]) -> None:
    policies = record["policies"]
    optimal = [name for name, verdict in policies.items() if verdict["optimal"]]
    if optimal:
        heading(f"Optimal, among all policies: {names(optimal, 12)}.")
    else:
        heading(
            "None of these policies is optimal." if record["stopped"] == "finished" else "No policy was shown optimal."
        )
    for name, verdict in list(policies.items())[:SHOWN_ROWS]:
        proof = "proved exactly" if verdict["proof"] == "exact" else "checked to within 1e-9"
        if verdict["optimal"] is None:
            say(f"  {name} was not decided before the run stopped.")
        elif verdict["optimal"]:
            say(f"  {name} is optimal ({proof}). It gives {_masses(verdict['distribution'])}.")
        else:
            say(f"  {name} is not optimal ({proof}). It gives {_masses(verdict['distribution'])}.")
            say(f"    An optimal policy that dominates it gives {_masses(verdict['better_distribution'])}.")
        if verdict["optimal"] and (mass := verdict["unnamed_mass"]):
            say(f"    With {_share(mass)} on what is not mentioned, that only means that it is not ruled out.")
    if any(verdict["better_policy"] for verdict in policies.values()):
        say("  'prefopt optimality FILE --save NEW.json' keeps the better policies.")


def _cell(pair: dict[str, Any] | None) -> str:
    if pair is None:
        return "?"
    return "beats" if pair["strict"] else "equals" if pair["weak"] else _share(pair["deficit"])


def _share(mass: float) -> str:
    return f"{mass:.3g}"


def _masses(distribution: dict[str, float]) -> str:
    likeliest = sorted((entry for entry in distribution.items() if entry[1]), key=lambda entry: -entry[1])
    return names([f"{name} ({_share(mass)})" for name, mass in likeliest], _SHOWN_MASSES)
