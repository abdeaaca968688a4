"""The two editable models, for an instance with a monitor. Their items are its outcomes."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from prefopt import limits
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.newton import Component
from prefopt.reward.fit.qp import RewardModel
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.markov.model import MarkovModel
from prefopt.reward.markov.result import MarkovResult
from prefopt.reward.unlisted.design import PathDesign
from prefopt.reward.unlisted.fit import nearest_fit
from prefopt.reward.unlisted.markov import confirmed
from prefopt.reward.unlisted.moments import moments_of
from prefopt.reward.unlisted.result import fitted_to_paths, measured
from prefopt.reward.unlisted.span import spanning_sample


class PathRewardModel(RewardModel):
    """The objective is the mean error, since η itself is past what any solver can hold."""

    def __init__(
        self, order: Preorder, design: PathDesign, ladders: Sequence[Ladder | Gaps], source: str, run: Run
    ) -> None:
        self._paths = design
        super().__init__(order, design.representatives, ladders, source, run)

    def _row(self, position: int) -> np.ndarray:
        return moments_of(self._paths, Run()).rows[[position], :-1]

    def _square(self, run: Run) -> sparse.csr_array:
        quotient = quotient_of(self._order)
        size = quotient.poset.size + self._paths.size
        limits.MODEL_ROWS.require(len(self._ladders) * size**2 // 2, "The model of this fit has")
        square = moments_of(self._paths, run).square(quotient)
        # Terms that stand for next to no trajectories only upset a solver's scaling.
        faint = square.diagonal() < 1e-100
        square[faint], square[:, faint] = 0, 0
        return sparse.csr_array(square)

    def _measured(self, utility: np.ndarray, coefficients: np.ndarray) -> Component:
        return measured(self._paths, utility, coefficients, np.inf)

    def _quick_bound(self, ladder: Ladder | Gaps, run: Run) -> float:
        return nearest_fit(self._order, self._paths, ladder, "auto", run).lower

    def _result(self, components: list[Component], proved: Outcome, free: list[Gaps]) -> RewardResult:
        gap, seconds = self._ladders[0].gap, proved.solver_seconds
        return fitted_to_paths(
            self._order, self._paths, components, gap, self._source, "qp", proved.stopped, seconds, free
        )


class PathMarkovModel(MarkovModel):
    """Its ties are those of the spanning sample, and a decoded reward is checked on the whole graph."""

    def __init__(self, order: Preorder, design: PathDesign, objectives: int | None, reach: int) -> None:
        self._outcomes, self._paths = order, design
        sample = spanning_sample(order, design)
        super().__init__(sample.order, sample.design, objectives, reach)

    def _decode(self, proved: Outcome) -> MarkovResult:
        if (result := confirmed(super()._decode(proved), self._outcomes, self._paths)) is None:
            self._refuse("trajectories with one outcome have different returns")
        return result
