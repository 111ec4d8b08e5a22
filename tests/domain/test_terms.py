import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory.domain.languages import STEMMED_LATIN
from session_memory.domain.terms import (
    NOT_ENGLISH,
    has_phrase,
    indexed_terms,
    language_term,
    matches,
    parse_query,
    terms,
)


def shared_terms(text, query):
    """The query's terms that the text holds, in any form."""
    held = set(indexed_terms(text))
    parsed = parse_query(query, STEMMED_LATIN)
    return [term for term in parsed.terms if held & {term, *parsed.forms.get(term, ())}]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Zoë’s Straße in Łódź", "zoe strasse lodz"),
        ("the children went", "child go"),
        ("getHTTPResponseCode", "http responses"),
        ("see api/v2/orders.py:42", "orders.py"),
        ("src/__init__.py", "__init__.py"),
        ("at 10.0.0.1:8080", "10.0.0.1"),
        ("commit 9fceb02d0ae598e9", "9fceb02"),
        ("_word_ **bold** 🚀", "word bold 🚀"),
        ("数据库迁移 회의록", "迁移 库 회의"),
        ("z" * 300, "z" * 300),
    ],
)
def test_text_holds_every_term_of_its_query(text, query):
    wanted = set(parse_query(query).terms)
    assert wanted
    assert wanted <= set(terms(text))


def test_languages_and_scripts_stay_distinct():
    assert terms("C C++ C# .NET किताब が") == ["c", "c++", "c#", ".net", "किताब", "が"]


def test_only_exact_names_are_identifiers():
    names = "ERR_CONN_RESET getUser JIRA-412 #412 3.2.1 --dry-run C++ a@b.org"
    assert parse_query(names).identifiers == tuple(names.lower().split())
    assert parse_query("self-care 2023 3rd 10:30 2026-03-15 e.g. U.S. PRs").identifiers == ()


def test_stop_words_are_dropped_unless_nothing_else_remains():
    assert parse_query("what is the plan").terms == ("plan",)
    assert parse_query("the who").terms == ("the", "who")


def test_phrases_need_balanced_quotes_and_whole_words():
    assert parse_query('“red fox” and "open').phrases == ("red fox",)
    assert has_phrase("A Réd,  fox", "red fox")
    assert not has_phrase("bored fox", "red fox")


def test_matches_are_spans_of_the_original_text():
    assert matches("Zoë ran 数据库", "zoe running 据库") == [(0, 3), (4, 7), (9, 11)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Купили новый сервер", "нового"),
        ("Купили новый сервер", "новыи"),
        ("Удалил файл", "файлы"),
        ("Обновили сайт", "сайтов"),
        ("Настроил сервер", "настроить"),
        ("Счёт оплачен", "счета"),
        ("Ο λογαριασμός πληρώθηκε", "λογαριασμοι"),
        ("قرأت الكتاب", "كتاب"),
        ("किताबें मेज़ पर हैं", "किताब"),
        ("Die Rechnung ist bezahlt.", "Rechnungen"),
        ("Die Kunden-Rechnung ist bezahlt.", "Rechnungen"),
        ("Das Haus ist verkauft.", "Häuser"),
        ("Das Haus ist verkauft.", "hauser"),
        ("L'entreprise a payé les factures.", "entreprises"),
        ("Nous avons validé les factures.", "validees"),
        ("A migração não foi concluída.", "migracoes"),
        ("La migración de los datos terminó.", "migraciones"),
        ("Abbiamo pagato la fattura della luce.", "fatture"),
        ("De rekening is nog niet betaald.", "rekeningen"),
        ("Fakturan är inte betald på flera veckor.", "veckorna"),
        ("Faktura nie jest jeszcze zapłacona.", "faktury"),
    ],
)
def test_a_word_finds_its_other_forms(text, query):
    assert shared_terms(text, query)
    assert len(matches(text, query)) == 1


def test_english_text_gets_no_markers_or_foreign_stems():
    assert indexed_terms("The bills were paid") == ["the", "bill", "were", "pay"]


def test_only_the_index_gets_markers_and_foreign_stems():
    text = "Die Rechnung ist bezahlt."
    plain = ["die", "rechnung", "ist", "bezahlt"]
    assert terms(text) == plain
    assert indexed_terms(text) == [*plain, NOT_ENGLISH, language_term("de"), "de:rechnung", "de:bezahlt"]
    assert indexed_terms("Новые книги") == ["нов", "книг", NOT_ENGLISH]


@pytest.mark.parametrize("marker", [NOT_ENGLISH, language_term("de")])
def test_no_query_can_ask_for_a_marker(marker):
    assert marker not in parse_query(marker).terms


def test_forms_are_given_for_words_in_the_languages_named():
    assert parse_query("Rechnungen getUser 42", ["de", "ru"]).forms == {"rechnungen": ("de:rechnung",)}
    assert parse_query("Rechnungen").forms == {}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Wann war die Wahl?", ("wahl",)),
        ("did the son die in the war", ("son", "die", "war")),
        ("Vilket år är det?", ("ar",)),
        ("¿Cuál es el estado?", ("estado",)),
        ("Какой у нас план?", ("план",)),
        ("что это", ("что", "эт")),
        ("目的是什么", ("目的",)),
        ("什么", ("什", "么", "什么")),
    ],
)
def test_a_query_drops_the_stop_words_of_its_own_language(query, wanted):
    assert parse_query(query).terms == wanted


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Мы решили, что это не для нас, и какой сервер был у них", "Какой у нас был кот и что это для него?"),
        ("我们不知道这是什么，因为他的服务器没有日志", "为什么我们没有猫，这是什么天气？"),
        ("これはサーバーの設定です", "これは誰の猫ですか"),
        ("Die Rechnung ist nicht bezahlt.", "Warum ist die Katze nicht hier?"),
    ],
)
def test_unrelated_texts_share_no_function_word(text, query):
    assert shared_terms(text, query) == []


def test_matches_mark_other_forms_only_in_a_text_of_that_language():
    assert matches("Die Rechnung ist bezahlt.", "Rechnungen") == [(4, 12)]
    assert matches("The Rechnung is paid.", "Rechnungen") == []


@given(st.text(), st.sampled_from(["", "Das ist nicht ", "Это не "]))
def test_terms_of_any_text_can_be_stored_between_spaces(text, start):
    found = indexed_terms(start + text)
    assert " ".join(found).split() == found
    query = parse_query(start + text, STEMMED_LATIN)
    assert set(query.forms) <= set(query.terms)
