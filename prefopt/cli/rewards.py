"""The `markov` and `reward` commands."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from prefopt.backends.formulation import require_model_suffix
from prefopt.cli.options import AsJson, Effort, Source, option, require_writable
from prefopt.cli.show_rewards import show_markov, show_reward
from prefopt.cli.terminal import finish, moving_bounds, notice
from prefopt.errors import InputError

Stationary = Annotated[bool, typer.Option("--stationary", help="Use the same reward at every stage.")]
RewardFile = Annotated[Path | None, option("CSV", "Save the reward: a row per stage, state and action.")]


def markov(
    source: Source,
    effort: Effort,
    stationary: Stationary = False,
    method: Annotated[str, option("NAME", "auto (default) or milp. Both are exact.")] = "auto",
    save: RewardFile = None,
    as_json: AsJson = False,
) -> None:
    """Find whether a Markov reward can express the preferences, and with how few components."""
    from prefopt.io.tables.by_item import write_csv
    from prefopt.pipeline.job import Job
    from prefopt.pipeline.rewards import markov_record
    from prefopt.pipeline.solve import heading
    from prefopt.reward.fit.result import reward_frame

    require_writable([save], [source.file])
    reading = source.read(effort)
    with moving_bounds() as progress:
        job = Job(reading, **dataclasses.asdict(effort), method=method, stationary=stationary, progress=progress)
        record = heading(reading, "markov") | markov_record(job)
    if save and job.markov.reward is not None:
        write_csv(reward_frame(job.markov.reward, job.instance.mdp), save, index=False)
    elif save:
        notice(f"No reward was found, so {save} was not written. 'prefopt reward' gives the nearest one.")
    finish(record, as_json, show_markov)


def reward(
    source: Source,
    effort: Effort,
    min_gap: Annotated[str | None, option("GAP", "The least utility gap between classes, such as 0.01 or 1/8.")] = None,
    realizer: Annotated[str | None, option("minimum|width", "Default: a Markov one, or else a searched one.")] = None,
    stationary: Stationary = False,
    method: Annotated[str, option("NAME", "auto (default), newton or qp.")] = "auto",
    fit: Annotated[Path | None, option("CSV", "Fit this utility of yours, in closed form.")] = None,
    save: RewardFile = None,
    write_model: Annotated[Path | None, option("FILE", "Save the quadratic program as .lp or .mps.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit the Markov reward that comes nearest to the preferences, and say what it gets wrong."""
    from prefopt.io.tables.by_item import write_csv
    from prefopt.pipeline.job import Job
    from prefopt.pipeline.rewards import reward_record
    from prefopt.pipeline.solve import heading
    from prefopt.reward.fit.solve import model_of

    require_writable([save, write_model], [source.file, fit])
    if write_model:
        require_model_suffix(write_model)
    if fit and (min_gap or realizer or write_model or method != "auto"):
        raise InputError("--fit works in closed form. Leave out --min-gap, --realizer, --method and --write-model.")
    reading = source.read(effort)
    job = Job(reading, **dataclasses.asdict(effort), method=method, stationary=stationary)
    job.min_gap, job.realizer, job.utility_file = min_gap, realizer, fit
    record = heading(reading, "reward") | reward_record(job)
    if save:
        write_csv(job.reward.to_frame(job.instance.mdp), save, index=False)
    finish(record, as_json, show_reward)
    if write_model:
        model_of(job.reward).write(write_model)
