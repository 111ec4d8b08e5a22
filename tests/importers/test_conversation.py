import shlex
import sys

import pytest

from tests.importers.samples import lines, said
from tests.support import contents

# As the first release sent it. Transcripts of that stay on people's disks, whatever is asked today.
RELEASED_PROMPT = """\
File the new events below into long-term notes.
- Keep what will still matter in a month: decisions with their reasons, rules, preferences, how things stand.

New events:
{"id": "k041xfkdtqn0", "date": "2026-01-05", "category": "Decision", "text": "Fire overnight"}"""
BACKEND = """
import pathlib, sys, uuid
pathlib.Path(sys.argv[1], f"{uuid.uuid4()}.prompt").write_bytes(sys.stdin.buffer.read())
print('{"items": []}')
"""


def claude(*texts):
    return lines(*(said(("user", "assistant")[number % 2], text) for number, text in enumerate(texts)))


def codex(*texts):
    kinds = ("user_message", "agent_message")
    payloads = [{"type": kinds[number % 2], "message": text} for number, text in enumerate(texts)]
    return lines(*({"type": "event_msg", "payload": payload} for payload in payloads))


@pytest.mark.parametrize("transcript", [claude, codex])
@pytest.mark.parametrize("prompt", [RELEASED_PROMPT, f"Be brief\n\n<stdin>\n{RELEASED_PROMPT}\n</stdin>"])
def test_our_prompt_and_its_reply_are_left_out_but_not_what_a_person_adds(take, stored, transcript, prompt):
    take("t.jsonl", transcript(prompt, '{"items": []}', "Why none?", "Too few"))
    assert contents(stored()) == ["user: Why none?", "assistant: Too few"]


@pytest.mark.parametrize("transcript", [claude, codex])
@pytest.mark.parametrize(
    "text",
    [
        "File the new events below into long-term notes.\nThe kiln is cold.",
        f"{RELEASED_PROMPT}\n\nIs this a good prompt?",
        RELEASED_PROMPT.partition("\n")[2],
    ],
)
def test_a_person_who_talks_about_our_prompt_is_kept(take, transcript, text):
    assert take("t.jsonl", transcript(text, "Yes")).added == 2


def test_the_prompts_that_consolidation_sends_today_are_left_out(take, memory, run, tmp_path):
    memory.record("Decision", "Fire overnight")
    memory.save_session(messages=[{"role": "user", "content": "I like celadon"}])
    script = tmp_path / "backend.py"
    script.write_text(BACKEND, encoding="utf-8")
    command = shlex.join(path.replace("\\", "/") for path in map(str, (sys.executable, script, tmp_path)))
    run("consolidate", SESSION_MEMORY_LLM_COMMAND=command)
    prompts = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.prompt")]
    assert len(prompts) == 2
    assert [take("t.jsonl", claude(prompt, "{}")).added for prompt in prompts] == [0, 0]
