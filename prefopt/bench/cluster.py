"""Handing runs to the workers of a Dask scheduler. Only this process records rows, so none is doubled."""

import pickle
import queue
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Generator
from typing import Any

from prefopt.bench.dispatch import Worker
from prefopt.errors import InputError, PrefoptError, PrefoptWarning, SolverError
from prefopt.questions.trial import Row, Task

_LOOK_SECONDS = 1.0
_on_this_thread = threading.local()


def perform(task: bytes, session: str) -> Row:
    """What a Dask worker's thread does."""
    if not hasattr(_on_this_thread, "worker"):
        _on_this_thread.worker = Worker()
    return _on_this_thread.worker.perform(pickle.loads(task), session)


class Cluster:
    """Connects only once there is something to run."""

    def __init__(self, address: str) -> None:
        self._address, self._session = address, uuid.uuid4().hex
        self._client: Any = None
        self._threads: int | None = None
        self._counted = 0.0

    def rows(self, tasks: list[Task]) -> Generator[tuple[Task, Row], None, None]:
        if not tasks:
            return
        self._client = self._client or self._connect()
        try:
            yield from self._rows(tasks)
        except (PrefoptError, PrefoptWarning):
            raise
        # Dask passes on whatever its workers and connections raise.
        except Exception as error:
            raise SolverError(f"The cluster failed ({error!r}). Run the benchmark again to resume.") from error

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _connect(self) -> Any:
        try:
            import distributed
        except ImportError as error:
            raise InputError('A scheduler needs Dask. Install the extra with: pip install ".[cluster]"') from error
        try:
            return distributed.Client(self._address, timeout=10, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {self._address} ({error}). Check the address."
            ) from error

    def _rows(self, tasks: list[Task]) -> Generator[tuple[Task, Row], None, None]:
        """Dask counts a worker's death against every task queued on it. So few are queued, and each gets two turns."""
        from distributed import KilledWorker

        waiting, given_up = deque(tasks), set[str]()
        sent: dict[Any, Task] = {}
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or sent:
            room = 2 * self._count_threads() + 1
            while waiting and len(sent) < room:
                future = self._client.submit(perform, pickle.dumps(waiting[0]), self._session, pure=False)
                sent[future] = waiting.popleft()
                future.add_done_callback(ended.put)
            try:
                future = ended.get(timeout=_LOOK_SECONDS)
                row = future.result(timeout=_LOOK_SECONDS)
            except queue.Empty:
                continue
            except TimeoutError:
                # The worker that held the row has gone, and Dask makes the run again.
                ended.put(future)
                continue
            except KilledWorker:
                if sent[future].key not in given_up:
                    given_up.add(sent[future].key)
                    waiting.append(sent.pop(future))
                    continue
                row = {"status": "lost", "note": "Each Dask worker that held this run died. Resuming tries it again."}
            yield sent.pop(future), row

    def _count_threads(self) -> int:
        if self._threads is None or time.monotonic() - self._counted > _LOOK_SECONDS:
            threads = sum(self._client.nthreads().values())
            if not threads and self._threads != 0:
                message = f"The scheduler at {self._address} has no workers. Waiting for one; Ctrl-C stops."
                warnings.warn(message, PrefoptWarning, stacklevel=2)
            self._threads, self._counted = threads, time.monotonic()
        return self._threads
