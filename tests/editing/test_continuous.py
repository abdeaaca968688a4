"""The optimality LP and the reward QP, under random edits, against second formulations."""

import itertools
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from prefopt import (
    MDP,
    InputError,
    Instance,
    Policy,
    PrefoptWarning,
    Preorder,
    fit_reward,
    optimality_model,
    reward_model,
)
from tests import orders
from tests.editing.tools import aim, needs, on, optimum_of_file, require, weighted
from tests.mdps import deterministic_policies, random_distribution, random_policy, upsets
from tests.trajectories import CUBE, SQUARE, rising, visits

SEEDS = st.integers(0, 10**6)


def check_policy(seed, solver=None):
    """A stochastic policy is a mixture of deterministic ones, and dominates when it leads on every up-set."""
    rng = np.random.default_rng(seed)
    moves = [[random_distribution(rng, 2, 4) for _ in range(2)] for _ in range(2)]
    mdp = MDP.from_arrays(np.array(moves), [1, 0], 2)
    named = dict(enumerate(mdp.trajectories()))
    pairs = [pair for pair in itertools.combinations(rng.permutation(len(named)).tolist(), 2) if rng.random() < 0.5]
    instance = Instance(mdp, Preorder.from_pairs(pairs, items=named), trajectories=named)

    def masses(policy):
        return np.array([instance.distribution(policy)[item] for item in named], dtype=float)

    given_policy, sets = random_policy(mdp, seed), upsets(orders.at_least(named, pairs))
    corners = np.array([masses(policy) for policy in deterministic_policies(mdp)]).T
    formulation = optimality_model(instance, given_policy)
    terms = [formulation.probability(item) for item in named]
    row, gain = rng.choice([-2, -1, 1, 2], (2, len(named)))
    most = row @ masses(given_policy) + rng.uniform(-0.3, 0.3)
    require(formulation, weighted(row, terms) <= most)
    aim(formulation, weighted(gain, terms), maximise=True)
    rows, sides = np.vstack([-1.0 * sets, row]), np.append(-1.0 * sets @ masses(given_policy), most)
    best = linprog(-gain @ corners, rows @ corners, sides, np.ones((1, corners.shape[1])), [1])

    outcome = formulation.solve(solver=solver, threads=1)
    assert outcome.status == ("optimal" if best.success else "infeasible")
    if best.success:
        found = masses(formulation.decode())
        assert (outcome.objective, gain @ found) == pytest.approx((-best.fun, -best.fun), abs=1e-5)
        assert (rows @ found <= sides + 1e-5).all()


def total_order(rng, size):
    ranked = rng.permutation(size).tolist()
    return ranked, rising(*ranked)


def least_error(ranked, steps, gap, restrict):
    """The QP as the paper states it. `restrict` gives further constraints on the reward and the utility."""
    reward, offset, utility = cp.Variable(visits(steps).shape[1]), cp.Variable(), cp.Variable(len(steps))
    ladder = [utility[ranked[0]] == 0, utility[ranked[-1]] == 1, cp.diff(utility[ranked]) >= gap]
    error = cp.sum_squares(utility - visits(steps) @ reward - offset)
    return cp.Problem(cp.Minimize(error), ladder + restrict(reward, utility)).solve(solver="CLARABEL")


def entries(formulation, steps):
    return [formulation.reward(stage, 0, action) for stage, action in np.ndindex(steps.shape[1], 2)]


def check_reward(seed, solver=None):
    rng = np.random.default_rng(seed)
    ranked, order = total_order(rng, 8)
    formulation = reward_model(order, CUBE, min_gap=0.05)
    row, most, floor = rng.choice([-2, -1, 1, 2], 6), rng.uniform(-1, 1), rng.uniform(0.2, 0.9)
    require(formulation, weighted(row, entries(formulation, CUBE)) <= most)
    for entry in formulation.rewards():
        entry.bounds = -0.2, 0.2
    require(formulation, formulation.utility(ranked[3]) >= floor)
    least = least_error(ranked, CUBE, 0.05, lambda r, u: [row @ r <= most, cp.abs(r) <= 0.2, u[ranked[3]] >= floor])

    outcome = formulation.solve(solver=solver, threads=1)
    assert outcome.status == ("optimal" if np.isfinite(least) else "infeasible")
    if outcome.solved:
        fit = formulation.decode()
        assert fit.status == "optimal" and (fit.eta, outcome.objective) == pytest.approx((least, least), abs=1e-5)
        assert row @ fit.reward.ravel() <= most + 1e-5 and abs(fit.reward).max() <= 0.2 + 1e-5


@settings(max_examples=20)
@given(SEEDS)
def test_an_edited_optimality_model_agrees_with_mixtures_of_all_policies(seed):
    check_policy(seed)


@on("glpk", "cbc", "scip")
def test_other_solvers_find_the_same_policies(solver):
    for seed in range(4):
        check_policy(seed, solver)


@settings(max_examples=15)
@given(SEEDS)
def test_an_edited_reward_model_agrees_with_cvxpy(seed):
    check_reward(seed)


@settings(max_examples=5)
@given(SEEDS)
def test_another_objective_proves_nothing_about_the_error(seed):
    rng = np.random.default_rng(seed)
    ranked, order = total_order(rng, 8)
    formulation, rank = reward_model(order, CUBE, min_gap=0.05), int(rng.integers(1, 7))
    aim(formulation, formulation.utility(ranked[rank]) - sum(r**2 for r in formulation.rewards()), maximise=True)
    assert formulation.solve(threads=1).objective == pytest.approx(1 - 0.05 * (7 - rank))
    fit = formulation.decode()
    assert fit.status == "feasible" and fit.lower <= least_error(ranked, CUBE, 0.05, lambda r, u: []) + 1e-7 < fit.eta


def sparse_reward_model():
    """At most one entry may differ from 0."""
    formulation = reward_model(rising(0, 2, 1, 3), SQUARE, min_gap=0.1)
    formulation.model.on = pyo.Var(range(4), domain=pyo.Binary)
    for flag, entry in zip(formulation.model.on.values(), entries(formulation, SQUARE), strict=True):
        require(formulation, entry <= 2 * flag)
        require(formulation, entry >= -2 * flag)
    require(formulation, sum(formulation.model.on.values()) <= 1)
    return formulation


@needs("scip")
def test_scip_solves_a_mixed_integer_qp(tmp_path):
    formulation = sparse_reward_model()
    least = min(least_error([0, 2, 1, 3], SQUARE, 0.1, lambda r, u, k=k: [r[np.arange(4) != k] == 0]) for k in range(4))
    assert formulation.solve(solver="scip").objective == pytest.approx(least, abs=1e-5) and least > 1e-3
    assert np.count_nonzero(formulation.decode().reward.round(5)) == 1
    for suffix in ("lp", "mps"):
        formulation.write(path := tmp_path / f"model.{suffix}")
        assert optimum_of_file("scip", path) == pytest.approx(least, abs=1e-5)


def test_highs_refuses_a_binary_in_the_qp_by_name():
    with pytest.raises(InputError, match=r"HiGHS cannot take integer variables together .*'on\[0\]'.*'scip'"):
        sparse_reward_model().solve()


@on("highs", "scip")
def test_the_qp_has_one_optimum_directly_and_from_its_files(solver, tmp_path):
    """Its rewards are free and its objective singular, which SCIP can bound only as a sum of squares."""
    order = rising(2, 1, 3, 0)
    formulation, eta = reward_model(order, SQUARE, min_gap=0.1), fit_reward(order, SQUARE, min_gap=0.1).eta
    outcome = formulation.solve(solver=solver, time_limit=20)
    assert (outcome.status, outcome.objective) == ("optimal", pytest.approx(eta, abs=1e-5))
    for suffix in ("lp", "mps"):
        formulation.write(path := tmp_path / f"model.{suffix}")
        assert optimum_of_file(solver, path) == pytest.approx(eta, abs=1e-5)


def gamble(chance):
    """Staying is worst. The risky action is best, but for its chance of a crash."""
    ends = ["great", "fine", "crash", "home"]
    moves = {("s", "stay"): {"home": 1}, ("s", "safe"): {"fine": 1}}
    moves["s", "risky"] = {"great": 1 - chance, "crash": chance}
    mdp = MDP(["s", *ends], ["stay", "safe", "risky"], 1, initial={"s": 1}, transitions=moves, terminal=ends)
    instance = Instance(mdp, Preorder.from_pairs(itertools.pairwise(ends)), outcomes={end: [end] for end in ends})
    return optimality_model(instance, Policy({"s": "stay"}))


@on("highs", "glpk", "cbc", "scip")
@pytest.mark.parametrize(("exponent", "share"), [(6, 0), (10, 0), (13, 0.25)])
def test_a_limit_on_a_rare_outcome_holds(solver, exponent, share, tmp_path):
    formulation = gamble(Fraction(1, 10**exponent))
    require(formulation, formulation.probability("crash") <= share * 10.0**-exponent)
    assert formulation.solve(solver=solver).objective == pytest.approx(2 + share)
    assert formulation.decode().actions("s").get("risky", 0) == pytest.approx(share)
    for suffix, sign in (("lp", 1), ("mps", -1)):
        formulation.write(path := tmp_path / f"model.{suffix}")
        assert optimum_of_file(solver, path) == pytest.approx(sign * (2 + share))


def detour(exponent):
    """The risky action rarely leads to a second decision. There, the best action fails half the time."""
    chance, ends = Fraction(1, 10**exponent), ["great", "fine", "crash", "home"]
    moves = {("s", "stay"): {"home": 1}, ("s", "safe"): {"fine": 1}, ("s", "risky"): {"great": 1 - chance, "t": chance}}
    moves |= {("t", "stay"): {"home": 1}, ("t", "safe"): {"crash": "1/2", "great": "1/2"}, ("t", "risky"): {"crash": 1}}
    mdp = MDP(["s", "t", *ends], ["stay", "safe", "risky"], 2, initial={"s": 1}, transitions=moves, terminal=ends)
    instance = Instance(mdp, Preorder.from_rankings([ends]), outcomes={end: [end] for end in ends})
    formulation = optimality_model(instance, Policy({"s": "stay", "t": "stay"}))
    require(formulation, formulation.probability("crash") + formulation.probability("home") <= float(chance) / 4)
    return formulation


@pytest.mark.parametrize("exponent", [7, 13])
def test_a_limit_holds_past_a_rare_decision(exponent):
    formulation = detour(exponent)
    assert formulation.solve().objective == pytest.approx(2.5)
    assert formulation.decode().actions("s") == pytest.approx({"safe": 0.5, "risky": 0.5})


@on("highs", "glpk", "cbc", "scip")
def test_a_file_keeps_a_rare_decision(solver, tmp_path):
    detour(7).write(path := tmp_path / "model.lp")
    assert optimum_of_file(solver, path) == pytest.approx(2.5) and "_times_1e7" in path.read_text()


@pytest.mark.parametrize(("at_the_start", "later"), [([-7.5e-11, 0, 1], [0, 1e-10, 0]), ([0, 0, 1], [0, 0, 0])])
def test_noise_cannot_hide_a_rare_outcome(at_the_start, later):
    """Always taking the risk breaks the limit, whether a negative chance offsets it or its mass goes missing."""
    formulation = detour(10)
    for variable, value in zip(formulation.model.play.values(), at_the_start + later, strict=True):
        variable.set_value(value, skip_validation=True)
    formulation.model.lift.set_values(dict.fromkeys(formulation.model.lift, 1))
    with pytest.raises(InputError, match="is missed by"):
        formulation.decode()


@needs("cbc")
def test_another_solver_warns_of_terms_that_it_may_not_see():
    with pytest.warns(PrefoptWarning, match="'cbc' may miss the optimum"):
        detour(10).solve(solver="cbc")


@needs("glpk")
def test_glpk_reports_an_infeasible_linear_program():
    for options in (None, {"nopresol": ""}):
        formulation = gamble(Fraction(1, 10))
        require(formulation, formulation.probability("crash") >= 0.5)
        assert formulation.solve(solver="glpk", options=options).status == "infeasible"


@on("highs", "glpk", "cbc")
def test_duals_are_in_the_users_units(solver):
    """A policy that takes the risk with chance p gains 2 + 0.8·p, and crashes with chance p/10."""
    formulation = gamble(Fraction(1, 10))
    cap = require(formulation, formulation.probability("crash") <= 0.05)
    assert formulation.solve(solver=solver).objective == pytest.approx(2.4)
    assert formulation.dual(cap) == formulation.model.dual[cap] == pytest.approx(8)
    assert formulation.dual_utility() == pytest.approx({"great": 3, "fine": 2, "crash": 1, "home": 0})
    assert pyo.value(formulation.visits("s", "risky")) == pytest.approx(0.5)
    assert pyo.value(formulation.lift("fine", "great")) == pytest.approx(0.45)


def test_a_dual_of_the_qp_is_the_slope_of_its_error():
    def solved(most):
        formulation = reward_model(rising(0, 1, 2, 3), SQUARE, min_gap=0.1)
        cap = require(formulation, formulation.reward(0, 0, 1) - formulation.reward(0, 0, 0) <= most)
        return formulation.solve().objective, formulation.dual(cap)

    slope = (solved(0.21)[0] - solved(0.19)[0]) / 0.02
    assert solved(0.2)[1] == pytest.approx(slope, abs=1e-5) and slope < -0.1


def test_solutions_of_a_linear_program_are_its_optimal_corners():
    formulation = gamble(Fraction(1, 2))
    assert [list(policy.actions("s")) for policy in gamble(Fraction(1, 10)).solutions()] == [["risky"]]
    assert sorted(list(policy.actions("s")) for policy in formulation.solutions()) == [["risky"], ["safe"]]


@needs("scip")
def test_scip_does_not_drift_where_the_error_is_flat():
    order = Preorder.from_scores(np.random.default_rng(2).integers(0, 8, (8, 1)))
    formulation = reward_model(order, CUBE)
    assert formulation.solve(solver="scip").objective == pytest.approx(fit_reward(order, CUBE).eta, abs=1e-5)
    assert abs(formulation.decode().reward).max() < 100
