"""Every decision that a policy can face, as an acyclic graph, and backward induction on it.

Preferences over trajectories need a node per history. Preferences over final states, and Markov rewards, need only a
node per stage and state. The linear programs and the induction treat both alike.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from prefopt.mdp.policy import Policy, Trajectory
from prefopt.mdp.probability import Distribution, Number
from prefopt.mdp.trajectories import TIMEOUT, branches, require_listable

if TYPE_CHECKING:
    from prefopt.mdp.model import MDP

# An arc is (target, probability). A target of 0 or more is a node, and a negative one is leaf ~target.
Arcs = list[tuple[int, Number]]


class Node(NamedTuple):
    stage: int
    state: Hashable
    history: Trajectory | None


class Plan(NamedTuple):
    """A best policy and its expected value."""

    policy: Policy
    value: Number


@dataclass
class DecisionGraph:
    """`moves[node][action]` are the arcs of a choice. Every arc leads to a later node, or to a leaf."""

    mdp: "MDP"
    start: Arcs = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    moves: list[list[Arcs]] = field(default_factory=list)
    leaves: list[Any] = field(default_factory=list)

    @cached_property
    def in_floats(self) -> "DecisionGraph":
        """The same graph with float probabilities, on which induction is many times faster."""
        return self.converted(float)

    @cached_property
    def arcs(self) -> int:
        return sum(len(arcs) for node in self.moves for arcs in node)

    def converted(self, number: Callable[[Number], Any]) -> "DecisionGraph":
        """The same graph with its probabilities in another type."""
        moves = [[[(target, number(chance)) for target, chance in arcs] for arcs in node] for node in self.moves]
        start = [(target, number(chance)) for target, chance in self.start]
        return DecisionGraph(self.mdp, start, self.nodes, moves, self.leaves)

    def action_values(self, leaf_values: Sequence[Any], reward: Any = None) -> tuple[Number, list[list[Any]]]:
        """The highest expected value, and each choice's if all later ones are best. `reward` is an array (H, S, A)."""
        # With the leaves stored backwards after the nodes, a negative target indexes its leaf.
        values = [*[0] * len(self.nodes), *reversed(leaf_values)]
        table: list[list[Any]] = [[]] * len(self.nodes)
        for node in reversed(range(len(self.nodes))):
            row = [_expectation(arcs, values) for arcs in self.moves[node]]
            if reward is not None:
                stage, state, _ = self.nodes[node]
                gains = reward[stage - 1, self.mdp.state_index[state]].tolist()
                row = [value + gain for value, gain in zip(row, gains, strict=True)]
            table[node], values[node] = row, max(row)
        return _expectation(self.start, values), table

    def plan(self, leaf_values: Sequence[Any], reward: Any = None) -> Plan:
        """Among equally good actions, the first is taken."""
        value, table = self.action_values(leaf_values, reward)
        return Plan(self.policy(lambda node: self.best_action(table[node])), value)

    def best_action(self, values: list[Any]) -> Distribution:
        return {self.mdp.actions[values.index(max(values))]: 1}

    def policy(self, choose: Callable[[int], Distribution]) -> Policy:
        """The policy that makes these choices. It has rules only for the nodes that it reaches."""
        reached = {target for target, _ in self.start}
        by_stage: dict[tuple[int, Hashable], Distribution] = {}
        by_history = {}
        for node, (stage, state, history) in enumerate(self.nodes):
            if node in reached:
                rule = choose(node)
                for action in rule:
                    reached.update(target for target, _ in self.moves[node][self.mdp.action_index[action]])
                # The first rule for a stage and state serves every history that agrees with it.
                if by_stage.setdefault((stage, state), rule) != rule:
                    by_history[history, state] = rule
        return Policy(by_stage=by_stage, by_history=by_history)


def _expectation(arcs: Arcs, values: list[Any]) -> Any:
    if len(arcs) == 1:
        return values[arcs[0][0]]
    return sum(chance * values[target] for target, chance in arcs)


def history_tree(mdp: "MDP", check: Callable[[], object] = lambda: None) -> DecisionGraph:
    """A node per history. The leaves are the feasible trajectories. `check` may raise to end the work."""
    require_listable(mdp)
    graph = DecisionGraph(mdp)

    def target(history: Trajectory, state: Hashable) -> int:
        if state is TIMEOUT or state in mdp.terminal:
            graph.leaves.append(history if state is TIMEOUT else (*history, (state,)))
            return -len(graph.leaves)
        graph.nodes.append(Node(len(history) + 1, state, history))
        return len(graph.nodes) - 1

    graph.start = [(target((), state), chance) for state, chance in mdp.initial.items()]
    onward: dict[tuple[int, Hashable], list[tuple[Trajectory, Distribution]]] = {}
    for stage, state, history in graph.nodes:
        assert history is not None
        check()
        if (stage, state) not in onward:
            onward[stage, state] = [(((state, action),), branches(mdp, stage, state, action)) for action in mdp.actions]
        graph.moves.append(
            [
                [(target(history + step, following), chance) for following, chance in chances.items()]
                for step, chances in onward[stage, state]
            ]
        )
    return graph


def state_graph(mdp: "MDP") -> DecisionGraph:
    """A node per reachable stage and state. The leaves are the reachable final states."""
    graph = DecisionGraph(mdp)
    known: dict[tuple[int, Hashable], int] = {}

    def target(stage: int, state: Hashable) -> int:
        final = state in mdp.terminal or stage > mdp.horizon
        key = (0 if final else stage, state)
        if key not in known:
            if final:
                graph.leaves.append(state)
            else:
                graph.nodes.append(Node(stage, state, None))
            known[key] = -len(graph.leaves) if final else len(graph.nodes) - 1
        return known[key]

    graph.start = [(target(1, state), chance) for state, chance in mdp.initial.items()]
    for stage, state, _ in graph.nodes:
        rows = (mdp.next_states(stage, state, action) for action in mdp.actions)
        graph.moves.append(
            [[(target(stage + 1, following), chance) for following, chance in row.items()] for row in rows]
        )
    return graph
