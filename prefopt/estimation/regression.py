"""The Bradley-Terry fit of a log, under a Gaussian prior or none, with cross-validation and what is left open."""

from functools import cached_property

import numpy as np
from scipy.special import log_expit

from prefopt import limits
from prefopt.backends.dense import eigh
from prefopt.backends.run import Run
from prefopt.errors import SolverError
from prefopt.estimation.log import Log, Matrix
from prefopt.estimation.logistic import newton_system, posterior_mode
from prefopt.mdp.features import gram
from prefopt.order.poset import Bools, Floats, Ints

_FOLDS = 5
# Priors to try, as the standard deviation that each gives to the log-odds of a typical comparison.
_NARROWEST_SPREAD, _STEP, _STEPS = 0.03, 10 ** (1 / 3), 13
_WIDEST_SPREAD = 1e4
_UNEVEN, _MOST_UNEVEN = 1e3, 1e12


class Regression:
    """With fewer comparisons than weights it works in their span, where the prior is the same."""

    def __init__(self, log: Log, run: Run) -> None:
        self._log, self._seed = log, run.seed
        rows, columns = log.matrix.shape
        limits.ESTIMATED_WEIGHTS.require(min(rows, columns), "This log has")
        self._axes: Matrix | None = None
        self._matrix = log.matrix
        if rows < columns and isinstance(log.matrix, np.ndarray) and self._unevenness > _UNEVEN:
            # Inner products square the features' scales, which would leave the small ones to rounding.
            left, lengths, right = np.linalg.svd(log.matrix, full_matrices=False)
            kept = lengths > _floor(lengths)
            self._matrix, self._axes = (left * lengths)[:, kept], right[kept].T
        elif rows < columns:
            inner = log.matrix @ log.matrix.T
            spread, left = _significant(*eigh(inner if isinstance(inner, np.ndarray) else inner.toarray(), run))
            self._matrix, self._axes = left * np.sqrt(spread), log.matrix.T @ (left / np.sqrt(spread))

    def mode(self, prior: float, run: Run) -> Floats:
        """The most probable weights, for each column of the log's matrix."""
        return self._lifted(posterior_mode(self._matrix, *self._answers(), self._penalty(prior), check=run.check))

    def maximum(self, run: Run) -> Floats | None:
        """The weights of the highest likelihood, if it has a maximum. Of several, the shortest."""
        wins, losses = self._answers()
        try:
            point = posterior_mode(self._matrix, wins, losses, self._pinning, check=run.check)
            slope, curvature = newton_system(self._matrix, wins, losses, self._pinning, point)
            step = np.linalg.solve(curvature, slope)
        except (SolverError, np.linalg.LinAlgError):
            return None
        # Where the likelihood rises without end the slope vanishes too, but each Newton step stays long.
        settled = abs(self._matrix @ step).max(initial=0) < 1e-3 and np.isfinite(step).all()
        return self._lifted(point + step) if settled else None

    @cached_property
    def unconstrained(self) -> Bools:
        """The columns whose weight can move, together with others, and change no comparison's log-odds."""
        share = 1 - (self._unseen**2).sum(axis=1) if self._axes is None else (self._axes**2).sum(axis=1)
        return np.asarray(share + (self._log.constants() ** 2).sum(axis=1) < 1 - 1e-7)

    def deviations(self, weights: Floats, prior: float | None) -> Floats:
        """Each weight's standard deviation, from the curvature at these weights."""
        point = weights if self._axes is None else self._axes.T @ weights
        penalty = self._pinning if prior is None else self._penalty(prior)
        covariance = np.linalg.inv(newton_system(self._matrix, *self._answers(), penalty, point)[1])
        if self._axes is not None:
            outside = (1 - (self._axes**2).sum(axis=1)) * (prior or 0) ** 2
            return np.sqrt(np.maximum(((self._axes @ covariance) * self._axes).sum(axis=1) + outside, 0))
        pinned = 0 if prior else np.linalg.pinv(self._pinning, hermitian=True).diagonal()
        return np.sqrt(np.maximum(covariance.diagonal() - pinned, 0))

    def slope(self, weights: Floats, prior: float | None) -> float:
        """The most that a Newton step from these weights would change one of them. It is 0 at the estimate."""
        point = weights if self._axes is None else self._axes.T @ weights
        penalty = self._pinning if prior is None else self._penalty(prior)
        slope, curvature = newton_system(self._matrix, *self._answers(), penalty, point)
        return float(abs(self._lifted(point + np.linalg.solve(curvature, slope)) - weights).max(initial=0))

    def best_prior(self, run: Run) -> float:
        """The prior of the least held-out log-loss. The search ends once wider ones have twice done worse."""
        # The loss is flat from when the largest feature is let in until the smallest is, so that stretch ends nothing.
        flat = int(np.log(self._unevenness) / np.log(_STEP))
        priors = _NARROWEST_SPREAD * _STEP ** np.arange(_STEPS + flat) / self._typical_length
        losses: list[float] = []
        starts: dict[int, Floats] = {}
        # With one distinct comparison nothing can be held out.
        for prior in priors if self._folds.max() else ():
            if losses and (run.expired or len(losses) - max(int(np.argmin(losses)), flat) > 2):
                break
            logits = self._held_out(prior, starts)
            losses.append(-self._log.wins @ log_expit(logits) - self._log.losses @ log_expit(-logits))
        return float(priors[np.argmin(losses)]) if losses else 1 / self._typical_length

    def held_out_accuracy(self, prior: float | None) -> float | None:
        """The share of answers, ties apart, that a fit to the other folds predicts. Calling a pair even scores half."""
        wins, losses, _ = self._log.counts.T
        if not self._folds.max() or not (total := (wins + losses).sum()):
            return None
        # A part of the log may have no maximum where the whole has one.
        logits = self._held_out(prior or _WIDEST_SPREAD * self._unevenness / self._typical_length, {})
        right = (1 + np.sign(logits) * (abs(logits) > 1e-9)) / 2
        return float((wins @ right + losses @ (1 - right)) / total)

    def _held_out(self, prior: float, starts: dict[int, Floats]) -> Floats:
        """Each comparison's log-odds, from the fit without its fold. `starts` keeps those fits for the next call."""
        logits = np.zeros(len(self._folds))
        for fold in range(self._folds.max() + 1):
            held = self._folds == fold
            starts[fold] = posterior_mode(self._matrix, *self._answers(~held), self._penalty(prior), starts.get(fold))
            logits[held] = (self._matrix @ starts[fold])[held]
        return logits

    @cached_property
    def _folds(self) -> Ints:
        """Repeats of a comparison, either way round, share a fold. Else each would give the other away."""
        rng = np.random.default_rng(self._seed)
        marks = abs(self._log.matrix @ rng.normal(size=self._log.matrix.shape[1])).astype(np.float32)
        distinct, group = np.unique(marks, return_inverse=True)
        return (rng.permutation(len(distinct)) % _FOLDS)[group]

    @cached_property
    def _typical_length(self) -> float:
        matrix = self._matrix
        squares = np.vdot(matrix, matrix) if isinstance(matrix, np.ndarray) else (matrix.data**2).sum()
        return float(np.sqrt(squares / matrix.shape[0])) or 1.0

    @cached_property
    def _unevenness(self) -> float:
        """How many times larger the largest of the user's features is than the smallest, rounding apart."""
        if not isinstance(matrix := self._log.matrix, np.ndarray) or self._log.table is not None:
            return 1.0
        sizes = np.maximum(matrix.max(axis=0, initial=0), -matrix.min(axis=0, initial=0))
        sizes = sizes[sizes > sizes.max(initial=0) / _MOST_UNEVEN]
        return float(sizes.max() / sizes.min()) if len(sizes) else 1.0

    @cached_property
    def _unseen(self) -> Floats:
        """Orthonormal directions that change no answered comparison. A feature's units make no difference to which."""
        information = gram(self._matrix, (self._log.counts.sum(axis=1) > 0).astype(float))
        lengths = np.sqrt(information.diagonal())
        lengths[lengths == 0] = 1
        spread, axes = np.linalg.eigh(information / lengths / lengths[:, None])
        return np.linalg.qr(axes[:, spread <= _floor(spread)] / lengths[:, None])[0]

    @cached_property
    def _pinning(self) -> Floats:
        """A penalty that holds those directions at 0."""
        return self._unseen @ self._unseen.T

    def _penalty(self, prior: float) -> Floats:
        return np.eye(self._matrix.shape[1]) / prior**2

    def _answers(self, counted: Bools | bool = True) -> tuple[Floats, Floats]:
        return self._log.wins * counted, self._log.losses * counted

    def _lifted(self, point: Floats) -> Floats:
        return point if self._axes is None else self._axes @ point


def _floor(spread: Floats) -> float:
    """Eigenvalues up to this are rounding."""
    return float(1e-13 * max(len(spread), 10) * spread.max(initial=0))


def _significant(spread: Floats, axes: Floats) -> tuple[Floats, Floats]:
    kept = spread > _floor(spread)
    return spread[kept], axes[:, kept]
