"""The Markov dimension of an instance's preferences."""

from collections.abc import Iterator

from prefopt.backends.run import Run
from prefopt.io.tables.by_item import write_csv
from prefopt.questions.job import Answer, Job
from prefopt.questions.markov import Options
from prefopt.questions.reward_form import axes, design_of
from prefopt.records import Record
from prefopt.reward.fit.result import reward_frame
from prefopt.reward.markov.methods import METHODS
from prefopt.reward.markov.result import MarkovResult


class MarkovDimension(Answer):
    def __init__(self, job: Job, options: Options, result: MarkovResult) -> None:
        self._job, self._options = job, options
        self.result: MarkovResult = result

    def describe(self) -> Record:
        return self.result.to_dict() | axes(self._job, self._options.stationary)

    def save(self) -> Iterator[str]:
        path = self._options.save
        if path and self.result.reward is not None:
            write_csv(reward_frame(self.result.reward, self._job.instance.mdp), path, index=False)
        elif path:
            yield f"No reward was found, so {path} was not written. 'prefopt reward' gives the nearest one."


def answer(job: Job, options: Options) -> MarkovDimension:
    method = METHODS.for_solver(options.method, options.solver)
    with Run(**job.allowance, solver=options.solver) as run:
        design = design_of(job, options.stationary)
        # An input with no MDP should not pay for loading the solvers.
        from prefopt.reward.markov.solve import analyse

        return MarkovDimension(job, options, analyse(job.order, design, method, run, job.progress))
