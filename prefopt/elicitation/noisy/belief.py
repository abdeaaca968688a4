"""A Gaussian guess at the reward. It steers questions and stands in when a run is cut short; no guarantee uses it."""

from dataclasses import dataclass

import numpy as np

from prefopt.elicitation.queries import Round, Space
from prefopt.estimation.logistic import maximise_likelihood
from prefopt.order.poset import Floats, Ints


@dataclass(frozen=True)
class Belief:
    """The Laplace posterior of a flat reward, under independent normal priors of variance `spread`."""

    space: Space
    mean: Floats
    covariance: Floats
    spread: float

    @classmethod
    def prior(cls, space: Space) -> "Belief":
        return cls(space, np.zeros(space.size), np.eye(space.size), 1.0)

    def refitted(self, history: list[tuple[Round, Ints]]) -> "Belief":
        """The posterior given all these rounds and their counts, with the prior's variance moved toward the data."""
        space = self.space
        if not history or not space.parameters:
            return self
        first, second = (np.vstack([getattr(asked, side) for asked, _ in history]) for side in ("first", "second"))
        wins, losses, _ = np.vstack([counts for _, counts in history]).T.astype(float)
        penalty = np.eye(space.size) / self.spread
        mean, covariance = maximise_likelihood(space.query_vectors(first, second), wins, losses, penalty, self.mean)
        # MacKay's fixed point, damped: squared length over the number of directions that the data determine.
        determined = space.size - np.trace(covariance) / self.spread
        spread = np.clip((mean @ mean + 2) / (determined + 1), self.spread / 2, self.spread * 3)
        return Belief(space, mean, covariance, float(np.clip(spread, 0.05, 1e4)))

    def predict(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """The mean and variance of each question's log-odds."""
        entries = np.hstack([self.space.entries(first), self.space.entries(second)])
        signs = np.repeat([1.0, -1.0], self.space.horizon)
        if entries.shape[1] ** 2 <= 2 * self.space.size:
            variance = self.covariance[entries[:, :, None], entries[:, None, :]] @ signs @ signs
        else:
            rows = self.space.query_vectors(first, second).toarray()
            variance = np.einsum("ij,ij->i", rows @ self.covariance, rows)
        return self.mean[entries] @ signs, np.maximum(variance, 0)

    def neighbours(self) -> tuple[Ints, Ints]:
        """Questions between cells that are next to each other in a stage's guessed order. They span all parameters."""
        space = self.space
        order = np.argsort(self.mean.reshape(space.horizon, -1), axis=1, kind="stable")
        stage = np.repeat(np.arange(space.horizon), space.cells - 1)
        return space.one_stage(stage, order[:, :-1].ravel(), order[:, 1:].ravel())
