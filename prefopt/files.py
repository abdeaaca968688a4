"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from prefopt.errors import InputError

PathLike = str | os.PathLike[str]

_NO_ROOM = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your quota on this disk is used up",
    errno.EFBIG: "the disk allows no larger file",
}


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"The path is {path!r:.60}; give a file's name, as text or as a Path.")
    return Path(path)


def write_failure(path: object, error: OSError, remedy: str = "Choose another path.") -> InputError:
    """The error to raise for a failed write. `remedy` is for causes other than a lack of room."""
    if error.errno in _NO_ROOM:
        return InputError(f"{path}: cannot write, because {_NO_ROOM[error.errno]}. Make room, and try again.")
    return InputError(f"{path}: cannot write this file ({error.strerror or error}). {remedy}")


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch file with the same ending, which takes the place of `path` once the block ends without error.

    A file that is replaced keeps its permissions, and a new one gets those of any file made in its folder.
    """
    with _draft_of(path) as (draft, target):
        yield draft
        # Some disks report that they are full only now.
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)


def require_replaceable(path: PathLike) -> None:
    """Refuse a path whose folder takes no new file. Nothing is left behind."""
    with _draft_of(path):
        pass


@contextlib.contextmanager
def _draft_of(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """An empty file beside the target. One made by `tempfile` would be private, and stay so once it is moved."""
    target = Path(os.path.realpath(as_path(path)))
    draft = target.parent / f".prefopt-{secrets.token_hex(8)}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot write this file, as it is a folder, pipe or device. Name a file.")
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        if target.exists():
            _copy_access(target, draft)
        yield draft, target
    except OSError as error:
        raise write_failure(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _copy_access(old: Path, new: Path) -> None:
    """Only some users may give a file away, and some disks keep no permissions, so each step may be refused."""
    if sys.platform != "win32":
        held = old.stat()
        for owner in (-1, held.st_uid):
            with contextlib.suppress(OSError):
                os.chown(new, owner, held.st_gid)
    with contextlib.suppress(OSError):
        shutil.copystat(old, new)
        # The old file may be read-only, and the new one has yet to be written.
        new.chmod(old.stat().st_mode | stat.S_IRUSR | stat.S_IWUSR)


def require_model_suffix(path: PathLike) -> None:
    if as_path(path).suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"{path}: a model is written as LP or MPS; end the name in .lp or .mps.")
