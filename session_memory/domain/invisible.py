"""Characters that a reader does not see, and that come along when text is pasted from a web page or a PDF."""

import re

SOFT_HYPHEN = "\u00ad"
ZERO_WIDTH_SPACE = "\u200b"

# For a character class: the zero-width space, the word joiner, the byte order mark, marks of direction and the like.
# The tokenizer ends a word at these.
_WORD_BREAKING = "\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
# Those, and the soft hyphen, the joiners, and the selectors that choose how an emoji looks.
INVISIBLE = re.compile(f"[{_WORD_BREAKING}{SOFT_HYPHEN}\u200c\u200d\ufe00-\ufe0f]+")

# A soft hyphen at the end of a line says that the word goes on in the next.
_HYPHENATED = re.compile(rf"{SOFT_HYPHEN}[ \t]*+\n[ \t]*+")
_BREAK = re.compile(f"[{_WORD_BREAKING}]|{SOFT_HYPHEN}(?!\\w)")


def as_seen(text: str) -> str:
    """Return the text without invisible characters, and with each word whole that was hyphenated at a line's end."""
    return INVISIBLE.sub("", _HYPHENATED.sub("", text))


def with_whole_words(text: str) -> str:
    """Return the text, and after it each word that something invisible cuts in two, whole.

    A zero-width space may as well stand between two words as inside one, so a search needs both readings.
    """
    if text.isascii() or not _BREAK.search(text):
        return text
    marked = _HYPHENATED.sub(ZERO_WIDTH_SPACE, text)
    cut = [piece for piece in marked.split() if _is_cut(piece)]
    return " ".join([text, *map(as_seen, cut)])


def _is_cut(piece: str) -> bool:
    parts = [part for part in _BREAK.split(piece) if any(map(str.isalnum, part))]
    return len(parts) > 1
