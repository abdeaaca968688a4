"""Optimality from nothing to a verdict: by the default strategy, or by the one large linear program."""

from typing import Any

from prefopt.arguments import whole
from prefopt.backends.run import Run
from prefopt.mdp.instance import policy_of, subject_of
from prefopt.optimality.solve import optimal_policies, optimality_model, policy_optimality
from prefopt.questions.trial import Row, Trial, WrongAnswer

METHODS = ("auto", "lp")
OPTIONS = ("policy",)
TAKES_PLUGINS = False
_NO_LIFT = 1e-4


def run(trial: Trial) -> Row:
    """`policy` counts the instance's own from 1. By default one is found, and judged with no word of its utility."""
    instance, allowance = trial.instance, trial.allowance
    names = [None, *instance.policies]
    name = names[whole("The option policy", trial.task.options.get("policy", 0), 0, len(names) - 1)]
    with trial.timed(), Run(allowance["time_limit"]) as job:
        found = () if name else optimal_policies(instance, 1, time_limit=job.remaining / 2, seed=allowance["seed"])
        if not (name or found):
            return {"status": "unknown", "stopped": job.stopped(False)}
        policy = policy_of(instance, name) if name else found[0].policy
        settings: dict[str, Any] = allowance | {"time_limit": job.remaining}
        if trial.task.method == "lp":
            outcome = optimality_model(instance, policy).solve(**settings)
            status, stopped = outcome.status, outcome.stopped
            optimal = (outcome.objective or 0) < _NO_LIFT if status == "optimal" else None
        else:
            verdict = policy_optimality(instance, policy, **settings)
            status, stopped, optimal = verdict.status, verdict.stopped, verdict.optimal
    if found and optimal is False:
        raise WrongAnswer("A policy that maximises a utility was called dominated.")
    row = {"status": "unknown" if optimal is None else status, "stopped": stopped, "is_optimal": optimal}
    return row if optimal is None else row | {"nodes": subject_of(instance).graph.node_count}
