"""A process that loads the libraries once, and holds the process that makes the runs to their time and memory.

It writes its environment to standard output. Then it reads pickled tasks from standard input, writes a row for each,
and ends when its input closes. Runs of one method share a process, which is replaced after anything untoward.
"""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import time
from typing import Any

from prefopt.bench import attempts
from prefopt.bench.environment import describe
from prefopt.bench.processes import Deadline, kill_tree, megabytes
from prefopt.questions.trial import UNTIMED_SECONDS, Row, Task

_POLL_SECONDS = 0.05
# After a run this long, a fresh process costs little by comparison.
_LONG_SECONDS = 1.0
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
    gc.disable()
    attempts.preload()
    # Collecting among the libraries' objects would make each forked process copy them.
    gc.freeze()
    gc.enable()
    with contextlib.suppress(EOFError, BrokenPipeError), contextlib.closing(supervisor), rows:
        answer = describe()
        while True:
            pickle.dump(answer, rows)
            rows.flush()
            answer = supervisor.perform(*pickle.load(tasks))


class _Supervisor:
    def __init__(self) -> None:
        self._command = os.getppid()
        self._child: Any = None
        self._pipe: Any = None
        self._serves: object = None
        self._deadline = Deadline()

    def perform(self, session: str, task: Task) -> Row:
        """A method has a process to itself, so that nothing it changes or leaks is held against another."""
        serves = (session, task.question, task.contender, task.search_path)
        if self._child and (serves != self._serves or not self._child.is_alive()):
            self.close()
        reused, self._serves = self._child is not None, serves
        row = self._watch(task)
        if reused and (row["status"] == "memory" or row.get("died")):
            # Earlier runs may be to blame, so this one gets a second try in a fresh process.
            row = self._watch(task)
        row.pop("died", None)
        return row

    def close(self) -> None:
        if self._child:
            if self._child.is_alive():
                kill_tree(self._child.pid)
            self._child.join()
            self._pipe.close()
            self._child = None

    def _start(self, task: Task) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._pipe, theirs = context.Pipe()
        self._child = context.Process(target=attempts.serve, args=(theirs, self._deadline, task.search_path))
        self._child.start()
        theirs.close()

    def _watch(self, task: Task) -> Row:
        if not self._child:
            self._start(task)
        facts: Row = {}
        row, peak, spent = None, 0.0, True
        began = looked = time.monotonic()
        self._deadline.allow(UNTIMED_SECONDS)
        try:
            self._pipe.send(task)
            while row is None:
                if self._pipe.poll(_POLL_SECONDS):
                    message = self._pipe.recv()
                    facts |= message.get("facts", {})
                    row, spent = message.get("row"), message.get("spent", True)
                    peak = max(peak, message.get("peak_mb", 0))
                elif not self._child.is_alive() and not self._pipe.poll():
                    raise EOFError
                # Listing a process's children takes longer than a small run does.
                if (now := time.monotonic()) - looked >= _POLL_SECONDS:
                    looked, peak = now, max(peak, megabytes(self._child.pid))
                    if os.getppid() != self._command:
                        sys.exit()
                if peak > task.memory_limit_mb:
                    row = {"status": "memory", "note": f"It passed {task.memory_limit_mb} MB."}
                elif row is None and self._deadline.passed:
                    row = {"status": "timeout", "seconds": self._deadline.elapsed}
        except (EOFError, ConnectionError):
            row = self._death()
        if spent or row["status"] in ("memory", "timeout") or time.monotonic() - began > _LONG_SECONDS:
            self.close()
        return facts | row | {"peak_mb": round(peak)}

    def _death(self) -> Row:
        self._child.join(5)
        code = self._child.exitcode
        name = next((each.name for each in signal.Signals if -each == code), None)
        note = f"The process was ended by {name}." if name else f"The process ended with status {code}."
        return {"status": "crash", "note": note, "died": True} | ({"retry": True} if name in _OUTSIDE_SIGNALS else {})


if __name__ == "__main__":
    main()
