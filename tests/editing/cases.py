"""A tiny random instance of each discrete formulation, beside every answer that its question allows.

The answers are listed from the definitions, with none of the package's algorithms.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pyomo.environ as pyo
from scipy.special import expit

from prefopt import approximation_model, dimension_model, dominance_model, markov_model, repair_model
from prefopt.elicitation import basis_model
from tests import orders
from tests.mdps import random_distribution, upsets
from tests.trajectories import SQUARE, visits


class Case(NamedTuple):
    """Row i of `values` is what the native `terms` come to in answer i, and `own[i]` its own objective.

    `key(i)` and `key_of(decoded)` agree when the two answers are the same to a user.
    """

    formulation: Any
    terms: list
    values: np.ndarray
    own: np.ndarray
    key: Callable
    key_of: Callable
    maximise: bool = False


def random_order(rng, size, tied=False):
    """Its classes are numbered as its items are, best first."""
    pairs = [pair for pair in itertools.combinations(range(size), 2) if rng.random() < 0.4]
    ties = [(size - 1, size)] if tied else []
    return orders.build(size + tied, pairs, ties), orders.at_least(range(size + tied), pairs, ties)


def _representations(scores, relation):
    """Every two rows of `scores` that each keep the preferences, and how many of them count, that give the order."""
    at_least = scores[:, :, None] >= scores[:, None, :]
    keeps = np.flatnonzero((at_least[:, relation].all(axis=1)) & ~at_least[:, relation.T & ~relation].any(axis=1))
    first, second = (side.ravel() for side in np.meshgrid(keeps, keeps))
    alone, together = at_least[first], at_least[first] & at_least[second]
    found = [np.flatnonzero((each == relation).all(axis=(1, 2))) for each in (alone, together)]
    chosen = np.concatenate(found)
    return first[chosen], second[chosen], np.repeat([1, 2], list(map(len, found)))


def _rankings(order, columns):
    """As a set. Level items come in the order of their classes."""
    items = [item for group in order.classes for item in group]
    return frozenset(tuple(sorted(items, key=lambda item: -round(column[item], 6))) for column in columns)


def dimension(rng, method, **settings):
    size = int(rng.integers(2, 5))
    order, relation = random_order(rng, size, tied=rng.random() < 0.3)
    formulation = dimension_model(order, method=method, objectives=2, **settings)
    if method == "milp":
        formulation.level.domain = pyo.Integers
    levels = np.array(list(itertools.product(range(size), repeat=len(order))))
    first, second, count = _representations(levels, relation)
    return Case(
        formulation,
        [formulation.utility(item, k) for k in range(2) for item in order.items],
        np.hstack([levels[first], levels[second]]),
        count,
        lambda i: _rankings(order, [levels[first[i]], levels[second[i]]][: count[i]]),
        lambda result: _rankings(order, result.utility.to_numpy().T),
    )


def markov(rng, **settings):
    rewards = np.array(list(itertools.product(range(-1, 2), repeat=4)))
    returns = rewards @ visits(SQUARE).T
    drawn = returns[rng.integers(len(rewards), size=2)].T
    relation = (drawn[:, None] > drawn[None]).all(axis=2) | (drawn[:, None] == drawn[None]).all(axis=2)
    order = orders.build(4, np.argwhere(relation & ~relation.T).tolist(), np.argwhere(relation & relation.T).tolist())
    formulation = markov_model(order, SQUARE, objectives=2, reach=1, **settings)
    first, second, count = _representations(returns, relation)
    return Case(
        formulation,
        [formulation.reward(stage, 0, action, k) for k, stage, action in np.ndindex(2, 2, 2)],
        np.hstack([rewards[first], rewards[second]]),
        count,
        lambda i: _rankings(order, [returns[first[i]], returns[second[i]]][: count[i]]),
        lambda result: _rankings(order, (visits(SQUARE) @ result.reward.reshape(4, -1)).T),
    )


def approximation(rng, method, **settings):
    order, relation = random_order(rng, 4, tied=rng.random() < 0.3)
    while order.is_total:
        order, relation = random_order(rng, 4)
    objectives = int(rng.integers(1, 3))
    formulation = approximation_model(order, objectives, method=method, **settings)
    apart, strict = ~(relation | relation.T), relation & ~relation.T
    # A fifth item is tied with the fourth.
    scores = [np.array([*ranks, ranks[3]][: len(order)]) for ranks in itertools.permutations(range(4))]
    scores = [each for each in scores if (each[:, None] > each)[strict].all()]
    utilities = np.array(list(itertools.product(scores, repeat=objectives)))
    above = (utilities[..., None] > utilities[:, :, None])[:, :, apart]
    pairs = np.argwhere(apart).tolist()
    terms = [formulation.before(*pair, k) for k in range(objectives) for pair in pairs]
    return Case(
        formulation,
        terms + [formulation.ordered(*pair) for pair in pairs],
        np.hstack([above.reshape(len(above), -1), above.all(axis=1)]).astype(int),
        above.all(axis=1).sum(axis=1),
        lambda i: _rankings(order, utilities[i]),
        lambda result: _rankings(order, result.utility.to_numpy().T),
    )


def dominance(rng, method):
    order, relation = random_order(rng, 5, tied=True)
    first, second = random_distribution(rng, 6), random_distribution(rng, 6)
    formulation, sets = dominance_model(order, first, second, method=method), upsets(relation)
    return Case(
        formulation,
        [formulation.holds(item) for item in order.items],
        sets.astype(int),
        sets @ np.subtract(second, first).astype(float),
        lambda i: tuple(np.flatnonzero(sets[i]).tolist()),
        lambda upset: upset.items,
        maximise=True,
    )


def repair(rng):
    given = []
    for sign in rng.choice(list(">>>>=?"), 7).tolist():
        ends = rng.choice(4, 2, replace=False).tolist()
        first, second = ends if sign == ">" else sorted(ends)
        given.append((first, sign, second))
    distinct = sorted(set(given))

    def having(sign, comparisons):
        return [(first, second) for first, each, second in comparisons if each == sign]

    def consistent(kept):
        reach = np.eye(4, dtype=bool)
        for first, second in [*having(">", kept), *having("=", kept), *(tie[::-1] for tie in having("=", kept))]:
            reach |= reach[:, [first]] & reach[[second]]
        return not any(reach[b, a] or (sign == "?" and reach[a, b]) for a, sign, b in kept if sign != "=")

    drops = np.array(list(itertools.product([0, 1], repeat=len(distinct))))
    drops = drops[[consistent(list(itertools.compress(distinct, 1 - row))) for row in drops]]
    formulation = repair_model(having(">", given), ties=having("=", given), incomparable=having("?", given))
    return Case(
        formulation,
        [formulation.drops(*comparison) for comparison in distinct],
        drops,
        drops @ [given.count(comparison) for comparison in distinct],
        lambda i: frozenset(itertools.compress(distinct, drops[i])),
        lambda result: frozenset(result.dropped),
    )


def basis(rng):
    reward, queries = rng.integers(0, 5, 4), list(itertools.combinations(range(4), 2))
    formulation = basis_model(reward.reshape(1, 2, 2))
    trees = [tree for tree in itertools.combinations(queries, 3) if len(set(sum(tree, ()))) == 4]
    assert len(trees) == 16 and all(nx.is_tree(nx.Graph(tree)) for tree in trees)
    chances = [expit([reward[a] - reward[b] for a, b in tree]) for tree in trees]
    return Case(
        formulation,
        [formulation.asks(0, divmod(a, 2), divmod(b, 2)) for a, b in queries],
        np.array([[query in tree for query in queries] for tree in trees], dtype=int),
        np.array([min(chance * (1 - chance)) for chance in chances]),
        lambda i: frozenset(trees[i]),
        lambda found: frozenset(tuple(2 * steps[0][0] + steps[0][1] for steps in query) for query in found.queries[0]),
        maximise=True,
    )


IN_PYOMO = {
    "dimension": lambda rng: dimension(rng, "milp"),
    "approximation": lambda rng: approximation(rng, "milp"),
    "dominance": lambda rng: dominance(rng, "lp"),
    "markov": markov,
    "repair": repair,
    "basis": basis,
}
IN_CPSAT = {
    "dimension in CP-SAT": lambda rng: dimension(rng, "cpsat"),
    "approximation in CP-SAT": lambda rng: approximation(rng, "cpsat"),
    "dominance in CP-SAT": lambda rng: dominance(rng, "cpsat"),
}
