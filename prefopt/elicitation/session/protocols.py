"""What a session needs from a method. Its state follows from the rounds it has absorbed, so it can be rebuilt."""

from typing import Protocol, runtime_checkable

import numpy as np

from prefopt.elicitation.queries import Round
from prefopt.order.poset import Floats, Ints


class _Method(Protocol):
    def forecast(self) -> float:
        """About how many answers the whole run takes, if the rewards are close together."""

    def propose(self, rng: np.random.Generator, left: int, few_rounds: bool) -> Round | None:
        """The next round, given how many answers the budget has left, or None if the work is done."""

    def absorb(self, asked: Round, counts: Ints) -> None:
        """Take in a round's wins, losses and ties. Only the last round absorbed may be short of answers."""


@runtime_checkable
class NoisyMethod(_Method, Protocol):
    def guarantee(self) -> tuple[Floats, float] | None:
        """A flat reward and a radius that holds with probability 1−δ, if the answers so far prove one."""


class ExactMethod(_Method, Protocol):
    def finding(self) -> tuple[Floats, bool, list[int]]:
        """A flat reward, whether the answers are sufficient, and the positions of any that conflict."""


Method = NoisyMethod | ExactMethod
