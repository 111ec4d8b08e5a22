"""Bringing a workspace and the hub to the union of their entries.

A connection starts by comparing all ids, so no saved state can go stale: not by a lost cache, a restored database or a
new project. After that it asks only for what was committed since.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from session_memory.catalog.catalog import Catalog
from session_memory.domain import times
from session_memory.domain.errors import AccessError, SessionMemoryError
from session_memory.domain.event import Event
from session_memory.memory import Memory
from session_memory.store import erasing, status
from session_memory.store.merging import TOO_OLD
from session_memory.sync import connection, pushing, rows, schema
from session_memory.system.settings import setting

_BATCH = 1_000
_MOST_REPORTED = 20
# A snapshot knows which transactions it did not see, so one that commits late is not skipped, as by a counter.
_SINCE = """transaction >= pg_snapshot_xmin(%(cursor)s::pg_snapshot)
    AND NOT pg_visible_in_snapshot(transaction, %(cursor)s::pg_snapshot)"""
_FETCH = f"SELECT {rows.SELECTED} FROM session_memory.entries WHERE id = ANY(%s) AND NOT erased ORDER BY position"
# The owner can read every row, but its servers take only the private entries that came through one of them.
_WANTED = """NOT erased AND (at >= %(oldest)s OR supersedes <> '{}' OR retracts <> '{}')
    AND (scope <> 'user' OR %(private)s AND (%(member)s OR pushed_by !~ '^session_memory_[0-9a-f]{16}$'))"""
# A private change to an entry that a machine holds is wanted there, however that entry came.
_CHANGED = "CASE WHEN scope = 'user' AND (%(private)s OR kind = 'retraction') THEN supersedes || retracts END"


@dataclass
class Outcome:
    pushed: int = 0
    pulled: int = 0
    refused: dict[str, str] = field(default_factory=dict)  # by id; all that the hub still refuses
    unreadable: int = 0  # rows of the hub that are no valid entries
    newly_refused: bool = False


class Exchange:
    """One workspace's state on one connection."""

    def __init__(self, memory: Memory, database: connection.Database) -> None:
        schema.check(database)
        self._memory, self._store, self._database = memory, memory._store, database
        self._private = (setting("SESSION_MEMORY_HUB_PRIVATE") or "").lower() in ("1", "true", "yes", "on")
        self._identity: object = None
        self._member: str | None = None
        self._start_over()

    def has_news(self) -> bool:
        with self._store.index.lock:
            catalog = self._store.index.refresh()
            return (catalog, len(catalog)) != self._looked_at

    def run(self) -> Outcome:
        outcome, before = Outcome(), status.read_report(self._store, "hub")
        self._identify()
        missing = self._list()
        self._push(outcome)
        self._finish_purges()
        if missing:
            self._pull(missing, outcome)
        outcome.refused = dict(self._refused)
        reported = dict(sorted(self._refused.items())[:_MOST_REPORTED])
        outcome.newly_refused = len(self._refused) > before.get("waiting", 0) or bool(
            reported.keys() - before.get("refused", {}).keys()
        )
        report = {"lastSync": times.now().isoformat(), "waiting": len(self._refused) + len(self._waiting)}
        status.write_report(self._store, "hub", report | ({"refused": reported} if reported else {}))
        return outcome

    def _start_over(self) -> None:
        self._cursor: str | None = None
        self._on_hub: set[str] = set()
        self._refused: dict[str, str] = {}
        self._waiting: set[str] = set()
        self._looked_at: tuple[Catalog | None, int] = (None, 0)

    def _identify(self) -> None:
        identity = self._database.execute("SELECT * FROM session_memory.me").fetchone()
        if not identity and not schema.is_owner(self._database):
            raise AccessError("hub: this login is not a member. Ask the hub's owner for `hub add-member`.")
        if identity != self._identity:  # a new project brings its history, and a new role may lift a refusal
            self._identity, self._member = identity, identity[0] if identity else None
            self._start_over()

    def _list(self) -> list[str]:
        """The ids that are new on the hub and wanted here, in the order of their arrival."""
        config = self._store.workspace.config()
        oldest = str(config.oldest_day()) if config.prune == "delete" and config.retention_days else "-infinity"
        values = {"cursor": self._cursor, "oldest": oldest, "private": self._private, "member": bool(self._member)}
        # Taken before the listing: what commits in between is listed twice, which does no harm.
        ((cursor,),) = self._database.execute("SELECT pg_current_snapshot()::text")
        since = _SINCE if self._cursor else "true"
        query = f"SELECT id, {_WANTED}, {_CHANGED} FROM session_memory.entries WHERE {since} ORDER BY position"
        listed = self._database.execute(query, values, prepare=False).fetchall()
        if not self._cursor:
            self._on_hub.update(id for (id,) in self._database.execute("SELECT id FROM session_memory.my_ids"))
        self._on_hub.update(id for id, *_ in listed)
        self._cursor = cursor
        with self._memory._reading() as lens:
            stored, purged, missing = lens.catalog.row_of, lens.catalog.standing.purged, dict[str, None]()
            for id, wanted, changed in listed:
                changes_ours = any(each in stored or each in missing for each in changed or ())
                if (wanted or changes_ours) and id not in stored and id not in purged:
                    missing[id] = None
            return list(missing)

    def _push(self, outcome: Outcome) -> None:
        with self._memory._reading() as lens:
            mask, (catalog, start) = pushing.shareable(lens, private=self._private), self._looked_at
            if catalog is lens.catalog:
                mask[:start] = False
            mask[[lens.catalog.row_of[id] for id in self._waiting if id in lens.catalog.row_of]] = True
            self._looked_at = (lens.catalog, len(lens.catalog))
            events = pushing.unsent(lens, mask, self._on_hub, self._member)
            self._waiting = pushing.waiting(lens, events, self._on_hub, self._member)
            events = [event for event in events if event.id not in self._waiting]
            self._refused = {id: why for id, why in self._refused.items() if not lens.withholds(id)}
        before = len(self._on_hub)
        self._refused |= pushing.push(self._database, events, self._member, self._on_hub)
        outcome.pushed = len(self._on_hub) - before

    def _pull(self, ids: Sequence[str], outcome: Outcome) -> None:
        markers: list[str] = []

        def events() -> Iterator[Event]:
            for start in range(0, len(ids), _BATCH):
                for row in self._database.execute(_FETCH, [ids[start : start + _BATCH]], prepare=False).fetchall():
                    if event := rows.from_row(row, self._member):
                        markers.extend([event.id] * event.purged)
                        yield self._without_foreign_links(event)
                    else:
                        outcome.unreadable += 1

        merged = self._memory._merge(events())
        outcome.pulled = merged.added
        outcome.unreadable += sum(reason != TOO_OLD for _, reason in merged.refused)
        if markers:
            self._finish_purges()

    def _without_foreign_links(self, event: Event) -> Event:
        """Whoever knows the id of a private event could put one of their own under it, and then retract that."""
        if event.actor == self._member or not (ids := (*event.supersedes, *event.retracts)):
            return event
        with self._store.index.lock:
            catalog = self._store.index.catalog
            targets = [catalog.event(catalog.row_of[id]) for id in ids if id in catalog.row_of]
        same = "SELECT FROM session_memory.entries WHERE id = %s AND actor IS NOT DISTINCT FROM %s"
        private = {
            each.id
            for each in targets
            if each.scope == "user" and not self._database.execute(same, [each.id, each.actor or self._member]).rowcount
        }
        supersedes, retracts = ([id for id in ids if id not in private] for ids in (event.supersedes, event.retracts))
        return replace(event, supersedes=tuple(supersedes), retracts=tuple(retracts))

    def _finish_purges(self) -> None:
        """Worked out from the files, so that a purge that was cut short is taken up again."""
        with self._memory._reading() as lens:
            catalog = lens.catalog
            left = [id for id in catalog.standing.purged & self._on_hub if id in catalog.row_of]
            left = [id for id in left if not catalog.event(catalog.row_of[id]).source.startswith("memory/")]
        if left:
            erasing.erase(self._store, left)


def once(memory: Memory, url: str) -> Outcome:
    try:
        with connection.connect(url) as database:
            return Exchange(memory, database).run()
    except SessionMemoryError as error:
        status.report_hub_error(memory._store, error)
        raise
