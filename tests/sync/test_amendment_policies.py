"""What the hub itself makes of amendments, whichever program sends them."""

import contextlib
import json
import threading

import psycopg
import pytest

from session_memory.domain.access import Member
from session_memory.domain.event import new_id
from session_memory.sync import hubs
from tests.support import contents, eventually
from tests.sync.test_policies import insert, visible
from tests.team.cases import AMENDINGS, EVENTS, SUCCESSORS

ATLAS = {"scope": "project", "project": "atlas"}


@pytest.fixture
def known(sql):
    """The ids of the usual events, by name."""
    owner = sql(None)
    return {
        name: insert(owner, actor=author, scope=scope, project=project, content=name)
        for name, (author, scope, project, _) in EVENTS.items()
    }


def amend(database, actor, target, changes, **columns):
    details = {"category": "Amendment", "cites": [target], "extra": {"amends": {"counter": 1, **changes}}}
    return insert(database, **{"kind": "amendment", "actor": actor, "details": json.dumps(details), **ATLAS, **columns})


def refusal(*arguments, **columns):
    with pytest.raises(psycopg.errors.InsufficientPrivilege) as caught:
        amend(*arguments, **columns)
    return caught.value.diag.message_primary


def retract(database, actor, target, **columns):
    return insert(database, **{"kind": "retraction", "actor": actor, "retracts": [target], **ATLAS, **columns})


def test_who_may_amend_what(sql):
    owner = sql(None)
    databases = {name: sql(name) for name in {case.member for case in AMENDINGS}}
    outcomes = {}
    for case in AMENDINGS:
        author, scope, project, _ = EVENTS[case.target]
        audience = {"scope": scope, "project": project}
        target = insert(owner, actor=author, **audience)
        changes = dict(case.fields)
        if case.successor == case.target:
            changes["supersededBy"] = target
        elif case.successor:
            author, scope, project = SUCCESSORS[case.successor]
            changes["supersededBy"] = insert(owner, actor=author, scope=scope, project=project)
        if case.forgotten_by or case.purged:
            changes["undoes"] = [retract(owner, case.forgotten_by, target, purged=case.purged, **audience)]
        outcomes[case] = False
        with contextlib.suppress(psycopg.errors.InsufficientPrivilege):
            outcomes[case] = bool(amend(databases[case.member], case.member, target, changes, **audience))
    assert outcomes == {case: case.allowed for case in AMENDINGS}


def test_an_amendment_has_its_writers_name_and_its_targets_readers(sql, known):
    ada = sql("ada")
    assert "own name" in refusal(ada, "lead", known["shared"], {"tags": []})
    for audience in ({"scope": "user"}, {"scope": "org"}, {"project": "beta"}):
        assert "readers" in refusal(ada, "ada", known["shared"], {"tags": []}, **audience)
    assert "readers" in refusal(ada, "ada", known["private"], {"tags": []})
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        insert(ada, actor="ada", amends=known["legacy"], **ATLAS)

    retraction = retract(sql("root"), "root", known["private"], scope="user")
    amend(sql("root"), "root", known["private"], {"undoes": [retraction]}, scope="user", content="Restored")
    assert [name for name in ("ada", "bo", "root") if "Restored" in visible(sql(name))] == ["ada"]


def test_no_refusal_tells_a_hidden_id_from_an_unknown_one(sql, known):
    bo = sql("bo")
    own = insert(bo, actor="bo", **ATLAS)
    retraction = retract(sql("ada"), "ada", known["private"], scope="user")

    def refusals(id):
        found = [
            refusal(bo, "bo", id, {"tags": []}),
            refusal(bo, "bo", id, {"counter": 10**9}, scope="user"),
            refusal(bo, "bo", own, {"supersededBy": id}),
            refusal(bo, "bo", own, {"undoes": [id]}),
            refusal(sql("rea"), "rea", id, {"tags": []}),
            refusal(sql("root"), "root", id, {"tags": []}, scope="user"),
        ]
        return [message.replace(id, "ID") for message in found]

    assert refusals(known["private"]) == refusals(retraction) == refusals(new_id())


def test_a_spelling_that_a_client_would_read_otherwise_is_refused(sql, known):
    bo = sql("bo")
    own = insert(bo, actor="bo", **ATLAS)
    shared = known["shared"]
    changes = {"counter": 1, "importance": 1}
    for kind in (" amendment", "amendment\n", "\u2003amendment\x1f"):
        assert "well-formed" in refusal(bo, "bo", shared, changes, kind=kind)
    for details in (
        *({"cites": cites} for cites in (shared, [f" {shared},"], [own, shared], [[own]], {shared: 1}, [], None)),
        {"extra": [["amends", changes]]},
        {"supersedes": [shared]},
        *({"extra": {"amends": changes | {"counter": odd}}} for odd in (-1, 1.5, "1", None, 10**30)),
        *({"extra": {"amends": changes | {"supersededBy": odd}}} for odd in (f"{shared}\n", [shared], None)),
        *({"extra": {"amends": changes | {"undoes": odd}}} for odd in (shared, [7], [[shared]], None)),
    ):
        whole = {"cites": [own], "extra": {"amends": changes}} | details
        assert "well-formed" in refusal(bo, "bo", own, {}, details=json.dumps(whole)), details
    for project in ("beta", "", None, ["atlas"]):
        assert "moved" in refusal(bo, "bo", own, {"project": project})
    assert "counter" in refusal(bo, "bo", own, {"counter": 10**17})
    assert amend(bo, "bo", own, {"project": "atlas", "ofALaterRelease": 1})


def test_a_former_admin_no_longer_amends_what_they_told_everyone(sql, known, urls):
    hubs.admin(urls[None]).add_member(Member.of("root", "developer"))
    assert "only an admin" in refusal(sql("root"), "root", known["notice"], {"tags": []}, scope="org")


def test_a_purge_blanks_amendments_also_of_what_rests_on_the_event_and_also_later_ones(sql, known):
    ada = sql("ada")
    derived = insert(ada, actor="ada", details=json.dumps({"cites": [known["shared"]]}), **ATLAS)
    for target in (known["shared"], derived):
        amend(ada, "ada", target, {"cues": ["quokka"]}, content="quokka")
    retract(ada, "ada", known["shared"], purged=True)
    amend(ada, "ada", known["shared"], {"cues": ["quokka"]}, content="quokka")
    assert "quokka" not in str(sql(None).execute("SELECT * FROM session_memory.entries").fetchall())


def test_a_purge_blanks_an_amendment_that_commits_while_it_runs(sql, known):
    ada, owner = sql("ada"), sql(None)
    purge = threading.Thread(target=retract, args=(sql("lead"), "lead", known["shared"]), kwargs={"purged": True})
    with ada.transaction():
        amend(ada, "ada", known["shared"], {"cues": ["quokka"]}, content="quokka")
        purge.start()
        eventually(lambda: owner.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
    purge.join()
    assert visible(owner).isdisjoint({"quokka", "shared"})


def test_a_released_clients_marker_for_an_amendment_needs_the_right_to_purge_its_target(sql, known):
    amendment = amend(sql("lead"), "lead", known["shared"], {"tags": []})
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        retract(sql("bo"), "bo", amendment, purged=True)
    assert retract(sql("ada"), "ada", amendment, purged=True)


def test_only_its_author_fills_a_stub_and_only_once(sql):
    stub = insert(sql("ada"), actor="ada", content="Forgotten", **ATLAS)
    statement = "SELECT session_memory.fill_stub(%s, %s, '{}')"
    tries = [("bo", "Bo's"), ("lead", "Lead's"), ("ada", "First"), ("ada", "Second")]
    filled = [text for name, text in tries if sql(name).execute(statement, [stub, text]).fetchone()[0]]
    assert filled == ["First"] and "First" in visible(sql("bo"))


def test_knowing_a_private_id_does_not_let_one_amend_it(sql, machine):
    ada, bo = machine("ada"), sql("bo")
    private = ada.record("Context", "Only mine")
    insert(bo, id=private.id, actor="bo", **ATLAS)
    own = insert(bo, actor="bo", content="Bo's", **ATLAS)
    amend(bo, "bo", private.id, {"supersededBy": own, "tags": ["forged"]})
    amend(bo, "bo", own, {"supersededBy": private.id})
    assert ada.sync().unreadable == 2
    assert ada.read(private.id) == [private] and {"Only mine", "Bo's"} <= set(contents(ada.query()))
