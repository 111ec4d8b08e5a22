"""Retelling a captured conversation in little room, with no language model: what was asked, and how it ended.

The sizes and wordings were tuned by reading the retellings of made-up sessions; docs/benchmarks.md has the method.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from session_memory.domain.event import Event
from session_memory.domain.excerpt import Reply, prompt_excerpt, reply_excerpt

USER = "user: "
ASSISTANT = "assistant: "
UNFINISHED_KEY = "unfinished"  # in the `extra` of a remark after which the agent went on working

_TITLE = "Asked → reply, oldest first:"
_HOW_TO_SEE_ALL = "These are excerpts; memory_query with this session gives the whole turns."
_CUT_OFF = "The last request was not finished: the session was cut off, or is still running."

# How many characters each part gets at most. The start and the end of a session say most about it.
_OPENING_CHARS = 350
_BRIEF_CHARS = 600  # of the longest of the first prompts, which is often a pasted ticket
_LAST_PROMPT_CHARS = 300
_LAST_REPLY_CHARS = 900
_PROMPT_CHARS = 200
_REPLY_CHARS = 260
_OUTCOME_CHARS = 200
_PLAN_CHARS = 500
_LEAD_CHARS = 40  # of a prompt that is shown only so that its reply makes sense
_FILES_CHARS = 300
_SHORT_PART_CHARS = 150  # of each part of a short recap
_JOINT_CHARS = len("\n- ")

_FIRST_PROMPTS = 4  # after a greeting and a question or two, the task has been set
_LEAST_WORDS = 4  # a prompt with fewer, such as "yes" or "go on", says nothing without what came before
_LEAST_UNSPACED_CHARS = 6  # the same for Chinese, Japanese and Thai
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_LEAST_REPLY_CHARS = 120  # a shorter reply that changed nothing is more often a pleasantry than a result
# How people word a rule or a change of mind, which still binds the next session.
_RULE = re.compile(
    r"\b(?:no|not|don'?t|never|always|must|mustn'?t|only|avoid|keep|leave|stop|instead|rather|make sure|remember"
    r"|from now on|can'?t|cannot|has to|have to|needs? to|scratch that|actually|decided|go with|i want|park)\b",
    re.I,
)
_ASIDE = re.compile(r"\b(?:unrelated|side q\w*|off.?topic|out of curiosity|what'?s the diff\w*)\b", re.I)


class Recap(NamedTuple):
    """A retelling, and the ids of the turns that it quotes."""

    text: str
    quoted: tuple[str, ...]


@dataclass
class _Exchange:
    """A prompt and the reply that closed it, either of which may be missing, and what is shown of each."""

    prompt: Event | None = None
    reply: Event | None = None
    shown_prompt: str = ""
    shown_reply: set[int] = field(default_factory=set)  # the places of its sentences

    @property
    def asked(self) -> str:
        return self.prompt.content.removeprefix(USER) if self.prompt else ""

    @property
    def answered(self) -> str:
        return self.reply.content.removeprefix(ASSISTANT) if self.reply else ""

    @cached_property
    def sentences(self) -> Reply:
        return Reply(self.answered)

    @property
    def is_finished(self) -> bool:
        return self.reply is not None and not self.reply.extra.get(UNFINISHED_KEY)

    @property
    def asks_something(self) -> bool:
        start = self.asked[:_PROMPT_CHARS]
        return len(start.split()) >= _LEAST_WORDS or len(_UNSPACED.findall(start)) >= _LEAST_UNSPACED_CHARS

    @property
    def is_aside(self) -> bool:
        return bool(_ASIDE.search(self.asked[:_PROMPT_CHARS])) and not (self.reply and self.reply.files)

    @property
    def has_result(self) -> bool:
        changed_files = bool(self.reply and self.reply.files)
        is_substantial = len(self.answered) >= _LEAST_REPLY_CHARS and not self.is_aside
        return self.is_finished and (changed_files or is_substantial)

    @property
    def is_shown_whole(self) -> bool:
        return bool(self.line) and "…" not in self.line

    @property
    def line(self) -> str:
        if not self.shown_reply:
            return f"{self.shown_prompt} → …" if self.shown_prompt and self.reply else self.shown_prompt
        return f"{self.shown_prompt} → {self.sentences.text(self.shown_reply)}"

    @property
    def size(self) -> int:
        return len(self.line) + _JOINT_CHARS if self.line else 0


class _Wish(NamedTuple):
    """The most characters with which an exchange's prompt and its reply should be shown."""

    exchange: _Exchange
    prompt_chars: int
    reply_chars: int = 0
    pick: Callable[[Reply, int], set[int]] = Reply.gist


def recap(turns: Sequence[Event], room: int) -> Recap:
    """Retell turns, which are given oldest first, in about `room` characters."""
    exchanges = _exchanges(turns)
    closing = [line for line in (_ending(exchanges), _files_line(turns)) if line]
    room -= len(_TITLE) + len(_HOW_TO_SEE_ALL) + sum(map(len, closing))
    for wish in _by_need(exchanges):
        if room > _LEAD_CHARS:
            room -= _grant(wish, room)

    shown = [exchange for exchange in exchanges if exchange.line]
    quoted = [each.prompt.id for each in shown if each.prompt]
    quoted += [each.reply.id for each in shown if each.reply and each.shown_reply]
    if not all(exchange.is_shown_whole for exchange in exchanges):
        closing.append(_HOW_TO_SEE_ALL)
    lines = [_TITLE, *(f"- {exchange.line.strip()}" for exchange in shown), *closing]
    return Recap("\n".join(lines), tuple(quoted))


def short_recap(turns: Sequence[Event]) -> Recap:
    """Retell turns in one line: the first real request, and the last real result."""
    exchanges = _exchanges(turns)
    if not exchanges:
        return Recap("", ())
    opening = _opening(exchanges)
    result = _last_result(exchanges)
    asked = prompt_excerpt(opening.asked, _SHORT_PART_CHARS)
    answered = reply_excerpt(result.answered, _SHORT_PART_CHARS)
    # A turn that is cut short may well be recalled later for the rest of it.
    whole = [turn for turn, shown in ((opening.prompt, asked), (result.reply, answered)) if "…" not in shown]
    line = " → ".join(filter(None, [asked, answered]))
    text = line if exchanges[-1].is_finished else f"{line} (not finished)"
    return Recap(text, tuple(turn.id for turn in whole if turn))


def opening_request(turns: Sequence[Event]) -> str:
    """Return the first real request among turns, or "" if nothing was asked."""
    exchanges = _exchanges(turns)
    return _opening(exchanges).asked if exchanges else ""


def changed_files(turns: Iterable[Event]) -> list[str]:
    """Return the files that these turns changed, the last one to be changed first."""
    in_order = [path for turn in turns for path in turn.files]
    return list(dict.fromkeys(reversed(in_order)))


def _exchanges(turns: Sequence[Event]) -> list[_Exchange]:
    exchanges: list[_Exchange] = []
    for turn in turns:
        if turn.content.startswith(USER):
            exchanges.append(_Exchange(prompt=turn))
        elif not turn.content.startswith(ASSISTANT):  # a later piece of a very long turn
            continue
        elif exchanges and not exchanges[-1].is_finished:
            exchanges[-1].reply = turn
        else:
            exchanges.append(_Exchange(reply=turn))
    return exchanges


def _by_need(exchanges: list[_Exchange]) -> Iterator[_Wish]:
    """Give what could be shown, starting with what the next agent needs most."""
    if not exchanges:
        return
    yield _Wish(_last_result(exchanges), _LAST_PROMPT_CHARS, _LAST_REPLY_CHARS)
    yield _Wish(exchanges[-1], _LAST_PROMPT_CHARS, 0 if exchanges[-1].is_aside else _LAST_REPLY_CHARS)
    yield _Wish(_opening(exchanges), _OPENING_CHARS)
    yield _Wish(max(exchanges[:_FIRST_PROMPTS], key=lambda exchange: len(exchange.asked)), _BRIEF_CHARS)

    # The person's own words come first, since the code shows what was done but not what was wanted.
    newest_first = [exchange for exchange in reversed(exchanges) if not exchange.is_aside]
    requests = [exchange for exchange in reversed(exchanges) if exchange.asks_something]
    yield from (_Wish(each, _PROMPT_CHARS) for each in requests if _RULE.search(each.asked[-_BRIEF_CHARS:]))
    plans = (each for each in newest_first if each.sentences.plan(_PLAN_CHARS))
    yield from (_Wish(each, _LEAD_CHARS, _PLAN_CHARS, Reply.plan) for each in itertools.islice(plans, 1))
    telling = [each for each in newest_first if each.sentences.matters_next_time]
    yield from (_Wish(each, _LEAD_CHARS, _OUTCOME_CHARS, Reply.outcome) for each in telling)
    # An answer such as "only on staging" means little without its question.
    for later, each in itertools.pairwise(newest_first):
        if later.shown_prompt and each.sentences.question(_PROMPT_CHARS):
            yield _Wish(each, _LEAD_CHARS, _PROMPT_CHARS, Reply.question)
    yield from (_Wish(each, _PROMPT_CHARS) for each in requests if not each.is_aside)
    # A little of every reply tells more than much of a few.
    yield from (_Wish(each, _LEAD_CHARS, _OUTCOME_CHARS, Reply.outcome) for each in newest_first)
    yield from (_Wish(each, _LEAD_CHARS, _REPLY_CHARS) for each in newest_first)
    yield from (_Wish(each, _PROMPT_CHARS, _REPLY_CHARS) for each in exchanges if each.is_aside)


def _grant(wish: _Wish, room: int) -> int:
    """Show more of an exchange if that fits, and return how many characters it has grown by."""
    exchange = wish.exchange
    before = (exchange.shown_prompt, exchange.shown_reply)
    size = exchange.size
    exchange.shown_prompt = max(exchange.shown_prompt, prompt_excerpt(exchange.asked, wish.prompt_chars), key=len)
    if wish.reply_chars:
        exchange.shown_reply = exchange.shown_reply | wish.pick(exchange.sentences, wish.reply_chars)
    if exchange.size - size > room:
        exchange.shown_prompt, exchange.shown_reply = before
    return exchange.size - size


def _opening(exchanges: list[_Exchange]) -> _Exchange:
    return next((exchange for exchange in exchanges if exchange.asks_something), exchanges[0])


def _last_result(exchanges: list[_Exchange]) -> _Exchange:
    return next((exchange for exchange in reversed(exchanges) if exchange.has_result), exchanges[-1])


def _ending(exchanges: list[_Exchange]) -> str:
    return _CUT_OFF if exchanges and not exchanges[-1].is_finished else ""


def _files_line(turns: Sequence[Event]) -> str:
    files = changed_files(turns)
    shown = []
    room = _FILES_CHARS
    for path in files:
        room -= len(path) + len(", ")
        if room < 0:
            break
        shown.append(path)
    if not shown:
        return ""
    more = f" and {len(files) - len(shown)} more" if len(shown) < len(files) else ""
    return f"Files changed, latest first: {', '.join(shown)}{more}"
