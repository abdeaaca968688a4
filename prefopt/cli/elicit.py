"""The `elicit` command."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prefopt.cli.elicit_setup import Problem
from prefopt.cli.options import AsJson, option, require_writable
from prefopt.cli.terminal import finish, notice, tell
from prefopt.errors import InputError, counted
from prefopt.status import Stopped

if TYPE_CHECKING:
    from prefopt.elicitation.session.engine import Engine
    from prefopt.io.elicitation.trajectory_text import Vocabulary
    from prefopt.order.poset import Floats


def elicit(
    problem: Problem,
    transcript: Annotated[
        Path | None, typer.Argument(metavar="TRANSCRIPT", help="The file that keeps every answer; new, or to resume.")
    ] = None,
    write_batch: Annotated[Path | None, option("CSV", "Write the next questions here instead of asking them.")] = None,
    read_batch: Annotated[Path | None, option("CSV", "Take in the answers under this batch's 'winner'.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last answer, or the last batch read.")] = False,
    status: Annotated[bool, typer.Option("--status", help="Show the cost and the result so far; ask nothing.")] = False,
    reward: Annotated[Path | None, option("CSV", "Save the reward: stage, state, action, reward.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find a Markov reward by asking which of two trajectories is better: at the terminal, in batches or simulated."""
    from prefopt.cli.elicit_show import announce, elicitation_record
    from prefopt.elicitation.session.engine import Engine
    from prefopt.io.elicitation.transcript import PERSON, Transcript
    from prefopt.io.reward_table import write_reward
    from prefopt.questions.elicitation.present import present

    by_file = bool(write_batch or read_batch or undo)
    if by_file and (status or problem.simulate):
        raise InputError("--write-batch, --read-batch and --undo go with neither --simulate nor --status. Choose one.")
    if transcript is None and not (problem.simulate or status):
        raise InputError("Name a transcript to keep the answers in, as in: prefopt elicit answers.jsonl --states ...")
    inputs = [problem.known, problem.reward_file, problem.instance]
    require_writable([transcript, reward], [*inputs, read_batch])
    require_writable([write_batch], [*inputs, transcript, reward])

    with Transcript(transcript) if transcript else contextlib.nullcontext() as file:
        if file and not file.engine and (read_batch or undo):
            raise InputError(f"{transcript}: there is no such run. Name the transcript that the questions came from.")
        setup, truth = problem.resolve(file.setup if file else None)
        if truth is None and setup.respondent != PERSON and not status:
            raise InputError(f"{transcript}: its answers are simulated. Go on with --simulate, or name a new file.")
        if file and file.engine:
            engine = file.engine
            if problem.budget not in (None, engine.budget) and not status:
                file.change_budget(problem.budget or 0)
        else:
            engine = file.start(setup) if file and not status else Engine(setup.settings, setup.known)
        if not (by_file and engine.ledger.tallies):
            announce(engine, to_person=setup.respondent == PERSON)
        interrupted = False
        try:
            if by_file:
                _exchange_files(engine, setup.vocabulary, undo, read_batch, write_batch)
            elif not status:
                interrupted = _answer(engine, setup.vocabulary, truth)
        except KeyboardInterrupt:
            interrupted = True
            engine.recover()
    # The transcript is closed by now, so that looking ahead for the verdict commits it to no round.
    result = engine.result(Stopped.INTERRUPTED if interrupted else engine.stopped())
    if reward:
        write_reward(reward, setup.vocabulary, result.reward)
    finish(elicitation_record(engine, setup.vocabulary, result, truth), as_json, present)


def _answer(engine: "Engine", words: "Vocabulary", truth: "Floats | None") -> bool:
    """Have a person or a simulated reward answer, and return whether Ctrl-C ended a simulation."""
    from prefopt.cli.elicit_ask import interview
    from prefopt.elicitation.oracles import SimulatedRespondent
    from prefopt.elicitation.session.ask_tell import ask_all

    if truth is None:
        interview(engine, words)
        return False
    # A resumed simulation must not repeat the random numbers behind its earlier answers.
    respondent = SimulatedRespondent(truth, seed=engine.settings.seed + (len(engine.ledger.told) << 31))
    oracle = respondent.sample if engine.settings.noisy else respondent.compare
    return ask_all(engine, oracle, _every_few_seconds()) == Stopped.INTERRUPTED


def _every_few_seconds() -> Callable[[int], None]:
    last = time.monotonic()

    def report(queries: int) -> None:
        nonlocal last
        if time.monotonic() > last + 2:
            last = time.monotonic()
            tell(f"{counted(queries, 'answer')} so far (Ctrl-C keeps the best estimate)")

    return report


def _exchange_files(
    engine: "Engine", words: "Vocabulary", undo: bool, source: Path | None, target: Path | None
) -> None:
    from prefopt.elicitation.session.ledger import Undo
    from prefopt.io.elicitation.batch import new_answers, require_nothing_unread, write_batch
    from prefopt.io.tables.read import read_table

    table = read_table(source) if source else None
    if undo:
        # A refusal must leave no undo behind, or running the corrected command would take back more answers.
        trial = engine.after_undo()
        if table and (told := new_answers(table, trial, words)):
            trial.record(told)
        if target:
            require_nothing_unread(target, trial, words)
        before = engine.ledger.queries
        engine.record(Undo())
        tell(f"Took back {counted(before - engine.ledger.queries, 'answer')}.")
    if table:
        for line in table.notices:
            notice(line)
        if told := new_answers(table, engine, words):
            engine.record(told)
        fresh, blank = len(told.numbers) if told else 0, int((~table.require("winner").filled).sum())
        known = len(table) - fresh - blank
        tell(f"Read {counted(fresh, 'new answer')} from {source}; {known:,} read before, {blank:,} blank.")
    if target:
        rows = write_batch(target, engine, words)
        choices = "left or right" if engine.settings.noisy else "left, right or tie"
        wrote = f"Wrote {counted(rows, 'question')} to {target}. Put {choices} under 'winner', then use --read-batch."
        tell(wrote if rows else f"There is nothing more to ask, so {target} was not written.")
