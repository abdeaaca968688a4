"""Evidence for a lower bound, which can be checked and put into words."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Generic, TypeVar

Problem = TypeVar("Problem")


class Finding(Enum):
    """What checking a proof showed. A proof that stores too little to be checked is `TRUSTED`."""

    HOLDS = auto()
    FAILS = auto()
    TRUSTED = auto()

    @classmethod
    def of(cls, holds: object) -> "Finding":
        return cls.HOLDS if holds else cls.FAILS


@dataclass(frozen=True, eq=False)
class Proof(ABC, Generic[Problem]):
    """No answer to the problem costs less than `value`. A result gives the proof's `name` as its `lower_source`."""

    name: ClassVar[str]

    value: int

    @property
    def authority(self) -> str:
        """Whose word a trusted proof rests on."""
        return "prefopt's own search"

    @abstractmethod
    def check(self, problem: Problem) -> Finding:
        """Hold the proof against the problem, with no solver."""

    @abstractmethod
    def describe(self) -> str:
        """Why the bound holds, as a clause that can follow "At least 4: "."""
