import sys
from pathlib import Path

import pytest

from session_memory.system.settings import config_folder
from session_memory.team.tokens import FileTokens


@pytest.mark.skipif(sys.platform == "win32", reason="the path would gain a drive letter")
def test_token_file_keeps_its_released_name():
    # Under another name, an upgraded server would find no tokens and refuse every member.
    tokens = FileTokens(Path("/session-memory/team"))
    assert tokens.path == config_folder() / "tokens" / "02a8b13d9f1a2e42.json"
