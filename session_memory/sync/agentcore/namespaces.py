"""Which namespace holds the entries of which audience. Stored hubs and IAM policies rely on how these are spelt."""

import hashlib
import re
from dataclasses import dataclass

from session_memory.domain.access import Audience, Member, member_name
from session_memory.domain.errors import InputError
from session_memory.domain.limits import MAX_NAME
from session_memory.system.settings import setting

_ORG = "SESSION_MEMORY_ORG"
_ACTOR = "SESSION_MEMORY_ACTOR"
_NOT_IN_SEGMENT = re.compile(r"[^A-Za-z0-9_-]")
_HASH_CHARS = 12  # enough to tell an organisation's names apart


def segment(name: str) -> str:
    """Spell a name with the few characters that a namespace allows: "ada@example.com" is "ada-at-example-com"."""
    spelt = _NOT_IN_SEGMENT.sub("-", name.replace("@", "-at-"))
    if name.isascii():
        return spelt
    # Or all names of one length in another script would share a namespace, and so their readers.
    return f"{spelt}-{hashlib.sha256(name.encode()).hexdigest()[:_HASH_CHARS]}"


@dataclass(frozen=True)
class Namespaces:
    """The namespaces of an organisation, as one of its members sees them."""

    org: str
    actor: str

    @classmethod
    def from_settings(cls, actor: str | None = None) -> "Namespaces":
        """Return those of this machine's member, or of another one. Raises `InputError` if a setting is wrong."""
        org = (setting(_ORG) or "").strip()
        if not org or len(org) > MAX_NAME:
            raise InputError(f"{_ORG}: AgentCore needs your organisation's short name, such as acme. Set it.")
        name = actor or (setting(_ACTOR) or "").strip()
        if not name:
            raise InputError(f"{_ACTOR}: AgentCore needs your name as a member, such as ada@example.com. Set it.")
        return cls(org, member_name(_ACTOR, name))

    @property
    def own(self) -> str:
        """The namespace of this member's private entries."""
        return f"/org/{segment(self.org)}/user/{segment(self.actor)}/"

    @property
    def shared(self) -> str:
        """The namespace of the entries for everyone."""
        return f"/org/{segment(self.org)}/shared/"

    @property
    def all_projects(self) -> str:
        """The path under which the namespaces of all projects lie."""
        return f"/org/{segment(self.org)}/project/"

    def project(self, name: str) -> str:
        """Return a project's namespace."""
        return f"{self.all_projects}{segment(name)}/"

    def projects_of(self, member: Member) -> list[str]:
        """Return the namespaces of a member's projects."""
        return sorted(set(map(self.project, member.projects)))

    def holding(self, audience: Audience) -> str:
        """Return the namespace for an audience, of which any private one is this member."""
        if audience.scope == "project":
            return self.project(audience.name or "")
        return self.own if audience.scope == "user" else self.shared

    def readable_by(self, member: Member) -> list[str]:
        """Return the namespaces that this member may read, given their role and projects."""
        return [self.own, self.shared, *self.projects_of(member)]

    def writable_by(self, member: Member) -> list[str]:
        """Return those of them in which they may create and delete records."""
        if member.role == "reader":
            return []
        return [each for each in self.readable_by(member) if each != self.shared or member.role == "admin"]

    def audience_of(self, namespace: str, claimed_project: object = None) -> Audience | None:
        """Return who a namespace is for, or None if it is none of ours.

        A record's claim counts only for the true spelling of the project whose namespace it is in.
        """
        if namespace == self.own:
            return Audience("user", self.actor)
        if namespace == self.shared:
            return Audience("org")
        if isinstance(claimed_project, str) and namespace == self.project(claimed_project):
            return Audience("project", claimed_project)
        name = namespace.removeprefix(self.all_projects).removesuffix("/")
        return Audience("project", name) if name and namespace == self.project(name) else None
