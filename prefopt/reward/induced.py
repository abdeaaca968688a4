"""Planning with a reward, and judging the plan by the preferences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from prefopt.errors import InputError
from prefopt.mdp.instance import Instance, subject_of
from prefopt.mdp.model import reward_table
from prefopt.mdp.probability import as_number
from prefopt.optimality.result import OptimalityResult
from prefopt.optimality.solve import policy_optimality
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.markov.result import MarkovResult

if TYPE_CHECKING:
    pass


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
    subject_of(instance)
    if (given := reward.reward if isinstance(reward, RewardResult | MarkovResult) else reward) is None:
        raise InputError("There is no reward to plan with. Use fit_reward, which always gives one.")
    table = reward_table(instance.mdp, given)
    if weights is None and table.shape[-1] == 1:
        table = table[..., 0]
    else:
        mix = [1] * table.shape[-1] if weights is None else np.array(weights, dtype=object)
        if np.shape(mix) != table.shape[-1:]:
            raise InputError(f"The reward has {table.shape[-1]} objectives. Give one weight for each.")
        table = table.astype(float) @ np.array([as_number(weight, "A weight") for weight in mix], dtype=float)
    policy = instance.mdp.best_policy(table).policy
    return policy_optimality(instance, policy, time_limit=time_limit, threads=threads, seed=seed)
