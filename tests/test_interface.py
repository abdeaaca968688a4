"""The promises to users: the public names, flags and JSON keys, and the files that a release has written.

Run as a module, this writes `public-surface.txt` again.
"""

import dataclasses
import enum
import inspect
import json
import shutil
from pathlib import Path

import pandas as pd
import typer

import prefopt
from prefopt import elicitation, generators, report
from prefopt.cli.app import app
from prefopt.io.options import ReadOptions

TESTS = Path(__file__).parent
FORMATS, SURFACE = TESTS / "formats", TESTS / "public-surface.txt"
COURIER = TESTS.parent / "instances/examples/courier.json"


def call(name, function):
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return name + str(inspect.Signature(parameters))


def members(name, thing):
    if not inspect.isclass(thing):
        return [call(name, thing)]
    if issubclass(thing, enum.Enum):
        return [f"{name}: {' '.join(thing)}"]
    own = {key for base in thing.__mro__ if base.__module__.startswith("prefopt") for key in vars(base)}
    own |= {field.name for field in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
    built_by_users = thing.__name__ in ("MDP", "Policy", "Instance", "Session", "SimulatedRespondent")
    lines = [call(name, thing) if built_by_users else name]
    for key in sorted(key for key in own if not key.startswith("_")):
        value = getattr(thing, key, None)
        lines.append(call(f"{name}.{key}", value) if inspect.isroutine(value) and callable(value) else f"{name}.{key}")
    return lines


def surface():
    lines = [call("read_order options", ReadOptions)]
    for module in (prefopt, elicitation, generators, report):
        for name in sorted(module.__all__):
            lines += members(f"{module.__name__}.{name}", getattr(module, name))
    for name, command in typer.main.get_command(app).commands.items():
        lines.append(f"prefopt {name} " + " ".join(sorted(flag for option in command.params for flag in option.opts)))
    return "\n".join(lines) + "\n"


def keys(node, path=""):
    if isinstance(node, list):
        return {key for child in node for key in keys(child, path + "[]")}
    return (
        {path} | {key for name, child in node.items() for key in keys(child, f"{path}.{name}")}
        if isinstance(node, dict)
        else {path}
    )


def test_the_public_surface_is_the_pinned_one():
    assert surface() == SURFACE.read_text("utf-8")


def test_a_version_1_result_verifies_and_its_keys_are_still_printed(cli):
    assert cli.json("verify", FORMATS / "instance-1.json", FORMATS / "result-1.json")["verified"]
    saved, fresh = json.loads((FORMATS / "result-1.json").read_text()), cli.json("solve", FORMATS / "instance-1.json")
    assert keys(saved) <= keys(fresh)


def test_a_version_1_transcript_resumes_with_its_batch(cli, tmp_path):
    shutil.copy(FORMATS / "transcript-1.jsonl", tmp_path / "run.jsonl")
    before = cli.json("elicit", tmp_path / "run.jsonl", "--status")["queries"]
    after = cli.json("elicit", tmp_path / "run.jsonl", "--read-batch", FORMATS / "batch-1.csv")["queries"]
    assert (before, after) == (1, 2)


def test_version_1_benchmark_runs_are_kept(cli, tmp_path):
    shutil.copy(FORMATS / "runs-1.jsonl", tmp_path / "runs.jsonl")
    assert "/1]" not in cli("bench", FORMATS / "suite-1.toml", "--out", tmp_path).err
    assert pd.read_csv(tmp_path / "results.csv").upper.tolist() == [3]


def test_the_bundled_example_is_the_demo(cli):
    assert Path(cli.text("example").strip()).read_bytes() == COURIER.read_bytes()
    assert cli.text("--version").startswith("prefopt 0.")


if __name__ == "__main__":
    SURFACE.write_text(surface(), "utf-8")
