"""Which policy, lottery or group beats which?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from prefopt.dominance.methods import METHODS
from prefopt.questions.question import Flag, Question, SolverName

_LOTTERIES = "A table with items down the first column, and a lottery in each other."


@dataclass(frozen=True)
class Options:
    lotteries: Annotated[Any, Flag("CSV", _LOTTERIES, shared=True, parsed_as=Path | None)] = None
    method: Annotated[str, Flag("NAME", METHODS.describe())] = "flow"
    solver: SolverName = None


QUESTION = Question(
    "dominance",
    "Find which policy, lottery or group beats which under every utility that fits the preferences.",
    Options,
    since=1,
)
