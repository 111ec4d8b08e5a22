"""Every entry of the workspace as a row: columns to filter and rank by, and the event itself.

Rows are only added, or marked dead, so a row's number holds for the life of the catalog.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.links import Links, Standing
from session_memory.catalog.table import Mask, Rows, Table
from session_memory.domain.access import Audience
from session_memory.domain.event import Event, from_fields, to_fields
from session_memory.journal.days import DayFile
from session_memory.journal.follower import Change

# These columns hold a number for each distinct string; 0 is the empty one.
LABELS = ("file", "kind", "category", "tags", "session", "project", "audience")
COLUMNS = dict.fromkeys(LABELS, "i4") | {
    "time": "i8",
    "place": "i8",  # orders the events of one second
    "content": "i8",  # a hash, by which vectors are cached and repeats are told
    "words": "i8",  # a hash of `searched_text`, by which the word index is kept
    "size": "i4",
    "importance": "i1",
    "dated": "?",
    "digest": "?",
    "conversational": "?",  # reads as part of a conversation
    "question": "?",
    "repeated": "?",  # another row may have the same content
    "alive": "?",  # still in the files
    "first": "?",  # alive, and not a second copy of an id
    "before": "i4",  # the neighbours in the same session and file, or -1
    "after": "i4",
}
_QUESTION = re.compile(r"\?(?!\S)|？")
_POINTS_ELSEWHERE = re.compile(r"\b(?:i|you|your|it|that|this|those|these|they|them|yes|same|instead)\b|[?？]", re.I)


class Catalog:
    def __init__(self) -> None:
        self.table = Table({name: np.zeros(0, kind) for name, kind in COLUMNS.items()})
        self.labels: dict[str, dict[str, int]] = {name: {"": 0} for name in LABELS}
        self.ids: list[str] = []
        self.records: list[bytes] = []  # JSON; a fifth of the memory that Event objects would take
        self.links: dict[int, Links] = {}
        self.row_of: dict[str, int] = {}
        self.standing = Standing({}, [], {}, [])

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.table[column]

    def event(self, row: int | np.intp) -> Event:
        found = json.loads(self.records[row])
        return from_fields(found | {"superseded_by": self.standing.superseded_by.get(found["id"])})

    def where(self, column: str, test: Callable[[str], bool]) -> Mask:
        """The rows whose label passes; the test runs once for each distinct label."""
        return np.fromiter(map(test, self.labels[column]), bool).take(self[column])

    def labelled(self, column: str, *labels: str) -> Mask:
        found = np.zeros(len(self), bool)
        for label in labels:
            found |= self[column] == self.labels[column].get(label, -1)
        return found

    def in_order(self, rows: Rows) -> Rows:
        """Oldest first."""
        return rows[np.lexsort((self["place"][rows], self["time"][rows]))]

    def conversation_of(self, rows: Rows) -> Rows:
        """One number for each stretch of a session in a file."""
        threads: Rows = self["file"][rows].astype(np.intp) << 32 | self["session"][rows]
        return threads

    def apply(self, changes: Iterable[Change]) -> int:
        """Returns how many rows came or went."""
        start, removed, files = len(self), 0, []
        for change in changes:
            files.append(self._code("file", change.name))
            new = {_record(event): event for event in change.events}
            if not change.appended:
                # Unchanged events keep their rows, so that a log that another agent appends to costs little.
                for row in np.flatnonzero(self["alive"] & (self["file"] == files[-1])).tolist():
                    if new.pop(self.records[row], None) is None:
                        self["alive"][row], self.records[row] = False, b""
                        self.links.pop(row, None)
                        removed += 1
            self._add(change.name, new)
        if len(self) > start:
            self._mark_repeats(self["content"][start:])
        if files:
            self.connect(0 if removed else start, np.isin(self["file"], files, kind="sort"))
        return len(self) - start + removed

    def connect(self, start: int, changed: Mask) -> None:
        """Work out what rows from `start` on mean for each other, and the neighbours among `changed` rows."""
        if start == 0:
            self.row_of = {}
        rows = (start + np.flatnonzero(self["alive"][start:])).tolist()
        self["first"][start:] = False
        self["first"][[row for row in rows if self.row_of.setdefault(self.ids[row], row) == row]] = True
        if start == 0 or any(row in self.links or self.ids[row] in self.standing.named for row in rows):
            self.standing = Standing(self.links, self.ids, self.row_of, self["time"])
        self._thread(np.flatnonzero(changed & self["alive"]))

    def _thread(self, rows: Rows) -> None:
        thread = self.conversation_of(rows)
        order = np.lexsort((self["place"][rows], thread))
        rows, joined = rows[order], np.diff(thread[order]) == 0
        self["before"][rows] = self["after"][rows] = -1
        self["before"][rows[1:][joined]] = rows[:-1][joined]
        self["after"][rows[:-1][joined]] = rows[1:][joined]

    def _mark_repeats(self, contents: NDArray[np.int64]) -> None:
        rows = np.flatnonzero(np.isin(self["content"], contents, kind="sort"))
        _, group, counts = np.unique(self["content"][rows], return_inverse=True, return_counts=True)
        self["repeated"][rows] = counts[group] > 1

    def _add(self, name: str, events: dict[bytes, Event]) -> None:
        day = DayFile.parse(name)
        part = (not name.startswith("pruned/")) << 20 | (day.part if day else 0)
        rows = [self._columns(name, part, event) for event in events.values()]
        for record, event in events.items():
            if links := Links.of(event):
                self.links[len(self.ids)] = links
            self.ids.append(event.id)
            self.records.append(record)
        if rows:
            self.table.append(len(rows), {column: [row[column] for row in rows] for column in rows[0]})

    def _columns(self, name: str, part: int, event: Event) -> dict[str, int]:
        scope, reader = Audience.of(event)
        labels = (
            name,
            event.kind,
            event.category,
            ",".join(sorted(tag.casefold() for tag in event.tags)),
            event.session or "",
            event.project or "",
            f"{scope}:{reader or ''}",
        )
        return {column: self._code(column, label) for column, label in zip(LABELS, labels, strict=True)} | {
            "time": int(event.timestamp.timestamp()),
            "place": part << 32 | int(event.source.rpartition(":")[2]),
            "content": text_key(event.content),
            "words": text_key(searched_text(event)),
            "size": len(event.content),
            "importance": event.importance,
            "dated": event.dated,
            "digest": event.digest,
            "conversational": event.kind == "turn" or bool(_POINTS_ELSEWHERE.search(event.content, 0, 500)),
            "question": bool(_QUESTION.search(event.content[-300:])),
            "alive": True,
        }

    def _code(self, column: str, label: str) -> int:
        return self.labels[column].setdefault(label, len(self.labels[column]))


def audience_of(label: str) -> Audience:
    scope, _, reader = label.partition(":")
    return Audience(scope, reader or None)


def searched_text(event: Event) -> str:
    category: Sequence[str] = () if event.category in ("Note", "Turn") else (event.category,)
    return "\n".join([event.content, *event.tags, *category, *filter(None, [event.topic])])


def text_key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _record(event: Event) -> bytes:
    return json.dumps(to_fields(event), ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
