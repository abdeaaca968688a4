"""Maximum likelihood, against choix, closed forms and simulation."""

import math

import choix
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import InputError
from prefopt.elicitation import SimulatedRespondent, estimate_reward, estimate_strengths

games = st.lists(st.permutations(range(4)).map(lambda items: tuple(items[:2])), min_size=1, max_size=16)


@given(games)
def test_strengths_exist_when_ford_says_so_and_match_choix(played):
    fit = estimate_strengths([(winner, loser, 1, 0) for winner, loser in played])
    assert fit.identified == nx.is_strongly_connected(nx.DiGraph(played)) == (fit.reason is None)
    items = sorted({item for game in played for item in game})
    numbered = [(items.index(winner), items.index(loser)) for winner, loser in played]
    rows = [([(0, winner)], [(0, loser)], 1, 0) for winner, loser in numbered]
    as_reward = estimate_reward(rows, states=1, actions=len(items), horizon=1)
    assert as_reward.identified == fit.identified
    if fit.identified:
        expected = choix.ilsr_pairwise(len(items), numbered, max_iter=1000, tol=1e-11)
        assert [fit.strengths[item] for item in items] == pytest.approx(expected, abs=1e-6)
        assert as_reward.reward.ravel() == pytest.approx(expected, abs=1e-6)
    else:
        assert fit.strengths is fit.intervals is as_reward.reward is None


def test_two_items_have_a_closed_form_with_ties_as_halves():
    fit = estimate_strengths([("a", "b", 20, 0, 10), ("b", "a", 5, 5)], confidence=0.9)
    centre, margin = math.log(30 / 10) / 2, 1.6448536 * math.sqrt(1 / 30 + 1 / 10) / 2
    assert fit.intervals["a"] == pytest.approx((centre - margin, centre + margin))
    assert fit.strengths["b"] == pytest.approx(-centre)


@given(st.lists(st.tuples(*[st.sampled_from([1, 7, 10**4, 10**9])] * 2), min_size=1, max_size=40))
def test_a_ladder_of_very_unequal_counts_has_a_closed_form(rungs):
    fit = estimate_strengths([(rung + 1, rung, *counts) for rung, counts in enumerate(rungs)])
    steps = np.diff([fit.strengths[rung] for rung in range(len(rungs) + 1)])
    assert steps == pytest.approx([math.log(wins / losses) for wins, losses in rungs], abs=1e-3)


@pytest.mark.parametrize(
    ("votes", "words"),
    [
        ([("a", "b", 1, 0), ("b", "c", 1, 1)], "'a' never lost"),
        ([("a", "b", 1, 1), ("b", "c", 1, 0)], "'c' never beat"),
        ([("a", "b", 1, 1), ("b", "e", 1, 1), ("c", "d", 1, 1)], "none joins 'c', 'd'"),
    ],
)
def test_the_reason_names_the_items(votes, words):
    assert words in estimate_strengths(votes).reason


def test_reward_intervals_cover_at_their_level():
    rng, covered = np.random.default_rng(0), []
    truth = rng.normal(size=(2, 2, 2))
    truth -= truth.mean(axis=(1, 2), keepdims=True)
    sample = SimulatedRespondent(truth).sample
    for pairs in rng.integers(2, size=(60, 40, 2, 2, 2)).tolist():
        rows = [(first, second, wins := sample(first, second, 20), 20 - wins) for first, second in pairs]
        bounds = estimate_reward(rows, states=2, actions=2, horizon=2, confidence=0.8).intervals
        covered.append((bounds[..., 0] < truth) & (truth < bounds[..., 1]))
    assert np.mean(covered) == pytest.approx(0.8, abs=0.06)


def test_reasons_why_no_reward_exists():
    def reason(*rows):
        steps = [
            ([(0, int(a)) for a in first], [(0, int(a)) for a in second], *counts) for first, second, *counts in rows
        ]
        return estimate_reward(steps, states=["here"], actions=["stay", "go"], horizon=2).reason

    assert "here/go at stage 2" in reason(("00", "10", 1, 1))
    assert "1 direction" in reason(("00", "11", 1, 1))
    assert "separable" in reason(("00", "11", 1, 1), ("01", "10", 3, 0))
    assert "separable" in reason(*[("00", "11", 1, 0), ("11", "00", 1, 0), ("01", "10", 3, 0)] * 200)
    assert reason(("00", "10", 1, 0), ("00", "01", 1, 0), ("11", "00", 1, 0)) is None


@pytest.mark.parametrize(
    "votes",
    [[], [("a", "b")], [("a", "b", -1, 1)], [("a", "b", math.nan, 1)], [("a", "a", 1, 1)], [([], "b", 1, 1)], ["ab11"]],
)
def test_bad_votes_are_refused(votes):
    with pytest.raises(InputError):
        estimate_strengths(votes)
