"""Which entries the owner means by filters and a batch, for `forget`, `purge` and `update`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from session_memory.domain import arguments
from session_memory.domain.errors import InputError
from session_memory.domain.event import RECALLED_KINDS, Event
from session_memory.domain.filter import Filter
from session_memory.journal import batches
from session_memory.journal.workspace import Workspace
from session_memory.store import taking_back
from session_memory.store.updating import Update
from session_memory.store.view import View, unknown_id

_LISTS = ("categories", "tags")


@dataclass(frozen=True)
class Selection:
    """The entries that pass a filter and, if one is named, were added by a batch. It never means everything.

    Attributes:
        wanted: The filter.
        batch: The name of the run of `import` or `learn`.
        batch_ids: The ids that this run added.
    """

    wanted: Filter
    batch: str | None = None
    batch_ids: frozenset[str] = frozenset()

    @classmethod
    def of(cls, workspace: Path, given: Mapping[str, Any], filter_of: Callable[..., Filter] = Filter.of) -> "Selection":
        """Make a selection from "batch" and the arguments of `filter_of`. Raise `InputError` if one is wrong."""
        filters = dict(given)
        for name, value in filters.items():
            _check_not_empty(name, value)
        batch = arguments.label("batch", filters.pop("batch", None))
        wanted = replace(filter_of(**filters), any_case=False)  # a second run must not move on to another project
        if batch:
            return cls(wanted, batch, frozenset(batches.ids_of(Workspace(workspace), batch)))
        if wanted == Filter():
            raise InputError("That would select everything. Give a filter such as --session or --since.")
        return cls(wanted)

    def to_update(self, view: View, change: Update) -> list[Event]:
        """Return the current events, or for a restore the forgotten ones, oldest first. A successor is spared."""
        spared = view.require("supersededBy", change.successor).id if change.successor else None
        if change.restore:
            return self._to_restore(view)
        ids = self._matching(view, self.wanted)
        return _read(view, [id for id in ids if not view.is_forgotten(id) and id != spared])

    def to_forget(self, view: View) -> list[Event]:
        """Return the events that are not forgotten yet, also superseded ones, oldest first."""
        ids = self._matching(view, replace(self.wanted, with_superseded=True))
        # A correction that is forgotten already still hides what it replaced, which taking it back must undo.
        hiding = taking_back.hiding_others(view, ids) if self.batch else set()
        return _read(view, [id for id in ids if not view.is_forgotten(id) or id in hiding])

    def to_purge(self, view: View) -> list[Event]:
        """Return all whose text is still stored, also what is superseded or forgotten, oldest first."""
        kinds = (*RECALLED_KINDS, "revision") if self.batch else RECALLED_KINDS  # an export brings topics' old texts
        return _read(view, self._matching(view, replace(self.wanted, kinds=kinds, with_superseded=True)))

    def _to_restore(self, view: View) -> list[Event]:
        """The forgotten events that can come back. Of a batch, these are the ones that were taken back."""
        stored = view.stored
        ids = self._matching(view, replace(self.wanted, with_superseded=True))
        retracted = [id for id in ids if taking_back.to_undo(view, id, self.batch) and not stored.is_purged(id)]
        restored = set(retracted)
        events = []
        for event in _read(view, retracted):
            lost_sources = set(filter(view.is_forgotten, event.cites)) - restored
            if self.batch or not lost_sources:
                events.append(event)
        return events

    def _matching(self, view: View, wanted: Filter) -> list[str]:
        ids = view.stored.matching(wanted)
        return [id for id in ids if id in self.batch_ids] if self.batch else ids


def named(view: View, ids: Iterable[str]) -> list[Event]:
    """Return the entries with these ids, also forgotten ones, or raise `InputError` if one is unknown."""
    current_ids = [view.stored.current_id(id) for id in ids]
    for id in current_ids:
        if id not in view.stored:
            raise unknown_id("ids", id)
    return _read(view, current_ids)


def _read(view: View, ids: Iterable[str]) -> list[Event]:
    return list(filter(None, map(view.stored.amended, ids)))


def _check_not_empty(name: str, value: Any) -> None:
    """A query takes an empty value for no filter. Here an unset shell variable would then select far too much."""
    if value is None:
        return
    if name in _LISTS:
        is_empty = not all(arguments.labels(name, item) for item in value)
    else:
        is_empty = not arguments.text(name, value)
    if is_empty:
        raise InputError(f"{name}: the value is empty, as from a shell variable that is not set. Give one.")
