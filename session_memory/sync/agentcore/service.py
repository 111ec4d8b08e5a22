"""The four calls that we make to AgentCore Memory. Its failures come out as our errors."""

import contextlib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, NamedTuple

import boto3
from botocore import exceptions
from botocore.config import Config

from session_memory.domain.errors import AccessError, BusyError, InputError, StorageError
from session_memory.system.settings import hub_seconds

AT_ONCE = 100  # records in a page or a batch, which is the service's limit

_ARN = re.compile(r"arn:aws[a-z-]*:bedrock-agentcore:[a-z0-9-]+:\d{12}:memory/[A-Za-z][\w-]*", re.ASCII)
_UPDATED_AT = "x-amz-agentcore-memory-updatedAt"  # which the service sets, and can filter by without an index
# The waits before further tries of what was throttled, on top of boto3's own few retries.
_PAUSE_SECONDS = (1, 2)
_LISTING_PAUSE_SECONDS = (1, 2, 4, 8, 16, 32)  # for a listing that is under way, which would have to start again
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.PAYMENT_REQUIRED)  # the second stands for a quota
_FOR_GOOD = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN)  # of one record in a batch
_FAILED_LOGINS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_ABOUT_CREDENTIALS = re.compile("expired|security token", re.IGNORECASE)
_CREDENTIAL_ERRORS = (
    exceptions.NoCredentialsError,
    exceptions.PartialCredentialsError,
    exceptions.CredentialRetrievalError,
    exceptions.TokenRetrievalError,
    exceptions.SSOError,
)
_LONGEST_MESSAGE = 160  # of the service's words, so that our advice still fits into `status`
_NO_REASON = "it gave no reason"
_NOTHING_LOST = "Nothing is lost. Sync again later."


class DeniedError(AccessError):
    """IAM does not let these credentials make this call for this namespace."""


class _InvalidError(StorageError):
    """The service does not take a request as it is."""


class _NotFoundError(StorageError):
    """There is no such record, or no such memory."""


class Draft(NamedTuple):
    """A record that is yet to be created."""

    text: str
    metadata: Mapping[str, str]


class Record(NamedTuple):
    """A record as the service holds it, with those of its metadata that are text."""

    id: str
    namespace: str
    text: str
    metadata: Mapping[str, str]
    created: datetime
    is_stamped: bool  # whether it shows the time of its last change, which a listing can then be filtered by


class Outcome(NamedTuple):
    """What came of one draft: the id of its record, or else why it was refused."""

    draft: Draft
    id: str | None
    reason: str = ""


class Service:
    """One memory. The region comes from its ARN, and the credentials and endpoint from boto3's usual chain.

    Attributes:
        retries: How often a call had to be repeated, since its owner last set this to 0.
        refuses_filter: Whether the service has refused to filter a listing by time.
    """

    def __init__(self, arn: str) -> None:
        self.retries = 0
        self.refuses_filter = False
        self._arn = checked_arn(arn)
        seconds = hub_seconds()
        config = Config(connect_timeout=seconds, read_timeout=seconds, retries={"mode": "standard"})
        region = self._arn.split(":")[3]
        with _failures():
            # A session of its own, so that each connection reads renewed credentials.
            self._client = boto3.Session().client("bedrock-agentcore", region_name=region, config=config)

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def records(self, namespace: str, *, is_path: bool = False, since: datetime | None = None) -> Iterator[Record]:
        """Give the records of a namespace, or of all under a path, in no order. New ones show only after a while."""
        request: dict[str, Any] = {"namespacePath" if is_path else "namespace": namespace, "maxResults": AT_ONCE}
        if since and not self.refuses_filter:
            right = {"metadataValue": {"dateTimeValue": since}}
            request["metadataFilters"] = [{"left": {"metadataKey": _UPDATED_AT}, "operator": "AFTER", "right": right}]
        while True:
            try:
                pauses = _LISTING_PAUSE_SECONDS if "nextToken" in request else _PAUSE_SECONDS
                page = self._call("list_memory_records", pauses, **request)
            except _InvalidError:
                if not request.pop("metadataFilters", None):  # the filter only saves calls
                    raise
                self.refuses_filter = True
                continue
            yield from map(_record, page["memoryRecordSummaries"])
            if not page.get("nextToken"):
                return
            request["nextToken"] = page["nextToken"]

    def get(self, namespace: str, id: str) -> Record | None:
        """Return a record, if it is there."""
        try:
            return _record(self._call("get_memory_record", memoryRecordId=id, namespace=namespace)["memoryRecord"])
        except _NotFoundError:
            return None

    def delete(self, namespace: str, id: str) -> bool:
        """Delete a record, and say whether it was found. One that is not listed yet may not be."""
        try:
            self._call("delete_memory_record", memoryRecordId=id, namespace=namespace)
        except _NotFoundError:
            return False
        return True

    def create(self, namespace: str, drafts: Sequence[Draft]) -> Iterator[list[Outcome]]:
        """Create records, and give the outcomes of each call at once, since a failure may cut the rest short."""
        for start in range(0, len(drafts), AT_ONCE):
            yield from self._create_batch(namespace, drafts[start : start + AT_ONCE])

    def _create_batch(self, namespace: str, drafts: Sequence[Draft]) -> Iterator[list[Outcome]]:
        """A reply that counts as a success may still name records that failed. Only those are sent again."""
        left = {str(number): draft for number, draft in enumerate(drafts)}
        for pause in (0, *_PAUSE_SECONDS):
            self._wait(pause)
            records = [_request(name, namespace, draft) for name, draft in left.items()]
            try:
                reply = self._call("batch_create_memory_records", records=records)
            except _InvalidError as error:
                yield from self._find_invalid(namespace, list(left.values()), error)
                return
            outcomes = _outcomes(reply, left)
            left = {name: draft for name, draft in left.items() if name not in outcomes}
            yield list(outcomes.values())
            if not left:
                return
        reason = next(map(_reason, reply["failedRecords"]), _NO_REASON)
        raise BusyError(f"hub: AgentCore failed to store {len(left)} of a batch's records ({reason}). {_NOTHING_LOST}")

    def _find_invalid(self, namespace: str, drafts: list[Draft], error: Exception) -> Iterator[list[Outcome]]:
        """One record that the service cannot hold must block no other."""
        if len(drafts) == 1:
            yield [Outcome(drafts[0], None, str(error).removeprefix("hub: "))]
            return
        for draft in drafts:
            yield from self._create_batch(namespace, [draft])

    def _call(self, operation: str, pauses: Sequence[float] = (), **request: Any) -> Any:
        for pause in pauses or _PAUSE_SECONDS:
            try:
                return self._call_once(operation, request)
            except BusyError:
                self._wait(pause)
        return self._call_once(operation, request)

    def _call_once(self, operation: str, request: dict[str, Any]) -> Any:
        with _failures():
            reply = getattr(self._client, operation)(memoryId=self._arn, **request)
        self.retries += reply["ResponseMetadata"].get("RetryAttempts", 0)
        return reply

    def _wait(self, seconds: float) -> None:
        if seconds:
            self.retries += 1
            time.sleep(seconds)


def checked_arn(arn: str) -> str:
    """Return a memory's ARN without the space around it, or raise `InputError`."""
    if not _ARN.fullmatch(arn.strip()):
        raise InputError(
            "SESSION_MEMORY_HUB: not the ARN of an AgentCore memory, "
            "such as arn:aws:bedrock-agentcore:us-west-2:123456789012:memory/journal-a1b2c3d4e5."
        )
    return arn.strip()


def no_access(namespace: str) -> AccessError:
    """Return the error for a namespace that every member must be able to list."""
    return AccessError(
        f"hub: IAM denies listing {namespace}. Check SESSION_MEMORY_ORG and SESSION_MEMORY_ACTOR, "
        "and have the policy of `hub add-member` attached."
    )


def _request(name: str, namespace: str, draft: Draft) -> dict[str, Any]:
    """It names no strategy, which would drop our metadata, and no expiry."""
    return {
        "requestIdentifier": name,
        "namespaces": [namespace],
        "content": {"text": draft.text},
        "timestamp": datetime.now(UTC),
        "metadata": {key: {"stringValue": value} for key, value in draft.metadata.items()},
    }


def _outcomes(reply: Mapping[str, Any], drafts: Mapping[str, Draft]) -> dict[str, Outcome]:
    """By name, the drafts that were stored or refused for good. The others are worth another try."""
    outcomes = {}
    for each in reply["successfulRecords"]:
        if (name := each.get("requestIdentifier")) in drafts:
            outcomes[name] = Outcome(drafts[name], each["memoryRecordId"])
    for each in reply["failedRecords"]:
        if (name := each.get("requestIdentifier")) in drafts and each.get("errorCode") in _FOR_GOOD:
            outcomes[name] = Outcome(drafts[name], None, _reason(each))
    return outcomes


def _reason(failed: Mapping[str, Any]) -> str:
    return _shortened(failed.get("errorMessage") or _NO_REASON)


def _record(found: Mapping[str, Any]) -> Record:
    metadata = found.get("metadata", {})
    texts = {key: value["stringValue"] for key, value in metadata.items() if "stringValue" in value}
    lists = {key: ",".join(value["stringListValue"]) for key, value in metadata.items() if "stringListValue" in value}
    return Record(
        id=found["memoryRecordId"],
        namespace=next(iter(found.get("namespaces", ())), ""),
        text=found.get("content", {}).get("text", ""),
        metadata=texts | lists,
        created=found["createdAt"],
        is_stamped=_UPDATED_AT in metadata,
    )


@contextlib.contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(error) from None
    except _CREDENTIAL_ERRORS as error:
        raise _bad_credentials(_shortened(str(error))) from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        what = "timed out" if "timeout" in type(error).__name__.lower() else "cannot be reached"
        raise StorageError(f"hub: AgentCore {what}. Check the network and AWS_ENDPOINT_URL. {_NOTHING_LOST}") from None
    except (exceptions.BotoCoreError, ValueError) as error:  # such as an unknown profile, or an endpoint that is no URL
        raise InputError(f"hub: {_shortened(str(error))}. Check your AWS settings.") from None


def _refusal(error: Any) -> Exception:
    code = error.response.get("Error", {}).get("Code", "")
    message = _shortened(error.response.get("Error", {}).get("Message") or code)
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if status in _BUSY or code.startswith("Throttl"):
        return BusyError(f"hub: AgentCore throttles this account, or a quota is used up ({message}). {_NOTHING_LOST}")
    if code == "AccessDeniedException" and not _ABOUT_CREDENTIALS.search(message):
        return DeniedError(f"hub: IAM denies {error.operation_name}. Have the policy of `hub add-member` attached.")
    if status in _FAILED_LOGINS or _ABOUT_CREDENTIALS.search(f"{code} {message}"):
        return _bad_credentials(message)
    if status == HTTPStatus.NOT_FOUND:
        return _NotFoundError(f"hub: AgentCore has no such memory ({message}). Check the ARN in SESSION_MEMORY_HUB.")
    if status == HTTPStatus.BAD_REQUEST:
        return _InvalidError(f"hub: AgentCore refused a request ({message})")
    return StorageError(f"hub: AgentCore failed ({message}). {_NOTHING_LOST}")


def _bad_credentials(cause: str) -> AccessError:
    return AccessError(
        f"hub: your AWS credentials are missing, wrong or expired ({cause}). Renew them. Nothing is lost."
    )


def _shortened(message: str) -> str:
    return " ".join(message.split())[:_LONGEST_MESSAGE].rstrip(".")
