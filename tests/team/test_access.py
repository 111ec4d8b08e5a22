import contextlib
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from session_memory import Memory, SessionMemoryError
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.run import consolidate
from session_memory.domain.access import Member
from session_memory.server.prompts import get_prompt
from session_memory.server.resources import read_resource
from session_memory.server.tools import call_tool
from tests.support import contents, text_of
from tests.team.cases import AMENDINGS, CASES, EVENTS, MEMBERS, SUCCESSORS, seen_by


def as_member(memory, name):
    return memory.acting_as(name and Member.of(name, *MEMBERS[name]))


@pytest.fixture
def ids(memory):
    return {
        name: as_member(memory, author).record("Context", name, scope=scope, project=project).id
        for name, (author, scope, project, _) in EVENTS.items()
    }


@pytest.mark.parametrize("member", MEMBERS)
def test_who_sees_what(memory, ids, member):
    assert set(contents(as_member(memory, member).query())) == seen_by(member)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_who_may_write_what(memory, ids, case):
    caller = as_member(memory, case.member)
    with contextlib.nullcontext() if case.allowed else pytest.raises(SessionMemoryError):
        if case.action == "forget":
            caller.forget(ids[case.target])
        else:
            caller.record("Context", "new", scope=case.scope, project=case.project, supersedes=ids.get(case.target))
    assert (set(contents(memory.query())) != set(EVENTS)) == case.allowed


@pytest.mark.parametrize("case", AMENDINGS, ids=str)
def test_who_may_amend_what(memory, ids, case):
    if case.successor in SUCCESSORS:
        author, scope, project = SUCCESSORS[case.successor]
        ids[case.successor] = as_member(memory, author).record("Context", "new", scope=scope, project=project).id
    if case.forgotten_by:
        as_member(memory, case.forgotten_by).forget(ids[case.target])
    if case.purged:
        memory.purge(ids[case.target])
    fields = {name: value or "*" for name, value in case.fields}
    restore = bool(case.forgotten_by or case.purged)

    caller = as_member(memory, case.member)
    with contextlib.nullcontext() if case.allowed else pytest.raises(SessionMemoryError):
        caller.update(ids[case.target], superseded_by=ids.get(case.successor), restore=restore, **fields)
    assert ("[Amendment]" in text_of(memory.workspace, "memories/*")) == case.allowed


def test_hidden_events_change_no_score_count_or_repeat(memory):
    bo = as_member(memory, "bo")
    bo.record("Context", "The launch is in May", session="s")
    before = bo.query("launch date"), bo.status()
    for text in ("The launch is in May", "The launch date is secret"):
        as_member(memory, "ada").record("Context", text, session="s")
    assert (bo.query("launch date"), bo.status()) == before


steps = st.tuples(
    st.sampled_from([None, *MEMBERS]),
    st.sampled_from(["record", "record", "correct", "forget", "digest", "turns", "topic", "consolidate"]),
    st.sampled_from(["user", "project", "org"]),
    st.sampled_from(["atlas", "beta"]),
    st.integers(0, 20),
)


def may_see(name, author, scope, project):
    """The rules, in their plainest form."""
    role, projects = MEMBERS[name]
    return {"org": True, "project": project in projects, "user": author == name or (not author and role == "admin")}[
        scope
    ]


def everything_told(caller, ids):
    calls = [
        *(("memory_query", {"query": "rule", "mode": mode}) for mode in ("auto", "keyword", "exact")),
        *(("memory_query", filters) for filters in ({"session": "s"}, {"asOf": "today"}, {"scope": "user"})),
        *((tool, {}) for tool in ("memory_getRecent", "memory_read", "memory_status")),
        ("session_getContext", {"project": "*", "query": "rule"}),
        ("memory_read", {"ids": ids, "topics": ["notes", "atlas", "beta", "general"]}),
        ("memory_record", {"category": "Context", "content": "The rule is"}),
        ("session_save", {"session": "s"}),
    ]
    asks = [(call_tool, *call) for call in calls]
    asks += [(read_resource, f"memory:/{name}") for name in ("recent", "sessions", "s", "days/today", "topics/notes")]
    asks += [(get_prompt, "summarize", {"session": "s"}), (get_prompt, "consolidate", {})]
    for ask, *arguments in [*asks, *((get_prompt, "expand", {"id": id}) for id in ids)]:
        try:
            yield ask(caller, *arguments).model_dump_json()
        except SessionMemoryError as error:
            yield str(error)


@settings(max_examples=40)
@given(st.lists(steps, min_size=6, max_size=16))
def test_no_reply_holds_what_the_rules_forbid(steps):
    with tempfile.TemporaryDirectory() as folder, Memory(folder, project="*", background=False) as memory:
        written, forgotten = {}, set()  # by id: the marking word, the author, the scope and the project
        for number, (name, action, scope, project, pick) in enumerate(steps):
            caller, word = as_member(memory, name), f"mark{number}x"
            target = list(written)[pick % len(written)] if written else None
            with contextlib.suppress(SessionMemoryError):
                if action in ("record", "correct"):
                    given = {"scope": scope, "project": project, "supersedes": target if action == "correct" else None}
                    event = caller.record("Decision", f"The rule is {word}", session="s", importance=9, **given)
                    written[event.id] = (word, name, scope, project)
                elif action == "turns":
                    event = caller.save_session(messages=[{"role": "user", "content": f"rule {word}"}], session="s")
                    written[event.id] = (word, name, "user", None)
                elif action == "forget":
                    forgotten.update(caller.forget(target))
                elif action == "digest":
                    caller.save_session(session="s", project=project)
                elif action == "topic" and (found := caller.read(target)):
                    text = found[0].content
                    caller.write_topic("notes", text, description=text[:99], cites=target, project=project)
                elif action == "consolidate":
                    consolidate(memory, Extractive())
        for name in MEMBERS:
            told = " ".join(everything_told(as_member(memory, name), list(written)))
            for id, (word, *audience) in written.items():
                assert (word in told) == (may_see(name, *audience) and id not in forgotten), (name, word)
