"""The clock for the work that comes before a run has any answer."""

import time

from prefopt.backends.run import Expired, Run
from prefopt.errors import LimitError

_ALWAYS_ANSWERED = 5000
_HURRY_SECONDS = 0.5
# This leaves a second for the final check, within the three by which a solve may pass its limit.
_GRACE_SECONDS = 2.0


class Deadline:
    """A check to call often. Once the run is over, a very large order gets a short grace and is then given up.

    Work is `optional` if the caller has some answer without it. Then there is no grace, and Expired is raised.
    """

    def __init__(self, classes: int, run: Run, *, optional: bool = False) -> None:
        self._classes, self._run, self._optional = classes, run, optional
        self._since: float | None = None

    def __call__(self) -> None:
        self.require_wanted()
        if self._run.overdue > _GRACE_SECONDS and self._classes > _ALWAYS_ANSWERED:
            raise self.refusal()

    def hurry(self) -> None:
        """The check for work that has a quicker and poorer alternative. It raises Expired."""
        self.require_wanted()
        if self._seconds() > _HURRY_SECONDS:
            raise Expired

    def require_wanted(self) -> None:
        """Ctrl-C cannot wait the seconds that a very large order's first answer takes."""
        if self._optional:
            self._run.check()
        if self._classes > _ALWAYS_ANSWERED and self._run.interrupted:
            raise KeyboardInterrupt

    def refusal(self) -> LimitError:
        return LimitError(
            f"The time limit came before any utility was found for these {self._classes:,} classes. "
            "Allow more time, or work on a suborder."
        )

    def _seconds(self) -> float:
        if not self._run.expired:
            return 0.0
        self._since = self._since or time.monotonic()
        return time.monotonic() - self._since
