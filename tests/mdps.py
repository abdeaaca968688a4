"""Small MDPs, and references computed from the definitions."""

import itertools
from fractions import Fraction

import numpy as np

from prefopt import MDP, Instance, Policy, Preorder


def random_distribution(rng, size, grain=12):
    return [Fraction(int(count), grain) for count in rng.multinomial(grain, rng.dirichlet(np.ones(size)))]


def random_mdp(seed, states=2, actions=2, horizon=2, terminal=()):
    """Its transitions differ from stage to stage."""
    rng = np.random.default_rng(seed)
    moves = np.array([random_distribution(rng, states, 4) for _ in range(horizon * states * actions)])
    initial = random_distribution(rng, states, 4)
    return MDP.from_arrays(moves.reshape(horizon, states, actions, states), initial, horizon, terminal=terminal)


def random_policy(mdp, seed):
    rng = np.random.default_rng(seed)
    return Policy({state: dict(enumerate(random_distribution(rng, len(mdp.actions), 2))) for state in mdp.states})


def one_state(actions, horizon):
    return MDP.from_arrays(np.ones((1, actions, 1), dtype=int), [1], horizon)


def over_all(mdp, pairs, ties=(), **more):
    """Preferences over all the feasible trajectories, numbered in lexicographic order."""
    named = dict(enumerate(mdp.trajectories()))
    return Instance(mdp, Preorder.from_pairs(pairs, ties=ties, items=named), trajectories=named, **more)


def deterministic_policies(mdp):
    """Every history-dependent one."""
    decisions = sorted({(t[:k], step[0]) for t in mdp.trajectories() for k, step in enumerate(t) if len(step) == 2})
    for actions in itertools.product(mdp.actions, repeat=len(decisions)):
        yield Policy(by_history=dict(zip(decisions, actions, strict=True)))


def upsets(relation):
    """Every up-set of an `at_least` matrix, as Boolean rows."""
    sets = np.array(list(itertools.product([False, True], repeat=len(relation))))
    return sets[[not (relation[:, chosen].any(axis=1) & ~chosen).any() for chosen in sets]]
