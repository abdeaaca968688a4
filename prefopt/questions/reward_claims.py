"""Tests of a saved reward's form, for every question that saves one."""

import numpy as np

from prefopt.questions.audit import require, same
from prefopt.questions.job import Job
from prefopt.questions.reward_form import design_of
from prefopt.questions.saved import Action, SavedRecord, State
from prefopt.reward.design import Design

Table = list[list[list[list[float]]]]


class SavedAxes(SavedRecord):
    stationary: bool
    states: list[State]
    actions: list[Action]


def saved_design(job: Job, saved: SavedAxes) -> Design:
    same("states", saved.states, job.instance.mdp.states)
    same("actions", saved.actions, job.instance.mdp.actions)
    return design_of(job, saved.stationary)


def saved_reward(design: Design, saved: SavedAxes, table: Table) -> np.ndarray:
    """As an array (H, S, A, m), once it is seen to have the stated form."""
    try:
        reward = np.array(table, dtype=float)
    except ValueError:
        reward = np.empty(0)
    require(reward.ndim == 4 and reward.shape[:3] == design.shape and reward.size, "the reward has the wrong shape")
    require(not saved.stationary or (reward == reward[0]).all(), "the reward is not stationary")
    return reward
