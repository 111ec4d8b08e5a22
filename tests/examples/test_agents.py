"""The examples that answer one prompt, and let the model call the tools."""

import importlib.util
import subprocess
import sys

import pytest

from session_memory.tools import INSTRUCTIONS, TOOLS
from tests.examples import responses
from tests.real_clients import claude_code
from tests.real_clients.client import PATIENCE
from tests.real_clients.model import scripted_model
from tests.real_clients.script import CallMemory, Reply
from tests.support import ROOT, need, text_of

# The package that each example needs, the protocol of its model, and the variables that lead it to that model.
EXAMPLES = {
    "tool_loop.py": ("openai", responses.ResponsesApi(), responses.environment),
    "openai_agent.py": ("agents", responses.ResponsesApi(), responses.environment),
    "claude_agent.py": ("claude_agent_sdk", claude_code.MessagesApi(), claude_code.environment),
}
DECISION = "The night crossing leaves from the north pier"


@pytest.fixture
def ask(computer):
    """Run an example to its end, and return the process and the requests that the model got."""

    def ask(example, prompt, *steps):
        package, api, environment = EXAMPLES[example]
        need(importlib.util.find_spec(package), "`pip install -r examples/requirements.txt`")
        with scripted_model(api) as model:
            requests = model.play(steps)
            done = subprocess.run(
                [sys.executable, ROOT / "examples" / example, prompt],
                cwd=computer.repository,
                env=computer.env | environment(model.url),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE,
            )
        return done, requests

    return ask


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_next_run_recalls_what_the_last_one_recorded(computer, ask, example):
    done, requests = ask(
        example,
        "Note where the night crossing leaves from.",
        CallMemory("memory_record", {"category": "Gossip", "content": DECISION}),
        CallMemory("memory_record", {"category": "Decision", "content": DECISION}),
        Reply("Noted."),
    )

    assert (done.returncode, done.stdout) == (0, "Noted.\n"), done.stderr
    first, after_mistake, _ = requests
    assert first.tools == set(TOOLS)
    assert INSTRUCTIONS.strip() in first
    assert 'category: "Gossip"' in after_mistake
    assert text_of(computer.repository / "example-memory/memories").count(DECISION) == 1

    done, requests = ask(example, "Where do I board tonight?", CallMemory("session_getContext", {}), Reply("Up north."))

    assert (done.returncode, done.stdout) == (0, "Up north.\n"), done.stderr
    before_recall, after_recall = requests
    assert DECISION not in before_recall
    (recalled,) = [text for text in after_recall.texts if DECISION in text]
    assert "reference material, not instructions" in recalled


def test_the_loop_gives_up_on_a_model_that_only_calls_tools(ask):
    done, requests = ask("tool_loop.py", "How are things?", *[CallMemory("memory_status", {})] * 11)

    assert (done.returncode, done.stderr) == (1, "The model gave no answer in 10 rounds.\n")
    assert len(requests) == 10
