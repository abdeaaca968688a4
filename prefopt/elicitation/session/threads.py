"""One BLAS thread for the methods' own algebra: thousands of small products, which stall on any busy core."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

# The limit is the whole process's, so the first session to need it sets it and the last to leave lifts it.
_lock = threading.Lock()
_holders: set[object] = set()
_restore = contextlib.ExitStack()


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    holder = object()
    try:
        with _lock:
            if not _holders:
                _restore.enter_context(_blas().limit(limits=1))
            _holders.add(holder)
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _restore.close()
