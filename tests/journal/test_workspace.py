"""The workspace's config."""

import pytest

from session_memory import InputError, Memory


@pytest.mark.parametrize("keys", [{"retentionDays": -1}, {"prune": "burn"}, {"categories": []}, {"filePerMachine": 1}])
def test_a_wrong_config_value_names_the_file_and_key(workspace, configure, keys):
    [key] = keys
    configure(**keys)
    with pytest.raises(InputError, match=f".memory-config.json: {key}"):
        Memory(workspace)
