"""The words of each language that carry no subject: articles, pronouns, prepositions and question words.

They tell one language from another, and a query leaves them out. Most come from the Snowball lists that Whoosh ships.
The larger published lists are not used, because they hold words that people search for, such as "house" and "war".

Stored indexes depend on these lists, so raise `terms.VERSION` with any change.
"""

import re
import unicodedata
from functools import cache

from whoosh.lang.stopwords import stoplists

from session_memory.domain.word_forms import fold

_ENGLISH = """a about am an and any are aren't as at be been being but by can can't could did didn't do does
    doesn't doing don't for from had has have having he her hers him his how i if in into is isn't it its me my of on
    or our ours she should so some than that the their theirs them then there these they this those to too us very was
    wasn't we were what when where which while who whom whose why will with would you your yours"""
ENGLISH_STOP_WORDS = frozenset(_ENGLISH.split())

# What the Snowball lists lack, mostly question words, and the commonest words of languages that have no such list.
_ADDED = {
    "de": "beim dass wann warum wem wen wer wieso wurde wurden",
    "fr": "cet cette combien comment elles être ils les leurs où pourquoi quand quel quelle quelles quels quoi",
    "es": "cómo cuál cuáles cuándo cuánta cuántas cuánto cuántos dónde quién ser",
    "pt": "é onde porque quais quanto quantos ser",
    "it": "cosa essere quali quando",
    "nl": "hoeveel waar waarom wanneer we welk welke wij",
    "da": "hvem hvilke hvilken hvordan hvorfor hvornår",
    "tr": "bir değil hangi kaç mi olarak önce sonra",
    "pl": """aby ale być był była było były czy dla dlaczego do gdzie i jak jaki jest już kiedy kto która które który
        na nie od oraz po przez się są tak tego to tylko w z za że""",
    "cs": "a aby ale byl byla bylo do jak jako je jsem jsme jsou kde kdo kdy která které který na nebo není po pro "
    "proč při se to už v z za že",
    "ro": "a acest această au când care ce cine cu cum de din după este fost în la mai nu o pe pentru să și sunt un "
    "unde",
    "id": "adalah akan apa atau bagaimana belum dalam dan dari dengan di ini itu kami kapan ke mana pada saya siapa "
    "sudah tidak untuk yang",
    "vi": "các cho của đã đâu được gì khi không là một nào này những sẽ tôi trong và với",
    # Russian declines its question words and pronouns. The last line is Ukrainian, which is read by the same rules.
    "ru": """какие каким какими каких каков какова каково каковы какого какое каком какому какую кем кого ком кому
        которая которого которое которой котором которому которую которые который которым которыми которых
        откуда почему сколько чей чему чье чьи чья вам вами ваш ваша ваше ваши мое моего моей моем моих мою нам нами
        наш наша наше нашего нашей нашем наши наших нем нему ними оно свое своего своей своем свои своих свой своя
        та также те тех ту эта этим этих это этому будут ко обо является являются
        або але був була були було від з і коли це чи чому що як яка який які""",
    "el": """αλλά αν από αυτά αυτή αυτό αυτός για γιατί δεν είναι ένα ένας η ή ήταν θα και μας με μια μου να ο οι ότι
        ποια ποιο ποιος πόσα πόσο πότε που πως σε στα στη στην στις στο στον στους τα τη την της τι τις το τον του
        τους των""",
    "ar": """أن أنا أو أي أين إلى التي الذي الذين بعد بين تلك ثم ذلك على عن في قبل قد كان كانت كل كم كيف لا لم لماذا
        لن ما ماذا متى مع من نحن هذا هذه هل هو هي و""",
    "he": "או איך איפה אם אני את גם הוא היא היה הם זה זאת כי לא למה מה מי מתי על עם של",
    "hi": """इस उस एक और कब कहाँ का कि कितने किस की के कैसे को कौन क्या क्यों तो था थी थे नहीं ने पर भी में मैं यह या वह
        से हम ही है हैं""",
}
# In the Snowball lists, but as often a noun or a number: state, sense, summer, three.
_ALSO_SUBJECTS = frozenset({"estado", "estados", "sentido", "sentidos", "été", "étés", "один", "два", "три"})

# Chinese and Japanese, which write no spaces. The single characters are also parts of other words, such as 目的.
_UNSPACED_WORDS = """为什么 為什麼 什么 什麼 怎么 怎麼 怎样 怎樣 如何 多少 哪里 哪裡 哪儿 哪个 哪些 哪种 时候 時候 是否
    我们 我們 你们 你們 他们 他們 她们 它们 这个 這個 那个 那個 这些 這些 那些 这样 一个 一個 一些 一种
    没有 沒有 可以 因为 因為 所以 但是 如果 或者 以及 已经 已經 还是 关于 由于 对于
    でした ました ません です ます ください から まで これ それ あれ この その どの どこ いつ なぜ どう だれ
    した して する いる ある ない こと"""
_UNSPACED_CHARACTERS = (
    "的了是在和与與吗嗎呢吧啊我你他她它这這那哪谁誰有不也都就很被把从從为為个個はがをにのでともへか何私"
)
_UNSPACED = re.compile("|".join([*sorted(_UNSPACED_WORDS.split(), key=len, reverse=True), *_UNSPACED_CHARACTERS]))


@cache
def function_words(language: str) -> frozenset[str]:
    """Return a language's function words in lower case, both with their accents and without.

    Look a word up by its `spelling`. Folding it would take the Swedish "år" (year) for "är" (is).
    """
    listed = {*stoplists.get(language, ()), *_ADDED.get(language, "").split()} - _ALSO_SUBJECTS
    return frozenset(map(spelling, listed)) | frozenset(map(fold, listed))


def spelling(word: str) -> str:
    """Return a short word in lower case, with its accents."""
    return unicodedata.normalize("NFC", word.casefold())


def unspaced_function_words(run: str) -> list[range]:
    """Return the positions of each function word in a run of Chinese or Japanese."""
    return [range(*found.span()) for found in _UNSPACED.finditer(run)]
