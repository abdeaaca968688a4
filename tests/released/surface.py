"""The public surface as lines of text, one promise to a line.

Run as a module, this adds today's new lines to `surface.txt`. It never takes one away.
"""

import contextlib
import dataclasses
import enum
import inspect
import io
import json
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

import typer

import prefopt
from prefopt import elicitation, generators, report
from prefopt.cli.app import app, execute
from prefopt.io.options import ReadOptions
from tests.released import samples

PIN = Path(__file__).with_name("surface.txt")
BUILT_BY_USERS = ("MDP", "Policy", "Instance", "Session", "SimulatedRespondent")
REQUIRES = " requires "


def parameters(name, function):
    yield name
    own = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(own, 1):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name} takes {each.replace(annotation=each.empty)}"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{name} argument {place} is {each.name}"
        if each.default is each.empty:
            yield f"{name}{REQUIRES}{each.name}"
            if each.kind is each.KEYWORD_ONLY:
                yield f"{name} takes {each.name}"
        else:
            yield f"{name} takes {each.name}={each.default!r}"


def exported(name, thing):
    if inspect.ismodule(thing):
        yield name
        return
    if not inspect.isclass(thing) or thing.__name__ in BUILT_BY_USERS:
        yield from parameters(name, thing)
    if inspect.isclass(thing):
        yield name
        if issubclass(thing, enum.Enum):
            yield from (f"{name}.{member.name} is {member.value!r}" for member in thing)
        elif issubclass(thing, BaseException):
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-3])
        else:
            yield from members(name, thing)


def members(name, thing):
    """Of a class, or of an object with the attributes that it got when it was made."""
    kind = thing if inspect.isclass(thing) else type(thing)
    for key in member_names(thing):
        value = getattr(kind, key, None)
        if inspect.isroutine(value) and callable(value):
            yield from parameters(f"{name}.{key}", value)
        else:
            yield f"{name}.{key}"
    yield from (f"{name} item {place} is {key}" for place, key in enumerate(getattr(kind, "_fields", ()), 1))


def member_names(thing):
    kind = thing if inspect.isclass(thing) else type(thing)
    names = {key for base in kind.__mro__ if base.__module__.startswith("prefopt") for key in vars(base)}
    names |= {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    names |= set(getattr(thing, "__dict__", ()))
    return sorted(key for key in names if not key.startswith("_"))


def returned(name, thing, public):
    """What a user reaches from a returned object. Such a type is named by the way to it, so it may be renamed."""
    kind = type(thing)
    if kind.__module__.startswith("pyomo"):
        yield from (f"{name}.{key}" for key in getattr(thing, "component_map", dict)())
    elif kind.__module__.startswith("prefopt") and not isinstance(thing, enum.Enum):
        if kind in public and name != public[kind]:
            return
        yield from members(name, thing)
        for key in member_names(thing):
            yield from returned(f"{name}.{key}", getattr(thing, key), public)
    elif isinstance(thing, list | tuple | Mapping) and len(thing):
        yield from returned(f"{name}[]", next(iter(thing.values() if isinstance(thing, Mapping) else thing)), public)


def keys(path, node, labels):
    if isinstance(node, list):
        for child in node:
            yield from keys(f"{path}[]", child, labels)
    elif isinstance(node, dict):
        for key, child in node.items():
            if key in labels or not key.isidentifier():
                yield from keys(f"{path}.*", child, labels)
            else:
                yield f"{path}.{key}"
                yield from keys(f"{path}.{key}", child, labels)


def printed_keys():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        labels = samples.write_inputs()
        for name, line in samples.COMMANDS:
            with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
                assert execute([*line.split(), "--json"]) == 0, errors.getvalue()
            Path(f"{name}.out").write_text(out.getvalue())
            yield from keys(f"prefopt {name} prints ", json.loads(out.getvalue()), labels)


def surface():
    lines, public = set(parameters("read_order options", ReadOptions)), {}
    for module in (prefopt, elicitation, generators, report):
        for name in module.__all__:
            public.setdefault(getattr(module, name), f"{module.__name__}.{name}")
            lines.update(exported(f"{module.__name__}.{name}", getattr(module, name)))
    with warnings.catch_warnings(action="ignore"):
        for name, thing in samples.returned_objects():
            lines.update(returned(public.get(type(thing), name), thing, public))
    for name, command in typer.main.get_command(app).commands.items():
        lines.add(f"prefopt {name}")
        for option in command.params:
            lines.update(f"prefopt {name} {flag}" for flag in option.opts if flag.startswith("-"))
    return lines | set(printed_keys())


def broken(pinned, today):
    """The promises that no longer hold. A parameter may become optional, but an old function may require no new one."""
    # A keyword that has gained a default is still taken.
    offered = today | {line.partition("=")[0] for line in today if " takes " in line}
    lost = {line for line in pinned - offered if REQUIRES not in line}
    demanded = {line for line in today - pinned if REQUIRES in line and line.partition(REQUIRES)[0] in pinned}
    return sorted(lost | demanded)


def pinned():
    return set(PIN.read_text("utf-8").splitlines())


if __name__ == "__main__":
    before, today = pinned(), surface()
    if faults := broken(before, today):
        sys.exit("These promises are broken, so nothing was written:\n" + "\n".join(faults))
    PIN.write_text("".join(f"{line}\n" for line in sorted(before | today)), "utf-8")
