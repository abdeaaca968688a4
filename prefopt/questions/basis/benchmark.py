"""λ-SQE's search for a basis, against a simulated respondent."""

from typing import Any

import numpy as np

from prefopt import elicitation
from prefopt.questions.elicitation.benchmark import sizes_of, true_reward
from prefopt.questions.trial import Row, Trial

METHODS = ("sqe",)
OPTIONS = ("slack", "delta", "batch", "cap")
TAKES_PLUGINS = False


def run(trial: Trial) -> Row:
    """As in the paper's tables, `t_stop` is the mean over stages, and counts one more batch after stopping."""
    truth = true_reward(trial)
    options: dict[str, Any] = {"slack": 0.1, "delta": 0.001, "batch": 1, "cap": 10**6} | trial.task.options
    oracle = elicitation.SimulatedRespondent(truth, seed=trial.task.seed).sample
    with trial.timed():
        found = elicitation.search_basis(oracle, **sizes_of(truth), **options)
    indices = [elicitation.query_index(truth, queries) for queries in found.basis.queries]
    best = elicitation.optimal_basis(truth).index
    return {
        "status": "feasible",
        "failed": int((best > (1 + options["slack"]) * np.array(indices)).any()),
        "t_stop": float(np.mean(found.rounds) + options["batch"]),
        **{f"basis_index_{stage}": index for stage, index in enumerate(indices, 1)},
        **{f"optimal_index_{stage}": float(index) for stage, index in enumerate(best, 1)},
    }
