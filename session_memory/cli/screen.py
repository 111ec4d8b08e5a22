"""Events and facts as lines of a terminal. Recorded text is only ever text: never markup, never a control character."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.style import Style
from rich.text import Text

from session_memory.cli.options import printable

_COLOURS = {"Decision": "magenta", "Action": "green", "Context": "blue", "User": "yellow", "System": "cyan"}
_OTHER_COLOURS = ("bright_blue", "bright_magenta", "bright_cyan", "red")
_LABELLED = ("importance", "project", "scope", "actor", "supersedes", "repeats", "score")


class Screen:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._console = _console(stderr=False)
        self._day: date | None = None

    def event(self, event: Mapping[str, Any], *, query: str = "", by_day: bool = False) -> None:
        """With `by_day`, the date is a heading over that day's events."""
        when, category = datetime.fromisoformat(event["timestamp"]).astimezone(), printable(event["category"])
        if by_day and when.date() != self._day:
            self._console.print(Text("\n" * bool(self._day) + f"{when:%A %Y-%m-%d}", "bold"))
            self._day = when.date()
        colour = _COLOURS.get(category) or _OTHER_COLOURS[zlib.crc32(category.encode()) % len(_OTHER_COLOURS)]
        clock = f"{when:%H:%M}" if by_day else f"{when:%Y-%m-%d %H:%M}"
        lead = Text.assemble((clock, "dim"), "  ", (f"{category:8}", f"bold {colour}"), "  ")
        content = Text(printable(event["content"]))
        if query:
            from session_memory.domain.terms import matches

            for start, end in matches(content.plain, query):
                content.stylize("bold underline", start, end)
        self._hanging(lead, content, self._details(event), self._source(event["source"]))

    def facts(self, facts: Mapping[str, Any]) -> None:
        rows = list(_flattened(facts))
        width = max((len(name) for name, _ in rows), default=0) + 2
        for name, value in rows:
            self._console.print(Text.assemble((name.ljust(width), "bold"), printable(value)))

    def remark(self, text: str) -> None:
        self._console.print(Text(text, "dim"))

    def warnings(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            _console(stderr=True).print(Text.assemble(("Warning: ", "yellow"), printable(warning)))

    def _hanging(self, lead: Text, content: Text, details: Text, source: Text) -> None:
        """Piped lines are never wrapped, so that grep finds a phrase; nor is a path, so that it can be clicked."""
        room = self._console.width - lead.cell_len
        wraps = self._console.is_terminal and room >= 30
        lines = [
            line for part in (content, details) for line in (part.wrap(self._console, room) if wraps else part.split())
        ]
        if wraps and lines[-1].cell_len + 2 + source.cell_len > room:
            lines.append(source)
        else:
            lines[-1] = Text.assemble(lines[-1], "  ", source)
        for number, line in enumerate(lines):
            line = Text.assemble(" " * lead.cell_len if number else lead, line)
            line.rstrip()
            self._console.print(line)

    def _details(self, event: Mapping[str, Any]) -> Text:
        shown = {name: event[name] for name in _LABELLED if name in event and (name, event[name]) != ("importance", 5)}
        labelled = (f"{name} {value}" for name, value in _flattened(shown))
        return Text(
            printable("  ".join([event["id"], *(f"#{tag}" for tag in event.get("tags", ())), *labelled])), "dim"
        )

    def _source(self, source: str) -> Text:
        name, _, line = source.rpartition(":")
        path = self._workspace / name
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return Text(printable(f"{shown}:{line}"), Style(dim=True, link=path.as_uri()))


def _console(*, stderr: bool) -> Console:
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto", soft_wrap=True)


def _flattened(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name} ")
        elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
            yield from ((prefix + name, ", ".join(map(" ".join, _flattened(each)))) for each in value)
        else:
            yield prefix + name, ", ".join(value) if isinstance(value, list) else str(value)
