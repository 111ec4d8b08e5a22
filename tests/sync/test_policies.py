"""A member with psql."""

import contextlib
from datetime import UTC, datetime

import psycopg
import pytest

from session_memory.domain.event import new_id
from session_memory.sync import hubs
from tests.support import contents
from tests.team.cases import CASES, EVENTS, MEMBERS, seen_by

REFUSED = (psycopg.errors.InsufficientPrivilege, psycopg.IntegrityError)


def insert(database, **values):
    values = {"id": new_id(), "at": datetime.now(UTC), "content": "new", **values}
    statement = f"INSERT INTO session_memory.entries ({', '.join(values)}) VALUES ({', '.join(['%s'] * len(values))})"
    database.execute(statement, list(values.values()))
    return values["id"]


def visible(database):
    return {content for (content,) in database.execute("SELECT content FROM session_memory.entries")}


@pytest.fixture
def ids(sql):
    return {
        name: insert(sql(author), actor=author, scope=scope, project=project, content=name)
        for name, (author, scope, project, _) in EVENTS.items()
    }


def test_who_sees_what(sql, ids):
    assert {name: visible(sql(name)) for name in MEMBERS} == {name: seen_by(name) for name in MEMBERS}


def test_who_may_write_what(sql, ids):
    databases, outcomes = {name: sql(name) for name in MEMBERS}, {}
    for case in CASES:
        _, scope, project, _ = EVENTS.get(case.target, [None] * 4)
        target = [ids[case.target]] if case.target else []
        links = {"kind": "retraction", "retracts": target} if case.action == "forget" else {"supersedes": target}
        audience = {"scope": case.scope or scope, "project": case.project or project}
        outcomes[case] = False
        with (
            contextlib.suppress(psycopg.errors.InsufficientPrivilege),
            databases[case.member].transaction(force_rollback=True),
        ):
            outcomes[case] = bool(insert(databases[case.member], actor=case.member, **audience, **links))
    assert outcomes == {case: case.allowed for case in CASES}


def test_nothing_else_is_open(sql, ids, urls):
    bo = sql("bo")
    own = insert(bo, actor="bo", scope="project", project="atlas")
    before = visible(sql(None))
    statements = [
        *(f"SELECT * FROM session_memory.{table}" for table in ("members", "tokens", "hub")),
        *(f"DELETE FROM session_memory.{table}" for table in ("entries", "members", "me", "my_ids")),
        "UPDATE session_memory.entries SET content = ''",
        "UPDATE session_memory.me SET role = 'admin'",
        "TRUNCATE session_memory.entries",
        "INSERT INTO session_memory.tokens VALUES ('h', 'x', 'admin', '{}')",
        "ALTER TABLE session_memory.entries DISABLE ROW LEVEL SECURITY",
        "CREATE TABLE session_memory.more ()",
        "SET ROLE owner",
        f"SET ROLE {psycopg.conninfo.conninfo_to_dict(urls['ada'])['user']}",
        "SET row_security = off; SELECT * FROM session_memory.entries",
    ]
    for statement in statements:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            bo.execute(statement)
    retraction, shared = {"kind": "retraction", "retracts": [own]}, [ids["shared"]]
    for forged in (
        {"actor": "ada"},
        {"actor": None},
        {"scope": "user", "reader": "ada"},
        {"id": ids["shared"]},
        {"at": "infinity"},
        {"retracts": shared},
        {"supersedes": [new_id()]},
        retraction | {"retracts": shared, "purged": True},
        retraction | {"supersedes": shared, "purged": True},
        retraction | {"scope": "org"},
    ):
        with pytest.raises(REFUSED):
            insert(bo, **{"actor": "bo", "scope": "project", "project": "atlas"} | forged)
    assert visible(sql(None)) == before >= {*EVENTS, "new"}


def test_a_removed_member_gets_nothing_even_on_an_open_connection(sql, ids, urls, cluster):
    sql(None).execute("DELETE FROM session_memory.members WHERE name = 'rea'")
    assert visible(sql("rea")) == set()
    bo = sql("bo")
    hubs.admin(urls[None]).remove_member("bo")
    for attempt in (lambda: visible(bo), lambda: sql("bo")):
        with pytest.raises(psycopg.OperationalError):
            attempt()


def test_forged_details_change_nothing_and_block_nothing(sql, machine, ids):
    bo = {"actor": "bo", "scope": "project", "project": "atlas"}
    forged = f'{{"actor": "root", "supersedes": ["{ids["shared"]}"], "extra": {{"retracts": ["{ids["shared"]}"]}}}}'
    id = insert(sql("bo"), details=forged, **bo)
    for details in (
        '{"category": "]\\n## x"}',
        '{"tags": 7}',
        '{"extra": []}',
        '{"importance": "x"}',
        '{"session": []}',
    ):
        insert(sql("bo"), details=details, content="odd", **bo)
    (lead := machine("lead")).sync()
    assert {"shared", "new"} <= set(contents(lead.query())) and lead.read(id)[0].actor == "bo"


def test_knowing_a_private_id_does_not_let_one_erase_it(sql, machine):
    private = (ada := machine("ada")).record("Context", "Only mine")
    bo = {"actor": "bo", "scope": "project", "project": "atlas"}
    insert(sql("bo"), id=private.id, **bo)
    insert(sql("bo"), kind="retraction", retracts=[private.id], purged=True, **bo)
    ada.sync()
    assert contents(ada.read(private.id)) == ["Only mine"]
