import pytest

from session_memory.domain.terms import has_phrase, matches, parse_query, terms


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
