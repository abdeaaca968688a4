"""The state of an elicitation, as saved."""

from typing import Annotated, Literal

from pydantic import Strict

from prefopt.questions.saved import Count, SavedRecord, StoppedText


class Saved(SavedRecord):
    """Noisy answers give the keys from `epsilon` to `distance`, and consistent ones give the last two."""

    method: str
    states: list[str]
    actions: list[str]
    horizon: Count
    queries: Count
    stopped: StoppedText | None
    reward: list[list[list[float]]]
    epsilon: float | None = None
    delta: float | None = None
    certified: bool | None = None
    radius: float | None = None
    distance: float | None = None
    sufficient: bool | None = None
    conflict: list[Annotated[tuple[str, str, Literal[1, 0, -1]], Strict(False)]] | None = None
