"""Sessions, and what is known about a file."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.dashboard.looking import follow, press, texts
from tests.hooks.talks import Talk


@pytest.fixture
def talk(workspace, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "kiln"], check=True)
    talk = Talk(workspace, tmp_path / "kiln")
    talk.start()
    talk.exchange("hi", "Hello.")
    return talk.exchange("Make __init__.py skip blank rows", "They are skipped.", ["src/rows.py"])


def test_each_entry_has_its_own_project_and_client(page, url, memory):
    pairs = [("shop", "codex"), ("blog", "gemini"), ("kiln", "claude-code"), (None, "cursor")]
    for project, client in pairs:
        memory.acting_as(project=project, client=client).record("Action", f"By {client}", session="shared")
    shown = ["shop · codex", "blog · gemini", "kiln · claude-code", "cursor"]
    page.goto(f"{url}sessions")
    expect(page.locator(".origin")).to_have_text(shown[::-1])
    page.locator("a.subject").click()
    expect(page.locator(".origin")).to_have_text(shown)


def test_sessions_are_listed_by_subject_and_single_commands_apart(talk, page, url, memory, run):
    memory.record("Decision", "Chose oak", session="wood", importance=8)
    memory.record("Action", "Swept up", session="wood")
    memory.record("Action", "Fired a pot", session="firing")
    memory.save_session("**Done:** the first firing", session="firing")
    memory.record("Action", "One event, in a session that someone named", session="named")
    memory.acting_as(client="codex").record("Action", "One event, by an agent")
    for text in ("From a shell", "From a script"):
        run("record", "Action", text)
    page.goto(f"{url}sessions")
    expect(page.locator("a.subject")).to_have_count(5)
    assert set(page.locator("a.subject").all_inner_texts()) == {
        "One event, by an agent",
        "One event, in a session that someone named",
        "Done: the first firing",
        "Chose oak",
        "Make __init__.py skip blank rows",
    }
    follow(page, "2 single commands")
    expect(page.locator("a.subject")).to_have_text(["From a script", "From a shell"])


def test_a_captured_session_is_a_conversation_with_its_files(talk, page, url):
    page.goto(f"{url}session?name={talk.id}")
    expect(page.locator(".category")).to_have_text(["You", "Agent", "You", "Agent"])
    expect(texts(page)).to_have_text(["hi", "Hello.", "Make __init__.py skip blank rows", "They are skipped."])
    expect(page.locator(".events > li").last.locator(".file")).to_have_text(["src/rows.py"])
    page.locator("#files").get_by_role("link", name="src/rows.py").click()
    expect(page.locator("#turns .text")).to_have_text(["They are skipped."])
    follow(page, "its session →")
    expect(texts(page)).to_have_count(4)


def test_a_files_page_has_everything_about_it_and_nothing_else(page, url, memory):
    kiln = memory.acting_as(project="kiln")
    kiln.record("Action", "Split the parser", files="src/rows.py", status="open")
    old = kiln.record("Decision", "Rows are tuples", files="src/rows.py")
    kiln.record("Decision", "Rows are records", supersedes=old.id)
    kiln.record("Context", "src/rows.py is slow, and/or Node.js is")
    kiln.record("Context", "About another file", files="src/cells.py")
    memory.record("Context", "In another project", files="src/rows.py", project="shop")
    page.goto(f"{url}files?project=kiln")
    expect(page.locator(".paths a")).to_have_text(["src/cells.py", "src/rows.py"])
    follow(page, "src/rows.py")
    expect(page.locator("#open .text")).to_have_text(["Split the parser"])
    wanted = ["src/rows.py is slow, and/or Node.js is", "Rows are records", "Rows are tuples"]
    expect(page.locator("#recorded .text")).to_have_text(wanted)
    expect(page.locator("#recorded .replaced")).to_have_count(1)
    follow(page, "src")
    expect(texts(page)).to_have_count(5)
    page.get_by_label("Project").select_option("shop")
    expect(texts(page)).to_have_text(["In another project"])


def test_a_file_with_many_entries_shows_the_latest_and_links_to_all(page, url, memory):
    memory.record_many([{"category": "Action", "content": f"No. {n}", "files": "a b.py"} for n in range(12)])
    page.goto(f"{url}files")
    page.get_by_label("File or folder").fill("./a b.py")
    press(page, "Show what is known")
    expect(texts(page)).to_have_count(10)
    follow(page, "Show all 12")
    expect(texts(page)).to_have_count(12)
