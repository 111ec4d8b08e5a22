"""JSON with comments and trailing commas, changed in place so that every other character stays.

The text is never rebuilt from its values. Comments and trailing commas are blanked out, which leaves strict JSON with
every value at its original position. The standard decoder finds those positions, and the text is cut there.
"""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

# A string with its quotes, such as "say \"hi\"".
STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'

# The next two capture what is to be blanked. They match strings too, so that nothing inside a string is captured.
# Captures `// note` and `/* note */`.
_COMMENT = re.compile(rf"{STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
# Captures the comma of `[1,]`. That of `[,]` follows no value, and is left for the decoder to refuse.
_TRAILING_COMMA = re.compile(rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")

# What stands between keys and values, such as `: ` or `,\n  `.
_SEPARATORS = re.compile(r"[\s,:]*")
# The rest of a line that holds no more than a comma, such as `,\n`.
_LINE_END = re.compile(r"[ \t,]*\r?\n")
# Captures the indent of a line such as `    "key": 1`.
_INDENTED_STRING = re.compile(r'^([ \t]+)"', re.MULTILINE)

_DEFAULT_INDENT = "  "
_DECODER = json.JSONDecoder()

# Claude Code's file runs to megabytes, and an edit reads the same text many times.
_CACHED_TEXTS = 4

Keys = Sequence[str | int]


class _Member(NamedTuple):
    """Where a member of an object or an item of a list stands. An item's key is its index."""

    key: str | int
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    """An object or a list: the positions of its two brackets, and its members."""

    opening: int
    members: list[_Member]
    closing: int

    def find(self, key: str | int) -> _Member | None:
        # Of two equal keys, parsers take the last.
        for member in reversed(self.members):
            if member.key == key:
                return member
        return None


def load(text: str) -> Any:
    """Return the text's value. A blank text counts as an empty object, and a broken one raises ValueError."""
    strict = _as_strict(text)
    return json.loads(strict) if strict.strip() else {}


def put(text: str, keys: Keys, value: Any) -> str:
    """Return the text with a value set at the keys, whose parent must exist. An index past a list's end appends."""
    if not _as_strict(text).strip():
        text = (text.rstrip() + "\n{}\n").lstrip()
    key = keys[-1]
    parent = _container_at(text, keys[:-1])
    one_line = _is_on_one_line(text, parent)
    step = _indent_step(text)
    rendered = json.dumps(value, indent=None if one_line else step, ensure_ascii=False)

    member = parent.find(key)
    if member is not None:
        indented = rendered.replace("\n", "\n" + _indent_at(text, member.start))
        return text[: member.value_start] + indented + text[member.end :]
    if isinstance(key, str):
        rendered = f"{json.dumps(key)}: {rendered}"
    if one_line:
        return _append_on_the_line(text, parent, rendered)
    return _append_on_new_lines(text, parent, rendered, step)


def delete(text: str, keys: Keys) -> str:
    """Return the text without the value at the keys, which must exist. The comments around it stay."""
    parent = _container_at(text, keys[:-1])
    member = parent.find(keys[-1])
    assert member is not None
    cuts = [(_start_of_cut(text, member), member.end)]
    comma = _comma_of(text, parent, member)
    if comma is not None:
        cuts.append((comma, comma + 1))

    closing = parent.closing
    for start, end in sorted(cuts, reverse=True):
        text = text[:start] + text[end:]
        closing -= end - start
    inside = parent.opening + 1
    if text[inside:closing].strip():
        return text
    return text[:inside] + text[closing:]


def is_empty(text: str, keys: Keys) -> bool:
    """Return whether the object or list at the keys holds nothing, not even a comment."""
    container = _container_at(text, keys)
    return not text[container.opening + 1 : container.closing].strip()


def is_strict(text: str) -> bool:
    """Return whether the text is free of comments and trailing commas."""
    return _as_strict(text) == text


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string in a parsed value, at any depth, except for the keys of objects."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for inner in value.values():
            yield from strings_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from strings_in(inner)


def _is_on_one_line(text: str, container: _Container) -> bool:
    """A container that is written on one line stays so. An empty one follows the file, unless that is empty too."""
    if container.members:
        return "\n" not in text[container.opening : container.members[0].start]
    return "\n" not in text.strip() and bool(load(text))


def _append_on_the_line(text: str, parent: _Container, rendered: str) -> str:
    if not parent.members:
        inside = parent.opening + 1
        return text[:inside] + rendered + text[inside:]
    end = parent.members[-1].end
    return text[:end] + ", " + rendered + text[end:]


def _append_on_new_lines(text: str, parent: _Container, rendered: str, step: str) -> str:
    # The new lines go after any comment, which stays beside what it describes.
    position = len(text[: parent.closing].rstrip())
    head = text[:position]
    outer_indent = _indent_at(text, parent.opening)
    bracket_has_own_line = "\n" in text[position : parent.closing]
    tail = text[position:] if bracket_has_own_line else "\n" + outer_indent + text[parent.closing :]

    indent = _indent_at(text, parent.members[0].start) if parent.members else outer_indent + step
    lines = f"\n{rendered}".replace("\n", "\n" + indent)
    if not parent.members:
        return head + lines + tail
    end = parent.members[-1].end
    if _comma_after(text, end) is None:
        return head[:end] + "," + head[end:] + lines + tail
    # The last member had a trailing comma, so the new one gets one too.
    return head + lines + "," + tail


def _start_of_cut(text: str, member: _Member) -> int:
    """Return where a member's removal starts, which is before the white space that leads up to it if that is safe."""
    start = len(text[: member.start].rstrip())
    starts_line = "\n" in text[start : member.start]
    ends_line = _LINE_END.match(text, member.end) is not None
    if starts_line and not ends_line:
        # The line above may end in a comment, which would swallow what follows.
        return member.start
    return start


def _comma_of(text: str, parent: _Container, member: _Member) -> int | None:
    """Return the position of the comma that goes with a member: the one after it, or else the one before it."""
    comma = _comma_after(text, member.end)
    index = parent.members.index(member)
    if comma is None and index > 0:
        return _comma_after(text, parent.members[index - 1].end)
    return comma


def _comma_after(text: str, position: int) -> int | None:
    """Return the position of the comma that comes next, past white space and comments, or None."""
    rest = _COMMENT.sub(_blank_out, text[position:]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _container_at(text: str, keys: Keys) -> _Container:
    strict = _as_strict(text)
    container = _scan(strict, _skip_separators(strict, 0))
    for key in keys:
        member = container.find(key)
        assert member is not None
        container = _scan(strict, member.value_start)
    return container


def _scan(strict: str, opening: int) -> _Container:
    """Return the container whose opening bracket is at the given position."""
    is_object = strict[opening] == "{"
    members: list[_Member] = []
    position = _skip_separators(strict, opening + 1)
    while strict[position] not in "]}":
        if is_object:
            key, key_end = _DECODER.raw_decode(strict, position)
            value_start = _skip_separators(strict, key_end)
        else:
            key = len(members)
            value_start = position
        _, end = _DECODER.raw_decode(strict, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _skip_separators(strict, end)
    return _Container(opening, members, position)


def _skip_separators(strict: str, position: int) -> int:
    match = _SEPARATORS.match(strict, position)
    return match.end() if match else position


@functools.lru_cache(maxsize=_CACHED_TEXTS)
def _as_strict(text: str) -> str:
    """Return strict JSON in which everything has the position that it has in the text."""
    without_comments = _COMMENT.sub(_blank_out, text)
    return _TRAILING_COMMA.sub(_blank_out, without_comments)


def _blank_out(match: re.Match[str]) -> str:
    """Turn a captured comment or comma into spaces, keeping its line breaks. Any other match stays."""
    return re.sub(".", " ", match[0]) if match[1] else match[0]


def _indent_step(text: str) -> str:
    """Return one level of the file's indentation."""
    match = _INDENTED_STRING.search(_as_strict(text))
    return match[1] if match else _DEFAULT_INDENT


def _indent_at(text: str, position: int) -> str:
    """Return the indentation of the line that holds a position."""
    line_start = text.rfind("\n", 0, position) + 1
    line = text[line_start:position]
    return line.removesuffix(line.lstrip())
