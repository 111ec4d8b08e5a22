"""Pasted images and other encoded data, which are no text to recall."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from session_memory.domain.blobs import blob_spans
from session_memory.journal.foreign.rules import Rules

_OMITTED = "…"  # stands where the data was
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
    blobs = blob_spans(text)
    if not blobs or not rules.allow_newer():
        return whole

    kept = []
    origins = [span.start]
    number = span.start
    position = 0
    for start, stop in [*blobs, (len(text), len(text))]:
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
