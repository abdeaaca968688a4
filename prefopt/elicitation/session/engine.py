"""Ask and tell on arrays: keeps a method in step with a ledger, within a budget, and draws the result."""

import contextlib
import copy
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from prefopt.arguments import several, whole
from prefopt.backends.run import Run
from prefopt.elicitation.consistent.sorting import signs_of
from prefopt.elicitation.methods import METHODS, methods_with
from prefopt.elicitation.noisy.belief import Belief
from prefopt.elicitation.queries import OpenQuestion, Round, scaled_down
from prefopt.elicitation.result import AnsweredPair, ElicitedReward, IdentifiedOrder
from prefopt.elicitation.session.ledger import Event, Ledger, Tally, Told, Undo
from prefopt.elicitation.session.protocols import Method, NoisyMethod
from prefopt.elicitation.session.threads import one_blas_thread
from prefopt.elicitation.settings import MOST_QUERIES, Settings
from prefopt.errors import InputError
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.poset import Floats
from prefopt.status import Stopped

_log = logging.getLogger(__name__)
BUDGET_MULTIPLE = 1000
COUNTS_OF_SIGN = {1: (1, 0, 0), -1: (0, 1, 0), 0: (0, 0, 1)}


@contextlib.contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Raise a first Ctrl-C only once the block is done. Under an enclosing run, it is that run's to report."""
    with Run(math.inf) as run:
        yield
    if run.interrupted and not Run(math.inf).interrupted:
        raise KeyboardInterrupt


class Engine:
    """`journal` hears events before they take effect, several at once if they go together. `replay` takes them in."""

    def __init__(self, settings: Settings, known: Iterable[Sequence[Any]] = ()) -> None:
        self.settings: Settings = settings
        self.journal: Callable[..., object] = lambda *events: None
        self.ledger: Ledger = Ledger(ties=not settings.noisy)
        self._events: list[Event] = []
        self._known: list[Tally] = self._known_tallies(list(several("known", known, "a list of answers")))
        self._method: Method | None = None
        self._absorbed: int = 0
        self._finished: bool = False
        self._start: float = time.monotonic()
        self.forecast: int = math.ceil(_start_method(settings).forecast()) if settings.space.parameters else 0
        # Without a budget, a respondent who always answers alike would be asked for ever.
        generous = BUDGET_MULTIPLE * self.forecast if METHODS[settings.method].capped else MOST_QUERIES
        self.budget: int = min(generous, MOST_QUERIES) if settings.budget is None else settings.budget

    def _known_tallies(self, known: list[Sequence[Any]]) -> list[Tally]:
        if not known:
            return []
        if self.settings.method not in methods_with("known"):
            takers = " or ".join(map(repr, methods_with("known")))
            raise InputError(f"Only method {takers} takes known answers, not {self.settings.method!r}.")
        first, second = (side.cells for side in Trajectories.from_pairs(known, self.settings.space.shape))
        if any(len(each) != 3 for each in known):
            raise InputError("Give each known answer as (first, second, answer), the answer being 1, 0 or -1.")
        counts = np.array([COUNTS_OF_SIGN[whole("A known answer", each[2], -1, 1)] for each in known])
        return [Tally(Round("known", first, second, counts.sum(axis=1)), 0, counts)]

    @property
    def left(self) -> int:
        return max(0, self.budget - self.ledger.queries)

    def replay(self, event: Event) -> None:
        self.ledger.check(event)
        self._apply(event)

    def record(self, event: Event) -> None:
        self.ledger.check(event)
        if isinstance(event, Told) and event.counts.sum() > self.left:
            raise InputError(f"The budget of {self.budget:,} has room for {self.left:,} more answers; give no more.")
        self.journal(event)
        self._apply(event)

    def _apply(self, event: Event) -> None:
        self._events.append(event)
        self.ledger.apply(event)
        self._finished = False
        if isinstance(event, Undo) and self._absorbed >= len(self._known) + len(self.ledger.tallies):
            self._method = None

    def after_undo(self) -> "Engine":
        """A copy with the last answers taken back. Nothing done to it reaches this engine or its journal."""
        trial = copy.copy(self)
        trial.journal, trial._method = lambda *events: None, None
        trial.ledger, trial._events = copy.deepcopy((self.ledger, self._events))
        trial.record(Undo())
        return trial

    def replace_last(self, told: Told) -> None:
        """Take back the last answers and record these in their place, or do neither."""
        self.after_undo().record(told)
        with _ctrl_c_deferred():
            self.journal(Undo(), told)
            self._apply(Undo())
            self._apply(told)

    def recover(self) -> None:
        """Rebuild the ledger after Ctrl-C, which may have left an event half applied."""
        events, self._events, self.ledger = self._events, [], Ledger(ties=not self.settings.noisy)
        for event in events:
            self.ledger.apply(event)
        self._events = events

    def _in_step(self) -> Method:
        """The method, having absorbed every complete round. After an error in one, the next call starts afresh."""
        if self._method is None:
            self._absorbed = 0
            self._method = _start_method(self.settings)
        method = self._method
        complete = self._known + self.ledger.tallies[: -1 if self.ledger.current else None]
        for tally in complete[self._absorbed :]:
            # Ctrl-C within a round would spoil the method, and the result would wait for a replay of them all.
            with _ctrl_c_deferred():
                self._method = None
                method.absorb(tally.asked, tally.counts.copy())
                self._absorbed += 1
                self._method = method
        return method

    def questions(self, few_rounds: bool = False, most: int = MOST_QUERIES) -> list[OpenQuestion]:
        """The open questions, cut down evenly to `most` answers and to the budget. Opens a round if none is open."""
        space = self.settings.space
        if not (self.ledger.current or self._finished):
            # The constant keeps this stream apart from a simulated oracle's with the same seed.
            rng = np.random.default_rng([0xA5C, self.settings.seed, len(self.ledger.tallies)])
            with one_blas_thread():
                asked = self._in_step().propose(rng, self.left, few_rounds) if space.parameters else None
            self._finished = asked is None
            if asked and self.left:
                _log.debug("%s round of %d answers", asked.phase, asked.times.sum())
                self.record(asked)
        if not (tally := self.ledger.current):
            return []
        times = scaled_down(tally.open, min(most, self.left))
        wanted = np.flatnonzero(times)
        sides = (
            space.trajectories(tally.asked.first[wanted]).steps(),
            space.trajectories(tally.asked.second[wanted]).steps(),
        )
        return list(map(OpenQuestion, (tally.start + wanted).tolist(), *sides, times[wanted].tolist()))

    def stopped(self) -> Stopped | None:
        if self.questions():
            return None
        return Stopped.FINISHED if self._finished else Stopped.BUDGET

    @one_blas_thread()
    def result(self, stopped: Stopped | None) -> ElicitedReward | IdentifiedOrder:
        method, space, queries = self._in_step(), self.settings.space, self.ledger.queries
        if (tally := self.ledger.current) and tally.counts.any():
            method = copy.deepcopy(method)
            method.absorb(tally.asked, tally.counts.copy())
        if isinstance(method, NoisyMethod):
            proved = method.guarantee() if space.parameters else (np.zeros(space.size), 0.0)
            reward, radius = proved or (self._best_guess(), math.inf)
            return ElicitedReward(
                space.centred(reward),
                queries,
                radius <= self.settings.accuracy[0],
                radius,
                stopped=stopped,
                seconds=time.monotonic() - self._start,
            )
        reward, sufficient, conflict = method.finding()
        stages = reward.reshape(space.shape) - reward.reshape(space.shape).min(axis=(1, 2), keepdims=True)
        answers = self.comparisons() if conflict else []
        named = tuple(answers[position] for position in conflict)
        return IdentifiedOrder(
            stages / (stages.max() or 1.0),
            queries,
            sufficient,
            named,
            stopped=stopped,
            seconds=time.monotonic() - self._start,
        )

    def _best_guess(self) -> Floats:
        belief = Belief.prior(self.settings.space)
        for _ in range(4):
            belief = belief.refitted([(tally.asked, tally.counts) for tally in self.ledger.tallies])
        return belief.mean

    def comparisons(self) -> list[AnsweredPair]:
        space = self.settings.space
        answers: list[AnsweredPair] = []
        for tally in self._known + self.ledger.tallies:
            given = tally.counts.any(axis=1)
            signs = signs_of(tally.counts[given]).tolist()
            first, second = (
                space.trajectories(side[given]).steps() for side in (tally.asked.first, tally.asked.second)
            )
            answers += map(AnsweredPair, first, second, signs)
        return answers


def _start_method(settings: Settings) -> Method:
    method: Method = METHODS[settings.method].load()(settings)
    return method
