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
    expect(notice(page)).to_contain_text("opened again")
    press(page, "Mark as done: Order labels")
    unfold(page, "Work that is done")
    press(page, "Open again: Order labels")
    expect(notice(page)).to_contain_text("opened again")
    assert len(memory.context().open) == 2


def test_a_tick_keeps_the_place_in_the_list_and_a_double_click_finishes_one_task(page, url, memory):
    memory.record_many([{"category": "Action", "content": f"Task {n}", "status": "open"} for n in range(30)])
    page.goto(f"{url}open")
    press(page, "Mark as done: Task 9")
    expect(notice(page)).to_be_in_viewport()
    expect(page.get_by_text("Task 8", exact=True)).to_be_in_viewport()
    page.get_by_role("button", name="Mark as done: Task 8").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Mark as done: Task 7")
    expect(page.locator("#done .text")).to_have_text(["Task 9", "Task 7"])


@pytest.fixture
def pair(memory):
    memory.record("Context", "The kiln needs a new shelf", timestamp="3d")
    text = "Nightly database snapshots are copied to cold storage and kept for {}"
    older = memory.record("Decision", text.format("a week"), timestamp="2d")
    return older, memory.record("Decision", text.format("a year"))


def test_a_stale_pair_is_linked_in_one_click_and_can_be_unlinked(page, url, memory, pair):
    older, newer = pair
    repeat = memory.record("Decision", older.content, timestamp="3d")
    page.goto(url)
    follow(page, "Stale pairs")
    expect(texts(page)).to_have_text([older.content, newer.content])
    press(page, "Link")
    expect(notice(page)).to_contain_text("Linked.")
    expect(texts(page)).to_have_count(0)
    assert [each.superseded_by for each in memory.read([older.id, repeat.id])] == [newer.id] * 2
    press(page, "Undo")
    expect(notice(page)).to_contain_text("current again")
    assert [each.superseded_by for each in memory.read([older.id, repeat.id])] == [None] * 2


def test_a_pair_that_was_settled_meanwhile_is_not_linked(browser, url, memory, pair):
    older, _ = pair
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{url}stale")
    correction = memory.record("Decision", "Snapshots are off", supersedes=older.id)
    press(page, "Link")
    expect(notice(page)).to_contain_text("Nothing was linked")
    assert memory.read(older.id)[0].superseded_by == correction.id
