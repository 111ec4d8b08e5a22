"""Correcting, editing, forgetting and restoring."""

import httpx2
import pytest
from playwright.sync_api import expect

from tests.dashboard.looking import follow, notice, press, texts, unfold
from tests.support import contents, text_of


def type_correction(page, url, event, text):
    page.goto(f"{url}event/{event.id}")
    unfold(page, "Correct")
    page.get_by_label("What is true now").fill(text)


def forget(page, url, event, choice="Forget this event"):
    page.goto(f"{url}event/{event.id}")
    unfold(page, "Forget")
    press(page, choice)


@pytest.fixture
def old(memory):
    return memory.record("Decision", "Deploy on Thursdays")


def test_a_forget_can_be_undone_at_once(page, url, memory, old):
    forget(page, url, old)
    expect(notice(page)).to_contain_text("Forgotten.")
    assert memory.recent() == []
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Restored.")
    assert memory.recent() == [old]


def test_the_forgotten_are_listed_without_the_purged_and_come_back_as_they_were(page, url, memory, old):
    new = memory.record("Decision", "Deploy on Mondays", supersedes=old.id)
    memory.forget(old.id, reason="A slip")
    secret = memory.record("Context", "A secret")
    memory.forget(secret.id)
    memory.purge(secret.id)
    page.goto(url)
    follow(page, "Forgotten")
    expect(texts(page)).to_have_text(["Deploy on Thursdays"])
    expect(page.locator(".restore")).to_contain_text("A slip")
    press(page, "Restore")
    expect(page.locator("#corrections .text")).to_have_count(2)
    assert memory.recent() == [new]


def test_restoring_what_was_purged_meanwhile_says_so(page, url, memory, old):
    forget(page, url, old)
    expect(notice(page)).to_be_visible()
    memory.purge(old.id)
    press(page, "Undo")
    expect(page.locator("main")).to_contain_text("it was purged")


def test_a_correction_that_is_sent_twice_is_saved_once(browser, page, url, memory, old):
    tabs = [page, browser.new_page()]
    for tab in tabs:
        type_correction(tab, url, old, "Deploy on\nMondays")
    for tab, said in zip(tabs, ("Corrected.", "saved already"), strict=True):
        press(tab, "Save")
        expect(notice(tab)).to_contain_text(said)
    assert contents(memory.recent()) == ["Deploy on\nMondays"]


def test_a_correction_from_a_second_tab_keeps_its_text_and_shows_the_first(browser, page, url, memory, old):
    other = browser.new_page()
    type_correction(page, url, old, "Deploy on Mondays")
    type_correction(other, url, old, "Deploy on Fridays")
    press(page, "Save")
    expect(other.get_by_text("Agents no longer recall this.")).to_be_visible()
    press(other, "Save")
    expect(other.get_by_role("alert")).to_contain_text("corrected in the meantime")
    expect(other.locator("article .text")).to_have_text("Deploy on Mondays")
    expect(other.get_by_label("What is true now")).to_have_value("Deploy on Fridays")
    assert contents(memory.recent()) == ["Deploy on Mondays"]
    press(other, "Save")
    expect(notice(other)).to_contain_text("Corrected.")
    assert contents(memory.recent()) == ["Deploy on Fridays"]


def test_a_correction_of_what_was_forgotten_meanwhile_hands_the_text_back(page, url, memory, old):
    type_correction(page, url, old, "Deploy on Mondays")
    memory.forget(old.id)
    press(page, "Save")
    expect(page.get_by_label("What you typed")).to_have_value("Deploy on Mondays")
    assert memory.recent() == []


def test_corrected_work_stays_open_and_keeps_its_cues(page, url, memory):
    old = memory.record("Action", "Wirte the runbook", status="open", cues="rollback steps")
    type_correction(page, url, old, "Write the runbook")
    press(page, "Save")
    expect(notice(page)).to_be_visible()
    assert [(each.content, each.cues) for each in memory.context().open] == [("Write the runbook", old.cues)]


def test_a_double_click_sends_a_form_once(page, url, old):
    type_correction(page, url, old, "Deploy on Mondays")
    page.locator("form[action$=correct]").evaluate("form => (form.requestSubmit(), form.requestSubmit())")
    expect(notice(page)).to_have_text("Corrected.")
    assert sum(asked.endswith("/correct") for asked in page.asked) == 1


def test_the_forget_form_says_when_a_repeat_will_stay(page, url, memory, old):
    memory.record("Decision", old.content)
    page.goto(f"{url}event/{old.id}")
    unfold(page, "Forget")
    expect(page.get_by_text("still recall 1 other event that says exactly the same")).to_be_visible()


def test_a_chain_with_two_current_versions_says_so(page, url, memory, old):
    memory.record("Decision", "Deploy on Mondays", supersedes=old.id)
    page.goto(f"{url}event/{old.id}")
    expect(page.get_by_text("More than one")).to_have_count(0)
    memory.record("Decision", "Deploy on Fridays", supersedes=old.id)
    expect(page.get_by_text("More than one of these versions is current")).to_be_visible()


def test_forgetting_a_correction_can_bring_back_the_original_and_can_be_undone(page, url, memory, old):
    new = memory.record("Decision", "Deploy on Mondays", supersedes=old.id)
    forget(page, url, new, "bring back the original")
    expect(notice(page)).to_contain_text("this version was brought back")
    assert contents(memory.recent()) == ["Deploy on Thursdays"]
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Restored.")
    assert contents(memory.recent()) == ["Deploy on Mondays"]


def test_the_original_can_stay_replaced_and_be_made_current_later(page, url, memory, old):
    forget(page, url, memory.record("Decision", "Deploy on Mondays", supersedes=old.id))
    expect(page.locator(".now")).to_have_text("Replaced by an event that was forgotten or erased.")
    assert memory.recent() == []
    page.get_by_title("Open this event").click()
    press(page, "Make this one current again")
    expect(notice(page)).to_contain_text("current again")
    assert memory.recent() == [old]


def test_no_original_is_offered_where_a_later_version_holds(page, url, memory, old):
    middle = memory.record("Decision", "Deploy on Fridays", supersedes=old.id)
    memory.record("Decision", "Deploy on Mondays", supersedes=middle.id)
    page.goto(f"{url}event/{middle.id}")
    unfold(page, "Forget")
    expect(page.get_by_role("button", name="bring back")).to_have_count(0)


def test_tags_importance_and_cues_are_edited(page, url, memory):
    event = memory.record("Decision", "Deploy on Mondays", tags="old", cues="stale words")
    page.goto(f"{url}event/{event.id}")
    unfold(page, "Edit")
    page.get_by_label("Tags").fill("#ops, release")
    page.get_by_label("Importance").fill("9")
    page.get_by_label("Cues").fill("\n".join("abcdefghi"))
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("cues")
    page.get_by_label("Cues").fill("shipping day\n\ngoing live, at last\n")
    press(page, "Apply")
    expect(notice(page)).to_have_text("Saved.")
    (saved,) = memory.read(event.id)
    assert (saved.tags, saved.importance, saved.cues) == (
        ("ops", "release"),
        9,
        ("shipping day", "going live, at last"),
    )


def test_an_edit_changes_only_what_the_person_changed(page, url, memory):
    event = memory.record("Decision", "Deploy on Mondays", tags="ops", cues=["one", "two"])
    page.goto(f"{url}event/{event.id}")
    unfold(page, "Edit")
    memory.update(event.id, tags=["ops", "agent"], cues="from an agent", importance=8)
    page.get_by_label("Tags").fill("mine")
    press(page, "Apply")
    expect(notice(page)).to_have_text("Saved.")
    (saved,) = memory.read(event.id)
    assert (saved.tags, saved.importance, saved.cues) == (("mine", "agent"), 8, ("from an agent",))


def restart(dashboard, start, *options):
    dashboard.kill()
    dashboard.wait()
    assert start("dashboard", *options).stdout.readline()


@pytest.mark.parametrize("same_port", [True, False])
def test_a_form_keeps_its_text_across_a_restart(page, dashboard, url, start, memory, old, same_port):
    type_correction(page, url, old, "Half a thought")
    restart(dashboard, start, "--port", httpx2.URL(url).port if same_port else 0)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Open the dashboard's new address")
    expect(page.get_by_label("What is true now")).to_have_value("Half a thought")
    assert "Half a thought" not in text_of(memory.workspace)


def test_without_scripts_a_restarted_dashboard_hands_the_text_back(browser, dashboard, url, start, old):
    page = browser.new_page(java_script_enabled=False)
    type_correction(page, url, old, "Half a <b>thought</b>")
    restart(dashboard, start, "--port", httpx2.URL(url).port)
    press(page, "Save")
    expect(page.locator("body")).to_contain_text("has a new address")
    expect(page.locator("body")).to_contain_text("Half a <b>thought</b>")
