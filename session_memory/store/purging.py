"""Erasing purged events from all of a workspace's files. Hold the workspace's lock."""

import itertools
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.domain import times
from session_memory.domain.access import Audience
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event, file_of
from session_memory.journal import copies, recent
from session_memory.journal.conflicts import has_conflict
from session_memory.journal.entry import split_lines
from session_memory.journal.erasure import Erasure, has_word, words_of
from session_memory.journal.reader import read_entries
from session_memory.journal.topics import TopicFile, is_long_term, locate, loose_name, topic_folder, topic_path
from session_memory.journal.workspace import MEMORY_FILE, RECOVERED_FOLDER, Workspace
from session_memory.store.topic_index import TopicIndex

_PLAIN_NAME = "notes"  # of a topic whose whole name came from a purged tag
_log = logging.getLogger(__name__)


class Purge:
    """The erasing of some entries and of all that rests on them. Each step may be cut short and run again."""

    def __init__(self, workspace: Workspace, catalog: Catalog, ids: Sequence[str]) -> None:
        self._workspace = workspace
        self._catalog = catalog
        doomed = catalog.graph.with_derived(ids)
        former = [id for id, current in catalog.graph.renamed.items() if doomed.issuperset(current)]
        targets = [_with_all_tags(catalog, row) for row in catalog.rows_of(ids)]
        self._own_files = {file_of(event) for event in targets}
        self._erasure = Erasure(targets, doomed.union(former), self._as_written(set(ids)), self._content_of)

    def erase(self) -> None:
        """Rewrite the files. The targets themselves go last, since a second run needs their text to find the rest."""
        names = list(self._catalog.follower.positions)
        once_derived = self._topics_that_cited()
        for name in filter(is_long_term, names):
            self._clear_topic(name, loose_name(name) in once_derived, keep_targets=True)

        logs = [name for name in names if not is_long_term(name)]
        logs += recent.recovered_files(self._workspace)
        concerned = list(filter(self._is_concerned, logs))
        for name in concerned:
            self._clear_log(name, keep_targets=True)
        for name in concerned:
            self._clear_log(name, keep_targets=False)
        for name in filter(is_long_term, self._own_files):
            self._clear_topic(name, was_derived=True, keep_targets=False)
        copies.delete_temporary(self._workspace)

    def remaining(self) -> list[str]:
        """Return the files that may still hold the text, once the catalog has seen the erasing."""
        still_here = self._catalog.rows_of(self._erasure.ids)
        names = {file_of(self._catalog.event(row)) for row in still_here}
        names.update(name for name, position in self._catalog.follower.positions.items() if position.problem)
        for name in copies.files_with_text(self._workspace):
            try:
                text = self._workspace.read(name).decode(errors="replace")
            except StorageError:
                names.add(name)
                continue
            if self._is_copied_in(text.replace("\0", "")):  # UTF-16 puts one beside each Latin letter
                names.add(name)
        return sorted(names)

    def _is_copied_in(self, text: str) -> bool:
        return self._erasure.copied_in(text)

    def _as_written(self, ids: set[str]) -> Iterator[str]:
        for name in self._own_files:
            text = self._text_to_clear(name)
            lines = split_lines(text)
            for event, span, *_ in read_entries(name, text, times.now()):
                if event.id in ids:
                    yield "\n".join(lines[span.start : span.stop])

    def _content_of(self, id: str) -> str:
        row = self._catalog.row_of.get(id)
        return "" if row is None else self._catalog.event(row).content

    def _is_concerned(self, name: str) -> bool:
        return name in self._own_files or self._erasure.concerns(self._text_to_clear(name))

    def _text_to_clear(self, name: str) -> str:
        """A file's text, or "" if it is to be left alone. `remaining` then names it."""
        if name.startswith("memory/"):  # other agents' logs are never written
            return ""
        try:
            text = self._workspace.read_text(name)
        except StorageError as error:
            _log.debug("A file was not cleared: %s", error)
            return ""
        return "" if has_conflict(text) else text

    def _clear_log(self, name: str, *, keep_targets: bool) -> None:
        text = self._text_to_clear(name)
        cleared = self._erasure.cleared_log(name, text, self._has_topic, keep_targets=keep_targets)
        if name.startswith(RECOVERED_FOLDER):  # all of it is a copy of a view
            cleared = self._erasure.scrubbed(cleared, lambda _: True)
        if cleared != text:
            self._workspace.replace(name, cleared)

    def _has_topic(self, path: str) -> bool:
        audience, topic = locate(path)
        known = TopicIndex(self._workspace, self._catalog).paths([audience], [topic])
        return any(self._workspace.status(name) for name in known)

    def _topics_that_cited(self) -> set[str]:
        """The loose paths of the topics that rested on the events before they were rewritten."""
        catalog = self._catalog
        is_revision = catalog.labelled("kind", "revision")
        paths = set()
        for row, links in catalog.graph.links.items():
            if is_revision[row] and any(id in self._erasure.ids for id in links.sources):
                revision = catalog.event(row)
                paths.add(loose_name(topic_path(Audience.of(revision), revision.topic or "")))
        return paths

    def _clear_topic(self, name: str, was_derived: bool, *, keep_targets: bool) -> None:
        text = self._text_to_clear(name)
        if not text:
            return
        if not was_derived and name not in self._own_files and not self._erasure.may_reach_topic(name, text):
            return  # which spares parsing the topics of every other user
        is_derived = was_derived or self._erasure.rests_on(TopicFile.parse(name, text), text)
        cleared = self._erasure.cleared_topic(name, text, is_derived=is_derived, keep_targets=keep_targets)
        file = TopicFile.parse(name, cleared)
        may_go = is_derived and name != MEMORY_FILE
        if may_go and file.is_empty:
            self._workspace.delete(name)
            return

        path = self._untagged_path(file) if may_go else name
        if path != name:
            self._workspace.replace(path, replace(file, path=path).stored())
            self._workspace.delete(name)
        elif cleared != text:
            self._workspace.replace(name, cleared)

    def _untagged_path(self, file: TopicFile) -> str:
        """A topic's path without the words that it has from a tag which only the purged events had."""
        folder, _, stem = file.path.removesuffix(".md").rpartition("/")
        purged_words = self._lost_tag_words - words_of(file.parts.shown())
        words = loose_name(stem).split("-")
        kept = [word for word in words if not has_word(purged_words, word)]
        if kept == words or self._has_linked_statement(file.path):
            return file.path
        name = "-".join(kept) or _PLAIN_NAME
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        paths = (f"{folder}/{each}.md" for each in names)
        return next(path for path in paths if not self._has_topic(path) and not self._workspace.status(path))

    @cached_property
    def _lost_tag_words(self) -> set[str]:
        catalog = self._catalog
        stays = catalog["first"].copy()
        stays[catalog.rows_of(self._erasure.ids)] = False
        tags = " ".join(tag for event in self._erasure.targets for tag in event.tags)
        words = words_of(tags)
        for column in ("tags", "project"):
            labels = list(catalog.labels[column])
            words -= words_of(" ".join(labels[code] for code in np.unique(catalog[column][stays])))
        return words

    def _has_linked_statement(self, path: str) -> bool:
        """A statement's id comes from its file's path, so in a renamed file a forgotten one would show again."""
        catalog = self._catalog
        rows = np.flatnonzero(catalog.labelled("file", path) & catalog["alive"])
        return any(catalog.ids[row] in catalog.graph.named for row in rows)


class UserPurge(Purge):
    """The erasing of all entries of one of an application's users, and of their folder of topics.

    Other users may well have said the same, so a text counts as this user's only by their ids and their name.
    """

    def __init__(self, workspace: Workspace, catalog: Catalog, ids: Sequence[str], actor: str) -> None:
        super().__init__(workspace, catalog, ids)
        self._audience = Audience("user", actor)
        self._folder = topic_folder(self._audience)

    def erase(self) -> None:
        """Rewrite the files, and then delete the topics, whose statements a second run needs to find the rest."""
        super().erase()
        for path in TopicIndex(self._workspace, self._catalog).paths([self._audience]):
            if self._workspace.status(path):
                self._workspace.delete(path)
        copies.delete_folder(self._workspace, self._folder)

    def _is_concerned(self, name: str) -> bool:
        return name in self._own_files or self._erasure.named_in(self._text_to_clear(name))

    def _is_copied_in(self, text: str) -> bool:
        as_actor = json.dumps(self._audience.name, ensure_ascii=False)
        return as_actor in text or f"{self._folder}/" in text or self._erasure.has_entry_in(text)


def _with_all_tags(catalog: Catalog, row: int) -> Event:
    """A topic may be named after a tag that the event was recorded with, or after one that it was given later."""
    event = catalog.stored(row)
    return replace(event, tags=(*event.tags, *catalog.event(row).tags))
