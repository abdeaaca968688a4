"""Native work that cannot be interrupted, done in another process so that it can be killed.

FLINT holds the GIL, and LAPACK cannot be cancelled, so a thread would not do. The worker is a fresh interpreter:
forking is unsafe beside threads, and `multiprocessing` would run the user's script again. It is kept for the next
call, since starting one takes about a fifth of a second.
"""

import atexit
import contextlib
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from prefopt.backends.run import Run
from prefopt.errors import SolverError

T = TypeVar("T")

# A worker whose parent was killed ends itself this long after the time limit.
_ORPHAN_SECONDS = 5.0
_LONGEST_SECONDS = 1e6


def stoppable(run: Run, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)`, or Expired as soon as the run is over. The function must be importable by its name."""
    run.check()
    worker = _idle_worker() or _Worker()
    try:
        succeeded, value = run.supervise(lambda: worker.call(function, arguments, run.remaining), worker.process.kill)
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        worker.close()
        run.check()
        raise SolverError(
            f"A worker process ended without its answer, with status {worker.process.returncode}. "
            "It may have run out of memory."
        ) from error
    except BaseException:
        worker.close()
        raise
    if run.expired:
        # It may have been killed just as it answered.
        worker.close()
    else:
        _idle.append(worker)
    if not succeeded:
        raise value
    return value


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._answers = self.process.stdin, self.process.stdout

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> tuple[bool, Any]:
        pickle.dump((function, arguments, seconds), self._requests, pickle.HIGHEST_PROTOCOL)
        self._requests.flush()
        return pickle.load(self._answers)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._answers.close()
        # Closing sends the rest of a request, which nobody is left to read.
        with contextlib.suppress(OSError):
            self._requests.close()


_idle: list[_Worker] = []


def _idle_worker() -> _Worker | None:
    """A waiting worker of this process. To a forked child, those of its parent count as ended."""
    with contextlib.suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return None


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().close()


def _serve() -> None:
    # Ctrl-C at a terminal reaches this process too, and it is the parent that decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as answers, contextlib.suppress(EOFError):
        # Whatever a library prints must not be taken for an answer.
        os.dup2(2, 1)
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> tuple[bool, Any]:
    if seconds < _LONGEST_SECONDS:
        # This is the one timer that needs neither the GIL nor a signal.
        faulthandler.dump_traceback_later(seconds + _ORPHAN_SECONDS, exit=True)
    try:
        return True, function(*arguments)
    except Exception as error:
        return False, error
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
