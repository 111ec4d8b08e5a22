"""Tells the script of a word, and names it by the main language that is written in it."""

import unicodedata
from functools import lru_cache

UNLISTED = "und"  # "undetermined" in ISO 639

# By the first word of a letter's Unicode name.
_LANGUAGE_BY_SCRIPT = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "TAMIL": "ta",
    "THAI": "th",
}
# Modifier letters, such as the Hawaiian okina, stand among Latin ones.
_LATIN_SCRIPTS = frozenset({"LATIN", "MODIFIER"})
_CACHED_LETTERS = 8_192  # the Chinese characters in common use fit


def script_language(word: str) -> str | None:
    """Return the language of a word's script, such as "ru" for Cyrillic. None if it starts or ends in Latin."""
    if word.isascii() or not _letter_language(word[-1]):
        return None
    return _letter_language(word[0])


@lru_cache(maxsize=_CACHED_LETTERS)
def _letter_language(letter: str) -> str | None:
    plain = unicodedata.normalize("NFKD", letter)[0]  # bold and full-width letters are Latin too
    script = unicodedata.name(plain, "").partition(" ")[0]
    if plain.isascii() or script in _LATIN_SCRIPTS:
        return None
    return _LANGUAGE_BY_SCRIPT.get(script, UNLISTED)
