"""Pasted images and other encoded data, which are no text to recall."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from session_memory.journal.foreign.rules import Rules

_OMITTED = "…"  # stands where the data was
_SHORTEST_BLOB = 800  # in characters; public keys and signed links, which people do look up, are shorter
_SHORTEST_PAYLOAD = 40  # of a data URI; a shorter one is an example in prose

_LETTER = r"[A-Za-z0-9+/_%-]"  # of base64, in its plain, URL-safe and escaped forms
_BREAK = r"\n[ \t>]*+"
_CLOSER = r"""[)"'>]"""
# Base64 is wrapped at 60 columns or more. Its last line is shorter, and must not be a word that merely follows.
_FURTHER_LINES = rf"""
    (?: (?: {_BREAK} {_LETTER}{{60,}}+ (?= =|\n|\Z|{_CLOSER} ) )++
        (?: {_BREAK} (?: {_LETTER}++ (?= =|{_CLOSER} ) | {_LETTER}{{16,}}+ (?=\n|\Z) ) (?!=+[^=\s)"'>]) )? )?
    =*+
"""
_DATA_URI = re.compile(
    rf"""
    data: [\w.+/-]*+ (?: ;[\w.-]++=[\w.-]++ )*+ ;base64, (?:\ |{_BREAK})?
        (?P<base64> {_LETTER}++ {_FURTHER_LINES} (?: {_BREAK} {_LETTER}++ =*+ (?={_CLOSER}) )? )
    # An image that is spelled out, as SVG can be, ends at whatever closes the address.
  | data:image/[\w.+;=-]++,
        (?P<spelled> (?: %3C|< ) (?: (?!data:image/). )*? (?: </svg>|%3C(?:/|%2F)svg%3E|%3C/svg> ) | [^\s)"'>]++ )
    """,
    re.X | re.I,
)
_BASE64 = re.compile(rf"(?<!{_LETTER}) {_LETTER}{{60,}}+ {_FURTHER_LINES}", re.X)
_KINDS_OF_LETTER = (re.compile("[A-Z]"), re.compile("[a-z]"), re.compile("[0-9]"))
# "[image1]: <…>", which holds the data of an image that is shown elsewhere
_DEFINITION = re.compile(rf""" {{0,3}}\[[^\]]+\]: *<?{_OMITTED}>?(?: +["'(].*)?\s*""")
# "![](…)", '<img src="…" width="80">' or "…", but not an image that has a description
_WORDLESS = re.compile(rf"""(?:\s|{_OMITTED}|!\[\]\(<?{_OMITTED}>?\)|<img\b(?![^>]*\balt=["']?\w)[^>]*>)++""")


class Shortened(NamedTuple):
    """Some lines without their blobs. A blob may have taken up many lines."""

    lines: Sequence[str]
    origins: Sequence[int]  # where in the file each line starts, and then where the last one stops

    def in_file(self, span: range) -> range:
        """Return the lines of the file that some of these lines stand for."""
        return range(self.origins[span.start], self.origins[span.stop])


def without_blobs(lines: Sequence[str], span: range, rules: Rules) -> Shortened:
    """Return the lines of a file in `span`, with an ellipsis for each data URI and each long run of base64."""
    whole = Shortened(lines[span.start : span.stop], range(span.start, span.stop + 1))
    text = "\n".join(line.rstrip() for line in whole.lines)
    blobs = sorted([*_data_uris(text), *_bare_blobs(text)])
    if not blobs or not rules.allow_newer():
        return whole

    kept = []
    origins = [span.start]
    number = span.start
    position = 0
    for start, stop in [*blobs, (len(text), len(text))]:
        if start < position:  # the base64 of a data URI
            continue
        kept.append(text[position:start])
        breaks = text.count("\n", position, start)
        origins += range(number + 1, number + breaks + 1)
        number += breaks + text.count("\n", start, stop)
        position = stop
    shortened = _OMITTED.join(kept).split("\n")
    return Shortened(["" if _DEFINITION.fullmatch(line) else line for line in shortened], [*origins, span.stop])


def is_only_blobs(text: str) -> bool:
    """Tell whether `without_blobs` left no word of a text."""
    return _OMITTED in text and _WORDLESS.fullmatch(text) is not None


def _data_uris(text: str) -> Iterator[tuple[int, int]]:
    for match in _DATA_URI.finditer(text):
        if len(match["base64"] or match["spelled"]) >= _SHORTEST_PAYLOAD:
            yield match.span()


def _bare_blobs(text: str) -> Iterator[tuple[int, int]]:
    for match in _BASE64.finditer(text):
        if len(match[0]) < _SHORTEST_BLOB:
            continue
        # A list of paths has lines of many lengths, and a list of hashes or a gene lacks some kind of letter.
        widths = {len(line) for line in match[0].split("\n")[1:-1]}
        if len(widths) <= 1 and all(kind.search(match[0]) for kind in _KINDS_OF_LETTER):
            yield match.span()
