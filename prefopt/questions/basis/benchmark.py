"""The search for a basis, against a simulated respondent: λ-SQE, or a plugin that returns each stage's queries."""

from typing import Any

import networkx as nx
import numpy as np

from prefopt import elicitation
from prefopt.errors import InputError
from prefopt.questions.elicitation.benchmark import CountedOracle, sizes_of, true_reward
from prefopt.questions.trial import Row, Trial, WrongAnswer

METHODS = ("sqe",)
OPTIONS = ("slack", "delta", "batch", "cap")
TAKES_PLUGINS = True


def run(trial: Trial) -> Row:
    """As in the paper's tables, `t_stop` is the mean over stages, and counts one more batch after stopping."""
    truth = true_reward(trial)
    options: dict[str, Any] = {"slack": 0.1, "delta": 0.001, "batch": 1, "cap": 10**6}
    options |= {name: value for name, value in trial.task.options.items() if name in OPTIONS}
    oracle, problem = CountedOracle(truth, trial.task.seed), sizes_of(truth) | options
    plugin = trial.plugin(**problem) if trial.is_plugin else None
    with trial.timed():
        found: Any = plugin(oracle) if plugin else elicitation.search_basis(oracle, **problem)
    indices = _indices(getattr(found, "basis", found), truth)
    best = elicitation.optimal_basis(truth).index
    rounds = {"t_stop": float(np.mean(found.rounds) + options["batch"])} if hasattr(found, "rounds") else {}
    return {
        "status": "feasible",
        "failed": int((best > (1 + options["slack"]) * np.array(indices)).any()),
        **rounds,
        "queries": oracle.asked,
        **{f"basis_index_{stage}": index for stage, index in enumerate(indices, 1)},
        **{f"optimal_index_{stage}": float(index) for stage, index in enumerate(best, 1)},
    }


def _indices(basis: Any, truth: np.ndarray) -> list[float]:
    """The index of each stage's queries, once they are known to be a basis."""
    horizon, states, actions = truth.shape
    try:
        stages = [list(queries) for queries in getattr(basis, "queries", basis)]
        indices = [elicitation.query_index(truth, queries) for queries in stages]
    except (InputError, TypeError) as error:
        raise WrongAnswer(f"Return a list of pairs of trajectories for each stage ({error}).") from error
    if len(stages) != horizon:
        raise WrongAnswer(f"It gave queries for {len(stages)} stages, and there are {horizon}.")
    for stage, queries in enumerate(stages):
        graph = nx.MultiGraph()
        graph.add_nodes_from(np.ndindex(states, actions))
        for first, second in queries:
            if np.flatnonzero(np.not_equal(first, second).any(axis=1)).tolist() != [stage]:
                raise WrongAnswer(f"A query for stage {stage + 1} must differ at that stage, and at no other.")
            graph.add_edge(tuple(first[stage]), tuple(second[stage]))
        if not nx.is_tree(graph):
            raise WrongAnswer(f"The queries for stage {stage + 1} are no spanning tree of its (state, action) pairs.")
    return indices
