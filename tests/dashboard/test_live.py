"""An open page follows the journal without getting in its reader's way."""

from playwright.sync_api import expect

from tests.dashboard.looking import follow, press, texts, unfold


def select(locator):
    locator.evaluate("node => getSelection().selectAllChildren(node)")


def selected(page):
    return page.evaluate("String(getSelection()).trim()")


def test_focus_selection_and_rows_stay_when_an_event_arrives(page, url, memory):
    memory.record_many([{"category": "Action", "content": f"No. {n}", "tags": "same"} for n in range(1, 151)])
    page.goto(url)
    row = page.locator(".events > li", has_text="No. 120")
    link = row.get_by_role("link", name="#same")
    link.focus()
    select(row.locator(".text"))
    place = row.bounding_box()
    memory.record("Action", "Newest")
    expect(texts(page).last).to_have_text("Newest")
    expect(texts(page).first).to_have_text("No. 51")
    expect(page.locator(".position").first).to_have_text("51–151 of 151")
    expect(link).to_be_focused()
    assert (selected(page), row.bounding_box()) == ("No. 120", place)
    assert page.complaints == []


def test_an_earlier_page_keeps_its_rows(page, url, memory):
    memory.record_many([{"category": "Action", "content": f"No. {n}"} for n in range(1, 151)])
    page.goto(f"{url}?offset=100")
    memory.record("Action", "Newest")
    expect(page.locator(".position").first).to_have_text("1–50 of 151")


def test_open_parts_and_typed_text_stay(page, url, memory):
    event = memory.record("Decision", "Deploy on Mondays")
    page.goto(f"{url}event/{event.id}")
    unfold(page, "Raw text")
    unfold(page, "Correct")
    page.get_by_label("What is true now").fill("Half a thought")
    memory.update(event.id, tags="ops")
    expect(page.locator("dl")).to_contain_text("#ops")
    expect(page.locator(".raw pre")).to_be_visible()
    expect(page.get_by_label("What is true now")).to_be_focused()
    expect(page.get_by_label("What is true now")).to_have_value("Half a thought")


def test_an_update_that_would_move_rows_waits_only_while_someone_reads(page, url, memory):
    memory.record("Action", "First")
    page.goto(f"{url}search")
    memory.record("Action", "Second")
    expect(texts(page)).to_have_text(["Second", "First"])
    select(texts(page).last)
    memory.record("Action", "Third")
    expect(page.get_by_text("There are changes.")).to_be_visible()
    assert (texts(page).count(), selected(page)) == (2, "First")
    press(page, "Show them")
    expect(texts(page)).to_have_text(["Third", "Second", "First"])
    expect(page.get_by_text("There are changes.")).to_be_hidden()


def test_the_briefing_stays_open_and_unchanged_while_it_is_read(page, url, memory):
    memory.record("Decision", "First")
    page.goto(f"{url}context")
    page.locator("#live summary").click()
    memory.record("Decision", "Second")
    press(page, "Show them")
    expect(page.locator("#briefing")).to_contain_text("Second")
    expect(page.locator("details pre")).to_be_visible()


def test_a_reader_stays_on_their_day_when_another_begins(page, url, memory):
    old = memory.record("Action", "Earlier", timestamp="2d")
    page.goto(url)
    new = memory.record("Action", "Just now")
    expect(page.get_by_text("There are newer events.")).to_be_visible()
    expect(texts(page)).to_have_text([old.content])
    follow(page, f"Go to {new.timestamp.date()}")
    expect(texts(page)).to_have_text([new.content])


def test_a_day_file_that_cannot_be_read_gets_a_warning_until_it_is_mended(page, url, memory):
    name = memory.record("Action", "Baked a crème brûlée").source.partition(":")[0]
    path = memory.workspace / name
    sound = path.read_bytes()
    page.goto(url)
    path.write_bytes(sound.decode().encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.locator(".empty")).to_contain_text("can be shown")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.locator("h1")).to_have_text("There is nothing to show")
    path.write_bytes(sound)
    expect(texts(page)).to_have_text(["Baked a crème brûlée"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_warning_appears_though_no_entry_has_changed(page, url, memory, write):
    memory.record("Action", "Fine")
    page.goto(url)
    write("memory/broken.md", b"cr\xe8me")
    expect(page.get_by_role("alert")).to_contain_text("memory/broken.md")
