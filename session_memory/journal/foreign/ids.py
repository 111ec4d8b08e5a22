"""The id of a note. Stored corrections and retractions name it, so none of its parts may ever change."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from json.encoder import encode_basestring_ascii as json_string
from typing import NamedTuple

from session_memory.domain.event import ID_ALPHABET, derived_id
from session_memory.journal.foreign.characters import single_spaced
from session_memory.journal.foreign.stamps import Stamp

# The product moves dated text between these places, so there its id must not depend on the path.
_MOVABLE = ("memories/", "conversations/", "pruned/", "RECENT_EVENTS.md")
# Two characters of an id for each ten bits, the lower five first
_PAIRS = [low + high for high in ID_ALPHABET for low in ID_ALPHABET]
_PAIR_SHIFTS = range(0, 60, 10)


class Setting(NamedTuple):
    """All that an id derives from, apart from the words."""

    place: str
    written: str  # the time as written, so that the id is the same in every time zone
    category: str

    @classmethod
    def of(cls, name: str, stamp: Stamp, moment: datetime | None, category: str | None) -> "Setting":
        """Return the setting of a note in the file `name`. `moment` is that of its stamp."""
        if moment is None:
            written = ""
        elif stamp.clock is None:
            written = str(stamp.day)
        else:
            written = f"{stamp.day} {moment.time().isoformat('seconds')}"
        is_movable = moment is not None and name.startswith(_MOVABLE)
        return cls("" if is_movable else name, written, category or "Note")

    def id(self, text: str) -> str:
        """Return the id of the first note that has the words of a text, which starts with those of its heading.

        It is `derived_id(*self, text.split())`, worked out without a string for each word.
        """
        return _id_of(_opening(self) + _serialised(text))


class Draft(NamedTuple):
    """Part of a text: the lines from `start` to `stop`, less those in `added`."""

    start: int
    stop: int
    added: range = range(0)


class DraftIds:
    """Gives the ids of many drafts of one text. They are those of `Setting.id`, but each line is serialised once."""

    def __init__(self, setting: Setting, heading: str, lines: Sequence[str]) -> None:
        self._opening = _opening(setting) + _serialised(heading)
        serialised = [_serialised(line) for line in lines]
        self._words = b"".join(serialised)
        self._offsets = [0, *accumulate(map(len, serialised))]

    def id(self, draft: Draft) -> str:
        """Return the id of a note that has the heading and the lines of the draft."""
        start = self._offsets[draft.start]
        stop = self._offsets[draft.stop]
        if draft.added:
            before = self._words[start : self._offsets[draft.added.start]]
            words = before + self._words[self._offsets[draft.added.stop] : stop]
        else:
            words = self._words[start:stop]
        return _id_of(self._opening + words)


def _opening(setting: Setting) -> bytes:
    """Return the JSON from which an id derives, up to the first word."""
    parts = ", ".join(map(json_string, setting))
    return f"[{parts}, [".encode()


def _serialised(text: str) -> bytes:
    """Return the words of a text as items of a JSON list, each followed by a comma."""
    words = single_spaced(text)
    return json_string(words).replace(" ", '", "').encode() + b", " if words else b""


def _id_of(serialised: bytes) -> str:
    """Return the id for an opening and the words after it."""
    digest = hashlib.sha256(serialised.removesuffix(b", ") + b"]]").digest()
    number = int.from_bytes(digest[:8])
    return "".join([_PAIRS[(number >> shift) % len(_PAIRS)] for shift in _PAIR_SHIFTS])


class Repeats:
    """Tells the equal notes of one file apart."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def distinct(self, id: str) -> str:
        """Count one more note that derives this id, and return the id that it gets."""
        self._seen[id] += 1
        return id if self._seen[id] == 1 else derived_id(id, self._seen[id])

    def next_ids(self, ids: tuple[str, ...]) -> list[str]:
        """Return, for each of the ids that a note has, the id that one more such note would get."""
        return [derived_id(id, self._seen[id] + 1) for id in ids if id in self._seen]
