"""The official TypeScript client, and the MCP conformance suite."""

import json
import shutil
import subprocess

import pytest

from tests.support import COMMAND, ROOT, contents, need

FOLDER = ROOT / "tests/node"
SCENARIOS = ("server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection")


@pytest.fixture
def node():
    program = need(shutil.which("node"), "Node.js")
    need((FOLDER / "node_modules").is_dir(), "`npm ci` in tests/node")

    def node(script, *arguments):
        done = subprocess.run(
            [program, FOLDER / script, *arguments], capture_output=True, encoding="utf-8", timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return node


def test_the_typescript_client_over_stdio(node, workspace):
    reply = json.loads(
        node("client.js", json.dumps({"command": COMMAND[0], "args": [*COMMAND[1:], "--workspace", str(workspace)]}))
    )
    assert (reply["tools"], contents(reply["events"])) == (11, ["Ship on Tuesdays"])


def test_the_typescript_client_over_http(node, run, start):
    token = run("token", "add", "ada", "--role", "developer").stdout.strip()
    url = start("serve", "--port", 0).stdout.readline().split()[-1]
    (event,) = json.loads(node("client.js", json.dumps({"url": url, "token": token})))["events"]
    assert (event["content"], event["actor"]) == ("Ship on Tuesdays", "ada")


def test_the_general_conformance_scenarios(node, start):
    url = start("serve", "--port", 0, "--no-auth").stdout.readline().split()[-1]
    for scenario in SCENARIOS:
        suite = "node_modules/@modelcontextprotocol/conformance/dist/index.js"
        report = node(suite, "server", "--url", url, "--scenario", scenario)
        assert " 0 failed" in report and "Passed: 0/" not in report, report
