import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory.domain.languages import ENGLISH, STEMMED_LATIN, language_of, language_of_entry

SENTENCES = {
    "de": "Die Rechnung ist bezahlt.",
    "es": "¿Dónde están las facturas del cliente?",
    "fr": "L'entreprise a payé les factures.",
    "pt": "A migração não foi concluída.",
    "it": "Abbiamo pagato la fattura della luce.",
    "nl": "De rekening is nog niet betaald.",
    "sv": "Fakturan är inte betald.",
    "da": "Hvad blev der af regningen?",
    "no": "Jeg har ikke sett noen regning.",
    "fi": "Lasku ei ole vielä maksettu, mutta se tuli.",
    "pl": "Faktura nie jest jeszcze zapłacona.",
    "cs": "Faktura už byla zaplacena.",
    "ro": "Factura este plătită și trimisă.",
    "hu": "A számla még nincs kifizetve.",
    "tr": "Bu fatura için ödeme yapıldı.",
    "id": "Tagihan itu sudah dibayar.",
    "vi": "Hóa đơn đã được thanh toán.",
    "ru": "Счёт оплачен.",
    "el": "Ο λογαριασμός πληρώθηκε.",
    "ar": "تم دفع الفاتورة",
    "hi": "बिल का भुगतान हो गया",
    "zh": "账单已经付了",
    "ja": "請求書を支払いました",
    "ko": "청구서를 지불했습니다",
    "th": "จ่ายบิลแล้ว",
    "und": "ሂሳቡ ተከፍሏል",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_a_sentence_tells_its_language(language):
    assert language_of(SENTENCES[language]) == language


def test_every_stemmed_language_can_be_told():
    assert set(STEMMED_LATIN) <= set(SENTENCES)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Исправил баг в getUserById и api/orders.py", "ru"),
        ("настройка nginx", "ru"),
        ("Москва", "ru"),
        ("把 nginx ingress 的超时改成 30s", "zh"),
        ("Der Fehler in `if not user or is_admin` ist behoben", "de"),
        ("le prix du billet", "fr"),
        ("Die Pru\u0308fung war fu\u0308r Montag", "de"),
    ],
)
def test_code_and_borrowed_words_do_not_make_a_text_english(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "🚀 2026-03-15",
        "Rechnungen",
        "die war son",
        "All tests die over comment parsing",
        "create a bare repository",
        "Add a para",
        "du -sh /var/bin && ls os.dir",
        "for el in els: del el",
        "Met Дмитрий Иванов yesterday",
        "Ask 张伟",
        "The word спасибо means thanks",
        "The sign said 出口 in red",
        "Set λ = 0.5, Δt = 3 µs",
        "Ｆｕｌｌ ｗｉｄｔｈ 𝐛𝐨𝐥𝐝",
        "Lunch with José de la Cruz",
        "Banco de los Andes café",
        "Los Angeles trip",
        "de facto standard",
        'She wrote "das ist gut" on the card and left it for him',
    ],
)
def test_whatever_is_in_doubt_is_english(text):
    assert language_of(text) == ENGLISH


def test_only_the_start_of_a_long_text_counts():
    assert language_of("The bill is paid. " * 20 + "Счёт оплачен. " * 1000) == ENGLISH


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Счёт оплачен\nbilling\nfinance\nDecision", "ru"),
        ("Die Rechnung ist bezahlt.\nbilling\nwhat we owe to the supplier", "de"),
        ("Notes\nМы решили перенести релиз на пятницу", "ru"),
        ("张伟\nHe is the new lead of the payments team", "en"),
        ("The bill is paid\nсчета", "en"),
    ],
)
def test_an_entry_has_the_language_of_its_content(text, language):
    assert language_of_entry(text) == language


@given(st.text())
def test_any_text_has_a_language(text):
    assert language_of_entry(text).isalpha()
