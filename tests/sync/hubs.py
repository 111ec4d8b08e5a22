"""Each kind of hub as the tests see it, so that one suite runs against both. A member's name of None is the owner."""

import contextlib
import json
import os
import time
from datetime import UTC, datetime
from unittest import mock

import boto3
import psycopg

from session_memory.domain.access import Member
from session_memory.sync import hubs
from tests.sync.gateway import UPDATED_AT

REGION = "us-east-1"
ORG = "acme"
VALUE_KINDS = {str: "stringValue", list: "stringListValue"}


class Hub:
    def url(self, name):
        return self.settings(name)["SESSION_MEMORY_HUB"]

    @contextlib.contextmanager
    def as_member(self, name):
        """Give the hub's address, with the other settings that connecting to it reads."""
        others = {key: value for key, value in self.settings(name).items() if key != "SESSION_MEMORY_HUB"}
        with mock.patch.dict(os.environ, others):
            yield self.url(name)


class PostgresHub(Hub):
    def __init__(self, urls):
        self.urls = urls

    def settings(self, name):
        return {"SESSION_MEMORY_HUB": self.urls[name]}

    def add_member(self, name, role, projects=()):
        hubs.admin(self.urls[None]).add_member(Member.of(name, role, projects))

    def contents(self):
        return {content for (content,) in self._run("SELECT content FROM session_memory.entries WHERE NOT erased")}

    def everything(self):
        return str(self._run("SELECT kind, content, details FROM session_memory.entries"))

    def lose_everything(self, *machines):
        with psycopg.connect(self.urls[None]) as database:
            database.execute("TRUNCATE session_memory.entries")

    def _run(self, query):
        with psycopg.connect(self.urls[None]) as database:
            return database.execute(query).fetchall()


class AgentCoreHub(Hub):
    """A new memory on the emulator. Each member's access key is their name, and `gateway` enforces their policy."""

    def __init__(self, emulator_url, gateway, gateway_url, pass_time):
        self.gateway, self.gateway_url, self.pass_time = gateway, gateway_url, pass_time
        session = boto3.Session("test", "test", region_name=REGION)
        with contextlib.closing(session.client("bedrock-agentcore-control", endpoint_url=emulator_url)) as control:
            name = f"journal{os.urandom(8).hex()}"
            self.arn = control.create_memory(name=name, eventExpiryDuration=30)["memory"]["arn"]
        self.direct = session.client("bedrock-agentcore", endpoint_url=emulator_url)
        self.other_tool = session.client("bedrock-agentcore", endpoint_url=gateway_url)

    def close(self):
        self.direct.close()
        self.other_tool.close()

    def settings(self, name):
        return {
            "SESSION_MEMORY_HUB": self.arn,
            "SESSION_MEMORY_ORG": ORG,
            "SESSION_MEMORY_ACTOR": name or "owner",
            "SESSION_MEMORY_HUB_POLL": "1",
            "AWS_ENDPOINT_URL": self.gateway_url,
            "AWS_ACCESS_KEY_ID": name or "owner",
            "AWS_SECRET_ACCESS_KEY": "test",
        }

    def add_member(self, name, role, projects=()):
        with self.as_member(None) as arn:
            admission = hubs.admin(arn).add_member(Member.of(name, role, projects))
        assert "Warning" not in admission.advice
        self.gateway.policies[name] = json.loads(admission.access)

    def records(self, namespace="/*"):
        """All but the notes on members."""
        pages = self.direct.get_paginator("list_memory_records").paginate(
            memoryId=self.arn, namespace=namespace, PaginationConfig={"PageSize": 100}
        )
        found = [record for page in pages for record in page["memoryRecordSummaries"]]
        return [each for each in found if each.get("metadata", {}).get("sessionMemory") != {"stringValue": "member"}]

    def put(self, namespace, text, **metadata):
        """Create a record as another tool would, and return its id."""
        record = {"requestIdentifier": "r", "namespaces": [namespace], "content": {"text": text}}
        record["timestamp"] = datetime.now(UTC)
        if metadata:
            record["metadata"] = {key: {VALUE_KINDS[type(value)]: value} for key, value in metadata.items()}
        reply = self.other_tool.batch_create_memory_records(memoryId=self.arn, records=[record])
        return reply["successfulRecords"][0]["memoryRecordId"]

    def edit(self, id, text):
        record = {"memoryRecordId": id, "timestamp": datetime.now(UTC), "content": {"text": text}}
        record["metadata"] = {UPDATED_AT: {"dateTimeValue": datetime.fromtimestamp(time.time(), UTC)}}
        self.direct.batch_update_memory_records(memoryId=self.arn, records=[record])

    def put_copy(self, record):
        metadata = {key: value["stringValue"] for key, value in record["metadata"].items() if "stringValue" in value}
        self.put(record["namespaces"][0], record["content"]["text"], **metadata)

    def contents(self):
        return {record["content"]["text"].rpartition("\n")[0] for record in self.records()}

    def everything(self):
        return str(self.records())

    def lose_everything(self, *machines):
        """These machines miss it at their next whole listing, and believe it at the one after."""
        for record in self.records():
            self.direct.delete_memory_record(memoryId=self.arn, memoryRecordId=record["memoryRecordId"])
        self.pass_time(days=1)
        for machine in machines:
            assert machine.sync().pushed == 0
        self.pass_time(days=1)
