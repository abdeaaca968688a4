"""Can a Markov reward express the preferences, and with how few components?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from prefopt.questions.question import Flag, Question, SolverName
from prefopt.reward.markov.methods import METHODS

Stationary = Annotated[bool, Flag(None, "Use the same reward at every stage.", shared=True)]
RewardFile = Annotated[Path | None, Flag("CSV", "Save the reward: a row per stage, state and action.", output=True)]


@dataclass(frozen=True)
class Options:
    stationary: Stationary = False
    method: Annotated[str, Flag("NAME", METHODS.describe())] = "auto"
    solver: SolverName = None
    save: RewardFile = None


QUESTION = Question(
    "markov", "Find whether a Markov reward can express the preferences, and with how few components.", Options, since=1
)
