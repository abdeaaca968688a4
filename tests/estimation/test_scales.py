"""Features in very different units."""

import numpy as np
import pytest
from scipy.special import expit

from prefopt import estimate_reward


def log_of(count, size, scale):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2 * count, size))
    wins = rng.binomial(9, expit((features[:count] - features[count:]).sum(axis=1))).tolist()
    features[:, 0] *= scale
    return [(k, count + k, won, 9 - won) for k, won in enumerate(wins)], features


@pytest.mark.parametrize("prior", ["auto", None])
@pytest.mark.parametrize("scale", [1e4, 1e8])
def test_one_large_feature_does_not_hide_the_others(scale, prior):
    rows, features = log_of(200, 3, scale)
    fit = estimate_reward(rows, features=features, prior=prior)
    assert fit.weights * [scale, 1, 1] == pytest.approx([1, 1, 1], abs=0.2)
    assert fit.held_out_accuracy > 0.78


def test_the_small_features_count_with_fewer_comparisons_than_weights():
    rows, features = log_of(6, 9, 1e8)
    weights = estimate_reward(rows, features=features, prior=1.0).weights
    leads, wins = features[:6] - features[6:], np.array([row[2] for row in rows])
    slope = leads.T @ (wins - 9 * expit(leads @ weights)) - weights
    assert abs(slope[1:]).max() < 1e-5
