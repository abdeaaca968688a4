"""Orders that a reward represents only by a hair. Floating point may leave them undecided, but must not deny them."""

import numpy as np
import pytest

from prefopt import InputError, Preorder, fit_reward, markov_dimension, solve, verify
from prefopt.mdp.form import Form
from prefopt.reward.check import is_conflict
from prefopt.reward.designs import Designs


def ranked(scores):
    return Preorder.from_scores(np.asarray(scores)[:, None])


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_order_with_a_margin_below_the_tolerance_gets_its_reward(seed):
    rng = np.random.default_rng(seed)
    features, weights = rng.normal(size=(12, 3)), np.array([1.0, -2.0, 0.5])
    # Three neighbours that differ in all directions, and by next to nothing in their returns.
    features[1:4] -= np.outer(features[1:4] @ weights - features[0] @ weights - [2e-10, 4e-10, 6e-10], [1, 0, 0])
    features[3] = 3 * features[0] - features[1] - features[2] + [2e-9, 0, 0]
    features[4] = features[0] + 2 * (features[1] - features[2])
    order = ranked(features @ weights)
    result = markov_dimension(order, features=features)
    assert result.representable and result.exact and result.margin < 1e-9
    assert (np.argsort(features @ result.weights[:, 0]) == np.argsort(features @ weights)).all()


@pytest.mark.parametrize("column", [[0.25, 0.5, 1e9], [1 / 3, 2 / 3, 1e12]])
def test_an_outlier_does_not_make_the_other_rows_alike(column):
    order, features = ranked([0, 1, 2]), np.array(column)[:, None]
    assert markov_dimension(order, features=features).consistent is not False
    assert not is_conflict(order, Designs(order, None, Form(features)).asked, [(1, ">", 0, 1)], exact=False)


def test_features_that_differ_by_rounding_are_still_alike():
    result = markov_dimension(ranked([0, 1, 2]), features=np.array([[0.3], [0.1 + 0.2], [1.0]]))
    assert (result.consistent, result.exact) == (False, False)


def test_typed_features_are_not_taken_for_rounding_after_a_long_discount():
    episodes = [[(0, 0, 0)] * 45 + [(0, action, 0)] for action in (0, 1)] + [[(0, 1, 0)] * 46]
    result = markov_dimension(ranked([0, 1, 2]), episodes, features=lambda s, a, t: [0.25 + a / 2], discount=0.5)
    assert result.consistent is not False


@pytest.mark.parametrize("wait", [25, 80])
def test_the_fit_sees_entries_that_are_only_visited_late(wait):
    episodes = [[(0, 0)] * wait + [(1, action)] for action in range(3)] + [[(0, 1)] * wait + [(1, 0)]]
    fit = fit_reward(ranked([0, 2, 1, 3]), episodes, stationary=True, discount=0.5, min_gap=0.1)
    assert fit.eta < 1e-12 and fit.kept == 1


def test_a_fit_that_misses_a_known_exact_reward_proves_no_bound():
    common, scores = np.random.default_rng(0).normal(size=(2, 8))
    fit = fit_reward(ranked(scores), features=np.column_stack([common, common + 1e-7 * scores]))
    assert fit.realizer_source == "markov" and fit.lower == 0
    assert (fit.status.value == "optimal") == (fit.eta < 1e-12)


def test_huge_multipliers_prove_no_false_bound():
    order = Preorder.from_pairs([("a", "b"), ("b", "c"), ("c", "d"), ("a", "e")])
    features = np.array([[0], [3], [1], [2], [5]])
    record = solve(order, features=features, unknown="free", min_gap="1/3").to_dict()
    assert verify(order, record).verified
    fit = fit_reward(order, features=features, unknown="free", min_gap="1/3")
    (gaps,), residual = fit._allowed, (fit.utility - fit.returns).to_numpy()[:, 0]
    on_path = np.isin(gaps.edges[:, 1], np.flatnonzero(gaps.depth > 1)) | np.isin(gaps.edges[:, 1], gaps.edges[:, 0])
    wider = type(gaps)(gaps.quotient, gaps.demands, np.nextafter(1 / 3, 1) + 1e-16)
    for size in np.geomspace(1e15, 1e30, 20):
        assert wider.lower_bound(fit._design, residual, size * on_path) <= fit.eta


def test_the_dual_keeps_the_same_share_of_what_was_stated():
    order = Preorder.from_pairs([(0, 2), (1, 2), (3, 4)], ties=[(0, 1)], items=range(5))
    features = np.array([[4], [4], [0], [1], [2]])
    fit, mirrored = (fit_reward(each, features=features, unknown="free") for each in (order, order.dual()))
    assert fit.kept == mirrored.kept == pytest.approx(2 / 3)


@pytest.mark.parametrize("seed", range(5))
def test_a_large_constant_in_the_features_breaks_no_tie(seed):
    features = np.array(list(np.ndindex(3, 3, 2))) @ np.random.default_rng(seed).integers(-3, 4, (3, 3))
    fit = fit_reward(ranked(features @ [1, 2, -1]), features=features + 10**9)
    assert fit.wrong_count == 0


def test_whole_numbers_that_floats_cannot_tell_apart_are_refused():
    with pytest.raises(InputError, match="Subtract a constant"):
        fit_reward(ranked([0, 1, 2]), features=np.arange(3)[:, None] + 10**17)
