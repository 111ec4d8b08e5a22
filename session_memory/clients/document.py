"""A user's config or rules file, in memory, and the edits that can be made to it and taken back."""

import codecs
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from session_memory.clients import json_text, toml_text
from session_memory.domain.errors import InputError


@dataclass(frozen=True)
class Edit:
    """One thing that setup wants in a file.

    `value` stands at `keys`. None means absent, and an object sets only the keys that it names.
    `item` joins the list at `keys`, and `text` the end of the file, unless the pattern `mark` is found there.
    """

    kind: Literal["value", "item", "text"]
    keys: list[str]
    value: Any
    mark: str = ""
    secret: str = ""

    def takes_over(self, earlier: "Edit") -> bool:
        return self == earlier or (self.kind == earlier.kind == "value" and self.keys == earlier.keys)


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._format = toml_text if path.suffix == ".toml" else json_text
        try:
            self.saved = path.read_bytes() if path.exists() else None
            text = (self.saved or b"").decode("utf-8-sig")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        self._crlf = 0 < text.count("\r\n") == text.count("\n")
        self.text = text.replace("\r\n", "\n") if self._crlf else text

    def encode(self) -> bytes:
        mark = codecs.BOM_UTF8 if (self.saved or b"").startswith(codecs.BOM_UTF8) else b""
        return mark + (self.text.replace("\n", "\r\n") if self._crlf else self.text).encode()

    def get(self, keys: list[str]) -> Any:
        try:
            value = self._format.load(self.text)
        except (ValueError, RecursionError) as error:
            kind = "TOML" if self._format is toml_text else "JSON"
            raise InputError(f"{self.path} is not valid {kind}: {error}. Mend it and try again.") from None
        for depth, key in enumerate(keys):
            if value is None and depth:
                break
            if not isinstance(value, dict):
                raise InputError(f"{self.path}: {'.'.join(keys[:depth]) or 'the file'} should hold an object.")
            value = value.get(key)
        return value

    def holds(self, edit: Edit) -> bool:
        if edit.kind == "text":
            return bool(edit.value in self.text)
        if edit.kind == "item":
            return self._position(edit) is not None
        return _covers(self.get(edit.keys), edit.value)

    def holds_other(self, edit: Edit) -> bool:
        """Whether a version of it is there that a person wrote or changed."""
        if edit.kind == "value":
            return self.get(edit.keys) is not None
        parts = [self.text] if edit.kind == "text" else map(json.dumps, self._items(edit.keys))
        return bool(edit.mark) and any(re.search(edit.mark, part) for part in parts)

    def apply(self, edit: Edit) -> None:
        if edit.kind == "text":
            self.text += ("\n" if self.text else "") + edit.value
        elif edit.kind == "value":
            self._set(edit.keys, edit.value)
        elif (items := self.get(edit.keys)) is None:
            self._set(edit.keys, [edit.value])
        else:
            self.text = self._format.put(self.text, [*edit.keys, len(items)], edit.value)

    def undo(self, edit: Edit, previous: Any) -> None:
        if edit.kind == "text":
            before, _, after = self.text.partition(edit.value)
            self.text = (before.removesuffix("\n") if before.endswith("\n\n") or not after else before) + after
        elif edit.kind == "item" and (position := self._position(edit)) is not None:
            self.text = self._format.delete(self.text, [*edit.keys, position])
        elif isinstance(previous, dict) and isinstance(edit.value, dict):
            self._set(edit.keys, dict.fromkeys(edit.value) | previous)
        else:
            self._set(edit.keys, previous)

    def drop_if_bare(self, keys: list[str]) -> None:
        if self.get(keys) in ({}, []) and self._format.is_bare(self.text, keys):
            self._set(keys, None)

    def _items(self, keys: list[str]) -> list[Any]:
        if not isinstance(items := self.get(keys), list | None):
            raise InputError(f"{self.path}: {'.'.join(keys)} should hold a list.")
        return items or []

    def _position(self, edit: Edit) -> int | None:
        """By its strings alone: a hook whose timeout was raised is still ours."""
        items = [sorted(json_text.strings(item)) for item in self._items(edit.keys)]
        return items.index(ours) if (ours := sorted(json_text.strings(edit.value))) in items else None

    def _set(self, keys: list[str], value: Any) -> None:
        current = self.get(keys)
        if isinstance(value, dict) and isinstance(current, dict):
            for key, inner in value.items():
                if current.get(key) != inner:
                    if isinstance(inner, dict):  # only the outermost object is shared with the user
                        self._set([*keys, key], None)
                    self._set([*keys, key], inner)
            return
        if isinstance(value, dict):
            value = {key: inner for key, inner in value.items() if inner is not None}
        if value == current:
            return
        while len(keys) > 1 and self.get(keys[:-1]) is None:
            keys, value = keys[:-1], {keys[-1]: value}
        try:
            self.text = (
                self._format.delete(self.text, keys) if value is None else self._format.put(self.text, keys, value)
            )
        except ValueError as error:
            raise InputError(f"{self.path}: {error}.") from None


def _covers(found: Any, written: Any) -> bool:
    """Whether what setup wrote still stands. Clients and people add keys and arguments to an entry."""
    if isinstance(written, dict) and isinstance(found, dict):
        return all(_covers(found.get(key), inner) for key, inner in written.items() if inner is not None)
    if isinstance(written, list) and isinstance(found, list):
        return all(item in found for item in written)
    return bool(found == written)
