"""Elicitation against a simulated respondent, and λ-SQE's search for a basis."""

from typing import Any

import numpy as np
from scipy.special import expit

from prefopt import elicitation
from prefopt.bench.trial import Row, Trial, WrongAnswer
from prefopt.errors import InputError

METHODS = ("planned", "anytime", "sere", "random")
_RANDOM_PAIRS = 20_000


def run(trial: Trial) -> Row:
    """`random` spreads as many answers as `planned` used over random pairs, and fits them by maximum likelihood."""
    truth, task, mdp = _reward(trial), trial.task, trial.instance.mdp
    epsilon, asked = task.options.get("epsilon", 0.1), 0
    respondent = elicitation.SimulatedRespondent(truth, seed=task.seed)

    def oracle(first: Any, second: Any, times: int) -> int:
        nonlocal asked
        asked += times
        return respondent.sample(first, second, times)

    method = task.method.replace("random", "planned")
    with trial.timed():
        result = elicitation.elicit_reward(
            oracle,
            **_shape(truth),
            epsilon=epsilon,
            delta=task.options.get("delta", 0.1),
            method=method,
            seed=task.seed,
        )
    if result.queries != asked:
        raise WrongAnswer(f"It reports {result.queries} answers, and asked for {asked}.")
    estimate = result.reward
    if task.method == "random":
        with trial.timed():
            found = _random_pairs(truth, asked, np.random.default_rng(task.seed))
        if found is None:
            return {"status": "unknown", "queries": asked, "failed": 1, "note": "no maximum-likelihood estimate"}
        estimate = found
    error = elicitation.reward_distance(truth, estimate)
    best, planned = mdp.best_policy(truth).value, mdp.expected_return(mdp.best_policy(estimate).policy, truth)
    return {
        "status": "feasible",
        "queries": asked,
        "error": error,
        "failed": int(error > epsilon),
        "optimal_value": float(best),
        "policy_value": float(planned),
        "value_lost": float(best - planned),
    }


def run_basis(trial: Trial) -> Row:
    """As in the paper's tables, `t_stop` is the mean over stages, and counts one more batch after stopping."""
    truth = _reward(trial)
    options: dict[str, Any] = {"slack": 0.1, "delta": 0.001, "batch": 1, "cap": 10**6} | trial.task.options
    oracle = elicitation.SimulatedRespondent(truth, seed=trial.task.seed).sample
    with trial.timed():
        found = elicitation.search_basis(oracle, **_shape(truth), **options)
    indices = [elicitation.query_index(truth, queries) for queries in found.basis.queries]
    best = elicitation.optimal_basis(truth).index
    return {
        "status": "feasible",
        "failed": int((best > (1 + options["slack"]) * np.array(indices)).any()),
        "t_stop": float(np.mean(found.rounds) + options["batch"]),
        **{f"basis_index_{stage}": index for stage, index in enumerate(indices, 1)},
        **{f"optimal_index_{stage}": float(index) for stage, index in enumerate(best, 1)},
    }


def _reward(trial: Trial) -> np.ndarray:
    reward = trial.instance.reward
    if reward is None or reward.shape[-1] != 1:
        raise InputError(f"{trial.task.instance} has no scalar reward for a respondent to follow. Use paper_mdp.")
    return reward[..., 0].astype(float)


def _shape(reward: np.ndarray) -> dict[str, Any]:
    return dict(zip(("horizon", "states", "actions"), reward.shape, strict=True))


def _random_pairs(truth: np.ndarray, answers: int, rng: np.random.Generator) -> np.ndarray | None:
    horizon, states, actions = truth.shape
    count = min(answers, _RANDOM_PAIRS)
    steps = rng.integers(0, (states, actions), (2, count, horizon, 2))
    first, second = truth[np.arange(horizon), steps[..., 0], steps[..., 1]].sum(axis=-1)
    times = answers // count + (np.arange(count) < answers % count)
    wins = rng.binomial(times, expit(first - second))
    rows = zip(steps[0].tolist(), steps[1].tolist(), wins.tolist(), (times - wins).tolist(), strict=True)
    return elicitation.estimate_reward(rows, states=states, actions=actions, horizon=horizon).reward
