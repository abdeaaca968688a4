"""Formulas of linear temporal logic on finite traces, from text."""

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import lark

from prefopt import limits
from prefopt.errors import InputError, listing

_GRAMMAR = r"""
    ?formula: implication | implication ("<->" | "<=>" | "↔") formula -> same
    ?implication: disjunction | disjunction ("->" | "=>" | "→") implication -> implies
    ?disjunction: conjunction | conjunction (("|" | "||" | "or" | "∨") conjunction)+ -> any_of
    ?conjunction: temporal | temporal (("&" | "&&" | "and" | "∧") temporal)+ -> all_of
    ?temporal: unary | unary BINARY temporal -> binary
    ?unary: ("!" | "~" | "not" | "¬") unary -> negation
        | UNARY unary -> prefixed
        | CONSTANT -> constant
        | (NAME | QUOTED) -> label
        | "(" formula ")"
    BINARY.2: /[URW]\b/
    UNARY.2: /(WX|[FGX])+\b|<>|\[\]|[◇◊□○]/
    CONSTANT.2: /(true|false|last)\b/
    NAME: /\w+/
    QUOTED: /"[^"]*"|'[^']*'/
    %ignore /\s+/
"""
_SYMBOLS = {"<>": "F", "◇": "F", "◊": "F", "[]": "G", "□": "G", "○": "X"}
_BOUND = re.compile(r"[FGXU]\s*(\[\s*\d|<=?\s*\d|_?\{)")
_SYNTAX = "Write labels with ! & | -> <-> X WX F G U W R and brackets, and put a label such as G in quotes."


@dataclass(frozen=True, eq=False)
class Formula:
    """`operator` is "label", "true", "false", "!", "&", "|", "<->", "X", "WX", "F", "G", "U", "W" or "R"."""

    operator: str
    parts: tuple["Formula", ...] = ()
    label: str = ""

    def __post_init__(self) -> None:
        limits.FORMULA_DEPTH.require(self.depth, "This formula has")

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)

    @cached_property
    def text(self) -> str:
        """One spelling for each formula, which saved policies rely on."""
        if self.operator == "label":
            plain = self.label.isidentifier() and self.label.islower() and self.label not in ("true", "false")
            return self.label if plain else f'"{self.label}"'
        if len(self.parts) > 1:
            return "(" + f" {self.operator} ".join(part.text for part in self.parts) + ")"
        return self.operator + " " * (self.operator != "!") + self.parts[0].text if self.parts else self.operator


def parse(text: str, labels: Collection[str], place: str) -> Formula:
    """Unary operators bind tightest, then U, W and R, then &, |, -> and <->.

    >>> parse("F(key & F door) -> G !lava", ["key", "door", "lava"], "The goal").text
    '(!F (key & F door) | G !lava)'
    """
    if not isinstance(text, str):
        raise InputError(f"{place} is {text!r}. Give a formula as text, such as 'F(key & F door)'.")
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedInput as error:
        token = getattr(error, "token", None)
        ended = token is not None and token.type == "$END"
        position = len(text.rstrip()) if ended else error.pos_in_stream or 0
        problem = "ends too soon" if ended else f"cannot go on with {str(token or text[position])!r}"
        remedy = _SYNTAX
        if _BOUND.search(text):
            remedy = "Operators take no bounds. Write 'a within two steps' as a | X(a | X a), or count with a monitor."
        raise InputError(f"{place} {problem}:{_pointing(text, position)}\n{remedy}") from None
    for token in (each.children[0] for each in tree.find_data("label")):
        assert isinstance(token, lark.Token)
        if _unquoted(token) not in labels:
            known = f"Choose from {listing(labels)}." if labels else "Say in labels which states have it."
            if (joined := re.fullmatch(r"((?:WX|[FGX])+)(\w+)", token)) and joined[2] in labels:
                known = f"Put a space after the operator: {joined[1]} {joined[2]}."
            pointer = _pointing(text, token.start_pos or 0)
            raise InputError(f"{place} uses the unknown label {_unquoted(token)!r}:{pointer}\n{known}")
    return _Builder().transform(tree)


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="formula", parser="lalr", lexer="basic")


def _pointing(text: str, position: int) -> str:
    start = max(position - 60, 0)
    shown = "".join(" " if character.isspace() else character for character in text[start : position + 40])
    return f"\n  {shown}\n  {' ' * (position - start)}^ (character {position + 1})"


def _unquoted(token: lark.Token) -> str:
    return token[1:-1] if token.type == "QUOTED" else str(token)


class _Builder(lark.visitors.Transformer_NonRecursive[lark.Token, Formula]):
    def transform(self, tree: Any) -> Formula:
        try:
            return super().transform(tree)
        except lark.exceptions.VisitError as error:
            raise error.orig_exc from None

    def label(self, parts: list[Any]) -> Formula:
        return Formula("label", label=_unquoted(parts[0]))

    def constant(self, parts: list[Any]) -> Formula:
        return Formula("WX", (Formula("false"),)) if parts[0] == "last" else Formula(str(parts[0]))

    def negation(self, parts: list[Any]) -> Formula:
        return Formula("!", tuple(parts))

    def prefixed(self, parts: list[Any]) -> Formula:
        formula = parts[1]
        for letter in reversed(_SYMBOLS.get(parts[0], parts[0]).replace("WX", "N")):
            formula = Formula("WX" if letter == "N" else letter, (formula,))
        return formula

    def binary(self, parts: list[Any]) -> Formula:
        return Formula(str(parts[1]), (parts[0], parts[2]))

    def all_of(self, parts: list[Any]) -> Formula:
        return Formula("&", tuple(parts))

    def any_of(self, parts: list[Any]) -> Formula:
        return Formula("|", tuple(parts))

    def implies(self, parts: list[Any]) -> Formula:
        return Formula("|", (self.negation(parts[:1]), parts[1]))

    def same(self, parts: list[Any]) -> Formula:
        return Formula("<->", tuple(parts))
