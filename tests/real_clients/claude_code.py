"""Claude Code, and the Messages API."""

import contextlib
import json
import subprocess
from types import SimpleNamespace

from tests.real_clients.client import DUMMY_KEY, PATIENCE, Client
from tests.real_clients.model import event_stream, scripted_model
from tests.real_clients.script import CallMemory, Edit, Read

PREFIX = "mcp__session-memory__"


class MessagesApi:
    """The model's side, for `scripted_model`. The Claude Agent SDK speaks it too."""

    routes = ("/v1/messages",)

    def memory_tools(self, body):
        loaded = [tool["name"] for tool in body["tools"] if not tool.get("defer_loading")]
        return {name.removeprefix(PREFIX) for name in loaded if name.startswith(PREFIX)}

    def answer(self, _path, step, serial):
        blocks = []
        if step.text:
            blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}))
        if call := _tool_call(step):
            name, arguments = call
            opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": name, "input": {}}
            blocks.append((opening, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))

        usage = {"input_tokens": step.tokens, "output_tokens": 1}
        message = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "model": "script", "usage": usage}
        events = [{"type": "message_start", "message": message | {"content": []}}]
        for index, (opening, delta) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": opening})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": "tool_use" if call else "end_turn"}
        events.append({"type": "message_delta", "delta": ending, "usage": usage})
        events.append({"type": "message_stop"})
        return event_stream(events)


class ClaudeCode(MessagesApi, Client):
    name = "claude-code"
    program = "claude"
    transcripts = ".claude/projects"
    resume = ("--continue",)
    file_access = ("--permission-mode", "acceptEdits")
    summary = "<analysis>Thinking it over.</analysis>\n<summary>\n{}\n</summary>"
    full_context = 975_000

    @contextlib.contextmanager
    def conversation(self):
        """Keep one process for several prompts. `say` is the `ask` of that process."""

        def say(prompt, *steps):
            requests = model.play(steps)
            message = {"type": "user", "message": {"role": "user", "content": prompt}}
            print(json.dumps(message), file=process.stdin, flush=True)
            assert any(json.loads(line)["type"] == "result" for line in process.stdout), "Claude Code ended"
            return requests

        arguments = ["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with scripted_model(self) as model, self.started(arguments, environment(model.url), **pipes) as process:
            yield SimpleNamespace(say=say, clear=lambda: say("/clear"))

    def invocation(self, url, options, prompt):
        return [*options, "--print", prompt], environment(url)


def environment(url):
    return {
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Real users have their tools deferred, but a custom address turns that off.
        "ENABLE_TOOL_SEARCH": "true",
        # A busy machine may need more than the usual 5 seconds to start the server.
        "MCP_CONNECT_TIMEOUT_MS": str(PATIENCE * 1000),
        "MCP_TIMEOUT": str(PATIENCE * 1000),
    }


def _tool_call(step):
    match step:
        case CallMemory(tool, arguments):
            return PREFIX + tool, arguments
        case Read(path):
            return "Read", {"file_path": str(path)}
        case Edit(path, old_line, new_line):
            return "Edit", {"file_path": str(path), "old_string": old_line, "new_string": new_line}
    return None
