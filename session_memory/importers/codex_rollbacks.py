"""Finds the turns of Codex's transcripts that the user took back. Codex never removes a line, but notes it in two ways.

Older versions add a line that undoes the latest prompts, with their replies:

    {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}

Newer ones go on in a new file, whose header says up to which line of an earlier file the thread still holds:

    {"type": "session_meta", "payload": {"id": "T", "history_base": {"thread_id": "T", "end_ordinal_exclusive": 18}}}
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from session_memory.domain.errors import InputError
from session_memory.domain.event import Event
from session_memory.importers.codex import Transcript
from session_memory.importers.source import Json, Skipped, Source
from session_memory.importers.values import inner

_ROLLBACK = "thread_rolled_back"
# "rollout-TIME-THREAD.jsonl" is a thread's first file, and "rollout-TIME-THREAD_PART.jsonl" a later one.
# Parts are named by ids that sort by time.
_FILE_NAME = re.compile(r"rollout-.*?(?P<thread>[0-9a-f-]{36})(?P<part>_[0-9a-f-]{36}|)\.jsonl(?:\.zst)?")

_log = logging.getLogger(__name__)


class _Turn(NamedTuple):
    id: str
    is_copy: bool


class Rollbacks:
    """The turns that were taken back in some transcripts, each in its own file or by a later one of them.

    Attributes:
        ids: The ids of those that were taken back in their own thread. What a fork undoes of its copy is not among
            them, since that still holds in its parent.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.ids: set[str] = set()
        self._places: set[tuple[Path, str]] = set()
        cuts = _cuts(paths)
        for path in paths:
            try:
                self._search(Source(path), cuts.get(path))
            except (InputError, OSError) as error:  # the import itself meets this too, and reports it
                _log.debug("A transcript was not searched to its end for rollbacks: %s", error)

    def undoes(self, path: Path, id: str) -> bool:
        """Tell whether this file's turn was taken back. The same turn may still hold in another file."""
        return (path, id) in self._places

    def _search(self, source: Source, cut: int | None) -> None:
        # Few files have a rollback, and looking for the word is much cheaper than reading each of them twice.
        if cut is None and not source.holds(_ROLLBACK):
            return
        for turn in _undone_turns(source, cut):
            self._places.add((source.path, turn.id))
            if not turn.is_copy:
                self.ids.add(turn.id)


def _undone_turns(source: Source, cut: int | None) -> Iterator[_Turn]:
    """Yield the turns that a line of the file undoes, and those from the line numbered `cut` on."""
    transcript = Transcript.of(source)
    exchanges: list[list[_Turn]] = []  # each prompt that still stands, with its replies
    for record in source.records():
        if isinstance(record, Skipped):
            continue
        prompts_before = transcript.prompts
        item = transcript.read(record)
        if transcript.prompts > prompts_before:
            exchanges.append([])
        if isinstance(item, Event):
            turn = _Turn(item.id, transcript.is_in_copy)
            line = record.get("ordinal")
            if cut is not None and isinstance(line, int) and line >= cut:
                yield turn
            if exchanges:
                exchanges[-1].append(turn)
        for _ in range(min(_prompts_undone(record), len(exchanges))):
            yield from exchanges.pop()


def _prompts_undone(record: Json) -> int:
    match record:
        case {"type": "event_msg", "payload": {"type": kind, "num_turns": int(count)}} if kind == _ROLLBACK:
            return count
    return 0


def _cuts(paths: Sequence[Path]) -> dict[Path, int]:
    """Return for each file that its thread has left behind the number of the first line that no longer holds."""
    parts_by_thread: defaultdict[str, list[tuple[str, Path]]] = defaultdict(list)
    for path in paths:
        name = _FILE_NAME.fullmatch(path.name)
        if name:
            parts_by_thread[name["thread"]].append((name["part"], path))

    cuts: dict[Path, int] = {}
    for parts in parts_by_thread.values():
        starts = {part: _first_line(path) for part, path in parts if part}
        for part, path in parts:
            # A thread's lines are numbered through all of its files, so each later file cuts every earlier one.
            later_starts = [start for other, start in starts.items() if other > part and start is not None]
            if later_starts:
                cuts[path] = min(later_starts)
    return cuts


def _first_line(path: Path) -> int | None:
    """Return the number of the line from which a thread's later file goes on, or None if its header is lost."""
    for record in Source(path).sample:
        if record.get("type") == "session_meta":
            # A thread that was taken back to its very start has no base.
            start = inner(inner(record, "payload"), "history_base").get("end_ordinal_exclusive", 0)
            return start if isinstance(start, int) else None
    return None
