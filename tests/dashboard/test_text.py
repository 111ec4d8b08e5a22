"""Recorded text reaches the reader whole."""

import html
import re

import pytest
from playwright.sync_api import expect

from session_memory.dashboard.lists import preview
from session_memory.dashboard.rendering import render_markdown
from tests.dashboard.looking import follow, texts, unfold

LITERAL = ["__init__.py", "src/*/tests/*.py", "2*3*4", "[WIP]: https://example.org/pull/7"]
MORE_LITERAL = [
    *("**/*.py and **/*.md", "*.py or *.md", "*test*.py", "f(*args, **kwargs)", "2**3**4", "a * b * c", "char *a, *b"),
    *("_private and __all__", "_id_", r"C:\work\_old\*.txt", r"\\server\share", r"^\d+\.\d+$", "a=1&copy;b &amp; c"),
    *(">= 5 workers", ">>> import os", "~/a and ~/b", "#", "-", "---", "```", "[](https://example.org)", "a[0](b)"),
    "| a | b |\n|---|---|\n| 1 | 2 | surplus |",
    *("grep '*test*' .", 'find -name "*a*"', "# of users is 5"),
    "> " * 30 + "deep",
]
MARKED_UP = {
    "**bold** text": "<strong>bold</strong> text",
    "**Done:** a thing": "<strong>Done:</strong> a thing",
    "it is (*really*), so": "it is (<em>really</em>), so",
    "**`a_b`**.": "<strong><code>a_b</code></strong>.",
    "**see __init__.py**": "<strong>see __init__.py</strong>",
    "*a* and ***b***": "<em>a</em> and <em><strong>b</strong></em>",
    "# Plan": "<h4>Plan</h4>",
    "## next steps": "<h4>next steps</h4>",
    "def f():\n    return 1": '<span class="indent">    </span>return 1',
    "> quoted": "<blockquote>",
    "3. three\n7. seven": '<li value="7">',
    "+ added": '<ul class="plus">',
    "```sh\nmake\n```": "<pre><code",
    "[docs](https://example.org/a_b)": '<a href="https://example.org/a_b">docs</a>',
}


def rendered(text):
    return str(render_markdown(text, "", lambda id: id))


@pytest.mark.parametrize("text", LITERAL + MORE_LITERAL)
def test_what_only_looks_like_markdown_keeps_its_characters(text):
    assert html.unescape(re.sub("<[^>]*>", "", rendered(text))).strip() == text
    assert preview(text) == " ".join(text.split())


@pytest.mark.parametrize(("text", "wanted"), MARKED_UP.items())
def test_real_markdown_is_rendered(text, wanted):
    assert wanted in rendered(text)


def test_a_preview_is_one_line_without_markup():
    assert preview("## Plan\n**Done:** `a`\nand b\n- c\n- d") == "Plan Done: a and b - c - d"


def test_paths_and_sums_are_shown_as_recorded_and_the_raw_text_can_be_seen(page, url, memory):
    events = [memory.record("Context", text) for text in [*LITERAL, "**Bold**\n\n1. one"]]
    page.goto(url)
    expect(texts(page)).to_have_text([*LITERAL, "Bold one"])
    page.goto(f"{url}event/{events[-1].id}")
    unfold(page, "Raw text")
    assert page.locator(".raw pre").inner_text() == "**Bold**\n\n1. one"


def test_on_a_phone_a_list_keeps_its_numbers_and_a_table_its_words(page, url, memory):
    steps = "\n".join(f"{number}. step" for number in range(1, 13))
    table = "|environment" * 7 + "|\n" + "|-" * 7 + "|\n" + "|production" * 7 + "|"
    memory.record("Context", f"{steps}\n\n{table}")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(url)
    number_width = page.locator(".text li").last.evaluate("li => parseFloat(getComputedStyle(li, '::marker').width)")
    room = page.locator(".text li").last.bounding_box()["x"] - page.locator(".text").bounding_box()["x"]
    assert 0 < number_width <= room
    lines = "cell => { const all = new Range(); all.selectNodeContents(cell); return all.getClientRects().length }"
    assert {cell.evaluate(lines) for cell in page.locator("th, td").all()} == {1}
    assert page.locator("table").evaluate("table => (table.scrollLeft = 200, table.scrollLeft)") == 200
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_summary_is_shown_whole_and_a_longer_text_says_that_there_is_more(page, url, memory):
    summary = " ".join(["warehouse"] * 150)
    memory.save_session(summary)
    long = memory.record("Context", " ".join(["volunteers"] * 400) + " at the end")
    page.goto(url)
    expect(texts(page).first).to_have_text(summary)
    assert set(texts(page).last.inner_text().split()) == {"volunteers", "…"}
    expect(page.get_by_text("Read more")).to_have_count(1)
    follow(page, "Read more")
    expect(page.locator("article .text")).to_have_text(long.content)
