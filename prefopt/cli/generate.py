"""The `generate` command."""

from pathlib import Path
from typing import Annotated

import typer

from prefopt.cli.options import AsJson, option, require_writable
from prefopt.cli.terminal import finish
from prefopt.display import line, table
from prefopt.errors import InputError


def generate(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="FAMILY [NUMBERS]", help="Such as: crown 5 k=2. None lists them.")
    ] = None,
    out: Annotated[Path | None, option("FILE", "Where to save it: .csv for an order, .json for an MDP.")] = None,
    seed: Annotated[int | None, option("N", "The seed of a random family. Default: 0.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a classical or random order, or an MDP with preferences."""
    from prefopt import generators
    from prefopt.generators.recipes import Recipe, usage
    from prefopt.io.instance.write import write_instance
    from prefopt.io.orders.write import write_order
    from prefopt.order.preorder import Preorder

    if not words:
        families = {usage(name): getattr(generators, name).__doc__.splitlines()[0] for name in generators.__all__}
        finish({"families": families}, as_json, lambda _: [table(["family", ""], families.items(), left=2)])
        return
    family, *numbers = [*words, *([] if seed is None else [f"seed={seed}"])]
    recipe = Recipe.parse(
        family if "(" in family and not numbers else f"{family.replace('-', '_')}({', '.join(numbers)})"
    )
    if out is None:
        raise InputError("Say where to save the instance with --out FILE.")
    require_writable([out], [])
    made = recipe.make()
    suffix = ".csv" if isinstance(made, Preorder) else ".json"
    if out.suffix.lower() != suffix:
        raise InputError(f"{out}: {recipe.family} is saved as {suffix}. End the name in that.")
    write_order(made, out) if isinstance(made, Preorder) else write_instance(made, out)
    finish({"instance": str(recipe), "file": str(out)}, as_json, lambda _: [line(f"Saved {recipe} to {out}.")])
