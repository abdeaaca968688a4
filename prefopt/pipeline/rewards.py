"""The records for the Markov dimension and the fitted reward."""

from prefopt.backends.run import Run
from prefopt.errors import LimitError
from prefopt.frontier.loss import frontier_loss
from prefopt.pipeline.job import Job, Record
from prefopt.pipeline.policies import verdict_record
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.induced import induced_policy

_LISTED = 100


def markov_record(job: Job) -> Record:
    result = job.markov
    return {
        "status": result.status.value,
        "stopped": result.stopped.value,
        "consistent": result.consistent,
        "representable": result.representable,
        "margin": result.margin,
        "lower": result.lower,
        "upper": result.upper,
        **axes(job),
        "reward": None if result.reward is None else result.reward.tolist(),
        "witness": [comparison._asdict() for comparison in result.witness] or None,
        "explanation": result.explanation,
    }


def reward_record(job: Job) -> Record:
    with Run(job.time_limit) as run:
        fit = job.reward
        record = {
            "status": fit.status.value,
            "lower": fit.lower,
            "min_gap": fit.min_gap,
            "realizer_source": fit.realizer_source,
            "method": fit.method,
            **axes(job),
            **fit_facts(fit),
            "unnamed": job.instance.unnamed,
        }
        record |= _consequences(job)
        cut_short = record["policy"] is not None and record["policy"]["optimal"] is None
        return record | {"stopped": run.stopped(fit.stopped == "finished" and not cut_short).value}


def fit_facts(fit: RewardResult) -> Record:
    """All that follows from the utility and the reward alone."""
    try:
        wrong = [pair._asdict() for pair in fit.wrong]
        pairs: Record = {"rank_agreement": fit.rank_agreement, "wrong_count": fit.wrong_count, "wrong": wrong}
    except LimitError:
        pairs = {"rank_agreement": None, "wrong_count": None, "wrong": []}
    return {
        "eta": fit.eta,
        "objectives": fit.objectives,
        "reward": fit.reward.tolist(),
        "offset": fit.offset.tolist(),
        "utility": dict(zip(fit.order.items, fit.utility.to_numpy().tolist(), strict=True)),
        "constant": fit.constant,
        **pairs,
        "unvisited": fit.unvisited.tolist(),
        "indistinguishable": [list(pair) for pair in fit.indistinguishable[:_LISTED]],
    }


def axes(job: Job) -> Record:
    mdp = job.instance.mdp
    return {"stationary": job.stationary, "states": list(mdp.states), "actions": list(mdp.actions)}


def _consequences(job: Job) -> Record:
    """The verdict on the policy that the reward induces, and the cost of approximating. Each may be None."""
    try:
        policy = verdict_record(induced_policy(job.instance, job.reward, **job.allowance), job)
        loss = None if job.instance.unnamed else frontier_loss(job.instance, job.reward).to_dict()
    except LimitError:
        return {"policy": None, "loss": None}
    return {"policy": policy, "loss": loss}
