"""Text as search terms. Entries and queries pass through the same rules, so they meet on the same terms."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest

from session_memory.domain.exact import readings
from session_memory.domain.function_words import (
    ENGLISH_STOP_WORDS,
    function_words,
    spelling,
    unspaced_function_words,
)
from session_memory.domain.invisible import with_whole_words
from session_memory.domain.languages import ENGLISH, STEMMED_LATIN, language_of, language_of_entry
from session_memory.domain.scripts import script_language
from session_memory.domain.stemmers import latin_stems
from session_memory.domain.tokenizer import (
    TOKEN,
    UNSPACED,
    WORD,
    character_pairs,
    identifier_term,
    plain_words,
    token_terms,
)
from session_memory.domain.word_forms import MAX_STEMMED_LENGTH, bare, fold

VERSION = 3  # Raise it whenever `indexed_terms` changes, so that older indexes are rebuilt.
MAX_QUERY_TERMS = 256  # each term is looked up in the index, so this bounds the work of a very long query
# Marks the entries that are not in English. No token holds an angle bracket, so no query can ask for a marker.
NOT_ENGLISH = "<not-english>"

# A piece is what stands between white space. Most pieces recur, so their terms are cached. Long ones seldom do, and
# would make the cache's size unbounded.
_CACHED_PIECES = 65_536
_MAX_CACHED_LENGTH = 40
_CACHED_TOKENS = 4_096  # a new entry's words are analysed twice: to index it, and to look for similar ones

_ACRONYM_LENGTH = 2  # in capitals, a word this long is no stop word: US and IT are not "us" and "it"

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
        forms: For a term, the stems of its word in other languages. An entry that holds one of them holds the term.
    """

    terms: tuple[str, ...]
    identifiers: tuple[str, ...]
    phrases: tuple[str, ...]
    forms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def terms(text: str) -> list[str]:
    """Return the terms of a text, with repeats. A word has the same terms in whatever language it stands."""
    return [term for piece in text.split() for term in _piece_terms(piece)]


def indexed_terms(text: str) -> list[str]:
    """Return the terms to index for an entry: its `terms` and, if it is not English, its markers and stems.

    The stems of a Latin-script language have a namespace, as in "de:rechnung", so they never meet English words.
    """
    found = terms(text)
    language = language_of_entry(text)
    if language != ENGLISH:
        found.append(NOT_ENGLISH)
    if language in STEMMED_LATIN:
        found.append(language_term(language))
        for piece in text.split():
            found += _piece_forms(piece, language)
    return found


def language_term(language: str) -> str:
    """Return the marker of the entries in one of the `STEMMED_LATIN` languages."""
    return f"<{language}>"


def parse_query(text: str, languages: Iterable[str] = ()) -> Query:
    """Read a query. Balanced double quotes are its only syntax, and stop words count only if there is nothing else.

    `languages` names the Latin-script languages in which to give the `forms` of its words.
    """
    found: list[str] = []
    identifiers: set[str] = set()
    words: list[str] = []
    searched = with_whole_words(text)
    own_language = language_of(searched)
    for token in TOKEN.finditer(searched):
        word = token[0]
        if token["unspaced"]:
            found += _unspaced_query_terms(word)
        elif not _is_stop_word(word, own_language):
            found += _word_terms(word)
            identifier = _identifier_cached(word) if len(word) <= _MAX_CACHED_LENGTH else identifier_term(word)
            if identifier:
                identifiers.add(identifier)
            else:
                words.append(word)
    if not found:
        found = terms(searched)
    kept = tuple(dict.fromkeys(found))[:MAX_QUERY_TERMS]
    kept_identifiers = tuple(term for term in kept if term in identifiers)
    return Query(kept, kept_identifiers, _quoted_phrases(text), _query_forms(words, kept, languages))


def has_phrase(text: str, phrase: str) -> bool:
    """Tell whether the phrase's words stand together in the text, whatever their case, accents or punctuation."""
    wanted = [f" {words} " for words in map(_words_only, readings(phrase)) if words]
    held = [f" {words} " for words in map(_words_only, readings(text))]
    return any(words in each for words in wanted for each in held)


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """Return the sorted, non-overlapping spans of the words in the text that match the query."""
    language = language_of_entry(text)
    parsed = parse_query(query, [language])
    wanted = set(parsed.terms).union(*parsed.forms.values())
    spans: list[tuple[int, int]] = []
    for start, end in _matching_spans(text, wanted, language):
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
            found += _word_terms(token[0])
    return tuple(found)


_analyse_cached = lru_cache(maxsize=_CACHED_PIECES)(_analyse)


def _word_terms(token: str) -> list[str]:
    return _token_terms_cached(token) if len(token) <= _MAX_CACHED_LENGTH else token_terms(token)


_token_terms_cached = lru_cache(maxsize=_CACHED_TOKENS)(token_terms)
_identifier_cached = lru_cache(maxsize=_CACHED_TOKENS)(identifier_term)


def _piece_forms(piece: str, language: str) -> tuple[str, ...]:
    if language not in STEMMED_LATIN:
        return ()
    if len(piece) <= _MAX_CACHED_LENGTH:
        return _forms_cached(piece, language)
    return _forms(piece, language)


def _forms(piece: str, language: str) -> tuple[str, ...]:
    """Return the stems, each in the language's namespace, of the Latin words that are not its function words."""
    found = []
    for word in plain_words(piece):
        for part in re.split("['’]", word):  # "l'entreprise" is a form of "entreprise"
            if len(part) > 1 and not script_language(part) and spelling(part) not in function_words(language):
                found += [f"{language}:{stem}" for stem in latin_stems(part, language)]
    return tuple(found)


_forms_cached = lru_cache(maxsize=_CACHED_PIECES)(_forms)


def _query_forms(tokens: list[str], kept: tuple[str, ...], languages: Iterable[str]) -> dict[str, tuple[str, ...]]:
    stemmed = [language for language in languages if language in STEMMED_LATIN]
    if not stemmed:
        return {}
    words = dict.fromkeys(word for token in tokens for word in plain_words(token))
    forms: dict[str, tuple[str, ...]] = {}
    for word in list(words)[:MAX_QUERY_TERMS]:
        term = token_terms(word)[0]
        stems = [stem for language in stemmed for stem in _piece_forms(word, language)]
        if stems and term in kept:
            forms[term] = tuple(dict.fromkeys([*forms.get(term, ()), *stems]))
    return forms


def _unspaced_query_terms(run: str) -> list[str]:
    """Return the pairs of a run, less those made of function words alone. A lone character stands for itself."""
    folded = fold(run)
    grammar = {position for word in unspaced_function_words(folded) for position in word}
    if len(folded) == 1:
        return [] if grammar else [folded]
    pairs = character_pairs(folded)
    return [pair for start, pair in enumerate(pairs) if not {start, start + 1} <= grammar]


def _is_stop_word(word: str, query_language: str) -> bool:
    return len(word) <= MAX_STEMMED_LENGTH and _is_short_stop_word(word, query_language)


@lru_cache(maxsize=_CACHED_TOKENS)
def _is_short_stop_word(word: str, query_language: str) -> bool:
    if word.isupper() and len(word) == _ACRONYM_LENGTH:
        return False
    if bare(word) in ENGLISH_STOP_WORDS:
        return True
    language = script_language(word) or query_language
    return language != ENGLISH and spelling(word) in function_words(language)


def _quoted_phrases(text: str) -> tuple[str, ...]:
    phrases = [phrase.strip() for phrase in _QUOTED.findall(text) if _PHRASE_UNIT.search(phrase)]
    return tuple(dict.fromkeys(phrases))


def _words_only(text: str) -> str:
    return " ".join(_PHRASE_UNIT.findall(fold(text)))


def _matching_spans(text: str, wanted: set[str], language: str) -> Iterator[tuple[int, int]]:
    """Yield, in order, the spans that have a wanted term. They may overlap."""
    for piece in re.finditer(r"\S+", text):
        held = _piece_terms(piece[0]) + _piece_forms(piece[0], language)
        if wanted.isdisjoint(held):  # the cache rules most pieces out
            continue
        for token in TOKEN.finditer(text, piece.start(), piece.end()):
            if token["unspaced"]:
                yield from _matching_characters(text, token, wanted)
            elif not wanted.isdisjoint([*token_terms(token[0]), *_piece_forms(token[0], language)]):
                yield token.span()


def _matching_characters(text: str, run: re.Match[str], wanted: set[str]) -> Iterator[tuple[int, int]]:
    """Yield the spans of the wanted pairs and single characters in a run of a script without spaces."""
    characters = list(_WRITTEN_CHARACTER.finditer(text, run.start(), run.end()))
    for character, following in zip_longest(characters, characters[1:]):
        if following and fold(character[0] + following[0]) in wanted:
            yield character.start(), following.end()
        elif fold(character[0]) in wanted:
            yield character.span()
