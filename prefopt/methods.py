"""A question's table of methods. The Python functions, the command line and the benchmark runner all read it."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prefopt.arguments import require_choice
from prefopt.errors import InputError


@dataclass(frozen=True)
class Method:
    """`path` is "module:name". It loads on first use, so listing the methods loads no solver.

    It names a function, or the class of a formulation if the method is `editable`. A `pyomo` method runs on any
    solver that the user names.
    """

    path: str
    exact: bool = True
    editable: bool = False
    pyomo: bool = False

    def load(self) -> Any:
        return pkgutil.resolve_name(self.path)


class Methods(Mapping[str, Method]):
    """The methods by name. The first is the default."""

    def __init__(self, **methods: Method) -> None:
        self._methods = methods

    def __getitem__(self, name: str) -> Method:
        return self._methods[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)

    def choose(self, name: str) -> Method:
        """The method that a user named, or a refusal that lists them all."""
        require_choice("method", name, self)
        return self[name]

    def for_solver(self, name: str, solver: object) -> str:
        """The method to run. Naming a solver turns the default into the Pyomo model, so that it is never ignored.

        >>> Methods(flow=Method("a:b"), lp=Method("a:c", pyomo=True)).for_solver("flow", "glpk")
        'lp'
        """
        if self.choose(name).pyomo or solver is None:
            return name
        in_pyomo = next(other for other, method in self.items() if method.pyomo)
        if name != next(iter(self)):
            raise InputError(f"Method '{name}' has no Pyomo model. Use method '{in_pyomo}', or leave out the solver.")
        return in_pyomo

    @property
    def exact(self) -> "Methods":
        return Methods(**{name: method for name, method in self.items() if method.exact})

    @property
    def editable(self) -> "Methods":
        return Methods(**{name: method for name, method in self.items() if method.editable})

    def describe(self) -> str:
        """For the help of `--method`.

        >>> Methods(flow=Method("a:b"), lp=Method("a:c"), guess=Method("a:d", exact=False)).describe()
        'Exact: flow, lp. Heuristic: guess. Default: flow.'
        """
        heuristics = [name for name in self if name not in self.exact]
        text = f"Exact: {', '.join(self.exact)}."
        if heuristics:
            text += f" Heuristic: {', '.join(heuristics)}."
        return f"{text} Default: {next(iter(self))}."
