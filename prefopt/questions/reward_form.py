"""What the two questions about rewards share: the form of the reward, and its axes in a record."""

from prefopt.mdp.instance import OVER_OUTCOMES, named_trajectories
from prefopt.questions.job import Job
from prefopt.questions.question import Inapplicable
from prefopt.records import Record, texts
from prefopt.reward.design import Design


def design_of(job: Job, stationary: bool) -> Design:
    if job.instance.outcomes is not None:
        raise Inapplicable(OVER_OUTCOMES)
    return job.once((Design, stationary), lambda: Design(named_trajectories(job.instance), stationary))


def axes(job: Job, stationary: bool) -> Record:
    mdp = job.instance.mdp
    return {"stationary": stationary, "states": texts(mdp.states), "actions": texts(mdp.actions)}
