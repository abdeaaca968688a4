"""The options that say which form of reward a question is about."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from prefopt.questions.question import Flag, Unknown

_DISCOUNT = "What a step counts for against the one before, such as 0.9. It matters with --stationary or features."
_FEATURES = "Weigh these features in place of a table: a row per item, a column per feature. No MDP is needed."

RewardFile = Annotated[Path | None, Flag("CSV", "Save the reward: a row per entry or feature.", output=True)]


@dataclass(frozen=True)
class FormOptions:
    unknown: Unknown = "incomparable"
    stationary: Annotated[bool, Flag(None, "Use the same reward at every stage.", shared=True)] = False
    next_state: Annotated[bool, Flag(None, "Let the reward depend on the next state: r(s, a, s′).", shared=True)] = (
        False
    )
    discount: Annotated[Any, Flag("GAMMA", _DISCOUNT, shared=True, parsed_as=str | None)] = None
    features: Annotated[Any, Flag("CSV", _FEATURES, shared=True, parsed_as=Path | None)] = None
    table: Annotated[bool, Flag(None, "Use a table although the instance has features.", shared=True)] = False
