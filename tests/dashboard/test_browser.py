import re
from urllib.parse import urlencode

import httpx2
from playwright.sync_api import expect

from tests.dashboard.looking import texts
from tests.support import contents

HOSTILE = (
    "<script>window.hacked = 1</script> <img src=x onerror='window.hacked = 1'>\n\n"
    "[click](javascript:window.hacked=1) [data](data:text/html,x) ![pixel](http://127.0.0.1:1/pixel.png) "
    "</textarea><b>bold</b>\n\n| a |\n|--:|\n| b |"
)


def test_an_empty_memory_says_what_to_do_and_new_events_appear(page, url, memory):
    page.goto(url)
    expect(page.get_by_text("Nothing is recorded yet")).to_be_visible()
    memory.record("Decision", "Ship on **Tuesdays**")
    expect(texts(page).locator("strong")).to_have_text("Tuesdays")
    assert page.complaints == []


def test_search_as_you_type_with_filters_in_the_url(page, url, memory):
    memory.record("Decision", "Deploy on Tuesdays", tags="ops", timestamp="2026-03-15")
    memory.record("Action", "Deployed the shop", timestamp="2026-03-16")
    memory.record("Action", "Watered the plants")
    page.goto(url)
    page.keyboard.press("/")
    page.get_by_role("searchbox").press_sequentially("deploying")
    expect(page.locator("mark")).to_have_count(2)
    page.get_by_label("Category").fill("action")
    expect(texts(page)).to_have_text(["Deployed the shop"])
    assert page.url == f"{url}search?q=deploying&category=action"
    page.goto(f"{url}search?until=2026-03-15")
    expect(texts(page)).to_have_text(["Deploy on Tuesdays"])


def test_correct_then_forget(page, url, memory):
    old = memory.record("Decision", "Deploy on Thursdays", tags="ops")
    page.goto(f"{url}event/{old.id}")
    page.get_by_text("Correct", exact=True).click()
    page.get_by_label("What is true now").fill(" ")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("content: missing")
    page.get_by_label("What is true now").fill("Deploy on\nTuesdays ☕")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#corrections .text")).to_have_text(["Deploy on Thursdays", "Deploy on Tuesdays ☕"])
    assert [(each.content, each.tags) for each in memory.recent()] == [("Deploy on\nTuesdays ☕", ("ops",))]
    page.get_by_text("Forget", exact=True).click()
    page.get_by_role("button", name="Forget this event").click()
    expect(page.get_by_text("Forgotten.")).to_be_visible()
    assert memory.recent() == []


def test_the_old_wording_finds_the_current_version_and_shows_what_it_was(page, url, memory):
    old = memory.record("Decision", "Jobs run on <b>Celery</b>")
    memory.update(old.id, superseded_by=memory.record("Decision", "Moved to Temporal").id)
    page.goto(f"{url}search?q=celery")
    expect(texts(page)).to_have_text(["Moved to Temporal"])
    expect(page.locator(".was")).to_have_text("Was: Jobs run on <b>Celery</b>")
    page.get_by_title("Open this event").click()
    expect(page.locator("#corrections .text")).to_have_text(["Jobs run on <b>Celery</b>", "Moved to Temporal"])


def test_the_calendar_and_a_topics_citations_lead_to_events(page, url, memory):
    first = memory.record("Action", "Earlier", timestamp="3d")
    memory.record("Action", "Later", timestamp="1d")
    memory.write_topic("work", f"- It began [{first.id}]")
    page.goto(url)
    page.locator(".calendar [aria-current]").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(texts(page)).to_have_text(["Earlier"])
    for name in ("Topics", "work"):
        page.get_by_role("link", name=name, exact=True).click()
    page.locator("article").get_by_role("link", name=first.id).click()
    expect(page.locator("article .text")).to_have_text("Earlier")


def test_the_briefing_is_what_an_agent_gets(page, url, memory, run):
    memory.record("Decision", "Deploy on Tuesdays")
    page.goto(f"{url}context")
    assert page.locator("#briefing").text_content() == run("context").stdout.rstrip("\n")


def test_hostile_text_is_inert_and_no_page_overflows_a_phone(page, url, memory):
    name = '"><script>window.hacked=1</script>'
    path = f"src/{name}"
    labels = {"tags": name, "session": name, "project": name, "cues": name, "files": path, "status": "open"}
    event = memory.record("Action", HOSTILE + "x" * 300, **labels)
    memory.write_topic("t", HOSTILE, description=name)
    page.set_viewport_size({"width": 360, "height": 700})
    paths = ["", f"search?q={name}", f"event/{event.id}", "sessions", f"session?name={name}", "topics", "context"]
    memory.forget(memory.record("Action", HOSTILE).id, reason=name)
    memory.record("Context", HOSTILE, supersedes=memory.record("Context", HOSTILE + " old").id)
    paths += ["open", "forgotten", "stale", "files", f"file?{urlencode({'path': path})}"]
    for path in [*paths, "topic?file=topics/t.md"]:
        page.goto(url + path)
        assert "<script>" in page.locator("main").inner_text() and page.evaluate("window.hacked") is None
        assert page.locator("main :is(img, script, b, [href^=javascript], [href^=data])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert all(asked.startswith(url) for asked in page.asked) and page.complaints == []


def test_only_the_token_from_the_own_host_and_origin_gets_in(url, memory):
    event, origin = memory.record("Action", "Private"), re.match("http://[^/]+", url)[0]
    with httpx2.Client(trust_env=False) as web:
        assert "default-src 'none'" in web.get(url).headers["content-security-policy"]
        assert [web.get(origin + path).status_code for path in ("/", "/é/", f"/{'0' * 40}/search")] == [403] * 3
        assert web.get(url, headers={"Host": "rebound.example"}).status_code == 421
        for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
            assert web.post(f"{url}event/{event.id}/forget", headers=headers).status_code == 403
        paths = ("day/soon", "day/9999-12-31", "day/0001-01-02", "search?offset=x", "event/x", "x")
        assert [web.get(url + path).status_code for path in paths] == [400, 400, 400, 400, 404, 404]
    assert contents(memory.recent()) == ["Private"]


def test_a_port_in_use_is_named(url, run):
    port = httpx2.URL(url).port
    assert f"Port {port} is in use" in run("dashboard", "--port", port, check=False).stderr
