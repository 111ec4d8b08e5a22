"""tests/hub1 is frozen: every later release must take it up with `hub init`, and lose nothing of it.

The first release made it, and gave the answers in expected.json.
"""

import json

import psycopg
import pytest

from session_memory.domain.access import Member
from session_memory.domain.event import Event
from session_memory.domain.times import now
from session_memory.sync import hubs
from tests.support import ROOT, contents, holders

# pytest runs the imported tests here again, on this module's hub.
from tests.sync.test_amendment_policies import test_who_may_amend_what  # noqa: F401
from tests.sync.test_policies import ids, test_nothing_else_is_open, test_who_may_write_what, visible  # noqa: F401
from tests.team.cases import MEMBERS

FROZEN = ROOT / "tests/hub1"
EXPECTED = json.loads((FROZEN / "expected.json").read_text(encoding="utf-8"))
IDS = EXPECTED["ids"]


@pytest.fixture
def urls(old_urls):
    """The restored hub, in place of the new one that `sql` and `machine` otherwise use."""
    hubs.admin(old_urls[None]).init()
    return old_urls


@pytest.fixture
def old_urls(cluster, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    logins = ", ".join(login.partition(":")[0] for login in EXPECTED["logins"].values())
    cluster.execute(f"DROP ROLE IF EXISTS {logins}")
    cluster.execute((FROZEN / "logins.sql").read_bytes())
    owner = cluster.new_database()
    with psycopg.connect(owner, client_encoding="utf8") as database:
        database.execute((FROZEN / "dump.sql").read_bytes())
    return {None: owner} | {name: owner.replace("owner:ownerpass", login) for name, login in EXPECTED["logins"].items()}


def test_each_member_pulls_what_they_did_and_every_event_is_whole(urls, machine):
    found = {}
    for name, seen in EXPECTED["sees"].items():
        memory = machine(name)
        assert memory.sync().unreadable == 0 and sorted(contents(memory.query())) == seen
        again = memory.sync()
        assert (again.pushed, again.pulled, again.refused) == (0, 0, {})
        found |= {event.id: event for event in memory.read(list(IDS.values()))}
    assert found.keys() == EXPECTED["events"].keys()
    for id, fields in EXPECTED["events"].items():
        assert json.loads(json.dumps({name: getattr(found[id], name) for name in fields}, default=str)) == fields


def test_the_database_itself_still_hides_what_it_hid(sql):
    assert visible(sql("cy")) == {"The office is shut on Friday"}
    for text, readers in {"Ada's own note": {"ada"}, "Deploy on Tuesdays": {"ada", "bo", "rea", "lead"}}.items():
        assert {name for name in MEMBERS if text in visible(sql(name))} == readers


def test_old_entries_can_be_corrected_forgotten_and_purged(machine, sql, tmp_path):
    ada, bo = machine("ada"), machine("bo")
    ada.sync()
    bo.sync()
    ada.share("Deploy on Mondays", supersedes=IDS["correction"])
    ada.forget(IDS["private"])
    ada.purge(IDS["corrected"])
    assert ada.sync().refused == bo.sync().refused == {}
    assert sorted(contents(bo.query())) == ["Bo prefers tabs", "Deploy on Mondays", "The office is shut on Friday"]
    assert "Deploy on Thursdays" not in visible(sql(None)) and holders(tmp_path, "Deploy on Thursdays") == []


def test_a_machine_that_missed_the_purge_erases_the_text_and_does_not_send_it(machine, sql):
    bo = machine("bo")
    text = "The client is zanzibarquartz"
    bo.merge([Event(IDS["purged"], now(), "Context", text, actor="ada", scope="project", project="atlas")])
    assert holders(bo.workspace, text)
    assert bo.sync().pushed == 0 and holders(bo.workspace, text) == [] and text not in visible(sql(None))


def test_tokens_and_members_urls_stay_valid(urls):
    admin = hubs.admin(urls[None])
    tokens = admin.tokens()
    for name, token in EXPECTED["tokens"].items():
        assert tokens.verify(token) == Member.of(name, *MEMBERS[name])
    assert tokens.verify(EXPECTED["revoked"]) is None
    assert admin.add_member(Member.of("ada", *MEMBERS["ada"])).access == urls["ada"]


def test_a_purge_leaves_another_members_own_words_on_every_machine(machine, sql):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("The cluster restarts on Sundays", timestamp="1h")
    ada.sync()
    for member, verb in ((ada, "say"), (bo, "hear")):
        member.save_session(f"{event.content}, I {verb}.", project="atlas")
        member.sync()
    ada.purge(event.id)
    ada.sync()
    bo.sync()
    assert {"[purged], I say.", f"{event.content}, I hear."} <= visible(sql(None))
    assert contents(bo.query("cluster")) == [f"{event.content}, I hear."]
