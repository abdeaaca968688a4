"""Handing runs to supervising processes on this machine."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from prefopt.bench.packing import is_installed
from prefopt.bench.processes import kill_tree
from prefopt.errors import SolverError
from prefopt.questions.trial import Row, Task


class Worker:
    """One supervising process, started when it is needed. A plain subprocess works even inside a Dask worker."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._threads = 0
        self._environment: Row | None = None
        self._stopped = False
        self._lock = threading.Lock()

    def perform(self, task: Task, session: str = "") -> Row:
        """Modules imported in one `session` are not used in the next, since they may have been edited between."""
        for _ in range(2):
            try:
                return self._exchange(task, session)
            except (EOFError, OSError, pickle.UnpicklingError):
                self._dismiss()
        return {"status": "lost", "note": "Its supervising process ended twice. Resuming tries it again."}

    def stop(self) -> None:
        """End any run, from any thread, and start no other."""
        with self._lock:
            self._stopped = True
            if self._process and self._process.poll() is None:
                kill_tree(self._process.pid)

    def close(self) -> None:
        self.stop()
        self._dismiss()

    def _exchange(self, task: Task, session: str) -> Row:
        if task.threads != self._threads:
            self._dismiss()
        process = self._process or self._start(task.threads)
        assert process.stdin and process.stdout
        if self._environment is None:
            try:
                self._environment = pickle.load(process.stdout)
            except EOFError:
                if process.wait() > 0 and not self._stopped:
                    raise SolverError("A benchmark's process could not start. Its error is printed above.") from None
                raise
        pickle.dump((session, task), process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout) | {"environment": self._environment}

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
    """Makes `jobs` runs at a time."""

    def __init__(self, jobs: int) -> None:
        self._workers = [Worker() for _ in range(jobs)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(jobs)

    def rows(self, tasks: list[Task]) -> Generator[tuple[Task, Row], None, None]:
        for future in as_completed([self._threads.submit(self._perform, task) for task in tasks]):
            yield future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

    def _perform(self, task: Task) -> tuple[Task, Row]:
        worker = self._idle.get()
        try:
            return task, worker.perform(task)
        finally:
            self._idle.put(worker)
