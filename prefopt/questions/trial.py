"""What the code of one run is given: its input, its clock, and any plugin."""

import contextlib
import hashlib
import importlib
import inspect
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from prefopt.backends.run import Run
from prefopt.errors import InputError
from prefopt.generators.recipes import Recipe
from prefopt.io.options import ReadOptions
from prefopt.io.read import read_instance
from prefopt.mdp.instance import Instance
from prefopt.order.preorder import Preorder
from prefopt.sources import read_source

Row = dict[str, Any]

# Making the instance and checking the answer are not timed, but may not take for ever either.
UNTIMED_SECONDS = 600.0


class Unavailable(Exception):
    """An optional peer is not installed."""


class WrongAnswer(Exception):
    """The method's answer fails its check."""


class Trial:
    """`allow(seconds)` tells the supervising process how much longer to wait."""

    def __init__(self, task: "Task", allow: Callable[[float], object]) -> None:
        self.task, self._allow = task, allow
        self.timing: Row = {}

    @property
    def allowance(self) -> dict[str, Any]:
        return {"time_limit": self.task.time_limit, "threads": self.task.threads, "seed": self.task.seed}

    @property
    def order(self) -> Preorder:
        return self._input if isinstance(self._input, Preorder) else self._input.order

    @property
    def instance(self) -> Instance:
        if isinstance(self._input, Preorder):
            raise InputError(f"{self.task.instance} is an order, and the question {self.task.question!r} needs an MDP.")
        return self._input

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        """The measured part. A method that is still running a little past the time limit is killed."""
        self._allow(1.1 * self.task.time_limit + 2)
        start = time.perf_counter()
        with Run() as run:
            yield
        total = time.perf_counter() - start
        self.timing = {"seconds": total, "build_seconds": sum(run.builds), "solve_seconds": total - sum(run.builds)}
        self._allow(UNTIMED_SECONDS)

    def plugin(self) -> Callable[..., Any]:
        """The user's function, with whichever of `time_limit` and `seed` it takes already filled in."""
        module, _, name = self.task.method.partition(":")
        sys.path[:0] = self.task.search_path
        function = getattr(importlib.import_module(module), name)
        extra = {key: value for key, value in self.allowance.items() if key in inspect.signature(function).parameters}
        return lambda *arguments, **keywords: function(*arguments, **keywords, **extra)

    @cached_property
    def _input(self) -> Preorder | Instance:
        if self.task.content is None:
            made: Any = Recipe.parse(self.task.instance).make()
            return made
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, Path(self.task.instance).name)
            path.write_bytes(self.task.content)
            return read_instance(path) if path.suffix == ".json" else read_source(path, ReadOptions()).order


@dataclass(frozen=True)
class Task:
    """One run. It carries its input file's bytes, so that a remote worker needs no shared disk."""

    question: str
    family: str
    instance: str
    method: str
    options: dict[str, Any]
    seed: int
    time_limit: float
    memory_limit_mb: int
    threads: int
    content: bytes | None
    plugin_source: bytes | None
    search_path: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        """Equal for runs that need not be repeated. It changes with the input file, the limits or a plugin's code."""
        facts = asdict(self) | {"search_path": None}
        return hashlib.sha256(json.dumps(facts, sort_keys=True, default=bytes.hex).encode()).hexdigest()[:20]
