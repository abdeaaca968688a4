"""Planning with a reward, and judging the plan by the preferences."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError
from prefopt.mdp.dynamics import reward_shape
from prefopt.mdp.instance import Instance, require_instance
from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import TOLERANCE, as_number
from prefopt.mdp.reward import Reward
from prefopt.optimality.result import OptimalityResult
from prefopt.optimality.solve import judge
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.markov.result import MarkovResult


def induced_policy(
    instance: Instance,
    reward: Any,
    weights: Sequence[float] | None = None,
    *,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
) -> OptimalityResult:
    """Plan with a reward (H, S, A, m), its objectives weighted equally by default, and judge that policy.

    The result's `policy` is the plan, and `optimal` says whether it is optimal under the instance's preferences.
    """
    require_instance(instance)
    if (given := reward.reward if isinstance(reward, RewardResult | MarkovResult) else reward) is None:
        raise InputError("There is no reward to plan with. Use fit_reward, which always gives one.")
    reward = Reward.of(given, reward_shape(instance.mdp))
    if weights is not None or reward.objectives > 1:
        mix = [1] * reward.objectives if weights is None else np.array(weights, dtype=object)
        if np.shape(mix) != (reward.objectives,):
            raise InputError(f"The reward has {reward.objectives} objectives. Give one weight for each.")
        reward = reward.weighted(np.array([as_number(weight, "A weight") for weight in mix], dtype=float))
    with Run(time_limit, threads=threads, seed=seed) as run:
        try:
            with run.overtime():
                policy = instance.mdp.best_policy(reward).policy
        except Expired:
            return OptimalityResult(
                None, False, math.nan, Policy(), {}, stopped=run.stopped(False), seconds=run.elapsed
            )
        return replace(judge(instance, [policy], TOLERANCE, run)[0], seconds=run.elapsed)
