"""Handing runs to supervising processes on this machine."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from prefopt.bench.packing import is_installed
from prefopt.bench.processes import BATCH_SECONDS, kill_tree
from prefopt.errors import SolverError
from prefopt.questions.trial import Row, Task

_LARGEST_BATCH = 32


class Worker:
    """One supervising process, started when it is needed. A plain subprocess works even inside a Dask worker."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._threads = 0
        self._environment: Row | None = None
        self._stopped = False
        self._lock = threading.Lock()

    def perform(self, task: Task, session: str = "") -> Row:
        [row] = self.rows([task], session)
        return row

    def rows(self, batch: list[Task], session: str = "") -> Iterator[Row]:
        """Rows for the first task, and for as many after it as are quickly made. The tasks have equal `needs`.

        Modules imported in one `session` are not used in the next, since they may have been edited between.
        """
        made = False
        for _ in range(2):
            try:
                for row in self._exchange(batch, session):
                    made = True
                    yield row
            except (EOFError, OSError, pickle.UnpicklingError):
                self._dismiss()
            if made:
                return
        yield {"status": "lost", "note": "Its supervising process ended twice. Resuming tries it again."}

    def stop(self) -> None:
        """End any run, from any thread, and start no other."""
        with self._lock:
            self._stopped = True
            if self._process and self._process.poll() is None:
                kill_tree(self._process.pid)

    def close(self) -> None:
        self.stop()
        self._dismiss()

    def _exchange(self, batch: list[Task], session: str) -> Iterator[Row]:
        if batch[0].threads != self._threads:
            self._dismiss()
        process = self._process or self._start(batch[0].threads)
        assert process.stdin and process.stdout
        if self._environment is None:
            try:
                self._environment = pickle.load(process.stdout)
            except EOFError:
                if process.wait() > 0 and not self._stopped:
                    raise SolverError("A benchmark's process could not start. Its error is printed above.") from None
                raise
        pickle.dump((session, batch), process.stdin)
        process.stdin.flush()
        last = False
        while not last:
            row, last = pickle.load(process.stdout)
            yield row | {"environment": self._environment}

    def _start(self, threads: int) -> "subprocess.Popen[bytes]":
        variables = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        if not is_installed(home := str(Path(__file__).parents[2])):
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.environ.get("PYTHONPATH")]))
        with self._lock:
            if self._stopped:
                raise EOFError
            # In a session of its own it never gets the terminal's Ctrl-C, which would break into its imports.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "prefopt.bench.supervisor"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=variables,
                start_new_session=True,
            )
            self._threads, self._environment = threads, None
            return self._process

    def _dismiss(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            if process.poll() is None:
                kill_tree(process.pid)
            with contextlib.suppress(OSError), process:
                pass


class Local:
    """Makes `jobs` runs at a time. Quick runs go in batches, so that a process does not wait between them."""

    def __init__(self, jobs: int) -> None:
        self._workers = [Worker() for _ in range(jobs)]
        self._threads = ThreadPoolExecutor(jobs)

    def rows(self, tasks: list[Task]) -> Generator[tuple[Task, Row], None, None]:
        waiting, idle, size = deque(tasks), self._workers[::-1], 1
        # Each task with its row, and the future of each batch once that has ended.
        events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or len(idle) < len(self._workers):
            while waiting and idle:
                future = self._threads.submit(_perform, idle.pop(), _next_batch(waiting, size), events.put)
                future.add_done_callback(events.put)
            event = events.get()
            if isinstance(event, Future):
                worker, left, seconds = event.result()
                idle.append(worker)
                waiting.extendleft(reversed(left))
                size = 1 if left or seconds > BATCH_SECONDS else min(2 * size, _LARGEST_BATCH)
            else:
                yield event

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()


def _next_batch(waiting: deque[Task], size: int) -> list[Task]:
    batch = [waiting.popleft()]
    while waiting and len(batch) < size and waiting[0].needs == batch[0].needs:
        batch.append(waiting.popleft())
    return batch


def _perform(
    worker: Worker, batch: list[Task], report: Callable[[tuple[Task, Row]], object]
) -> tuple[Worker, list[Task], float]:
    """The worker, the tasks that it did not reach, and the seconds that it took."""
    began, left = time.monotonic(), deque(batch)
    for row in worker.rows(batch):
        report((left.popleft(), row))
    return worker, list(left), time.monotonic() - began
