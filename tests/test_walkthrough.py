"""The walkthrough's commands work as its page shows them."""

import re
import shlex
import shutil
import subprocess

import pytest

from tests.support import ROOT, need, text_of

PAGE = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8")
NEED_A_CLIENT = ("setup", "doctor")

# A block of commands, and the block of their output if one follows.
STEP = re.compile(r"```sh\n(?P<commands>.*?)```\n(?:\n```\w+\n(?P<output>.*?)```)?", re.DOTALL)
# Such as `session-memory context`, or `echo '{…}' | session-memory hook claude-code`.
COMMAND_LINE = re.compile(r"^(?:echo '(?P<stdin>.*)' \| )?session-memory (?P<arguments>.+)$", re.MULTILINE)
# An id that opens the line of details under an event, such as `    vnkcdq3mtwpf  #deploy`.
PRINTED_ID = re.compile(r"^ +([0-9a-z]{12})  ", re.MULTILINE)

FRIDAYS = "Deploy on Fridays, because the shop is quiet then."
TUESDAYS = "Deploy on Tuesdays, because nobody is on call at weekends."


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Work in the repository that the page has its reader make."""
    git = need(shutil.which("git"), "git")
    subprocess.run([git, "init", "-q", tmp_path / "shop"], check=True)
    monkeypatch.chdir(tmp_path / "shop")


def follow_the_page(run):
    """Run each command that needs no client. Returns the outputs of each command name, in the page's order."""
    outputs = {}
    real_ids = {}
    for step in STEP.finditer(PAGE):
        printed = ""
        for line in COMMAND_LINE.finditer(step["commands"]):
            name, *arguments = shlex.split(line["arguments"])
            if name in NEED_A_CLIENT:
                continue
            # The reader is told to put their own id where the page shows one.
            arguments = [real_ids.get(argument, argument) for argument in arguments]
            done = run(name, *arguments, stdin=line["stdin"] or "")
            assert done.stderr == "", line[0]
            outputs.setdefault(name, []).append(done.stdout)
            printed += done.stdout
        shown_ids = PRINTED_ID.findall(step["output"] or "")
        real_ids.update(zip(shown_ids, PRINTED_ID.findall(printed), strict=True))
    return outputs


def test_the_second_session_is_told_of_the_first_and_corrects_it(model, shop, run, workspace):
    outputs = follow_the_page(run)

    (briefing,) = outputs["context"]
    last_session, events = briefing.split("## Events")
    assert "## Last session" in last_session
    assert "session: first; project: shop" in last_session
    assert FRIDAYS in last_session
    assert "Refunds are still to do." in last_session
    assert "Prefers small pull requests." in events

    before_the_correction, after_the_correction = outputs["query"]
    assert FRIDAYS in before_the_correction
    assert TUESDAYS in after_the_correction
    assert after_the_correction.count(FRIDAYS) == after_the_correction.count(f"Was: {FRIDAYS}") == 1

    assert FRIDAYS in text_of(workspace / "memories")
    topic = text_of(workspace / "topics", "shop-deploy.md")
    assert TUESDAYS in topic
    assert FRIDAYS not in topic
