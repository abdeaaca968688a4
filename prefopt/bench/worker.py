"""A process that loads the libraries once, and then starts a fresh, supervised process for each run.

It reads pickled tasks from standard input and writes rows to standard output, and ends when its input closes.
"""

import contextlib
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import time
import warnings
from multiprocessing.connection import Connection
from typing import Any

import psutil

from prefopt.bench.environment import describe
from prefopt.errors import LimitError
from prefopt.questions.registry import QUESTIONS
from prefopt.questions.trial import UNTIMED_SECONDS, Row, Task, Trial, Unavailable, WrongAnswer

_POLL_SECONDS = 0.05
# Loaded beforehand, so that no run is charged for an import.
_PRELOADED = ("backends.cpsat", "backends.flow", "backends.highs", "backends.sat", "elicitation.solve")


def main() -> None:
    # Ctrl-C is for the command, which then closes this process's input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    rows = os.fdopen(os.dup(1), "wb")
    # Whatever a solver or a plugin prints must not mix with the rows.
    os.dup2(2, 1)
    _preload()
    environment, command = describe(), os.getppid()
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(_supervise(pickle.load(sys.stdin.buffer), command) | {"environment": environment}, rows)
            rows.flush()


def _preload() -> None:
    for module in ("scipy.optimize", *(f"prefopt.{name}" for name in _PRELOADED)):
        importlib.import_module(module)
    for question in QUESTIONS.values():
        if question.has("benchmark"):
            question.part("benchmark")


def _supervise(task: Task, command: int) -> Row:
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_attempt, args=(task, sender))
    child.start()
    sender.close()
    process, peak, row = psutil.Process(child.pid), 0.0, None
    since, allowed = time.monotonic(), UNTIMED_SECONDS
    try:
        while row is None:
            if receiver.poll(_POLL_SECONDS):
                message = receiver.recv()
                since, allowed, row = time.monotonic(), message.get("allow", allowed), message.get("row")
            if (peak := max(peak, _megabytes(process))) > task.memory_limit_mb:
                row = {"status": "memory", "note": f"It passed {task.memory_limit_mb} MB."}
            elif time.monotonic() - since > allowed:
                row = {"status": "timeout", "seconds": time.monotonic() - since}
            elif os.getppid() != command:
                sys.exit()
    except EOFError:
        child.join(5)
        row = {"status": "crash", "note": f"The process ended with status {child.exitcode}."}
    finally:
        kill_tree(process)
        child.join()
    return row | {"peak_mb": round(peak)}


def _attempt(task: Task, sender: Connection) -> None:
    _preload()
    warnings.simplefilter("ignore")
    trial = Trial(task, lambda seconds: sender.send({"allow": seconds}))
    statuses = {Unavailable: "unavailable", WrongAnswer: "wrong", LimitError: "refused", MemoryError: "memory"}
    try:
        row = QUESTIONS[task.question].part("benchmark").run(trial)
        # The grace before a kill is for methods that stop at the limit and say so. Others get no more time than they.
        if "stopped" not in row and trial.timing["seconds"] > task.time_limit:
            row = {"status": "timeout"}
    # A plugin can raise anything, and that is a row too.
    except Exception as error:
        status = statuses.get(type(error), "crash")
        row = {"status": status, "note": f"{type(error).__name__}: {error}" if status == "crash" else str(error)}
    sender.send({"row": trial.timing | row})


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _megabytes(process: psutil.Process) -> float:
    total = 0
    for member in _family(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 2**20


def kill_tree(process: psutil.Process) -> None:
    for member in _family(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()


if __name__ == "__main__":
    main()
