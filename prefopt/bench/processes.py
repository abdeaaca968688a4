"""A process together with all that it started."""

import contextlib

import psutil


def megabytes(pid: int) -> float:
    total = 0
    for member in _family(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 2**20


def kill_tree(pid: int) -> None:
    """The process itself goes last, since it may be the one that calls this."""
    for member in reversed(_family(pid)):
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()


def _family(pid: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []
