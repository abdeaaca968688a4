"""From a file's comparisons to an order, with what contradicts itself refused, merged or dropped."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from prefopt.errors import InputError, counted, listing
from prefopt.io.options import ReadOptions
from prefopt.order.pairs import ContradictionError
from prefopt.order.poset import Bools, Ints
from prefopt.order.preorder import Preorder, numbered_order, quotient_of

_SHOWN = 12
_MOST_PLACES = 6


@dataclass(frozen=True, eq=False)
class Stated:
    """Comparison k puts `ends[k]` in the relation `signs[k]` (">", "=" or "?"), and is from `rows_of(k)`.

    `unit` is what those numbers count in the file.
    """

    labels: list[str]
    ends: Ints
    signs: np.ndarray
    weights: np.ndarray
    rows_of: Callable[[int], Ints]
    unit: str = "row"

    @property
    def amounts(self) -> str:
        strict, ties = (int(np.sum(self.signs == sign)) for sign in ">=")
        return f"{counted(strict, 'preference')} and {counted(ties, 'tie')}"

    def order(self, kept: Bools | bool = True, *, merge_cycles: bool = False) -> Preorder:
        strict, ties, apart = (self.ends[kept & (self.signs == sign)] for sign in ">=?")
        return numbered_order(self.labels, strict, ties, apart, merge_cycles=merge_cycles)

    def entry(self, k: int) -> dict[str, Any]:
        first, second = (self.labels[end] for end in self.ends[k])
        facts = {"first": first, "relation": str(self.signs[k]), "second": second, "weight": int(self.weights[k])}
        return {"position": k} | facts | {"rows": self.rows_of(k).tolist()}


def stated_arrows(labels: list[str], arrows: Ints, rows: Ints, unit: str = "row") -> Stated:
    """From arrows that mean "at least as good as": a loop says nothing, and arrows both ways are one tie."""
    start, end = arrows.T
    mutual = np.isin(start * len(labels) + end, end * len(labels) + start)
    kept = ~mutual | (start < end)
    signs, kept_rows = np.where(mutual[kept], "=", ">"), rows[kept]
    return Stated(labels, arrows[kept], signs, np.ones(len(signs), dtype=int), lambda k: kept_rows[[k]], unit)


# Gives the positions of the comparisons to drop, and the `status`, `stopped` and `lower` of that choice.
Repairer = Callable[[Stated, ReadOptions], tuple[list[int], dict[str, Any]]]


def settle(
    path: Path, stated: Stated, options: ReadOptions, repairer: Repairer
) -> tuple[Preorder, list[str], dict[str, Any] | None]:
    """The order, notices on how it came about, and the repair if one was asked for."""
    if options.cycles == "repair":
        stated, scaling = _in_whole_numbers(path, stated)
        dropped, repair = repairer(stated, options)
        repair |= {"upper": int(stated.weights[dropped].sum()), "dropped": list(map(stated.entry, dropped))}
        order = stated.order(~np.isin(np.arange(len(stated.signs)), dropped))
        return order, [*scaling, _repair_notice(repair, stated.unit)], repair
    try:
        order = stated.order(merge_cycles=options.cycles == "merge")
    except ContradictionError as error:
        raise _with_rows(error, path, stated) from None
    if options.cycles != "merge":
        return order, [], None
    better, worse = quotient_of(order).class_of[stated.ends[stated.signs == ">"]].T
    return order, [f"Merging cycles turned {counted(int(np.sum(better == worse)), 'preference')} into ties."], None


def _in_whole_numbers(path: Path, stated: Stated) -> tuple[Stated, list[str]]:
    """Repair proves its bound in integers, so decimal weights are multiplied up, with a notice."""
    for places in range(_MOST_PLACES + 1):
        scaled = stated.weights * 10**places
        if np.allclose(scaled, scaled.round(), rtol=1e-12, atol=0) and scaled.sum() < 2**53:
            notices = [f"For the repair, the weights were multiplied by {10**places:,}."] if places else []
            return replace(stated, weights=scaled.round().astype(np.int64)), notices
    raise InputError(
        f"{path}: repair needs weights of at most {_MOST_PLACES} decimal places. Round them, or give --weight none."
    )


def _repair_notice(repair: dict[str, Any], unit: str) -> str:
    if not repair["dropped"]:
        return "There was nothing to repair."
    quality = "the least possible" if repair["status"] == "optimal" else f"the least is at least {repair['lower']:,}"
    top = f"Repair dropped {counted(len(repair['dropped']), 'comparison')} of weight {repair['upper']:,} ({quality}):"
    return "\n".join(
        [top, *_lines(repair["dropped"][:_SHOWN], len(repair["dropped"]), unit, "; --json lists them all")]
    )


def _lines(entries: list[dict[str, Any]], total: int, unit: str, hint: str = "") -> list[str]:
    lines = [
        "  {} {}: {first!r} {relation} {second!r}".format(
            f"{unit}s" if each["rows"][1:] else unit, listing(each["rows"], 5), **each
        )
        for each in entries
    ]
    return lines + [f"  and {total - len(entries):,} more{hint}"] * (total > len(entries))


def _with_rows(error: ContradictionError, path: Path, stated: Stated) -> ContradictionError:
    entries = []
    for first, sign, second in error.comparisons[:_SHOWN]:
        pair = [stated.labels.index(str(first)), stated.labels.index(str(second))]
        same = (stated.ends == pair).all(axis=1) | ((sign != ">") & (stated.ends == pair[::-1]).all(axis=1))
        entries.append(stated.entry(int(np.argmax(same & (stated.signs == sign)))) | {"first": first, "second": second})
    if error.comparisons[0][1] == "?":
        problem, remedy = "a pair is declared incomparable, but other rows order or tie it", "Correct one of these rows"
    else:
        problem, remedy = "these comparisons form a cycle", "Correct one, tie each cycle's items with --cycles merge"
    lines = [f"{path}: {problem}:", *_lines(entries, len(error.comparisons), stated.unit)]
    return ContradictionError(
        "\n".join([*lines, f"{remedy}, or drop the fewest with --cycles repair."]), error.comparisons
    )
