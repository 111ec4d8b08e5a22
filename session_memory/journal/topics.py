"""Topic files and MEMORY.md. The product owns the text between two markers; the rest is a person's."""

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from session_memory.domain import times
from session_memory.domain.access import Audience
from session_memory.domain.event import ID, QUOTED_EVENT, cited_ids
from session_memory.journal.conflicts import as_example
from session_memory.journal.entry import Entry, split_lines
from session_memory.journal.front_matter import split_front_matter
from session_memory.journal.reader import read_statements
from session_memory.journal.topic_page import INDENT, is_remark, opens_quote, without_bare_headings
from session_memory.journal.workspace import MEMORY_FILE

_BEGIN = "<!-- session-memory begin: text from here to the end mark gets rewritten; write your own outside -->"
_END = "<!-- session-memory end -->"
# Either of the two, whatever follows its first word
_MARKER = re.compile(r"\s*<!--\s*session-memory\s+(begin|end)\b.*-->\s*")
# "topics/bees.md", "topics/org/bees.md", "topics/members/ada/bees.md" or "topics/projects/farm/bees.md"
_PATH = re.compile(
    r"topics/(?:(?P<group>members|projects)/(?P<owner>[^/]+)/|(?P<org>org)/)?(?P<name>.+)\.md", re.I | re.S
)
_TABLE_RULE = re.compile(r"\s*\|[ :|]*-[ :|-]*")  # "|---|:-:|"
_OUR_KEYS = ("name", "description", "project", "cites")  # of a topic's front matter
# Values as `TopicFile.stored` writes them, with no escape on which JSON and YAML could differ. Longer ones go to YAML.
_PLAIN_TEXT = r'"(?:[^"\\]|\\["\\]){0,1000}"'
_ID_LIST = rf'\["{ID.pattern}"(?:, "{ID.pattern}"){{0,999}}\]'
_OUR_FIELD = re.compile(f"(?P<key>{'|'.join(_OUR_KEYS)}): (?P<value>{_PLAIN_TEXT}|{_ID_LIST})")
_LISTED_TOPIC = re.compile(r"- \[[^\]]+\]\(topics/")  # the start of a line of MEMORY.md
# Capitals are escaped too: to most laptops' disks, Ada and ada are one folder.
_ESCAPED_IN_FOLDER = re.compile(r"[^a-z0-9_-]")


class Parts(NamedTuple):
    """A file's lines in three parts: a person's, the product's, and a person's again."""

    before: Sequence[str] = ()
    ours: Sequence[str] = ()
    after: Sequence[str] = ()

    @classmethod
    def split(cls, lines: Sequence[str]) -> "Parts":
        """Split lines at the first pair of markers. Without a pair, all of them are a person's."""
        markers = []
        for number, line in enumerate(lines):
            match = _MARKER.fullmatch(line)
            if match:
                markers.append((number, match[1]))
        for (begin, first_word), (end, second_word) in pairwise(markers):
            if first_word == "begin" and second_word == "end":
                return cls(lines[:begin], lines[begin + 1 : end], lines[end + 1 :])
        return cls(lines)

    def with_ours(self, text: str) -> "Parts":
        """Return a copy in which `text`, less any marker, is the product's part."""
        return self._replace(ours=as_example(_without_markers(split_lines(text))))

    def stored(self) -> str:
        """Return the text as it is written to the file, with markers around the product's part."""
        return _paragraphs(self.before, [_BEGIN, *self.ours, _END], self.after) + "\n"

    def shown(self) -> str:
        """Return the text as a reader is shown it, without markers."""
        return _paragraphs(*map(_without_markers, self))


@dataclass(frozen=True)
class TopicFile:
    """One file under `topics/`.

    Its folder says who may read it, so that no slip in its front matter can widen that.
    """

    path: str
    description: str = ""
    project: str | None = None
    cites: tuple[str, ...] = ()  # what the product's text as a whole rests on; single statements cite inline
    header: Sequence[str] = ()  # the lines of its front matter, as they were read
    parts: Parts = field(default_factory=Parts)

    @classmethod
    def parse(cls, path: str, text: str) -> "TopicFile":
        """Read a topic from the text of its file. Any text is accepted."""
        lines = split_lines(text)
        values, body_start = _own_front_matter(lines) or split_front_matter(lines)
        parts = Parts.split(lines[body_start:])
        cites = values.get("cites", "") if body_start else _cites_in_broken_header(parts)
        return cls(
            path=path,
            description=_one_line(values.get("description")),
            project=_one_line(values.get("project")) or None,
            cites=tuple(ID.findall(str(cites))),
            header=lines[1 : body_start - 1] if body_start else [],
            parts=parts,
        )

    @cached_property
    def name(self) -> str:
        """The topic's name, which comes from its path."""
        _, name = locate(self.path)
        return name

    @cached_property
    def audience(self) -> Audience:
        """Who may read the topic, which comes from its folder."""
        audience, _ = locate(self.path)
        return audience

    @cached_property
    def cited_inline(self) -> tuple[str, ...]:
        """The ids that single statements cite."""
        return cited_ids(self.parts.stored())

    @cached_property
    def text(self) -> str:
        """The product's part of the topic."""
        return "\n".join(self.parts.ours).strip()

    @property
    def is_empty(self) -> bool:
        """Whether the topic has no text, and in its front matter nothing that a person added."""
        return not self.parts.shown().strip() and not self._persons_header()

    def emptied(self) -> "TopicFile":
        """Return the topic with only what a person wrote: no text, description or citations of the product's."""
        return replace(self, description="", cites=(), parts=self.parts.with_ours(""))

    def stored(self) -> str:
        """Return the text of the file.

        Our keys in the front matter are replaced line by line, which keeps a person's keys and comments.
        """
        header = []
        for key in _OUR_KEYS:
            value = getattr(self, key)
            if value:
                header.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
        return "\n".join(["---", *header, *self._persons_header(), "---", "", self.parts.stored()])

    def _persons_header(self) -> list[str]:
        lines = []
        key = ""
        for line in self.header:
            continues_value = line.startswith((" ", "\t", "- "))
            if not continues_value:
                key = line.partition(":")[0].strip()
            if key not in _OUR_KEYS:
                lines.append(line)
        return lines


def topic_path(audience: Audience, name: str) -> str:
    """Return the path in the workspace of the topic `name` that `audience` may read."""
    return f"{topic_folder(audience)}/{name}.md"


def topic_folder(audience: Audience) -> str:
    """Return the path in the workspace of the folder for an audience's topics."""
    if audience.scope == "org":
        return "topics/org"
    if audience.name is None:
        return "topics"
    group = "members" if audience.scope == "user" else "projects"
    owner = _ESCAPED_IN_FOLDER.sub(_percent_encoded, audience.name)
    return f"topics/{group}/{owner}"


def loose_name(name: str) -> str:
    """Spell a topic's name or path so that "Release Notes" and "release-notes" are equal."""
    return name.casefold().replace(" ", "-")


def locate(path: str) -> tuple[Audience, str]:
    """Return the audience and the name of the topic at a path. This is the reverse of `topic_path`."""
    match = _PATH.fullmatch(path)
    if not match:
        return Audience(), path
    if match["group"]:
        scope = "user" if match["group"].lower() == "members" else "project"
        return Audience(scope, unquote(match["owner"])), match["name"]
    return Audience("org" if match["org"] else "user"), match["name"]


def is_long_term(name: str) -> bool:
    """Tell whether a path in the workspace is MEMORY.md or a topic, and so is not read as a log."""
    return name == MEMORY_FILE or name.startswith("topics/")


def long_term_entries(name: str, text: str, modified: datetime) -> list[Entry]:
    """Return each statement of a topic or of MEMORY.md as an undated event that knows its readers and what it cites."""
    file = TopicFile.parse(name, text)
    lines = split_lines(text)
    our_lines = _our_lines(lines, file.parts)
    if name == MEMORY_FILE:  # our part of it only lists the topics
        statements = read_statements(name, _with_short_lists(lines, our_lines), modified)
        return [entry for entry in statements if entry.lines.start not in our_lines]

    (scope, owner), topic = locate(name)
    if scope == "user":
        actor = owner
        project = file.project
    else:
        actor = None
        project = owner or file.project
    entries = []
    for entry in read_statements(name, text, modified):
        first_line = lines[entry.lines.start]
        if is_remark(first_line):  # it is about the page, and no answer to any question
            continue
        cites = file.cites if entry.lines.start in our_lines else ()
        placed = replace(entry.event, topic=topic, scope=scope, actor=actor, project=project, cites=cites)
        if opens_quote(first_line):
            placed = replace(placed, content=_as_one_statement(placed.content))
        entries.append(entry._replace(event=placed))
    return entries


def statements_in(text: str) -> list[Entry]:
    """Return the statements of a derived text, whatever file it is from. Only their contents and lines count."""
    return read_statements("topics/text.md", text, times.now())


def without_statements(text: str, is_gone: Callable[[str], bool]) -> str:
    """Return derived text less each statement that cites an event for whose id `is_gone` is true.

    Those of our headings go too that are then left with nothing under them.
    """
    gone = set(filter(is_gone, cited_ids(text)))
    if not gone:
        return text
    dropped: set[int] = set()
    lines = split_lines(text)
    for statement in statements_in(text):
        if _cites_outside_rows(statement, gone, lines):
            dropped.update(statement.lines)
    kept = []
    for number, line in enumerate(lines):
        # A heading or a table's row that cites goes by itself.
        if number not in dropped and gone.isdisjoint(cited_ids(line)):
            kept.append(line)
    parts = Parts.split(kept)
    has_markers = len(parts.before) < len(kept)
    ours = _our_lines(kept, parts) if has_markers else range(len(kept))
    kept[ours.start : ours.stop] = without_bare_headings(kept[ours.start : ours.stop])
    return "\n".join(kept)


def _own_front_matter(lines: Sequence[str]) -> tuple[dict[str, Any], int] | None:
    """Read front matter as `split_front_matter` does, if it is just as we write it. YAML takes 50 times as long."""
    if lines[0] != "---":
        return None
    values: dict[str, Any] = {}
    for number, line in enumerate(lines[1 : len(_OUR_KEYS) + 2], 1):
        if line == "---":
            return values, number + 1
        field = _OUR_FIELD.fullmatch(line)
        if not field or not line.isprintable():
            break
        values[field["key"]] = json.loads(field["value"])
    return None


def _with_short_lists(lines: Sequence[str], our_lines: range) -> str:
    """MEMORY.md with each list of topics blank but for its last line, so that reading it does not grow with them.

    A person's statements keep their line numbers and what stands just above them, and so their ids.
    """
    shortened = list(lines)
    persons = {*lines[: our_lines.start], *lines[our_lines.stop :]}  # the id of a repeat counts its earlier copies
    for number in our_lines[:-1]:
        is_followed = _LISTED_TOPIC.match(lines[number]) and _LISTED_TOPIC.match(lines[number + 1])
        if is_followed and lines[number] not in persons:
            shortened[number] = ""
    return "\n".join(shortened)


def _our_lines(lines: Sequence[str], parts: Parts) -> range:
    end_marker = len(lines) - len(parts.after) - 1
    return range(end_marker - len(parts.ours), end_marker)


def _as_one_statement(content: str) -> str:
    """A quote without its headings. One of several lines is a bullet again, so that its citation speaks for all."""
    opening = QUOTED_EVENT.search(content)
    quote = content[opening.start() :] if opening else content
    if "\n" not in quote:
        return quote
    return "- " + textwrap.indent(quote, INDENT).lstrip()


def _cites_outside_rows(statement: Entry, ids: set[str], lines: Sequence[str]) -> bool:
    """Tell whether a statement cites one of the ids as a whole, and not just in single rows of a table."""
    if ids.isdisjoint(cited_ids(statement.event.content)):
        return False
    rows = set()
    for number in statement.lines:
        line = lines[number].strip()
        is_header = any(map(_TABLE_RULE.fullmatch, lines[number + 1 : number + 2]))
        if line.startswith("|") and not is_header and ids.intersection(cited_ids(line)):
            rows.add(line)
    rest = [line for line in statement.event.content.split("\n") if line.strip() not in rows]
    return not ids.isdisjoint(cited_ids("\n".join(rest)))


def _cites_in_broken_header(parts: Parts) -> str:
    """Without them, a slip in the front matter would bring back a text whose sources were forgotten."""
    if not parts.ours:
        return ""
    return " ".join(line for line in parts.before if line.lstrip().startswith("cites:"))


def _without_markers(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not _MARKER.fullmatch(line)]


def _paragraphs(*parts: Sequence[str]) -> str:
    texts = ["\n".join(part).strip("\n") for part in parts]
    return "\n\n".join(text for text in texts if text)


def _one_line(value: object) -> str:
    return " ".join(str(value or "").split())


def _percent_encoded(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02x}" for byte in match[0].encode())
