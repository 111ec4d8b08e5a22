"""Text that the English model cannot read is searched by its words, in their other forms too."""

import pytest

from tests.support import contents

JOURNAL = {
    "в какой день релиз?": "Релизы выходят по вторникам.",
    "резервная копия": "Резервные копии базы делаются каждую ночь.",
    "数据库什么时候备份": "数据库每天凌晨备份。",
    "Rechnungen": "Die Rechnung wird am Ende des Monats verschickt.",
    "¿cuándo se pagan los impuestos?": "El impuesto se paga en marzo con la tarjeta de la empresa.",
    "pet operation": "The veterinarian said that the dog needs surgery.",
}


@pytest.fixture
def journal(model, memory):
    memory.record_many([{"category": "Context", "content": text} for text in JOURNAL.values()])
    return memory


def test_each_language_is_found_beside_the_others(journal):
    assert {query: journal.query(query)[0].event.content for query in JOURNAL} == JOURNAL


def test_an_unrelated_question_finds_nothing_just_for_its_language(journal):
    for query in ("Какая погода на Юпитере?", "火山是怎样形成的", "Wie hoch ist der höchste Berg auf dem Mars?"):
        hits = journal.query(query)
        assert (hits, hits.weak) == ([], True)


def test_similar_goes_by_words_where_the_model_cannot_read(journal):
    assert journal.similar(journal.record("Context", "Обед подают в полдень.")) == []
    changed = journal.record("Context", "Релизы выходят по четвергам.")
    assert contents(journal.similar(changed)) == ["Релизы выходят по вторникам."]
