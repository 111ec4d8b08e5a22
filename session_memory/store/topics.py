"""What a caller is shown of topics and of MEMORY.md."""

import logging
import re
from urllib.parse import quote

from session_memory.domain.errors import StorageError
from session_memory.domain.results import Topic
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import Parts, TopicFile, without_statements
from session_memory.journal.workspace import MEMORY_FILE
from session_memory.store.view import View

MAX_DESCRIPTION = 200  # characters; every briefing pays for every topic's

_UNSAFE_IN_LINK = re.compile(r"[^\w./-]")
_log = logging.getLogger(__name__)


def shown(view: View, file: TopicFile) -> Topic:
    """Return a topic without what was forgotten or corrected, or rests on something that the caller may not see."""
    content = without_statements(_current_parts(view, file).shown(), view.hides).strip()
    if not has_lost_its_sources(view, file):
        content += view.correction_note(file.cites)
    return Topic(file.name, content, description_of(view, file), file.project, file.path)


def current_text(view: View, file: TopicFile) -> str:
    """Return what `shown` keeps of the product's part of a topic, without what a person wrote around it."""
    ours = "\n".join(_current_parts(view, file).ours)
    return without_statements(ours, view.hides).strip()


def description_of(view: View, file: TopicFile) -> str:
    """Return a topic's description, unless it describes a text that is no longer shown."""
    return "" if has_lost_its_sources(view, file) else file.description


def has_lost_its_sources(view: View, file: TopicFile) -> bool:
    """Say whether the product's part is hidden whole: one event that it rests on is withheld, or all are gone."""
    if not file.cites:
        return False
    return any(map(view.withholds, file.cites)) or all(map(view.is_gone, file.cites))


def overview(view: View) -> str:
    """Return MEMORY.md with its list of topics up to date. A member gets only a list of their own."""
    try:
        text = view.long_term_text(MEMORY_FILE)
    except StorageError as error:  # the workspace's warnings name it too
        _log.debug("Only the list of topics is shown: %s", error)
        text = ""
    parts = Parts.split(split_lines(text)).with_ours(listing(view))
    return without_statements(parts.shown(), view.hides)


def listing(view: View) -> str:
    """Return the product's part of MEMORY.md: a line for each topic, with a link and its description."""
    lines = []
    for file in view.topic_files():
        link = _UNSAFE_IN_LINK.sub(lambda match: quote(match[0]), file.path)
        line = f"- [{file.name}]({link})"
        description = description_of(view, file)[:MAX_DESCRIPTION]
        lines.append(f"{line}: {description}" if description else line)
    return "\n".join(lines)


def loose_name(name: str) -> str:
    """Spell a topic's name or path so that "Release Notes" and "release-notes" are equal."""
    return name.casefold().replace(" ", "-")


def _current_parts(view: View, file: TopicFile) -> Parts:
    parts = view.without_gone_lines(file).parts
    return parts.with_ours("") if has_lost_its_sources(view, file) else parts
