"""Deterministic answers, against enumeration and against linear programs in the reward's own coordinates."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from prefopt import InputError, LimitError
from prefopt.elicitation import (
    SimulatedRespondent,
    identify_order,
    is_sufficient,
    minimum_sufficient_set,
    query_matrix,
    reward_distance,
    sorting_bounds,
)


def rewards(*shapes):
    def draw(seed, shape, top):
        return np.random.default_rng(seed).integers(0, top, shape)

    return st.builds(draw, st.integers(0, 10**6), st.sampled_from(shapes), st.sampled_from([2, 4, 12, 10**4]))


def sizes(reward):
    return dict(zip(("horizon", "states", "actions"), np.shape(reward), strict=True))


def trajectories(reward):
    return list(itertools.product(list(np.ndindex(np.shape(reward)[1:])), repeat=len(reward)))


def relation(reward):
    returns = np.array(
        [sum(stage[step] for stage, step in zip(reward, each, strict=True)) for each in trajectories(reward)]
    )
    return np.sign(np.round(returns[:, None] - returns, 10))


def identify(reward, compare=None, **options):
    """The result, and the questions asked with their answers."""
    compare, log = compare or SimulatedRespondent(reward).compare, []

    def logged(first, second):
        log.append((first, second, compare(first, second)))
        return log[-1][2]

    return identify_order(logged, **sizes(reward), **options), log


def fits(answers, reward):
    """Whether some Markov reward of this shape gives all these answers."""
    rows, signs = query_matrix(answers, **sizes(reward)), np.array([answer[2] for answer in answers])
    strict, ties = (rows * signs[:, None])[signs != 0], rows[signs == 0]
    cost = np.zeros(rows.shape[1])
    return linprog(cost, -strict, -np.ones(len(strict)), ties, np.zeros(len(ties)), bounds=(None, None)).success


@given(rewards((3, 2, 2), (2, 1, 5), (5, 1, 2), (1, 2, 3), (2, 1, 1)))
@settings(max_examples=30)
def test_guided_finds_the_whole_order(reward):
    result, log = identify(reward)
    assert (relation(result.reward) == relation(reward)).all()
    assert (result.sufficient, result.conflict, result.queries, result.stopped) == (True, (), len(log), "finished")
    assert is_sufficient(reward, log)


@given(rewards((2, 1, 3), (3, 1, 2)), st.integers(0, 4))
@settings(max_examples=12)
def test_guided_asks_nothing_that_is_implied(reward, imported):
    every, compare = trajectories(reward), SimulatedRespondent(reward).compare
    known = [
        (first, second, compare(first, second)) for first, second in zip(every[:imported], every[:3:-1], strict=False)
    ]
    result, log = identify(reward, known=known)
    assert (relation(result.reward) == relation(reward)).all() and result.queries == len(log)
    for turn, (first, second, answer) in enumerate(log):
        assert any(fits([*known, *log[:turn], (first, second, other)], reward) for other in {1, 0, -1} - {answer})


@given(rewards((2, 1, 3), (3, 1, 2)))
@settings(max_examples=12)
def test_the_minimum_set_is_sufficient_and_none_of_it_is_spare(reward):
    compare, chosen = SimulatedRespondent(reward).compare, minimum_sufficient_set(reward)
    answers = [(*pair, compare(*pair)) for pair in chosen]
    rising = [trajectories(reward)[index] for index in np.argsort(relation(reward).sum(axis=1))]
    for pair in itertools.pairwise(rising):
        assert not any(fits([*answers, (*pair, other)], reward) for other in {1, 0, -1} - {compare(*pair)})
    assert is_sufficient(reward, chosen)
    assert not any(
        is_sufficient(reward, fewer) for fewer in itertools.combinations(chosen, max(len(chosen) - 1, 0)) if chosen
    )


@pytest.mark.parametrize("reward", [[[[0, 1]], [[0, 2]]], [[[0, 1]], [[0, 1]]], [[[0, 0]], [[1, 0]]]])
def test_no_smaller_set_of_any_queries_is_sufficient(reward):
    pairs = list(itertools.combinations(trajectories(reward), 2))
    least = next(k for k in range(7) if any(is_sufficient(reward, some) for some in itertools.combinations(pairs, k)))
    assert len(minimum_sufficient_set(reward)) == least


@pytest.mark.parametrize(
    ("shape", "queries", "minimum"), [((3, 2, 2), 59, 12), ((3, 2, 3), 153, 30), ((5, 2, 2), 205, 33)]
)
def test_typical_counts(shape, queries, minimum):
    drawn = np.random.default_rng(0).random((8, *shape))
    assert np.mean([identify(reward)[0].queries for reward in drawn[:2]]) == pytest.approx(queries, rel=0.2)
    assert np.mean([len(minimum_sufficient_set(reward)) for reward in drawn]) == pytest.approx(minimum, rel=0.2)


def test_typical_counts_with_nine_pairs_and_three_stages():
    reward = np.random.default_rng(0).random((3, 3, 3))
    result, _ = identify(reward)
    assert result.sufficient and (relation(result.reward) == relation(reward)).all()
    assert result.queries == pytest.approx(338, rel=0.2)
    assert len(minimum_sufficient_set(reward)) == pytest.approx(84, rel=0.2)


def test_decimals_tie_as_written():
    assert SimulatedRespondent([[[0.1, 0.3]], [[0.2, 0]]]).compare([(0, 0), (0, 0)], [(0, 1), (0, 1)]) == 0


@pytest.mark.parametrize("method", ["stagewise", "offline"])
def test_sorting_each_stage_is_not_sufficient(method):
    one, other = np.array([[[0, 1]], [[0, 2]]]), np.array([[[0, 2]], [[0, 1]]])
    (result, log), (_, other_log) = identify(one, method=method), identify(other, method=method)
    assert log == other_log and (relation(one) != relation(other)).any()
    assert not result.sufficient and not is_sufficient(one, log)


@given(rewards((1, 2, 4), (2, 2, 3), (3, 1, 2)), st.sampled_from(["stagewise", "offline"]))
@settings(max_examples=30)
def test_sorting_orders_each_stage_near_its_bound(reward, method):
    result, log = identify(reward, method=method)
    assert all(
        (relation(found[None]) == relation(stage[None])).all()
        for found, stage in zip(result.reward, reward, strict=True)
    )
    assert result.sufficient == is_sufficient(reward, log)
    offline, online = sorting_bounds(**sizes(reward))
    assert result.queries == offline if method == "offline" else result.queries <= 1.2 * online


def test_any_order_has_a_reward_within_half_the_range_of_any_other():
    """Theorem 4.3 claims a distance of R_max, but every order has rewards next to the constant R_max / 2."""
    opposite = np.array([[[1.0, 0.0]]])
    near_constant = 0.5 + 1e-6 * identify([[[0, 1]]])[0].reward
    assert (relation(near_constant) == -relation(opposite)).all()
    assert (
        abs(near_constant - opposite).max() == pytest.approx(0.5, abs=1e-5) == reward_distance(near_constant, opposite)
    )


@pytest.mark.parametrize("method", ["guided", "stagewise", "offline"])
@pytest.mark.parametrize("budget", [1, 6, 9, 13])
def test_a_budget_leaves_a_reward_that_fits_the_answers(method, budget):
    result, log = identify(np.random.default_rng(0).random((2, 2, 3)), method=method, budget=budget)
    assert (result.queries, result.stopped, result.sufficient) == (budget, "budget", False)
    assert all(SimulatedRespondent(result.reward).compare(first, second) == answer for first, second, answer in log)


def assert_minimal_conflict(conflict, reward):
    assert conflict and not fits(conflict, reward)
    assert all(fits(rest, reward) for rest in itertools.combinations(conflict, len(conflict) - 1) if rest)


def test_an_audit_passes_a_markov_respondent_and_catches_another():
    reward = np.random.default_rng(0).random((2, 1, 3))
    plain, (audited, log) = identify(reward)[0], identify(reward, audit=8)
    assert audited.sufficient and audited.queries == plain.queries + 8 == len({frozenset(each[:2]) for each in log})

    def likes_repeats(first, second):
        one, other = (
            sum(reward[h][step] for h, step in enumerate(each)) + (each[0] == each[1]) / 3 for each in (first, second)
        )
        return int(np.sign(one - other))

    assert identify(reward, likes_repeats)[0].sufficient
    caught, log = identify(reward, likes_repeats, audit=100)
    assert not caught.sufficient and set(caught.conflict) <= set(log)
    assert_minimal_conflict(caught.conflict, reward)


@given(
    st.lists(
        st.tuples(st.integers(0, 8), st.integers(0, 8), st.sampled_from([1, 1, -1, -1, 0])), min_size=1, max_size=8
    )
)
def test_known_answers_conflict_exactly_when_no_reward_fits(draws):
    shape = np.zeros((2, 1, 3))
    known = [(trajectories(shape)[first], trajectories(shape)[second], answer) for first, second, answer in draws]
    result, _ = identify(shape, known=known, budget=0)
    assert bool(result.conflict) != fits(known, shape) and set(result.conflict) <= set(known)
    if result.conflict:
        assert_minimal_conflict(result.conflict, shape)


def test_offline_names_a_cycle():
    shape = np.zeros((1, 1, 3))
    result, _ = identify(
        shape, lambda first, second: 1 if (first[0][1] - second[0][1]) % 3 == 1 else -1, method="offline"
    )
    assert not result.sufficient
    assert_minimal_conflict(result.conflict, shape)


@pytest.mark.parametrize("answer", [2, 0.5, True, None, "1"])
def test_nonsense_from_the_respondent_is_named(answer):
    with pytest.raises(InputError, match="return 1 if the first is better"):
        identify([[[0, 1]]], lambda first, second: answer)


def test_refusals():
    with pytest.raises(LimitError, match=r"shorten the horizon.*'stagewise' .* not whole trajectories.*'planned'"):
        identify(np.zeros((5, 7, 7)))
    with pytest.raises(LimitError, match=r"shorten the horizon\.$"):
        minimum_sufficient_set(np.zeros((5, 7, 7)))
    with pytest.raises(InputError, match="audit belongs"):
        identify([[[0, 1]]], method="stagewise", audit=1)
    with pytest.raises(InputError, match="known answer"):
        identify([[[0, 1]]], known=[([(0, 0)], [(0, 1)], 2)])
