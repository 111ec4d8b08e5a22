"""Text as search terms. Entries and queries pass through the same rules, so they meet on the same terms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from session_memory.domain.exact import readings
from session_memory.domain.invisible import with_whole_words
from session_memory.domain.tokenizer import (
    TOKEN,
    UNSPACED,
    WORD,
    character_pairs,
    identifier_term,
    token_terms,
)
from session_memory.domain.word_forms import bare, fold

VERSION = 2  # Raise it whenever `terms` changes, so that older indexes are rebuilt.
MAX_QUERY_TERMS = 256  # each term is looked up in the index, so this bounds the work of a very long query

# A piece is what stands between white space. Most pieces recur, so their terms are cached. Long ones seldom do, and
# would make the cache's size unbounded.
_CACHED_PIECES = 65_536
_MAX_CACHED_LENGTH = 40

_ACRONYM_LENGTH = 2  # in capitals, a word this long is no stop word: US and IT are not "us" and "it"
_STOP_WORD_LIST = """a about am an and any are aren't as at be been being but by can can't could did didn't do does
    doesn't doing don't for from had has have having he her hers him his how i if in into is isn't it its me my of on
    or our ours she should so some than that the their theirs them then there these they this those to too us very was
    wasn't we were what when where which while who whom whose why will with would you your yours"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())

# The words in "red fox", “red fox” or „red fox“.
_QUOTED = re.compile(r'["“„]([^"“”„]*+)["”“]')
# What a phrase is compared by: a character of a script without spaces, a word such as "fox" or "c++", or an emoji.
_PHRASE_UNIT = re.compile(rf"[{UNSPACED}]|{WORD}(?:\+\+|#)?|[\u2600-\u27bf\U0001f000-\U0001faff]")
# One written character, which may take several code points: a voicing mark, or the vowel and final of a syllable.
_WRITTEN_CHARACTER = re.compile(".[\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*")


@dataclass(frozen=True)
class Query:
    """What a query asks for.

    Attributes:
        terms: Its distinct terms, in order.
        identifiers: Those of its terms that name one thing exactly, such as a function or a ticket.
        phrases: The texts that it puts in double quotes.
    """

    terms: tuple[str, ...]
    identifiers: tuple[str, ...]
    phrases: tuple[str, ...]


def terms(text: str) -> list[str]:
    """Return the terms to index for a text, with repeats."""
    return [term for piece in text.split() for term in _piece_terms(piece)]


def parse_query(text: str) -> Query:
    """Read a query. Balanced double quotes are its only syntax, and stop words count only if there is nothing else."""
    found: list[str] = []
    identifiers: set[str] = set()
    searched = with_whole_words(text)
    for token in TOKEN.finditer(searched):
        word = token[0]
        if token["unspaced"]:
            found += _unspaced_query_terms(word)
        elif not _is_stop_word(word):
            found += token_terms(word)
            identifier = identifier_term(word)
            if identifier:
                identifiers.add(identifier)
    if not found:
        found = terms(searched)
    kept = tuple(dict.fromkeys(found))[:MAX_QUERY_TERMS]
    kept_identifiers = tuple(term for term in kept if term in identifiers)
    return Query(kept, kept_identifiers, _quoted_phrases(text))


def has_phrase(text: str, phrase: str) -> bool:
    """Tell whether the phrase's words stand together in the text, whatever their case, accents or punctuation."""
    wanted = [f" {words} " for words in map(_words_only, readings(phrase)) if words]
    held = [f" {words} " for words in map(_words_only, readings(text))]
    return any(words in each for words in wanted for each in held)


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """Return the sorted, non-overlapping spans of the words in the text that match the query."""
    wanted = set(parse_query(query).terms)
    spans: list[tuple[int, int]] = []
    for start, end in _matching_spans(text, wanted):
        if spans:
            last_start, last_end = spans[-1]
            if start <= last_end:
                spans[-1] = (last_start, end)
                continue
        spans.append((start, end))
    return spans


def _piece_terms(piece: str) -> tuple[str, ...]:
    if len(piece) <= _MAX_CACHED_LENGTH:
        return _analyse_cached(piece)
    return _analyse(piece)


def _analyse(piece: str) -> tuple[str, ...]:
    found: list[str] = []
    for token in TOKEN.finditer(piece):
        if token["unspaced"]:
            run = fold(token[0])
            found += list(run)  # so that a query of one character finds it
            found += character_pairs(run)
        else:
            found += token_terms(token[0])
    return tuple(found)


_analyse_cached = lru_cache(maxsize=_CACHED_PIECES)(_analyse)


def _unspaced_query_terms(run: str) -> list[str]:
    folded = fold(run)
    if len(folded) > 1:
        return character_pairs(folded)
    return [folded]


def _is_stop_word(word: str) -> bool:
    if word.isupper() and len(word) == _ACRONYM_LENGTH:
        return False
    return bare(word) in _STOP_WORDS


def _quoted_phrases(text: str) -> tuple[str, ...]:
    phrases = [phrase.strip() for phrase in _QUOTED.findall(text) if _PHRASE_UNIT.search(phrase)]
    return tuple(dict.fromkeys(phrases))


def _words_only(text: str) -> str:
    return " ".join(_PHRASE_UNIT.findall(fold(text)))


def _matching_spans(text: str, wanted: set[str]) -> Iterator[tuple[int, int]]:
    """Yield, in order, the spans that have a wanted term. They may overlap."""
    for piece in re.finditer(r"\S+", text):
        if wanted.isdisjoint(_piece_terms(piece[0])):  # the cache rules most pieces out
            continue
        for token in TOKEN.finditer(text, piece.start(), piece.end()):
            if token["unspaced"]:
                yield from _matching_characters(text, token, wanted)
            elif not wanted.isdisjoint(token_terms(token[0])):
                yield token.span()


def _matching_characters(text: str, run: re.Match[str], wanted: set[str]) -> Iterator[tuple[int, int]]:
    """Yield the spans of the wanted pairs and single characters in a run of a script without spaces."""
    characters = list(_WRITTEN_CHARACTER.finditer(text, run.start(), run.end()))
    for character, following in zip_longest(characters, characters[1:]):
        if following and fold(character[0] + following[0]) in wanted:
            yield character.start(), following.end()
        elif fold(character[0]) in wanted:
            yield character.span()
