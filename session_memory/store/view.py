"""Reading as one caller. Every reply is read through a `View`, so only here is it decided who sees what."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.chains import Chains
from session_memory.catalog.selection import count_repeats, drop_repeats, newest_first, select, undated_last
from session_memory.catalog.table import Mask, Rows, Scores, is_among
from session_memory.domain import times
from session_memory.domain.access import Audience, Member
from session_memory.domain.config import Config
from session_memory.domain.errors import AccessError, InputError, StorageError, quoted
from session_memory.domain.event import RECALLED_KINDS, Event, cited_ids
from session_memory.domain.filter import Filter
from session_memory.domain.projects import Projects
from session_memory.domain.results import Hit, Page
from session_memory.domain.weight import FAVOURED_BONUS, FAVOURED_CATEGORIES
from session_memory.journal.conflicts import without_marks
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import TopicFile, locate, long_term_entries, without_statements
from session_memory.journal.workspace import Workspace
from session_memory.store import briefing_rows
from session_memory.store.browsing import Browsing
from session_memory.store.cache import Cache
from session_memory.store.caller import ClientSession
from session_memory.store.stored import StoredEntries
from session_memory.store.topic_index import TopicIndex
from session_memory.store.visibility import visible

Vector = NDArray[np.float32]

_WAS_CHARS = 200  # enough to say what the old fact was
_log = logging.getLogger(__name__)


class TopicSources(NamedTuple):
    """The ids that topics cite: in statements that still hold, and in those that are outdated."""

    current: set[str]
    outdated: set[str]


class PastSession(NamedTuple):
    """What tells of one session: its summary, and its captured turns, oldest first. It has at least one of the two."""

    summary: Event | None
    turns: list[Event]


class News(NamedTuple):
    """The recent and the standing events of a briefing, and by id how many equal events one stands for."""

    recent: Page[Event]
    standing: Page[Event]
    repeats: dict[str, int]


class _KnownRows:
    """One view's rows, while the catalog stays as it is. Each part is worked out when it is first needed."""

    def __init__(self, catalog: Catalog, member: Member | None, captured_in: str | None) -> None:
        self.state = (catalog.instance, catalog.change_count)
        self._catalog = catalog
        self._member = member
        self._captured_in = captured_in

    @cached_property
    def seen(self) -> Mask:
        return visible(self._catalog, self._member, self._captured_in)

    @cached_property
    def without_users(self) -> Mask:
        rows: Mask = self.seen & ~self._catalog["of_user"]
        return rows

    @cached_property
    def gone(self) -> Rows:
        return np.concatenate([self._catalog.graph.forgotten_rows, self._catalog.graph.superseded_rows])

    @cached_property
    def files_with_gone(self) -> set[int]:
        return set(np.unique(self._catalog["file"][self.gone]).tolist())


class View:
    """The workspace as one member sees it, or as its owner does if `member` is None.

    A view never gives what was forgotten, what is meant for someone else, or a statement that rests on either. Get one
    from `Memory.view()` or `Transaction.view`, and use it only inside that `with` block.

    No member sees what hooks captured. With `captured_in`, the owner sees only what they captured in that project, or
    with "" in none. The user's own settings may lift both rules.

    What an application's users wrote, the owner may know of and get by its id. Lists, counts and searches leave it out,
    except in the view that `with_users` gives. A hook, which has `captured_in`, knows nothing of it.
    """

    def __init__(
        self, workspace: Workspace, cache: Cache, member: Member | None, captured_in: str | None = None
    ) -> None:
        self._captured_in = captured_in
        self._workspace = workspace
        self._cache = cache
        self._member = member
        self._lists_users = False
        self._known_rows: _KnownRows | None = None

    @property
    def config(self) -> Config:
        """The workspace's configuration."""
        return self._workspace.config()

    @property
    def is_owner_or_admin(self) -> bool:
        """Whether the caller is one of those who may hear of the workspace's own files."""
        return self._member is None or self._member.is_author(None)

    @property
    def stored(self) -> StoredEntries:
        """All entries with nothing hidden, for the owner's export and sync. It raises `AccessError` for a member."""
        if self._member:
            raise AccessError("Only the workspace's owner may read it with nothing hidden.")
        return StoredEntries(self._cache)

    @property
    def projects(self) -> Projects:
        """Which repository is which project, and what each is called now."""
        return self._catalog.projects

    @property
    def browsing(self) -> Browsing:
        """What the caller sees, by day, by session and by label."""
        return Browsing(self._catalog, self._listed, self._event)

    def with_users(self) -> "View":
        """Return a view that also lists and finds what an application's users wrote, if the caller may know of it."""
        other: View = copy.copy(self)
        other._lists_users = True
        return other

    def count_users(self) -> int:
        """Count an application's users who have stored anything. For a member it is 0."""
        if self._member:
            return 0
        catalog = self._catalog
        return len(np.unique(catalog["audience"][catalog["of_user"] & catalog["alive"]]))

    # Who sees what.

    @property
    def _catalog(self) -> Catalog:
        return self._cache.catalog

    @property
    def _rows(self) -> _KnownRows:
        """They are worked out again after a transaction has written."""
        catalog = self._catalog
        if self._known_rows is None or self._known_rows.state != (catalog.instance, catalog.change_count):
            self._known_rows = _KnownRows(catalog, self._member, self._captured_in)
        return self._known_rows

    @property
    def _seen(self) -> Mask:
        """The rows that the caller may know of."""
        return self._rows.seen

    @property
    def _listed(self) -> Mask:
        """Those of them that the caller is told of without naming them."""
        return self._seen if self._member or self._lists_users else self._rows.without_users

    def _select(self, wanted: Filter) -> Mask:
        return select(self._catalog, self._listed, wanted)

    def _event(self, row: int | np.intp) -> Event:
        """A row's event, without those of its statements that the caller must not be told."""
        event = self._catalog.event(row)
        graph = self._catalog.graph
        if event.supersedes:
            still = [id for id in event.supersedes if not graph.amendments.is_undone(event.id, id)]
            event = replace(event, supersedes=tuple(still))
        links = graph.links.get(int(row))
        if not links or not links.quotes:
            return event
        # A written summary tells what was so at the time, so it keeps what was corrected since.
        is_left_out = self.withholds if links.written else self.hides
        text = without_statements(event.content, lambda id: id in links.quotes and is_left_out(id)).strip()
        sources = [id for id in cited_ids(text) if id in links.quotes]
        return replace(event, content=(text or "(outdated)") + self.correction_note(sources))

    def is_forgotten(self, id: str) -> bool:
        """Say whether an entry was retracted, or rests on one that was."""
        return id in self._catalog.graph.forgotten

    def is_gone(self, id: str) -> bool:
        """Say whether an entry was forgotten or corrected."""
        return self._catalog.graph.is_gone(id)

    def restorings(self) -> dict[str, str]:
        """Return, by the id of each amendment that restored an event which the caller sees, that event's id."""
        catalog = self._catalog
        found = {}
        for row, links in catalog.graph.links.items():
            if links.amendment and links.amendment.undoes and not self.withholds(links.amendment.target):
                found[catalog.ids[row]] = links.amendment.target
        return found

    def withholds(self, id: str) -> bool:
        """Say whether an entry was forgotten, or is not for this caller."""
        if self.is_forgotten(id):
            return True
        rows = self._catalog.rows_of([id, *self._catalog.graph.renamed.get(id, ())])
        if self._catalog.is_partial and not rows:  # it was not read, and may be either
            return True
        seen = self._seen
        return not all(seen[row] for row in rows)

    def may_cite(self, id: str) -> bool:
        """Say whether a text of the caller's may rest on an id. A member's may not if it is unknown or not for them."""
        if self._member is None:
            return True
        row = self._catalog.row_of.get(id)
        if row is None or not self._member.sees(Audience.of(self._catalog.event(row))):
            return False
        return bool(self._seen[row]) or self.is_forgotten(id)

    def hides(self, id: str) -> bool:
        """Say whether a statement that cites this id must be left out: the entry is gone, or withheld."""
        return self.is_gone(id) or self.withholds(id)

    def correction_note(self, ids: Iterable[str]) -> str:
        """Return a closing remark for a text that rests on these ids, if some were corrected since, and else ""."""
        corrected = [id for id in ids if id in self._catalog.graph.superseded_by]
        if not corrected:
            return ""
        return f"\n\n(Corrected since this was written: {', '.join(corrected)}.)"

    # Events by id and by filter.

    def get(self, id: str) -> Event | None:
        """Return the event with this id, also a superseded one, or None if the caller may know of none."""
        row = self._catalog.row_of.get(self._catalog.current_id(id))
        if row is None or not self._seen[row]:
            return None
        event = self._event(row)
        return event if event.kind in RECALLED_KINDS else None

    def require(self, argument: str, id: str) -> Event:
        """Return what `get` does, or raise an `InputError` that names the caller's argument."""
        event = self.get(id)
        if event is None:
            raise unknown_id(argument, id)
        return event

    def count(self, wanted: Filter) -> int:
        """Count the events that pass a filter."""
        return int(np.count_nonzero(self._select(wanted)))

    def newest(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> Page[Event]:
        """Return the events that pass a filter, newest first: all, or `limit` of them after skipping `offset`."""
        ids = self.newest_ids(wanted, None if limit is None else offset + limit)
        events = [self._event(row) for row in self._catalog.rows_of(ids[offset:])]
        return Page(events, ids.more)

    def newest_ids(self, wanted: Filter, limit: int | None = None) -> Page[str]:
        """Return the ids of what `newest` would give, which is much cheaper."""
        mask = self._select(wanted)
        rows = newest_first(self._catalog, mask, limit).tolist()
        return Page([self._catalog.ids[row] for row in rows], int(np.count_nonzero(mask)) - len(rows))

    def events(self, wanted: Filter, *, by_importance: bool = False) -> Iterator[Event]:
        """Give the events that pass a filter, newest or most important first. Each is read only when it is taken."""
        rows = newest_first(self._catalog, self._select(wanted))
        if by_importance:
            rows = rows[np.argsort(-self._catalog["importance"][rows], kind="stable")]
        return map(self._event, rows)

    def weightiest(self, wanted: Filter) -> Iterator[Event]:
        """Give the events that pass a filter as `events` does, but by their weight, and without repeats."""
        catalog = self._catalog
        mask = self._select(wanted)
        drop_repeats(catalog, mask)
        rows = newest_first(catalog, mask)
        is_favoured = catalog.labelled("category", *FAVOURED_CATEGORIES)[rows]
        weights = catalog["importance"][rows] + FAVOURED_BONUS * is_favoured
        return map(self._event, rows[np.argsort(-weights, kind="stable")])

    def oldest_first(self, ids: Iterable[str]) -> list[Event]:
        """Return the events that `get` gives for these ids, in the order in which they happened."""
        rows = self._catalog.in_order(np.array(self._catalog.rows_of(ids), np.intp))
        found = [self.get(self._catalog.ids[row]) for row in rows]
        return [event for event in found if event]

    def copies(self, ids: Sequence[str]) -> list[str]:
        """Return the ids of the current events that say exactly what one of these says, or said."""
        catalog = self._catalog
        contents = catalog["content"][catalog.rows_of(ids)]
        same = self._select(Filter()) & is_among(catalog["content"], contents)
        return [catalog.ids[row] for row in np.flatnonzero(same)]

    # Search. Where meaning counts, get the view from `Memory.with_vectors`.

    def search(
        self,
        text: str,
        wanted: Filter,
        *,
        limit: int,
        offset: int = 0,
        mode: str = "auto",
        project: str | None = None,
        min_score: float = 0,
    ) -> Page[Hit]:
        """Search the events that pass a filter, best first, favouring `project`. With no text, list the newest."""
        allowed = self._searchable(wanted)
        end = offset + limit
        if not text:
            repeats = drop_repeats(self._catalog, allowed)
            rows = undated_last(self._catalog, allowed, end)[offset:end]
            return Page(self._hits(rows, np.ones(len(rows)), repeats), int(np.count_nonzero(allowed)) - end)

        chains = self._chains(allowed, wanted)
        ranking = self._cache.search.rank(
            text,
            self._listed,
            allowed,
            mode=mode,
            project=project,
            depth=end,
            chains=chains if mode == "auto" else None,
        )
        high_enough = int(np.count_nonzero(ranking.scores >= min_score))  # scores never rise
        matches = ranking.matches if high_enough == len(ranking.rows) else high_enough
        page = slice(offset, min(end, high_enough))
        rows = ranking.rows[page]
        hits = self._hits(rows, ranking.scores[page], count_repeats(self._catalog, allowed, rows))
        if chains:
            old_rows = map(chains.earlier_version, ranking.matched[page].tolist())
            hits = list(map(self._with_was, hits, old_rows))
        return Page(hits, matches - end, weak=ranking.is_weak)

    def similar(self, event: Event, limit: int) -> list[Hit]:
        """Find earlier, current events that this one may replace, in its project or in none."""
        catalog = self._catalog
        row = catalog.row_of.get(event.id)
        if row is None or not self._listed[row]:
            return []
        projects = (event.project, "") if event.project else ()
        allowed = self._searchable(Filter(("event",), projects=projects, dated=True, without=[event.id]))
        time, place = catalog["time"], catalog["place"]
        not_before = np.flatnonzero(time >= time[row])
        allowed[not_before] &= (time[not_before] == time[row]) & (place[not_before] < place[row])
        repeats = drop_repeats(catalog, allowed)
        rows, scores = self._cache.search.similar(row, self._listed, allowed, limit)
        return self._hits(rows, scores, repeats)

    def vectors(self, events: Iterable[Event]) -> dict[str, Vector]:
        """Return by id, for those events that are embedded, a unit vector of what sets each apart from the rest."""
        rows = self._catalog.rows_of(event.id for event in events)
        directions = self._cache.search.directions(rows, self._listed)
        return {self._catalog.ids[row]: vector for row, vector in directions.items()}

    def model_status(self) -> dict[str, Any]:
        """Say which model searches by meaning, and how many of the caller's entries it has yet to cover."""
        vectors = self._cache.search.vectors()
        if not vectors:
            return {"model": "missing" if self._cache.models.problem else "off"}
        status = {"model": vectors.model.name, "backlog": int(self._seen[vectors.missing()].sum())}
        external = self._cache.external
        return status | {"store": external.name} if external else status

    def search_warnings(self) -> list[str]:
        """Say what the last search by meaning lacked, if anything."""
        if self._cache.models.problem:
            return [f"Searched by words only. {self._cache.models.problem}"]
        external = self._cache.external
        if external and external.link.problem and self._cache.search.vectors():
            # The reason names a host or a folder, and asks for what only those who run the server can do.
            reason = external.link.problem if self.is_owner_or_admin else f"{external.name} cannot be used just now."
            return [f"Searched by words only. {reason}"]
        if self._cache.backlog():
            return ["Search by meaning is still catching up; words cover everything."]
        return []

    def _searchable(self, wanted: Filter) -> Mask:
        return self._without_derived(self._select(wanted))

    def _chains(self, allowed: Mask, wanted: Filter) -> Chains | None:
        catalog = self._catalog
        if not len(catalog.graph.superseded_rows):
            return None
        # A session's next digest supersedes the last, which says nothing of any fact.
        usable = self._listed & catalog.labelled("kind", *RECALLED_KINDS) & ~catalog["digest"]
        return Chains(catalog, self._without_derived(usable), allowed, wanted.as_of)

    def _with_was(self, hit: Hit, old_row: int | None) -> Hit:
        if old_row is None:
            return hit
        was = self._event(old_row).content
        if was in hit.event.content:  # it would tell nothing
            return hit
        if len(was) > _WAS_CHARS:
            was = f"{was[: _WAS_CHARS - 1].rstrip()}…"
        return replace(hit, was=was)

    def _without_derived(self, mask: Mask) -> Mask:
        mask[self._catalog.graph.outdated_rows] = False  # their words would lead to what is gone
        mask[self._catalog.graph.verbatim_rows] = False  # the event itself is found instead
        return mask

    def _hits(self, rows: Rows, scores: Scores, repeats: dict[int, int]) -> list[Hit]:
        found = zip(rows.tolist(), scores.tolist(), strict=True)
        return [Hit(self._event(row), score, repeats.get(row, 1)) for row, score in found]

    # The parts of a briefing. store/briefing.py puts them together.

    def past_sessions(self, projects: tuple[str, ...], own: ClientSession | None) -> list[PastSession]:
        """Return the last session and a few before it. `projects` starts with the current one, and is empty for all."""
        return [
            PastSession(None if summary is None else self._event(summary), list(map(self._event, turns)))
            for summary, turns in briefing_rows.sessions(self._catalog, self._listed, projects, own)
        ]

    def open_work(self, projects: tuple[str, ...], limit: int) -> Page[Event]:
        """Return the work that is left to do, the most important first."""
        rows = briefing_rows.open_work(self._catalog, self._listed, projects)
        return Page(map(self._event, rows[:limit]), len(rows) - limit)

    def news(self, age: timedelta, projects: tuple[str, ...], told: Sequence[str], limit: int) -> News:
        """Return the recent events and the older ones that last, without what the `told` ids say."""
        catalog = self._catalog
        found = briefing_rows.candidates(catalog, self._listed, age, projects, catalog.rows_of(told))
        recent = Page(map(self._event, found.recent[:limit]), len(found.recent) - limit)
        standing = Page(map(self._event, found.standing[:limit]), len(found.standing) - limit)
        counts = {event.id: found.repeats.get(catalog.row_of[event.id], 1) for event in (*recent, *standing)}
        return News(recent, standing, {id: count for id, count in counts.items() if count > 1})

    # Topics. store/topics.py turns their files into what is shown.

    def topic_files(self, names: Iterable[str] = (), *, audience: Audience | None = None) -> list[TopicFile]:
        """Return the caller's topics as they are stored: all, or only those with these names or for this audience."""
        index = self._topic_index()
        files = []
        for path in index.paths(self._topic_audiences(index, audience), names):
            try:
                files.append(self._under_current_project(index.file(path)))
            except StorageError as error:  # the workspace's warnings name it too
                _log.debug("A topic was skipped: %s", error)
        return files

    def count_topics(self) -> int:
        """Count what `topic_files` would give, without reading any."""
        index = self._topic_index()
        positions = self._catalog.follower.positions
        return sum(not positions[path].problem for path in index.paths(self._topic_audiences(index)))

    def topic_description(self, file: TopicFile, describe: Callable[[], str]) -> str:
        """Return what `describe` makes of a topic as the caller sees it. The answer is kept while that is the same."""
        hidden_sources = [(self.withholds(id), self.is_gone(id)) for id in (*file.cites, *file.cited_inline)]
        return self._topic_index().description(file, (hidden_sources, self._gone_in(file.path)), describe)

    def long_term_text(self, path: str) -> str:
        """Return a topic's file or MEMORY.md without the lines that were themselves forgotten or corrected.

        It is empty if the file is not for this caller, and raises `StorageError` if it cannot be read.
        """
        if not self._may_read(path):
            return ""
        text = self._workspace.read_text(path)
        gone = self._gone_in(path)
        if not gone:
            return without_marks(text)
        dropped: set[int] = set()
        for event, lines, *_ in long_term_entries(path, text, times.now()):
            if event.id in gone:
                dropped.update(lines)
        return without_marks("\n".join(line for number, line in enumerate(split_lines(text)) if number not in dropped))

    def without_gone_lines(self, file: TopicFile) -> TopicFile:
        """Return a topic as `long_term_text` leaves it."""
        if self._may_read(file.path) and not self._gone_in(file.path):
            return file
        return self._under_current_project(TopicFile.parse(file.path, self.long_term_text(file.path)))

    def cited_by(self, path: str) -> list[Event]:
        """Return the current events that a topic's file cites, oldest first."""
        catalog = self._catalog
        in_file = catalog.labelled("file", path)
        cited = np.unique(catalog.graph.cited_rows[in_file[catalog.graph.citing_rows]])
        current = cited[self._select(Filter())[cited]]
        return list(map(self._event, catalog.in_order(current)))

    def topic_sources(self) -> TopicSources:
        """Return the ids that the statements of all topics rest on."""
        catalog = self._catalog
        in_topics = catalog.where("file", lambda name: name.startswith("topics/"))
        outdated_rows = set(catalog.graph.outdated_rows.tolist())
        sources = TopicSources(set(), set())
        for row, links in catalog.graph.links.items():
            if not in_topics[row]:
                continue
            if row in outdated_rows or any(map(self.is_forgotten, links.cites)):
                sources.outdated.update(links.sources)
            elif self._listed[row]:
                sources.current.update(links.sources)
        return sources

    def _topic_index(self) -> TopicIndex:
        return TopicIndex(self._workspace, self._catalog)

    def _topic_audiences(self, index: TopicIndex, only: Audience | None = None) -> Iterable[Audience]:
        if self._member:
            audiences: Iterable[Audience] = self._member.audiences
        else:
            audiences = index.audiences(with_users=self._lists_users and self._captured_in is None)
        return [audience for audience in audiences if only in (None, audience)]

    def _gone_in(self, path: str) -> set[str]:
        """The ids of a file's entries that were forgotten or corrected."""
        catalog = self._catalog
        rows = self._rows
        code = catalog.labels["file"].get(path)
        if code not in rows.files_with_gone:
            return set()
        return {catalog.ids[row] for row in rows.gone[catalog["file"][rows.gone] == code].tolist()}

    def _under_current_project(self, file: TopicFile) -> TopicFile:
        if not file.project or file.audience.scope == "project":
            return file
        project = self.projects.current(file.project)
        return file if project == file.project else replace(file, project=project)

    def _may_read(self, path: str) -> bool:
        """A topic's folder says whom it is for. MEMORY.md is the owner's."""
        audience, _ = locate(path)
        return self._member is None or self._member.sees(audience)


def unknown_id(argument: str, id: str) -> InputError:
    """Make the error for an id, in the same words whether it never was, was forgotten or is another member's."""
    return InputError(f"{argument}: there is no event {quoted(id)}. Copy the id from a query's reply.")
