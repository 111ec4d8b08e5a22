"""How a user's name is spelt in the journal. Stored workspaces rely on it, so these values never change."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory import InputError
from session_memory.domain import arguments
from session_memory.domain.access import Audience, Member
from session_memory.domain.users import user_actor
from session_memory.journal.topics import locate, topic_path


@pytest.mark.parametrize(
    ("name", "actor"),
    [
        ("Ada.L+shop@example.invalid", "user:Ada.L+shop@example.invalid"),
        ("auth0|42", "user:auth0|42"),
        ("王", "user:王"),
        (" a\n", "user:%20a%0a"),
        ("../-->%~", "user:..%2f--%3e%25%7e"),
        ("\ud800\u202e", "user:%ed%a0%80%e2%80%ae"),
        ("a" * 80, "user:" + "a" * 80),
        # The published test vector of SHA-256
        ("a" * 1_000_000, "user:~cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"),
    ],
    ids=range(8),
)
def test_a_name_is_spelt_as_format_1_says(name, actor):
    assert user_actor(name) == actor


@given(st.text(st.characters(), min_size=1, max_size=120))
def test_any_name_gives_an_actor_that_an_import_a_disk_and_a_team_can_live_with(name):
    actor = user_actor(name)
    assert arguments.label("actor", actor) == actor
    path = topic_path(Audience("user", actor), "diet")
    assert locate(path) == (Audience("user", actor), "diet")
    assert path.count("/") == 3 and max(map(len, path.split("/"))) <= 255 and path == path.lower()
    with pytest.raises(InputError):
        Member.of(actor, "developer")


def test_every_kind_of_white_space_is_escaped():
    spaces = "".join(filter(str.isspace, map(chr, range(0x110000))))
    assert all(user_actor(space).isascii() and space not in user_actor(space) for space in spaces)
