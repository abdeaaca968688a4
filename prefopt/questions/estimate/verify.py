"""The claims about an estimate: that it maximises the likelihood, and that its intervals are Wald's."""

from pathlib import Path
from typing import Any

import numpy as np

from prefopt.estimation.check import intervals_at_maximum
from prefopt.estimation.comparisons import Comparisons, of_items, of_trajectories
from prefopt.estimation.existence import why_no_strengths
from prefopt.questions.audit import Audit, require, same
from prefopt.questions.estimate.answer import Options, read_log
from prefopt.questions.estimate.record import Saved
from prefopt.questions.rereading import file_digest

_SLACK = 1e-6


def verify(audit: Audit, path: Path, saved: Saved) -> None:
    actual = file_digest(path)
    require(saved.input.sha256 in (None, actual), f"{path.name} is not the file that was used: its hash differs")
    options: dict[str, Any] = saved.input.options.model_dump() | {"trajectories": saved.states is not None}
    log = read_log(path, Options(**options))
    require(saved.status in (None, "optimal" if saved.identified else "infeasible"), "the status is wrong")
    stated = saved.strengths if log.words is None else saved.reward
    require(saved.identified == (stated is not None) == (saved.intervals is not None), "numbers go with an estimate")
    if log.words is None:
        items, ends, votes = of_items(log.rows)
        same("identified", saved.identified, why_no_strengths(items, ends, votes.wins, votes.losses) is None)
        if saved.strengths is None:
            audit.checked("there is no estimate: no chain of wins leads from every item to every other")
            return
        require(isinstance(saved.intervals, dict), "the intervals are not by item")
        assert isinstance(saved.intervals, dict)
        require(saved.strengths.keys() == saved.intervals.keys() == set(items), "the items are not those of the file")
        point = [[[saved.strengths[str(item)] for item in items]]]
        _verify_maximum(audit, votes, point, [[[saved.intervals[str(item)] for item in items]]], saved.confidence)
        return
    words = log.words
    same("the axes", [saved.states, saved.actions, saved.horizon], [words.states, words.actions, words.horizon])
    if saved.reward is None:
        audit.trusted("there is no estimate (a test of rank, and HiGHS)")
        return
    votes = of_trajectories(log.rows, len(words.states), len(words.actions), words.horizon)
    _verify_maximum(audit, votes, saved.reward, saved.intervals, saved.confidence)


def _verify_maximum(audit: Audit, votes: Comparisons, point: Any, intervals: Any, confidence: float) -> None:
    shaped = np.array(point, dtype=object).shape == votes.features.shape
    require(shaped, "the estimate has the wrong shape")
    known = intervals_at_maximum(votes, np.array(point), confidence, _SLACK)
    require(known is not None, "the estimate is not the maximum of the likelihood with mean 0")
    assert known is not None
    same("the intervals", intervals, known.tolist(), _SLACK)
    audit.checked(f"the estimate maximises the likelihood, and the intervals are Wald's, to {_SLACK:g}")
