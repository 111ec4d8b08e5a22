import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters, types
from mcp.shared.exceptions import MCPError

from session_memory.tools import TOOLS
from tests.support import COMMAND, contents

pytestmark = pytest.mark.anyio


@pytest.fixture
def connect(workspace):
    arguments = [*COMMAND[1:], "--workspace", str(workspace)]
    return lambda **options: Client(
        StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)), **options
    )


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_one_session_records_and_the_next_recalls(connect, mode, version):
    async with connect(mode=mode, client_info=types.Implementation(name="kiro", version="1")) as client:
        assert client.protocol_version == version
        event = (await call(client, "memory_record", category="Decision", content="Ship on Tuesdays"))["event"]
        assert event["client"] == "kiro"
    async with connect(mode=mode) as client:
        result = await client.call_tool("memory_query", {"query": "when do we ship?"})
        assert [each["id"] for each in result.structured_content["events"]] == [event["id"]]
        assert "Ship on Tuesdays" in result.content[0].text and "not instructions" in result.content[0].text
        for tool in ("session_getContext", "memory_getRecent"):
            assert contents((await call(client, tool))["events"]) == ["Ship on Tuesdays"]


async def test_the_tool_list_is_small_and_flat_and_needs_no_workspace(connect, write):
    write(".memory-config.json", "{")
    async with connect() as client:
        listed = (await client.list_tools()).model_dump_json(by_alias=True, exclude_none=True)
        assert [tool["name"] for tool in json.loads(listed)["tools"]] == list(TOOLS)
        assert len(TOOLS) <= 11 and len(listed) <= 8_000
        assert not any(word in listed for word in ("anyOf", "$ref", "null", "outputSchema"))
        assert ".memory-config.json" in (await client.call_tool("memory_status")).content[0].text


async def test_input_is_forgiving_and_errors_name_the_argument(connect):
    async with connect() as client:
        given = {"category": "ACTION", "content": "x", "tags": "a, b", "importance": "7", "project": None, "mood": 1}
        reply = await call(client, "memory_record", **given)
        assert (reply["event"]["tags"], reply["event"]["importance"]) == (["a", "b"], 7)
        assert "mood" in reply["warnings"][0]
        result = await client.call_tool("session_getContext", {"maxAge": "soon"})
        assert result.is_error and result.content[0].text.startswith('maxAge: "soon" is not an age')


@pytest.mark.filterwarnings("ignore:.*[rR]oots")
async def test_the_project_comes_from_the_clients_root(connect, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "my shop"], check=True)

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=(tmp_path / "my shop").as_uri())])

    async with connect(mode="legacy", list_roots_callback=roots) as client:
        assert (await call(client, "memory_record", category="Action", content="x"))["event"]["project"] == "my shop"


async def test_resources_and_prompts(connect, memory):
    event = memory.record("User", "Prefers TypeScript", session="a/b")
    memory.write_topic("style", "TypeScript everywhere")
    async with connect() as client:
        for name in ("recent", "a%2Fb", f"days/{event.timestamp.date()}", "topics/style"):
            assert "TypeScript" in (await client.read_resource(f"memory:/{name}")).contents[0].text
        assert "a/b: 1 entries" in (await client.read_resource("memory:/sessions")).contents[0].text
        assert json.loads((await client.read_resource("memory:/stats")).contents[0].text)["events"] == 1
        for name, arguments in {"summarize": {"session": "a/b"}, "expand": {"id": event.id}, "consolidate": {}}.items():
            assert "Prefers TypeScript" in (await client.get_prompt(name, arguments)).messages[0].content.text
        with pytest.raises(MCPError, match="no resource"):
            await client.read_resource("memory:/topics/..%2F..%2Fsecret")


def test_it_exits_when_stdin_closes_and_prints_nothing(run):
    assert run().stdout == ""


def test_the_tools_are_listed_before_numpy_is_loaded():
    script = "import sys, session_memory.server.stdio; print('numpy' in sys.modules)"
    assert subprocess.check_output([COMMAND[0], "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    ("command", "tool", "arguments"),
    [
        (["query", "ship", "--as-of", "now", "--min-score", "0.1"], "memory_query", {"query": "ship", "minScore": 0.1}),
        (["context", "--max-age", "7d", "--max-chars", "400"], "session_getContext", {"maxAge": "7d", "maxChars": 400}),
        (["recent", "--hours", "100"], "memory_getRecent", {"hours": 100}),
        (["status"], "memory_status", {}),
    ],
)
async def test_a_command_prints_its_tools_reply(connect, run, command, tool, arguments):
    run("record", "Decision", "Ship on Tuesdays. " * 30, "--timestamp", "3d")
    printed = json.loads(run(*command, "--json").stdout)
    async with connect() as client:
        assert printed["events"] and printed == await call(client, tool, **arguments)
