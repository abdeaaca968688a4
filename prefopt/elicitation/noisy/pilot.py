"""The opening rounds of `planned` and `anytime`: a heuristic look at the reward, to find questions near even odds."""

import numpy as np

from prefopt.elicitation.noisy.belief import Belief
from prefopt.elicitation.queries import Round, Space
from prefopt.estimation.logistic import answer_variance
from prefopt.order.poset import Floats, Ints

GROWTH = 0.3
_UPDATES_AT_ONCE = 64


class Pilot:
    """Growing rounds of the questions that the current belief expects to teach the most."""

    def __init__(self, space: Space) -> None:
        self.space: Space = space
        self.history: list[tuple[Round, Ints]] = []
        self.answers: int = 0
        self.belief: Belief = Belief.prior(space)

    def absorb(self, asked: Round, counts: Ints) -> None:
        self.history.append((asked, counts))
        self.answers += int(counts.sum())
        self.belief = self.belief.refitted(self.history)

    def propose(self, rng: np.random.Generator, most: int, few_rounds: bool) -> Round:
        parameters = self.space.parameters
        total = min(most, max(2 * parameters, int((2.5 if few_rounds else 1) * GROWTH * self.answers)))
        count = min(total, 2 * parameters)
        first, second = candidates(self.belief, rng, 6 * count)
        logit, variance = self.belief.predict(first, second)
        # The expected p(1−p) under the belief, by the probit approximation.
        damping = 1 / np.sqrt(1 + np.pi * variance / 8)
        weights = total / count * damping * answer_variance(damping * logit)
        picks = most_informative(self.belief, first, second, weights, count)
        shares = total // count + (np.arange(count) < total % count)
        chosen, position = np.unique(picks, return_inverse=True)
        times = np.zeros(len(chosen), dtype=np.int64)
        np.add.at(times, position, shares)
        return Round("pilot", first[chosen], second[chosen], times)


def candidates(belief: Belief, rng: np.random.Generator, count: int) -> tuple[Ints, Ints]:
    """About `count` random questions with small predicted log-odds, and every stage's neighbours.

    Most differ in every stage, so that one answer informs them all. Some do not, since a stage with wide gaps may
    leave nothing near even odds otherwise.
    """
    space = belief.space
    shape = (5 * count, space.horizon)
    first = rng.integers(space.cells, size=shape)
    shift = rng.integers(1, space.cells, size=shape)
    shift[::8] *= rng.random(shift[::8].shape) < 0.6
    second = (first + shift) % space.cells
    distance = np.abs(space.advantage(belief.mean, first, second)) + rng.random(len(first)) / 2
    kept = np.argsort(np.where(shift.any(axis=1), distance, np.inf), kind="stable")[:count]
    lower, upper = belief.neighbours()
    return np.vstack([first[kept], lower]), np.vstack([second[kept], upper])


def most_informative(belief: Belief, first: Ints, second: Ints, weights: Floats, count: int) -> Ints:
    """Pick `count` questions, with repeats, each for the most information given the belief and the earlier picks."""
    space = belief.space
    matrix, plus, minus = space.query_vectors(first, second), space.entries(first), space.entries(second)
    covariance, pending = belief.covariance.copy(), np.zeros((_UPDATES_AT_ONCE, space.size))
    _, variance = belief.predict(first, second)
    picks = np.empty(count, dtype=np.int64)
    for turn in range(count):
        picks[turn] = pick = np.argmax(weights * variance)
        direction = (covariance[plus[pick]] - covariance[minus[pick]]).sum(axis=0)
        direction -= (pending[:, plus[pick]] - pending[:, minus[pick]]).sum(axis=1) @ pending
        shared = matrix @ direction
        gain = weights[pick] / (1 + weights[pick] * max(shared[pick], 0))
        variance -= gain * shared**2
        pending[turn % len(pending)] = np.sqrt(gain) * direction
        if (turn + 1) % len(pending) == 0:
            covariance -= pending.T @ pending
            pending[:] = 0
    return picks
