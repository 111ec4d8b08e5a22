"""What the hub's owner does. Access is IAM's to give and take, so this checks it and writes its policies."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any

from session_memory.domain.access import Member
from session_memory.domain.errors import AccessError, InputError, SessionMemoryError, StorageError, quoted
from session_memory.sync.agentcore import mapping
from session_memory.sync.agentcore.namespaces import Namespaces
from session_memory.sync.agentcore.service import DeniedError, Draft, Service, checked_arn, no_access
from session_memory.sync.remote import Admission

_READING = ("ListMemoryRecords", "GetMemoryRecord")
_WRITING = ("BatchCreateMemoryRecords", "DeleteMemoryRecord")
_PROBE = Draft("session-memory has checked its access.", {mapping.NOTE_KEY: mapping.PROBE_NOTE})


class AgentCoreAdmin:
    """Looks after the hub in the memory with this ARN."""

    def __init__(self, arn: str) -> None:
        self._arn = checked_arn(arn)

    def init(self) -> str:
        """Try what a sync does, and say what these credentials may do. There is nothing to set up."""
        names = Namespaces.from_settings()
        with contextlib.closing(Service(self._arn)) as service:
            lines = [_reading(service, place, names) for place in (names.own, names.shared, names.all_projects)]
            lines.append(_writing(service, names.own))
        return "\n".join([f"The hub is ready. With these credentials, {names.actor}", *lines])

    def add_member(self, member: Member) -> Admission:
        """Return a member's IAM policy, and leave a note of their role and projects in their namespace."""
        names = Namespaces.from_settings(member.name)
        advice = f"Attach this policy to the IAM role or user of {member.name}, in the place of any earlier one."
        try:
            with contextlib.closing(Service(self._arn)) as service:
                _create(service, names.own, mapping.member_note(member))
        except SessionMemoryError as error:  # whoever writes policies may have no access to the memory
            advice += (
                f"\nWarning: their machines cannot learn their role and projects until you run this again "
                f"with credentials that may write to {names.own}. {error}"
            )
        return Admission(json.dumps(self._policy(member, names), indent=2), advice)

    def remove_member(self, name: str) -> None:
        """Raise `InputError`, since nothing that we could do here would end their access."""
        raise InputError(f"hub: only IAM can end access to AgentCore. Detach the policy of {quoted(name)} there.")

    def tokens(self) -> None:
        """Return None, since AgentCore lists too late to check tokens. Each team server keeps its own."""

    def _policy(self, member: Member, names: Namespaces) -> dict[str, Any]:
        statements = [self._statement("Read", _READING, names.readable_by(member))]
        # A call that names a path as well would be allowed for its namespace, and might be answered for its path.
        statements[0]["Condition"]["Null"] = {"bedrock-agentcore:namespacePath": "true"}
        if writable := names.writable_by(member):
            statements.append(self._statement("Write", _WRITING, writable))
        return {"Version": "2012-10-17", "Statement": statements}

    def _statement(self, name: str, actions: Sequence[str], namespaces: Sequence[str]) -> dict[str, Any]:
        return {
            "Sid": f"SessionMemory{name}",
            "Effect": "Allow",
            "Action": [f"bedrock-agentcore:{action}" for action in actions],
            "Resource": self._arn,
            "Condition": {"StringEquals": {"bedrock-agentcore:namespace": list(namespaces)}},
        }


def _reading(service: Service, place: str, names: Namespaces) -> str:
    is_path = place == names.all_projects
    try:
        next(service.records(place, is_path=is_path), None)
    except DeniedError:
        if is_path:
            return f"  may not read all of {place}, and so gets the projects that `hub add-member` names"
        raise no_access(place) from None
    return f"  may read {place}"


def _writing(service: Service, namespace: str) -> str:
    """If the record is too new to be deleted, the next sync that lists it does that."""
    try:
        record_id = _create(service, namespace, _PROBE)
    except DeniedError:
        return f"  may not write to {namespace}, which suits only a reader"
    try:
        service.delete(namespace, record_id)
    except DeniedError:
        raise AccessError(f"hub: IAM allows writing to {namespace} but not deleting, which a purge needs.") from None
    return f"  may write to and delete from {namespace}"


def _create(service: Service, namespace: str, draft: Draft) -> str:
    (outcome,) = [each for outcomes in service.create(namespace, [draft]) for each in outcomes]
    if outcome.id is None:
        raise StorageError(f"hub: AgentCore refused a record in {namespace} ({outcome.reason}).")
    return outcome.id
