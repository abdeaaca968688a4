"""A formula as an automaton, by progression: after each state, what is left for the rest of the trace to satisfy.

What is left is a choice between sets of duties for the next position. Dropping every set that holds another makes it
unique, so there are finitely many. They are built only as a trace reaches them.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from prefopt import limits
from prefopt.checkpoints import checkpoint
from prefopt.mdp.monitors.formulas import Formula

Letter = frozenset[str]


class Duty(NamedTuple):
    """The formula with this text must have the value `holds` at the next position. If `strong`, there must be one."""

    strong: bool
    holds: bool
    text: str


Left = frozenset[frozenset[Duty]]
_TRUE: Left = frozenset({frozenset()})
_FALSE: Left = frozenset()


class Progression:
    """Its states are texts, such as "X F door". `begin` and `step` each read the labels of one state of the MDP."""

    def __init__(self, formula: Formula, name: str) -> None:
        self._formula, self._name = formula, name
        self._by_text: dict[str, Formula] = {}
        self._left: dict[str, Left] = {}
        self._steps: dict[tuple[str, Letter], str] = {}
        self._progressed: dict[tuple[str, bool, Letter], Left] = {}

    def begin(self, letter: Letter) -> str:
        return self._named(self._progress(self._formula, True, letter))

    def step(self, state: str, letter: Letter) -> str:
        if (state, letter) not in self._steps:
            options = (
                self._all(self._progress(self._by_text[duty.text], duty.holds, letter) for duty in duties)
                for duties in self._left[state]
            )
            self._steps[state, letter] = self._named(self._any(options))
        return self._steps[state, letter]

    def accepts(self, state: str) -> bool:
        """Whether the formula holds if the trace ends here."""
        return any(not any(duty.strong for duty in duties) for duties in self._left[state])

    def _named(self, left: Left) -> str:
        options = sorted(" & ".join(sorted(map(_duty_text, duties))) or "true" for duties in left)
        self._left[text := " | ".join(options) or "false"] = left
        limits.GOAL_STATES.require(len(self._left), f"The goal {self._name!r} has at least")
        return text

    def _progress(self, formula: Formula, holds: bool, letter: Letter) -> Left:
        """What is left if the formula is to have the value `holds` at a position with these labels."""
        key = formula.text, holds, letter
        if key not in self._progressed:
            self._progressed[key] = self._expand(formula, holds, letter)
        return self._progressed[key]

    def _expand(self, formula: Formula, holds: bool, letter: Letter) -> Left:
        operator, parts = formula.operator, formula.parts
        # A negation swaps "and" with "or", and a strong duty with a weak one.
        both, either = (self._all, self._any) if holds else (self._any, self._all)
        if not parts:
            value = formula.label in letter if operator == "label" else operator == "true"
            return _TRUE if value == holds else _FALSE
        if operator == "!":
            return self._progress(parts[0], not holds, letter)
        if operator in ("X", "WX"):
            return self._next(parts[0], holds, strong=operator == "X")
        if operator == "<->":
            ways = ((first, first == holds) for first in (True, False))
            return self._any(self._all(map(self._progress, parts, way, [letter] * 2)) for way in ways)
        now = [self._progress(part, holds, letter) for part in parts]
        if operator in ("&", "|"):
            return both(now) if operator == "&" else either(now)
        again = self._next(formula, holds, strong=operator in ("F", "U"))
        if operator in ("F", "U", "W"):
            return either([now[-1], both([*now[:-1], again])])
        return both([now[-1], either([*now[:-1], again])])

    def _next(self, formula: Formula, holds: bool, *, strong: bool) -> Left:
        self._by_text[formula.text] = formula
        return frozenset({frozenset({Duty(strong == holds, holds, formula.text)})})

    def _any(self, parts: Iterable[Left]) -> Left:
        return self._simplified({duties for part in parts for duties in part})

    def _all(self, parts: Iterable[Left]) -> Left:
        def together(one: Left, other: Left) -> Left:
            self._require_few(len(one) * len(other) // 20)
            return self._simplified({first | second for first in one for second in other})

        return functools.reduce(together, parts, _TRUE)

    def _simplified(self, options: set[frozenset[Duty]]) -> Left:
        checkpoint()
        kept: list[frozenset[Duty]] = []
        for duties in sorted(options, key=len):
            if not any(fewer <= duties for fewer in kept):
                kept.append(duties)
                self._require_few(len(kept))
        return frozenset(kept)

    def _require_few(self, count: int) -> None:
        limits.GOAL_OPTIONS.require(count, f"At one point the goal {self._name!r} has at least")


def _duty_text(duty: Duty) -> str:
    return f"{'X' if duty.strong else 'WX'} {'' if duty.holds else '!'}{duty.text}"
