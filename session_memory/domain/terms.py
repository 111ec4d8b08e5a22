"""Text as search terms. Entries and queries pass through the same rules, so they meet on the same terms."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from itertools import pairwise

from whoosh.lang.porter2 import stem

VERSION = 2  # Raise it whenever `terms` changes, so that older indexes are rebuilt.
MAX_TERM_LENGTH = 100
MAX_QUERY_TERMS = 256

# Thai, Lao, Myanmar, Khmer, Hangul, kana and Han: scripts in which spaces do not delimit words.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17d3\u3005-\u3007\u3041-\u309a\u309d-\u309f\u30a1-\u30fa"
    "\u30fc-\u30ff\u3131-\u318e\u3400-\u9fff\uac00-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U000323af"
)
_ACCENTS = "\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u200c\u200d"
# \w leaves out combining marks, and would cut Indic words at each vowel.
_WORD = rf"[^\W_{_UNSPACED}](?:[^\W_{_UNSPACED}]++|[{_ACCENTS}\u0900-\u0963\u0966-\u0dff])*+"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)|(?P<emoji>[\U0001f1e6-\U0001f1ff]{{2}}"
    r"|[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b55\U0001f000-\U0001f3fa\U0001f400-\U0001faff])"
    rf"|(?:(?<![\w-])--|#(?=\d)|(?<![\w.])\.(?=(?i:net)\b))?{_WORD}"
    rf"(?:(?:[-./\\:@'’_#]|[./]?_{{1,2}}\.?|::|://|/\.){_WORD})*+(?:\+\+(?![a-zA-Z])|(?<=\b[cfCF])#)?"
)
_PART = re.compile(rf"#\d++|(?<![^\W_])(?:[cCgG]\+\+|[cfCF]#)|^\.(?i:net)\b|{_WORD}(?:['’]{_WORD})*+")
_HUMP = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}")
_ORDINARY = re.compile(
    r"(?:[^\W\d_]+[-'])+[^\W\d_]+|[a-z]+/[a-z]+|[a-z](?:\.[a-z])+|ph\.d|\d+(?:-[a-z]+)+|(?:mid|pre|post)-\d+s?"
    r"|\d+(?:[.:]\d+)?[a-z]{0,4}|\d+(?:[-/:]\d+)+(?:[ap]m)?|\d{4}-\d\d-\d\dt[\d:.z-]+|\d\d?\.\d\d?\.\d{4}"
)
_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$")
_ACCENT = re.compile(f"[{_ACCENTS}]")
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'", "\\": "/"}
)
_QUOTED = re.compile(r'["“„]([^"“”„]*+)["”“]')
_PHRASE_UNIT = re.compile(rf"[{_UNSPACED}]|{_WORD}(?:\+\+|#)?|[\u2600-\u27bf\U0001f000-\U0001faff]")

_STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a about am an and any are aren't as at be been being but by can can't could did didn't do does doesn't doing
        don't for from had has have having he her hers him his how i if in into is isn't it its me my of on or our ours
        she should so some than that the their theirs them then there these they this those to too us very was wasn't
        we were what when where which while who whom whose why will with would you your yours""",
    )
)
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
_BASE = {form: base for base, forms in re.findall(r"(\w+):(\S+)", _IRREGULAR) for form in forms.split(",")}


@dataclass(frozen=True)
class Query:
    """What a query asks for. `identifiers` are those of its `terms` that name one thing exactly."""

    terms: tuple[str, ...]
    identifiers: tuple[str, ...]
    phrases: tuple[str, ...]


def terms(text: str) -> list[str]:
    """Return the terms to index for a text, with repeats."""
    return [term for piece in text.split() for term in _piece_terms(piece)]


def parse_query(text: str) -> Query:
    """Read a query. Balanced double quotes are its only syntax."""
    telling: list[str] = []
    identifiers: set[str] = set()
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token["unspaced"]:
            telling += _bigrams(_fold(word)) or [_fold(word)]
        elif (word.isupper() and len(word) == 2) or _bare(word) not in _STOP_WORDS:  # US and IT are not us and it
            telling += _token_terms(word)
            if identifier := _identifier(word):
                identifiers.add(identifier)
    kept = tuple(dict.fromkeys(telling or terms(text)))[:MAX_QUERY_TERMS]
    phrases = dict.fromkeys(phrase.strip() for phrase in _QUOTED.findall(text) if _PHRASE_UNIT.search(phrase))
    return Query(kept, tuple(term for term in kept if term in identifiers), tuple(phrases))


def has_phrase(text: str, phrase: str) -> bool:
    """Tell whether the phrase's words stand together in the text, whatever their case, accents or punctuation."""
    wanted, held = (" ".join(_PHRASE_UNIT.findall(_fold(each))) for each in (phrase, text))
    return bool(wanted) and f" {wanted} " in f" {held} "


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """Return the sorted, non-overlapping spans of the words in the text that match the query."""
    wanted = set(parse_query(query).terms)
    spans: list[tuple[int, int]] = []
    for piece in re.finditer(r"\S+", text):
        if wanted.isdisjoint(_piece_terms(piece[0])):
            continue
        for token in _TOKEN.finditer(text, *piece.span()):
            for start, end in _matching_spans(token, wanted):
                if spans and start <= spans[-1][1]:
                    start = spans.pop()[0]
                spans.append((start, end))
    return spans


def _matching_spans(token: re.Match[str], wanted: set[str]) -> Iterator[tuple[int, int]]:
    if token["unspaced"]:
        # A written character may take several code points: a voicing mark, or the vowel and final of a syllable.
        cells = list(re.finditer(".[\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*", token[0]))
        for cell, following in zip(cells, [*cells[1:], None], strict=True):
            if following and _fold(cell[0] + following[0]) in wanted:
                yield token.start() + cell.start(), token.start() + following.end()
            elif _fold(cell[0]) in wanted:
                yield token.start() + cell.start(), token.start() + cell.end()
    elif not wanted.isdisjoint(_token_terms(token[0])):
        yield token.span()


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower().replace("\\", "/")
    # Normalising sorts each run of combining marks in quadratic time, so it is given short stretches.
    apart = "".join(unicodedata.normalize("NFKD", text[at : at + 200]) for at in range(0, len(text), 200))
    plain = _ACCENT.sub("", apart.casefold()).translate(_LETTERS)
    return "".join(unicodedata.normalize("NFC", run) for run in re.findall(r"(?s).{1,2000}", plain))


def _bare(word: str) -> str:
    return _CLITIC.sub("", _fold(word))


def _bigrams(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def _bounded(term: str) -> str:
    term = "".join(term.split())  # a few ligatures expand to several words
    return term if len(term) <= MAX_TERM_LENGTH else f"{term[:60]}~{sha256(term.encode()).hexdigest()[:16]}"


def _stem(word: str) -> str:
    word = _BASE.get(word, word)
    return str(stem(word)) if word.isascii() and word.isalpha() and len(word) <= 40 else word


def _humps(word: str) -> list[str]:
    """Split getHTTPCode or utf8 into its parts; a plain word or a hash has none."""
    humps = _HUMP.findall(word) if word.isascii() and word.isalnum() and not _HASH.fullmatch(word.lower()) else []
    return humps if len(humps) > 1 else []


def _identifier(token: str) -> str | None:
    whole = _bare(token)
    exact: object
    if _PART.fullmatch(token) and whole[:1].isalnum() and whole[-1].isalnum():
        camel = sum(hump.isalpha() for hump in _humps(token)) > 1 and not whole[0].isdigit()
        exact = camel or _HASH.fullmatch(whole) or re.fullmatch(r"[a-z]+\d{3,}|(?=.*\d)(?=.*[a-z])\w{12,}", whole)
    else:
        exact = any(map(str.isalnum, whole)) and not _ORDINARY.fullmatch(whole)
    return _bounded(whole) if exact else None


def _token_terms(token: str) -> list[str]:
    whole = _bare(token)
    parts = _PART.findall(token)
    found = [] if parts == [token] else [whole]
    for part in parts:
        word, humps = _bare(part), _humps(part)
        found.append(_stem(word[:-1] if re.fullmatch(r"[A-Z]{2,}s", part) else word))  # PRs
        if humps or _identifier(part):
            found += [word, *(_stem(hump.lower()) for hump in humps)]
        if _HASH.fullmatch(word):
            found.append(word[:7])
    if len(parts) > 1:
        # People name a file by the end of its path, and a host, function or ticket without what surrounds it.
        found += [whole[slash.end() :] for slash in list(re.finditer("/+", whole))[-4:] if "/" in whole[slash.end() :]]
        for separators in ("[/@]", "[/@:#]", "[/@:#.]"):
            found += [piece.lstrip("_.") for piece in re.split(separators, whole) if re.search(r"\w[-_.:]\w", piece)]
        if place := re.fullmatch(r"(.+?)(?::\d+){1,2}", whole[-MAX_TERM_LENGTH:]):  # api/orders.py:42
            found.append(place[1])
        if unprefixed := re.fullmatch(r"(?:--|v(?=\d+\.\d))(.+)", whole):  # --dry-run, v3.2.1
            found.append(unprefixed[1])
    return [_bounded(term) for term in dict.fromkeys(found or [whole]) if term]


def _analyse(piece: str) -> tuple[str, ...]:
    found: list[str] = []
    for token in _TOKEN.finditer(piece):
        if token["unspaced"]:
            run = _fold(token[0])
            found += [*run, *_bigrams(run)]
        else:
            found += _token_terms(token[0])
    return tuple(found)


_remembered = lru_cache(maxsize=65_536)(_analyse)


def _piece_terms(piece: str) -> tuple[str, ...]:
    # Long pieces seldom repeat, and would make the cache's size unbounded.
    return _remembered(piece) if len(piece) <= 40 else _analyse(piece)
