"""MDPs and policies are validated by what can be reached, whatever the horizon."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import MDP, InputError, Instance, LimitError, Policy
from prefopt.mdp.walks import require_rules

MOVES = {(0, "go"): {0: "1/3", 1: "2/3"}, (0, "stay"): {0: 1}, (1, "go"): {0: "1/7", 1: "6/7"}, (1, "stay"): {1: 1}}


def complaint(check, *arguments):
    try:
        check(*arguments)
    except InputError as error:
        return str(error)


@given(st.integers(0, 10**6))
def test_a_missing_rule_is_found_as_the_distribution_would_find_it(seed):
    rng = np.random.default_rng(seed)
    moves = {(s, a): {int(rng.integers(6)): 1} for s in range(6) for a in range(2)}
    moves[int(rng.integers(1, 9)), 0, 0] = {int(rng.integers(6)): 1}
    mdp = MDP(range(6), range(2), 8, initial={0: "1/2", 1: "1/2"}, transitions=moves, terminal=[5])
    policy = Policy(
        {s: int(rng.integers(2)) for s in range(5) if rng.random() < 0.7},
        by_stage={(int(rng.integers(1, 7)), int(rng.integers(5))): int(rng.integers(2)) for _ in range(4)},
        by_history={(((0, 0),), int(rng.integers(5))): 1},
    )
    assert complaint(require_rules, mdp, policy) == complaint(mdp.final_distribution, policy)


def test_a_transition_that_is_missing_late_is_found():
    moves = {(0, "go"): {0: 1}, (40, 0, "go"): {1: 1}}
    assert MDP([0, 1], ["go"], 40, initial={0: 1}, transitions=moves).count_trajectories() == 1
    with pytest.raises(InputError, match="reached at stage 41"):
        MDP([0, 1], ["go"], 41, initial={0: 1}, transitions=moves)


def test_a_million_stages_are_read_and_refused_without_walking_them():
    mdp = MDP([0, 1, 2], ["go", "stay"], 1_000_000, initial={0: 1}, transitions=MOVES)
    policy = Policy({state: {"go": "1/10", "stay": "9/10"} for state in (0, 1)})
    assert Instance.from_utility(mdp, {0: 0, 1: 1}, outcomes={0: [0], 1: [1]}, policies={"p": policy}).order.is_total
    with pytest.raises(LimitError, match=r"at least .* feasible trajectories"):
        mdp.trajectories()
