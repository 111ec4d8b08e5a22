"""Long-term notes: reading topics as a caller may see them, writing them, and listing them in MEMORY.md."""

import contextlib
import functools
import re
from dataclasses import dataclass, replace
from urllib.parse import quote

import numpy as np

from session_memory.domain import arguments, times
from session_memory.domain.access import Audience
from session_memory.domain.errors import InputError, StorageError, quoted
from session_memory.domain.event import Event, cited_ids, new_id
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import Parts, TopicFile, locate, long_term_entries, topic_path, without_statements
from session_memory.journal.workspace import MEMORY_FILE, Workspace
from session_memory.store.caller import Caller, project_name
from session_memory.store.lens import Lens
from session_memory.store.store import Store
from session_memory.system.redaction import redacted

_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[^\W_][\w-]{0,63}")  # less the names that Windows keeps
_MAX_DESCRIPTION = 200


@dataclass(frozen=True)
class Topic:
    name: str
    content: str
    description: str = ""
    project: str | None = None
    source: str = ""


def topic_files(workspace: Workspace, lens: Lens) -> list[TopicFile]:
    """The topics that the caller may read, as they are stored. Show them only through `shown`."""
    files = []
    for path in sorted(name for name in lens.index.follower.positions if name.startswith("topics/")):
        if not lens.member or lens.member.sees(locate(path)[0]):
            with contextlib.suppress(StorageError):  # the follower names it in the warnings
                files.append(_parsed(path, workspace.read_text(path)))
    return files


def shown(workspace: Workspace, lens: Lens, file: TopicFile) -> Topic:
    """Without what was forgotten or corrected, or rests on something that the caller may not see."""
    content = without_statements(_current_parts(workspace, lens, file).shown(), lens.hides).strip()
    content += "" if is_void(lens, file) else lens.remark_on(file.cites)
    return Topic(file.name, content, description_of(lens, file), file.project, file.path)


def current_text(workspace: Workspace, lens: Lens, file: TopicFile) -> str:
    """As `shown`, but only the product's part."""
    return without_statements("\n".join(_current_parts(workspace, lens, file).ours), lens.hides).strip()


def is_void(lens: Lens, file: TopicFile) -> bool:
    """Whether the product's text as a whole has lost its ground."""
    return any(map(lens.withholds, file.cites)) or lens.catalog.standing.all_gone(file.cites)


def overview(workspace: Workspace, lens: Lens) -> str:
    """MEMORY.md with its list of topics up to date. A member gets the list of their own, and none of the rest."""
    parts, lines = Parts(), _listing(workspace, lens)
    if lens.is_owner:
        with contextlib.suppress(StorageError):
            parts = Parts.split(split_lines(file_text(workspace, lens, MEMORY_FILE)))
    return without_statements(parts.with_ours(lines).shown(), lens.hides)


def write_overview(store: Store) -> None:
    """Call inside `writing`. A MEMORY.md that cannot be read is left alone; the warnings name it."""
    with contextlib.suppress(StorageError):
        text = "\n".join(split_lines(store.workspace.read_text(MEMORY_FILE)))
        parts, lines = Parts.split(split_lines(text or "# Memory")), _listing(store.workspace, Lens(store.index, None))
        if lines != "\n".join(parts.ours):
            store.workspace.replace(MEMORY_FILE, parts.with_ours(lines).stored())


def write_topic(
    store: Store, caller: Caller, name: object, content: object, description: object, cites: object, project: object
) -> Topic:
    wanted, text = topic_name(name), redacted(arguments.required_text("content", content))
    summary = redacted(arguments.label("description", description, _MAX_DESCRIPTION) or "")
    ids, owner = arguments.ids("cites", cites), project_name(project)
    with store.writing(caller.member) as lens:
        sources = [lens.require("cites", id) for id in ids] + list(filter(None, map(lens.get, cited_ids(text))))
        audience = _audience(caller, owner, sources)
        if caller.member:
            caller.member.check_write(audience)
        whole = tuple(id for id in ids if id not in cited_ids(text))
        file = store_topic(store, caller, TopicFile(topic_path(audience, wanted), summary, owner, whole), text)
        write_overview(store)
        return shown(store.workspace, Lens(store.index, caller.member), file)


def store_topic(store: Store, caller: Caller, new: TopicFile, text: str) -> TopicFile:
    """Put `text` in the product's part of the file, and what it replaces in the journal. Call inside `writing`."""
    known = (
        path for path in store.index.follower.positions if path.casefold().replace(" ", "-") == new.path.casefold()
    )
    path = next(known, new.path)
    stored = store.workspace.read_text(path)
    old = TopicFile.parse(path, stored)
    if old.text and old.project and new.project and old.project != new.project:
        raise InputError(f"name: the topic {quoted(old.name)} is about the project {quoted(old.project)}. Use another.")
    for theirs in ("\n".join(part).strip() for part in (old.parts.before, old.parts.after)):
        # An agent that read the topic gives the person's text back with its own.
        text = f"\n{text}\n".replace(f"\n{theirs}\n", "\n").strip("\n") if theirs else text
    outdated = is_void(Lens(store.index, None), old)
    file = replace(
        old,
        description=new.description or ("" if outdated else old.description),
        project=new.project or old.project,
        cites=new.cites,
        parts=old.parts.with_ours(text),
    )
    if file.stored() != stored:
        # Text that was only added to is all still there.
        if not set(old.parts.ours) <= {*file.parts.ours, ""}:
            store.append([_revision(caller, old)])
        store.workspace.replace(path, file.stored())
        store.index.refresh()
    return file


def topic_name(value: object) -> str:
    name = (arguments.label("name", value) or "").lower().removesuffix(".md").replace(" ", "-")
    if not _NAME.fullmatch(name):
        raise InputError(f"name: {quoted(value)} cannot name a topic. Use up to 64 letters, digits, - and _.")
    return name


def _audience(caller: Caller, project: str | None, sources: list[Event]) -> Audience:
    """A member's topic is private, unless it names a project and cites only what that project's members see."""
    shared = {Audience("project", project), Audience("org")}
    if caller.member and project and sources and all(Audience.of(event) in shared for event in sources):
        return Audience("project", project)
    return Audience("user", caller.actor)


def _revision(caller: Caller, old: TopicFile) -> Event:
    scope, reader = old.audience
    return Event(
        new_id(),
        times.now(),
        "Revision",
        redacted(old.text),
        kind="revision",
        session=caller.session,
        project=reader if scope == "project" else old.project,
        scope=scope,
        actor=reader if scope == "user" else caller.actor,
        cites=old.cites,
        topic=old.name,
    )


def _listing(workspace: Workspace, lens: Lens) -> str:
    lines = []
    for file in topic_files(workspace, lens):
        description = description_of(lens, file)[:_MAX_DESCRIPTION]
        lines.append(f"- [{file.name}]({_link(file.path)})" + (f": {description}" if description else ""))
    return "\n".join(lines)


def _link(path: str) -> str:
    return re.sub(r"[^\w./-]", lambda match: quote(match[0]), path)


def description_of(lens: Lens, file: TopicFile) -> str:
    return "" if is_void(lens, file) else file.description


def _current_parts(workspace: Workspace, lens: Lens, file: TopicFile) -> Parts:
    parts = _parsed(file.path, file_text(workspace, lens, file.path)).parts
    return parts.with_ours("") if is_void(lens, file) else parts


def file_text(workspace: Workspace, lens: Lens, path: str) -> str:
    """The file, less the statements that were themselves forgotten or corrected."""
    catalog, text = lens.catalog, workspace.read_text(path)
    rows = np.flatnonzero(catalog.labelled("file", path) & catalog["alive"]).tolist()
    if not (gone := {catalog.ids[row] for row in rows if catalog.standing.is_gone(catalog.ids[row])}):
        return text
    entries = long_term_entries(path, text, times.now())
    dropped = {number for event, lines in entries if event.id in gone for number in lines}
    return "\n".join(line for number, line in enumerate(split_lines(text)) if number not in dropped)


_parsed = functools.lru_cache(maxsize=256)(TopicFile.parse)
