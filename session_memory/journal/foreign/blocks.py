"""Cutting Markdown into its outermost blocks, such that no slip in one block hides a later one."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from session_memory.journal.entry import has_text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# "<h2>Roof</h2>"
HTML_HEADING = re.compile(r"<h([1-6])>(.{1,300})</h\1>\s*")
BELOW_ALL = 7  # the level of a line that only acts as a heading; Markdown has six
# "```sh", "- ~~~", or a "<!--" that its own line does not close
_OPENER = re.compile(
    r"(?P<prefix>[ \t]*+(?:[-*+] +)?)(?:(?P<ticks>`{3,}+)[^`]*$|(?P<tildes>~{3,})|(?P<comment><!--)(?!.*-->))"
)
# "```" or "~~~sh". Only a fence with no language can close one.
_FENCE = re.compile(r"[ \t]*+(?P<mark>`{3,}+|~{3,}+)[ \t]*+(?P<language>\S?)")
# The start of "## Roof", "# 2026-03-15", "- 10:30 Felt", "- [Action] Sawed" or "[2026-03-15 09:00] Felt"
_NEXT_ENTRY = re.compile(
    r"##+[ \t]|# \d{4}-|[-*+] \W{0,3}(?:\d\d?:\d\d|\d{4}-\d\d-)|[-*+] \[[^\W\d]{2,}\] |\[\d{4}-\d\d-"
)
# The start of "## Roof" or "- Felt", but not of the rule "- - -"
_HEADING_OR_BULLET = re.compile(r"(?P<hashes>#{1,6})[ \t]|[-*+][ \t]+[^-*\s]")
# The start of a line that opens no block but a paragraph: "Felt" or "[09:00] Felt"
_PROSE = re.compile(r"[^\W\d_]|\[")
_VISIBLE = re.compile(r"\S")

_COMMENT = "<!--"
_KINDS = {"heading_open": "heading", "list_item_open": "item", "hr": "rule", "fence": "code", "code_block": "code"}
_MOST_LINES = 500  # at a time, which bounds the parser's time and memory
_MOST_COLUMNS = 200  # the start of a line says which block it is in, so the parser is spared the rest


class Block(NamedTuple):
    """A heading, a list item, a piece of code, a rule or a paragraph, with all that is nested in it."""

    kind: str  # heading, item, code, rule or text; `decisions` adds the kind decision
    lines: range
    level: int = 0  # of a heading
    day: date | None = None  # of a decision that does not open with it
    header: int | None = None  # the line that names the columns, for a decision that is a row of a table


# A block's first line, kind and level
_Start = tuple[int, str, int]


def without_code(lines: Sequence[str]) -> list[str]:
    """Return as many lines, with every fence and comment emptied and closed, and HTML headings as Markdown ones.

    A fence or a comment that is never closed ends at the next entry.
    """
    structure = list(lines)
    fences = sum(1 for line in lines if _FENCE.match(line))
    has_unpaired_fence = fences % 2 == 1
    end = 0
    for number, line in enumerate(lines):
        if number < end:
            continue
        opener = _OPENER.match(line)
        if opener:
            mark = opener["ticks"] or opener["tildes"] or opener["comment"]
            end = _end_of_code(lines, number, mark, has_unpaired_fence)
            structure[number:end] = _empty_fence(opener["prefix"], end - number)
            continue
        heading = HTML_HEADING.fullmatch(line)
        if heading:
            structure[number] = "#" * int(heading[1]) + " heading"
    return structure


def outer_blocks(lines: Sequence[str], structure: Sequence[str]) -> Iterator[Block]:
    """Yield blocks that between them hold every line that is not blank. `structure` is from `without_code`."""
    starts = [*_starts(structure), (len(lines), "end", 0)]
    for (start, kind, level), (stop, _, _) in pairwise(starts):
        while stop > start and not lines[stop - 1].strip():
            stop -= 1
        if stop > start:
            yield Block(kind, range(start, stop), level)


def _empty_fence(prefix: str, length: int) -> list[str]:
    """Return `length` lines of closed, empty code, the first of which starts with `prefix`."""
    if length == 1:  # no room to close a fence
        return [f"{prefix}code"]
    indent = _VISIBLE.sub(" ", prefix)
    blanks = [""] * (length - 2)
    return [f"{prefix}```", *blanks, f"{indent}```"]


def _end_of_code(lines: Sequence[str], start: int, mark: str, has_unpaired_fence: bool) -> int:
    """Return the first line after the fence or comment that `mark` opens at `start`."""
    next_entry = None  # where it ends if it turns out never to be closed
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if next_entry is not None:
            may_be_unclosed = has_unpaired_fence and not lines[next_entry - 1].strip()
            # If a later entry opens one here, what closes that one does not close ours.
            if _opens_another(lines, number, mark, may_be_unclosed):
                return next_entry
        if _closes(line, mark):
            return number + 1
        if next_entry is None:
            if _NEXT_ENTRY.match(line):
                next_entry = number
        elif number - next_entry > _MOST_LINES:
            return next_entry
    return len(lines) if next_entry is None else next_entry


def _closes(line: str, mark: str) -> bool:
    if mark == _COMMENT:
        return "-->" in line
    fence = _FENCE.match(line)
    return fence is not None and fence["mark"].startswith(mark) and not fence["language"]


def _opens_another(lines: Sequence[str], number: int, mark: str, may_be_unclosed: bool) -> bool:
    """Tell whether a line opens another fence or comment like `mark`. A bare fence could either open or close one."""
    line = lines[number]
    if mark == _COMMENT:
        return _COMMENT in line
    fence = _FENCE.match(line)
    if fence is None or not fence["mark"].startswith(mark):
        return line.lstrip("-*+ \t").startswith(mark)  # a later bullet opens one
    if fence["language"]:
        return True
    return may_be_unclosed and _is_closed_in_its_entry(lines, number)


def _is_closed_in_its_entry(lines: Sequence[str], number: int) -> bool:
    """Tell whether a bare fence pairs with another before the next entry."""
    for line in lines[number + 1 : number + _MOST_LINES]:
        fence = _FENCE.match(line)
        if fence:
            return not fence["language"]
        if _NEXT_ENTRY.match(line):
            return False
    return False


def _starts(structure: Sequence[str]) -> Iterator[_Start]:
    """Yield the start of each block.

    A heading or a bullet in the first column always starts a block, so only what lies between needs parsing.
    """
    start = 0
    opener = None
    is_one_line = True  # nothing but the opener lies between `start` and here
    in_code = False
    for number, line in enumerate([*structure, "# "]):  # the added heading ends the last run of lines
        if not line:
            continue
        match = _HEADING_OR_BULLET.match(line)
        if match or (number - start >= _MOST_LINES and not in_code):
            if not is_one_line:
                yield from _starts_in_run(structure[start:number], start, opener)
            elif opener and opener["hashes"]:
                yield start, "heading", len(opener["hashes"])
            elif opener:
                yield start, "item", 0
            start = number
            opener = match
            is_one_line = match is not None
        else:
            is_one_line = False
        # Fences are empty here, so the line after an opening one closes it.
        in_code = not in_code and line.endswith("```")


def _starts_in_run(structure: Sequence[str], first_line: int, opener: re.Match[str] | None) -> Iterator[_Start]:
    """Yield the starts in some lines. Plain paragraphs, with or without a heading, need no parser, which is slow."""
    hashes = opener["hashes"] if opener else None
    body_start = 1 if hashes else 0
    body = structure[body_start:]
    if not all(map(_PROSE.match, filter(None, body))):
        yield from _parsed_starts(structure, first_line)
        return
    if hashes:
        yield first_line, "heading", len(hashes)
    for number, (previous, line) in enumerate(pairwise(["", *body]), first_line + body_start):
        if line and not previous:
            yield number, "text", 0


def _parsed_starts(structure: Sequence[str], first_line: int) -> Iterator[_Start]:
    """Yield the starts that the parser finds. Lines that it passes over count as text."""
    text = "\n".join(line[:_MOST_COLUMNS] for line in structure)
    covered = 0  # the lines before this one belong to a block
    for token in _parser().parse(text):
        if not token.map or not _is_outermost(token):
            continue
        start, stop = token.map
        if has_text(structure[covered:start]):
            yield first_line + covered, "text", 0
        kind = _KINDS.get(token.type, "text")
        level = int(token.tag.removeprefix("h")) if kind == "heading" else 0
        yield first_line + start, kind, level
        covered = stop
    if has_text(structure[covered:]):
        yield first_line + covered, "text", 0


def _is_outermost(token: "Token") -> bool:
    """Tell whether a token opens a block. A list is none, but each of its items is."""
    if token.type == "list_item_open":
        return token.level == 1
    return token.level == 0 and not token.type.endswith("list_open")


@cache
def _parser() -> "MarkdownIt":
    # Loaded late: a file of nothing but headings, one-line bullets and plain paragraphs is read without it.
    from markdown_it import MarkdownIt  # noqa: PLC0415

    # As HTML, a tag would swallow the headings after it; a link definition is text to be found like any other.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference"])
