"""The Snowball stemmers of languages other than English.

Stored indexes hold what these rules give, so raise `terms.VERSION` with any change, or if a new PyStemmer stems
differently.
"""

import re

from Stemmer import Stemmer

from session_memory.domain.function_words import spelling
from session_memory.domain.scripts import script_language
from session_memory.domain.word_forms import MAX_STEMMED_LENGTH, fold

_STEMMED_SCRIPTS = frozenset({"ar", "el", "hi", "hy", "ru", "ta"})

# Folding strips the marks by which a stemmer knows some endings, as in "новый" and "migrações". These put them back.
_MARKED_ENDINGS = {
    # Inside a word too, or "файл" would pass for a verb. The verbs that it must spare are like "настроил".
    "ru": [(re.compile("(?<=[аеиуыэюя])и|(?<=о)и(?=$|ся$)"), "й")],
    "pt": [(re.compile("c(?:ao|oes)$"), "ção")],  # as the singular, which Snowball keeps apart in short words
    "fr": [(re.compile("ee(?=s?$)"), "ée")],
}


def script_stem(word: str) -> str:
    """Return the stem of a folded word by its script. A Latin word, or one of a script with no stemmer, stays."""
    language = script_language(word)
    if language in _STEMMED_SCRIPTS and len(word) <= MAX_STEMMED_LENGTH:
        return _stem(_with_marked_ending(word, language), language)
    return word


def latin_stems(word: str, language: str) -> list[str]:
    """Return the folded stems of a word in a Latin-script language.

    Accents can change a stem, and people type with and without them. So a word may have two: one for each spelling.
    """
    spellings = dict.fromkeys([spelling(word), _with_marked_ending(fold(word), language)])
    return list(dict.fromkeys(_stem(each, language) for each in spellings))


def _with_marked_ending(word: str, language: str) -> str:
    for plain, marked in _MARKED_ENDINGS.get(language, ()):
        word = plain.sub(marked, word)
    return word


def _stem(word: str, language: str) -> str:
    stemmer = Stemmer(language, 0)  # threads cannot share one, and without its cache it costs a microsecond to make
    return fold(stemmer.stemWord(word) or word)
