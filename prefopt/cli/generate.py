"""The `generate` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prefopt.cli.options import AsJson, option, require_writable
from prefopt.cli.terminal import finish
from prefopt.display import line, table
from prefopt.errors import InputError, counted

if TYPE_CHECKING:
    from prefopt.order.preorder import Preorder


def generate(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="FAMILY [NUMBERS]", help="Such as: crown 5 k=2. None lists them.")
    ] = None,
    out: Annotated[Path | None, option("FILE", "A .csv for an order, .json for an MDP, or a folder for many.")] = None,
    seed: Annotated[int | None, option("N", "The seed of a random family. Default: 0.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a classical or random order, or an MDP with preferences."""
    from prefopt import generators
    from prefopt.generators.recipes import FAMILIES, Recipe, usage
    from prefopt.io.instance.write import write_instance
    from prefopt.io.orders.write import write_order
    from prefopt.order.preorder import Preorder

    if not words:
        families = {usage(name): getattr(generators, name).__doc__.splitlines()[0] for name in FAMILIES}
        finish({"families": families}, as_json, lambda _: [table(["family", ""], families.items(), left=2)])
        return
    family, *numbers = [*words, *([] if seed is None else [f"seed={seed}"])]
    recipe = Recipe.parse(
        family if "(" in family and not numbers else f"{family.replace('-', '_')}({', '.join(numbers)})"
    )
    if out is None:
        raise InputError("Say where to save the instance with --out FILE.")
    if recipe.family != "all_posets":
        require_writable([out], [])
    made = recipe.make()
    if isinstance(made, Iterator):
        files = _save_each(list(made), out)
        record = {"instance": str(recipe), "file": str(out), "files": files}
        finish(record, as_json, lambda _: [line(f"Saved {recipe} to {out}, in {counted(files, 'file')}.")])
        return
    suffix = ".csv" if isinstance(made, Preorder) else ".json"
    if out.suffix.lower() != suffix:
        raise InputError(f"{out}: {recipe.family} is saved as {suffix}. End the name in that.")
    write_order(made, out) if isinstance(made, Preorder) else write_instance(made, out)
    finish({"instance": str(recipe), "file": str(out)}, as_json, lambda _: [line(f"Saved {recipe} to {out}.")])


def _save_each(orders: "list[Preorder]", folder: Path) -> int:
    from prefopt.io.orders.write import write_order

    if folder.suffix.lower() in (".csv", ".json"):
        raise InputError(f"{folder}: these are {len(orders):,} orders, a file each. Name a folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another --out.") from error
    digits = len(str(len(orders)))
    for number, order in enumerate(orders, 1):
        write_order(order, folder / f"poset_{len(order)}_{number:0{digits}}.csv")
    return len(orders)
