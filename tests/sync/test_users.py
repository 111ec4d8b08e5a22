"""An application's users stay on their machine."""

import pytest

from tests.support import contents, text_of


@pytest.mark.parametrize("member", [None, "ada"])
def test_nothing_of_a_user_reaches_the_hub(machine, hub, monkeypatch, member):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    here, there = machine(member), machine(member)
    here.record("User", "The owner's own")
    user = here.for_user("ada")
    old = user.record("User", "Lives in zanzibar")
    new = user.record("User", "Left zanzibar", supersedes=old.id)
    user.save_session("Spoke of zanzibar", messages=[{"role": "user", "content": "Back in zanzibar"}])
    user.forget(user.record("User", "Hates zanzibar").id, reason="Loves zanzibar")
    here.update(old.id, cues="zanzibar")
    here.forget(user.record("User", "Swore").id, reason="Was rude in zanzibar")
    here.purge(new.id)

    first = here.sync()
    here.erase_user("ada")
    second = here.sync()
    assert (first.pushed, first.refused, second.pushed, second.refused) == (1, {}, 0, {})
    assert hub.contents() == {"The owner's own"} and "zanzibar" not in hub.everything()
    there.sync()
    assert contents(there.query()) == ["The owner's own"] and "zanzibar" not in text_of(there.workspace)


def test_a_user_sees_what_the_hub_brings_for_everyone_and_no_more(machine):
    here, there = machine("ada"), machine(None)
    there.record("Context", "For all", scope="org")
    there.share("For the project")
    there.sync()
    here.sync()
    assert len(here.query()) == 2 and contents(here.for_user("ada").query()) == ["For all"]
