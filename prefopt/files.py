"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from prefopt.errors import InputError

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch file of the same name, which takes the place of `path` once the block ends without error."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".prefopt-") as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write this file ({error.strerror}). Choose another path.") from error


def require_model_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"{path}: a model is written as LP or MPS; end the name in .lp or .mps.")
