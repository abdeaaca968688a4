"""Elicitation against a simulated respondent: the package's methods, or a plugin that returns a reward."""

from typing import Any

import numpy as np
from scipy.special import expit

from prefopt import elicitation
from prefopt.elicitation.methods import NOISY_METHODS
from prefopt.elicitation.solve import elicit_reward
from prefopt.errors import InputError
from prefopt.questions.trial import Row, Trial, WrongAnswer

METHODS = (*NOISY_METHODS, "random")
OPTIONS = ("epsilon", "delta")
TAKES_PLUGINS = True
_RANDOM_PAIRS = 20_000


class CountedOracle:
    """`oracle(first, second, times)` gives the first's wins. The answers are counted here, not by the method."""

    def __init__(self, truth: np.ndarray, seed: int) -> None:
        self._respondent = elicitation.SimulatedRespondent(truth, seed=seed)
        self.asked = 0

    def __call__(self, first: Any, second: Any, times: int) -> int:
        wins = self._respondent.sample(first, second, times)
        self.asked += int(times)
        return wins


def run(trial: Trial) -> Row:
    """`random` spreads as many answers as `planned` used over random pairs, and fits them by maximum likelihood."""
    truth, task, mdp = true_reward(trial), trial.task, trial.instance.mdp
    epsilon, oracle = task.options.get("epsilon", 0.1), CountedOracle(truth, task.seed)
    problem = sizes_of(truth) | {"epsilon": epsilon, "delta": task.options.get("delta", 0.1)}
    if trial.is_plugin:
        elicit = trial.plugin(**problem)
        with trial.timed():
            answer = elicit(oracle)
        estimate = _as_estimate(getattr(answer, "reward", answer), truth)
    else:
        with trial.timed():
            method = "planned" if task.method == "random" else task.method
            result = elicit_reward(oracle, **problem, method=method, seed=task.seed)
        if result.queries != oracle.asked:
            raise WrongAnswer(f"It reports {result.queries} answers, and asked for {oracle.asked}.")
        estimate = result.reward
    asked = oracle.asked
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


def _as_estimate(answer: Any, truth: np.ndarray) -> np.ndarray:
    try:
        estimate = np.asarray(answer, dtype=float)
        if estimate.shape == truth.shape and np.isfinite(estimate).all():
            return estimate
    except (TypeError, ValueError):
        pass
    raise WrongAnswer(f"Return a finite reward of shape (horizon, states, actions), which is {truth.shape} here.")


def true_reward(trial: Trial) -> np.ndarray:
    reward = trial.instance.reward
    if reward is None or reward.shape[-1] != 1:
        raise InputError(f"{trial.task.instance} has no scalar reward for a respondent to follow. Use paper_mdp.")
    return reward[..., 0].astype(float)


def sizes_of(reward: np.ndarray) -> dict[str, Any]:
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
