"""Citing an id tells a member nothing about the events that are hidden from them."""

import pytest

from session_memory import Event
from tests.support import contents, words
from tests.team.test_access import as_member


def told_after_citing(member, id):
    """All that a member is told of texts of theirs that cite an id, with the id itself made alike."""
    text = f"- Some guesswork [{id}]"
    summary = member.save_session(text, session=id)
    told = [summary, member.write_topic("guess", text, description=text)]
    told += [member.record("Context", f"{text} again", supersedes=summary.id), member.context().last_session]
    told += [*member.topics("guess"), *member.query("guesswork", session=id)]
    return str([*contents(told), member.overview()]).replace(id, "ID")


@pytest.mark.parametrize("fate", ["kept", "corrected", "forgotten", "purged"])
@pytest.mark.parametrize(("author", "scope"), [("ada", "user"), (None, "user"), (None, "project")])
def test_citing_an_id_does_not_tell_whether_it_exists(memory, author, scope, fate):
    writer, bo = as_member(memory, author), as_member(memory, "bo")
    event = writer.record("Context", "Looking for another job", scope=scope, project="secret")
    if fate == "corrected":
        writer.record("Context", "Staying", supersedes=event.id)
    elif fate != "kept":
        (memory.forget if fate == "forgotten" else memory.purge)(event.id)
    told = told_after_citing(bo, event.id)
    assert told == told_after_citing(bo, "7k2m9x4qbd0e") and "guesswork" in told


def test_a_members_citation_of_what_they_see_still_binds(memory):
    bo = as_member(memory, "bo")
    event = bo.record("Context", "Mine")
    topic = bo.write_topic("notes", f"- Both [{event.id}, 7k2m9x4qbd0e]\n- Neither")
    assert topic.content == f"- Both [{event.id}] \\[7k2m9x4qbd0e\\]\n- Neither"
    bo.forget(event.id)
    assert contents(bo.topics()) == [bo.write_topic("notes", topic.content).content] == ["- Neither"]


def test_a_summary_from_elsewhere_cannot_probe_for_a_private_event(memory):
    private = as_member(memory, "ada").record("Context", "Looking for another job")
    text = f"- Some guesswork [{private.id}]"
    summary = Event("3fa9c1d27b4e", private.timestamp, "Summary", text, kind="summary", actor="bo", cites=(private.id,))
    memory.merge([summary])
    assert words(as_member(memory, "bo"), "guesswork") == [text]
