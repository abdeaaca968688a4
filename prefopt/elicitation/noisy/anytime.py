"""`anytime`: a shallow tree of questions in each stage, with a radius that holds whenever the run stops."""

import math
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from prefopt.elicitation.noisy.confidence import logit_interval
from prefopt.elicitation.noisy.pilot import Pilot
from prefopt.elicitation.queries import Round
from prefopt.elicitation.settings import PLANNED_WORK, Settings, pilot_work
from prefopt.estimation.logistic import answer_variance
from prefopt.order.poset import Floats, Ints

_FIRST_BATCH = 4
_NOTE_SCALE = 1000


class Anytime:
    """Edge e joins a cell to its parent, and parents come first within a stage.

    The notes of a tree round give e, the cell, its parent, and the edge's two prior counts in thousandths.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings: Settings = settings
        self._pilot: Pilot = Pilot(settings.space)
        self._edges: Ints = np.zeros((0, 5), dtype=np.int64)
        self._counts: Ints = np.zeros((settings.space.parameters, 2), dtype=np.int64)

    def forecast(self) -> float:
        (epsilon, delta), edges = self._settings.accuracy, self._settings.space.parameters
        width = epsilon * (2 if self._settings.space.cells == 2 else 1)
        return edges * (20 + 8.5 * (math.log(edges / delta) + 1.2) / width**2)

    def propose(self, rng: np.random.Generator, left: int, few_rounds: bool) -> Round | None:
        space, pilot = self._settings.space, self._pilot
        if len(self._edges):
            times = self._next_times(few_rounds)
            return self._round(self._edges[times > 0], times[times > 0]) if times.any() else None
        affordable = (pilot.answers + left) // 6 - pilot.answers
        doubt = float(space.contrast_variances(pilot.belief.covariance).mean())
        wanted = pilot.answers < 0.025 * self.forecast() * min(1, 10 * doubt) or doubt > 0.6
        # At very long horizons a pilot would compute for minutes, and the guarantee holds for any tree.
        if wanted and affordable >= space.parameters and pilot_work(space) <= 4 * PLANNED_WORK:
            return pilot.propose(rng, affordable, few_rounds)
        return self._round(self._planted(), np.full(space.parameters, _FIRST_BATCH))

    def _round(self, edges: Ints, times: Ints) -> Round:
        space = self._settings.space
        return Round("tree", *space.one_stage(edges[:, 0] // (space.cells - 1), edges[:, 1], edges[:, 2]), times, edges)

    def _planted(self) -> Ints:
        space, belief = self._settings.space, self._pilot.belief
        stages = []
        variances = space.contrast_variances(belief.covariance)
        for guess, variance in zip(belief.mean.reshape(space.horizon, -1), variances, strict=True):
            cell, parent = _cheapest_tree(guess)
            odds = expit(np.outer(guess[cell] - guess[parent], [1, -1]))
            # A prior centred on the pilot's guess narrows the interval; a wrong guess only widens it.
            strength = np.minimum(1 / (1.5 * variance[cell, parent] * odds.prod(axis=1) + 1e-9), 1e4)
            stages.append(np.c_[cell, parent, np.rint(_NOTE_SCALE * (0.5 + strength[:, None] * odds))])
        return np.c_[np.arange(space.parameters), np.vstack(stages)].astype(np.int64)

    def absorb(self, asked: Round, counts: Ints) -> None:
        if asked.phase == "pilot":
            self._pilot.absorb(asked, counts)
            return
        if not len(self._edges):
            self._edges = asked.notes
        self._counts[asked.notes[:, 0]] += counts[:, :2]

    def _intervals(self) -> tuple[Floats, Floats]:
        error = self._settings.accuracy[1] / len(self._edges)
        return logit_interval(self._counts, self._edges[:, 3:] / _NOTE_SCALE, error)

    def _stages(self, *columns: Floats) -> list[tuple[list[Any], ...]]:
        """For each stage, its cells, their parents and its part of each column."""
        parts = (self._edges[:, 1], self._edges[:, 2], *columns)
        return list(zip(*(part.reshape(self._settings.space.horizon, -1).tolist() for part in parts), strict=True))

    def _next_times(self, few_rounds: bool) -> Ints:
        """More answers for the edges that lie on too long a path and are furthest from their share of it."""
        epsilon, (low, high) = self._settings.accuracy[0], self._intervals()
        asked = self._counts.sum(axis=1)
        price = (asked + 2.0) ** 2 / (self._counts + 1.0).prod(axis=1)
        times = []
        for (cells, parents, widths, prices), so_far in zip(
            self._stages((high - low) / 2, price), asked.reshape(self._settings.space.horizon, -1), strict=True
        ):
            excess = longest_paths(cells, parents, widths) / (2 * epsilon)
            load = np.where(excess > 1, np.minimum(np.array(widths) / _shares(cells, parents, prices)[0], 1e9), 0)
            # Widths fall with the root of the count. Far from the goal rounds are long, and near it short.
            goal = min(excess.max(), 2) ** 2 - 1
            growth = np.clip(1.1 * goal, 0.05, 3) if few_rounds else np.clip(goal / 3, 0.01, 0.4)
            wanted = np.minimum((load / max(load.max(), 1e-300)) ** 2 * (1 + growth) - 1, growth)
            times.append(np.where(wanted > 0, np.ceil(wanted * np.maximum(so_far, _FIRST_BATCH)), 0))
        return np.concatenate(times).astype(np.int64)

    def guarantee(self) -> tuple[Floats, float] | None:
        if not len(self._edges) or not self._counts.all():
            return None
        (low, high), space = self._intervals(), self._settings.space
        reward, radius = np.zeros((space.horizon, space.cells)), 0.0
        stages = self._stages((high - low) / 2, (high + low) / 2)
        for stage, (cells, parents, widths, middles) in zip(reward, stages, strict=True):
            radius = max(radius, float(longest_paths(cells, parents, widths).max()) / 2)
            for cell, parent, middle in zip(cells, parents, middles, strict=True):
                stage[cell] = stage[parent] + middle
        return reward.ravel(), radius


def longest_paths(cells: list[int], parents: list[int], lengths: list[float]) -> Floats:
    """For each edge of a tree, listed from the root down, the length of the longest path through it."""
    size = len(cells) + 1
    deepest, runner_up, via, above = [0.0] * size, [0.0] * size, [-1] * size, [0.0] * size
    edges = list(zip(cells, parents, lengths, strict=True))
    for cell, parent, length in reversed(edges):
        depth = deepest[cell] + length
        if depth > deepest[parent]:
            runner_up[parent], deepest[parent], via[parent] = deepest[parent], depth, cell
        else:
            runner_up[parent] = max(runner_up[parent], depth)
    for cell, parent, length in edges:
        above[cell] = length + max(above[parent], runner_up[parent] if via[parent] == cell else deepest[parent])
    return np.array([above[cell] + deepest[cell] for cell in cells])


def _shares(cells: list[int], parents: list[int], prices: list[float]) -> tuple[Floats, float]:
    """The widths that minimise Σ price/width² when each path from the root has length 1, and that minimum."""
    below, left = [0.0] * (len(cells) + 1), [1.0] * (len(cells) + 1)
    edges = list(zip(cells, parents, np.cbrt(prices).tolist(), strict=True))
    for cell, parent, own in reversed(edges):
        below[parent] += (own + below[cell] ** (1 / 3)) ** 3
    widths = []
    for cell, parent, own in edges:
        widths.append(left[parent] * own / (own + below[cell] ** (1 / 3)))
        left[cell] = left[parent] - widths[-1]
    return np.array(widths), below[parents[0]]


def _cheapest_tree(guess: Floats) -> tuple[Ints, Ints]:
    """The cells from the root down, and their parents: the best of some shortest-path trees around central cells."""
    price = 1 / answer_variance(np.clip(np.subtract.outer(guess, guess), -30, 30))
    central = np.argsort(np.abs(guess - np.median(guess)), kind="stable")[:5]
    trees = []
    for power in (1 / 3, 1 / 2, 2 / 3, 1):
        for distance, parent in zip(*dijkstra(price**power, indices=central, return_predecessors=True), strict=True):
            cells = np.argsort(distance, kind="stable")[1:]
            trees.append((cells, parent[cells]))
    return min(trees, key=lambda tree: _shares(tree[0].tolist(), tree[1].tolist(), price[tree].tolist())[1])
