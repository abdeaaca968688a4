"""The answer to "what is the least that must go?"."""

from dataclasses import dataclass, field

from prefopt.display import Displayed
from prefopt.order.pairs import Comparison
from prefopt.order.preorder import Preorder
from prefopt.status import Status, Stopped


@dataclass(frozen=True, eq=False)
class RepairResult(Displayed):
    """`order` is what remains without the `upper` comparisons in `dropped`. At least `lower` must go."""

    _also_shown = ("dropped",)

    status: Status
    stopped: Stopped
    lower: int
    upper: int
    seconds: float
    dropped: tuple[Comparison, ...] = field(repr=False)
    order: Preorder = field(repr=False)
