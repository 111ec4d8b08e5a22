"""A workspace's `.memory-config.json`. It arrives with the workspace, so it holds nothing that grants power."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from session_memory.domain.errors import InputError, quoted

CONFIG_FILE = ".memory-config.json"


def is_category(name: object) -> bool:
    """Whether the name can stand in the brackets of `- [Category]` without reading as a tag list or a task box."""
    return (
        isinstance(name, str)
        and re.fullmatch(r"[^\[\],\s]([^\[\],]{0,98}[^\[\],\s])?", name) is not None
        and name.isprintable()
        and name.casefold() not in ("tags", "x")
    )


_KEYS: dict[str, tuple[str, str, Callable[[Any], object]]] = {
    "retentionDays": (
        "retention_days",
        "a whole number of days, or 0 to keep all",
        lambda value: type(value) is int and value >= 0,
    ),
    "prune": ("prune", '"move" or "delete"', lambda value: value in ("move", "delete")),
    "maxEventsPerFile": ("max_events", "a whole number from 1 up", lambda value: type(value) is int and value >= 1),
    "categories": (
        "categories",
        'a list of names such as ["Decision", "Action"], without brackets or commas and other than Tags',
        lambda value: isinstance(value, list) and value and all(map(is_category, value)),
    ),
    "filePerMachine": ("file_per_machine", "true or false", lambda value: isinstance(value, bool)),
}


@dataclass(frozen=True)
class Config:
    retention_days: int = 30
    prune: str = "move"
    max_events: int = 100
    categories: tuple[str, ...] = ("Decision", "Action", "Context", "User", "System")
    file_per_machine: bool = False
    warnings: tuple[str, ...] = ()

    def oldest_day(self) -> date:
        """The first day that retention keeps."""
        today = date.today()
        return today - timedelta(days=self.retention_days) if 0 < self.retention_days < today.toordinal() else date.min

    def refuses(self, day: date) -> bool:
        """Whether the next pruning would erase an entry of that day."""
        return self.prune == "delete" and day < self.oldest_day()


def parse_config(found: Mapping[str, Any]) -> Config:
    values: dict[str, Any] = {}
    warnings = []
    for key, value in found.items():
        if key in _KEYS:
            name, takes, fits = _KEYS[key]
            if not fits(value):
                raise InputError(f"{CONFIG_FILE}: {key} is {quoted(value)}, but takes {takes}.")
            values[name] = tuple(value) if isinstance(value, list) else value
        elif key != "workspace":  # read only when this file is given as --config
            warnings.append(f"{CONFIG_FILE}: unknown key {quoted(key)} is ignored. Keys: {', '.join(_KEYS)}.")
    return Config(**values, warnings=tuple(warnings))
