"""Who may see and change what. Every reply is filtered by `Member.sees`; the hub repeats these rules in SQL."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from session_memory.domain import arguments
from session_memory.domain.errors import AccessError, InputError, quoted
from session_memory.domain.event import SCOPES, Event

ROLES = ("reader", "developer", "admin")
_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")


class Audience(NamedTuple):
    """Who a text is for: one author (`user`), a project's members, or everyone (`org`)."""

    scope: str = "user"
    name: str | None = None  # the author or the project; a `user` text with no author is the owner's

    @classmethod
    def of(cls, event: Event) -> "Audience":
        return cls(event.scope, {"user": event.actor, "project": event.project}.get(event.scope))


@dataclass(frozen=True)
class Member:
    """A caller of a shared memory. The workspace's owner, working on it directly, is no member and may do all."""

    name: str
    role: str
    projects: frozenset[str] = frozenset()

    @classmethod
    def of(cls, name: object, role: object, projects: object = ()) -> "Member":
        """From what a person typed. The name becomes the `actor` of every event, and a folder's name."""
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError(f"name: {quoted(name)} cannot name a member. Use up to 64 letters, digits and . _ @ + -")
        if not (chosen := arguments.choice("role", role, ROLES)):
            raise InputError(f"role: missing. Use one of {', '.join(ROLES)}.")
        if "*" in (named := arguments.labels("project", projects)):
            raise InputError('project: "*" is not a project. Name each one.')
        return cls(name, chosen, frozenset(named))

    def is_author(self, actor: str | None) -> bool:
        return actor == self.name or (actor is None and self.role == "admin")

    def sees(self, audience: Audience) -> bool:
        if audience.scope == "user":
            return self.is_author(audience.name)
        return audience.scope == "org" or audience.name in self.projects

    def check_write(self, audience: Audience) -> None:
        if self.role == "reader":
            raise AccessError("role: a reader may not write. Ask an admin for the developer role.")
        if audience.scope == "org" and self.role != "admin":
            raise AccessError("scope: only an admin may write to org. Use user or project.")
        if not self.sees(audience):
            raise AccessError(f"project: only members of {quoted(audience.name)} may write to it. Use scope user.")

    def check_forget(self, target: Event) -> None:
        self.check_write(Audience("user", self.name))
        if self.role != "admin" and not self.is_author(target.actor):
            raise AccessError(f"{target.id}: only its author or an admin may correct or forget it.")

    def check_correction(self, correction: Event, target: Event) -> None:
        self.check_forget(target)
        check_reach(correction, target)


def check_reach(correction: Event, target: Event) -> None:
    """Otherwise its readers would lose the old fact and never see the new one."""
    wider = SCOPES.index(correction.scope) > SCOPES.index(target.scope)
    if not wider and target.scope != "user" and Audience.of(correction) != Audience.of(target):
        raise AccessError(f"scope: a correction must reach everyone who sees {target.id}. Leave out scope and project.")
