"""The questions about rewards, asked of an instance with a monitor."""

import json

import pytest

from prefopt import MDP, Instance, Preorder, solve, verify, write_instance


def ride(horizon=60, start="road"):
    moves = {("road", "ride"): {"road": "1/2", "home": "1/4", "ditch": "1/4"}, ("road", "rest"): {"road": 1}}
    states, actions = ["road", "home", "ditch"], ["ride", "rest"]
    return MDP(states, actions, horizon, initial={start: 1}, transitions=moves, terminal=states[1:])


def with_goals(mdp):
    return Instance.from_goals(
        mdp, {"arrive": "F home", "safe": "G !ditch"}, labels={"home": ["home"], "ditch": ["ditch"]}
    )


def saved(solution):
    return json.loads(json.dumps(solution.to_dict(), allow_nan=False))


def test_the_commands(cli, tmp_path):
    write_instance(with_goals(ride()), path := tmp_path / "ride.json")
    assert "has the outcome '{arrive, safe}': road:ride, home" in cli.text("markov", path, "--stationary")
    assert "exactly, with 1 component" in cli.text("markov", path, "--stationary", "--next-state")
    text = cli.text("reward", path, "--stationary", "--save", tmp_path / "r.csv", "--write-model", tmp_path / "m.lp")
    assert "over 3.5e18 trajectories" in text and "3 pairs of outcomes wrong" in text and "lowest return" in text
    assert (tmp_path / "r.csv").exists() and (tmp_path / "m.lp").exists()


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"stationary": True, "next_state": True},
        {"stationary": True, "next_state": True, "discount": 0.9},
        {"features": lambda state, action, after: {"home": after == "home", "ditch": 0.1 * (after == "ditch")}},
        {"features": lambda state, action, after: [action == "ride", 1], "discount": "1/2"},
    ],
)
def test_a_solution_verifies(form, tmp_path):
    instance = with_goals(ride(10))
    solution = solve(instance, **form)
    assert solution.markov.representable is not None and solution.reward.status == "optimal"
    findings = verify(instance, saved(solution))
    assert findings.failed == []
    assert any("over every trajectory" in line for line in findings.checked)
    if not form:
        solution.report(tmp_path / "report.html")
        assert "Mean squared error" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_free_open_pairs_verify():
    order = Preorder.from_pairs([("home", "never"), ("never", "ditch")], incomparable=[("road", "ditch")])
    instance = Instance.from_monitor(ride(6), 0, lambda *_: 0, lambda _, state: state, order=order)
    record = saved(solve(instance, stationary=True, unknown="free"))
    assert record["reward"]["multipliers"]
    assert verify(instance, record).failed == []


def test_a_witness_needs_trajectories_that_occur_with_their_outcomes():
    instance = with_goals(ride(3))
    record = saved(solve(instance, stationary=True))
    first, second = record["markov"]["trajectories"].values()
    for steps in (second["steps"], [["road", "rest"], first["steps"][-1]], first["steps"][:-1]):
        first["steps"] = steps
        assert any("cannot occur" in line for line in verify(instance, record).failed)


def test_a_reward_that_breaks_a_tie_late_is_refuted():
    instance = with_goals(ride())
    record = saved(solve(instance, next_state=True))
    assert verify(instance, record).verified
    record["markov"]["weights"][record["markov"]["names"].index(["40", "road", "rest", "road"])][0] += 2.0**-20
    assert any("different returns" in line for line in verify(instance, record).failed)


def test_episodes_with_no_action_are_skipped():
    assert "before its first action" in solve(with_goals(ride(3, "home"))).skipped["reward"]


@pytest.mark.filterwarnings("ignore:It is undecided")
def test_a_steep_discount_gives_no_bound_and_a_mild_one_says_what_it_leaves_out(cli, tmp_path):
    """Paying (a/2 - s) · 2⁴⁰ returns exactly the last state, so over all rewards the least error is 0."""
    mdp = MDP([0, 1], [0, 1], 40, initial={0: 1}, transitions={(s, a): {a: 1} for s in (0, 1) for a in (0, 1)})
    instance = Instance.from_monitor(mdp, 0, lambda *_: 0, lambda _, state: state)
    steep = solve(instance, stationary=True, discount="1/2")
    assert (steep.reward.status, steep.reward.mean_lower) == ("feasible", 0) and verify(instance, saved(steep)).verified
    instance = Instance.from_monitor(mdp, 0, lambda odd, _, action, __: odd ^ action, lambda odd, _: odd)
    write_instance(instance, path := tmp_path / "parity.json")
    assert "1e-9 of their size" in " ".join(cli.text("reward", path, "--stationary", "--discount", "0.99").split())
    findings = verify(instance, saved(solve(instance, stationary=True, discount="0.99")))
    assert any("1e-9 of their size" in line for line in findings.checked)
