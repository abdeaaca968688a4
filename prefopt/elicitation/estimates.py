"""The estimators are public under `prefopt.elicitation` too, and a lazy export has to name a module of its package."""

from prefopt.estimation.reward import estimate_reward
from prefopt.estimation.solve import estimate_strengths

__all__ = ["estimate_reward", "estimate_strengths"]
