"""Who may see and change what. Every reply is filtered by `Member.audiences`; the hub repeats this in SQL."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeGuard

from session_memory.domain import arguments
from session_memory.domain.errors import AccessError, InputError, quoted
from session_memory.domain.event import SCOPES, Event
from session_memory.domain.users import is_user, user_actor

ROLES = ("reader", "developer", "admin")

# "ana" or "ana.b@example.org". It starts with a letter or digit, because it also names a folder.
_MEMBER_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")


def is_member_name(name: object) -> TypeGuard[str]:
    """Tell whether a team's member can have this name."""
    return isinstance(name, str) and bool(_MEMBER_NAME.fullmatch(name))


def member_name(argument: str, value: object) -> str:
    """Return the member's name in an argument or a setting, or raise InputError."""
    if not is_member_name(value):
        raise InputError(
            f"{argument}: {quoted(value)} cannot name a member. Use up to 64 letters, digits and . _ @ + -"
        )
    return value


class Audience(NamedTuple):
    """Who a text is for: one author (`user`), a project's members (`project`), or everyone (`org`).

    `name` is the author or the project. A `user` text with no author belongs to the workspace's owner.
    """

    scope: str = "user"
    name: str | None = None

    @classmethod
    def of(cls, event: Event) -> "Audience":
        """Return who an event is for."""
        if event.scope == "user":
            return cls("user", event.actor)
        if event.scope == "project":
            return cls("project", event.project)
        return cls(event.scope)

    @property
    def is_user(self) -> bool:
        """Whether it is one of an application's users."""
        return self.scope == "user" and is_user(self.name)


@dataclass(frozen=True)
class Member:
    """A caller of a shared memory, with one of the `ROLES` and the projects that they belong to.

    The workspace's owner, working on it directly, is not a member and may do everything. An application's user is a
    developer with no projects, under a name that no team member can have.
    """

    name: str
    role: str
    projects: frozenset[str] = frozenset()

    @classmethod
    def of(cls, name: object, role: object, projects: object = ()) -> "Member":
        """Make a member from what a person typed, or raise InputError.

        The name becomes the `actor` of each of the member's events, and the name of a folder.
        """
        checked_name = member_name("name", name)
        chosen_role = arguments.choice("role", role, ROLES)
        if chosen_role is None:
            raise InputError(f"role: missing. Use one of {', '.join(ROLES)}.")
        project_names = arguments.labels("project", projects)
        if "*" in project_names:
            raise InputError('project: "*" is not a project. Name each one.')
        return cls(checked_name, chosen_role, frozenset(project_names))

    @classmethod
    def for_user(cls, name: object) -> "Member":
        """Make the member that one of an application's users acts as, or raise InputError."""
        return cls(user_actor(name), "developer")

    @property
    def is_user(self) -> bool:
        """Whether this is one of an application's users."""
        return is_user(self.name)

    @cached_property
    def audiences(self) -> frozenset[Audience]:
        """Every audience that this member is part of."""
        found = {Audience("user", self.name), Audience("org")}
        found.update(Audience("project", project) for project in self.projects)
        if self.is_author(None):
            found.add(Audience("user"))
        return frozenset(found)

    def is_author(self, actor: str | None) -> bool:
        """Tell whether a text by `actor` counts as this member's own. The owner's texts count as an admin's."""
        if actor is None:
            return self.role == "admin"
        return actor == self.name

    def sees(self, audience: Audience) -> bool:
        """Tell whether this member may read a text for that audience."""
        return audience in self.audiences

    def check_write(self, audience: Audience) -> None:
        """Raise AccessError unless this member may write for that audience."""
        if self.role == "reader":
            raise AccessError("role: a reader may not write. Ask an admin for the developer role.")
        if self.is_user and audience.scope != "user":
            raise AccessError("scope: a user may write and correct only their own events, whose scope is user.")
        if audience.scope == "org" and self.role != "admin":
            raise AccessError("scope: only an admin may write to org. Use user or project.")
        if not self.sees(audience):
            raise AccessError(f"project: only members of {quoted(audience.name)} may write to it. Use scope user.")

    def check_forget(self, target: Event) -> None:
        """Raise AccessError unless this member may write, and is the event's author or an admin."""
        self.check_write(Audience("user", self.name))
        if self.role != "admin" and not self.is_author(target.actor):
            raise AccessError(f"{target.id}: only its author or an admin may correct or forget it.")

    def check_correction(self, correction: Event, target: Event) -> None:
        """Raise AccessError unless this member may replace `target` with `correction`."""
        self.check_forget(target)
        check_reach(correction, target)


def check_reach(correction: Event, target: Event) -> None:
    """Raise AccessError unless a correction reaches everyone who sees its target.

    Otherwise those readers would lose the old fact and never see the new one.
    """
    is_wider = SCOPES.index(correction.scope) > SCOPES.index(target.scope)
    if is_wider or target.scope == "user":
        return
    if Audience.of(correction) != Audience.of(target):
        raise AccessError(f"scope: a correction must reach everyone who sees {target.id}. Leave out scope and project.")
