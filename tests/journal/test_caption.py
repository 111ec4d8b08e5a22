"""What a rendered day file shows under an entry."""

import json
import re
import textwrap
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from session_memory import Memory
from session_memory.domain.event import new_id, without_text
from tests.support import contents, rescan, text_of


class Rendered(HTMLParser):
    """A file as a forge shows it: CommonMark with HTML, whose comments are hidden."""

    def __init__(self, text):
        super().__init__()
        self.text, self.links, self.tags = "", [], set()
        self.feed(MarkdownIt("commonmark").render(text))

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]


def rendered(memory, event):
    return Rendered((memory.workspace / event.source.partition(":")[0]).read_text(encoding="utf-8"))


def test_a_reader_sees_the_project_what_is_replaced_and_open_work(memory):
    old = memory.record("Decision", "Thursdays", project="shop", timestamp="2026-03-15T10:30:05")
    new = memory.record("Decision", "Mondays", supersedes=old.id, status="open", session="hidden")
    page = rendered(memory, new)
    assert f"project shop · recorded as open work · replaces {old.id} of 2026-03-15 10:30" in page.text
    assert page.links == ["2026-03-15.md#2026-03-15-103005"]
    assert not any(word in page.text for word in ("hidden", "shown", "--", "}"))


def test_an_amendment_and_a_retraction_link_to_their_event(memory):
    old = memory.record("Action", "Write it", status="open", timestamp="2026-03-15")
    new = memory.record("Action", "Wrote it")
    memory.update(old.id, status="done", superseded_by=new.id)
    memory.forget(old.id)
    text = rendered(memory, new).text
    assert f"changes {old.id} of 2026-03-15 · now see {new.id} of" in text
    assert f"forgets {old.id} of 2026-03-15\n" in text.replace(" \n", "\n")


@pytest.mark.parametrize("name", ['a"b', "a\\b", "--><img src=x>", "<!-- x", "R&D &amp; é", "} -->", "*a* [b](c)"])
def test_a_projects_name_stays_text(memory, name):
    event = memory.record("Action", "Did it", project=name)
    page = rendered(memory, event)
    assert page.text.split("Did it")[1].strip() == f"project {name}" and "img" not in page.tags
    assert (event.project, event.extra) == (name, {})


def test_the_caption_is_one_more_key_of_the_seal_and_adds_no_line(memory):
    """That is all which a version without captions asks of a file."""
    memory.record("Decision", "Mondays", project="shop", status="open")
    *_, heading, bullet, seal = text_of(memory.workspace, "memories/*").splitlines()
    assert heading.startswith("## ") and bullet == "- [Decision] Mondays"
    assert json.loads(re.fullmatch(r'<!-- (\{"id":.*\}) -->', seal)[1])["project"] == "shop"


def test_the_recent_file_has_no_captions(memory):
    memory.record("Decision", "Mondays", project="shop", status="open")
    assert "shown" not in text_of(memory.workspace, "RECENT_EVENTS.md")


def test_a_caption_that_comes_with_an_entry_is_dropped(memory):
    event = memory.record("Action", "Did it")
    other = replace(event, id=new_id(), extra={"shown": "--> <img src=x> <!--"})
    memory.merge([other])
    assert memory.read(other.id)[0].extra == {} and "img" not in text_of(memory.workspace)


def test_no_link_names_a_file_of_notes(write, memory):
    write("memory/zanzibar.md", "The client pays on Mondays\n")
    rescan(memory)
    old = memory.query("client")[0].event
    page = rendered(memory, memory.record("Decision", "Fridays", supersedes=old.id))
    assert f"replaces {old.id}" in page.text and page.links == []


def test_many_replaced_repeats_are_counted(memory):
    *_, last = [memory.record("Context", "The same") for _ in range(5)]
    assert "and 2 more" in rendered(memory, memory.record("Context", "Other", supersedes=last.id)).text


@pytest.mark.parametrize("width", [20, 40, 72])
def test_a_caption_that_an_editor_has_wrapped_becomes_no_note(memory, width):
    old = memory.record("Decision", "Thursdays", project="web shop")
    new = memory.record("Decision", "Mondays", supersedes=old.id, status="open")
    path = memory.workspace / new.source.partition(":")[0]

    def wrapped(seal):
        return textwrap.fill(seal[0], width, break_long_words=False, break_on_hyphens=False)

    path.write_text(re.sub("(?m)^<!--.*", wrapped, path.read_text(encoding="utf-8")), encoding="utf-8")
    rescan(memory)
    assert [(hit.event.id, hit.event.content) for hit in memory.query()] == [(new.id, "Mondays")]


@pytest.mark.parametrize("caption", ["with a link", "none", "escaped"])
def test_a_stub_is_filled_whatever_caption_it_has(memory, tmp_path, caption):
    old = memory.record("Decision", "Thursdays", project="shop")
    new = memory.record("Decision", "Mondays", supersedes=old.id)
    rewritten = {"with a link": lambda key: key[0], "none": "", "escaped": lambda key: key[0].replace(">", "\\u003e")}
    with Memory(tmp_path / "other", background=False) as other:
        other.merge([old])
        other.merge([without_text(new)])
        path = other.workspace / new.source.partition(":")[0]
        text = path.read_text(encoding="utf-8")
        assert "<a href" in text
        path.write_text(re.sub(',"shown":"[^"]*"', rewritten[caption], text), encoding="utf-8")
        rescan(other)
        other.merge([new])
        assert contents(other.recent(project="*")) == ["Mondays"]
