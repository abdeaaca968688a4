"""Is a policy optimal, and if not, which is better?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from prefopt.questions.question import Flag, Question

_SOLVER = "The solver for the linear program of optimality: highs (the default), or any other that Pyomo knows."


@dataclass(frozen=True)
class Options:
    find: Annotated[
        int | None, Flag("N", "Also find up to N varied optimal policies. Default: 5 if none is given.", shared=True)
    ] = None
    solver: Annotated[Any, Flag("NAME", _SOLVER, shared=True, parsed_as=str | None)] = None
    save: Annotated[
        Path | None, Flag("JSON", "Save the instance with the better and the found policies added.", output=True)
    ] = None


QUESTION = Question(
    "optimality", "Find whether each policy is optimal, and a better one where it is not.", Options, since=1
)
