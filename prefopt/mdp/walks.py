"""Forward passes over an MDP: listing its trajectories, and what a policy does."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from prefopt import limits
from prefopt.checkpoints import paced
from prefopt.mdp.dynamics import TIMEOUT, Dynamics, branches, last_special_stage, require_listable
from prefopt.mdp.monitors.monitor import Monitor, require_hashable
from prefopt.mdp.policy import CERTAIN, Policy, require_names, rule_at
from prefopt.mdp.probability import Distribution, Number
from prefopt.mdp.steps import Trajectory

Occupancy = dict[tuple[int, Hashable, Hashable], Number]
_QUICK_LOOK = 20_000


def enumerate_all(mdp: Dynamics) -> list[Trajectory]:
    require_listable(mdp)
    return [trajectory for trajectory, _ in paced(_walk(mdp, None))]


def distribution(mdp: Dynamics, policy: Policy) -> dict[Trajectory, Number]:
    require_names(policy, mdp)
    require_listable(mdp)
    return dict(paced(_walk(mdp, policy)))


def _walk(mdp: Dynamics, policy: Policy | None) -> Iterator[tuple[Trajectory, Any]]:
    """Trajectories in lexicographic order, with their probabilities under the policy if there is one."""
    # Every trajectory points to the same few step tuples, which keeps a million of them small.
    onward: dict[tuple[int, Hashable, Hashable], tuple[Trajectory, Distribution]] = {}
    stack: list[tuple[Trajectory, Hashable, Any]] = [((), s, p) for s, p in reversed(mdp.initial.items())]
    while stack:
        history, state, mass = stack.pop()
        if len(history) == mdp.horizon or state in mdp.terminal:
            yield (history if state is TIMEOUT else (*history, (state,))), mass
            continue
        stage = len(history) + 1
        rule = rule_at(policy, stage, state, history) if policy else None
        for action in reversed(rule or mdp.actions):
            if (stage, state, action) not in onward:
                onward[stage, state, action] = ((state, action),), branches(mdp, stage, state, action)
            step, following = onward[stage, state, action]
            longer, chosen = history + step, mass * rule[action] if rule else None
            for target, chance in reversed(following.items()):
                stack.append((longer, target, chosen if chosen is None or chance == 1 else chosen * chance))


def occupancy(mdp: Dynamics, policy: Policy) -> tuple[Occupancy, Distribution]:
    """The probability of each (stage, state, action), and of each final state."""
    visits: Occupancy = defaultdict(int)
    final: Distribution = defaultdict(int)
    for (_, state), mass in _endings(mdp, policy, None, visits).items():
        final[state] += mass
    return dict(visits), dict(final)


def outcomes(mdp: Dynamics, policy: Policy, monitor: Monitor) -> Distribution:
    """The probability of each of the monitor's outcomes. It is shown only the moves that this policy can make."""
    masses: Distribution = defaultdict(int)
    for (memory, state), mass in paced(_endings(mdp, policy, monitor, None).items()):
        masses[monitor.outcome(memory, state)] += mass
    return dict(masses)


def _endings(
    mdp: Dynamics, policy: Policy, monitor: Monitor | None, visits: Occupancy | None
) -> dict[tuple[Any, Hashable], Number]:
    """The probability of ending with each memory of the monitor in each state. The choices are added to `visits`.

    A history is told apart from the others only while some rule of the policy may still depend on it.
    """
    require_names(policy, mdp)
    watched, own = _watched(policy), policy._monitor if policy.by_memory else None
    # The policy's memory is kept apart only if it is another monitor's.
    shared = own is monitor
    final: dict[tuple[Any, Hashable], Number] = defaultdict(int)
    layer: dict[tuple[Any, ...], Number] = {
        ((), monitor and monitor.begin(state), None if shared or not own else own.begin(state), state): mass
        for state, mass in mdp.initial.items()
    }
    for stage in range(1, mdp.horizon + 2):
        following: dict[tuple[Any, ...], Number] = defaultdict(int)
        for (known, memory, other, state), mass in paced(layer.items(), 100):
            if state in mdp.terminal or stage > mdp.horizon:
                final[memory, state] += mass
                continue
            for action, share in rule_at(policy, stage, state, known, memory if shared else other).items():
                # A fraction times a float is slow, and most rules are certain.
                chosen = mass if share is CERTAIN else mass * share
                if visits is not None:
                    visits[stage, state, action] += chosen
                longer = (
                    None if known is None or (*known, (state, action)) not in watched else (*known, (state, action))
                )
                for target, chance in mdp.next_states(stage, state, action).items():
                    after = monitor and monitor.step(stage, memory, state, action, target)
                    own_after = None if shared or not own else own.step(stage, other, state, action, target)
                    try:
                        following[longer, after, own_after, target] += chosen * chance
                    except TypeError:
                        require_hashable(after, "A memory that step gave")
                        raise
            if keeper := monitor or own:
                limits.REACHED_PLACES.require(
                    len(following), f"At stage {stage + 1}, this policy reaches at least", keeper.remedy
                )
        layer = following
    return final


def require_rules(mdp: Dynamics, policy: Policy) -> None:
    """Refuse a policy that can reach a decision for which it has no rule."""
    require_names(policy, mdp)
    if all(state in policy.rules or state in mdp.terminal for state in mdp.states):
        return
    if policy.by_memory:
        _endings(mdp, policy, None, None)
        return
    watched = _watched(policy)
    last_special = max([last_special_stage(mdp), *(stage for stage, _ in policy.by_stage), *map(len, watched)]) + 1
    layer: dict[tuple[Trajectory | None, Hashable], None] = dict.fromkeys(((), state) for state in mdp.initial)
    seen: set[tuple[Trajectory | None, Hashable]] = set()
    for stage in range(1, mdp.horizon + 1):
        places = [place for place in layer if place[1] not in mdp.terminal and place not in seen]
        if not places:
            return
        if stage > last_special:
            # From here on every stage is alike, so a state needs looking at only once.
            seen.update(places)
        layer = {}
        for known, state in places:
            for action in rule_at(policy, stage, state, known):
                longer = None if known is None else (*known, (state, action))
                for target in mdp.next_states(stage, state, action):
                    layer[longer if longer in watched else None, target] = None


def memories_if_none_is_named(mdp: Dynamics, policy: Policy) -> list[Any]:
    """The memories that a policy can have, if its rules by memory name none of them, as after a slip of the pen.

    It is empty if they name one, or if the policy reaches too many places for a quick look.
    """
    monitor = policy._monitor
    if monitor is None or not policy.by_memory or policy.by_history:
        return []
    named, met, looked = {key[-2] for key in policy.by_memory}, dict[Any, None](), 0
    layer = dict.fromkeys((monitor.begin(state), state) for state in mdp.initial)
    for stage in range(1, mdp.horizon + 1):
        places, layer = [place for place in layer if place[1] not in mdp.terminal], {}
        for memory, state in places:
            written, looked = monitor.text(memory) if policy._memory_as_text else memory, looked + 1
            if written in named or looked > _QUICK_LOOK:
                return []
            met[written] = None
            for action in rule_at(policy, stage, state, None, memory):
                for target in mdp.next_states(stage, state, action):
                    after = monitor.step(stage, memory, state, action, target)
                    layer[require_hashable(after, "A memory that step gave"), target] = None
    return list(met)


def _watched(policy: Policy) -> set[Trajectory]:
    """The histories on which some rule may still depend."""
    watched: set[Trajectory] = set()
    for history, _ in policy.by_history:
        while history not in watched:
            watched.add(history)
            history = history[:-1]
    return watched
