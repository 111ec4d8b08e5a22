"""What a call reads when there are many topics, and that what is kept of them never goes stale."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory import Memory
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.run import consolidate
from session_memory.domain import times
from session_memory.domain.access import Member
from session_memory.journal.entry import split_lines
from session_memory.journal.front_matter import split_front_matter
from session_memory.journal.reader import read_statements
from session_memory.journal.topics import Parts, TopicFile, long_term_entries
from session_memory.journal.workspace import Workspace
from tests.support import call, contents, rescan


@pytest.fixture
def reads(memory, write, monkeypatch):
    """Put 300 topics and 30 users' in the workspace, and count by path how often a view reads each from then on."""
    for number in range(300):
        write(f"topics/t{number}.md", f"Text {number}")
    for number in range(30):
        write(f"topics/members/user%3au{number}/diet.md", f"Diet {number}")
    rescan(memory)
    counts = Counter()
    read_text = Workspace.read_text

    def counting(workspace, name):
        if name.startswith("topics/"):
            counts[name] += 1
        return read_text(workspace, name)

    monkeypatch.setattr(Workspace, "read_text", counting)
    return counts


def test_one_topic_or_one_users_are_read_alone(memory, reads):
    assert contents(memory.topics("T7.md")) == ["Text 7"]
    assert memory.status()["topics"] == 300
    user = memory.for_user("u7")
    user.write_topic("home", "In Leeds")
    assert contents(user.topics()) == ["Diet 7", "In Leeds"] and "diet" in user.context().memory
    assert set(reads) == {"topics/t7.md", "topics/members/user%3au7/diet.md", "topics/members/user%3au7/home.md"}


def test_a_topic_is_read_again_only_once_it_has_changed(memory, reads):
    memory.context()
    assert len(reads) == 300
    reads.clear()
    memory.write_topic("t7", "New text", description="The seventh")
    call(memory, "memory_status")
    assert len(memory.topics()) == 300 and "t7.md): The seventh" in memory.context().memory
    assert set(reads) == {"topics/t7.md"}


def test_topics_that_are_edited_deleted_and_put_back_by_hand_are_followed(memory, write):
    path = write("topics/Release Notes.md", "First")
    assert contents(memory.topics("release-notes")) == ["First"]
    write("topics/Release Notes.md", "Second")
    assert contents(memory.topics()) == ["Second"]
    path.unlink()
    rescan(memory)
    assert (memory.topics(), memory.status()["topics"]) == ([], 0)
    write("topics/Release Notes.md", "Third")
    rescan(memory)
    assert contents(memory.topics()) == ["Third"]


def test_a_topic_without_text_is_found_from_a_saved_catalog(memory, workspace, write):
    write("topics/empty.md", "")
    memory.index()
    with Memory(workspace, background=False) as other:
        assert [topic.name for topic in other.topics()] == ["empty"]


def test_a_worked_out_description_follows_its_events_and_statements(memory):
    events = [memory.record("Decision", f"Ship on day {day}", tags="release", scope="org") for day in range(3)]
    consolidate(memory, Extractive())
    reader = memory.acting_as(Member.of("bo", "reader"))
    assert "3 decisions. Latest: Ship on day 2" in reader.overview()
    memory.forget(events[2].id)
    assert "2 decisions. Latest: Ship on day 1" in reader.overview()
    memory.update(events[2].id, restore=True)
    assert "3 decisions. Latest: Ship on day 2" in reader.overview()

    (path,) = memory.workspace.glob("topics/org/*.md")
    statements = long_term_entries(f"topics/org/{path.name}", path.read_text(encoding="utf-8"), times.now())
    memory.forget(statements[0].event.id)
    assert "2 decisions. Latest: Ship on day 2" in reader.overview()


def test_a_members_topic_never_goes_into_the_file_of_one_whose_name_differs_in_case(memory, write):
    theirs = write("topics/members/Ada/diet.md", "Hers")
    memory.acting_as(Member.of("ada", "developer")).write_topic("diet", "Mine")
    assert theirs.read_text(encoding="utf-8") == "Hers"


@given(st.text(st.sampled_from("ab \\\"'#:-[]{}&*!|>%@`\t\x7f\x85\xa0\u2028\ufeffé王😀"), max_size=12))
def test_our_own_front_matter_is_read_as_yaml_reads_it(description):
    text = TopicFile("topics/a.md", description, "shop", ("7k2m9x4qbd0e", "3f8h1n5rwc6a")).stored()
    values, body_start = split_front_matter(split_lines(text))
    file = TopicFile.parse("topics/a.md", text)
    assert file.description == " ".join(values.get("description", "").split())
    assert (bool(file.header), file.project) == (bool(body_start), values.get("project"))
    assert list(file.cites) == values.get("cites", [])


def test_a_persons_lines_in_memory_md_keep_their_ids_and_places_beside_a_long_list():
    listed = [f"- [t{number}](topics/t{number}.md): About {number}" for number in range(6)]
    ours = ["## General", "", *listed[:3], "", "## shop", "", *listed[3:]]
    text = Parts(["# Memory", "", "- Above"], ours, ["- Below", listed[0], listed[3], "", "More"]).stored()
    now = times.now()
    whole = read_statements("MEMORY.md", text, now)
    persons = [entry for entry in whole if not 4 <= entry.lines.start <= 16]
    assert len(persons) == 5 and long_term_entries("MEMORY.md", text, now) == persons
