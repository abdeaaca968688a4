"""Inputs at the stated size limits that the package's generators do not make. `limits.toml` calls these."""

from fractions import Fraction

import numpy as np

from prefopt import MDP, Instance, Policy, Preorder


def scores(items, criteria):
    """The Pareto order of random scores."""
    return Preorder.from_scores(np.random.default_rng(0).random((items, criteria)))


def logged(episodes, actions, horizon, objectives=1, noise=0):
    """Random episodes that visit actions × horizon reward entries, ordered by a hidden reward with noise."""
    rng = np.random.default_rng(0)
    moves = rng.integers(actions, size=(episodes, horizon))
    returns = rng.integers(30, size=(horizon, actions, objectives))[np.arange(horizon), moves].sum(axis=1)
    order = Preorder.from_scores(returns + noise * returns.std() * rng.standard_normal(returns.shape))
    mdp = MDP([0], range(actions), horizon, initial={0: 1}, transitions={(0, a): {0: 1} for a in range(actions)})
    return Instance(mdp, order, trajectories={k: [(0, a) for a in row] for k, row in enumerate(moves.tolist())})


def outcomes(states, actions, horizon, exact=True):
    """A sparse MDP whose last state is its outcome, with two random scores for each."""
    rng = np.random.default_rng(0)
    chances = [Fraction(k, 7) if exact else k / 7 for k in (1, 2, 4)]
    moves = {
        (state, action): dict(zip(rng.choice(states, 3, replace=False).tolist(), chances, strict=True))
        for state, action in np.ndindex(states, actions)
    }
    mdp = MDP(range(states), range(actions), horizon, initial={0: 1}, transitions=moves)
    policies = {name: Policy(dict(enumerate(rng.integers(actions, size=states).tolist()))) for name in "ab"}
    return Instance(mdp, scores(states, 2), outcomes={state: [state] for state in range(states)}, policies=policies)
