"""`planned`: a pilot, then a frozen design whose error bound is proved before its first answer."""

import zlib
from dataclasses import replace

import numpy as np

from prefopt.elicitation.noisy.design import choose_design, ideal_cost, overrun, target_variance
from prefopt.elicitation.noisy.pilot import GROWTH, Pilot, candidates
from prefopt.elicitation.noisy.quotas import Race, estimator, failure_bound, spans
from prefopt.elicitation.queries import Round, Space, scaled_down
from prefopt.elicitation.settings import PLANNED_WORK, Settings, pilot_work
from prefopt.limits import COARSER, Limit
from prefopt.order.poset import Floats, Ints

_INSTEAD = f"{COARSER} Or use method 'anytime', which has the same guarantee and needs more answers."
PLANNED_ENTRIES = Limit(1_000, "reward entries for method 'planned'", _INSTEAD)


def require_plannable(space: Space) -> None:
    if space.parameters:
        PLANNED_ENTRIES.require(space.size, "This problem has")
    if pilot_work(space) > PLANNED_WORK:
        longest = max(h for h in range(1, space.horizon) if pilot_work(replace(space, horizon=h)) <= PLANNED_WORK)
        unit = f"stages for method 'planned' with {space.cells} state-action pairs"
        Limit(longest, unit, _INSTEAD).require(space.horizon, "This problem has")


class Planned:
    """The notes of a commit round give each question's place in the design and its two quotas."""

    def __init__(self, settings: Settings) -> None:
        self._settings: Settings = settings
        self._pilot: Pilot = Pilot(settings.space)
        self._commit: tuple[Round, Race] | None = None

    def forecast(self) -> float:
        space = self._settings.space
        ideal = ideal_cost(space, *self._settings.accuracy)
        return 1.05 * ideal + 2.4 * ideal ** (2 / 3) * space.parameters ** (1 / 3) + 12 * space.parameters

    def propose(self, rng: np.random.Generator, left: int, few_rounds: bool) -> Round | None:
        settings, pilot = self._settings, self._pilot
        if self._commit is not None:
            return _next_batch(*self._commit, left, few_rounds)
        # A design that cannot be finished proves nothing, and adaptive questions make the better estimate.
        if left >= ideal_cost(settings.space, *settings.accuracy) and not self._pilot_pays(rng):
            first, second, quotas = choose_design(pilot.belief, *settings.accuracy, rng)
            if quotas.sum(dtype=float) <= left:
                return Round("commit", first, second, quotas.sum(axis=1), np.c_[np.arange(len(quotas)), quotas])
        return pilot.propose(rng, max(left, 1), few_rounds)

    def _pilot_pays(self, rng: np.random.Generator) -> bool:
        """Whether one more round should save more answers, through better quotas, than it costs."""
        space, pilot = self._settings.space, self._pilot
        if pilot.answers < 6 * space.parameters:
            return True
        # The commit phase should buy precision at about the pilot's price.
        reached = space.contrast_variances(pilot.belief.covariance).sum() / (space.parameters * space.cells)
        cost = pilot.answers * reached / target_variance(space, *self._settings.accuracy)
        cost = max(cost, 8 * space.parameters)
        _, variance = pilot.belief.predict(*candidates(pilot.belief, rng, 4 * space.parameters))
        doubt, luck = float(variance.mean()), min(0.5, 16 * space.parameters / cost)
        saving = cost * (overrun(luck + doubt) - overrun(luck + doubt / (1 + GROWTH)))
        # The belief underrates its own error, and the factor that makes up for it was tuned.
        return bool(doubt > 1.5 or 1.5 * saving > GROWTH * pilot.answers)

    def absorb(self, asked: Round, counts: Ints) -> None:
        if asked.phase == "pilot":
            self._pilot.absorb(asked, counts)
            return
        # Answers are exchangeable only if their number was fixed beforehand. A round left when its quotas fill is not.
        if (counts.sum(axis=1) < asked.times).any():
            return
        self._commit = self._commit or (asked, Race(asked.notes[:, 1:]))
        race = self._commit[1]
        # The proof averages over the seed. Mixing in the counts gives runs that share one clocks of their own.
        digests = [zlib.crc32(part.astype("<i8").tobytes()) for part in (race.seen, counts)]
        race.advance(asked.notes[:, 0], counts[:, :2], np.random.default_rng([self._settings.seed, *digests]))

    def guarantee(self) -> tuple[Floats, float] | None:
        if self._commit is None or self._commit[1].open.any():
            return None
        (design, race), space, (epsilon, delta) = self._commit, self._settings.space, self._settings.accuracy
        matrix = space.query_vectors(design.first, design.second)
        # The design may come from a transcript, so the bound is applied to what was in fact asked.
        covered = race.quotas.min() > 0 and spans(space, matrix)
        if not (covered and failure_bound(space, matrix, race.quotas, epsilon) <= delta * (1 + 1e-9)):
            return None
        return estimator(space, matrix, race.quotas) @ race.log_odds(), epsilon


def _next_batch(design: Round, race: Race, left: int, few_rounds: bool) -> Round | None:
    """Batches of any size keep the guarantee. Small ones waste no answers, and large ones save round trips."""
    waiting = np.flatnonzero(race.open.any(axis=1))
    if not len(waiting):
        return None
    needed, seen = race.open[waiting], race.seen[waiting]
    if few_rounds:
        rates = (seen + 1) / (seen + 1).sum(axis=1, keepdims=True)
        wanted = ((needed + np.sqrt(needed) + (needed > 0)) / rates).max(axis=1)
        floor = np.minimum(wanted, 3.0 * seen.sum(axis=1)).astype(np.int64)
    else:
        # Growing by a share of the answers so far bounds the rounds that a very rare outcome takes.
        floor = seen.sum(axis=1) // 50
    least = needed.sum(axis=1)
    spare = np.maximum(floor - least, 0)
    # Only whole rounds count, so one that could fill every quota is made to fit the budget.
    if (room := left - int(least.sum())) >= 0:
        spare = scaled_down(spare, room)
    times = least + spare
    return Round("commit", design.first[waiting], design.second[waiting], times, design.notes[waiting])
