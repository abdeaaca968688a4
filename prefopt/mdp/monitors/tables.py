"""The monitors that an instance file spells out: automata, counted totals, and several side by side."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prefopt.errors import InputError
from prefopt.mdp.monitors.monitor import Monitor
from prefopt.mdp.monitors.returns import ReturnMonitor
from prefopt.mdp.probability import Number


class FirstMatch:
    """Rows whose keys hold None where anything will do. The first row that matches wins."""

    def __init__(self, rows: Iterable[tuple[tuple[Any, ...], Any]]) -> None:
        # Rows that test the same places share a table, so a long list costs a few lookups.
        self._tables: dict[tuple[int, ...], dict[tuple[Any, ...], tuple[int, Any]]] = {}
        for number, (key, value) in enumerate(rows):
            tested = tuple(place for place, part in enumerate(key) if part is not None)
            self._tables.setdefault(tested, {}).setdefault(tuple(key[place] for place in tested), (number, value))

    def find(self, *key: Any) -> Any:
        """None if no row matches."""
        hits = (table.get(tuple(key[place] for place in tested)) for tested, table in self._tables.items())
        return min(filter(None, hits), default=(0, None), key=lambda hit: hit[0])[1]


@dataclass(frozen=True, eq=False)
class Automaton(Monitor):
    """`moves` go by (memory, state, action, next state), and `endings` by (memory, last state)."""

    name: str
    start: str
    moves: FirstMatch
    endings: FirstMatch

    about = "an automaton's outcomes"

    def begin(self, state: Any) -> Any:
        return self.start

    def step(self, stage: int, memory: Any, state: Any, action: Any, following: Any) -> Any:
        found = self.moves.find(memory, state, action, following)
        return memory if found is None else found

    def outcome(self, memory: Any, state: Any) -> Hashable:
        if (found := self.endings.find(memory, state)) is None:
            raise InputError(
                f"An episode can end in the state {state!r} with the automaton {self.name!r} at {memory!r}, and none "
                "of its endings says what that is worth. Add one, or a last ending with no memory and no state."
            )
        return found


@dataclass(frozen=True, eq=False)
class Total(Monitor):
    """A sum that stops counting at `cap`: of what steps earn, or else of the steps that enter one of `states`."""

    earned: ReturnMonitor | None
    states: frozenset[Hashable] | None
    cap: Number | None
    minimize: bool

    about = "a total"

    @property
    def by_stage(self) -> bool:  # type: ignore[override]
        return self.earned is not None and self.earned.by_stage

    def begin(self, state: Any) -> Any:
        return 0

    def step(self, stage: int, memory: Any, state: Any, action: Any, following: Any) -> Any:
        if self.earned is not None:
            [total] = self.earned.step(stage, (memory,), state, action, following)
        else:
            total = memory + (self.states is None or following in self.states)
        return total if self.cap is None else min(total, self.cap)

    def outcome(self, memory: Any, state: Any) -> Hashable:
        return memory

    def scores(self, outcome: Any) -> tuple[Number, ...]:
        return (-outcome if self.minimize else outcome,)


class Joint(Monitor):
    """Several monitors by name. One outcome is at least as good as another if it is so for each of them."""

    about = "several criteria"

    def __init__(self, parts: Mapping[str, Monitor]) -> None:
        self._names, self._parts = list(parts), list(parts.values())
        self.by_stage = any(part.by_stage for part in self._parts)
        self._scores: dict[Hashable, tuple[Number, ...]] = {}

    def begin(self, state: Any) -> Any:
        return tuple(part.begin(state) for part in self._parts)

    def step(self, stage: int, memory: Any, state: Any, action: Any, following: Any) -> Any:
        return tuple([part.step(stage, own, state, action, following) for part, own in self._each(memory)])

    def outcome(self, memory: Any, state: Any) -> Hashable:
        outcomes = [part.outcome(own, state) for part, own in self._each(memory)]
        name = ", ".join(f"{name} {outcome}".strip() for name, outcome in zip(self._names, outcomes, strict=True))
        self._scores[name] = tuple(score for part, own in self._each(outcomes) for score in part.scores(own))
        return name

    def scores(self, outcome: Any) -> tuple[Number, ...]:
        return self._scores[outcome]

    def text(self, memory: Any) -> str:
        return "; ".join(part.text(own) for part, own in self._each(memory))

    def _each(self, values: Sequence[Any]) -> Iterable[tuple[Monitor, Any]]:
        return zip(self._parts, values, strict=True)
