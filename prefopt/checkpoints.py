"""Places where a long loop may be ended.

Orders and MDPs build their structures on first use, inside properties, where no caller can hand them a clock. So their
loops pass a checkpoint, which does nothing unless a caller that can do without the result has asked to watch it.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_watcher: ContextVar[Callable[[], object] | None] = ContextVar("watcher of checkpoints", default=None)


@contextlib.contextmanager
def watching(check: Callable[[], object]) -> Iterator[None]:
    """Call `check` at each checkpoint of this block. It may raise to end the work."""
    token = _watcher.set(check)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    if check := _watcher.get():
        check()


def paced(values: Iterable[T], every: int = 1000) -> Iterable[T]:
    """The same values, with a checkpoint now and then."""
    check = _watcher.get()
    return values if check is None else _checked(values, every, check)


def _checked(values: Iterable[T], every: int, check: Callable[[], object]) -> Iterator[T]:
    for count, value in enumerate(values):
        if not count % every:
            check()
        yield value
