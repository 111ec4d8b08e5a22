"""Cutting Markdown into its outermost blocks, such that no slip in one block hides a later one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

HTML_HEADING = re.compile(r"<h([1-6])>(.{1,300})</h\1>\s*")
_OPENER = re.compile(r"([ \t]*+(?:[-*+] +)?)(?:(`{3,}+)[^`]*$|(~{3,})|(<!--)(?!.*-->))")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)[ \t]*+(\S?)")
_NEXT_ENTRY = re.compile(
    r"##+[ \t]|# \d{4}-|[-*+] \W{0,3}(?:\d\d?:\d\d|\d{4}-\d\d-)|[-*+] \[[^\W\d]{2,}\] |\[\d{4}-\d\d-"
)
_OUTERMOST = re.compile(r"(#{1,6})[ \t]|[-*+][ \t]+[^-*\s]")
_KINDS = {"heading_open": "heading", "list_item_open": "item", "hr": "rule", "fence": "code", "code_block": "code"}
_MOST_LINES = 500  # at a time, which bounds the parser's time and memory


class Block(NamedTuple):
    kind: str  # heading, item, code, rule or text
    lines: range
    level: int = 0  # of a heading


def without_code(lines: Sequence[str]) -> list[str]:
    """The lines, with every fence and comment emptied and closed. An unclosed one ends at the next entry."""
    shapes = list(lines)
    unpaired = sum(1 for line in lines if _FENCE.match(line)) % 2 == 1
    end = 0
    for start, line in enumerate(lines):
        if start >= end and (opener := _OPENER.match(line)):
            end = _end_of_code(lines, start, opener[2] or opener[3] or opener[4], unpaired)
            indent = re.sub(r"\S", " ", opener[1])
            inside = [*[""] * (end - start - 2), f"{indent}```"]
            shapes[start:end] = [f"{opener[1]}```", *inside] if end > start + 1 else [f"{opener[1]}code"]
        elif start >= end and (heading := HTML_HEADING.fullmatch(line)):
            shapes[start] = "#" * int(heading[1]) + " heading"
    return shapes


def _end_of_code(lines: Sequence[str], start: int, mark: str, unpaired: bool) -> int:
    next_entry = None
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if mark == "<!--":
            if "<!--" in line and next_entry:
                break
            if "-->" in line:
                return number + 1
        elif (fence := _FENCE.match(line)) and fence[1].startswith(mark):
            # If a later entry opens a fence here, what closes that one does not close ours.
            if next_entry and (fence[2] or (unpaired and not lines[next_entry - 1].strip() and _opens(lines, number))):
                break
            if not fence[2]:
                return number + 1
        elif next_entry and line.lstrip("-*+ \t").startswith(mark):  # a later bullet opens one
            break
        if next_entry is None and _NEXT_ENTRY.match(line):
            next_entry = number
        if next_entry and number - next_entry > _MOST_LINES:
            break
    return next_entry or len(lines)


def _opens(lines: Sequence[str], number: int) -> bool:
    """Whether a bare fence pairs with another before the next entry."""
    for line in lines[number + 1 : number + _MOST_LINES]:
        if (fence := _FENCE.match(line)) or _NEXT_ENTRY.match(line):
            return bool(fence and not fence[2])
    return False


def outer_blocks(lines: Sequence[str], shapes: Sequence[str]) -> Iterator[Block]:
    """Blocks that between them hold every line that is not blank. `shapes` is from `without_code`."""
    starts = [*_starts(shapes), (len(lines), "", 0)]
    for (start, kind, level), (stop, _, _) in pairwise(starts):
        while stop > start and not lines[stop - 1].strip():
            stop -= 1
        if stop > start:
            yield Block(kind, range(start, stop), level)


def _starts(shapes: Sequence[str]) -> Iterator[tuple[int, str, int]]:
    """A heading or a bullet in the first column always starts a block, so only what lies between needs parsing."""
    start, opener, plain, in_code = 0, None, True, False
    for number, line in enumerate([*shapes, "# "]):
        match = _OUTERMOST.match(line)
        if match or (number - start >= _MOST_LINES and line and not in_code):
            if not plain:
                yield from _parsed_starts(shapes[start:number], start)
            elif opener:
                yield (start, "heading", len(opener[1])) if opener[1] else (start, "item", 0)
            start, opener, plain = number, match, bool(match)
        elif line:
            plain = False
        if line:
            in_code = not in_code and line.endswith("```")


def _parsed_starts(shapes: Sequence[str], first: int) -> Iterator[tuple[int, str, int]]:
    covered = 0  # the lines before this one belong to a block
    for token in _parser().parse("\n".join(line[:200] for line in shapes)):
        if token.map and token.level == (token.type == "list_item_open") and not token.type.endswith("list_open"):
            start, stop = token.map
            if any(map(str.strip, shapes[covered:start])):
                yield first + covered, "text", 0
            kind = _KINDS.get(token.type, "text")
            yield first + start, kind, int(token.tag[1]) if kind == "heading" else 0
            covered = stop
    if any(map(str.strip, shapes[covered:])):
        yield first + covered, "text", 0


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # As HTML, a tag would swallow the headings after it; a link definition is text to be found like any other.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference"])
