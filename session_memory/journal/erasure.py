"""Taking an event's text out of the files, and out of whatever was derived from it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from session_memory.domain import times
from session_memory.domain.event import Event
from session_memory.journal.entry import Entry, format_entry
from session_memory.journal.reader import read_entries
from session_memory.journal.topics import TopicFile, is_long_term, long_term_entries, without_statements

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_SHORTEST_QUOTE = 12  # a shorter text may occur by chance, so its copies are reported but not erased


def quotable(contents: Iterable[str]) -> list[str]:
    """The texts to look for, as written and on one line, longest first."""
    forms = {form for content in contents for form in (content, " ".join(content.split()))}
    return sorted((form for form in forms if len(form) >= 4), key=len, reverse=True)


@dataclass(frozen=True)
class Erasure:
    ids: Collection[str]
    texts: list[str]

    def concerns(self, text: str) -> bool:
        return any(id in text for id in self.ids) or self.quoted_in(text)

    def quoted_in(self, text: str) -> bool:
        flat = " ".join(text.split())
        return any(each in flat for each in self.texts)

    def applied(self, name: str, text: str) -> str:
        """The file's new text. Lines that do not concern the events stay as they are."""
        if not is_long_term(name):
            return self._without_entries(text, read_entries(name, text, times.now()))
        own = [entry for entry in long_term_entries(name, text, times.now()) if entry.event.id in self.ids]
        text = self._without_entries(text, own)
        file = TopicFile.parse(name, text)
        if any(id in self.ids for id in file.cites):
            text = replace(file, description="", cites=(), parts=file.parts.with_ours("")).stored()
        return self.scrubbed(text)

    def scrubbed(self, text: str) -> str:
        text = without_statements(text, self.ids.__contains__)
        for each in self.texts:
            text = text.replace(each, "[purged]") if len(each) >= _SHORTEST_QUOTE else text
        return text

    def _without_entries(self, text: str, entries: Iterable[Entry]) -> str:
        lines = _LINE.findall(text)
        for event, span in entries:
            if event.id in self.ids:
                lines[span.start : span.stop] = [""] * len(span)
            elif (content := self._derived_content(event)) != event.content:
                lines[span.start : span.stop] = [format_entry(replace(event, content=content))] + [""] * (len(span) - 1)
        return "".join(lines)

    def _derived_content(self, event: Event) -> str:
        if not event.purged and any(id in self.ids for id in event.retracts):
            return "Forgotten"  # the reason often repeats the text
        if event.kind in ("summary", "revision"):
            return self.scrubbed(event.content) or "[purged]"
        return event.content
