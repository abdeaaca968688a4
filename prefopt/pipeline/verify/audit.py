"""What a verification found, and the comparisons that it is made of."""

import math
from dataclasses import dataclass, field
from typing import Any


class Refuted(Exception):
    """A claim in the saved result is false."""


@dataclass
class Audit:
    """Each line starts with its section. `taken_on_trust` are the claims that rest on a solver's word."""

    confirmed: list[str] = field(default_factory=list)
    taken_on_trust: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    section: str = ""

    def checked(self, claim: str) -> None:
        self.confirmed.append(f"{self.section}: {claim}")

    def trusted(self, claim: str, applies: bool = True) -> None:
        if applies:
            self.taken_on_trust.append(f"{self.section}: {claim}")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Refuted(otherwise)


def same(name: str, stated: Any, actual: Any, slack: float = 0.0) -> None:
    """Equal all the way down, with floats within `slack` of each other, or 1e-12 of their size."""
    if isinstance(actual, dict) and isinstance(stated, dict):
        require(stated.keys() == actual.keys(), f"{name} has other keys than it should")
        for key, value in actual.items():
            same(f"{name} of {key!r}", stated[key], value, slack)
    elif isinstance(actual, list | tuple) and isinstance(stated, list) and len(stated) == len(actual):
        for position, (one, other) in enumerate(zip(stated, actual, strict=True), 1):
            same(f"{name}, entry {position}", one, other, slack)
    else:
        near = isinstance(actual, float) and type(stated) in (int, float)
        equal = math.isclose(stated, actual, rel_tol=1e-12, abs_tol=slack) if near else stated == actual
        # True equals 1 in Python, but not in a record.
        equal = equal and isinstance(stated, bool) == isinstance(actual, bool)
        require(equal, f"{name} is stated as {str(stated)[:80]}, but is {str(actual)[:80]}")
