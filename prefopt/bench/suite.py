"""A suite file, and the runs that it asks for."""

import glob
import itertools
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import pydantic
from pydantic import BaseModel, ConfigDict, Field

from prefopt.arguments import require_choice
from prefopt.errors import InputError, listing
from prefopt.generators.recipes import Recipe
from prefopt.io.text import read_bytes, read_text
from prefopt.questions.registry import QUESTIONS
from prefopt.questions.trial import Task

Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Names = Annotated[list[str], Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Experiment(_Strict):
    question: str = "dimension"
    instances: Names
    methods: Names
    options: Annotated[list[dict[str, int | float]], Field(min_length=1)] = [{}]
    seeds: Seeds | None = None
    time_limit: Seconds | None = None


class Published(_Strict):
    """Figures to set beside ours, and how near each kind must be, by the start of its name."""

    file: str
    absolute: dict[str, float] = {}
    relative: dict[str, float] = {}


class Suite(_Strict):
    format: Literal["prefopt-suite"] = "prefopt-suite"
    version: Literal[1] = 1
    description: str = ""
    time_limit: Seconds = 60
    memory_limit_mb: Annotated[int, Field(gt=0)] = 4000
    threads: Annotated[int, Field(gt=0)] = 1
    seeds: Seeds = [0]
    experiments: Annotated[list[Experiment], Field(min_length=1)]
    published: Published | None = None


def read_suite(path: Path) -> tuple[Suite, list[Task]]:
    try:
        suite = Suite.model_validate(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML ({error}). Correct it.") from error
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        place = " > ".join(f"entry {step + 1}" if isinstance(step, int) else step for step in fault["loc"])
        raise InputError(f"{path}, at {place}: {fault['msg']}. See docs/benchmarks.md for the keys.") from None
    tasks = {}
    for number, experiment in enumerate(suite.experiments, 1):
        try:
            tasks.update({task.key: task for task in _tasks(suite, experiment, path.parent)})
        except InputError as error:
            raise InputError(f"{path}, experiment {number}: {error}") from None
    return suite, list(tasks.values())


def _tasks(suite: Suite, experiment: Experiment, folder: Path) -> list[Task]:
    benchmarked = [name for name, question in QUESTIONS.items() if question.has("benchmark")]
    require_choice("The question", experiment.question, benchmarked)
    question = QUESTIONS[experiment.question].part("benchmark")
    search_path = (str(folder.resolve()), str(Path.cwd()))
    for method in experiment.methods:
        if ":" not in method or not question.TAKES_PLUGINS:
            require_choice("The method", method, question.METHODS)
    if unknown := {name for options in experiment.options for name in options} - set(question.OPTIONS):
        raise InputError(f"There is no option {listing(unknown)}. Choose from {listing(question.OPTIONS) or 'none'}.")
    plugins = {method: _plugin_source(method, search_path) for method in experiment.methods}
    inputs = [found for entry in experiment.instances for found in _inputs(entry, folder)]
    return [
        Task(
            question=experiment.question,
            family=family,
            instance=family if content is not None else str(Recipe.parse(family, seed)),
            method=method,
            options=options,
            seed=seed,
            time_limit=experiment.time_limit or suite.time_limit,
            memory_limit_mb=suite.memory_limit_mb,
            threads=suite.threads,
            content=content,
            plugin_source=plugins[method],
            search_path=search_path,
        )
        for (family, content), options, seed, method in itertools.product(
            inputs, experiment.options, experiment.seeds or suite.seeds, experiment.methods
        )
    ]


def _inputs(entry: str, folder: Path) -> list[tuple[str, bytes | None]]:
    if entry.endswith(")"):
        return [(entry, None)]
    names = [entry] if (folder / entry).exists() else sorted(glob.glob(entry, root_dir=folder))
    if not names:
        raise InputError(
            f"No file matches {entry!r} in {folder}. Give a path from there, or a call such as crown(5, 2)."
        )
    return [(name, read_bytes(folder / name)) for name in names]


def _plugin_source(method: str, search_path: tuple[str, ...]) -> bytes | None:
    """The code of a plugin that is a file beside the suite or in the working folder. It is not run here."""
    module = Path(*method.partition(":")[0].split("."))
    candidates = (Path(folder, name) for folder in search_path for name in (f"{module}.py", module / "__init__.py"))
    return next((path.read_bytes() for path in candidates if ":" in method and path.is_file()), None)
