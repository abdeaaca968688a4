"""A reward that one command saves is read by `elicit --simulate`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prefopt.cli.app import execute
from prefopt.elicitation import reward_distance
from prefopt.io.elicitation.trajectory_text import Vocabulary
from prefopt.io.reward_table import read_reward, write_reward
from prefopt.io.tables.read import read_table
from prefopt.mdp.reward import Reward

SIMULATE = "elicit --simulate saved.csv --method anytime --epsilon 0.05"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside boat.json, and return its record, or its message if it refuses."""
    monkeypatch.chdir(tmp_path)
    ends = {"wait": "dock", "sail": "home", "fish": "rich"}
    moves = [{"state": "dock", "action": action, "next": {end: 1}} for action, end in ends.items()]
    mdp = {"states": list(ends.values()), "actions": list(ends), "horizon": 2, "initial": {"dock": 1}}
    mdp |= {"terminal": ["home", "rich"], "transitions": moves}
    episodes = {"idle": [["dock", "wait"], ["dock", "wait"]], "safe": [["dock", "sail"], ["home"]]}
    episodes["paid"] = [["dock", "fish"], ["rich"]]
    preferences = {"trajectories": episodes, "better": [["safe", "idle"], ["paid", "idle"]]}
    content = {"format": "prefopt-instance", "version": 1, "mdp": mdp, "preferences": preferences}
    Path("boat.json").write_text(json.dumps(content))

    def run(arguments):
        status = execute([*arguments.split(), "--json"])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return json.loads(out) if out else err

    return run


def assert_simulated(record, truth):
    assert record["certified"]
    assert record["distance"] == pytest.approx(reward_distance(record["reward"], truth))
    assert record["distance"] <= 0.05 < np.ptp(truth)


@pytest.mark.parametrize("command", ["reward", "markov", "reward --stationary", "markov --stationary"])
def test_each_objective_of_a_saved_reward_is_simulated(run, command):
    run(f"{command} boat.json --save saved.csv")
    saved = pd.read_csv("saved.csv")
    assert list(saved) == ["stage", "state", "action", "r1", "r2"] + (["visited"] if "reward" in command else [])
    assert "--objective r1" in run(f"{SIMULATE} --instance boat.json")
    for column in ("r1", "r2"):
        record = run(f"{SIMULATE} --instance boat.json --objective {column}")
        assert_simulated(record, saved[saved.state == "dock"][column].to_numpy().reshape(2, 1, 3))


def test_terminal_rows_may_be_present_or_absent(run):
    run("markov boat.json --save saved.csv")
    saved = pd.read_csv("saved.csv").drop(columns="r1")
    saved.to_csv("saved.csv", index=False)
    assert run(f"{SIMULATE} --status")["states"] == ["dock", "home", "rich"]
    present = run(f"{SIMULATE} --instance boat.json")
    saved[saved.state == "dock"].to_csv("saved.csv", index=False)
    assert run(f"{SIMULATE} --instance boat.json")["reward"] == present["reward"]


def test_a_table_without_stages_takes_the_horizon_of_the_instance(run):
    Path("saved.csv").write_text("state,action,r1\ndock,fish,2\ndock,wait,0\ndock,sail,1\nhome,wait,9\n")
    assert_simulated(run(f"{SIMULATE} --instance boat.json"), [[[0, 1, 2]]] * 2)


def test_an_elicited_reward_is_simulated_under_the_same_names(run):
    first = run("elicit --simulate random --states =a --actions +b,c --horizon 2 --reward saved.csv")
    assert list(pd.read_csv("saved.csv")) == ["stage", "state", "action", "reward"]
    second = run(SIMULATE)
    assert (second["states"], second["actions"]) == (["=a"], ["+b", "c"])
    assert_simulated(second, first["reward"])


@pytest.mark.parametrize(
    ("header", "options", "words"),
    [
        ("value", "", "'reward' or 'r1'"),
        ("r1", "--objective r3", "no column is named 'r3'"),
        ("r1", "--objective r1 --simulate random", "Give that table"),
    ],
)
def test_a_column_that_cannot_be_found_is_refused(run, header, options, words):
    Path("saved.csv").write_text(f"stage,state,action,{header}\n1,x,go,0\n1,x,stay,1\n")
    assert words in run(f"{SIMULATE} {options}")


@pytest.mark.parametrize("shape", [(2, 3), (4, 2, 3), (4, 2, 3, 2)])
def test_every_kind_of_reward_is_read_as_written(tmp_path, shape):
    names = Vocabulary(("-x", "7"), ("a", "b", "c"), 4)
    reward = Reward._of(np.random.default_rng(0).normal(size=shape), (4, 2, 3))
    write_reward(tmp_path / "saved.csv", names, reward)
    assert (read_reward(read_table(tmp_path / "saved.csv"), names).array == reward.array).all()
