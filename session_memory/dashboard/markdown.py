"""The Markdown that recorded text is read as. Agents write paths, patterns and sums with no backticks around them, so
it leaves out each rule that would swallow their characters.
"""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, heading
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

_DEEPEST_NESTING = 20  # more than a person writes, and it bounds the work on a text of brackets
_LEFT_OUT = (
    "image",  # it would be fetched
    "escape",  # C:\work\_old, \d+\.\d+
    "entity",  # &amp;
    "reference",  # [WIP]: https://example.org
    "lheading",  # a line of dashes under a sentence
)
# Stars mark whole words only: "**bold**" and "(*really*)", but not 2*3*4, src/*/tests/*.py or '*test*'.
_OPENING_STARS = re.compile(r"""(?<![^\s(\[“‘—])\*{1,3}(?=[\w`"'“‘(\[~$#@])""")
_CLOSING_STARS = re.compile(r"""(?<=[^\s/*])\*{1,3}(?=[)\]"'”’.,;:!?]*(?:\s|—|$))""")
_QUOTATION = re.compile(r">(?:\s|$)")  # not ">= 5" or ">>> import os"
_COMMENT = re.compile(r"# [a-z]")  # "# of users" or "# install first", which are no headings
_WORD = re.compile(r"[^\W_]+")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


def new_parser() -> MarkdownIt:
    """Return a parser that takes no raw HTML, no image, and no link but to the web or to an email address."""
    parser = _Markdown("js-default", {"html": False, "maxNesting": _DEEPEST_NESTING})
    parser.disable(_LEFT_OUT)
    parser.inline.ruler.at("emphasis", _stars_around_words)
    parser.block.ruler.at("blockquote", _quotation, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.at("heading", _heading, {"alt": ["paragraph", "blockquote"]})
    parser.inline.ruler.at("newline", _line_break)
    return parser


def loses_text(text: str, tokens: Iterable[Token]) -> bool:
    """Tell whether parsing dropped a word, as it does a table's surplus cell, or left nothing to see."""
    parsed = list(leaves(tokens))
    if not any(token.content.strip() for token in parsed):
        return True
    kept = [str(part) for token in parsed for part in (token.content, token.info, *token.attrs.values())]
    return not set(_WORD.findall(text)) <= set(_WORD.findall(" ".join(kept)))


def leaves(tokens: Iterable[Token]) -> Iterator[Token]:
    """Give the tokens in their order, with each stretch of inline text replaced by its parts."""
    for token in tokens:
        yield from [token] if token.children is None else token.children


def _stars_around_words(state: StateInline, silent: bool) -> bool:
    """Underscores mark nothing, for the sake of names such as __init__.py."""
    if state.src[state.pos] != "*":
        return False
    may_open = bool(_OPENING_STARS.match(state.src, state.pos))
    may_close = bool(_CLOSING_STARS.match(state.src, state.pos))
    known = len(state.delimiters)
    is_read = emphasis.tokenize(state, silent)
    for delimiter in state.delimiters[known:]:
        delimiter.open &= may_open
        delimiter.close &= may_close
    return is_read


def _line_break(state: StateInline, silent: bool) -> bool:
    """Each line stays a line, and keeps its indent."""
    if state.src[state.pos] != "\n":
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos += 1
    return True


def _quotation(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    return _starts_with(_QUOTATION, state, first_line) and blockquote(state, first_line, end_line, silent)


def _heading(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    return not _starts_with(_COMMENT, state, first_line) and heading(state, first_line, end_line, silent)


def _starts_with(pattern: re.Pattern[str], state: StateBlock, line: int) -> bool:
    return bool(pattern.match(state.src, state.bMarks[line] + state.tShift[line]))
