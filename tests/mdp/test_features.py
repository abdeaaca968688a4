"""Trajectories, rewards and features, against sums over the steps."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt.mdp.features import Features, gram
from prefopt.mdp.trajectories import Trajectories

HORIZON = 3
walks = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2)), max_size=HORIZON).map(tuple)


def batch(trajectories):
    padded = [[*steps, *[(-1, -1)] * (HORIZON - len(steps))] for steps in trajectories]
    made = Trajectories.from_array(padded, len(padded), 2, 3)
    assert made.steps() == list(trajectories) and (made.array() == padded).all()
    return made


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(walks, walks), min_size=1, max_size=5), st.booleans())
def test_the_matrix_gives_the_returns_of_trajectories_of_any_length(pairs, stationary):
    features = Features(2, 3, HORIZON, stationary)
    weights = np.random.default_rng(0).integers(-99, 99, (features.size, 2)).astype(float)
    reward = features.reward(weights)
    sides = list(zip(*pairs, strict=True))
    first, second = map(batch, sides)
    ahead, behind = (
        np.array([sum((reward.array[h, s, a] for h, (s, a) in enumerate(steps)), np.zeros(2)) for steps in side])
        for side in sides
    )
    assert (features.matrix(first) @ weights == ahead).all()
    assert (reward._exact_returns(first) == ahead).all()
    differences = features.differences(first, second)
    assert (differences @ weights == ahead - behind).all()
    assert (gram(differences) == differences.toarray().T @ differences.toarray()).all()
    assert first.steps() == list(sides[0])
