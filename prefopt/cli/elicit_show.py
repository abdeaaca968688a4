"""The state of an elicitation, as a record and in words."""

import dataclasses
import math
from typing import Any

from prefopt.cli.terminal import SHOWN_ROWS, heading, say, table, tell
from prefopt.elicitation.measures import reward_distance
from prefopt.elicitation.result import ElicitedReward, IdentifiedOrder
from prefopt.elicitation.session.engine import Engine
from prefopt.errors import counted
from prefopt.io.elicitation.trajectory_text import Vocabulary
from prefopt.order.poset import Floats

_ENDINGS = {
    None: "Paused after {}. Run the command again with the transcript to go on.",
    "finished": "Finished after {}.",
    "budget": "The budget ran out after {}. A transcript can go on with a larger --budget.",
    "interrupted": "The run was interrupted after {}.",
}


def announce(engine: Engine, *, to_person: bool) -> None:
    """What the run will cost, before anything is asked."""
    settings = engine.settings
    cost = f"Method {settings.method} should take about {counted(engine.forecast, 'answer')}"
    if settings.noisy:
        cost += f" for epsilon {settings.epsilon:g} and delta {settings.delta:g}, and more if rewards are far apart"
    tell(cost + ".")
    if engine.budget < engine.forecast:
        tell(f"The budget of {engine.budget:,} will probably run out first.")
    if to_person:
        if settings.noisy:
            tell(
                "Questions repeat, and each answer must be a fresh judgement. If yours never vary, use --method guided."
            )
        tell("Questions ignore the dynamics, so some may show trajectories that cannot happen.")


def elicitation_record(
    engine: Engine, words: Vocabulary, result: ElicitedReward | IdentifiedOrder, truth: Floats | None
) -> dict[str, Any]:
    record = {"format": "prefopt-elicitation", "version": 1, "method": engine.settings.method}
    record |= dataclasses.asdict(words) | {"forecast": engine.forecast, "queries": result.queries}
    record |= {"stopped": result.stopped, "reward": result.reward.tolist()}
    if isinstance(result, IdentifiedOrder):
        conflict = [[words.write(first), words.write(second), sign] for first, second, sign in result.conflict]
        return record | {"sufficient": result.sufficient, "conflict": conflict}
    return record | {
        "epsilon": engine.settings.epsilon,
        "delta": engine.settings.delta,
        "certified": result.certified,
        "radius": result.radius if math.isfinite(result.radius) else None,
        "distance": None if truth is None else reward_distance(result.reward, truth),
    }


def show_elicitation(record: dict[str, Any]) -> None:
    if record["stopped"] is None and not record["queries"]:
        heading("No answers yet.")
        return
    heading(_ENDINGS[record["stopped"]].format(counted(record["queries"], "answer")))
    (_show_accuracy if "certified" in record else _show_sufficiency)(record)
    rows = [
        [state, action, *(f"{stage[s][a]:z.3f}" for stage in record["reward"])]
        for s, state in enumerate(record["states"])
        for a, action in enumerate(record["actions"])
    ]
    say()
    table(["state", "action", *(f"stage {h + 1}" for h in range(record["horizon"]))], rows[:SHOWN_ROWS], left=2)
    if len(rows) > SHOWN_ROWS:
        say(f"  and {len(rows) - SHOWN_ROWS:,} more; --reward saves them all.")


def _show_accuracy(record: dict[str, Any]) -> None:
    if record["radius"] is None:
        say("  Not certified: the reward below is the best guess so far, with no guarantee.")
    else:
        # Rounding a radius down would claim more than was proved.
        radius = record["epsilon"] if record["certified"] else math.ceil(record["radius"] * 1000) / 1000
        verdict = "Certified" if record["certified"] else f"Not certified at {record['epsilon']:g}"
        say(f"  {verdict}: except with probability {record['delta']:g}, the reward below is within {radius:g} of the")
        say("  respondent's, up to a constant in each stage. This assumes independent Bradley-Terry answers.")
    if record["distance"] is not None:
        say(f"  Its distance from the simulated reward is {record['distance']:.3g}.")


def _show_sufficiency(record: dict[str, Any]) -> None:
    if record["conflict"]:
        say("  No Markov reward fits these answers together:")
        for first, second, sign in record["conflict"]:
            say(f"    {first}  {('ties with', 'beats', 'loses to')[sign]}  {second}")
    elif record["sufficient"]:
        say("  Every Markov reward that fits the answers orders all trajectories as the one below does.")
        say("  Only that order is identified: the sizes of its gaps mean nothing.")
    else:
        say("  The reward below fits every answer, but the answers do not settle the order of all trajectories.")
