"""Rewards from logs as people keep them, against a general optimiser on totals that are summed here."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from prefopt import InputError, PrefoptWarning, estimate_reward


def logged(seed, count=80):
    rng = np.random.default_rng(seed)
    walks = [rng.integers(3, size=length + 1).tolist() for length in rng.integers(1, 6, 2 * count)]
    episodes = [tuple(zip(walk, rng.integers(2, size=len(walk)).tolist(), walk[1:], strict=False)) for walk in walks]
    counts = rng.integers(3, size=(count, 3)).tolist()
    return episodes, [(episodes[2 * k], episodes[2 * k + 1], *counts[k]) for k in range(count)]


def mode(rows, features, discount, prior):
    def total(episode):
        return sum(discount**stage * np.array(features(stage, *step), float) for stage, step in enumerate(episode))

    gaps, (wins, losses, ties) = np.array([total(a) - total(b) for a, b, *_ in rows]), np.array([r[2:] for r in rows]).T

    def loss(w):
        return (wins + ties / 2) @ np.logaddexp(0, -gaps @ w) + (losses + ties / 2) @ np.logaddexp(0, gaps @ w)

    return minimize(lambda w: loss(w) + w @ w / (2 * prior**2), np.zeros(gaps.shape[1]), tol=1e-10).x


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from([1, 0.8]), st.sampled_from([6, 80]))
def test_every_table_is_the_posterior_mode(seed, stationary, next_state, discount, count):
    rows = logged(seed, count)[1]
    fit = estimate_reward(rows, prior=1.5, stationary=stationary, next_state=next_state, discount=discount)

    def entry(stage, *step):
        return [name == (*[stage + 1][stationary:], *step[: 2 + next_state]) for name in fit.names]

    assert fit.weights == pytest.approx(mode(rows, entry, discount, 1.5), abs=1e-4)


def test_tuples_arrays_and_a_table_of_steps_give_one_estimate():
    episodes, rows = logged(0)

    def features(state, action, after):
        return [state * action, after == 2]

    numbered = [(2 * k, 2 * k + 1, *row[2:]) for k, row in enumerate(rows)]
    steps = [(k, t, *step) for k, episode in enumerate(episodes) for t, step in enumerate(episode)]
    table = pd.DataFrame(steps, columns=["episode", "step", "state", "action", "next_state"]).sample(
        frac=1, random_state=0
    )
    totals = np.array([np.sum([features(*step) for step in episode], axis=0) for episode in episodes])
    fits = [
        estimate_reward(rows, features=features, prior=2),
        estimate_reward([(np.array(a), np.array(b), *rest) for a, b, *rest in rows], features=features, prior=2),
        estimate_reward(numbered, episodes=table, features=features, prior=2),
        estimate_reward(numbered, features=totals, prior=2),
    ]
    expected = mode(rows, lambda _, *step: features(*step), 1, 2)
    assert all(fit.weights == pytest.approx(expected, abs=1e-5) for fit in fits)


def test_weights_that_the_answers_leave_open_are_named():
    def features(state, action, after):
        return {"state": state, "action": action, "twice": 2 * action, "never": 0}

    with pytest.warns(PrefoptWarning, match="do not determine"):
        fit = estimate_reward(logged(1)[1], features=features)
    assert fit.unconstrained == ("action", "twice", "never") and not fit.identified and fit.prior > 0


def test_repeats_do_not_leak_into_held_out_accuracy():
    rng = np.random.default_rng(0)
    noise = [(2 * k, 2 * k + 1, 1, 0) for k in range(100)]
    fit = estimate_reward(noise * 5, features=rng.normal(size=(200, 150)), prior=3)
    assert fit.held_out_accuracy < 0.65


def test_a_bad_row_is_named():
    rows = logged(2)[1]
    with pytest.raises(InputError, match="second episode of row 3"):
        estimate_reward([*rows[:3], (rows[3][0], [(0, 1, 2, 3)], 1, 0)], prior=1)


def test_a_long_log_is_fitted_as_precisely_as_a_short_one():
    rng = np.random.default_rng(4)
    totals = rng.normal(size=(80_000, 6)) * [1, 1, 1, 0.1, 5, 1]
    gaps = totals[::2] - totals[1::2]
    won = rng.random(len(gaps)) < 1 / (1 + np.exp(-gaps.sum(axis=1)))
    rows = np.column_stack([np.arange(len(totals)).reshape(-1, 2), won, ~won])
    weights = estimate_reward(rows, features=totals, prior=2).weights
    slope = (won - 1 / (1 + np.exp(-gaps @ weights))) @ gaps - weights / 4
    assert abs(slope).max() < 0.05
