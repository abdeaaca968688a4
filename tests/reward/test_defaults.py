import dataclasses
import itertools

import numpy as np
import pytest

from prefopt import Preorder, fit_reward, limits
from prefopt.backends.run import Run
from prefopt.mdp.form import Form
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.preorder import quotient_of
from prefopt.reward.fit.realizer_search import improved_realizer
from prefopt.reward.table_design import TableDesign


def planted(actions, horizon, objectives, levels, seed=0):
    choices = np.array(list(itertools.product(range(actions), repeat=horizon)))
    reward = np.random.default_rng(seed).integers(0, levels, (horizon, actions, objectives))
    return np.stack([0 * choices, choices], axis=-1), reward[np.arange(horizon), choices].sum(axis=1)


@pytest.fixture
def no_matrix(monkeypatch):
    monkeypatch.setattr(limits, "MATRIX_CLASSES", dataclasses.replace(limits.MATRIX_CLASSES, most=1000))


@pytest.mark.parametrize("seed", range(6))
def test_an_exact_fit_by_qp_keeps_its_ties(seed):
    steps, scores = planted(3, 3, 2, 3, seed)
    assert fit_reward(Preorder.from_scores(scores), steps, method="qp").wrong_count == 0


@pytest.mark.parametrize("objectives", [2, 3])
def test_markov_scores_too_many_to_compare_are_fitted_exactly(no_matrix, objectives):
    steps, scores = planted(6, 4, objectives, 1000)
    fit = fit_reward(Preorder.from_scores(scores), steps)
    assert (fit.realizer_source, fit.objectives) == ("markov", objectives) and fit.eta < 1e-20
    returns = fit.returns.to_numpy()
    assert ((returns[:, None] >= returns - 1e-12).all(axis=2) == (scores[:, None] >= scores).all(axis=2)).all()


def test_other_scores_too_many_to_compare_are_their_own_realizer(no_matrix):
    steps, _ = planted(6, 4, 2, 2)
    scores = np.random.default_rng(0).random((len(steps), 2))
    fit = fit_reward(Preorder.from_scores(scores), steps)
    assert fit.status == "optimal"
    assert (fit.utility.to_numpy().argsort(axis=0) == scores.argsort(axis=0)).all()


def test_no_time_limit_reaches_every_step_of_the_search():
    steps, _ = planted(2, 3, 2, 2)
    fit = fit_reward(Preorder.from_scores(np.random.default_rng(0).random((8, 2))), steps, time_limit=None)
    assert (fit.realizer_source, fit.stopped) == ("search", "finished")


def test_the_search_builds_nothing_once_time_is_up(no_matrix):
    steps, scores = planted(6, 4, 2, 1000)
    quotient = quotient_of(Preorder.from_scores(scores))
    start = np.array(quotient.poset.criterion_extensions())
    found = improved_realizer(
        TableDesign(Trajectories.from_array(steps, len(steps)), Form()), quotient, start, 1e-4, Run(0)
    )
    assert (found == start).all()
