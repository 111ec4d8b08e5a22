"""The catalog's columns, and what an event puts in them. After a change here, raise the snapshot's version."""

import functools
import hashlib
import re
from collections.abc import Sequence

from session_memory.domain import paths
from session_memory.domain.access import Audience
from session_memory.domain.event import LEARNED_KIND, Event
from session_memory.domain.invisible import with_whole_words
from session_memory.journal.days import CAPTURED_FOLDER, DayFile

# These columns hold a code for each distinct string, which is called a label. Code 0 is the empty label.
LABELS = ("file", "kind", "category", "tags", "session", "project", "client", "audience", "status", "paths")
COLUMNS = dict.fromkeys(LABELS, "i4") | {
    "time": "i8",  # seconds since 1970
    "place": "i8",  # orders the events of one second: the file's rank, then the line
    "conversation": "i8",  # a hash of the file, the session and any application's user
    "content": "i8",  # a hash, by which repeats are told
    "words": "i8",  # a hash of `searched_text`, by which the word index is kept
    "meaning": "i8",  # a hash of the content and any cues, by which vectors are cached
    "size": "i4",  # characters of content
    "importance": "i1",
    "has_cues": "?",
    "dated": "?",
    "digest": "?",
    "captured": "?",  # a hook took it from a conversation
    "of_user": "?",  # it is for one of an application's users
    "conversational": "?",  # it is a turn, or refers to something that was said nearby
    "question": "?",  # it asks something near its end
    "repeated": "?",  # another row may have the same content
    "alive": "?",  # it is still in the files
    "first": "?",  # it is alive, and the copy of its id that counts
    "before": "i4",  # the neighbours in the same conversation, or `NO_ROW`
    "after": "i4",
}

_LINE_BITS = 32  # the low bits of a place
_NOT_PRUNED = 1 << 20  # above any part number, since a day's pruned parts were written before its others
_UNTELLING_CATEGORIES = ("Note", "Turn")  # we give these ourselves, so they say nothing about the entry
_REFERENCE = re.compile(r"\b(?:i|you|your|it|that|this|those|these|they|them|yes|same|instead)\b|[?？]", re.I)
_OPENING_CHARS = 500  # further into a text, a pronoun refers to the text itself
_QUESTION = re.compile(r"\?(?!\S)|？")
_CLOSING_CHARS = 300  # a question further from the end is seldom what the next entry answers


def labels_of(file: str, event: Event) -> dict[str, str]:
    """Return an event's label for each column of `LABELS`."""
    return {
        "file": file,
        "kind": event.kind,
        "category": event.category,
        "tags": ",".join(sorted(tag.casefold() for tag in event.tags)),
        "session": event.session or "",
        "project": event.project or "",
        "client": event.client or "",
        "audience": audience_label(Audience.of(event)),
        "status": event.status or "",
        "paths": _paths_label(event),
    }


def numbers_of(file: str, event: Event) -> dict[str, int]:
    """Return an event's values for the other columns, except those that depend on other rows."""
    line = int(event.source.rpartition(":")[2])
    content_key = text_key(event.content)
    refers_nearby = event.kind == "turn" or _REFERENCE.search(event.content, 0, _OPENING_CHARS)
    stands_alone = event.kind == LEARNED_KIND  # the "this" of a commit's message is never the commit before
    user = event.actor if Audience.of(event).is_user else ""  # users may well give their sessions one name
    return {
        "time": int(event.timestamp.timestamp()),
        "place": _file_rank(file) << _LINE_BITS | line,
        "conversation": _conversation_key(file, event.session, user),
        "of_user": bool(user),
        "content": content_key,
        "words": text_key(searched_text(event)),
        "meaning": text_key(f"{event.content}\0{cue_text(event.cues)}") if event.cues else content_key,
        "has_cues": bool(event.cues),
        "size": len(event.content),
        "importance": event.importance,
        "dated": event.dated,
        "digest": event.digest,
        # By its folder too, since an entry that was damaged by hand may have lost its comment.
        "captured": event.captured or file.startswith(f"{CAPTURED_FOLDER}/"),
        "conversational": bool(refers_nearby) and not stands_alone,
        "question": bool(_QUESTION.search(event.content[-_CLOSING_CHARS:])),
        "alive": True,
    }


@functools.lru_cache(maxsize=1)  # it is asked for each row of a file in turn
def _file_rank(file: str) -> int:
    """Return a number that orders the files of one day as they were written."""
    day_file = DayFile.parse(file)
    part = day_file.part if day_file else 0
    is_pruned = file.startswith(("pruned/", f"{CAPTURED_FOLDER}/pruned/"))
    return part if is_pruned else _NOT_PRUNED | part


@functools.lru_cache(maxsize=1)  # as above
def _conversation_key(file: str, session: str | None, user: str | None) -> int:
    return text_key(f"{file}\0{session or ''}\0{user}")


def audience_label(audience: Audience) -> str:
    """Spell an audience as a label, such as `project:shop`."""
    return f"{audience.scope}:{audience.name or ''}"


def audience_of(label: str) -> Audience:
    """Read a label that `audience_label` made."""
    scope, _, name = label.partition(":")
    return Audience(scope, name or None)


def _paths_label(event: Event) -> str:
    listed = "\n".join(map(paths.normal, event.files))
    named = "\n".join(paths.named_in(event.content))
    return f"{listed}\0{named}" if listed or named else ""


def paths_of(label: str) -> tuple[list[str], list[str]]:
    """Read a label of the column `paths`: an event's files, and the paths that its content names."""
    listed, _, named = label.partition("\0")
    return listed.splitlines(), named.splitlines()


def searched_text(event: Event) -> str:
    """Return all the text by whose words an event is found."""
    parts = [event.content, *event.cues, *event.tags]
    if event.category not in _UNTELLING_CATEGORIES:
        parts.append(event.category)
    if event.topic:
        parts.append(event.topic)
    return with_whole_words("\n".join(parts))


def cue_text(cues: Sequence[str]) -> str:
    """Return an event's cues as one text, for the model to read."""
    return "; ".join(cues)


def text_key(text: str) -> int:
    """Return a 64-bit hash of a text, which is the same in every process."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def name_key(text: str) -> str:
    """Return eight characters that stand for a text in the name of a file of the cache."""
    return f"{text_key(text) & 0xFFFFFFFF:08x}"
