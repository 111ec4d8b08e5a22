"""Listing projects and renaming them. domain/projects.py has the rules by which a repository gets its project."""

from dataclasses import replace

from session_memory.domain import arguments
from session_memory.domain.errors import AccessError, InputError, quoted
from session_memory.domain.event import LEARNED_KIND, SESSION_KINDS
from session_memory.domain.filter import ALL_PROJECTS, Filter
from session_memory.domain.results import Project
from session_memory.store.transaction import Transaction
from session_memory.store.view import View
from session_memory.system.redaction import redacted_event


def listed(view: View) -> list[Project]:
    """Return every project that has an entry or a repository, by name."""
    names = view.browsing.project_names() | view.projects.names()
    return [_described(view, name) for name in sorted(names, key=str.casefold)]


def required_name(argument: str, value: object) -> str:
    """Check a project's name, which must be given."""
    name = arguments.label(argument, value)
    if name is None or name == ALL_PROJECTS:
        raise InputError(f"{argument}: {quoted(value)} cannot name a project. Give one name.")
    return name


def rename(transaction: Transaction, old: str, new: str) -> Project:
    """Give a project another name, or merge it into the one that has that name. No entry is rewritten."""
    view = transaction.view
    projects = view.projects
    current = projects.current(old)
    known = view.browsing.project_names() | projects.names()
    if current not in known:
        raise InputError(f"old: there is no project {quoted(old)}. `session-memory project list` names them all.")
    if projects.current(new) not in (new, current):
        raise InputError(
            f"new: entries stored under {quoted(new)} belong to {quoted(projects.current(new))} now. "
            "Give that name to merge the two, or choose another."
        )
    if current != new:
        _check_audiences(transaction, current, new)
        transaction.append([redacted_event(projects.rename_entry(current, new, merges=new in known))])
        transaction.update_overview()
    return _described(view, new)


def _check_audiences(transaction: Transaction, old: str, new: str) -> None:
    """Members are given a project by its name, so a shared one's name says who reads it."""
    shared = transaction.view.newest(Filter(projects=[old], scope="project"))
    if any(event.project != new for event in shared):
        raise AccessError(f"old: {quoted(old)} has entries that are shared by that name, so it cannot be renamed.")
    for name in (old, new):
        if name in transaction.caller.shared_projects:
            raise AccessError(
                f"SESSION_MEMORY_SHARED_PROJECTS names {quoted(name)}, so this would change who sees new events. "
                "Take it out of that setting first."
            )


def _described(view: View, name: str) -> Project:
    written = Filter(SESSION_KINDS, projects=[name], dated=True)
    latest = view.newest(written, 1)
    remotes = [identity.remote for identity in view.projects.identities(name) if identity.remote]
    return Project(
        name=name,
        entries=view.count(written),
        learned=view.count(replace(written, kinds=[LEARNED_KIND], dated=False)),
        last_written=latest[0].timestamp if latest else None,
        remotes=tuple(dict.fromkeys(remotes)),
        former_names=view.projects.names_of(name)[1:],
    )
