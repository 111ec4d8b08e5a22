"""Finding topics by their readers and names, and keeping each as it was parsed until its file changes."""

import itertools
import os
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from session_memory.catalog.catalog import Catalog
from session_memory.domain.access import Audience
from session_memory.journal.conflicts import without_marks
from session_memory.journal.topics import TopicFile, locate, loose_name
from session_memory.journal.workspace import Workspace, signature

_PathsByName = dict[str, set[str]]  # by loose name, which two files may share


@dataclass(slots=True)
class _Parsed:
    file: TopicFile
    version: object
    described_from: object = None
    description: str = ""


class _Memo:
    """It has the path of every topic that the catalog has known. Those that are gone are passed over when asked for."""

    def __init__(self) -> None:
        self.of_users: dict[Audience, _PathsByName] = {}
        self.of_others: dict[Audience, _PathsByName] = {}
        self.parsed: dict[str, _Parsed] = {}
        self.labels_seen = 0

    def group(self, audience: Audience) -> dict[Audience, _PathsByName]:
        return self.of_users if audience.is_user else self.of_others

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path.startswith("topics/"):
                audience, name = locate(path)
                by_name = self.group(audience).setdefault(audience, {})
                by_name.setdefault(loose_name(name), set()).add(path)


# A memo must not hold on to its catalog, or neither would ever be freed.
_MEMOS: weakref.WeakKeyDictionary[Catalog, _Memo] = weakref.WeakKeyDictionary()


class TopicIndex:
    """All topics that a catalog knows of, whoever may read them. Hold the catalog's lock, and do not keep it."""

    def __init__(self, workspace: Workspace, catalog: Catalog) -> None:
        self._workspace = workspace
        self._positions = catalog.follower.positions
        if catalog not in _MEMOS:
            _MEMOS[catalog] = _Memo()
            _MEMOS[catalog].add(self._positions)  # a saved catalog has no label for a topic without statements
        self._memo = _MEMOS[catalog]
        files = catalog.labels["file"]  # which are only ever added to
        new_count = len(files) - self._memo.labels_seen
        newest_first = list(itertools.islice(reversed(files), new_count))
        self._memo.add(reversed(newest_first))
        self._memo.labels_seen = len(files)

    def audiences(self, *, with_users: bool) -> list[Audience]:
        """Return the audiences that may have a topic, with or without an application's users."""
        found = list(self._memo.of_others)
        return [*found, *self._memo.of_users] if with_users else found

    def paths(self, audiences: Iterable[Audience], names: Iterable[str] = ()) -> list[str]:
        """Return, sorted, the paths of these audiences' topics: all, or those with one of the names, spelt loosely."""
        wanted = set(map(loose_name, names))
        known: list[str] = []
        for audience in audiences:
            by_name = self._memo.group(audience).get(audience, {})
            for name in wanted or by_name:
                known += by_name.get(name, ())
        present = []
        for path in known:
            if path in self._positions:
                present.append(path)
            else:
                self._memo.parsed.pop(path, None)
        return sorted(present)

    def file(self, path: str) -> TopicFile:
        """Return a topic as its file stands now. It raises `StorageError` if the file cannot be read."""
        version = self._version(path)  # before the text, so that a write in between is noticed next time
        parsed = self._memo.parsed.get(path)
        if parsed is None or parsed.version != version:
            text = without_marks(self._workspace.read_text(path))
            parsed = _Parsed(TopicFile.parse(path, text), version)
            self._memo.parsed[path] = parsed
        return parsed.file

    def description(self, file: TopicFile, hidden: object, describe: Callable[[], str]) -> str:
        """Return what `describe` does. It is asked again only once the file, or what is `hidden` of it, has changed."""
        parsed = self._memo.parsed.get(file.path)
        if parsed is None:
            return describe()
        if parsed.described_from != (file, hidden):
            parsed.description = describe()
            parsed.described_from = (file, hidden)
        return parsed.description

    def _version(self, path: str) -> object:
        """The file's times show an edit at once. The follower's digest shows one that left the same times."""
        position = self._positions.get(path)
        try:
            status = os.lstat(f"{self._workspace.root}/{path}")  # a `Path` would cost more than the call
        except OSError:
            return object()  # it equals nothing, so the file is read and its problem is reported
        return signature(status), position and position.digest
