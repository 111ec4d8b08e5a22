"""Every entry of the workspace as a row: columns to filter and rank by, and the event itself."""

import itertools
import json
import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog import columns
from session_memory.catalog.aliases import Aliases
from session_memory.catalog.ids import Ids, RowOf
from session_memory.catalog.links import LinkGraph, Links
from session_memory.catalog.records import Records
from session_memory.catalog.table import NO_ROW, Mask, Rows, Table, is_among
from session_memory.domain.amendment import Fields, amended, stand_in
from session_memory.domain.event import Event, file_of, from_fields, new_id, to_fields
from session_memory.domain.projects import Projects
from session_memory.journal.days import JOURNAL_FOLDERS, PROJECTS_FOLDER, PRUNED_FOLDERS, DayFile
from session_memory.journal.entry import Entry
from session_memory.journal.follower import Change, Follower

_ADDED_AT_ONCE = 2_000  # rows; their values take much memory until they are in the columns


class Catalog:
    """The journal as a table. Rows are only added, or marked dead, so a row's number holds for the catalog's life.

    `catalog[name]` is a column; catalog/columns.py lists them. When an amendment changes an event, the event gets a
    new row, so whatever follows the rows needs to know nothing of amendments.

    Attributes:
        instance: A random id that tells this catalog from one loaded later, whose rows are numbered otherwise.
        follower: Knows how far each file has been read.
        is_partial: Whether it was given only some of the files. What rests on an entry that it lacks is then hidden.
        change_count: How many times a row came or went.
        labels: For each column of labels, the code of each label.
        ids: Each row's id.
        records: Each row's event as JSON.
        links: The links of those rows that have any, as they are stored.
        amended: For each row of an amended event, the new values that its columns were made from.
        aliases: The other ids that rows go by.
        row_of: For each id, the row of the copy that counts.
        graph: What the links mean.
        projects: What each project is called now. The column `project` keeps the names as they are stored.
    """

    def __init__(self, follower: Follower, table: Table | None = None, ids: Ids | None = None) -> None:
        self.instance = new_id()
        self.follower = follower
        self.is_partial = False
        self.change_count = 0
        self.table = table or Table.empty(columns.COLUMNS)
        self.labels: dict[str, dict[str, int]] = {name: {"": 0} for name in columns.LABELS}
        self.ids = ids or Ids()
        self.records = Records()
        self.links: dict[int, Links] = {}
        self.amended: dict[int, Fields] = {}
        self.aliases = Aliases()
        self.row_of = RowOf(self.ids, self.table)
        self.graph = LinkGraph({}, self.ids, self.row_of, [])
        self.projects = Projects()
        self._followed_fields: Mapping[str, Fields] = {}

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.table[column]

    def event(self, row: int | np.intp) -> Event:
        """Return a row's event as its amendments leave it, under its project's current name."""
        event = self.stored(row)
        fields = self.amended.get(int(row))
        return self.projects.renamed(amended(event, fields) if fields else event)

    def stored(self, row: int | np.intp) -> Event:
        """Return a row's event as it is stored, with the id of its successor if it has one."""
        fields = json.loads(self.records[row])
        fields["superseded_by"] = self.graph.superseded_by.get(fields["id"])
        return from_fields(fields)

    def rows_of(self, ids: Iterable[str]) -> list[int]:
        """Return the rows of those ids that are here."""
        return [row for row in map(self.row_of.get, ids) if row is not None]

    def current_id(self, id: str) -> str:
        """Return the id of the entry that was once read under this one, or else the id itself."""
        if id in self.row_of:
            return id
        same_text = [alias for alias in self.aliases.find([id], self["first"]) if not alias.is_shorter]
        return self.ids[same_text[0].row] if same_text else id

    def where(self, column: str, test: Callable[[str], bool]) -> Mask:
        """Mark the rows whose label passes a test, which runs once for each distinct label."""
        passing_codes = np.fromiter(map(test, self.labels[column]), bool)
        return passing_codes.take(self[column])

    def labelled(self, column: str, *labels: str) -> Mask:
        """Mark the rows that have one of these labels."""
        codes = self.labels[column]
        found = np.zeros(len(self), bool)
        for label in codes.keys() & labels:
            found |= self[column] == codes[label]
        return found

    def in_projects(self, *projects: str) -> Mask:
        """Mark the rows of these projects, under any name that they have had. "" stands for no project."""
        return self.labelled("project", *(name for project in projects for name in self.projects.names_of(project)))

    def in_order(self, rows: Rows) -> Rows:
        """Sort rows, oldest first."""
        return rows[np.lexsort((self["place"][rows], self["time"][rows]))]

    def refresh(self, *, scan: bool = False) -> None:
        """Take in what changed in the files. With `scan`, look at every file now and not only once a second."""
        self.take_in(self.follower.changes(scan=scan))

    def take_in(self, changes: Iterable[Change]) -> None:
        """Bring the rows up to date with what the follower reports.

        If this raises, the follower may be ahead of the rows, and the catalog must be dropped.
        """
        start = len(self)
        alias_count = len(self.aliases)
        ended: list[int] = []
        changed_files = []
        projects_changed = False
        for change in changes:
            is_known = change.name in self.labels["file"]
            file = self._code("file", change.name)
            changed_files.append(file)
            projects_changed |= _is_of_projects(change.name)
            entries = self._known_links(file) if change.is_shut else change.entries
            new = {_record(entry.event): entry for entry in entries}
            if is_known and not change.appended:
                ended += self._keep_unchanged(file, new)
            self._add(change.name, new)

        if changed_files:
            may_be_named = len(self.aliases) > alias_count and bool(self.links)
            self._link_rows(start, ended, changed_files, links_changed=may_be_named)
            self._follow_amendments()
        if projects_changed:
            self.read_projects()
        self.change_count += len(self) - start + len(ended)

    def read_projects(self) -> None:
        """Work out `projects` from the rows."""
        rows = np.flatnonzero(self["alive"] & self.where("file", _is_of_projects))
        self.projects = Projects(map(self.stored, rows))

    def read_links(self) -> None:
        """Work out `graph` from the links."""
        audiences = list(self.labels["audience"])
        links = {row: self._without_guesses(each, audiences) for row, each in self.links.items()}
        aliases = []
        if len(self.aliases) and links:
            named = {id for each in links.values() for id in each.named}
            found = self.aliases.find(named, self["first"])
            # While the shorter text itself is still there, the link means that one.
            aliases = [alias for alias in found if not (alias.is_shorter and alias.id in self.row_of)]
        self.graph = LinkGraph(links, self.ids, self.row_of, self["time"], aliases, is_partial=self.is_partial)

    def _link_rows(self, start: int, ended: list[int], files: list[int], *, links_changed: bool = False) -> None:
        """Work out what depends on other rows, now that those from `start` on have come and the `ended` have gone."""
        self["first"][start:] = self["alive"][start:]
        for row in itertools.chain(ended, range(start, len(self))):
            id = self.ids[row]
            copies = self.ids.rows(id)
            if len(copies) > 1:
                self._choose_copy(copies)
            if len(copies) > 1 or row in self.links or id in self.graph.named:
                links_changed = True
        if links_changed or ended:
            self.read_links()
        if len(self) > start:
            self._mark_repeats(self["content"][start:])
        self._join_neighbours(np.flatnonzero(is_among(self["file"], files) & self["alive"]))

    def _follow_amendments(self) -> None:
        """Give a new row to each event whose columns are not what its amendments now say."""
        wanted = self.graph.amendments.fields
        if wanted is self._followed_fields:  # the graph was not worked out again
            return
        concerned = {*self.amended, *self.rows_of(wanted)}
        stale = sorted(row for row in concerned if self.amended.get(row) != wanted.get(self.ids[row]))
        if stale:
            start = len(self)
            self._renew(stale, wanted)
            self._link_rows(start, stale, self["file"][stale].tolist())
        self._followed_fields = self.graph.amendments.fields  # not `wanted`: new rows bring a new graph

    def _renew(self, rows: list[int], wanted: Mapping[str, Fields]) -> None:
        files = list(self.labels["file"])
        values = []
        for row in rows:
            id = self.ids[row]
            event = self.stored(row)
            new_row = len(self.ids)
            if id in wanted:
                self.amended[new_row] = wanted[id]
                event = amended(event, wanted[id])
            values.append(self._note(files[self["file"][row]], self.records[row], event))
            self.aliases.move(row, new_row)
            self._end(row)
        self._append(values)

    def _choose_copy(self, copies: tuple[int, ...]) -> None:
        """Of the rows with one id, a day file's counts before that of any copy which a person or a program made."""
        alive = [row for row in copies if self["alive"][row]]
        self["first"][alive] = False
        if len(alive) > 1:
            alive.sort(key=self._rank_as_copy)
        self["first"][alive[:1]] = True

    def _rank_as_copy(self, row: int) -> tuple[bool, str, int]:
        """Not by the row's number, since an amendment gives the chosen copy a later one."""
        file = file_of(self.stored(row))
        return not _is_day_file(file), file, int(self["place"][row])

    def _without_guesses(self, links: Links, audiences: list[str]) -> Links:
        """Nothing rests on another member's private event. If it did, citing an id would show whether there is one."""
        if not links.author or not links.sources:
            return links
        guessed = set()
        for row in self.rows_of(links.sources):
            scope, name = columns.audience_of(audiences[self["audience"][row]])
            if scope == "user" and name not in (None, links.author):
                guessed.add(self.ids[row])
        return links.without_sources(guessed)

    def _known_links(self, file: int) -> list[Entry]:
        """What stands in for a file's corrections and retractions, while it cannot be opened."""
        rows = [row for row, links in self.links.items() if links.targets and self["file"][row] == file]
        stand_ins = filter(None, map(stand_in, map(self.stored, rows)))
        return [Entry(event, range(0)) for event in stand_ins]

    def _keep_unchanged(self, file: int, new: dict[bytes, Entry]) -> list[int]:
        """Take out of `new` what the file's rows hold already, and end and return its other rows."""
        # Unchanged events keep their rows, so that a log that another agent appends to costs little.
        ended = []
        for row in np.flatnonzero(self["alive"] & (self["file"] == file)).tolist():
            if new.pop(self.records[row], None) is None:
                self._end(row)
                ended.append(row)
        return ended

    def _end(self, row: int) -> None:
        self["alive"][row] = False
        self["first"][row] = False
        self.records.drop(row)
        self.links.pop(row, None)
        self.amended.pop(row, None)

    def _add(self, file: str, entries: dict[bytes, Entry]) -> None:
        waiting = iter(entries.items())
        while some := dict(itertools.islice(waiting, _ADDED_AT_ONCE)):
            self.aliases.add(len(self), some.values())
            self._append([self._note(file, record, entry.event) for record, entry in some.items()])

    def _note(self, file: str, record: bytes, event: Event) -> dict[str, int]:
        """Keep the id, record and links of the next row, and return the values of its columns, for `_append`."""
        links = Links.of(event)
        if links:
            self.links[len(self.ids)] = links
        self.ids.append(event.id)
        self.records.append(record)
        values = columns.numbers_of(file, event)
        for column, label in columns.labels_of(file, event).items():
            values[column] = self._code(column, label)
        return values

    def _append(self, rows: list[dict[str, int]]) -> None:
        if rows:
            by_column = {column: [row[column] for row in rows] for column in rows[0]}
            self.table.append(len(rows), by_column)

    def _mark_repeats(self, contents: NDArray[np.int64]) -> None:
        rows = np.flatnonzero(is_among(self["content"], contents))
        _, group, counts = np.unique(self["content"][rows], return_inverse=True, return_counts=True)
        self["repeated"][rows] = counts[group] > 1

    def _join_neighbours(self, rows: Rows) -> None:
        conversation = self["conversation"][rows]
        order = np.lexsort((self["place"][rows], conversation))
        rows = rows[order]
        continues = np.diff(conversation[order]) == 0
        earlier = rows[:-1][continues]
        later = rows[1:][continues]
        self["before"][rows] = NO_ROW
        self["after"][rows] = NO_ROW
        self["before"][later] = earlier
        self["after"][earlier] = later

    def _code(self, column: str, label: str) -> int:
        codes = self.labels[column]
        return codes.setdefault(label, len(codes))


def _is_day_file(name: str) -> bool:
    day_file = DayFile.parse(name)
    return day_file is not None and day_file.folder in (*JOURNAL_FOLDERS, *PRUNED_FOLDERS.values())


def _is_of_projects(name: str) -> bool:
    return posixpath.dirname(name) == PROJECTS_FOLDER


def _record(event: Event) -> bytes:
    return json.dumps(to_fields(event), ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
