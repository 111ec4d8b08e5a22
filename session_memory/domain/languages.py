"""Tells the language of a text from its script and its function words. Whatever is in doubt counts as English.

Stored indexes depend on these rules, so raise `terms.VERSION` with any change.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import pairwise

from session_memory.domain.function_words import (
    ENGLISH_STOP_WORDS,
    function_words,
    spelling,
    unspaced_function_words,
)
from session_memory.domain.scripts import script_language
from session_memory.domain.tokenizer import UNSPACED, WORD

ENGLISH = "en"
# The Latin-script languages that can be told, with the letters that each adds to the alphabet. Of those that fit a
# text equally well, the first is taken.
_ACCENTED_LETTERS = {
    "de": "äöü",
    "es": "áéíñóúü",
    "fr": "àâçèéêëîïôùûœ",
    "pt": "àáâãçéêíóôõú",
    "it": "àèéìòù",
    "nl": "éëï",
    "sv": "äåö",
    "da": "åæø",
    "no": "åæø",
    "fi": "äö",
    "pl": "óąćęłńśźż",
    "cs": "áéíóúýčďěňřšťůž",
    "ro": "âîăşţșț",
    "hu": "áéíóöúüőű",
    "tr": "âçöüğış",
    "id": "",
    "vi": "àáâãèéêìíòóôõùúýăđĩũơư" + "".join(map(chr, range(ord("ạ"), ord("ỹ") + 1))),
}
STEMMED_LATIN = tuple(code for code in _ACCENTED_LETTERS if code != "vi")  # Vietnamese words do not inflect

_SAMPLE_LENGTH = 240  # about forty words: enough to tell, and it bounds the cost of a long text

# The weight of a word when scripts are compared. A function word shows whose grammar a sentence has. Names show
# little, and other languages borrow Latin words far more often than English borrows theirs.
_FUNCTION_WORD_WEIGHT = 3.0
_OTHER_SCRIPT_WEIGHT = 1.5
_LATIN_WEIGHT = 1.0
_NAME_WEIGHT = 0.5
_UNSPACED_CHARACTER_WEIGHT = 0.5  # a name such as 张伟 must not outweigh one English word

# Points for a Latin-script language. No single word is enough, since English quotes and borrows single words.
_TELLING_POINTS = 2
_DOUBTFUL_POINTS = 1
_ACCENT_POINTS = 1  # only a hint, since English has its café
_MIN_POINTS = 3
_POINTS_PER_ENGLISH_WORD = 3  # taken off for each English function word, so that a quoted phrase does not win
_MIN_POINTS_PER_WORD = 0.25  # prose is a third function words; a long list of terms hits a few by chance

_MIN_SENTENCE_WORDS = 3  # a shorter first line may be only the heading of an English text

# Function words elsewhere that are also English words, abbreviations or commands.
_ALSO_ENGLISH = """ad af ai al all alla als also alt am ama ami ante ar are ate att au aura aux av az bade bar bare
    ben bin bis biz ble blir care ce ch chi cho ci co col com come comment con cu cum da dal dan dar dat de del dell
    dem den der des di die dies dig din dir dit doc dog door dos dove du ed eg egy eh el ella em en end er era eras
    ero es est et ett eu ez fare fi fin fora fort fra fu fur ge ha hade ham han hans hat hay he hem ho hoe hon hos hun
    id ie il ill im ind ini inn ins io ja je jest jo kan ke ki kim ko la le les li lo ma mai man mana mange mar mas
    med meg meme men mer met mi mia mig min mine mint mis mit mitt mod mon most mot mu na nada nas nay ne ned nem ni
    nl no non nos nu num nun ny ob od of og ok ole om once op opp os oss ott over pa par pe per plus po pour pri pro
    proc ra re sa sans se sea sedan sem sen ser ses si sig sin sine sit sitt so sob som son sono st sta su sue sur sus
    ta te ti til till tin to todo todos ton tot tu tue uber um un under uni uno ur ut va van var vars ve vi via vid
    vil volt von vs want war wat wen wil ya yo ze"""
_DOUBTFUL = frozenset(_ALSO_ENGLISH.split()) | ENGLISH_STOP_WORDS
# Doubtful alone, but telling in front of a word in lower case: "la facture" against "La Paz".
_ARTICLES = frozenset({"de", "des", "el", "en", "il", "la", "le", "les", "un"})
# They lead into a name in English too: Vasco da Gama, Banco de los Andes.
_NAME_PARTICLES = frozenset({"de", "del", "della", "do", "dos", "da", "di", "du", "la", "las", "le", "los", "van", "y"})

# A run of a script without spaces, or a word with whatever joins it to a path, an option or a call.
_PIECE = re.compile(rf"[{UNSPACED}]+|[-./$@#%]?{WORD}(?:[-./\\:@_='’]++{WORD})*+[(=]?")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_NOT_PROSE = re.compile(r"^-|[\d./\\:@_=($#%]|[a-z][A-Z]")
# `code`, or a block of it.
_CODE_SPAN = re.compile(r"```[^`]*+(?:```|\Z)|`[^`\n]*+`")
# The start of "l'entreprise" or "qu'il".
_ELISION = re.compile(r"(?:[cdjlmns]|qu|dell|all|nell|un)['’](?=[aeiouhyéèêà])")
_ASCII_WORD = re.compile("[a-z]+")
_KANA = re.compile("[\u3041-\u30ff]")


def language_of(text: str) -> str:
    """Return a short code for the language in which a text starts: `ENGLISH` unless it is clearly another.

    A script other than Latin is named by its main language, so Ukrainian is "ru" and Persian is "ar".
    """
    sample = text[:_SAMPLE_LENGTH]
    if _is_plainly_english(sample):
        return ENGLISH
    words = _prose_words(sample)
    return _other_script(words) or _latin_language(words)


def language_of_entry(text: str) -> str:
    """Return the language of an entry whose content is followed by lines of tags and cues, which may be English."""
    language = language_of(text)
    first_line, _, rest = text[:_SAMPLE_LENGTH].partition("\n")
    if language != ENGLISH or not rest:
        return language
    is_short = len(first_line.split()) < _MIN_SENTENCE_WORDS and not unspaced_function_words(first_line)
    if is_short and not ENGLISH_STOP_WORDS.isdisjoint(rest.split()):
        return ENGLISH
    return language_of(first_line)


def _is_plainly_english(sample: str) -> bool:
    """Settle most English texts cheaply: they have no word that could tell of another language."""
    if not sample.isascii():
        return False
    words = _ASCII_WORD.findall(sample.lower())
    return _telling_words().isdisjoint(words) and _ARTICLES.isdisjoint(words)


def _prose_words(sample: str) -> list[str]:
    """Return the words that are not code, numbers or acronyms."""
    without_code = _CODE_SPAN.sub(" ", unicodedata.normalize("NFC", sample))
    words = []
    for piece in _PIECE.findall(without_code):
        is_acronym = len(piece) > 1 and piece.isascii() and piece.isupper()
        if not is_acronym and not _NOT_PROSE.search(piece):
            words.append(piece)
    return words


def _other_script(words: list[str]) -> str | None:
    """Return the language of the main script, if the words in other scripts outweigh the Latin ones."""
    if all(map(str.isascii, words)):
        return None
    latin = 0.0
    others: defaultdict[str, float] = defaultdict(float)
    for position, word in enumerate(words):
        language = script_language(word)
        if language:
            others[language] += _other_script_weight(word, language)
        else:
            latin += _latin_weight(word, is_first=position == 0)
    if sum(others.values()) <= latin:
        return None
    language = max(others, key=others.__getitem__)
    if language == "zh" and _KANA.search("".join(words)):
        return "ja"
    return language


def _other_script_weight(word: str, language: str) -> float:
    if _UNSPACED_CHARACTER.match(word):
        has_grammar = bool(unspaced_function_words(word))
        return len(word) * _UNSPACED_CHARACTER_WEIGHT + has_grammar * _OTHER_SCRIPT_WEIGHT
    if len(word) == 1 and language == "el":  # as likely a symbol, such as λ or π
        return 0.0
    if spelling(word) in function_words(language):
        return _FUNCTION_WORD_WEIGHT
    return _NAME_WEIGHT if word[0].isupper() else _OTHER_SCRIPT_WEIGHT


def _latin_weight(word: str, is_first: bool) -> float:
    if word[0].isupper() and not is_first:
        return _NAME_WEIGHT
    return _FUNCTION_WORD_WEIGHT if word.lower() in ENGLISH_STOP_WORDS else _LATIN_WEIGHT


def _latin_language(words: list[str]) -> str:
    common = _common_words(words)
    telling = (common & _telling_words()) | _articles_of_common_nouns(words)
    candidates = [language for language in _ACCENTED_LETTERS if not telling.isdisjoint(function_words(language))]
    if not candidates:
        return ENGLISH
    accented = {letter for letter in "".join(common) if letter.isalpha() and not letter.isascii()}
    points = {language: _points(language, common, telling, accented) for language in candidates}
    best = max(points, key=points.__getitem__)
    needed = max(_MIN_POINTS, len(common) * _MIN_POINTS_PER_WORD)
    return best if points[best] >= needed else ENGLISH


def _points(language: str, words: set[str], telling: set[str], accented: set[str]) -> int:
    own = words & function_words(language)
    doubtful = own - telling - ENGLISH_STOP_WORDS
    only_english = (words & ENGLISH_STOP_WORDS) - own
    points = len(own & telling) * _TELLING_POINTS + len(doubtful) * _DOUBTFUL_POINTS
    if accented and accented.issubset(_ACCENTED_LETTERS[language]):
        points += _ACCENT_POINTS
    return points - len(only_english) * _POINTS_PER_ENGLISH_WORD


def _common_words(words: list[str]) -> set[str]:
    """Return the spellings of the words that are no part of a name."""
    common = set()
    before_name = False
    for position, word in reversed(list(enumerate(words))):
        if word[0].isupper() and position > 0:
            before_name = True
            continue
        spelled = spelling(word)
        before_name = before_name and word in _NAME_PARTICLES
        if before_name:
            continue
        elision = _ELISION.match(spelled)
        common.add(elision[0][:-1] if elision else spelled)
    return common


def _articles_of_common_nouns(words: list[str]) -> set[str]:
    found = set()
    for word, following in pairwise(words):
        if word.lower() in _ARTICLES and following.islower() and following not in _DOUBTFUL:
            found.add(word.lower())
    return found


@cache
def _telling_words() -> frozenset[str]:
    """Return the function words, of all the Latin-script languages, that an English text would hardly hold."""
    listed = {word for language in _ACCENTED_LETTERS for word in function_words(language)}
    return frozenset(word for word in listed - _DOUBTFUL if len(word) > 1 or not word.isascii())
