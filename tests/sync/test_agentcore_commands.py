"""Setting AgentCore up as the hub, and what the printed IAM policy lets a member do."""

import json
import subprocess
import sys

import botocore.session
import pytest

from tests.support import contents, eventually
from tests.sync.gateway import DENIED, Request, allows, breaches, operations

ARN = "arn:aws:bedrock-agentcore:us-west-2:123456789012:memory/journal-a1b2c3d4e5"
OFFLINE = {"SESSION_MEMORY_HUB": ARN, "SESSION_MEMORY_ORG": "acme", "SESSION_MEMORY_ACTOR": "ada"}
NAMESPACES = {"own": "user/eve-at-example-com", "bo": "user/bo", "shop": "project/shop", "hr": "project/hr"}
NAMESPACES["shared"] = "shared"


@pytest.mark.parametrize(
    ("role", "writable"), [("reader", set()), ("developer", {"own", "shop"}), ("admin", {"own", "shop", "shared"})]
)
def test_the_policy_opens_a_members_namespaces_and_no_others(run, role, writable):
    done = run("hub", "add-member", "eve@example.com", "--role", role, "--project", "shop", **OFFLINE)
    policy = json.loads(done.stdout)

    def may(operation, **values):
        return allows(policy, Request(operation, "", {"memoryId": ARN, **values}))

    def open_to(operation):
        return {name for name, path in NAMESPACES.items() if may(operation, namespace=f"/org/acme/{path}/")}

    assert open_to("ListMemoryRecords") == open_to("GetMemoryRecord") == {"own", "shop", "shared"}
    assert open_to("BatchCreateMemoryRecords") == open_to("DeleteMemoryRecord") == writable
    assert not may("ListMemoryRecords", namespacePath="/org/acme/")
    assert not may("ListMemoryRecords", namespace="/org/acme/shared/", namespacePath="/org/acme/")
    assert "Attach this policy" in done.stderr and "Warning: their machines cannot learn" in done.stderr


def test_init_says_what_the_credentials_may_do_and_leaves_nothing(agentcore, run):
    said = {name: run("hub", "init", **agentcore.settings(name)).stdout for name in (None, "bo", "rea")}
    assert "may not" not in said[None] and "may read /org/acme/project/\n" in said[None]
    assert "may not read all of /org/acme/project/" in said["bo"] and "may write to and delete" in said["bo"]
    assert "may not write" in said["rea"] and agentcore.records() == []


def test_what_init_could_not_delete_yet_goes_at_a_later_sync(agentcore, machine, run):
    agentcore.gateway.is_late = True
    run("hub", "init", **agentcore.settings("bo"))
    agentcore.gateway.catch_up()
    assert len(agentcore.records()) == 1 and machine("bo").sync().pulled == 0 and agentcore.records() == []


def test_init_fails_without_access(agentcore, run):
    def failure(**changed):
        done = run("hub", "init", check=False, **agentcore.settings("bo") | changed)
        assert done.returncode == 1 and done.stdout == ""
        return done.stderr

    assert "IAM denies listing /org/acme/user/ada/" in failure(SESSION_MEMORY_ACTOR="ada")
    mistyped = run("sync", check=False, **agentcore.settings("bo") | {"SESSION_MEMORY_ACTOR": "Bo"})
    assert "/org/acme/user/Bo/. Check SESSION_MEMORY_ORG and SESSION_MEMORY_ACTOR" in mistyped.stderr
    assert "no such memory" in failure(SESSION_MEMORY_HUB=ARN, AWS_ACCESS_KEY_ID="owner")
    agentcore.gateway.before = lambda request: DENIED if request.operation == "DeleteMemoryRecord" else None
    assert "not deleting" in failure()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"SESSION_MEMORY_HUB": "arn:aws:s3:::bucket"}, "not the ARN of an AgentCore memory"),
        ({"SESSION_MEMORY_ORG": ""}, "SESSION_MEMORY_ORG: AgentCore needs"),
        ({"SESSION_MEMORY_ACTOR": " "}, "SESSION_MEMORY_ACTOR: AgentCore needs"),
        ({"SESSION_MEMORY_ACTOR": "ada/../bo"}, "cannot name a member"),
        ({"SESSION_MEMORY_HUB_POLL": "often"}, "SESSION_MEMORY_HUB_POLL"),
        ({"AWS_PROFILE": "unknown"}, "(unknown) could not be found"),
        ({"AWS_ENDPOINT_URL": "no url"}, "Check your AWS settings"),
        ({}, "credentials are missing"),
    ],
)
def test_a_wrong_setting_is_named(run, wrong, message):
    done = run("sync", check=False, **OFFLINE | wrong)
    assert done.returncode == 1 and message in done.stderr


def test_removing_a_member_is_left_to_iam(run):
    done = run("hub", "remove-member", "ada", check=False, **OFFLINE)
    assert done.returncode == 1 and "only IAM can end access" in done.stderr


def test_without_a_note_on_the_member_iam_alone_decides(agentcore, machine):
    agentcore.gateway.policies["dee"] = json.loads(
        json.dumps(agentcore.gateway.policies["bo"]).replace("/bo/", "/dee/")
    )
    ada, dee, anyone = machine("ada"), machine("dee"), machine("anyone")
    ada.share("Atlas")
    ada.record("Context", "Beta", scope="project", project="beta")
    ada.sync()
    assert anyone.sync().pulled == 2

    refused = dee.record("Context", "For all", scope="org")
    dee.share("Mine")
    result = dee.sync()
    assert result.refused == {refused.id: "scope: IAM denies writing to /org/acme/shared/"} and result.pushed == 1
    assert "has no note of yours" in result.notice
    dee.sync()
    assert sorted(contents(dee.query())) == ["Atlas", "For all", "Mine"]


def test_a_team_server_keeps_its_tokens_and_syncs(agentcore, run, serve):
    owner = agentcore.settings(None)
    token = run("token", "add", "dee", "--role", "developer", "--project", "atlas", **owner).stdout.strip()
    serve(**owner).call(token, "memory_record", category="Action", content="Shipped", scope="project", project="atlas")
    eventually(lambda: agentcore.contents() == {"Shipped"})


def test_without_the_extra_the_message_names_it(workspace, monkeypatch):
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)
    program = "import sys; sys.modules['boto3'] = None; from session_memory.cli import main; main()"
    command = [sys.executable, "-c", program, "--workspace", workspace]
    subprocess.run([*command, "record", "Action", "Works without it"], check=True, capture_output=True)
    done = subprocess.run([*command, "sync"], capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "`aws` extra" in done.stderr


def test_no_test_can_reach_aws():
    session = botocore.session.get_session()
    assert session.get_credentials() is None
    assert session.create_client("bedrock-agentcore", "us-west-2").meta.endpoint_url.startswith("http://127.0.0.1:")


def test_the_gateway_notices_what_botocore_and_the_emulator_let_pass():
    record = {"requestIdentifier": "r", "namespaces": ["/a.b/"], "content": {"text": "x" * 16_001}, "timestamp": 1}
    request = {"memoryId": ARN, "records": [record | {"metadata": {"key": {"stringValue": "é"}}}] * 101}
    found = {each.partition(":")[0] for each in breaches(operations()[0].input_shape, request)}
    assert found == {
        ".records",
        ".records[].namespaces[]",
        ".records[].content.text",
        ".records[].metadata.key.stringValue",
    }
