"""The user's command as a language model: its flags, our hooks beneath it, and what becomes of its children."""

import json
import os
import shlex
import sys

import pytest

from session_memory.consolidation import command
from session_memory.consolidation.agent_flags import with_agent_flags
from session_memory.domain.errors import SessionMemoryError
from tests.support import COMMAND, posix_only

CLAUDE = ["--tools", "", "--strict-mcp-config", "--settings", '{"disableAllHooks":true}', "--no-session-persistence"]
CODEX = ["--ephemeral", "--skip-git-repo-check", "--disable", "hooks", "--disable", "shell_tool"]


@pytest.mark.parametrize(
    ("before", "flags", "after"),
    [
        ("claude", CLAUDE, "-p"),
        ("claude", CLAUDE, ""),
        ("claude Answer", CLAUDE, "-p"),
        ("'/opt/my tools/claude'", CLAUDE, "--model haiku -p -- Answer"),
        (r"'C:\Tools\Claude.EXE'", CLAUDE, "-p"),
        ("claude.cmd", CLAUDE, "-p"),
        ("/opt/claude/versions/2.1.358", CLAUDE, "-p"),
        ("npx -y @anthropic-ai/claude-code@2.1.358", CLAUDE, "-p"),
        ("npx.cmd -p @anthropic-ai/claude-code claude", CLAUDE, "-p"),
        ("npm exec @anthropic-ai/claude-code --", CLAUDE, "-p"),
        ("pnpm dlx @anthropic-ai/claude-code", CLAUDE, "-p"),
        ("node /lib/@anthropic-ai/claude-code/cli.js", CLAUDE, "-p"),
        ("/usr/bin/env -u KEY CLAUDE_CONFIG_DIR=/etc/claude timeout 60 claude", CLAUDE, "-p"),
        ("cmd /c claude", CLAUDE, "-p"),
        ("claude", CLAUDE[2:3], "-p --tools Read --settings=mine.json --no-session-persistence"),
        ("codex exec", CODEX, "-"),
        ("npx @openai/codex --profile small exec", CODEX, ""),
        ("codex exec", CODEX[4:], "--ephemeral --skip-git-repo-check -c features.hooks=true"),
    ],
)
def test_an_agent_gets_the_flags_that_it_lacks_once(before, flags, after):
    wanted = [*shlex.split(before), *flags, *shlex.split(after)]
    assert with_agent_flags(shlex.split(f"{before} {after}")) == wanted
    assert with_agent_flags(wanted) == wanted


@pytest.mark.parametrize(
    "line",
    ["llm -m claude", "env A=1 ollama run claude", "/home/claude/ask -p", "claude-proxy -p", "npx other claude", "env"],
)
def test_another_program_gets_no_flags(line):
    assert with_agent_flags(line.split()) == line.split()


@pytest.fixture
def program(tmp_path):
    def program(name, script):
        path = tmp_path / name
        path.write_text(f"#!{sys.executable}\nimport json, os, subprocess, sys\n{script}", encoding="utf-8")
        path.chmod(0o755)
        return shlex.quote(str(path))

    return program


@posix_only
def test_the_flags_reach_the_program(program):
    claude = program("claude", "print(json.dumps(sys.argv[1:]))")
    assert json.loads(command.ask(f"{claude} -p", 60, "")) == [*CLAUDE, "-p"]


@posix_only
@pytest.mark.parametrize(
    ("hides", "briefed"),
    [("", False), ("variable", False), ("folder", False), ("variable and folder", True)],
)
def test_our_hook_does_nothing_beneath_the_command(program, memory, workspace, hides, briefed):
    memory.record("Decision", "Use Zod")
    hook = [*COMMAND, "--workspace", str(workspace), "hook", "claude-code"]
    agent = f"""
if "variable" in {hides!r}:
    del os.environ["SESSION_MEMORY_CONSOLIDATING"]
payload = {{"hook_event_name": "SessionStart", "cwd": "/" if "folder" in {hides!r} else os.getcwd()}}
subprocess.run({hook!r}, input=json.dumps(payload).encode(), cwd="/", check=True)
"""
    assert ("Use Zod" in command.ask(program("agent", agent), 60, "")) == briefed


@pytest.fixture
def lifeline(tmp_path):
    """A named pipe for a child to hold open. Reading it ends only when that child has."""
    os.mkfifo(tmp_path / "lifeline")
    return tmp_path / "lifeline"


def with_child(lifeline):
    return f"child = subprocess.Popen(['sleep', '999'], stderr=open({str(lifeline)!r}, 'w'))\nchild.wait()"


@posix_only
def test_a_child_that_stays_behind_does_not_hold_up_the_answer(program):
    agent = program("agent", "print(subprocess.Popen(['sleep', '999']).pid)")
    child = int(command.ask(agent, 60, "unread " * 100_000))
    assert os.getpgid(child) != os.getpgid(0)  # it still runs, in a group of its own
    os.kill(child, 9)


@posix_only
def test_a_time_out_kills_the_children_too(program, lifeline):
    with os.fdopen(os.open(lifeline, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        with pytest.raises(SessionMemoryError, match="timed out"):
            command.ask(program("agent", with_child(lifeline)), 2, "")
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read() == b""


@posix_only
@pytest.mark.parametrize(("arguments", "status"), [(("consolidate",), 130), (("daemon", "run", "--sessions", 1), 0)])
def test_stopping_a_run_takes_the_command_and_its_children_along(program, lifeline, memory, start, arguments, status):
    memory.record("Decision", "Use Zod")
    run = start(*arguments, SESSION_MEMORY_LLM_COMMAND=program("agent", with_child(lifeline)))
    with lifeline.open("rb") as pipe:
        run.terminate()
        assert run.wait(60) == status and pipe.read() == b""
