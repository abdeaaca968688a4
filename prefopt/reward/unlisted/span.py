"""A few real trajectories that stand for all of them in the Markov dimension.

Each arc has a trajectory through it: the first way to its source, the arc, and the quickest way to an end. If each of
those earns what its outcome's representative does, the reward is a difference of node potentials along every arc, and
then so does every other trajectory. Their differences span at most as many dimensions as the reward has weights. To
find them, draw a random reward that keeps the ties chosen so far, and add ties that it breaks, until it breaks none.

The search is in floating point, and nothing rests on it: a witness is made of real trajectories, and a reward is
checked on the whole graph.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from prefopt import limits
from prefopt.checkpoints import checkpoint
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.open_pairs import as_given, assuming, unknown_of
from prefopt.order.poset import Floats, Ints
from prefopt.order.preorder import Preorder, item_positions, quotient_of
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design
from prefopt.reward.markov.result import WitnessTrajectory
from prefopt.reward.unlisted.design import PathDesign

# For each stage, with every column in its own unit, a smaller difference is taken for rounding.
_NOISE = 1e-12
_FORKS, _SPARE = 50, 20


class Sample(NamedTuple):
    """The order's first items are the outcomes, each standing for one of its trajectories. The others are `Another`."""

    order: Preorder
    design: Design
    routes: Ints


@dataclass(frozen=True)
class Another:
    """A further trajectory, by its place in the sample. It can be mistaken for no outcome."""

    place: int


def spanning_sample(order: Preorder, design: PathDesign) -> Sample:
    """`order` is on the outcomes that can occur."""
    limits.MARKOV_ENTRIES.require(design.size, "These trajectories have")
    paths, outcomes = design.paths, design.outcomes
    if design.spanning is None:
        design.spanning = _spanning_routes(design)
    others = np.concatenate([design.forks[:_FORKS].reshape(-1, 3), design.spanning])
    routes = np.concatenate([paths.shortest[outcomes.leaf_of], others])
    items = [*order.items, *map(Another, range(len(order), len(routes)))]
    tied = _tied_to_outcomes(order, items, outcomes.item_of[paths.outcomes_of(routes)])
    return Sample(tied, design.listed(paths.trajectories(routes)), routes)


def witness_rows(
    order: Preorder, design: PathDesign, named: Mapping[str, WitnessTrajectory]
) -> tuple[Preorder, Design]:
    """An order and a matrix whose first items and rows are these trajectories, for `is_conflict`."""
    # A class of the order may not be empty, so each outcome follows as an item that no comparison names.
    items = [*named, *map(Another, range(len(order)))]
    outcomes = item_positions(order, [*(each.outcome for each in named.values()), *order.items])
    listed = Trajectories.from_steps(design.outcomes.mdp, [each.steps for each in named.values()], next_state=True)
    return _tied_to_outcomes(order, items, outcomes), design.listed(listed)


def _tied_to_outcomes(order: Preorder, items: Sequence[Hashable], outcome_of: Ints) -> Preorder:
    """The order on items that are each as good as one outcome, given by its position. Every class needs an item."""
    given = as_given(order)
    quotient = Quotient(quotient_of(given).poset, quotient_of(given).class_of[outcome_of])
    return assuming(Preorder(items, quotient, given._apart, given._undecided), unknown_of(order))


def _spanning_routes(design: PathDesign) -> Ints:
    paths, rng = design.paths, np.random.default_rng(0)
    noise, chosen = _NOISE * (len(paths.stages) + 100), [paths.shortest[:0]]
    # An orthonormal basis of the rewards that keep the ties chosen so far.
    keeping = np.eye(design.size)
    while free := keeping.shape[1]:
        weights = keeping @ rng.standard_normal(free) / design.units
        routes, lengths, misses = _broken_ties(design, weights, noise)
        if not len(routes):
            break
        # Short ones make a witness readable, clear ones keep the basis accurate, and random ones cover every stage.
        rankings = np.argsort(lengths, kind="stable"), np.argsort(-misses), rng.permutation(len(routes))
        batch = np.unique([ranking[: free + _SPARE] for ranking in rankings])
        routes, preference = routes[batch], 1 / (1 + lengths[batch])
        own = design.representatives.matrix[design.outcomes.item_of[paths.outcomes_of(routes)]]
        leads = ((design.listed(paths.trajectories(routes)).matrix - own).toarray() / design.units) @ keeping
        checkpoint()
        turned, triangle, pivots = qr(leads.T * preference, pivoting=True)
        new = abs(np.diagonal(triangle)) > noise / 10 * preference[pivots[: min(triangle.shape)]]
        if not (rank := int(np.argmin(np.append(new, False)))):
            break
        chosen.append(routes[pivots[:rank]])
        keeping = keeping @ turned[:, rank:]
    return np.concatenate(chosen)


def _broken_ties(design: PathDesign, weights: Floats, noise: float) -> tuple[Ints, Ints, Floats]:
    """The routes that earn more or less than their outcome's representative, their lengths, and by how much.

    Of those that miss by the same amount, which nearly always means by the same visits, a shortest one is given.
    """
    paths, pay = design.paths, design.payments(weights[:, None])
    exits, left, outcome = paths.exits
    so_far, to_come = np.zeros((2, paths.size))
    for stage in paths.forward():
        _, links, before, after = stage
        so_far[after] = so_far[before][links.sources[links.starts]] + pay(stage)[links.starts, 0]
    for stage in paths.backward():
        number, links, before, after = stage
        to_come[before] = pay(stage)[exits[number], 0] + to_come[after][links.targets[exits[number]]]
    wanted = so_far[paths.shortest[outcome, 2]] - to_come
    found = []
    for stage in paths.forward():
        number, links, before, after = stage
        misses = abs(so_far[before][links.sources] + pay(stage)[:, 0] - wanted[after][links.targets])
        arcs = np.flatnonzero(misses > noise)
        lengths = number + 1 + left[after][links.targets[arcs]]
        kept = _distinct(misses[arcs] / noise, lengths)[: 2 * design.size + _SPARE]
        found.append((paths.routes(stage, arcs[kept]), lengths[kept], misses[arcs[kept]]))
    routes, lengths, misses = map(np.concatenate, zip(*found, strict=True))
    kept = _distinct(misses / noise, lengths)
    return routes[kept], lengths[kept], misses[kept]


def _distinct(values: Floats, lengths: Ints) -> Ints:
    """The position of a shortest entry for each rounded value, shortest first."""
    sorting = np.argsort(lengths, kind="stable")
    return sorting[np.sort(np.unique(np.rint(values[sorting]), return_index=True)[1])]
