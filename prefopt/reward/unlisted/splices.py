"""Witnesses of one or two comparisons, which need no linear program and so work for a reward of any size.

Two trajectories that are in one state at one stage can swap their endings, and the new pair makes the same visits as
the old. So no Markov reward of any form can like one beginning better before one ending, and not before another. That
is how a memory usually shows. Only some trajectories are tried, and the caller checks what is found.
"""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from prefopt.checkpoints import checkpoint
from prefopt.mdp.steps import Trajectory
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, item_positions, quotient_of
from prefopt.order.utilities import at_least_matrix
from prefopt.reward.markov.result import WitnessTrajectory
from prefopt.reward.unlisted.design import PathDesign

# Each comparison is (first, ">" or "=", second).
Comparisons = list[tuple[WitnessTrajectory, str, WitnessTrajectory]]

_TRAJECTORIES, _STAGES = 400, 100
_BEGINNINGS, _ENDINGS = 4, 8
_MOST_STEPS = 200_000


def spliced_witness(order: Preorder, design: PathDesign) -> Comparisons | None:
    """Comparisons that no reward of this form can respect. `order` is on the outcomes that can occur."""
    return _by_one_move(order, design) or _by_swapped_endings(order, design)


def spelled_out(design: PathDesign, routes: Ints) -> list[WitnessTrajectory]:
    paths, outcomes, mdp = design.paths, design.outcomes, design.outcomes.mdp
    items = outcomes.item_of[paths.outcomes_of(routes)].tolist()
    listed = zip(items, paths.trajectories(routes).steps(), paths.last_states(routes).tolist(), strict=True)
    return [
        WitnessTrajectory(
            outcomes.order.items[item], (*((mdp.states[s], mdp.actions[a]) for s, a in steps), (mdp.states[last],))
        )
        for item, steps, last in listed
    ]


def _by_one_move(order: Preorder, design: PathDesign) -> Comparisons | None:
    quotient, forks = quotient_of(order), design.forks
    classes = quotient.class_of[design.outcomes.item_of[design.paths.outcomes_of(forks.reshape(-1, 3))]].reshape(-1, 2)
    for routes, (one, other) in zip(forks, classes.tolist(), strict=True):
        if one != other and quotient.poset.reaches(min(one, other), max(one, other)):
            better, worse = spelled_out(design, routes if one < other else routes[::-1])
            return [(better, ">", worse)]
    return None


def _by_swapped_endings(order: Preorder, design: PathDesign) -> Comparisons | None:
    monitor, effort = design.outcomes.monitor, _MOST_STEPS
    assert monitor is not None

    def outcome(stage: int, memory: Any, ending: Trajectory) -> Hashable:
        for later, (step, following) in enumerate(itertools.pairwise(ending), stage):
            memory = monitor.step(later, memory, step[0], step[1], following[0])
        return monitor.outcome(memory, ending[-1][0])

    for stage, beginnings, endings in _meetings(design):
        checkpoint()
        if (effort := effort - len(beginnings) * sum(map(len, endings))) < 0:
            break
        table = [
            [WitnessTrajectory(outcome(stage, memory, ending), beginning + ending) for ending in endings]
            for memory, beginning in beginnings.items()
        ]
        if found := _reversal(order, table) or _reversal(order, list(map(list, zip(*table, strict=True)))):
            return found
    return None


def _meetings(design: PathDesign) -> Iterator[tuple[int, dict[Any, Trajectory], list[Trajectory]]]:
    """For each stage and state, some ways there by their memories, and some ways on. The short ones come first."""
    paths, monitor, rng = design.paths, design.outcomes.monitor, np.random.default_rng(0)
    assert monitor is not None
    stages = [paths.stages[k] for k in np.unique(np.geomspace(1, len(paths.stages), _STAGES).astype(int)) - 1]
    count = max(1, min(_TRAJECTORIES, _MOST_STEPS // len(paths.stages)) // len(stages))
    routes = [paths.routes(stage, rng.integers(len(stage.links.targets), size=count)) for stage in stages]
    pool = spelled_out(design, np.concatenate([paths.shortest[: count * len(stages)], *routes]))
    beginnings: dict[tuple[int, Hashable], dict[Any, Trajectory]] = defaultdict(dict)
    endings: dict[tuple[int, Hashable], dict[Trajectory, None]] = defaultdict(dict)
    for _, steps in sorted(pool, key=lambda each: len(each.steps)):
        memory = monitor.begin(steps[0][0])
        for stage, (step, following) in enumerate(itertools.pairwise(steps), 1):
            place = stage, step[0]
            if len(beginnings[place]) < _BEGINNINGS and memory not in beginnings[place]:
                beginnings[place][memory] = steps[: stage - 1]
            if len(endings[place]) < _ENDINGS:
                endings[place][steps[stage - 1 :]] = None
            memory = monitor.step(stage, memory, step[0], step[1], following[0])
    for place, ways in beginnings.items():
        if len(ways) > 1 and len(endings[place]) > 1:
            yield place[0], ways, list(endings[place])


def _reversal(order: Preorder, table: list[list[WitnessTrajectory]]) -> Comparisons | None:
    """Two rows of which the first is better in one column, and the second at least as good in another."""
    quotient = quotient_of(order)
    classes = quotient.class_of[item_positions(order, [each.outcome for row in table for each in row])]
    at_least = at_least_matrix(quotient.poset, classes, classes).reshape((len(table), len(table[0])) * 2)
    # By two rows and a column.
    weak = np.einsum("icjc->ijc", at_least)
    strict = weak & ~weak.transpose(1, 0, 2)
    for one, other in np.argwhere(strict.any(axis=2) & weak.any(axis=2).T)[:1].tolist():
        here, there = strict[one, other].argmax(), weak[other, one].argmax()
        sign = ">" if strict[other, one, there] else "="
        return [(table[one][here], ">", table[other][here]), (table[other][there], sign, table[one][there])]
    return None
