"""A process that loads the libraries once, and holds the process that makes the runs to their time and memory.

It writes its environment to standard output. Then it reads pickled batches of tasks from standard input, writes each
row as it is made, and ends when its input closes. Runs of one method share a process, which is replaced after anything
untoward.
"""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from prefopt.bench import attempts
from prefopt.bench.environment import describe
from prefopt.bench.processes import Deadline, kill_tree, megabytes
from prefopt.questions.trial import UNTIMED_SECONDS, Row, Task

_POLL_SECONDS = 0.05
# These come from outside: from an operator, a batch system, or a kernel that is short of memory.
_OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP")


def main() -> None:
    # Ctrl-C is for the command, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tasks, rows = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a solver or a plugin reads or prints must not mix with the tasks and rows.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform == "linux":
        os.register_at_fork(after_in_child=rows.close)
    supervisor = _Supervisor()
    with contextlib.suppress(EOFError, BrokenPipeError), contextlib.closing(supervisor), rows:
        answers: Iterable[object] = [describe()]
        while True:
            for answer in answers:
                pickle.dump(answer, rows)
                rows.flush()
            answers = supervisor.perform(*pickle.load(tasks))


class _Supervisor:
    def __init__(self) -> None:
        self._command = os.getppid()
        self._child: Any = None
        self._pipe: Any = None
        self._serves: object = None
        self._used = False
        self._deadline = Deadline()

    def perform(self, session: str, batch: list[Task]) -> Iterator[tuple[Row, bool]]:
        """Rows for one or more tasks from the start of a batch with equal `needs`, each with whether it is the last."""
        serves = (session, batch[0].needs)
        if self._child and (serves != self._serves or not self._child.is_alive()):
            self.close()
        if not self._child:
            self._start(batch[0])
        self._serves = serves
        self._deadline.allow(UNTIMED_SECONDS)
        # If the process has just died, watching it finds that out.
        with contextlib.suppress(ConnectionError):
            self._pipe.send(batch)
        for task in batch:
            reused, self._used = self._used, True
            row, last = self._watch(task)
            if (row.pop("died", False) or row["status"] == "memory") and reused:
                # Earlier runs may be to blame, so this one gets a second try in a fresh process.
                yield from self.perform(session, [task])
                return
            yield row, last
            if last:
                return

    def close(self) -> None:
        if self._child:
            if self._child.is_alive():
                kill_tree(self._child.pid)
            self._child.join()
            self._pipe.close()
            self._child = None

    def _start(self, task: Task) -> None:
        attempts.preload(task.question)
        # Collecting among the libraries' objects would make each forked process copy them.
        gc.freeze()
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._pipe, theirs = context.Pipe()
        arguments = (theirs, self._deadline, task.question, task.search_path)
        self._child, self._used = context.Process(target=attempts.serve, args=arguments), False
        self._child.start()
        theirs.close()

    def _watch(self, task: Task) -> tuple[Row, bool]:
        facts: Row = {}
        ending: Row = {}
        peak, looked = 0.0, time.monotonic()
        try:
            while "row" not in ending:
                if self._pipe.poll(_POLL_SECONDS):
                    ending = self._pipe.recv()
                    facts |= ending.get("facts", {})
                    peak = max(peak, ending.get("peak_mb", 0))
                elif not self._child.is_alive() and not self._pipe.poll():
                    raise EOFError
                # Listing a process's children takes longer than a small run does.
                if "row" not in ending and time.monotonic() - looked >= _POLL_SECONDS:
                    if os.getppid() != self._command:
                        sys.exit()
                    looked, size, late = time.monotonic(), megabytes(self._child.pid), self._deadline.passed
                    # With a message waiting, what was measured may belong to the next run.
                    if not self._pipe.poll():
                        peak = max(peak, size)
                        ending = {"row": {"status": "timeout", "seconds": self._deadline.elapsed}} if late else {}
                if peak > task.memory_limit_mb:
                    ending = {"row": {"status": "memory", "note": f"It passed {task.memory_limit_mb} MB."}}
        except (EOFError, ConnectionError):
            ending = {"row": self._death()}
        if ending.get("spent", True):
            self.close()
        return facts | ending["row"] | {"peak_mb": round(peak)}, ending.get("last", True)

    def _death(self) -> Row:
        self._child.join(5)
        code = self._child.exitcode
        name = next((each.name for each in signal.Signals if -each == code), None)
        note = f"The process was ended by {name}." if name else f"The process ended with status {code}."
        return {"status": "crash", "note": note, "died": True} | ({"retry": True} if name in _OUTSIDE_SIGNALS else {})


if __name__ == "__main__":
    main()
