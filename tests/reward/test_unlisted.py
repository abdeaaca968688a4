"""Rewards for an instance with a monitor, against the same instance with every trajectory listed."""

import itertools
import math
from collections import Counter

import numpy as np
import pyomo.environ as pyo
import pytest

from prefopt import (
    MDP,
    InputError,
    Instance,
    LimitError,
    Preorder,
    Reward,
    fit_reward,
    frontier_loss,
    induced_policy,
    markov_dimension,
    markov_model,
    reward_model,
)
from prefopt.backends.run import Expired
from prefopt.mdp.dynamics import with_last_state
from tests.mdps import one_state, random_mdp

pytestmark = pytest.mark.filterwarnings("ignore::prefopt.PrefoptWarning")


def features(state, action, after):
    return {"first": action == 0, "arrives": after == 2, "far": 1000.5 * (state == 1), "step": 1}


FORMS = [
    {},
    {"stationary": True},
    {"next_state": True},
    {"stationary": True, "next_state": True},
    {"stationary": True, "discount": "1/2"},
    {"stationary": True, "next_state": True, "discount": 0.9},
    {"features": features},
    {"features": features, "discount": "2/3"},
]
# Each is (start, step, outcome).
MONITORS = {
    "last state": (0, lambda *_: 0, lambda _, state: state),
    "count": (0, lambda count, state, action, after: count + action, lambda count, _: count),
    "capped": (0, lambda count, state, action, after: min(count + (after == 1), 2), lambda count, _: count),
    "two counts": (
        (0, 0),
        lambda own, _, action, after: (own[0] + 1 - action, own[1] + (after == 2)),
        lambda own, _: own,
    ),
    "trade": (0, lambda count, state, action, after: count + action, lambda count, state: (count % 3, int(state == 0))),
}
CASES = list(itertools.product(MONITORS, range(len(FORMS))))


def outcome_of(monitor, steps):
    memory, step, outcome = monitor
    for (state, action), (after, *_) in itertools.pairwise(steps):
        memory = step(memory, state, action, after)
    return outcome(memory, steps[-1][0])


def twins(name, form):
    """An instance with a monitor, the same preferences over listed trajectories, and each one's outcome."""
    seed = 8 * list(MONITORS).index(name) + form
    mdp = random_mdp(seed, 3, 2, 3, terminal=[2] if seed % 3 else [])
    if mdp.terminal.issuperset(mdp.initial):
        mdp = random_mdp(seed, 3, 2, 3)
    named = dict(enumerate(with_last_state(mdp).trajectories()))
    outcomes = {item: outcome_of(MONITORS[name], steps) for item, steps in named.items()}
    listed = Instance.from_utility(mdp, outcomes, trajectories=named)
    return Instance.from_monitor(mdp, *MONITORS[name]), listed, outcomes


def returns_of(result, instance):
    """By paying each step of each listed trajectory."""
    reward = result._on(instance.mdp)
    return np.array(
        [
            sum(
                (
                    float(reward.discount) ** stage * np.ravel(reward(*step, following[0], stage=stage + 1))
                    for stage, (step, following) in enumerate(itertools.pairwise(steps))
                ),
                np.zeros(reward.objectives),
            )
            for steps in instance.trajectories.values()
        ],
        dtype=float,
    )


def lake(horizon):
    """A corridor whose every move may slip. It ends in a hole at 0 or the goal at 4."""
    moves = {(s, a): {s + a: "2/3", s - a: "1/3"} for s in (1, 2, 3) for a in (-1, 1)}
    moves |= {(s, 0): {s: 1} for s in (1, 2, 3)}
    mdp = MDP(range(5), [-1, 0, 1], horizon, initial={2: 1}, transitions=moves, terminal=[0, 4])
    return Instance.from_monitor(mdp, 0, lambda *_: 0, lambda _, state: {0: 0, 4: 2}.get(state, 1))


@pytest.mark.parametrize(("name", "form"), CASES)
def test_the_markov_dimension_is_that_of_the_listed_trajectories(name, form):
    tracked, listed, outcomes = twins(name, form)
    found, expected = markov_dimension(tracked, **FORMS[form]), markov_dimension(listed, **FORMS[form])
    for field in ("consistent", "representable", "lower", "upper", "richer", "names"):
        assert getattr(found, field) == getattr(expected, field), field
    assert found.representable is not None
    assert found.margin == pytest.approx(expected.margin, abs=1e-6)
    if found.representable:
        returns = returns_of(found, listed).round(9)
        assert Preorder.from_scores(returns) == listed.order
    item_of = {steps: item for item, steps in listed.trajectories.items()}
    assert all(outcomes[item_of[each.steps]] == each.outcome for each in found.trajectories.values())
    assert bool(found.trajectories) == (not found.representable)
    if found.witness and form == 1:
        visits = Counter()
        for first, relation, second, weight in found.witness:
            one, other = found.trajectories[first].steps, found.trajectories[second].steps
            meaning = {">": "better", "=": "tied", "?": "incomparable"}[relation]
            assert listed.order.compare(item_of[one], item_of[other]) == meaning
            visits.update(one[:-1] * weight)
            visits.subtract(other[:-1] * weight)
        assert not any(visits.values())


@pytest.mark.parametrize(("name", "form"), CASES)
def test_the_fit_is_that_of_the_listed_trajectories(name, form):
    tracked, listed, outcomes = twins(name, form)
    fit = fit_reward(tracked, min_gap=0.02, realizer="width", **FORMS[form])
    example = {outcome: item for item, outcome in outcomes.items()}
    realizer = [
        [example[outcome] for outcome in own.sort_values(ascending=False).index] for _, own in fit.utility.items()
    ]
    expected = fit_reward(listed, min_gap=0.02, realizer=realizer, **FORMS[form])
    assert fit.status == "optimal"
    assert fit.trajectory_count == len(outcomes)
    assert (fit.eta, fit.mean_error) == pytest.approx((expected.eta, expected.mean_error), rel=1e-6, abs=1e-8)
    assert fit.lower <= expected.eta + 1e-9

    returns, row_of = returns_of(fit, listed) + fit.offset, {item: row for row, item in enumerate(fit.order.items)}
    rows = np.array([row_of[outcome] for outcome in outcomes.values()])
    assert ((returns - fit.utility.to_numpy()[rows]) ** 2).sum() == pytest.approx(fit.eta, abs=1e-9)
    groups = [returns[rows == row] for row in range(len(row_of))]
    for table, summary in ((fit.lowest, np.min), (fit.returns, np.mean), (fit.highest, np.max)):
        assert table.to_numpy() == pytest.approx(np.array([summary(group, axis=0) for group in groups]), abs=1e-9)
    strict = [(a, b) for a, b in itertools.permutations(row_of, 2) if fit.order.compare(a, b) == "better"]
    leads = [groups[row_of[a]][:, None] - groups[row_of[b]] for a, b in strict]
    kept = [(lead > -1e-9).all() and (lead.sum(axis=2) > 1e-9).all() for lead in leads]
    assert fit.kept == pytest.approx(np.mean(kept) if kept else 1)
    assert (fit.wrong_count == 0) == (expected.wrong_count == 0)


@pytest.mark.parametrize("name", ["count", "two counts"])
def test_an_order_that_a_reward_represents_is_fitted_exactly(name):
    fit = fit_reward(twins(name, 3)[0], stationary=True, next_state=True)
    assert (fit.realizer_source, fit.kept, fit.rank_agreement, fit.status) == ("markov", 1, 1, "optimal")
    assert fit.mean_error < 1e-18


def test_the_search_for_a_realizer_loses_nothing():
    tracked = twins("trade", 1)[0]
    searched, least = (fit_reward(tracked, stationary=True, realizer=own) for own in (None, "minimum"))
    assert searched.realizer_source == "search"
    assert searched.mean_error <= least.mean_error + 1e-9


def test_free_open_pairs_and_outcomes_that_cannot_occur():
    mdp = random_mdp(4, 3, 2, 3)
    order = Preorder.from_pairs([(3, 9), (9, 1), (2, 0)], incomparable=[(3, 2)])
    monitor = (
        MONITORS["capped"][0],
        lambda count, state, action, after: count + (after == action),
        lambda count, _: count,
    )
    tracked = Instance.from_monitor(mdp, *monitor, order=order)
    named = dict(enumerate(with_last_state(mdp).trajectories()))
    leader = {outcome_of(monitor, steps): item for item, steps in named.items()}
    ties = [(item, leader[outcome_of(monitor, steps)]) for item, steps in named.items()]
    pairs, apart = [(leader[3], leader[1]), (leader[2], leader[0])], [(leader[3], leader[2])]
    listed = Instance(mdp, Preorder.from_pairs(pairs, ties=ties, incomparable=apart), trajectories=named)
    for form in ({"stationary": True}, {"stationary": True, "next_state": True}):
        found, expected = (markov_dimension(each, unknown="free", **form) for each in (tracked, listed))
        assert (found.consistent, found.representable) == (expected.consistent, expected.representable)
    fit = fit_reward(tracked, unknown="free", stationary=True, min_gap=0.1)
    assert (set(fit.order.items), fit.objectives, fit.status) == ({0, 1, 2, 3}, 2, "optimal")

    chains = Instance.from_monitor(mdp, *monitor, order=Preorder.from_pairs([(3, 9), (9, 1), (2, 0)]))
    listed = Instance(mdp, Preorder.from_pairs(pairs, ties=ties), trajectories=named)
    found, expected = (fit_reward(each, unknown="free", stationary=True, min_gap=0.3) for each in (chains, listed))
    assert (found.status, found.mean_error) == ("optimal", pytest.approx(expected.mean_error, rel=1e-5))
    utility = {0: 0, 1: 5, 2: 1, 3: 7, 9: 6}
    by_item = {item: utility[outcome_of(monitor, steps)] for item, steps in named.items()}
    assert fit_reward(chains, utility=utility).eta == pytest.approx(fit_reward(listed, utility=by_item).eta)


def test_mean_returns_in_the_right_order_do_not_count_as_kept():
    fit = fit_reward(lake(8), stationary=True, min_gap=0.25)
    assert fit.kept < 1
    assert (1, 1, "tied", "undecided") in fit.wrong
    assert {frozenset(pair) for pair in fit.indistinguishable} == {frozenset((0, 1)), frozenset((1, 2))}
    with pytest.raises(InputError, match="induced_policy"):
        frontier_loss(lake(8), fit)


def test_more_trajectories_than_a_float_can_count():
    instance = lake(600)
    rough = fit_reward(instance, stationary=True, min_gap=0.25)
    assert (rough.eta, rough.to_dict()["eta"], rough.status) == (math.inf, None, "optimal")
    assert rough.to_dict()["unlisted"]["log10_trajectories"] == pytest.approx(math.log10(rough.trajectory_count))
    assert induced_policy(lake(20), fit_reward(lake(20), stationary=True, next_state=True)).optimal


@pytest.mark.parametrize("min_gap", [None, 0.001])
def test_an_outcome_of_one_trajectory_in_1e24_is_fitted_exactly(min_gap):
    instance = Instance.from_reward(one_state(2, 80), [[0, 1]], listed=False)
    fit = fit_reward(instance, stationary=True, min_gap=min_gap)
    assert (fit.wrong_count, fit.kept) == (0, 1)
    assert fit.highest.to_numpy() == pytest.approx(fit.utility.to_numpy(), abs=1e-9)


def test_a_witness_is_short_and_spelled_out():
    result = markov_dimension(lake(100), stationary=True)
    assert (len(result.witness), result.exact) == (1, True)
    assert result.richer == {"stationary r(s, a, s′)": True}
    assert "'@1' has the outcome" in result.explanation


def test_a_memory_shows_in_swapped_endings_past_the_limit_on_entries():
    instance = Instance.from_monitor(
        one_state(2, 600), False, lambda seen, _, action, __: seen or action == 1, lambda seen, _: int(seen)
    )
    result = markov_dimension(instance)
    assert (result.consistent, [each.relation for each in result.witness]) == (False, [">", "="])
    sides = [[result.trajectories[each[side]] for each in result.witness] for side in (0, 2)]
    first, second = (Counter(visit for each in side for visit in enumerate(each.steps)) for side in sides)
    assert first == second
    assert all(each.outcome == ((0, 1) in each.steps) for each in result.trajectories.values())


def test_a_direction_that_a_discount_makes_faint_is_not_lost():
    """An episode's discounted length tells, in its seventh digit, whether it took the last step."""
    mdp = MDP([0, 1], [0, 1], 8, initial={0: 1}, transitions={(0, 0): {0: 1}, (0, 1): {1: 1}}, terminal=[1])
    monitor = 0, lambda steps, *_: steps + 1, lambda steps, _: int(steps == 8)
    form = {"features": lambda state, action, after: [1, action], "discount": 0.1, "utility": {0: 0, 1: 1}}
    rows = [[sum(0.1**h for h in range(n)), 0.1 ** (n - 1), 1] for n in range(1, 9)] + [
        [sum(0.1**h for h in range(8)), 0, 1]
    ]
    least = np.linalg.lstsq(np.array(rows), np.array([0] * 7 + [1, 1.0]))[1][0]
    assert fit_reward(Instance.from_monitor(mdp, *monitor), **form).eta == pytest.approx(least, rel=1e-6)


def test_features_that_depend_on_the_stage():
    tracked, listed, _ = twins("capped", 0)
    table = Reward._of(np.random.default_rng(0).integers(0, 4, (3, 3, 2, 3)), (3, 3, 2))
    found, expected = (fit_reward(each, features=table, min_gap=0.1) for each in (tracked, listed))
    assert found.eta == pytest.approx(expected.eta, rel=1e-6)


def test_the_editable_models():
    instance, form = lake(12), {"stationary": True, "min_gap": 0.25}
    fit = fit_reward(instance, **form)
    by_solver = fit_reward(instance, method="qp", **form)
    assert (by_solver.method, by_solver.mean_error) == ("qp", pytest.approx(fit.mean_error, rel=1e-6))
    formulation = reward_model(instance, start=fit, **form)
    assert formulation.solve().objective == pytest.approx(fit.mean_error, rel=1e-5)
    formulation.utility(1).fix(0.75)
    formulation.solve()
    fixed = fit_reward(instance, stationary=True, utility={2: 1, 1: 0.75, 0: 0})
    assert formulation.decode().mean_error == pytest.approx(fixed.mean_error, rel=1e-5)
    assert fixed.mean_error > fit.mean_error

    formulation = markov_model(instance, stationary=True, next_state=True)
    formulation.model.wide = pyo.Constraint(expr=formulation.returns(2) >= 7)
    formulation.solve()
    found = formulation.decode()
    assert found.upper == 1
    assert instance.mdp.best_policy(found).value > 0


def test_a_run_that_ends_early_still_gives_a_reward(monkeypatch):
    instance, form = lake(30), {"stationary": True, "min_gap": 0.25}
    best = fit_reward(instance, **form)
    late = fit_reward(instance, time_limit=0, **form)
    assert late.mean_lower <= best.mean_error <= late.mean_error + 1e-12
    assert markov_dimension(instance, stationary=True, next_state=True, time_limit=0).stopped == "time_limit"

    def too_slow(*_):
        raise Expired

    even = fit_reward(instance, stationary=True, utility={2: 1, 1: 0.5, 0: 0})
    monkeypatch.setattr("prefopt.reward.unlisted.fit.moments_of", too_slow)
    descended = fit_reward(instance, **form)
    assert (descended.status, descended.lower) == ("feasible", 0)
    assert descended.mean_error == pytest.approx(even.mean_error, rel=1e-6)


def test_refusals():
    with pytest.raises(InputError, match="'auto' or 'qp'"):
        fit_reward(lake(5), method="newton")
    with pytest.raises(LimitError, match="stationary"):
        markov_dimension(lake(200), next_state=True)
    over = MDP([0], [0], 3, initial={0: 1}, transitions={}, terminal=[0])
    with pytest.raises(InputError, match="before its first action"):
        fit_reward(Instance.from_monitor(over, *MONITORS["count"]))
