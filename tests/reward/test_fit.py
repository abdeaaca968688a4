import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from prefopt import (
    InputError,
    Instance,
    PrefoptWarning,
    Preorder,
    check_utility,
    fit_reward,
    induced_policy,
    reward_model,
)
from prefopt.mdp.form import Form
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.utilities import check_ranks
from prefopt.reward import check
from prefopt.reward.table_design import TableDesign
from tests.mdps import one_state
from tests.orders import build, pareto
from tests.trajectories import CUBE, SIX, SQUARE, all_trajectories, random_trajectories, returns, rising, visits

pytestmark = pytest.mark.filterwarnings("ignore::prefopt.PrefoptWarning")
SEEDS = st.integers(0, 10**6)


@pytest.mark.parametrize("method", ["newton", "qp"])
@pytest.mark.parametrize(
    ("trajectories", "classes", "gap", "eta"),
    [
        (SQUARE, (0, 1, 2, 3), 1 / 3, 0),
        (SIX, (0, 4, 1, 2, 3, 5), 1 / 6, 0),
        (SIX, (0, 4, 1, 2, 3, 5), "1/5", 1 / 100),
        (CUBE, (0, 1, 2, 4, 3, 5, 6, 7), 1 / 9, 0),
        (CUBE, (0, 1, 2, 4, 3, 5, 6, 7), 1 / 8, 1 / 512),
        (CUBE, (0, 1, 2, 4, 3, 5, 6, 7), 1 / 7, 1 / 98),
        (SQUARE, (0, 3, 1, 2), 0.1, 121 / 400),
        (SQUARE, (0, 1, (2, 3)), 0.1, 1 / 400),
        (SQUARE, ((0, 3), (1, 2)), 0.1, 1),
    ],
)
def test_worked_examples(trajectories, classes, gap, eta, method):
    fit = fit_reward(rising(*classes), trajectories, min_gap=gap, method=method)
    assert (fit.eta, fit.lower) == pytest.approx((eta, eta), abs=1e-9)
    assert (fit.status, fit.offset.tolist()) == ("optimal", [0])


@pytest.mark.parametrize("method", ["newton", "qp"])
@settings(max_examples=40)
@given(seed=SEEDS, stationary=st.booleans(), share=st.sampled_from([1e-6, 0.01, 0.5, 1]))
def test_the_optimality_conditions_hold(method, seed, stationary, share):
    """The reward is the least-norm best fit to the utility, and no allowed utility lies downhill."""
    rng = np.random.default_rng(seed)
    steps = random_trajectories(rng, 25)
    scores = np.append(rng.integers(0, rng.integers(2, 30), 24), -1)
    levels, rank = np.unique(scores, return_inverse=True)
    gap = share / (len(levels) - 1)
    fit = fit_reward(Preorder.from_scores(scores[:, None]), steps, min_gap=gap, stationary=stationary, method=method)
    utility = fit.utility["u1"].to_numpy()
    by_level = np.bincount(rank, utility) / np.bincount(rank)
    assert by_level[rank] == pytest.approx(utility) and by_level[[0, -1]] == pytest.approx([0, 1])
    assert np.diff(by_level).min() >= gap - 1e-12

    residual = utility - returns(fit.reward, steps)[:, 0] - fit.offset
    assert residual @ residual == pytest.approx(fit.eta, abs=1e-12) and fit.eta - fit.lower < 1e-8
    assert abs(residual @ visits(steps, stationary)).max() < 1e-9 and abs(residual.sum()) < 1e-9
    slope, ends = np.bincount(rank, residual), [(0, 0), *[(0, 1)] * (len(levels) - 2), (1, 1)]
    steps_up = np.diff(np.eye(len(levels)), axis=0)
    steepest = linprog(slope, -steps_up, np.full(len(steps_up), -gap * (1 - 1e-12)), bounds=ends)
    assert steepest.fun >= slope @ by_level - 1e-6


def test_the_matrix_is_singular_and_the_least_norm_reward_is_taken():
    matrix, utility = visits(CUBE), np.arange(8.0) ** 2
    assert (
        TableDesign(Trajectories.from_array(CUBE, 8), Form()).basis.shape[1]
        == np.linalg.matrix_rank(matrix)
        == 3 * (2 - 1) + 1
    )
    fit = fit_reward(rising(*range(8)), CUBE, utility=utility)
    assert fit.reward.ravel() == pytest.approx(np.linalg.pinv(matrix) @ utility)
    assert (fit.min_gap, fit.realizer_source) == (None, "utility")


def test_a_stationary_reward_needs_its_offset():
    steps = np.where(np.tri(3, dtype=bool)[..., None], np.zeros((3, 3, 2), dtype=int), -1)
    fit = fit_reward(rising(2, 1, 0), steps, stationary=True, min_gap=0.5)
    assert (fit.eta, *fit.reward.ravel(), *fit.offset) == pytest.approx((0, -0.5, -0.5, -0.5, 1.5))


def test_the_realizer_matters():
    order = build(4, [(2, 1)])
    assert fit_reward(order, SQUARE, min_gap=0.1, realizer="width").eta >= 121 / 400 - 1e-9
    assert fit_reward(order, SQUARE, min_gap=0.1, realizer=[(3, 2, 1, 0), (0, 2, 1, 3)]).eta < 1e-12
    fit = fit_reward(order, SQUARE)
    assert (fit.eta < 1e-12, fit.objectives, fit.realizer_source) == (True, 2, "markov")


@settings(max_examples=30)
@given(SEEDS, st.integers(1, 3), st.sampled_from([3, 1000]), st.booleans())
def test_an_order_that_a_reward_made_comes_back(seed, objectives, top, stationary):
    rng = np.random.default_rng(seed)
    steps = random_trajectories(rng, 20)
    reward = rng.integers(0, top, (1 if stationary else 3, 2, 2, objectives))
    truth = returns(np.broadcast_to(reward, (3, 2, 2, objectives)), steps)
    fit = fit_reward(Preorder.from_scores(truth), steps, stationary=stationary)
    assert fit.eta < 1e-18 and fit.objectives <= objectives and fit.rank_agreement == 1
    assert (pareto(returns(fit.reward, steps), 1e-9) == pareto(truth)).all()


def test_local_search_beats_the_minimum_realizer_that_it_starts_from():
    rng, steps = np.random.default_rng(0), all_trajectories(3, 3)
    worth = returns(rng.random((3, 1, 3)), steps) + 0.2 * rng.standard_normal(27)
    order = build(27, [(a, b) for a, b in rng.integers(0, 27, (90, 2)).tolist() if worth[a] > worth[b]])
    searched, plain = fit_reward(order, steps), fit_reward(order, steps, realizer="minimum")
    assert (searched.realizer_source, searched.objectives) == ("search", plain.objectives)
    assert searched.eta < 0.8 * plain.eta and check_utility(order, searched.utility) and not searched.constant


def test_a_constant_fit_says_so():
    with pytest.warns(PrefoptWarning, match="same return"):
        fit = fit_reward(rising((0, 3), (1, 2)), SQUARE)
    assert (fit.constant, fit.wrong_count, fit.wrong[0].found) == (True, 4, "tied")
    assert fit_reward(rising((0, 1, 2, 3)), SQUARE).eta == 0


def test_what_the_trajectories_leave_open_is_reported():
    fit = fit_reward(rising(0, 1, 2), [[(0, 0)], [(0, 0)], [(0, 1)]], states=2)
    assert (fit.indistinguishable, fit.unvisited.tolist()) == (((0, 1),), [[0, 1, 0], [0, 1, 1]])
    assert fit.to_frame().visited.tolist() == [True, True, False, False]


@given(SEEDS)
def test_the_fast_count_of_wrong_pairs_matches_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    order, ranks = Preorder.from_scores(rng.integers(0, 9, (30, 1))), rng.integers(0, rng.integers(1, 9), (30, 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(check, "_QUADRATIC_ITEMS", 0)
        fast = check.wrong_pairs(order, ranks)
    assert fast.count == check_ranks(order, ranks, 0).count
    assert fast.wrong and all(pair.expected != pair.found for pair in fast.wrong)


def test_the_induced_policy_is_judged():
    for scores, optimal in (([0, 1, 2, 3], True), ([0, 8, 7, 1, 2, 3, 4, 5, 6], False)):
        mdp = one_state(round(len(scores) ** 0.5), 2)
        instance = Instance.from_utility(mdp, dict(enumerate(scores)), trajectories=dict(enumerate(mdp.trajectories())))
        assert induced_policy(instance, fit_reward(instance.order, instance.trajectory_array())).optimal is optimal


def test_bounds_on_the_reward_as_side_constraints():
    formulation = reward_model(rising(0, 1, 2, 3), SQUARE, min_gap=1 / 3)
    formulation.model.box = pyo.ConstraintList()
    for entry in formulation.rewards():
        formulation.model.box.add((0, entry, 0.25))
    assert formulation.solve().status == "optimal"
    fit = formulation.decode()
    assert fit.reward.min() > -1e-6 and fit.reward.max() < 0.25 + 1e-6
    assert fit.eta == pytest.approx(2 / 16 + 2 / 36, abs=1e-6)


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_the_written_program_has_the_same_optimum(tmp_path, suffix):
    formulation = reward_model(rising(0, 3, 1, 2), SQUARE, min_gap=0.1)
    formulation.write(tmp_path / f"model.{suffix}")
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(tmp_path / f"model.{suffix}"))
    highs.run()
    assert highs.getObjectiveValue() / formulation.scale**2 == pytest.approx(121 / 400, abs=1e-5)


@pytest.mark.parametrize("method", ["newton", "qp"])
def test_no_time_still_gives_bounds(method):
    order = Preorder.from_scores(np.random.default_rng(0).random((256, 1)))
    hurried, best = (
        fit_reward(order, all_trajectories(4, 4), min_gap=1e-4, method=method, time_limit=t) for t in (0, 60)
    )
    assert (hurried.status, hurried.stopped) == ("feasible", "time_limit")
    assert hurried.lower <= best.eta < hurried.eta


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_gap": 0.34}, "largest allowed is 1/3"),
        ({"min_gap": 0}, "above 0"),
        ({"realizer": [(0, 1, 2, 3)]}, "before the better"),
        ({"realizer": [(3, 2, 1, 0)]}, "no realizer"),
        ({"realizer": "best"}, "'width'"),
        ({"utility": [0, 1, 2, 3], "min_gap": 0.1}, "closed form"),
        ({"actions": 1}, "at least 2"),
        ({"trajectories": SQUARE[:3]}, "3 trajectories for 4"),
        ({"trajectories": SQUARE * 1.0}, "integers"),
        ({"trajectories": SQUARE - np.array([[1], [0]])}, "negative"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises(InputError, match=words):
        fit_reward(build(4, [(2, 1)]), **{"trajectories": SQUARE} | options)
