"""A write that fails costs neither the old file nor the answer, and one that succeeds keeps the file's permissions."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from prefopt import InputError
from prefopt.files import replacing

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
PAIRS = "better,worse\na,b\na,c\n"


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_is_never_more_open(save, mode):
    (path := save("old")).chmod(mode)
    with replacing(path) as draft:
        draft.write_text("new")
        assert draft.stat().st_mode & 0o077 == mode & 0o077
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


def test_a_new_file_is_made_in_its_own_folder_like_any_other(save, tmp_path):
    with replacing(tmp_path / "new.csv") as draft:
        assert (draft.parent, draft.suffix) == (tmp_path.resolve(), ".csv")
    assert (tmp_path / "new.csv").stat().st_mode == save("other").stat().st_mode


def test_a_full_disk_says_so_and_leaves_the_old_file_alone(save, tmp_path):
    path = save("old")
    with pytest.raises(InputError, match="the disk is full"), replacing(path) as draft:
        draft.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="pipe or device"), replacing(pipe):
        pass
    assert pipe.is_fifo()


def test_a_folder_that_takes_no_file_is_refused_before_solving(cli, save, tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    assert "Permission denied" in cli.refusal("dimension", save(PAIRS), "--utility", tmp_path / "u.csv")


def test_one_failed_output_costs_neither_the_answer_nor_the_other(cli, save, tmp_path, monkeypatch):
    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pandas.DataFrame.to_csv", full)
    done = cli("solve", save(PAIRS), "--utility", tmp_path / "u.csv", "--report", tmp_path / "r.html")
    assert done.status == 2 and "the disk is full" in done.err and "2 objectives" in done.out
    assert (tmp_path / "r.html").exists() and not (tmp_path / "u.csv").exists()


@posix
def test_standard_output_with_no_room_gives_one_message(save, tmp_path):
    import resource

    with (tmp_path / "out.json").open("w") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "prefopt", "order", save(PAIRS), "--json"],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
        )
    assert done.returncode == 2 and done.stderr.endswith("Make room, and try again.\n")
