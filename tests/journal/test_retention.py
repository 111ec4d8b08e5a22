"""What happens to days that are older than `retentionDays`."""

from datetime import timedelta

import pytest
from freezegun import freeze_time

from session_memory import InputError
from tests.support import text_of, words


def test_old_days_move_when_the_day_changes_and_are_still_found(workspace, memory, configure, write):
    configure(retentionDays=2)
    write("pruned/2026-03-15.md", "Already here\n")
    with freeze_time("2026-03-15 10:00:00") as clock:
        event = memory.record("Action", "Tagged the release")
        clock.tick(timedelta(days=2))
        assert memory.prune() == []
        clock.tick(timedelta(days=1))
        assert [(hit.event.id, hit.event.source) for hit in memory.query("release")] == [
            (event.id, "pruned/2026-03-15.2.md:6")
        ]
    assert text_of(workspace, "pruned/2026-03-15.md") == "Already here\n"


def test_deleting_waits_for_the_command_and_refuses_old_writes(workspace, memory, configure):
    configure(retentionDays=2, prune="delete")
    with freeze_time("2026-03-15 10:00:00") as clock:
        memory.record("Action", "Tagged the release")
        clock.tick(timedelta(days=3))
        assert words(memory, "release") == ["Tagged the release"]
        assert memory.prune() == ["memories/2026-03-15.md"]
        assert "release" not in text_of(workspace)
        with pytest.raises(InputError, match="retentionDays"):
            memory.record("Action", "Too old", timestamp="2026-03-15")


def test_a_retraction_outlives_its_day_while_its_target_is_kept(memory, configure, write):
    configure(retentionDays=1, prune="delete")
    write("memory/notes.md", "The door code is on the fridge\n")
    with freeze_time("2026-03-15 10:00:00") as clock:
        memory.forget(memory.query("fridge")[0].event.id)
        clock.tick(timedelta(days=5))
        memory.prune()
        assert words(memory, "fridge") == []
