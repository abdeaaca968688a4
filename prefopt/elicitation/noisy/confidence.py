"""A confidence sequence for the log-odds of a coin: intervals that all hold together, however often one looks."""

import math

import numpy as np
from scipy.special import betaln, expit, log_expit

from prefopt.order.poset import Floats, Ints


def logit_interval(counts: Ints, prior: Floats, error: float) -> tuple[Floats, Floats]:
    """The log-odds whose likelihood is at least `error` times the Beta mixture's, for each row of wins and losses.

    By Ville's inequality the true log-odds ever leave this interval with probability at most `error`.

    >>> [round(float(end[0]), 6) for end in logit_interval(np.array([[70, 30]]), np.ones((1, 2)), 0.1)]
    [0.217163, 1.534828]
    """
    wins, losses = counts.T.astype(float)
    floor = betaln(prior[:, 0] + wins, prior[:, 1] + losses) - betaln(*prior.T) + math.log(error)
    # Rounding in the log-likelihood grows with the counts, and must only ever widen the interval.
    floor -= 1e-14 * (wins + losses + prior.sum(axis=1)) * np.log(2 + wins + losses)
    return -_upper_end(losses, wins, floor), _upper_end(wins, losses, floor)


def _upper_end(wins: Floats, losses: Floats, floor: Floats) -> Floats:
    """Newton's steps on a concave function approach its root from outside, so every iterate is a valid bound."""
    ends = np.full(len(wins), np.inf)
    bounded = losses > 0
    wins, losses, floor = wins[bounded], losses[bounded], floor[bounded]
    end = -floor / losses
    for _ in range(100):
        excess = wins * log_expit(end) + losses * log_expit(-end) - floor
        step = np.maximum(excess / (wins * expit(-end) - losses * expit(end)), 0)
        end -= step
        if step.max(initial=0) < 1e-9:
            break
    ends[bounded] = end
    return ends
