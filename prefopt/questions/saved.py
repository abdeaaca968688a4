"""The types from which each question builds the pydantic model of its record.

JSON holds every label as text. Validation turns the text back into the input's own labels, and refuses any other.
"""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, ValidationInfo

from prefopt.mdp.instance import compared_order, monitor_of, whole_order
from prefopt.mdp.steps import RESERVED
from prefopt.questions.job import Job
from prefopt.records import Record, exact_number


class Labels:
    """A job's labels, by their text. Each table is built on first use."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.has_monitor = bool(job.reading.instance and monitor_of(job.reading.instance))

    @cached_property
    def item(self) -> dict[str, Hashable]:
        return _by_text(self._job.order.items)

    @cached_property
    def outcome(self) -> dict[str, Hashable]:
        """The items, and what a policy can produce that the preferences do not mention."""
        instance = self._job.reading.instance
        return self.item if instance is None else _by_text(whole_order(instance).items)

    @cached_property
    def compared(self) -> dict[str, Hashable]:
        """The outcomes that a comparison of the job's lotteries or policies can name."""
        instance = self._job.reading.instance
        if instance is None or not monitor_of(instance) or getattr(self._job, "lotteries", None) is not None:
            return self.outcome
        return _by_text(compared_order(instance, map(instance.distribution, instance.policies)).items)

    @cached_property
    def state(self) -> dict[str, Hashable]:
        return _by_text(self._job.instance.mdp.states)

    @cached_property
    def action(self) -> dict[str, Hashable]:
        return _by_text(self._job.instance.mdp.actions)


class SavedRecord(BaseModel):
    """Types are strict. Keys that this release does not know are ignored, since a later one may add some."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def read(cls, record: Record, job: Job | None = None) -> Self:
        return cls.model_validate(record, context=job and job.once(Labels, lambda: Labels(job)))


def _by_text(labels: Iterable[Hashable]) -> dict[str, Hashable]:
    return {str(label): label for label in labels}


def _label(kind: str, noun: str | None = None) -> PlainValidator:
    def known(text: Any, info: ValidationInfo) -> Hashable:
        return _known(text, getattr(info.context, kind), noun or kind)

    return PlainValidator(known)


def _known(text: Any, table: dict[str, Hashable], noun: str) -> Hashable:
    # The first release wrote a label that is a number as a number.
    if type(text) not in (str, int) or str(text) not in table:
        raise ValueError(f"the input has no {noun} {str(text)[:80]!r}")
    return table[str(text)]


def _witnessed(text: Any, info: ValidationInfo) -> Hashable:
    """An item, or beside a monitor the reserved name of a trajectory that the record spells out."""
    labels: Any = info.context
    if isinstance(text, str) and text.startswith(RESERVED) and labels.has_monitor:
        return text
    return _known(text, labels.item, "item")


def _step(texts: Any, info: ValidationInfo) -> tuple[Hashable, ...]:
    labels: Any = info.context
    if not isinstance(texts, list) or len(texts) not in (1, 2):
        raise ValueError("expected [state, action], or a last [state]")
    return tuple(map(_known, texts, (labels.state, labels.action), ("state", "action")))


def _exact(text: Any) -> Fraction | float:
    try:
        number = exact_number(str(text) if type(text) is int else text)
    except (TypeError, ZeroDivisionError):
        raise ValueError('expected a number in quotes, such as "1/3"') from None
    if number - number != 0:
        raise ValueError("expected a finite number")
    return number


Item = Annotated[Any, _label("item")]
Outcome = Annotated[Any, _label("outcome")]
Compared = Annotated[Any, _label("compared", "outcome")]
State = Annotated[Any, _label("state")]
Action = Annotated[Any, _label("action")]
Step = Annotated[Any, PlainValidator(_step)]
Witnessed = Annotated[Any, PlainValidator(_witnessed)]
Exact = Annotated[Any, PlainValidator(_exact)]
Count = Annotated[int, Field(ge=0)]
ItemPair = Annotated[list[Item], Field(min_length=2, max_length=2), AfterValidator(tuple)]
StatusText = Literal["optimal", "feasible", "infeasible", "unknown"]
StoppedText = Literal["finished", "time_limit", "budget", "interrupted"]


class Bounded(SavedRecord):
    """Whole-numbered bounds on an optimum."""

    status: StatusText
    stopped: StoppedText
    lower: Count
    upper: Count


class SavedWrongPair(SavedRecord):
    first: Item
    second: Item
    expected: str
    found: str


class Assuming(SavedRecord):
    """An answer that depends on how open pairs are read. The first release always took them as incomparable."""

    unknown: Literal["incomparable", "free"] = "incomparable"
