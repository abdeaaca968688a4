"""Unrolling an MDP beside a monitor. A *place* is a state with a memory, and a node is a place at a stage."""

import array
from collections.abc import Hashable
from typing import Any

import numpy as np

from prefopt import limits
from prefopt.checkpoints import checkpoint, paced
from prefopt.mdp.dynamics import Dynamics
from prefopt.mdp.graph import DecisionGraph
from prefopt.mdp.layer import Layer
from prefopt.mdp.monitors.monitor import Monitor, require_hashable
from prefopt.order.poset import Ints


def product_graph(mdp: Dynamics, monitor: Monitor) -> DecisionGraph:
    """A node per reachable stage, state and memory. The leaves are the reachable outcomes."""
    places = _Places(mdp, monitor)
    first = places.numbered([(monitor.begin(state), mdp.state_index[state]) for state in mdp.initial])
    masses = np.fromiter(mdp.initial.values(), dtype=object)
    start, here = places.layer(first[:0], np.array([0, len(first)]), first, masses, None, last=False)
    special = {key[0] for key in mdp.transitions if len(key) == 3}
    usual, layers, choices = _Moves(mdp, monitor, places, None), list[Layer](), 0
    built: dict[bytes, tuple[Layer, Ints]] = {}
    while len(here):
        checkpoint()
        stage = len(layers) + 1
        choices += len(here) * len(mdp.actions)
        limits.PRODUCT_CHOICES.require(choices, f"By stage {stage}, this MDP and its memory have")
        if monitor.by_stage or stage in special or stage == mdp.horizon:
            moves = _Moves(mdp, monitor, places, stage) if monitor.by_stage or stage in special else usual
            layer, here = moves.layer(here, last=stage == mdp.horizon)
        else:
            # Once the same places come round again, their stages share one layer.
            if (key := here.tobytes()) not in built:
                built[key] = usual.layer(here, last=False)
            layer, here = built[key]
        layers.append(layer)
    leaves, memories = list(places.leaf_of), list(places.memory_number)
    return DecisionGraph(start, layers, mdp.states, mdp.actions, leaves, monitor=monitor, memories=memories)


class _Places:
    """Numbers the places, the memories and the outcomes as they are met."""

    def __init__(self, mdp: Dynamics, monitor: Monitor) -> None:
        self._mdp, self._monitor = mdp, monitor
        self._terminal = np.array([state in mdp.terminal for state in mdp.states])
        self._number: dict[tuple[Hashable, int], int] = {}
        self._leaf: dict[int, int] = {}
        self.listed: list[tuple[Any, int]] = []
        self._states, self._memories = array.array("q"), array.array("q")
        self.memory_number: dict[Hashable, int] = {}
        self.leaf_of: dict[Hashable, int] = {}

    def numbered(self, places: list[tuple[Any, int]]) -> Ints:
        """Each place is a memory and the position of a state."""
        try:
            fresh = [place for place in dict.fromkeys(places) if place not in self._number]
        except TypeError:
            for memory, _ in places:
                require_hashable(memory, "A memory that step gave")
            raise
        self._number.update(zip(fresh, range(len(self.listed), len(self.listed) + len(fresh)), strict=True))
        self.listed += fresh
        self._states.extend(state for _, state in fresh)
        self._memories.extend(self.memory_number.setdefault(memory, len(self.memory_number)) for memory, _ in fresh)
        limits.MEMORIES.require(len(self.memory_number), "These preferences need at least")
        return np.fromiter(map(self._number.__getitem__, places), np.intp, len(places))

    def states_of(self, places: Ints) -> Ints:
        return np.frombuffer(self._states, dtype=np.int64)[places]

    def layer(
        self, nodes: Ints, first_arc: Ints, reached: Ints, masses: np.ndarray, mass_of: Ints | None, *, last: bool
    ) -> tuple[Layer, Ints]:
        """The layer of these places, whose arcs lead to the places `reached`, and the places of the next layer."""
        distinct, position = np.unique(reached, return_inverse=True)
        ends = self._terminal[self.states_of(distinct)] | last
        target = np.empty(len(distinct), dtype=np.intp)
        target[ends.argsort(kind="stable")] = np.arange(len(distinct))
        layer = Layer(
            states=self.states_of(nodes),
            first_arc=first_arc,
            targets=target[position],
            onward=int(np.count_nonzero(~ends)),
            ends=np.array([self._leaf_at(place) for place in paced(distinct[ends].tolist())], dtype=np.intp),
            masses=masses,
            mass_of=mass_of,
            memories=np.frombuffer(self._memories, dtype=np.int64)[nodes],
        )
        return layer, distinct[~ends]

    def _leaf_at(self, place: int) -> int:
        if place not in self._leaf:
            memory, state = self.listed[place]
            outcome = self._monitor.outcome(memory, self._mdp.states[state])
            self._leaf[place] = self.leaf_of.setdefault(outcome, len(self.leaf_of))
        return self._leaf[place]


class _Moves:
    """Where each place leads at one stage, or at every usual stage. The monitor is asked once for each arc."""

    _AT_ONCE = 2000

    def __init__(self, mdp: Dynamics, monitor: Monitor, places: _Places, stage: int | None) -> None:
        self._mdp, self._monitor, self._places, self._stage = mdp, monitor, places, stage
        # For each state, its arcs as (action, next state, that state's position), and where they begin in the arrays.
        self._arcs: dict[int, list[tuple[Any, Any, int]]] = {}
        self._first_mass = np.zeros(len(mdp.states), dtype=np.intp)
        self._widths = np.zeros((len(mdp.states), len(mdp.actions)), dtype=np.intp)
        self._mass_number: dict[tuple[type, Any], int] = {}
        self._mass_of = array.array("q")
        self._first_target: dict[int, int] = {}
        self._targets = array.array("q")

    def layer(self, here: Ints, *, last: bool) -> tuple[Layer, Ints]:
        fresh = [place for place in here.tolist() if place not in self._first_target]
        for start in range(0, len(fresh), self._AT_ONCE):
            checkpoint()
            self._expand(fresh[start : start + self._AT_ONCE])
        states = self._places.states_of(here)
        widths = self._widths[states]
        counts = widths.sum(axis=1)
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        firsts = np.fromiter(map(self._first_target.__getitem__, here.tolist()), np.intp, len(here))
        reached = np.frombuffer(self._targets, dtype=np.int64)[np.repeat(firsts, counts) + within]
        mass_of = np.frombuffer(self._mass_of, dtype=np.int64)[np.repeat(self._first_mass[states], counts) + within]
        masses = np.fromiter((mass for _, mass in self._mass_number), dtype=object)
        first_arc = np.concatenate([[0], np.cumsum(widths)])
        return self._places.layer(here, first_arc, reached, masses, mass_of.astype(np.int32), last=last)

    def _expand(self, fresh: list[int]) -> None:
        step, stage, names = self._monitor.step, self._stage or 0, self._mdp.states
        reached: list[tuple[Any, int]] = []
        for place in fresh:
            memory, state = self._places.listed[place]
            self._first_target[place], name = len(self._targets) + len(reached), names[state]
            arcs = self._arcs.get(state) or self._arcs_of(state)
            reached += [(step(stage, memory, name, action, after), position) for action, after, position in arcs]
        self._targets.frombytes(self._places.numbered(reached).astype(np.int64).tobytes())

    def _arcs_of(self, state: int) -> list[tuple[Any, Any, int]]:
        mdp, arcs = self._mdp, self._arcs.setdefault(state, [])
        self._first_mass[state] = len(self._mass_of)
        for number, action in enumerate(mdp.actions):
            following = mdp.next_states(self._stage or 0, mdp.states[state], action)
            self._widths[state, number] = len(following)
            for after, mass in following.items():
                arcs.append((action, after, mdp.state_index[after]))
                # 0.5 equals 1/2, but only one of them is exact.
                self._mass_of.append(self._mass_number.setdefault((type(mass), mass), len(self._mass_number)))
        return arcs
