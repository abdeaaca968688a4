"""What every editable model offers, whatever its question: `model`, `solve` and `decode`."""

import time
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.backends.solver import DEFAULT_TUNING, OnBound, Tuning
from prefopt.errors import InputError, PrefoptError
from prefopt.files import PathLike, replacing, require_model_suffix

Result = TypeVar("Result")


class Formulation(ABC, Generic[Result]):
    """A native Pyomo or CP-SAT model, open to side constraints."""

    model: Any
    _outcome: Outcome | None = None
    _since: float

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        formulation = super().__new__(cls)
        formulation._since = time.monotonic()
        return formulation

    def solve(self, *, time_limit: float | None = 60, threads: int | None = None, seed: int = 0) -> Outcome:
        """Solve the model as it now stands. If the outcome is `solved`, `decode` gives the answer."""
        with Run(time_limit, threads=threads, seed=seed) as run:
            return self._solve_in(run)

    def decode(self) -> Result:
        """The last solution, as a checked answer in the user's own labels."""
        if self._outcome is None:
            raise PrefoptError("There is nothing to decode yet; call solve first.")
        if not self._outcome.solved:
            raise PrefoptError(f"There is no solution to decode: the status is '{self._outcome.status}'.")
        return self._decode(self._outcome)

    def write(self, path: PathLike) -> None:
        """Save the whole model as `.lp` or `.mps`."""
        raise InputError("Only a Pyomo model can be written as LP or MPS. For CP-SAT, use model.export_to_file.")

    def _solve_in(self, run: Run, on_bound: OnBound = None) -> Outcome:
        self._outcome = self._run_solver(run, on_bound)
        run.builds.append(time.monotonic() - self._since - self._outcome.solver_seconds)
        self._since = time.monotonic()
        return self._outcome

    @abstractmethod
    def _run_solver(self, run: Run, on_bound: OnBound) -> Outcome: ...

    @abstractmethod
    def _decode(self, outcome: Outcome) -> Result: ...


class PyomoFormulation(Formulation[Result]):
    """A Pyomo model, solved by HiGHS."""

    _tuning: Tuning = DEFAULT_TUNING

    @cached_property
    def options(self) -> dict[str, Any]:
        """The options that HiGHS gets for this model, by its own names. They may be changed."""
        from prefopt.backends.highs import highs_options

        return highs_options(self._tuning)

    def write(self, path: PathLike) -> None:
        """Save the whole model as `.lp` or `.mps`. Its names hold numbers only, never the user's labels."""
        require_model_suffix(path)
        with replacing(path) as draft:
            options = {"symbolic_solver_labels": True}
            self.model.write(str(draft), format=draft.suffix.lower()[1:], io_options=options)

    def _run_solver(self, run: Run, on_bound: OnBound) -> Outcome:
        return run.solver.with_defaults(self.options).solve_model(self.model, run, self._tuning, on_bound=on_bound)


class CpSatFormulation(Formulation[Result]):
    """A CP-SAT model. After `solve`, `solver` holds the values of its variables."""

    solver: Any

    def _run_solver(self, run: Run, on_bound: OnBound) -> Outcome:
        from prefopt.backends.cpsat import solve_cpsat

        outcome, self.solver = solve_cpsat(self.model, run, on_bound=on_bound, **self._options())
        return outcome

    def _options(self) -> dict[str, Any]:
        return {}
