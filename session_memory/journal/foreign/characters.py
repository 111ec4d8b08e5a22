"""Characters that look like plain ones, or like nothing. They come with text that is pasted from other programs."""

import re
import unicodedata
from collections.abc import Sequence

from session_memory.journal.foreign.rules import Rules

_ODD_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\0]")
# Signs of no width, where they could hide a marker or a date. After a letter they may be part of the spelling.
_INVISIBLE = re.compile("(?<![A-Za-z\x80-\U0010ffff])[\u200b\u200e\u2060\ufeff]+")
# A terminal's code for a colour, or for clearing the rest of the line
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def plain_lines(lines: Sequence[str], rules: Rules) -> Sequence[str]:
    """Return as many lines, with plain spaces, with accents joined to their letters, and without colour codes."""
    plain = [line if line.isascii() and line.isprintable() else _plain(line) for line in lines]
    if plain != list(lines) and rules.allow_newer():
        return plain
    return lines


def single_spaced(text: str) -> str:
    """Return the words of a text with one space between them."""
    spaced = text.replace("\n", " ").strip()
    # Most text needs no splitting. The plain space is the only white space that counts as printable.
    if spaced.isprintable() and "  " not in spaced:
        return spaced
    return " ".join(spaced.split())


def _plain(line: str) -> str:
    line = _COLOUR.sub("", line)
    line = _ODD_SPACE.sub(" ", line)
    line = _INVISIBLE.sub("", line)
    return unicodedata.normalize("NFC", line)
