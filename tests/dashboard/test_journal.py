"""The day page, the project switcher and the filters."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.dashboard.looking import follow, press, texts
from tests.support import posix_only

NOON = datetime(2026, 3, 15, 12, tzinfo=UTC)


@pytest.fixture
def workspace(request, tmp_path):
    return tmp_path / getattr(request, "param", "workspace")


def test_a_replaced_decision_stays_on_its_day_and_leads_to_what_holds(example, page, url):
    page.goto(f"{url}day/2026-12-02")
    row = page.locator(".events > li").first
    expect(row.locator(".text")).to_have_text("We deploy on Thursday afternoons.")
    expect(row.locator(".badge")).to_have_text("replaced")
    row.get_by_role("link", name="We deploy on Monday mornings").click()
    expect(page.locator("article .text")).to_contain_text("Monday mornings")


def test_a_day_with_only_a_replaced_event_is_not_empty(page, url, memory):
    first = memory.record("Decision", "Thursdays", timestamp="3d")
    second = memory.record("Decision", "Fridays", timestamp="2d", supersedes=first.id)
    memory.record("Decision", "Mondays", supersedes=second.id)
    page.goto(url)
    expect(page.locator(".calendar a")).to_have_count(3)
    follow(page, "← Earlier")
    expect(texts(page)).to_have_text(["Fridays"])
    follow(page, "← Earlier")
    expect(texts(page)).to_have_text(["Thursdays"])
    expect(page.locator(".now a")).to_have_text("Mondays")


def test_an_earlier_digest_is_not_shown_as_replaced(page, url, memory):
    for text in ("Sanded", "Painted"):
        memory.record("Action", text)
        memory.save_session()
    page.goto(url)
    expect(page.locator(".events .category")).to_have_text(["Action", "Action", "Summary"])


def test_a_long_day_says_where_you_are_and_has_links_at_both_ends(page, url, memory):
    times = [NOON + timedelta(seconds=number) for number in range(250)]
    memory.record_many([{"category": "Action", "content": f"No. {n}", "timestamp": t} for n, t in enumerate(times, 1)])
    page.goto(f"{url}day/2026-03-15")
    steps = [(None, 151, 250), ("← Previous", 51, 150), ("← Previous", 1, 50), ("Last", 151, 250), ("First", 1, 100)]
    for link, first, last in [*steps, ("Next →", 101, 200), ("Next →", 201, 250)]:
        if link:
            expect(page.get_by_role("link", name=link)).to_have_count(2)
            page.get_by_role("link", name=link).last.click()
        expect(page.locator(".position")).to_have_text([f"{first}–{last} of 250"] * 2)
        expect(texts(page)).to_have_text([f"No. {number}" for number in range(first, last + 1)])
    page.goto(f"{url}day/2026-03-15?offset=100")
    expect(page.locator(".position").first).to_have_text("51–150 of 250")
    page.goto(f"{url}day/2026-03-15?offset=500")
    expect(page.locator(".empty")).to_have_text("The list does not reach this far.")


def test_a_year_or_a_date_can_be_chosen(page, url, memory):
    for day in ("2021-02-03", "2021-06-07", "2024-01-01"):
        memory.record("Action", f"On {day}", timestamp=day)
    page.goto(url)
    expect(page.get_by_label("Years").get_by_role("link")).to_have_text(["2021", "2024"])
    follow(page, "2021")
    expect(texts(page)).to_have_text(["On 2021-06-07"])
    page.get_by_label("Date").fill("2021-02-03")
    press(page, "Go")
    expect(texts(page)).to_have_text(["On 2021-02-03"])


def test_an_entry_with_no_time_shows_none(write, page, url, memory):
    write("memory/2026-03-15.md", "- Oiled the gate\n\n## 00:05\nLocked the gate\n")
    write("memory/ideas.md", "Paint the gate\n")
    page.goto(f"{url}day/2026-03-15")
    expect(page.locator(".when")).to_have_text(["no time", "00:05"])
    page.locator(".when").first.click()
    expect(page.locator("h1 small")).to_have_text("Sunday 2026-03-15")
    page.goto(f"{url}search")
    expect(page.locator(".when")).to_have_text(["2026-03-15 00:05", "2026-03-15", "undated"])


@posix_only
@pytest.mark.parametrize("workspace", ["Ada's $HOME notes"], indirect=True)
def test_the_empty_pages_command_reaches_this_workspace(page, url, home):
    page.goto(url)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = page.locator("pre", has_text=" record ").inner_text()
    subprocess.run(command, shell=True, check=True, cwd=home, env=os.environ | {"PATH": path})
    expect(texts(page)).to_have_text(["We ship on Tuesdays"])


def test_a_tag_with_its_hash_and_a_project_in_another_case_find_the_same(page, url, memory):
    memory.record("Decision", "Deploy on Tuesdays", tags="ops", project="Shop")
    memory.record("Decision", "Write on Sundays", tags="prose", project="blog")
    for field, typed in (("Tag", "#ops"), ("Tag", "#OPS"), ("Project", "shop"), ("Project", "SHOP")):
        page.goto(f"{url}search")
        expect(texts(page)).to_have_count(2)
        page.get_by_label(field).fill(typed)
        expect(texts(page)).to_have_text(["Deploy on Tuesdays"])


def test_every_page_takes_a_project_in_another_case_or_by_a_former_name(page, url, memory):
    memory.record("Action", "Fix the till", project="larder", status="open")
    memory.write_topic("till", "It jams", project="larder")
    memory.rename_project("larder", "pantry")
    for path in ("context?project=PANTRY", "topics?project=Larder", "open?project=larder"):
        page.goto(url + path)
        expect(page.get_by_label("Project")).to_have_value("pantry")
        expect(page.locator("#live")).to_contain_text("till")


def test_a_date_with_no_time_is_the_same_in_another_zone(page, url, memory, set_zone):
    set_zone("Europe/Berlin")
    memory.record("Action", "Oiled the gate", timestamp="2026-03-15")
    page.goto(f"{url}search")
    expect(page.locator(".when")).to_have_text("2026-03-15")
    page.goto(url)
    expect(page.locator(".when")).to_have_text("15 Mar")


def test_the_switcher_keeps_a_day_that_was_chosen(page, url, memory):
    for day in ("2026-03-15", "2026-03-16"):
        memory.record("Action", day, project="shop", timestamp=day)
    page.goto(f"{url}day/2026-03-15")
    page.get_by_label("Project").select_option("shop")
    expect(page).to_have_url(f"{url}day/2026-03-15?project=shop")


def test_the_switcher_holds_from_page_to_page(page, url, memory):
    for project in ("shop", "blog"):
        memory.record("Action", f"Fix the {project}", project=project, status="open", session=project)
        memory.forget(memory.record("Context", f"Wrong about the {project}", project=project).id)
    page.goto(url)
    page.get_by_label("Project").select_option("shop")
    expect(texts(page)).to_have_text(["Fix the shop"])
    for name in ("Open work", "Sessions", "Forgotten", "Search", "Briefing", "Journal"):
        follow(page, name)
        expect(page.locator("#top [aria-current]")).to_have_text(name)
        expect(page.locator("#live")).to_contain_text("the shop")
        expect(page.locator("#live")).not_to_contain_text("the blog")
    page.get_by_label("Project").select_option("All projects")
    expect(texts(page)).to_have_count(2)
