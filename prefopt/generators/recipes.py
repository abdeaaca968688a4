"""A generator's call as text, such as "crown(5, 2)", for the command line and for benchmark suites."""

import ast
import inspect
from dataclasses import dataclass
from typing import Any

from prefopt import generators
from prefopt.arguments import require_choice
from prefopt.errors import InputError
from prefopt.mdp.instance import Instance
from prefopt.order.preorder import Preorder


@dataclass(frozen=True)
class Recipe:
    family: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    @classmethod
    def parse(cls, text: str, seed: int = 0) -> "Recipe":
        """Only numbers may be passed, and the bare word `seed`, which stands for the seed given here."""

        def number(node: ast.expr) -> Any:
            value = seed if isinstance(node, ast.Name) and node.id == "seed" else ast.literal_eval(node)
            if type(value) not in (int, float):
                raise ValueError
            return value

        try:
            call = ast.parse(text.strip()[:1000], mode="eval").body
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
                raise ValueError
            keywords = {str(keyword.arg): number(keyword.value) for keyword in call.keywords}
            recipe = cls(call.func.id, tuple(map(number, call.args)), keywords)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise InputError(f"{text!r} is not a family with numbers. Write it as crown(5, k=2).") from None
        require_choice("The family", recipe.family, generators.__all__)
        try:
            inspect.signature(getattr(generators, recipe.family)).bind(*recipe.arguments, **recipe.keywords)
        except TypeError as error:
            raise InputError(f"{text}: {error}. The call is {usage(recipe.family)}.") from None
        return recipe

    def make(self) -> Preorder | Instance:
        return getattr(generators, self.family)(*self.arguments, **self.keywords)

    def __str__(self) -> str:
        words = [*map(str, self.arguments), *(f"{name}={value}" for name, value in self.keywords.items())]
        return f"{self.family}({', '.join(words)})"


def usage(family: str) -> str:
    parameters = inspect.signature(getattr(generators, family)).parameters.values()
    return f"{family}({', '.join(str(parameter.replace(annotation=parameter.empty)) for parameter in parameters)})"
