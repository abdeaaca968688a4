"""Handing runs to worker processes, on this machine or through a Dask scheduler."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil

from prefopt.bench.worker import kill_tree
from prefopt.errors import InputError, SolverError
from prefopt.questions.trial import Row, Task

_workers: dict[int, "subprocess.Popen[bytes]"] = {}


def perform(task: Task) -> Row:
    """One run, by this thread's worker process. A plain subprocess works even inside a daemonic Dask worker."""
    thread = threading.get_ident()
    if thread not in _workers:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(task.threads))
        command = [sys.executable, "-m", "prefopt.bench.worker"]
        _workers[thread] = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | threads
        )
    worker = _workers[thread]
    assert worker.stdin and worker.stdout
    try:
        pickle.dump(task, worker.stdin)
        worker.stdin.flush()
        return pickle.load(worker.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        _dismiss(_workers.pop(thread))
        return {"status": "crash", "note": f"The supervising process ended with status {worker.returncode}."}


def locally(tasks: list[Task], jobs: int) -> Generator[tuple[Task, Row], None, None]:
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(perform, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in list(_workers.values()):
            _kill(worker)
        pool.shutdown()
        while _workers:
            _dismiss(_workers.popitem()[1])


def on_cluster(tasks: list[Task], address: str) -> Generator[tuple[Task, Row], None, None]:
    """Dask runs a task again if its worker dies. Only this process records rows, so none is doubled."""
    try:
        import distributed
    except ImportError as error:
        raise InputError('--scheduler needs Dask. Install the extra with: pip install ".[cluster]"') from error
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address} ({error}). Check the address.") from error
    with client:
        futures = {client.submit(perform, task, pure=False): task for task in tasks}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                row = future.result()
            except distributed.KilledWorker:
                row = {"status": "crash", "note": "Each Dask worker that took this run died."}
            except Exception as error:
                raise SolverError(f"The cluster failed ({error!r}). Run the command again to resume.") from error
            yield futures[future], row


def _kill(worker: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        if worker.poll() is None:
            kill_tree(psutil.Process(worker.pid))


def _dismiss(worker: "subprocess.Popen[bytes]") -> None:
    _kill(worker)
    with contextlib.suppress(OSError), worker:
        pass
