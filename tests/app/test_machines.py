"""The app on a drive without inodes, and on a machine that runs out of memory."""

import asyncio
from contextlib import closing

import pytest

from stakes import StakesError
from stakes.app.inputs.folder import stamp
from stakes.app.worker import JobRunner, Worker


def exhaust(*_):
    raise MemoryError


def test_a_file_on_a_drive_without_inodes_changes_only_when_it_is_written(shell, poor_inodes):
    shell.write("c.csv", "y,s\n")
    before = stamp("c.csv")
    assert stamp("c.csv") == before
    shell.write("c.csv", "y,s\n1,0.5\n")
    assert stamp("c.csv") != before


def test_an_analysis_that_runs_out_of_memory_says_so_on_the_page(desk, monkeypatch):
    monkeypatch.setattr(JobRunner, "run", exhaust)
    assert desk.answer() is None
    assert "not enough memory" in desk.page


def test_a_download_that_runs_out_of_memory_is_refused(empty):
    with closing(Worker(empty.session)) as worker, pytest.raises(StakesError, match="not enough memory"):
        asyncio.run(worker.on_analysis_thread(exhaust))
