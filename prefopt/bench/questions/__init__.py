"""The questions that a suite can ask. Each module runs one method on one instance, and checks what it gives."""

from collections.abc import Callable
from dataclasses import dataclass

from prefopt.bench.questions import dimension, dominance, elicitation, reward
from prefopt.bench.trial import Row, Trial


@dataclass(frozen=True)
class Question:
    run: Callable[[Trial], Row]
    methods: tuple[str, ...]
    options: tuple[str, ...] = ()
    takes_plugins: bool = True


QUESTIONS = {
    "dimension": Question(dimension.run, dimension.METHODS),
    "dominance": Question(dominance.run, dominance.METHODS, ("pairs", "tilt")),
    "reward": Question(reward.run, reward.METHODS),
    "elicitation": Question(elicitation.run, elicitation.METHODS, ("epsilon", "delta"), takes_plugins=False),
    "basis": Question(elicitation.run_basis, ("sqe",), ("slack", "delta", "batch", "cap"), takes_plugins=False),
}
