"""The frozen hub of the first release, before and after `hub init` has taught it amendments."""

import json

import pytest

from session_memory.domain.amendment import Amendment
from session_memory.domain.event import Event
from session_memory.domain.times import now
from session_memory.sync import hubs
from session_memory.sync.exchange import Exchange
from tests.support import contents, holders
from tests.sync.test_amendment_policies import ATLAS, amend
from tests.sync.test_policies import visible
from tests.sync.test_stored_hub import IDS, old_urls  # noqa: F401


@pytest.fixture
def urls(request):
    return request.getfixturevalue("old_urls")


def test_amendments_wait_for_the_migration_and_then_go_on_the_open_connection(urls, machine, sql):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("Tabs", cues=["indentation"])
    ada.forget(event.id)
    ada.update(event.id, restore=True, importance=9)
    with hubs.connect(urls["ada"], ada.workspace) as remote:
        exchange = Exchange(ada, remote)
        before = exchange.run()
        bo.sync()
        assert (before.pushed, before.refused) == (1, {}) and "hub init" in before.notice
        assert [(each.cues, each.importance) for each in bo.read(event.id)] == [(("indentation",), 5)]

        for _ in range(2):
            hubs.admin(urls[None]).init()
        after = exchange.run()
    bo.sync()
    assert (after.pushed, after.notice) == (2, None) and bo.read(event.id)[0].importance == 9
    assert sql("bo").execute("SELECT version FROM session_memory.hub").fetchall() == [(1,)]


def test_sync_and_status_ask_for_hub_init_until_it_was_run(urls, run):
    def told():
        return ["hub init" in run(command, SESSION_MEMORY_HUB=urls["ada"]).stdout for command in ("sync", "status")]

    assert told() == [True, True]
    assert "hub init" in json.loads(run("sync", "--json", SESSION_MEMORY_HUB=urls["ada"]).stdout)["notice"]
    run("hub", "init", SESSION_MEMORY_HUB=urls[None])
    assert told() == [False, False]


@pytest.mark.parametrize("kind", ["amendment", " amendment\u2003"])
def test_an_amendment_that_nobody_checked_never_counts(urls, machine, sql, kind):
    target, changes = IDS["correction"], {"tags": ["forged"]}
    id = amend(sql("bo"), "bo", target, changes, kind=kind, content="It is forged")
    early, upgraded = machine("ada"), machine("lead")
    as_a_released_client_kept_it = {"kind": "amendment", "actor": "bo", "cites": (target,), **ATLAS}
    extra = Amendment(target, 1, changes).stored()
    upgraded.merge([Event(id, now(), "Amendment", "It is forged", extra=extra, **as_a_released_client_kept_it)])
    early.sync()
    hubs.admin(urls[None]).init()

    for each in (early, upgraded, machine("bo")):
        assert each.sync().refused == {}
        assert contents(each.read(target)) and holders(each.workspace, "forged") == []
    assert "It is forged" not in visible(sql(None))
