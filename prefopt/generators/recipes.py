"""A generator's call as text, such as "crown(5, 2)", for the command line and for benchmark suites."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from prefopt import generators
from prefopt.arguments import require_choice
from prefopt.errors import InputError
from prefopt.mdp.instance import Instance
from prefopt.order.preorder import Preorder

FAMILIES = [name for name in generators.__all__ if name != "grid"]


@dataclass(frozen=True)
class Recipe:
    """`family` names one of the package's families, or is "module:function"."""

    family: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    @classmethod
    def read(cls, text: str, seed: int = 0) -> "Recipe":
        """Any call with literal values. The bare word `seed` stands for the seed given here."""

        def value(node: ast.expr) -> Any:
            return seed if isinstance(node, ast.Name) and node.id == "seed" else ast.literal_eval(node)

        name, bracket, rest = text.strip()[:1000].partition("(")
        try:
            call = ast.parse(f"f{bracket}{rest}", mode="eval").body
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
                raise ValueError
            keywords = {str(keyword.arg): value(keyword.value) for keyword in call.keywords}
            return cls(name.strip(), tuple(map(value, call.args)), keywords)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            example = "mine:function(size=5, kind='wide')" if ":" in name else "crown(5, k=2)"
            what = "a call with plain values" if ":" in name else "a family with numbers"
            raise InputError(f"{text!r} is not {what}. Write it as {example}.") from None

    @classmethod
    def parse(cls, text: str, seed: int = 0) -> "Recipe":
        """A call of one of the package's families, which take only numbers."""
        recipe = cls.read(text, seed)
        if any(type(value) not in (int, float) for value in (*recipe.arguments, *recipe.keywords.values())):
            raise InputError(f"{text!r} is not a family with numbers. Write it as crown(5, k=2).")
        require_choice("The family", recipe.family, FAMILIES)
        try:
            inspect.signature(getattr(generators, recipe.family)).bind(*recipe.arguments, **recipe.keywords)
        except TypeError as error:
            raise InputError(f"{text}: {error}. The call is {usage(recipe.family)}.") from None
        return recipe

    def make(self) -> Preorder | Instance | Iterator[Preorder]:
        return getattr(generators, self.family)(*self.arguments, **self.keywords)

    def __str__(self) -> str:
        words = [*map(repr, self.arguments), *(f"{name}={value!r}" for name, value in self.keywords.items())]
        return f"{self.family}({', '.join(words)})"


def usage(family: str) -> str:
    parameters = inspect.signature(getattr(generators, family)).parameters.values()
    return f"{family}({', '.join(str(parameter.replace(annotation=parameter.empty)) for parameter in parameters)})"
