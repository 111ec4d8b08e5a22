"""Brings the spellings and forms of one word together, so that "Zoë's" finds "zoe" and "ran" finds "running".

Stored indexes hold what these rules give, so raise `terms.VERSION` with any change.
"""

import re
import unicodedata
from functools import lru_cache

from whoosh.lang import porter2

# For a character class: the soft hyphen, Latin accents, Hebrew and Arabic vowel marks, and zero-width joiners.
ACCENTS = "\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u200c\u200d"
_ACCENT = re.compile(f"[{ACCENTS}]")
# Letters that Unicode does not take apart into a letter and an accent, and signs that have two spellings.
_PLAIN_CHARACTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'", "\\": "/"}
)
# The end of "Ana's" or "we'll".
_CONTRACTION = re.compile(r"'(?:s|d|m|ll|re|ve)$")

# Normalising sorts each run of combining marks in quadratic time, so it is given this many characters at once.
_DECOMPOSED_AT_ONCE = 200
_COMPOSED_AT_ONCE = 2_000
_CACHED_STEMS = 8_192  # the stemmer is slow, and every record and query repeats the common words
MAX_STEMMED_LENGTH = 40  # a longer run of letters is hardly a word

# Forms that are as often another word (left, bit, rose, ground, lay) are not listed.
_IRREGULAR = """become:became begin:began,begun blow:blew,blown break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came deal:dealt dig:dug do:did,done,does draw:drew,drawn
    drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found
    fly:flew,flown foot:feet forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given
    go:went,gone,goes grow:grew,grown hang:hung have:had,has hear:heard hide:hid,hidden hold:held index:indices
    keep:kept knife:knives know:knew,known lead:led learn:learnt lend:lent lose:lost make:made man:men mean:meant
    meet:met mouse:mice overwrite:overwrote,overwritten pay:paid person:people rebuild:rebuilt ride:rode,ridden
    rewrite:rewrote,rewritten run:ran say:said see:saw,seen seek:sought sell:sold send:sent shelf:shelves shoot:shot
    show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen
    swim:swam,swum take:took,taken teach:taught tell:told think:thought throw:threw,thrown tooth:teeth
    understand:understood wake:woke,woken wear:wore,worn wife:wives win:won woman:women write:wrote,written"""


def _base_forms() -> dict[str, str]:
    bases = {}
    for entry in _IRREGULAR.split():
        base, forms = entry.split(":")
        for form in forms.split(","):
            bases[form] = base
    return bases


_BASE_FORMS = _base_forms()


def fold(text: str) -> str:
    """Return the text in lower case, without accents or ligatures, and with slashes for backslashes."""
    if text.isascii():
        return text.lower().replace("\\", "/")
    decomposed = "".join(unicodedata.normalize("NFKD", part) for part in _stretches(text, _DECOMPOSED_AT_ONCE))
    unaccented = _ACCENT.sub("", decomposed.casefold())
    plain = unaccented.translate(_PLAIN_CHARACTERS)
    return "".join(unicodedata.normalize("NFC", part) for part in _stretches(plain, _COMPOSED_AT_ONCE))


def bare(word: str) -> str:
    """Return the word folded, and without an ending such as 's or 'll."""
    return _CONTRACTION.sub("", fold(word))


def stem(word: str) -> str:
    """Return the stem of a folded English word, such as "run" for "running" or "ran". Other words stay as they are."""
    base = _BASE_FORMS.get(word, word)
    if base.isascii() and base.isalpha() and len(base) <= MAX_STEMMED_LENGTH:
        return _english_stem(base)
    return base


@lru_cache(maxsize=_CACHED_STEMS)
def _english_stem(word: str) -> str:
    return str(porter2.stem(word))


def _stretches(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]
