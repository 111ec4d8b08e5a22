"""Exact search and quoted phrases meet a text as a reader sees it."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory.domain.exact import ExactText
from session_memory.domain.invisible import with_whole_words
from tests.support import contents

SPACES = ["\u00a0", "\u202f", "\u2009", "\u2007", "\u3000", "\u2028", "\t", "  ", "\n", " \n  ", "\u200b", " \u200b "]
INSIDE_A_WORD = ["\u00ad", "\u00ad\n", "\u200b", "\u200c", "\u200d", "\u200e", "\u2060", "\ufeff"]
SPELLINGS = [
    *[("rye flour", f"rye{space}flour") for space in SPACES],
    *[("warehouse", f"ware{unseen}house") for unseen in INSIDE_A_WORD],
    *[(text, unicodedata.normalize("NFD", text)) for text in ("Crème brûlée", "회의록", "データ", "Việt")],
    ("STRASSE", "Straße"),
    ("dry-run", "dry\u2011run"),
    ("数据库迁移", "数据\n库迁移"),
    ("회의 기록", "회의\n기록"),
    ("tea ❤", "tea ❤\ufe0f"),
]


@pytest.mark.parametrize(("plain", "pasted"), SPELLINGS, ids=ascii)
def test_either_spelling_finds_both_exactly_and_as_a_phrase(memory, plain, pasted):
    texts = {f"One {plain} here", f"Two {pasted} here"}
    memory.record_many([{"category": "Context", "content": text} for text in [*texts, "Flour and rye at the house"]])
    for query in (plain, pasted):
        assert set(contents(memory.query(query, mode="exact"))) == texts
        assert set(contents(memory.query(f'"{query}"'))) == texts


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("rye flour", "ryeflour"),
        ("rye\nflour", "ryeflour"),
        ("rye\u00a0flour", "ryeflour"),
        ("ryeflour", "rye flour"),
        ("ware\u00adhouse", "ware house"),
        ("ware\u00adhouse", "ware-house"),
        ("rye, flour", "rye flour"),
        ("café", "cafe"),
        ("cafe\u0301", "cafe"),
        ("cafe", "café"),
        ("10²", "102"),
        ("a/b", "a\\b"),
        ("数据 库", "数据库"),
        ("plain", "\u200b"),
    ],
    ids=ascii,
)
def test_exact_search_keeps_apart_what_looks_different(text, query):
    assert not ExactText(query).is_in(text)


@pytest.mark.parametrize("query", ['"C:\\new"', "\\", 'ew" n', "\u200b", "?!"], ids=ascii)
def test_exact_search_finds_signs_and_a_lone_invisible_character(memory, query):
    memory.record("Context", 'Is "C:\\new" no\u200bw empty?!')
    memory.record("Context", "Lunch is at noon.")
    assert len(memory.query(query, mode="exact")) == 1


@pytest.mark.parametrize("before", range(497, 502))
def test_an_accent_stays_with_its_letter_anywhere_in_a_long_text(before):
    assert ExactText("é").is_in("x" * before + "e\u0301")


tricky = st.text('aEé"\\n -\n\u00a0\u00ad\u200b\u2011数据ßǰ', max_size=12)


@given(tricky, tricky, tricky)
def test_a_substring_is_found_and_never_ruled_out_by_the_quick_look(before, middle, after):
    query = ExactText(f"a{middle}E")
    text = f"{before}a{middle}E{after}"
    assert query.is_in(text)
    assert query.may_be_in(json.dumps([text], ensure_ascii=False))


def test_only_a_word_that_is_cut_is_added_whole():
    assert with_whole_words("a ware\u200bhouse.") == "a ware\u200bhouse. warehouse."
    for text in ("\ufeffStart", "\u200e(aside)\u200e.", "ware\u00adhouse", "Zoë ❤\ufe0f", "می\u200cروم"):
        assert with_whole_words(text) == text
