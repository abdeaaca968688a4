import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest

from prefopt import generators, write_instance
from prefopt.pipeline.verify import verify
from tests import orders

ROOT = Path(__file__).parents[2]
COURIER = ROOT / "instances/examples/courier.json"
HEAVY = {"pyomo", "ortools", "highspy", "pysat", "numba", "matplotlib"}
# Prose, timings and how a run went are no claims about the input.
NO_CLAIMS = {"summary", "notices", "file", "seconds", "method", "stopped", "skipped", "explanation", "realizer_source"}


def leaves(node, path=()):
    if isinstance(node, dict | list) and node:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            # The first entry of a list stands for the rest.
            if key not in NO_CLAIMS and not (isinstance(key, int) and key > 0):
                yield from leaves(child, (*path, key))
    else:
        yield path, node


def altered(record, path, value, sign):
    record = node = copy.deepcopy(record)
    for key in path[:-1]:
        node = node[key]
    if isinstance(value, bool):
        node[path[-1]] = not value
    else:
        node[path[-1]] = (
            value + 100 * sign if isinstance(value, int | float) else f"{7 * sign}/5" if isinstance(value, str) else [1]
        )
    return record


@pytest.fixture(params=["courier", "markov", "votes", "groups"])
def solved(request, cli, save, tmp_path):
    options = []
    if request.param == "courier":
        path = COURIER
    elif request.param == "markov":
        write_instance(generators.planted_reward(1, 2, 2, objectives=2, seed=1), path := tmp_path / "in.json")
    elif request.param == "votes":
        path = save("left,right,winner\nx,y,left\nx,y,left\ny,z,left\ny,z,left\nz,x,left\nw,x,tie\n")
        options = ["--rule", "majority", "--cycles", "repair"]
    else:
        path, options = save("method,a,b\nx,0,0\nx,1,1\ny,0,1\ny,1,0\nz,1,1\n"), ["--group", "method"]
    return path, cli.json("solve", path, *options)


def test_a_result_holds_and_no_altered_one_does(solved, save):
    path, record = solved
    assert not verify(path, save(record, "result.json")).failed
    claims = [(place, value) for place, value in leaves(record) if place[0] not in ("format", "version", "command")]
    claims = [claim for claim in claims if claim[0][:2] != ("input", "options")]
    # Raising the best item's utility leaves the claim true, so a number has to be caught in one of the two directions.
    survivors = [
        claim
        for claim in claims
        if not any(verify(path, save(altered(record, *claim, sign), "result.json")).failed for sign in (1, -1))
    ]
    assert len(claims) > 30 and survivors == []


def test_what_rests_on_a_solver_is_said(cli, save):
    path = save("better,worse\n" + "".join(f'"{a}","{b}"\n' for a, b in orders.layers(6, 1, 2)))
    record = cli.json("solve", path, "--threads", 1)
    audit = cli.json("verify", path, save(record, "result.json"))
    assert audit["verified"] and audit["trusted"] == ["dimension: at least 4 (CaDiCaL)"]
    record["dimension"]["lower_source"] = "orientation"
    assert cli("verify", path, save(record, "result.json")).status == 1


def test_another_input_or_a_missing_answer_fails(cli, save):
    record = cli.json("solve", COURIER)
    other = save(COURIER.read_text() + " ", "other.json")
    assert "hash differs" in cli("verify", other, save(record, "result.json")).out
    del record["markov"]
    assert cli("verify", COURIER, save(record, "result.json")).status == 1
    assert "version" in cli.refusal("verify", COURIER, save(record | {"version": 2}, "result.json"))
    assert "'solve'" in cli.refusal("verify", COURIER, save(cli.json("order", COURIER), "result.json"))


def test_lotteries_are_found_again(cli, save):
    path, lotteries = save("better,worse\na,b\n"), save("item,p,q\na,1,0.5\nb,0,0.5\n", "mixes.csv")
    result = save(cli.json("solve", path, "--lotteries", lotteries), "result.json")
    assert "all 2 verdicts" in cli.text("verify", path, result)
    moved = lotteries.rename(lotteries.with_name("moved.csv"))
    assert "--lotteries" in cli.refusal("verify", path, result)
    assert cli.json("verify", path, result, "--lotteries", moved)["verified"]


def test_a_verdict_within_the_tolerance_holds(cli, save, tmp_path):
    write_instance(generators.gridworld(3, 3, 5), tmp_path / "in.json")
    record = cli.json("solve", tmp_path / "in.json", "--threads", 1)
    for verdict in record["optimality"]["policies"].values():
        verdict["proof"] = "tolerance"
    assert "within 1e-09" in cli.text("verify", tmp_path / "in.json", save(record, "result.json"))
    audit = verify(tmp_path / "in.json", save(record, "result.json"))
    assert any(line.startswith("optimality") for line in audit.taken_on_trust)


def test_a_solvers_word_does_not_pass_the_width(cli, save):
    record = cli.json("solve", path := save("better,worse\na,b\n"))
    record["dimension"] |= {"lower": 2, "upper": 2, "lower_source": "sat", "utility": {"a": [1, 1], "b": [0, 0]}}
    assert "width" in verify(path, save(record, "result.json")).failed[0]


def test_unfinished_answers_claim_no_more_than_they_show(cli, save):
    record = cli.json("solve", COURIER, "--threads", 1)
    record["markov"] |= dict.fromkeys(["consistent", "representable", "margin", "upper", "reward", "witness"])
    record["markov"] |= {"status": "unknown", "lower": 9}
    loss = record["reward"]["loss"]
    loss |= {"stopped": "time_limit", "status": "feasible", "lower": 0, "upper": loss["range_bound"], "regret": None}
    audit = verify(COURIER, save(record, "result.json"))
    assert not audit.failed and any("at least 9" in line for line in audit.taken_on_trust)
    loss["status"] = "optimal"
    assert "status" in verify(COURIER, save(record, "result.json")).failed[0]


@pytest.mark.parametrize(
    "arguments", [["--help"], ["verify", str(COURIER), str(ROOT / "tests/released/formats/result-1.json")]]
)
def test_no_solver_is_loaded(arguments):
    code = (
        f"import json, sys, prefopt.cli.app as app; status = app.execute({arguments});"
        f"print(json.dumps([status, *{HEAVY} & set(sys.modules)]))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert json.loads(done.stdout.splitlines()[-1]) == [0]
