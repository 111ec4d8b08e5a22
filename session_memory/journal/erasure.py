"""Taking an event's text out of the files, and out of whatever was derived from it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from session_memory.domain import times
from session_memory.domain.event import Event
from session_memory.journal.entry import Entry, format_entry
from session_memory.journal.reader import read_entries
from session_memory.journal.topics import TopicFile, is_long_term, long_term_entries, without_statements

# One line with its line end, so that the lines that stay keep theirs
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_SHORTEST_SOUGHT = 4  # a shorter text occurs almost everywhere, so it is not looked for
_SHORTEST_ERASED = 12  # a shorter text may occur by chance, so its copies are reported but not erased
_PURGED = "[purged]"


def quotable(contents: Iterable[str]) -> list[str]:
    """Return the texts to look for in other files: each content as written and on one line, longest first."""
    forms = set()
    for content in contents:
        forms.add(content)
        forms.add(_one_line(content))
    sought = [form for form in forms if len(form) >= _SHORTEST_SOUGHT]
    return sorted(sought, key=len, reverse=True)


@dataclass(frozen=True)
class Erasure:
    """The events that a purge erases, and their texts as `quotable` gives them. It changes no file itself."""

    ids: Collection[str]
    texts: list[str]

    def concerns(self, text: str) -> bool:
        """Tell whether a text names or quotes one of the events."""
        return any(id in text for id in self.ids) or self.quoted_in(text)

    def quoted_in(self, text: str) -> bool:
        """Tell whether a text quotes one of the events, however its lines are wrapped."""
        flat = _one_line(text)
        return any(quote in flat for quote in self.texts)

    def applied(self, name: str, text: str) -> str:
        """Return the new text of the file `name`. Lines that do not concern the events stay as they are."""
        if is_long_term(name):
            return self._applied_to_topic(name, text)
        return self._without_entries(text, read_entries(name, text, times.now()))

    def scrubbed(self, text: str) -> str:
        """Return derived text without the statements that cite the events, and with `[purged]` for each quote."""
        text = without_statements(text, lambda id: id in self.ids)
        for quote in self.texts:
            if len(quote) >= _SHORTEST_ERASED:
                text = text.replace(quote, _PURGED)
        return text

    def _applied_to_topic(self, name: str, text: str) -> str:
        statements = long_term_entries(name, text, times.now())
        erased = [entry for entry in statements if entry.event.id in self.ids]
        text = self._without_entries(text, erased)
        file = TopicFile.parse(name, text)
        if any(id in self.ids for id in file.cites):  # all of our text rests on an erased event
            text = file.emptied().stored()
        return self.scrubbed(text)

    def _without_entries(self, text: str, entries: Iterable[Entry]) -> str:
        """Remove the erased entries, and rewrite those that derive from them."""
        lines = _LINE.findall(text)
        for event, span, *_ in entries:
            if event.id in self.ids:
                _overwrite(lines, span, "")
                continue
            content = self._remaining_content(event)
            if content != event.content:
                _overwrite(lines, span, format_entry(replace(event, content=content)))
        return "".join(lines)

    def _remaining_content(self, event: Event) -> str:
        if not event.purged and any(id in self.ids for id in event.retracts):
            return "Forgotten"  # the reason often repeats the text
        if event.kind in ("summary", "revision"):
            return self.scrubbed(event.content) or _PURGED
        return event.content


def _overwrite(lines: list[str], span: range, text: str) -> None:
    """Put text in the place of some lines. The others keep their numbers."""
    blanks = [""] * (len(span) - 1)
    lines[span.start : span.stop] = [text, *blanks]


def _one_line(text: str) -> str:
    return " ".join(text.split())
