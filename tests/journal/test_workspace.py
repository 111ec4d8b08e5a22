"""The workspace's config."""

import pytest

from session_memory import InputError, Memory


@pytest.mark.parametrize("keys", [{"retentionDays": -1}, {"prune": "burn"}, {"categories": []}, {"filePerMachine": 1}])
def test_a_wrong_config_value_names_the_file_and_key(workspace, configure, keys):
    [key] = keys
    configure(**keys)
    with pytest.raises(InputError, match=f".memory-config.json: {key}"):
        Memory(workspace)


def test_a_category_or_tag_is_known_however_its_accent_was_saved(configure, workspace):
    configure(categories=["Ide\N{COMBINING ACUTE ACCENT}e"])
    with Memory(workspace, background=False) as memory:
        event = memory.record("idée", "Buy oak", tags="che\N{COMBINING CIRCUMFLEX ACCENT}ne")
        assert [hit.event.id for hit in memory.query("oak", categories="idée", tags="chêne")] == [event.id]
