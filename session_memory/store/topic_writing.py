"""Writing a topic: checking a caller's text, and putting it in the product's part of the file."""

import re
from dataclasses import dataclass, replace

from session_memory.domain import arguments, times
from session_memory.domain.access import Audience
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import Event, cited_ids, new_id, unciting
from session_memory.domain.results import Topic
from session_memory.journal.topics import TopicFile, topic_path
from session_memory.store import topics
from session_memory.store.caller import Caller, project_name
from session_memory.store.transaction import Transaction
from session_memory.system.redaction import redacted

# Up to 64 letters, digits, - and _, except the names that Windows keeps for devices.
_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[^\W_][\w-]{0,63}")


@dataclass(frozen=True)
class TopicDraft:
    """The arguments of `write_topic`, checked and masked."""

    name: str
    text: str
    description: str
    cites: tuple[str, ...]
    project: str | None

    @classmethod
    def of(cls, name: object, content: object, description: object, cites: object, project: object) -> "TopicDraft":
        """Make a draft from a caller's arguments, and raise `InputError` if one is wrong."""
        return cls(
            name=topic_name(name),
            text=redacted(arguments.required_text("content", content)),
            description=redacted(arguments.label("description", description, topics.MAX_DESCRIPTION) or ""),
            cites=arguments.ids("cites", cites),
            project=project_name(project),
        )


def topic_name(value: object) -> str:
    """Return the name that a new topic would get, or raise `InputError` if this cannot be one."""
    given = arguments.label("name", value) or ""
    name = given.lower().removesuffix(".md").replace(" ", "-")
    if not _NAME.fullmatch(name):
        raise InputError(f"name: {quoted(value)} cannot name a topic. Use up to 64 letters, digits, - and _.")
    return name


def write_topic(transaction: Transaction, draft: TopicDraft) -> Topic:
    """Create or replace a caller's topic, and return it as they will be shown it."""
    view = transaction.view
    caller = transaction.caller
    text = unciting(draft.text, view.may_cite)
    description = unciting(draft.description, view.may_cite)
    cited_inline = cited_ids(text)
    sources = [view.require("cites", id) for id in draft.cites]
    sources += filter(None, map(view.get, cited_inline))
    audience = _audience(caller, draft.project, sources)
    if caller.member:
        caller.member.check_write(audience)

    cited_by_whole = tuple(id for id in draft.cites if id not in cited_inline)
    new = TopicFile(topic_path(audience, draft.name), description, draft.project, cited_by_whole)
    file = save_topic(transaction, new, text)
    if not audience.is_user:  # MEMORY.md does not list theirs
        transaction.update_overview()
    return topics.shown(view, file)


def save_topic(transaction: Transaction, new: TopicFile, text: str) -> TopicFile:
    """Put `text` in the product's part of a topic's file, and what it replaces in the journal. It checks no rights.

    `new` gives the path and the front matter. The result is the file as it now stands.
    """
    path = transaction.path_of_topic(new.audience, new.name) or new.path
    stored = transaction.read_file(path)
    old = TopicFile.parse(path, stored)
    current = transaction.view.projects.current
    if old.text and old.project and new.project and current(old.project) != current(new.project):
        raise InputError(f"name: the topic {quoted(old.name)} is about the project {quoted(old.project)}. Use another.")

    file = replace(
        old,
        description=new.description or topics.description_of(transaction.owner_view, old),
        project=new.project or old.project,
        cites=new.cites,
        parts=old.parts.with_ours(_without_persons_text(text, old)),
    )
    if file.stored() == stored:
        return file
    only_added_to = set(old.parts.ours) <= {*file.parts.ours, ""}
    transaction.check_replaceable(path)
    if not only_added_to:
        transaction.append([_revision(transaction.caller, old)])
    transaction.replace_files({path: file.stored()})
    return file


def _without_persons_text(text: str, old: TopicFile) -> str:
    """An agent that read the topic gives the person's text back with its own."""
    for lines in (old.parts.before, old.parts.after):
        theirs = "\n".join(lines).strip()
        if theirs:
            text = f"\n{text}\n".replace(f"\n{theirs}\n", "\n").strip("\n")
    return text


def _audience(caller: Caller, project: str | None, sources: list[Event]) -> Audience:
    """A member's topic is private, unless it names a project and cites only what that project's members see."""
    shared = {Audience("project", project), Audience("org")}
    may_share = caller.member and not caller.member.is_user
    if may_share and project and sources and all(Audience.of(event) in shared for event in sources):
        return Audience("project", project)
    return Audience("user", caller.actor)


def _revision(caller: Caller, old: TopicFile) -> Event:
    """The entry that keeps a topic's replaced text, for the same readers."""
    scope, reader = old.audience
    return Event(
        id=new_id(),
        timestamp=times.now(),
        category="Revision",
        content=redacted(old.text),
        kind="revision",
        session=caller.session,
        project=reader if scope == "project" else old.project,
        scope=scope,
        actor=reader if scope == "user" else caller.actor,
        cites=old.cites,
        topic=old.name,
    )
