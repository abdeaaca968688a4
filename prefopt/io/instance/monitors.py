"""An instance file's goals, automata and totals as a monitor, and any monitor as those."""

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from typing import Any

from pydantic import BaseModel

from prefopt.errors import InputError, listing
from prefopt.io.instance import schema
from prefopt.mdp.model import MDP
from prefopt.mdp.monitors.goals import GoalMonitor, Labels, checked_labels
from prefopt.mdp.monitors.monitor import Monitor, named_by_scores, simplest
from prefopt.mdp.monitors.returns import ReturnMonitor
from prefopt.mdp.monitors.tables import Automaton, FirstMatch, Joint, Total
from prefopt.mdp.preferences import Tracked
from prefopt.mdp.probability import require_known
from prefopt.mdp.reward import Reward
from prefopt.mdp.rows import Rows, number_in_a_file
from prefopt.order.preorder import Preorder
from prefopt.records import texts

RewardReader = Callable[[list[schema.Reward], str], Reward]


def read_monitor(
    mdp: MDP, content: schema.InstanceFile, order_of: Callable[[list[str]], Preorder], reward_of: RewardReader
) -> tuple[Monitor, Preorder | None]:
    """And the order of its outcomes, if they have no scores. `order_of` reads the comparisons between some names."""
    given, labels = content.preferences, checked_labels(mdp, content.labels)
    compared = bool(given.better or given.tied or given.incomparable)
    if shared := given.automata.keys() & given.totals.keys():
        raise InputError(f"An automaton and a total are both named {listing(shared)}. Rename one.")
    parts: dict[str, Monitor] = {}
    if given.goals:
        parts[""] = GoalMonitor(mdp, given.goals, labels, order_of(list(given.goals)) if compared else None)
    for name, automaton in given.automata.items():
        parts[name] = _automaton(mdp, labels, name, automaton)
    for name, total in given.totals.items():
        parts[name] = _total(mdp, labels, f"preferences > totals > {name}", total, reward_of)
    if naming := [automaton.outcomes for automaton in given.automata.values() if automaton.outcomes]:
        if len(parts) > 1:
            raise InputError(
                "An automaton that names its outcomes must stand alone. Give its endings 'scores' instead."
            )
        return next(iter(parts.values())), order_of(naming[0])
    if compared and not given.goals:
        raise InputError("The preferences have comparisons, but no goals or named outcomes to compare. Remove them.")
    return (Joint(parts) if len(parts) > 1 else next(iter(parts.values()))), None


def _automaton(mdp: MDP, labels: Labels, name: str, given: schema.Automaton) -> Automaton:
    place = f"At preferences > automata > {name}"
    memories = dict.fromkeys([given.start, *(move.to for move in given.moves)])
    known: dict[str, Any] = {"memory": memories, "state": mdp.state_index, "action": mdp.action_index}
    known |= {"next": mdp.state_index, "label": labels, "outcome": dict.fromkeys(given.outcomes)}
    for key, rows in (("moves", given.moves), ("endings", given.endings)):
        for number, row in enumerate(rows, 1):
            for field in known.keys() & row.model_fields_set:
                if (value := getattr(row, field)) is not None and value not in known[field]:
                    require_known(
                        value, known[field], field.replace("next", "state"), f"{place} > {key} > entry {number}"
                    )
    moves = (
        ((move.memory, move.state, move.action, following), move.to)
        for move in given.moves
        for following in ([move.next] if move.label is None else labels[move.label])
        if move.next in (None, following)
    )
    return Automaton(name, given.start, FirstMatch(moves), FirstMatch(_endings(given, place)))


def _endings(given: schema.Automaton, place: str) -> Iterator[tuple[tuple[Any, ...], Hashable]]:
    lengths = set()
    for number, row in enumerate(given.endings, 1):
        if (row.outcome is None) == (row.scores is None) or (row.outcome is None) == bool(given.outcomes):
            raise InputError(
                f"{place} > endings > entry {number}: give 'scores', or else list 'outcomes' and give an 'outcome'."
            )
        if row.scores is None:
            yield (row.memory, row.state), row.outcome
            continue
        values: list[Any] = row.scores if isinstance(row.scores, list) else [row.scores]
        lengths.add((len(values), isinstance(row.scores, list)))
        if len(lengths) > 1:
            raise InputError(f"{place} > endings > entry {number}: give as many scores as in the first entry.")
        yield (row.memory, row.state), named_by_scores(values, scalar=not isinstance(row.scores, list))


def _total(mdp: MDP, labels: Labels, where: str, given: schema.Total, reward_of: RewardReader) -> Total:
    if given.label is not None and given.steps is not None:
        raise InputError(f"At {where}: give a 'label' to count or 'steps' to add up, and not both.")
    earned, states = None, None
    if given.steps is not None:
        if (reward := reward_of(given.steps, f"{where} > steps")).objectives != 1:
            raise InputError(f"At {where} > steps: give one value in each row, and a total of its own for each other.")
        earned = ReturnMonitor(mdp, reward)
    elif given.label is not None:
        require_known(given.label, labels, "label", f"At {where}")
        states = frozenset(labels[given.label])
    return Total(earned, states, None if given.cap is None else simplest(given.cap), given.minimize)


def as_written(value: Any) -> Any:
    """A part of the file that was read, as JSON can hold it again."""
    if isinstance(value, BaseModel):
        value = {key: entry for key, entry in value if key in value.model_fields_set}
    if isinstance(value, dict):
        return {key: as_written(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_written, value))
    return number_in_a_file(value) if isinstance(value, Fraction) else value


def automaton_rows(subject: Tracked) -> dict[str, Any]:
    """The part of a monitor that episodes can reach, as an explicit automaton."""
    monitor, named = subject.monitor, subject.given_order is not None
    moves, endings = _reachable(subject)
    text_of = {memory: monitor.text(memory) for memory in subject.graph.memories}
    if len(set(text_of.values())) < len(text_of):
        raise InputError("Two different memories print alike, so a file could not tell them apart. Use tuples.")
    rows: Rows = []
    for (memory, following), ways in moves.items():
        key, targets = {"memory": text_of[memory]}, set(ways.values())
        if len(targets) > 1:
            rows += [
                key | {"state": str(state), "action": str(action), "next": str(following), "to": text_of[to]}
                for (state, action), to in ways.items()
                if to != memory
            ]
        elif targets != {memory}:
            rows.append(key | {"next": str(following), "to": text_of[targets.pop()]})
    ends = [
        {"memory": text_of[memory], "state": str(state)} | _ending(subject.key(monitor.outcome(memory, state)), named)
        for memory, state in endings
    ]
    outcomes = {"outcomes": texts(subject.given_order.items)} if subject.given_order else {}
    return {"start": text_of[monitor.begin(None)], **outcomes, "moves": rows, "endings": ends}


def _ending(outcome: Any, named: bool) -> dict[str, Any]:
    if named:
        return {"outcome": str(outcome)}
    return {"scores": list(map(number_in_a_file, outcome)) if isinstance(outcome, tuple) else number_in_a_file(outcome)}


def _reachable(subject: Tracked) -> tuple[dict[tuple[Any, Any], dict[tuple[Any, Any], Any]], dict[Any, None]]:
    """By memory and next state, where each (state, action) leads; and each (memory, state) that ends an episode."""
    mdp, monitor, graph = subject.mdp, subject.monitor, subject.graph
    moves: dict[tuple[Any, Any], dict[tuple[Any, Any], Any]] = {}
    endings = {(monitor.begin(state), state): None for state in mdp.initial if state in mdp.terminal}
    for layer, stage in {layer: stage for stage, layer in enumerate(graph.layers, 1)}.items():
        assert layer.memories is not None
        for position, number in zip(layer.states.tolist(), layer.memories.tolist(), strict=True):
            state, memory = mdp.states[position], graph.memories[number]
            for action in mdp.actions:
                for following in mdp.next_states(stage, state, action):
                    ways = moves.setdefault((memory, following), {})
                    if (state, action) not in ways:
                        ways[state, action] = monitor.step(stage, memory, state, action, following)
                    if following in mdp.terminal or stage == mdp.horizon:
                        endings[ways[state, action], following] = None
    return moves, endings
