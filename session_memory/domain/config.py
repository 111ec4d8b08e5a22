"""A workspace's `.memory-config.json`. It arrives with the workspace, so it holds nothing that grants power."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from session_memory.domain.errors import InputError, quoted

CONFIG_FILE = ".memory-config.json"

# "Decision" or "Open question": up to 100 characters, without brackets, commas or outer white space.
_CATEGORY = re.compile(r"[^\[\],\s]([^\[\],]{0,98}[^\[\],\s])?")
# In a day file, `- [Tags]` is a list of tags and `- [x]` is a ticked task.
_RESERVED_CATEGORIES = ("tags", "x")


@dataclass(frozen=True)
class Config:
    """A workspace's configuration. docs/configuration.md explains each key; `warnings` names the unknown ones."""

    retention_days: int = 30
    prune: str = "move"
    max_events: int = 100
    categories: tuple[str, ...] = ("Decision", "Action", "Context", "User", "System")
    file_per_machine: bool = False
    warnings: tuple[str, ...] = ()

    def oldest_day(self) -> date:
        """Return the first day that retention keeps, which is `date.min` if it keeps them all."""
        today = date.today()
        if 0 < self.retention_days < today.toordinal():
            return today - timedelta(days=self.retention_days)
        return date.min

    def refuses(self, day: date) -> bool:
        """Tell whether an entry of that day is refused, because the next pruning would erase it."""
        return self.prune == "delete" and day < self.oldest_day()


def is_category(name: object) -> bool:
    """Tell whether a name can stand in the brackets of `- [Category]` and be read back as a category."""
    if not isinstance(name, str) or not _CATEGORY.fullmatch(name):
        return False
    return name.isprintable() and name.casefold() not in _RESERVED_CATEGORIES


class _Key(NamedTuple):
    field: str  # of Config
    takes: str  # what an error message asks for
    accepts: Callable[[Any], bool]


_KEYS = {
    "retentionDays": _Key(
        field="retention_days",
        takes="a whole number of days, or 0 to keep all",
        accepts=lambda value: type(value) is int and value >= 0,
    ),
    "prune": _Key(
        field="prune",
        takes='"move" or "delete"',
        accepts=lambda value: value in ("move", "delete"),
    ),
    "maxEventsPerFile": _Key(
        field="max_events",
        takes="a whole number from 1 up",
        accepts=lambda value: type(value) is int and value >= 1,
    ),
    "categories": _Key(
        field="categories",
        takes='a list of names such as ["Decision", "Action"], without brackets or commas and other than Tags',
        accepts=lambda value: isinstance(value, list) and len(value) > 0 and all(map(is_category, value)),
    ),
    "filePerMachine": _Key(
        field="file_per_machine",
        takes="true or false",
        accepts=lambda value: isinstance(value, bool),
    ),
}


def parse_config(found: Mapping[str, Any]) -> Config:
    """Make a Config from the file's JSON object. A wrong value raises InputError; an unknown key is a warning."""
    values: dict[str, Any] = {}
    warnings = []
    for name, value in found.items():
        if name == "workspace":  # read only when this file is given as --config
            continue
        key = _KEYS.get(name)
        if key is None:
            warnings.append(f"{CONFIG_FILE}: unknown key {quoted(name)} is ignored. Keys: {', '.join(_KEYS)}.")
            continue
        if not key.accepts(value):
            raise InputError(f"{CONFIG_FILE}: {name} is {quoted(value)}, but takes {key.takes}.")
        values[key.field] = tuple(value) if isinstance(value, list) else value
    return Config(**values, warnings=tuple(warnings))
