"""Taking an event's text out of one file, and out of whatever in it was derived from that event."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from session_memory.domain import times
from session_memory.domain.access import Audience
from session_memory.domain.event import PURGED_TEXT, Event, cited_ids
from session_memory.domain.phrases import Phrases
from session_memory.journal.caption import caption_of
from session_memory.journal.entry import Entry, format_entry
from session_memory.journal.reader import read_entries
from session_memory.journal.topics import (
    TopicFile,
    locate,
    long_term_entries,
    statements_in,
    topic_path,
    without_statements,
)

# One line with its line end, so that the lines that stay keep theirs
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
# As in an entry's comment, or in an export
_ID_FIELD = re.compile(r'"id":\s*"(\w+)"')
_WORD = re.compile(r"[^\W_]+")
_SHORTEST_SOUGHT = 4  # a shorter text or word occurs almost everywhere, so it is not looked for
_SHORTEST_ERASED = 12  # a shorter text may occur by chance, so its copies are reported but not erased
_SHORTEST_CUT = 6  # a shorter start of a word is as likely a word of its own
_NO_TOPIC = "purged"  # what a revision is then said to be of


def words_of(text: str) -> set[str]:
    """Return the words of a text or of a topic's name, in lower case."""
    return set(_WORD.findall(text.casefold()))


def has_word(words: Collection[str], word: str) -> bool:
    """Tell whether a word of a topic's name or description is one of these, or one that was cut short."""
    if word in words:
        return True
    return len(word) >= _SHORTEST_CUT and any(each.startswith(word) for each in words)


class Erasure:
    """What one purge erases. It changes no file itself.

    Attributes:
        targets: The events that the purge was asked for, as far as the files still hold them.
        ids: Their ids, and that of every entry which rests on one of them.

    `as_written` holds the lines of their files that the targets stand in, which may differ from their content.
    `content_of` gives the content of any entry by its id, or "" if there is none.
    """

    def __init__(
        self,
        targets: Sequence[Event],
        ids: Collection[str],
        as_written: Iterable[str],
        content_of: Callable[[str], str],
    ) -> None:
        self.targets = targets
        self.ids = ids
        self._content_of = content_of
        self._quotes = {event.id: _one_line(event.content) for event in targets}
        self._targets_by_quote: defaultdict[str, list[Event]] = defaultdict(list)
        for event in targets:
            self._targets_by_quote[self._quotes[event.id]].append(event)
        sought = {*self._quotes.values(), *map(_one_line, as_written)}
        self._sought = Phrases(quote for quote in sought if len(quote) >= _SHORTEST_SOUGHT)
        self._sought_ids = Phrases(ids)
        self._readers = {audience for event in targets for audience in _readers_of(event)}

    @cached_property
    def words(self) -> set[str]:
        """The words of the targets' contents and tags."""
        return words_of(" ".join(text for event in self.targets for text in (event.content, *event.tags)))

    def concerns(self, text: str) -> bool:
        """Tell whether a text names or quotes one of the events."""
        return self.named_in(text) or self.quoted_in(text)

    def named_in(self, text: str) -> bool:
        """Tell whether a text holds the id of one of the events."""
        return self._sought_ids.any_in(text)

    def may_reach_topic(self, name: str, text: str) -> bool:
        """Tell whether a topic names one of the events, or is for readers from whom it could have a target's words."""
        audience, _ = locate(name)
        return audience in self._readers or self.named_in(text)

    def has_entry_in(self, text: str) -> bool:
        """Tell whether a text holds one of the entries, as it is stored or exported."""
        return any(id in self.ids for id in _ID_FIELD.findall(text))

    def quoted_in(self, text: str) -> bool:
        """Tell whether a text quotes one of the targets, however its lines are wrapped."""
        return self._sought.any_in(_one_line(text))

    def cited_in(self, text: str) -> bool:
        """Tell whether a statement of a text rests on one of the events."""
        return any(id in self.ids for id in cited_ids(text))

    def copied_in(self, text: str) -> bool:
        """Tell whether a text holds one of the entries, a quotation of a target, or a statement that cites one."""
        return self.has_entry_in(text) or self.quoted_in(text) or self.cited_in(text)

    def cleared_log(self, name: str, text: str, has_topic: Callable[[str], bool], *, keep_targets: bool) -> str:
        """Return a log without the erased entries, and with those that derive from them rewritten.

        `has_topic` tells whether a topic's path is still in use. Lines that do not concern the events stay as they are.
        """
        lines = _LINE.findall(text)
        for entry, added in _with_added_bullets(read_entries(name, text, times.now())):
            new_events = [self._remainder(each, has_topic, keep_targets) for each in (entry, *added)]
            if new_events == [each.event for each in (entry, *added)]:
                continue
            if new_events[0] is None:  # a person's bullets stay, without the tags that they had from the entry
                new_events = [each and replace(each, tags=()) for each in new_events]
            texts = [format_entry(each, caption_of(each, name)) for each in new_events if each]
            _overwrite(lines, entry.lines, "\n".join(texts))
        return "".join(lines)

    def cleared_topic(self, name: str, text: str, *, is_derived: bool, keep_targets: bool) -> str:
        """Return a topic or MEMORY.md without what rests on the events, and with `[purged]` where it quotes one.

        `is_derived` says whether it cites one of them, or once did.
        """
        file = TopicFile.parse(name, text)
        statements = long_term_entries(name, text, times.now())
        own = [entry for entry in statements if entry.event.id in self._quotes]
        if own and keep_targets:
            return text
        audience = file.audience

        def is_source(target: Event) -> bool:
            return is_derived or _has_same_readers(target, audience)

        lines = _LINE.findall(text)
        for entry in own:
            _overwrite(lines, entry.lines, "")
        text = "".join(lines)
        if any(id in self.ids for id in file.cites):  # all of our text rests on an erased event
            text = TopicFile.parse(name, text).emptied().stored()
        text = self.scrubbed(text, is_source)
        file = TopicFile.parse(name, text)
        if self._gives_away(file, is_derived) and any(map(is_source, self.targets)):
            return replace(file, description="").stored()
        return text

    def rests_on(self, file: TopicFile, text: str) -> bool:
        """Tell whether a topic cites one of the events, as a whole or in a statement."""
        return self.cited_in(text) or any(id in self.ids for id in file.cites)

    def scrubbed(self, text: str, is_source: Callable[[Event], bool]) -> str:
        """Return a text less the statements that cite the events, and with `[purged]` where it quotes a source.

        `is_source` tells whether the text may have its words from a target.
        """
        text = without_statements(text, lambda id: id in self.ids)
        found = set(self._sought.found_in(_one_line(text)))
        for quote in sorted(found, key=lambda quote: (-len(quote), quote)):
            if len(quote) >= _SHORTEST_ERASED and any(map(is_source, self._targets_by_quote.get(quote, ()))):
                text = self._without_quote(text, quote)
        return text

    def _without_quote(self, text: str, quote: str) -> str:
        """A statement is spared if it cites another event that has these words too, since it has them from there."""
        spared: set[int] = set()
        for event, span, *_ in statements_in(text):
            if any(quote in _one_line(self._content_of(id)) for id in cited_ids(event.content)):
                spared.update(span)
        pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
        parts = []
        for is_spared, run in groupby(enumerate(_LINE.findall(text)), key=lambda line: line[0] in spared):
            part = "".join(line for _, line in run)
            parts.append(part if is_spared else pattern.sub(PURGED_TEXT, part))
        return "".join(parts)

    def _gives_away(self, file: TopicFile, is_derived: bool) -> bool:
        """Tell whether a topic's description still says something that only the events said."""
        if not is_derived:
            return self.quoted_in(file.description)
        only_there = words_of(file.description) - words_of(file.parts.shown())
        return any(has_word(self.words, word) for word in only_there if len(word) >= _SHORTEST_SOUGHT)

    def _remainder(self, entry: Entry, has_topic: Callable[[str], bool], keep_targets: bool) -> Event | None:
        """Return what stays of an entry, if anything."""
        event = entry.event
        is_torn_copy = entry.is_damaged and any(id in self.ids for id in entry.former_ids)
        if event.id in self.ids or is_torn_copy:
            return event if keep_targets and event.id in self._quotes else None
        if not event.purged and any(id in self.ids for id in event.retracts):
            return replace(event, content="Forgotten")  # the reason often repeats the text
        if event.kind not in ("summary", "revision"):
            return event

        is_derived = self.cited_in(event.content)

        def is_source(target: Event) -> bool:
            return is_derived or _may_quote(entry.event, target)

        if event.topic and not has_topic(topic_path(Audience.of(event), event.topic)):
            is_named_after = any(has_word(self.words, word) for word in words_of(event.topic))
            if is_derived or (is_named_after and any(map(is_source, self.targets))):
                event = replace(event, topic=_NO_TOPIC)
        return replace(event, content=self.scrubbed(event.content, is_source) or PURGED_TEXT)


def _has_same_readers(target: Event, audience: Audience) -> bool:
    """A text that does not cite an event can only be taken for a copy if it is its author's, or for its readers."""
    return audience in _readers_of(target)


def _readers_of(target: Event) -> tuple[Audience, Audience]:
    return Audience.of(target), Audience("user", target.actor)


def _may_quote(entry: Event, target: Event) -> bool:
    if target.dated and entry.timestamp < target.timestamp:
        return False
    return entry.actor == target.actor or _has_same_readers(target, Audience.of(entry))


def _with_added_bullets(entries: Sequence[Entry]) -> list[tuple[Entry, list[Entry]]]:
    """Pair each entry with the bullets that a person added inside it."""
    hosts: list[tuple[Entry, list[Entry]]] = []
    for entry in entries:
        if hosts and entry.lines.start in hosts[-1][0].lines:
            hosts[-1][1].append(entry)
        else:
            hosts.append((entry, []))
    return hosts


def _overwrite(lines: list[str], span: range, text: str) -> None:
    """Put text in the place of some lines. The others keep their numbers."""
    blanks = [""] * (len(span) - 1)
    lines[span.start : span.stop] = [text, *blanks]


def _one_line(text: str) -> str:
    return " ".join(text.split())
