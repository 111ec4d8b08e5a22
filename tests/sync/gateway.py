"""What stands between the tests and the AgentCore emulator, and makes that more like the service.

It holds every request to the limits in botocore's service model, which neither botocore nor the emulator checks. It
enforces the IAM policy of each access key, stamps records with the time of their last change, and makes
`namespacePath` match what lies below. A test can also have it fail, or list late.
"""

import json
import re
import time
from functools import cache
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import botocore.session

UPDATED_AT = "x-amz-agentcore-memory-updatedAt"
OPERATIONS = ("BatchCreateMemoryRecords", "ListMemoryRecords", "GetMemoryRecord", "DeleteMemoryRecord")


class Request(NamedTuple):
    operation: str
    key: str
    values: dict


class Failure(NamedTuple):
    status: int
    code: str
    message: str


THROTTLED = Failure(429, "ThrottledException", "Rate exceeded")
EXPIRED = Failure(403, "ExpiredTokenException", "The security token included in the request is expired")
DENIED = Failure(403, "AccessDeniedException", "User is not authorized to perform this action")
NOT_FOUND = Failure(404, "ResourceNotFoundException", "Memory record not found")


@cache
def operations():
    model = botocore.session.get_session().get_service_model("bedrock-agentcore")
    return [model.operation_model(name) for name in OPERATIONS]


def breaches(shape, value, where=""):
    """Give each way in which a value breaks the limits of its shape."""
    limits = shape.metadata
    size = len(value) if isinstance(value, str | list | dict) else value
    if size is not None and not limits.get("min", size) <= size <= limits.get("max", size):
        yield f"{where}: size {size}"
    if "pattern" in limits and not re.fullmatch(limits["pattern"], value):
        yield f"{where}: {value!r} does not match"
    if "enum" in limits and value not in limits["enum"]:
        yield f"{where}: {value!r} is no choice"
    if shape.type_name == "structure":
        yield from (f"{where}.{name}: missing" for name in shape.required_members if name not in value)
        for name, member in value.items():
            yield from breaches(shape.members[name], member, f"{where}.{name}")
    elif shape.type_name == "list":
        for item in value:
            yield from breaches(shape.member, item, f"{where}[]")
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from breaches(shape.key, key, f"{where} key")
            yield from breaches(shape.value, item, f"{where}.{key}")


def allows(policy, request):
    """Judge a request by the few parts of IAM's language that our policies use. Any other part is an error."""
    values = request.values
    namespaces = [each["namespaces"][0] for each in values.get("records", ())] or [values.get("namespace")]
    tests = {
        "StringEquals": lambda found, given: found in given,
        "Null": lambda found, given: json.loads(given) == (found is None),
    }

    def holds(statement, namespace):
        context = {
            "bedrock-agentcore:namespace": namespace,
            "bedrock-agentcore:namespacePath": values.get("namespacePath"),
        }
        conditions = [
            tests[name](context[key], given)
            for name, keys in statement["Condition"].items()
            for key, given in keys.items()
        ]
        is_named = f"bedrock-agentcore:{request.operation}" in statement["Action"]
        return (
            statement["Effect"] == "Allow"
            and is_named
            and statement["Resource"] == values["memoryId"]
            and all(conditions)
        )

    return all(any(holds(statement, namespace) for statement in policy["Statement"]) for namespace in namespaces)


class Gateway:
    def __init__(self, emulator):
        self.emulator = emulator  # an HTTP client
        self.policies = {}  # by access key; one that has none may do everything
        self.requests = []
        self.breaches = []
        self.is_faithful = True  # or else it leaves the emulator's stamps and paths as they are
        self.is_late = False  # new records are then neither listed nor found, until `catch_up`
        self.hidden = set()
        self.before = lambda request: None  # may return a `Failure`
        self.after = lambda request: None  # the same, once the emulator has carried the request out
        self.record_fails = lambda record: None  # may return a `Failure` for one record of a batch

    def catch_up(self):
        self.is_late = False
        self.hidden.clear()

    def count(self, operation):
        return sum(request.operation == operation for request in self.requests)

    def answer(self, method, path, headers, body):
        operation, values = self._read(method, path, body)
        request = Request(operation.name, re.search(r"Credential=([^/]+)", headers["Authorization"])[1], values)
        self.requests.append(request)
        self.breaches += breaches(operation.input_shape, values, operation.name)
        if request.key in self.policies and not allows(self.policies[request.key], request):
            return DENIED
        if values.get("memoryRecordId") in self.hidden:
            return NOT_FOUND
        if failure := self.before(request):
            return failure

        sent = json.loads(body) if body else None
        failed = self._prepare(sent or {})
        if sent and sent.get("records") == []:
            return 201, {"successfulRecords": [], "failedRecords": failed}
        reply = self.emulator.request(method, path, json=sent, headers={"Authorization": headers["Authorization"]})
        found = reply.json()
        if reply.is_error:
            return Failure(reply.status_code, found["__type"], found["message"])
        if "successfulRecords" in found:
            found["failedRecords"] += failed
            self.hidden |= {each["memoryRecordId"] for each in found["successfulRecords"] if self.is_late}
        if "memoryRecordSummaries" in found:  # the service promises no order
            listed = reversed(found["memoryRecordSummaries"])
            found["memoryRecordSummaries"] = [each for each in listed if each["memoryRecordId"] not in self.hidden]
        return self.after(request) or (reply.status_code, found)

    def _read(self, method, path, body):
        address = urlsplit(path)
        for operation in operations():
            pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation.http["requestUri"])
            if operation.http["method"] == method and (match := re.fullmatch(pattern, address.path)):
                values = {name: unquote(value) for name, value in match.groupdict().items()}
                return operation, values | dict(parse_qsl(address.query)) | json.loads(body or "{}")
        self.breaches.append(f"{method} {path}: no call that the policy allows")
        raise AssertionError(path)

    def _prepare(self, sent):
        """Change a request for the emulator, and return the records of it that fail here."""
        if self.is_faithful and "namespacePath" in sent:
            sent["namespacePath"] += "*"
        failed = []
        for record in list(sent.get("records", ())):
            if self.is_faithful:
                record.setdefault("metadata", {})[UPDATED_AT] = {"dateTimeValue": time.time()}
            if failure := self.record_fails(record):
                sent["records"].remove(record)
                reason = {"errorCode": failure.status, "errorMessage": failure.message}
                name = {"requestIdentifier": record["requestIdentifier"], "memoryRecordId": "mem-" + "0" * 40}
                failed.append({"status": "FAILED", **name, **reason})
        return failed

    def handler(gateway):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                answer = gateway.answer(self.command, self.path, self.headers, body)
                is_failure = isinstance(answer, Failure)
                data = json.dumps({"message": answer.message} if is_failure else answer[1]).encode()
                self.send_response(answer[0])
                if is_failure:
                    self.send_header("x-amzn-ErrorType", answer.code)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_DELETE = do_POST

        return Handler
