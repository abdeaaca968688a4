"""The verdicts on an instance's policies, and on any that were found."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

from prefopt.backends.run import Run
from prefopt.dominance.result import transport_rows
from prefopt.dominance.solve import compare_lotteries
from prefopt.mdp.instance import Instance, whole_order
from prefopt.mdp.probability import TOLERANCE
from prefopt.optimality.result import OptimalityResult, PolicyVerdicts
from prefopt.optimality.solve import judge, optimal_policies
from prefopt.questions.job import Answer, Job
from prefopt.questions.optimality import Options
from prefopt.records import Record
from prefopt.status import Stopped

_FOUND_BY_DEFAULT = 5


class Verdicts(Answer):
    def __init__(self, instance: Instance, options: Options, result: PolicyVerdicts) -> None:
        self._instance, self._options = instance, options
        self.result: PolicyVerdicts = result

    def describe(self) -> Record:
        return self.result.to_dict() | {"unnamed": self._instance.unnamed}

    def full_record(self) -> Record:
        records = zip(self.record["policies"].items(), self.result.values(), strict=True)
        policies = {name: record | improvement(self._instance, verdict) for (name, record), verdict in records}
        return self.record | {"policies": policies}

    def save(self) -> Iterator[str]:
        if not self._options.save:
            return
        from prefopt.io.instance.write import write_instance

        richer = copy.copy(self._instance)
        richer.policies = {name: verdict.policy for name, verdict in self.result.items()}
        for name, verdict in self.result.items():
            if verdict.better_policy:
                while name in richer.policies:
                    name += " improved"
                richer.policies[name] = verdict.better_policy
        write_instance(richer, self._options.save)
        yield f"Saved the instance with {len(richer.policies)} policies to {self._options.save}."


def answer(job: Job, options: Options) -> Verdicts:
    """The instance's policies, then any found. Some are found if asked for, or if the instance has none."""
    instance, count = job.instance, options.find
    if count is None:
        count = 0 if instance.policies else _FOUND_BY_DEFAULT
    with Run(**job.allowance, solver=options.solver) as run:
        # Finding policies comes first, since an exact verdict may take all the time that is left.
        share = run.remaining / 2 if instance.policies else None
        found = optimal_policies(instance, count, time_limit=share, seed=job.seed) if count else ()
        verdicts = dict(zip(instance.policies, judge(instance, list(instance.policies), TOLERANCE, run), strict=True))
        names = (name for number in itertools.count(1) if (name := f"found {number}") not in instance.policies)
        verdicts.update(zip(names, found, strict=False))
        finished = all(verdict.stopped == Stopped.FINISHED for verdict in verdicts.values())
        stopped = run.stopped(finished and bool(found or not count))
        return Verdicts(instance, options, PolicyVerdicts(verdicts, stopped=stopped, seconds=run.elapsed))


def improvement(instance: Instance, verdict: OptimalityResult) -> Record:
    """After a no, the plan that moves the policy's distribution up to the better policy's."""
    if verdict.better_distribution is None:
        return {"transport": None}
    lotteries: list[Any] = [verdict.better_distribution, verdict.distribution]
    if not verdict.exact:
        lotteries = [{name: float(mass) for name, mass in lottery.items()} for lottery in lotteries]
    return {"transport": transport_rows(compare_lotteries(whole_order(instance), *lotteries))}
