"""The marks that git leaves in a file which it could not merge, and the two versions between them."""

import re
from collections.abc import Sequence

from session_memory.journal.entry import split_lines, unfenced

# "<<<<<<< HEAD", "||||||| base", "=======" or ">>>>>>> other"
_MARK = re.compile(r"(?P<sign>[<|>])(?P=sign){6}(?: .*)?|={7}")
# What git puts after the last mark: a branch, a commit with its subject, or a stash
_GITS_LABEL = re.compile(r">{7} (?:\S+|(?:parent of )?[0-9a-f]{7,}\b.*|Stashed changes)")
_COMMON = ">"  # the lines outside any conflict follow this sign, or no mark at all
_OURS = "<"
_THEIRS = "="


def has_conflict(text: str) -> bool:
    """Tell whether a text holds a conflict, or a mark that was left over from one."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return False
    return bool(_marks(split_lines(text)))


def sides(lines: Sequence[str]) -> list[list[int]]:
    """Return the numbers of the lines that make up our version, and of those that make up theirs."""
    marks = _marks(lines)
    ours = []
    theirs = []
    part = _COMMON
    for number in range(len(lines)):
        if number in marks:
            part = marks[number]
            continue
        if part in (_COMMON, _OURS):
            ours.append(number)
        if part in (_COMMON, _THEIRS):
            theirs.append(number)
    return [ours, theirs]


def without_marks(text: str) -> str:
    """Return a text with the lines of both versions, and none of git's."""
    if not has_conflict(text):
        return text
    lines = split_lines(text)
    ours, theirs = sides(lines)
    return "\n".join(lines[number] for number in sorted({*ours, *theirs}))


def as_example(lines: Sequence[str]) -> list[str]:
    """Return lines that are about to be written, with those indented that would pass for git's marks."""
    marks = _marks(lines)
    return [f" {line}" if number in marks else line for number, line in enumerate(lines)]


def _marks(lines: Sequence[str]) -> dict[int, str]:
    """The sign of each mark, by its line. A conflict in a code fence is somebody's example."""
    outside_code = set(unfenced(lines))
    marks = {}
    is_open = False
    for number, line in enumerate(lines):
        if not _MARK.fullmatch(line):
            continue
        sign = line[0]
        # Outside a conflict, a line of equals signs underlines a heading.
        stands_alone = sign == _OURS or (sign == _COMMON and _is_left_over(lines, number))
        if is_open or (stands_alone and number in outside_code):
            marks[number] = sign
            is_open = sign != _COMMON
    return marks


def _is_left_over(lines: Sequence[str], number: int) -> bool:
    """Tell a last mark that a person forgot to delete from a line of mail that was quoted seven times."""
    neighbours = [*lines[max(0, number - 1) : number], *lines[number + 1 : number + 2]]
    is_in_quotation = any(line.startswith(">>") and not _GITS_LABEL.fullmatch(line) for line in neighbours)
    return _GITS_LABEL.fullmatch(lines[number]) is not None and not is_in_quotation
