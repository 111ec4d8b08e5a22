"""The ids of hand-typed events, which stored entries name."""

from tests.journal.foreign.logs import events


def test_id_is_pinned_because_stored_retractions_name_it():
    assert events("## 2025-06-12 08:15\n- [Action] Sawed")[0].id == "875pasqm2naq"


def test_id_survives_pruning_another_zone_and_lines_added_around_it(set_zone):
    entry = "## 2025-06-12 08:15\n- [Action] Sawed\n"
    [before] = events(entry)
    set_zone("Asia/Tokyo")
    for name in ("pruned/2025-06-12.2.md", "RECENT_EVENTS.md"):
        assert events(f"## 2025-06-12 07:00\nWoke\n\n{entry}- [Action] Sanded\n", name)[1].id == before.id


def test_equal_texts_have_different_ids():
    found = [*events("- Tea\n- Tea"), *events("- Tea", "memory/a.md"), *events("- Tea", "memory/b.md")]
    assert len({event.id for event in found}) == 4
