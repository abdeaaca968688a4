"""A fitted reward, with the verdict on the policy that it induces and the cost of approximating."""

import contextlib
from collections.abc import Iterator

from prefopt.backends.run import Run
from prefopt.errors import LimitError
from prefopt.frontier.loss import frontier_loss
from prefopt.frontier.result import FrontierLoss
from prefopt.io.tables.by_item import read_utility, write_csv
from prefopt.optimality.result import OptimalityResult
from prefopt.questions.job import Answer, Job
from prefopt.questions.optimality.answer import improvement
from prefopt.questions.reward import Options
from prefopt.questions.reward_form import asked_designs, form_record
from prefopt.records import Record
from prefopt.reward.fit.methods import METHODS
from prefopt.reward.fit.result import RewardResult
from prefopt.reward.fit.solve import fit_order, fit_utility, model_of
from prefopt.reward.induced import induced_policy
from prefopt.status import Status, Stopped


class Fit(Answer):
    def __init__(self, job: Job, options: Options) -> None:
        self.job, self._options = job, options
        self._policy: OptimalityResult | None = None
        self._loss: FrontierLoss | None = None
        with Run(**job.allowance) as run:
            self._designs = asked_designs(job, options)
            form = self._designs.asked.form
            self.version = 1 if form.is_plain else 2
            # The solver is for the fit alone, and not for the verdict on its policy.
            with Run(**job.allowance, solver=options.solver) as fitting:
                self.result: RewardResult = self._fit(fitting)
            if not form.has_totals:
                self._judge(run)
            parts = (self.result, self._loss, self._policy)
            self._stopped = run.stopped(all(part.stopped == Stopped.FINISHED for part in parts if part))

    def _judge(self, run: Run) -> None:
        instance = self.job.instance
        # An MDP with too many trajectories to judge a policy still has its fit.
        with contextlib.suppress(LimitError):
            # The loss comes first, since an exact verdict may take all the time that is left.
            if not instance.unnamed and not self._designs.is_unlisted:
                self._loss = frontier_loss(instance, self.result, time_limit=run.remaining / 2)
            self._policy = induced_policy(instance, self.result, **self.job.allowance)

    def _fit(self, run: Run) -> RewardResult:
        job, options = self.job, self._options
        method = METHODS.for_solver(options.method, options.solver)
        design = self._designs.asked
        if options.fit:
            return fit_utility(job.order, design, read_utility(options.fit, job.order), run)
        known = job.answers["markov"].result if "markov" in job.answers else None
        return fit_order(job.order, design, options.min_gap, options.realizer, method, run, known)

    def describe(self) -> Record:
        return {
            **self.result.to_dict(),
            **form_record(self.job, self._designs),
            "unnamed": instance.unnamed if (instance := self.job.reading.instance) else 0,
            "policy": self._policy and self._policy.to_dict(),
            "loss": self._loss.to_dict() if self._loss and self._loss.status != Status.UNKNOWN else None,
            "stopped": self._stopped.value,
        }

    def full_record(self) -> Record:
        if self._policy is None:
            return self.record
        return self.record | {"policy": self.record["policy"] | improvement(self.job.instance, self._policy)}

    def save(self) -> Iterator[str]:
        if self._options.save:
            write_csv(self.result.to_frame(), self._options.save, index=False)
        if self._options.write_model:
            model_of(self.result).write(self._options.write_model)
            yield f"Wrote the model to {self._options.write_model}."


def answer(job: Job, options: Options) -> Fit:
    return Fit(job, options)
