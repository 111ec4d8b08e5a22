"""Replies laid out for a person: coloured on a terminal, plain when piped or under NO_COLOR.

Recorded text is only ever text here: never markup, and never a control character.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.style import Style
from rich.text import Text

from session_memory.domain import limits, times
from session_memory.domain.printing import printable
from session_memory.domain.terms import matches
from session_memory.memory import Memory
from session_memory.store.correcting import current_version
from session_memory.tools.reply.budget import shortened
from session_memory.tools.reply.shapes import PREVIEW_CHARS

_COLOURS = {"Decision": "magenta", "Action": "green", "Context": "blue", "User": "yellow", "System": "cyan"}
_OTHER_COLOURS = ("bright_blue", "bright_magenta", "bright_cyan", "red")
_LABELLED = ("files", "importance", "project", "scope", "actor", "supersedes", "supersededBy", "repeats", "score")
_FOR_MODELS = ("note", "hint")
_CATEGORY_WIDTH = len("Decision")  # the longest of the usual ones
_NARROWEST_WRAP = 30  # columns; with fewer, the terminal's own wrapping reads better
_DAY_WIDTH = len("2026-03-15")
_NO_CLOCK = " " * len("10:30")
_UNDATED = "undated"
_GAP = "  "


class Screen:
    """Standard output, for the events of one workspace."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._console = _console(stderr=False)
        self._heading = ""

    def reply(self, reply: Mapping[str, Any], query: str = "") -> None:
        """Print any tool's reply."""
        rest = dict(reply)  # each step takes out the field that it has shown
        for name in _FOR_MODELS:
            rest.pop(name, None)
        if rest.pop("weak", False) and rest["events"]:
            self.remark("Probably none of these is an answer.")
        if isinstance(rest.get("events"), list):  # in a status, it is a count
            events = rest.pop("events")
            for event in events:
                self.event(event, query=query, by_day=not query)
            if not events:
                self.remark("Nothing found.")
        if "event" in rest:
            self.event(rest.pop("event"))
        if "similar" in rest:
            command = f"session-memory update ID --superseded-by {reply['event']['id']}"
            self.remark(f"\nSimilar. If the new event replaces one, run: {command}")
            if any(event.get("status") == "open" for event in rest["similar"]):
                self.remark("If it finishes an open one, run: session-memory update ID --status done")
            for event in rest.pop("similar"):
                self.event(event)
        if "more" in rest:
            self.remark(f"{rest.pop('more'):,} more. --limit and --max-chars show more.")
        warnings = rest.pop("warnings", ())
        self._facts(rest)
        self.warnings(warnings)

    def event(self, event: Mapping[str, Any], *, query: str = "", by_day: bool = False) -> None:
        """Print one event. With `by_day`, the date is a heading over that day's events."""
        # A reply says neither whether its time is a real one, nor what holds in place of an event that was replaced.
        with self._memory.view(refresh=False) as view:
            stored = view.get(event["id"])
            current = current_version(view, stored) if stored and stored.superseded_by else None
        day, clock = _day_and_clock(event["timestamp"], is_dated=stored is None or stored.dated)
        if by_day:
            self._begin_day(day)
        when = clock if by_day else f"{day or _UNDATED!s:{_DAY_WIDTH}} {clock}"
        category = printable(event["category"])
        styled_category = Text(category.ljust(_CATEGORY_WIDTH), f"bold {_colour(category)}")
        lead = Text.assemble((when, "dim"), _GAP, styled_category, _GAP)

        content = Text(printable(event["content"]))
        if query:
            for start, end in matches(content.plain, query):
                content.stylize("bold underline", start, end)
        parts = [Text.assemble(_mark(event), content)]
        if "was" in event:
            parts.append(Text(printable(f"Was: {event['was']}"), "dim"))
        if current:
            start = shortened({"content": current.content}, PREVIEW_CHARS)["content"]
            parts.append(Text(printable(f"Now: {start}")))
        self._print_beside(lead, [*parts, _details(event)], self._link(event["source"]))

    def remark(self, text: str) -> None:
        """Print a line of our own, dimmed."""
        self._console.print(Text(text, "dim"))

    def warnings(self, warnings: Iterable[str]) -> None:
        """Print warnings on stderr."""
        for warning in warnings:
            _console(stderr=True).print(Text.assemble(("Warning: ", "yellow"), printable(warning)))

    def _begin_day(self, day: date | None) -> None:
        heading = f"{day:%A %Y-%m-%d}" if day else _UNDATED.capitalize()
        if heading == self._heading:
            return
        self._console.print(Text(f"\n{heading}" if self._heading else heading, "bold"))
        self._heading = heading

    def _facts(self, facts: Mapping[str, Any]) -> None:
        rows = list(_flattened(facts))
        width = max((len(name) for name, _ in rows), default=0) + len(_GAP)
        for name, value in rows:
            self._console.print(Text.assemble((name.ljust(width), "bold"), printable(value)))

    def _print_beside(self, lead: Text, parts: list[Text], link: Text) -> None:
        """Piped lines are never wrapped, so that grep finds a phrase; nor is the link, so that it can be clicked."""
        room = self._console.width - lead.cell_len
        wraps = self._console.is_terminal and room >= _NARROWEST_WRAP
        lines: list[Text] = []
        for part in parts:
            lines += part.wrap(self._console, room) if wraps else part.split()
        with_link = Text.assemble(lines[-1], _GAP, link)
        if wraps and with_link.cell_len > room:
            lines.append(link)
        else:
            lines[-1] = with_link

        for number, line in enumerate(lines):
            whole = Text.assemble(" " * lead.cell_len if number else lead, line)
            whole.rstrip()
            self._console.print(whole)

    def _link(self, source: str) -> Text:
        name, _, line = source.rpartition(":")
        path = self._memory.workspace / name
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return Text(printable(f"{shown}:{line}"), Style(dim=True, link=path.as_uri()))


def _console(*, stderr: bool) -> Console:
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto", soft_wrap=True)


def _day_and_clock(timestamp: str, *, is_dated: bool) -> tuple[date | None, str]:
    if not is_dated:
        return None, _NO_CLOCK
    stored = datetime.fromisoformat(timestamp)
    clock = f"{stored.astimezone():%H:%M}" if times.has_clock(stored) else _NO_CLOCK
    return times.day_of(stored), clock


def _mark(event: Mapping[str, Any]) -> Text:
    """Work that was replaced is no longer open, whatever its status says."""
    if "supersededBy" in event:
        return Text("(replaced) ", "bold red")
    if "status" in event:
        return Text(f"({event['status']}) ", "bold yellow" if event["status"] == "open" else "dim")
    return Text()


def _colour(category: str) -> str:
    """A category of the user's own gets the same colour at every run."""
    if category in _COLOURS:
        return _COLOURS[category]
    return _OTHER_COLOURS[zlib.crc32(category.encode()) % len(_OTHER_COLOURS)]


def _details(event: Mapping[str, Any]) -> Text:
    labelled = {name: event[name] for name in _LABELLED if name in event}
    if labelled.get("importance") == limits.USUAL_IMPORTANCE:
        del labelled["importance"]
    if "moreFiles" in event:
        labelled["files"] = [*event["files"], f"and {event['moreFiles']} more"]
    words = [event["id"]]
    words += [f"#{tag}" for tag in event.get("tags", ())]
    words += [f"{name} {value}" for name, value in _flattened(labelled)]
    return Text(printable(_GAP.join(words)), "dim")


def _flattened(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested facts as rows of a name and a value, such as ("index model", "off")."""
    for key, value in facts.items():
        name = prefix + key
        if isinstance(value, dict):
            yield from _flattened(value, f"{name} ")
        elif not isinstance(value, list):
            yield name, str(value)
        elif any(isinstance(item, dict) for item in value):
            for item in value:
                yield name, ", ".join(f"{inner} {text}" for inner, text in _flattened(item))
        else:
            yield name, ", ".join(value)
