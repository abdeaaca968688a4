"""An undo and the batch that replaces it stand or fall together, wherever the write ends."""

import errno

import pytest

from prefopt import PrefoptWarning
from prefopt.io.elicitation.transcript import Transcript


@pytest.fixture
def run(cli, save, tmp_path):
    """A transcript that has read batches of five and six answers, and the second of them."""
    transcript, batch = tmp_path / "run.jsonl", tmp_path / "batch.csv"
    cli.text("elicit", transcript, "--states", 2, "--actions", 2, "--horizon", 2, "--write-batch", batch)
    head, *lines = batch.read_text(encoding="utf-8").replace(",,1\n", ",left,1\n").splitlines(keepends=True)
    for part in (lines[:5], lines[5:11]):
        cli.text("elicit", transcript, "--read-batch", last := save(head + "".join(part)))
    return transcript, last


def full(*arguments, **keywords):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_kill_at_any_byte_leaves_both_or_neither(cli, run):
    transcript, last = run
    before = transcript.stat().st_size
    cli.text("elicit", transcript, "--undo", "--read-batch", last)
    whole = transcript.read_bytes()
    for size in range(before + 1, len(whole) - 1):
        transcript.write_bytes(whole[:size])
        with pytest.warns(PrefoptWarning, match="cut off"), Transcript(transcript) as file:
            assert file.engine.ledger.queries == 11
    assert cli.json("elicit", transcript, "--undo", "--read-batch", last)["queries"] == 11
    assert transcript.read_bytes() == whole


@pytest.mark.parametrize("failing", ["os.fsync", "pandas.DataFrame.to_csv"])
@pytest.mark.parametrize("reads", [True, False])
def test_after_a_full_disk_the_command_can_be_repeated(cli, run, tmp_path, monkeypatch, failing, reads):
    transcript, last = run
    before = transcript.read_bytes()
    command = ["elicit", transcript, "--undo", "--write-batch", tmp_path / "next.csv"]
    command += ["--read-batch", last] if reads else []
    with monkeypatch.context() as patch:
        patch.setattr(failing, full)
        message = cli.refusal(*command)
    assert "the disk is full" in message and "Took back" not in message and transcript.read_bytes() == before
    assert cli.json(*command)["queries"] == (11 if reads else 5)


def test_a_reward_that_cannot_be_saved_is_still_printed(cli, run, tmp_path, monkeypatch):
    monkeypatch.setattr("pandas.DataFrame.to_csv", full)
    done = cli("elicit", run[0], "--status", "--json", "--reward", tmp_path / "reward.csv")
    assert done.status == 2 and '"queries": 11' in done.out
