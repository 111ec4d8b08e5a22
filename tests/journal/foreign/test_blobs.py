"""Pasted images and other encoded data are not recalled."""

import base64
import random
import textwrap

import pytest

from session_memory.journal.reader import read_entries, read_statements
from tests.journal.foreign.logs import DAY, MODIFIED, events

BYTES = random.Random(1).randbytes(6_001)
DATA = base64.b64encode(BYTES).decode()
WRAPPED = "\n".join(textwrap.wrap(DATA, 76))
URI = f"data:image/png;base64,{DATA}"


@pytest.mark.parametrize(
    ("pasted", "left"),
    [
        (f"![gap]({URI})", "![gap](…)"),
        (f"![gap]({URI[:90]}) and ![pipe]({URI})", "![gap](…) and ![pipe](…)"),
        (f'<img alt="gap" src="{URI}">', '<img alt="gap" src="…">'),
        (f"![gap](data:image/png;base64,{WRAPPED})", "![gap](…)"),
        (f"![gap](data:image/png;base64,\n{WRAPPED}\n)", "![gap](…\n)"),
        (f"[plan](data:application/pdf;name=a.pdf;base64,{DATA})", "[plan](…)"),
        ("![gap](data:image/svg+xml;utf8,<svg viewBox='0 0 9 9'><path d='M0 0h9v9z'/></svg>)", "![gap](…)"),
        (f"Raw: {DATA} it was", "Raw: … it was"),
        (base64.urlsafe_b64encode(BYTES).decode(), "…"),
        (f"```\n{WRAPPED}\n```", "```\n…\n```"),
        ("\n".join(textwrap.wrap(DATA[: 76 * 20], 76)), "…"),
    ],
    ids=range(11),
)
def test_blob_leaves_an_ellipsis_and_its_lines_go_with_the_note(pasted, left):
    section = f"## 09:00 Roof\nLoose.\n{pasted}\nFriday"
    first, second = read_entries(DAY, f"{section}\n## 10:00 Door\nOiled.", MODIFIED)
    length = section.count("\n") + 1
    assert (first.event.content, first.lines) == (f"Roof\nLoose.\n{left}\nFriday", range(length))
    assert second.lines == range(length, length + 2)


def test_image_without_words_is_no_event():
    text = f"The gap: ![][image1]\n\n![]({URI})\n\n<img src='{URI}'>\n\n[image1]: <{URI}>\n"
    assert [event.content for event in events(text)] == ["The gap: ![][image1]"]


def test_blob_in_front_matter_or_a_topic():
    entries = read_statements("topics/a.md", f"---\nbanner: {URI}\n---\n- Logo ![]({URI})", MODIFIED)
    assert [entry.event.content for entry in entries] == ["banner: …", "Logo ![](…)"]


@pytest.mark.parametrize(
    "text",
    [
        "Inline them as data:image/png;base64,iVBORw0KGgo and so on",
        f"ssh-rsa {DATA[:716]} ana@laptop",
        "\n".join([BYTES[:32].hex()] * 20),
        "GATTACA" * 200,
        "\n".join(f"src/Main2/{'folder/' * (9 + number % 3)}File" for number in range(20)),
        "![gap](images/gap.png)",
    ],
    ids=range(6),
)
def test_what_is_no_blob_stays(text):
    assert [event.content for event in events(text)] == [text]
