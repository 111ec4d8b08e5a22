"""Topic files and MEMORY.md. The product owns the text between two markers; the rest is a person's."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from session_memory.domain import times
from session_memory.domain.access import Audience
from session_memory.domain.event import ID, cited_ids
from session_memory.journal.entry import Entry, split_lines
from session_memory.journal.reader import read_statements
from session_memory.journal.workspace import MEMORY_FILE

_BEGIN = "<!-- session-memory begin: text from here to the end mark gets rewritten; write your own outside -->"
_END = "<!-- session-memory end -->"
_MARK = re.compile(r"\s*<!-- session-memory (begin|end)\b.*-->\s*")
_PATH = re.compile(r"topics/(?:(members|projects)/([^/]+)/|(org)/)?(.+)\.md", re.I | re.S)


class Parts(NamedTuple):
    """A file's lines: a person's, the product's, and a person's again."""

    before: Sequence[str] = ()
    ours: Sequence[str] = ()
    after: Sequence[str] = ()

    @classmethod
    def split(cls, lines: Sequence[str]) -> "Parts":
        marks = [(number, match[1]) for number, line in enumerate(lines) if (match := _MARK.fullmatch(line))]
        for (begin, first), (end, second) in pairwise(marks):
            if (first, second) == ("begin", "end"):
                return cls(lines[:begin], lines[begin + 1 : end], lines[end + 1 :])
        return cls(lines)

    def with_ours(self, text: str) -> "Parts":
        return self._replace(ours=[line for line in split_lines(text) if not _MARK.fullmatch(line)])

    def stored(self) -> str:
        return _paragraphs(self.before, [_BEGIN, *self.ours, _END], self.after) + "\n"

    def shown(self) -> str:
        return _paragraphs(*([line for line in part if not _MARK.fullmatch(line)] for part in self))


@dataclass(frozen=True)
class TopicFile:
    """Its folder says who may read it, so that no slip in its front matter can widen that."""

    path: str
    description: str = ""
    project: str | None = None
    cites: tuple[str, ...] = ()  # what the product's text as a whole rests on; single statements cite inline
    header: Sequence[str] = ()
    parts: Parts = Parts()  # noqa: RUF009

    @classmethod
    def parse(cls, path: str, text: str) -> "TopicFile":
        from session_memory.journal.front_matter import split_front_matter

        lines = split_lines(text)
        values, body = split_front_matter(lines)
        description, project = (" ".join(str(values.get(key) or "").split()) for key in ("description", "project"))
        cites = tuple(ID.findall(str(values.get("cites", ""))))
        return cls(path, description, project or None, cites, lines[1 : max(body - 1, 0)], Parts.split(lines[body:]))

    @property
    def name(self) -> str:
        return locate(self.path)[1]

    @property
    def audience(self) -> Audience:
        return locate(self.path)[0]

    @property
    def text(self) -> str:
        return "\n".join(self.parts.ours).strip()

    def stored(self) -> str:
        """Our keys are replaced line by line, which keeps a person's keys and comments."""
        ours = {"name": self.name, "description": self.description, "project": self.project, "cites": self.cites}
        header = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in ours.items() if value]
        key = ""
        for line in self.header:
            key = key if line.startswith((" ", "\t", "- ")) else line.partition(":")[0].strip()
            header += [] if key in ours else [line]
        return "\n".join(["---", *header, "---", "", self.parts.stored()])


def topic_path(audience: Audience, name: str) -> str:
    if audience.scope == "org":
        return f"topics/org/{name}.md"
    if audience.name is None:
        return f"topics/{name}.md"
    # Capitals are escaped too: to most laptops' disks, Ada and ada are one folder.
    folder = re.sub(r"[^a-z0-9_-]", lambda match: "".join(f"%{byte:02x}" for byte in match[0].encode()), audience.name)
    return f"topics/{'members' if audience.scope == 'user' else 'projects'}/{folder}/{name}.md"


def locate(path: str) -> tuple[Audience, str]:
    """The reverse of `topic_path`."""
    match = _PATH.fullmatch(path)
    if not match:
        return Audience(), path
    if match[1]:
        return Audience("user" if match[1].lower() == "members" else "project", unquote(match[2])), match[4]
    return Audience("org" if match[3] else "user"), match[4]


def is_long_term(name: str) -> bool:
    return name == MEMORY_FILE or name.startswith("topics/")


def long_term_entries(name: str, text: str, modified: datetime) -> list[Entry]:
    """Each statement as an undated event that knows its readers and what it cites."""
    file = TopicFile.parse(name, text)
    end = len(split_lines(text)) - len(file.parts.after) - 1
    ours = range(end - len(file.parts.ours), end)
    entries = read_statements(name, text, modified)
    if name == MEMORY_FILE:  # our part of it only lists the topics
        return [entry for entry in entries if entry.lines.start not in ours]
    scope, owner = file.audience
    actor, project = (owner, file.project) if scope == "user" else (None, owner or file.project)
    topic = file.name
    return [
        Entry(
            replace(
                event,
                topic=topic,
                scope=scope,
                actor=actor,
                project=project,
                cites=file.cites if lines.start in ours else (),
            ),
            lines,
        )
        for event, lines in entries
    ]


def without_statements(text: str, is_gone: Callable[[str], bool]) -> str:
    """Derived text, less each statement that cites an event that is gone."""
    gone = set(filter(is_gone, cited_ids(text)))
    if not gone:
        return text
    statements = read_statements("topics/text.md", text, times.now())
    dropped = {number for event, lines in statements if gone & set(cited_ids(event.content)) for number in lines}
    lines = enumerate(split_lines(text))
    return "\n".join(line for number, line in lines if number not in dropped and not gone & set(cited_ids(line)))


def _paragraphs(*parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(part).strip("\n") for part in parts)))
