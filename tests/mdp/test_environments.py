"""MDPs from a step function, and from exploring MO-Gymnasium's environments."""

import itertools
import random
from fractions import Fraction

import gymnasium as gym
import mo_gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mo_gymnasium.wrappers import LinearReward

from prefopt import MDP, InputError, LimitError, PrefoptWarning, Reward, from_gymnasium, limits, with_reward
from tests.mdps import random_distribution

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


class Corridor(gym.Env):
    """Action 1 goes right and 0 goes left. Going left from the start leaves by the door, which ends the episode."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Box(0, 3, (1,), int)

    def __init__(self, bonus=lambda env: 0, on_reset=lambda env: None, longest=None):
        self.bonus, self.on_reset, self.longest = bonus, on_reset, longest
        self.own = np.random.default_rng(0)
        self.cell = np.zeros(1, int)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell[0], self.farthest, self.steps = 0, 0, 0
        self.on_reset(self)
        return self.cell, {}

    def step(self, action):
        leaves = bool(self.cell[0] == 0 and action == 0)
        self.cell[0] = min(3, max(0, self.cell[0] + 2 * action - 1))
        self.farthest, self.steps = max(self.farthest, self.cell[0]), self.steps + 1
        return self.cell, 10.0 * leaves + self.bonus(self), leaves, self.steps == self.longest, {}


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_step_function_is_planned_as_by_recursion(seed):
    rng = np.random.default_rng(seed)
    table = {
        move: [
            (chance, int(rng.integers(4)), int(rng.integers(5)), rng.random() < 0.3)
            for chance in random_distribution(rng, 3, 4)
        ]
        for move in itertools.product(range(4), "ab")
    }

    def value(state, left):
        def worth(action):
            outcomes = table[state, action]
            return sum(p * (gain + (0 if end else value(after, left - 1))) for p, after, gain, end in outcomes)

        return max(map(worth, "ab")) if left else 0

    env = MDP.from_step({0: "1/3", 1: "2/3"}, "ab", lambda *move: table[move], 3)
    expected = (value(0, 3) + 2 * value(1, 3)) / 3
    assert env.mdp.best_policy(env.reward).value == pytest.approx(expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        assert env.mdp.best_policy(env.transition_reward).value == expected


def test_only_moves_within_the_horizon_are_asked_for_and_each_once():
    asked = []

    def step(count, action):
        asked.append((count, action))
        return [(1, count + action, {"gain": action} if action else {"rest": "1/2"}, False), (0, "never", 0, False)]

    mdp, reward = env = MDP.from_step(0, [0, 1], step, 3)
    assert sorted(asked) == list(itertools.product(range(3), range(2))) and mdp.states == (0, 1, 2, 3)
    assert reward.shape == (3, 4, 2, 2) and env.transition_reward.objective_names == ("rest", "gain")
    assert env.transition_reward(1, 0, 1).tolist() == [Fraction(1, 2), 0]


def test_a_reward_left_to_chance_is_averaged_with_a_warning():
    env = MDP.from_step(
        "lake", ["fish"], lambda *_: [("1/4", "lake", (1, 0), False), ("3/4", "lake", (0, 2), False)], 2
    )
    with pytest.warns(PrefoptWarning, match="holds their mean"):
        assert env.transition_reward("lake", "fish", "lake").tolist() == [Fraction(1, 4), Fraction(3, 2)]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (None, r"step\(0, 'go'\) is None"),
        ((1, 0, 0, False), "even for one outcome"),
        ([(0.5, 0, 0, False)], r"step\(0, 'go'\): the probabilities sum to 0.5"),
        ([], "sum to 0"),
        ([(2, 0, 0, False), (-1, 1, 0, False)], "0 or more"),
        ([(1, [0], 0, False)], "cannot serve as a name"),
        ([(1, 0, float("nan"), False)], "not a finite number"),
        ([(1, 0, False, 2.5)], "True or False last"),
        ([(0.5, 0, [1, 2], False), (0.5, 1, 3, False)], "differ in length"),
        ([(0.5, 0, 0, True), (0.5, (0, "ended"), 0, False)], "Rename"),
    ],
)
def test_a_wrong_step_is_named(answer, words):
    with pytest.raises(InputError, match=words):
        MDP.from_step(0, ["go"], lambda *_: answer, 2)


def test_growth_meets_a_limit(monkeypatch):
    for name in ("EXPLORED_MOVES", "REPLAYED_STEPS"):
        monkeypatch.setattr(limits, name, limits.Limit(400, name, "Do less."))
    with pytest.raises(LimitError, match="EXPLORED_MOVES"):
        MDP.from_step((), [0, 1], lambda past, action: [(1, (*past, action), 0, False)], 50)
    with pytest.raises(LimitError, match="REPLAYED_STEPS"):
        from_gymnasium(mo_gymnasium.make("deep-sea-treasure-v0"))


@pytest.mark.parametrize(
    ("make", "horizon", "states"),
    [
        (lambda: mo_gymnasium.make("deep-sea-treasure-v0"), None, 72),
        (lambda: mo_gymnasium.make("deep-sea-treasure-v0", float_state=True), 30, 72),
        (lambda: mo_gymnasium.make("fruit-tree-v0", depth=5), 5, 63),
        (lambda: LinearReward(mo_gymnasium.make("fruit-tree-v0", depth=5), np.arange(6.0)), 9, 63),
        (Corridor, 8, 5),
    ],
)
def test_an_explored_reward_pays_what_the_environment_does(make, horizon, states):
    env, rng = from_gymnasium(make(), horizon), np.random.default_rng(0)
    weights = rng.random(env.transition_reward.objectives)
    wrapped = with_reward(make(), env.transition_reward, weights=weights)
    assert len(env.mdp.states) == states
    for _ in range(20):
        wrapped.reset()
        for action in rng.choice(env.mdp.actions, env.mdp.horizon):
            _, paid, ended, _, info = wrapped.step(action)
            assert paid == pytest.approx(np.ravel(info["original_reward"]) @ weights, abs=1e-5)
            if ended:
                break


def test_a_state_that_ends_only_some_episodes_is_split():
    mdp = from_gymnasium(Corridor(), 4).mdp
    assert mdp.terminal == {((0,), "ended")}
    wrapped = with_reward(Corridor(), Reward.from_function(mdp, lambda *step: step[2] in mdp.terminal))
    wrapped.reset()
    assert [wrapped.step(action)[1] for action in (1, 0, 0)] == [0, 0, 1]


def test_short_floats_are_the_decimals_that_they_print_as():
    env = from_gymnasium(mo_gymnasium.make("deep-sea-treasure-v0"), 1)
    assert env.transition_reward((0, 0), 1, (1, 0)).tolist() == [0.7, -1]


@pytest.mark.parametrize("name", ["fishwood-v0", "resource-gathering-v0", "breakable-bottles-v0", "mo-mountaincar-v0"])
def test_random_benchmarks_are_refused(name):
    with pytest.raises(InputError, match=r"it is random.*from_step"):
        from_gymnasium(mo_gymnasium.make(name), 20)


@pytest.mark.parametrize(
    "draw",
    [
        lambda env: env.np_random.random(),
        lambda env: env.own.random(),
        lambda env: random.random(),
        lambda env: np.random.random(),  # noqa: NPY002
    ],
)
def test_a_chance_too_small_to_see_is_refused(draw):
    with pytest.raises(InputError, match="its step draws random numbers"):
        from_gymnasium(Corridor(bonus=lambda env: env.cell[0] == 3 and draw(env) < 1e-12), 5)


def test_a_random_start_is_refused_and_a_choice_among_one_is_reported():
    with pytest.raises(InputError, match="its reset draws"):
        from_gymnasium(Corridor(on_reset=lambda env: env.cell.fill(env.np_random.random() < 1e-12)), 5)
    with pytest.raises(InputError, match="it starts in"):
        from_gymnasium(Corridor(on_reset=lambda env: env.cell.fill(random.randrange(2))), 5)
    with pytest.warns(PrefoptWarning, match="taken as certain"):
        assert len(from_gymnasium(mo_gymnasium.make("four-room-v0"), 2).mdp.states) == 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bonus": lambda env: float(env.farthest == 3 and env.cell[0] == 0)}, "not its whole state"),
        ({"bonus": lambda env: np.random.default_rng().random()}, "it is random"),
        ({"longest": 3}, "a horizon of at most 3"),
    ],
)
def test_what_the_observation_hides_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        from_gymnasium(Corridor(**options), 8)


def test_a_horizon_replaces_the_time_limit():
    assert len(from_gymnasium(gym.wrappers.TimeLimit(Corridor(), 2), 8).mdp.states) == 5


@pytest.mark.parametrize(("given", "words"), [("Taxi-v3", "no Gymnasium env"), (gym.make("Pendulum-v1"), "Discrete")])
def test_what_cannot_be_explored(given, words):
    with pytest.raises(InputError, match=words):
        from_gymnasium(given, 3)
