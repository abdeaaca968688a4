"""SERE, the paper's Algorithm 3: λ-SQE in each stage, then Equation 43's answers to each query of its tree."""

import math

import numpy as np

from prefopt.elicitation.bases.basis import solve_tree
from prefopt.elicitation.bases.elimination import Elimination
from prefopt.elicitation.queries import Round
from prefopt.elicitation.settings import MOST_QUERIES, Settings
from prefopt.order.poset import Floats, Ints


def commit_answers(cells: int, epsilon: float, index: float, delta: float) -> int:
    """Equation 43: the answers to each query of a basis with this index.

    >>> commit_answers(9, 0.1, 0.25, 0.1)
    39634303
    """
    # The equation bounds exp(πε / (n√(n−1))) by e, so a larger ε is served as the largest for which that holds.
    epsilon = min(epsilon, cells * math.sqrt(cells - 1) / math.pi)
    scale = math.e * cells**2 * (cells - 1) / (math.pi * epsilon * index) ** 2
    return math.ceil(8 * scale * math.log(12 * scale / delta))


class Sere:
    """The notes of a round give each question's stage."""

    def __init__(self, settings: Settings) -> None:
        self._settings: Settings = settings
        space, (epsilon, delta) = settings.space, settings.accuracy
        self._delta: float = delta / (2 * space.horizon)
        self._slack: float = min(1.5, epsilon / space.cells) if settings.slack is None else settings.slack
        self._searches: list[Elimination] = [
            Elimination(space.cells, self._slack, self._delta) for _ in range(space.horizon)
        ]
        self._counts: Ints = np.zeros((space.parameters, 2), dtype=np.int64)

    def _needed(self, index: float) -> int:
        return commit_answers(self._settings.space.cells, self._settings.accuracy[0], index, self._delta)

    def forecast(self) -> float:
        return self._settings.space.parameters * float(self._needed(0.25))

    def _missing(self) -> list[int]:
        needed = [self._needed(search.lower) for search in self._searches for _ in search.tree]
        return [most - seen for most, seen in zip(needed, self._counts.sum(axis=1).tolist(), strict=True)]

    def propose(self, rng: np.random.Generator, left: int, few_rounds: bool) -> Round | None:
        active = {stage: search for stage, search in enumerate(self._searches) if not search.done}
        if active:
            # Hoeffding's bound is spread over every round, so it may be consulted at a few of them.
            batches = {stage: max(16, search.rounds // (1 if few_rounds else 4)) for stage, search in active.items()}
            times = [batches[stage] for stage, search in active.items() for _ in search.pairs]
            return self._round("explore", {stage: search.pairs for stage, search in active.items()}, times)
        missing = self._missing()
        trees = {stage: search.tree for stage, search in enumerate(self._searches)}
        return self._round("commit", trees, missing) if max(missing) > 0 else None

    def _round(self, phase: str, pairs: dict[int, Ints], times: list[int]) -> Round:
        stages = np.repeat(list(pairs), [len(part) for part in pairs.values()])
        sides = self._settings.space.one_stage(stages, *np.vstack(list(pairs.values())).T)
        # The cap keeps a round's total within 64 bits, and no budget reaches past it.
        capped = [min(count, 2 * MOST_QUERIES // len(times)) for count in times]
        return Round(phase, *sides, np.array(capped, dtype=np.int64), stages[:, None])

    def absorb(self, asked: Round, counts: Ints) -> None:
        if asked.phase == "commit":
            self._counts += counts[:, :2]
            return
        for stage, search in enumerate(self._searches):
            own = asked.notes[:, 0] == stage
            if own.any() and (counts[own].sum(axis=1) == asked.times[own]).all():
                search.advance(counts[own, 0], int(asked.times[own][0]))

    def guarantee(self) -> tuple[Floats, float] | None:
        if not all(search.done for search in self._searches) or max(self._missing()) > 0:
            return None
        space = self._settings.space
        # A share of 0 or 1 has no logit. It arises only where the guarantee has already failed.
        logits = (np.log(np.maximum(self._counts, 0.5)) @ [1, -1]).reshape(space.horizon, -1)
        stages = [solve_tree(space.cells, each.tree, own) for each, own in zip(self._searches, logits, strict=True)]
        return np.concatenate(stages), self._settings.accuracy[0]
