"""Open work, and likely stale pairs."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.looking import follow, notice, press, texts, unfold
from tests.support import contents


def test_a_tick_finishes_open_work_and_can_be_undone(page, url, memory):
    memory.record("Action", "Write the runbook", status="open", importance=8, timestamp="400d")
    memory.record("Action", "Order labels", status="open")
    memory.record("Action", "No task")
    page.goto(url)
    follow(page, "Open work")
    expect(texts(page)).to_have_text(["Write the runbook", "Order labels"])
    press(page, "Mark as done: Write the runbook")
    expect(notice(page)).to_contain_text("Done.")
    assert contents(memory.context().open) == ["Order labels"]
    press(page, "Undo")
    expect(notice(page)).to_contain_text("open again")
    press(page, "Mark as done: Order labels")
    unfold(page, "Work that is done")
    press(page, "Open again: Order labels")
    expect(notice(page)).to_contain_text("open again")
    assert len(memory.context().open) == 2


@pytest.fixture
def pair(memory):
    memory.record("Context", "The kiln needs a new shelf", timestamp="3d")
    text = "Nightly database snapshots are copied to cold storage and kept for {}"
    older = memory.record("Decision", text.format("a week"), timestamp="2d")
    return older, memory.record("Decision", text.format("a year"))


def test_a_stale_pair_is_linked_in_one_click_and_can_be_unlinked(page, url, memory, pair):
    older, newer = pair
    page.goto(url)
    follow(page, "Stale pairs")
    expect(texts(page)).to_have_text([older.content, newer.content])
    press(page, "Link")
    expect(notice(page)).to_contain_text("Linked.")
    expect(texts(page)).to_have_count(0)
    assert memory.read(older.id)[0].superseded_by == newer.id
    press(page, "Undo")
    expect(notice(page)).to_contain_text("current again")
    assert memory.read(older.id)[0].superseded_by is None


def test_a_pair_that_was_settled_meanwhile_is_not_linked(browser, url, memory, pair):
    older, _ = pair
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{url}stale")
    correction = memory.record("Decision", "Snapshots are off", supersedes=older.id)
    press(page, "Link")
    expect(notice(page)).to_contain_text("Nothing was linked")
    assert memory.read(older.id)[0].superseded_by == correction.id
