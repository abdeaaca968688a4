"""Optimality from nothing to a verdict: by the default strategy, or by the one large linear program."""

from typing import Any

from prefopt.backends.run import Run
from prefopt.errors import InputError
from prefopt.mdp.instance import policy_of, subject_of
from prefopt.optimality.solve import optimal_policies, optimality_model, policy_optimality
from prefopt.questions.trial import Row, Trial, WrongAnswer

METHODS = ("auto", "lp")
OPTIONS = ("policy",)
TAKES_PLUGINS = False
_NO_LIFT = 1e-4


def run(trial: Trial) -> Row:
    """`policy` names one of the instance's. By default one is found, and then judged with no word of its utility."""
    instance, name, allowance = trial.instance, trial.task.options.get("policy"), trial.allowance
    if name is not None and not isinstance(name, str):
        raise InputError(f"The option policy is {name!r}. Give the name of one of the instance's policies.")
    with trial.timed(), Run(allowance["time_limit"]) as whole:
        found = () if name else optimal_policies(instance, 1, time_limit=whole.remaining / 2, seed=allowance["seed"])
        if not (name or found):
            return {"status": "unknown", "stopped": whole.stopped(False)}
        policy = policy_of(instance, name) if name else found[0].policy
        settings: dict[str, Any] = allowance | {"time_limit": whole.remaining}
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
