"""When a follower has something to look at."""

import os
from unittest.mock import Mock

import pytest
from freezegun import freeze_time

from session_memory.journal.follower import Follower
from session_memory.journal.workspace import Workspace
from tests.support import posix_only


@pytest.fixture
def clock():
    with freeze_time("2026-03-15 10:00:00") as clock:
        yield clock


@pytest.fixture
def files(workspace):
    workspace.mkdir()
    return Workspace(workspace)


@pytest.fixture
def follower(files, clock):
    """A follower that has just taken in one announced file. No scan is due until the clock is moved."""
    files.replace("memory/shed.md", "Felt\n")
    follower = Follower(files, {})
    assert changed(follower) == ["memory/shed.md"]
    assert not follower.is_behind()
    return follower


def changed(follower):
    return [change.name for change in follower.changes()]


def test_a_new_follower_is_behind_until_it_has_scanned(files, clock):
    follower = Follower(files, {})
    assert follower.is_behind()
    assert changed(follower) == []
    assert not follower.is_behind()


def test_a_follower_is_behind_once_a_scan_is_due(follower, clock):
    clock.tick(0.5)
    assert not follower.is_behind()
    clock.tick(0.5)
    assert follower.is_behind()


def test_asking_does_not_use_up_an_announcement(follower, files):
    files.replace("memory/roof.md", "Nails\n")
    assert follower.is_behind()
    assert follower.is_behind()
    assert changed(follower) == ["memory/roof.md"]
    assert not follower.is_behind()


def test_a_follower_is_behind_when_the_list_of_changes_starts_afresh(follower, write):
    write(".changes", "")
    assert follower.is_behind()


def test_a_follower_is_behind_when_the_list_of_changes_is_deleted(follower, workspace):
    (workspace / ".changes").unlink()
    assert follower.is_behind()


def test_a_follower_is_behind_when_the_list_of_changes_cannot_be_read(follower, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", Mock(side_effect=PermissionError))
        assert follower.is_behind()


@posix_only
def test_a_follower_is_behind_when_the_list_of_changes_is_a_link_of_the_same_size(follower, workspace):
    changes = workspace / ".changes"
    target = "x" * changes.stat().st_size
    changes.rename(workspace / target)
    changes.symlink_to(target)
    assert follower.is_behind()


def test_asking_costs_one_stat(follower, monkeypatch):
    lstat = Mock(wraps=os.lstat)
    stat = Mock(wraps=os.stat)
    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", lstat)
        patch.setattr(os, "stat", stat)
        follower.is_behind()
    assert lstat.call_count + stat.call_count == 1
