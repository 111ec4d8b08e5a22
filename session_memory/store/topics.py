"""What a caller is shown of topics and of MEMORY.md."""

import logging
import re
from collections import defaultdict
from urllib.parse import quote

from session_memory.domain.access import Audience
from session_memory.domain.errors import StorageError
from session_memory.domain.results import Topic
from session_memory.domain.users import USER_PREFIX
from session_memory.journal.entry import split_lines
from session_memory.journal.topic_page import without_bare_headings
from session_memory.journal.topics import Parts, TopicFile, locate, topic_folder, without_statements
from session_memory.journal.workspace import MEMORY_FILE
from session_memory.store import topic_description
from session_memory.store.view import View

MAX_DESCRIPTION = 200  # characters; every briefing pays for every topic's

_NO_PROJECT = "General"  # the heading of the topics that have none
_UNSAFE_IN_LINK = re.compile(r"[^\w./-]")
_log = logging.getLogger(__name__)


def shown(view: View, file: TopicFile) -> Topic:
    """Return a topic without what was forgotten or corrected, or rests on something that the caller may not see."""
    content = _current_parts(view, file).shown().strip()
    if not has_lost_its_sources(view, file):
        content += view.correction_note(file.cites)
    return Topic(file.name, content, _told(view, file), file.project, file.path)


def topic_at(view: View, path: str) -> Topic | None:
    """Return the topic in a file as `shown` does, or None if the caller has no such topic."""
    audience, name = locate(path)
    files = [file for file in view.topic_files([name], audience=audience) if file.path == path]
    return shown(view, files[0]) if files else None


def current_text(view: View, file: TopicFile) -> str:
    """Return what `shown` keeps of the product's part of a topic, without what a person wrote around it."""
    return "\n".join(_current_parts(view, file).ours).strip()


def description_of(view: View, file: TopicFile) -> str:
    """Return a topic's stored description, unless it describes a text that is no longer shown."""
    return "" if has_lost_its_sources(view, file) else file.description


def has_lost_its_sources(view: View, file: TopicFile) -> bool:
    """Say whether the product's part is hidden whole: one event that it rests on is withheld, or all are gone."""
    if not file.cites:
        return False
    return any(map(view.withholds, file.cites)) or all(map(view.is_gone, file.cites))


def overview(view: View, projects: tuple[str, ...] = ()) -> str:
    """Return MEMORY.md with its list of topics up to date. A member gets only a list of their own.

    With `projects`, it lists only their topics and those that have no project.
    """
    try:
        text = view.long_term_text(MEMORY_FILE)
    except StorageError as error:  # the workspace's warnings name it too
        _log.debug("Only the list of topics is shown: %s", error)
        text = ""
    listed = _listing_for(view, projects) if projects else listing(view)
    parts = Parts.split(split_lines(text)).with_ours(listed)
    return without_statements(parts.shown(), view.hides)


def listing(view: View) -> str:
    """Return the product's part of MEMORY.md: a line for each topic, under its project if there are several."""
    lines = defaultdict(list)
    for file in view.topic_files():
        lines[_project_of(file)].append(_line(view, file))
    blocks = []
    for project in sorted(lines, key=lambda name: (name.casefold(), name)):
        if len(lines) > 1:
            blocks.append(f"## {project or _NO_PROJECT}")
        blocks.append("\n".join(lines[project]))
    return "\n\n".join(blocks)


def without_users_paths(warnings: list[str]) -> list[str]:
    """Return the warnings that name no topic of an application's user, since its path holds the user's name."""
    start = topic_folder(Audience("user", USER_PREFIX))
    return [warning for warning in warnings if start not in warning]


def _listing_for(view: View, projects: tuple[str, ...]) -> str:
    """The projects' own topics come first, since a briefing that is short of room loses the end of the list."""
    files = [file for file in view.topic_files() if _project_of(file) in (*projects, "")]
    files.sort(key=lambda file: not _project_of(file))
    return "\n".join(_line(view, file) for file in files)


def _project_of(file: TopicFile) -> str:
    """A topic that is shared with a project's members is about that project, even if its front matter names none."""
    scope, owner = file.audience
    return file.project or (owner if scope == "project" else None) or ""


def _line(view: View, file: TopicFile) -> str:
    link = _UNSAFE_IN_LINK.sub(lambda match: quote(match[0]), file.path)
    line = f"- [{file.name}]({link})"
    description = _told(view, file)[:MAX_DESCRIPTION]
    return f"{line}: {description}" if description else line


def _told(view: View, file: TopicFile) -> str:
    """The description that a caller is given: the one that somebody wrote, or else one of what the page now shows."""
    if topic_description.is_wanted(file):
        return view.topic_description(file, lambda: topic_description.of_page(current_text(view, file)))
    return description_of(view, file)


def _current_parts(view: View, file: TopicFile) -> Parts:
    parts = view.without_gone_lines(file).parts
    if has_lost_its_sources(view, file):
        parts = parts.with_ours("")
    # With the markers in place, a person's text is told from ours.
    parts = Parts.split(split_lines(without_statements(parts.stored(), view.hides)))
    return parts._replace(ours=without_bare_headings(parts.ours))
