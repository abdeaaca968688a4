"""A user's functions and instances as parcels for other processes, each with a digest by which runs are resumed."""

import contextlib
import functools
import hashlib
import importlib
import io
import os
import pickle
import re
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle

from prefopt.errors import InputError
from prefopt.questions.trial import Parcel

_CACHED_FUNCTION = type(functools.cache(len))


def pack(thing: object, name: str) -> Parcel:
    """A function travels with the code that it has now, so a worker need not be able to import it."""
    try:
        with _by_value(_home_of(thing)):
            return _parcel(thing)
    # A pickled object runs code of its own, which can raise anything.
    except Exception:
        # The function may use a global that cannot be pickled, and that importing its module would make again.
        try:
            return _parcel(thing)
        except Exception as error:
            raise InputError(
                f"{name} cannot be sent to another process ({error}). "
                "Make any lock, open file, generator or solver inside the function that uses it."
            ) from error


def own_folders() -> tuple[str, ...]:
    """Where this process looks for the user's modules."""
    folders = (os.path.abspath(folder) for folder in (*sys.path, ""))
    return tuple(folder for folder in dict.fromkeys(folders) if not is_installed(folder))


@contextlib.contextmanager
def importing_from(folders: tuple[str, ...]) -> Iterator[None]:
    """The user's modules are forgotten afterwards, since another folder may have its own of the same names."""
    path, loaded = sys.path[:], set(sys.modules)
    sys.path[:0] = folders
    importlib.invalidate_caches()
    try:
        # What a user's generator prints must not mix with the command's JSON.
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path[:] = path
        for name in set(sys.modules) - loaded:
            if is_own(sys.modules[name]):
                del sys.modules[name]


def is_installed(path: str) -> bool:
    in_library = Path(path).is_relative_to(sysconfig.get_path("stdlib"))
    return in_library or not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


def is_own(module: object) -> bool:
    """Whether this is a Python file of the user's, which may be edited between two benchmarks."""
    if not isinstance(module, types.ModuleType) or module.__name__.partition(".")[0] in ("prefopt", "__main__"):
        return False
    return _is_own_file(vars(module).get("__file__") or "")


@functools.cache
def _is_own_file(file: str) -> bool:
    return file.endswith(".py") and not is_installed(file)


def _home_of(thing: object) -> types.ModuleType | None:
    while isinstance(thing, functools.partial):
        thing = thing.func
    module = sys.modules.get(getattr(thing, "__module__", None) or "")
    return module if is_own(module) else None


@contextlib.contextmanager
def _by_value(module: types.ModuleType | None) -> Iterator[None]:
    if module is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _parcel(thing: object) -> Parcel:
    _Packer(content := io.BytesIO()).dump(thing)
    digester = _Digester(outline := io.BytesIO())
    digester.dump(thing)
    digest = hashlib.sha256(outline.getvalue())
    for _, file in sorted(digester.files.items()):
        with contextlib.suppress(OSError):
            digest.update(Path(file).read_bytes())
    return Parcel(content.getvalue(), digest.hexdigest())


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        kind: Any = type(thing)
        if kind is _CACHED_FUNCTION and (thing.__module__ == "__main__" or _home_of(thing)):
            return _cached_again, (thing.__wrapped__, thing.cache_parameters())
        # What an order has worked out about itself is left behind. It would spare a method work, and alter the digest.
        if derived := _derived_attributes(kind):
            *making, state = thing.__reduce_ex__(pickle.HIGHEST_PROTOCOL)[:3]
            return (*making, state and {name: value for name, value in state.items() if name not in derived})
        return super().reducer_override(thing)


@functools.cache
def _derived_attributes(kind: type) -> set[str]:
    if not str(kind.__module__).startswith("prefopt."):
        return set()
    return {name for name in dir(kind) if isinstance(getattr(kind, name, None), functools.cached_property)}


def _cached_again(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)


class _Digester(_Packer):
    """Leaves out what differs between two sessions with the same code, and notes the user's files that are imported."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: dict[str, str] = {}

    def persistent_id(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is str:
            # Pickle tells equal strings apart by where they are in memory.
            return b"text " + thing.encode(errors="surrogatepass")
        if kind in (set, frozenset):
            return sorted(thing, key=repr)
        if kind is types.CodeType:
            # No file name or line number, which change whenever a notebook's cell is run again.
            arguments = [thing.co_argcount, thing.co_kwonlyargcount, thing.co_flags, *thing.co_varnames]
            return [thing.co_code, thing.co_exceptiontable, list(thing.co_consts), list(thing.co_names), arguments]
        return None

    def reducer_override(self, thing: Any) -> Any:
        self._note_file_of(thing)
        reduced = super().reducer_override(thing)
        if isinstance(thing, type) and isinstance(reduced, tuple):
            # cloudpickle gives each class that it copies a random name.
            kept = tuple(part for part in reduced[1] if not (type(part) is str and re.fullmatch("[0-9a-f]{32}", part)))
            return (reduced[0], kept, *reduced[2:])
        return reduced

    def _note_file_of(self, thing: Any) -> None:
        if isinstance(thing, type | types.FunctionType):
            thing = sys.modules.get(thing.__module__)
        if not is_own(thing) or thing.__name__ in self.files:
            return
        if thing.__name__ not in cloudpickle.list_registry_pickle_by_value():
            self.files[thing.__name__] = thing.__file__
            for value in list(vars(thing).values()):
                self._note_file_of(value)
