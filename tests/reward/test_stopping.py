"""Large fits and eliminations give up when their run ends, and what they return is still true."""

import numpy as np
import pytest

from prefopt import Preorder, check_utility, fit_reward, markov_dimension, reward_model
from prefopt.backends.run import Expired, Run
from prefopt.reward.markov.elimination import independent_columns, null_vectors


def episodes(count, stages, actions):
    rng = np.random.default_rng(0)
    moves = rng.integers(0, actions, (count, stages))
    returns = rng.integers(0, 30, (stages, actions))[np.arange(stages), moves].sum(axis=1)
    return Preorder.from_scores(returns[:, None]), np.stack([0 * moves, moves], axis=2), returns


def test_a_large_elimination_is_exact_or_stopped():
    rng = np.random.default_rng(0)
    matrix = rng.integers(-2, 3, (110, 104))
    matrix[:, 5], matrix[:, 103] = 2 * matrix[:, 0], matrix[:, 1] - matrix[:, 2]
    assert independent_columns(matrix, Run()) == [column for column in range(103) if column != 5]
    kernel = null_vectors(matrix, Run())
    assert np.linalg.matrix_rank(kernel.astype(float)) == 2 and not (matrix @ kernel.T).any()
    with pytest.raises(Expired):
        null_vectors(matrix, Run(0))


def test_markov_leaves_a_large_question_open_at_its_limit():
    result = markov_dimension(*episodes(700, 100, 10)[:2], time_limit=0)
    assert (result.consistent, result.stopped) == (None, "time_limit")


@pytest.mark.parametrize("form", ["newton", "qp", "utility"])
def test_a_large_fit_out_of_time_is_feasible_and_useful(form):
    order, steps, returns = episodes(2000, 30, 50)
    options = {"utility": returns} if form == "utility" else {"method": form, "min_gap": 1e-4}
    fit = fit_reward(order, steps, time_limit=0, **options)
    assert (fit.status, fit.stopped, fit.lower) == ("feasible", "time_limit", 0)
    earned = fit.reward[np.arange(30), 0, steps[..., 1], 0].sum(axis=1) + fit.offset
    assert fit.eta == pytest.approx(((fit.utility.to_numpy()[:, 0] - earned) ** 2).sum())
    assert check_utility(order, fit.utility) and np.corrcoef(earned, returns)[0, 1] > 0.95


@pytest.mark.parametrize("gap", [1e-12, 1e-16, 1e-18, 1e-300])
def test_a_gap_too_fine_for_floats_still_gives_a_compatible_utility(gap):
    steps = [[(0, a), (0, b), (0, c)] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    order = Preorder.from_rankings([[2, 5, 1, 7, 3, 0, 6, 4]], items=range(8))
    formulation = reward_model(order, steps, min_gap=gap)
    formulation.solve()
    coarse = fit_reward(order, steps, min_gap=1e-9)
    for fit in (fit_reward(order, steps, min_gap=gap), formulation.decode()):
        assert fit.status == "optimal" and check_utility(order, fit.utility)
        assert fit.eta == pytest.approx(coarse.eta, abs=1e-4)
