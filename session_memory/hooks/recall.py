"""What hooks do through `Memory`: brief a session, recall on a prompt, and sum up one that is not captured."""

import contextlib
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from session_memory.domain import limits, times
from session_memory.domain.event import Event, new_id
from session_memory.domain.filter import ALL_PROJECTS, LISTED_KINDS, Filter
from session_memory.domain.printing import printable
from session_memory.domain.private import without_private
from session_memory.domain.results import Hit
from session_memory.hooks import notes, sessions
from session_memory.hooks.call import Call
from session_memory.hooks.following import Hook
from session_memory.hooks.notes import Note
from session_memory.memory import Memory
from session_memory.store.caller import ClientSession
from session_memory.store.digest import digest_text
from session_memory.tools import context, query
from session_memory.tools.reply.budget import DEFAULT_CHARS, Json, budget_of, fit, limit_within
from session_memory.tools.reply.shapes import hit_json, ids_in
from session_memory.tools.tool import Tool

_LARGEST_ANSWER = 9_500  # past 10,000, clients show the model only a part
_SHRINK = 0.85  # of the budget, each time that the answer is still over that
# Recall on a prompt is paid for at every turn, so it gives only a few hits that are surely related.
_PROMPT_HITS = 3
_PROMPT_SCORE = 0.55
_PROMPT_RECALL_CHARS = 2_000
_HITS_LOOKED_AT = 15  # the best ones are often those that the session holds
_SHORTEST_PROMPT = 10  # characters; "yes" and "go on" ask for nothing
_LONGEST_PROMPT = 2_000  # the rest is usually pasted output
_UNKNOWN_LENGTH = timedelta(hours=6)  # of a session whose start was not seen: a server's longest idle time
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    """The memory as one call of a hook uses it."""

    memory: Memory
    hook: Hook
    call: Call
    note: Note

    @classmethod
    @contextlib.contextmanager
    def opened(cls, hook: Hook, call: Call, note: Note) -> Iterator[Self]:
        """Open the workspace for a `with` block."""
        with Memory(hook.workspace, project=ALL_PROJECTS, background=False) as memory:
            yield cls(_as_hook(memory, note), hook, call, note)

    def briefing(self, *, is_compacted: bool) -> str:
        """Return the briefing. After a compaction it is about this very session, which then holds nothing else."""
        memory = _as_hook(self.memory, self.note, is_compacted=is_compacted)
        briefing = memory.context(limit=limit_within(DEFAULT_CHARS))
        warnings = [] if briefing.is_partial else memory.warnings()  # those would wait for the whole journal
        reply = self._fitted(context.TOOL, lambda budget: context.reply_of(briefing, budget, warnings), DEFAULT_CHARS)

        given = ids_in(reply)
        for told in filter(None, [briefing.last_session, *briefing.earlier]):
            if told.id in given:
                given += told.cites
        self._hold(given, afresh=is_compacted)
        if not is_compacted and not briefing.is_partial:
            self._note_what_came_before()
        return self._text(context.TOOL, reply)

    def recall_for_prompt(self) -> str:
        """Return the few entries that are surely related to a prompt, and that the session does not hold yet."""
        # A quotation in a prompt is not meant as a phrase that every hit must hold.
        text = re.sub('["“”„]', " ", without_private(self.call.text)[:_LONGEST_PROMPT]).strip()
        is_slash_command = text.startswith("/")
        if len(text) < _SHORTEST_PROMPT or is_slash_command:
            return ""
        held = sessions.held_ids(self.hook.workspace, self.note.session) if self.note.session else set()
        hits = self.memory.query(text, limit=_HITS_LOOKED_AT, min_score=_PROMPT_SCORE)
        with self.memory.view(refresh=False) as view:
            held.update(view.copies(list(held)))
        new = [hit_json(hit) for hit in hits if not self._holds(hit, held)][:_PROMPT_HITS]
        reply = self._fitted(query.TOOL, lambda budget: {"events": fit(new, budget, text)}, _PROMPT_RECALL_CHARS)
        self._hold(ids_in(reply))
        return self._text(query.TOOL, reply)

    def save_summary(self) -> None:
        """Save a compaction's summary as the session's own."""
        summary = without_private(self.call.text)
        if summary:
            self.memory.save_session(summary[: limits.MAX_CONTENT])

    def save_digest(self) -> None:
        """Quote what the session recorded, unless it left a summary itself."""
        with self.memory.transaction() as transaction:
            view = transaction.view
            since_start = self._since_start()
            before = sessions.held_ids(self.hook.workspace, self.note.session, sessions.BEFORE)
            others = [event.id for event in view.events(since_start) if self._is_another_sessions(event)]
            recorded = replace(since_start, without=[*before, *others])
            if not view.count(recorded) or view.count(replace(recorded, kinds=["summary"])):
                return
            digest = Event(
                id=new_id(),
                timestamp=times.now(),
                category="Summary",
                content=digest_text(view, recorded),
                kind="summary",
                session=self.note.session,
                project=self.memory.project,
                client=self.note.client,
                digest=True,
            )
            transaction.append([digest])

    def _since_start(self) -> Filter:
        """By time, since not every client tells its server which session it is in."""
        began = self.note.began or times.now() - _UNKNOWN_LENGTH
        return Filter(
            LISTED_KINDS, projects=[self.memory.project or ""], since=began, until=times.now(), captured=False
        )

    def _is_another_sessions(self, event: Event) -> bool:
        is_other = event.session and event.session != self.note.session
        return bool(is_other and notes.exists(self.hook.workspace, event.session))

    def _note_what_came_before(self) -> None:
        """Times are whole seconds, so what was recorded in the second before the start is told by its id."""
        with self.memory.view(refresh=False) as view:
            ids = view.newest_ids(self._since_start())
        self._hold(ids, afresh=True, which=sessions.BEFORE)

    def _holds(self, hit: Hit, held: set[str]) -> bool:
        is_own = self.note.session is not None and hit.event.session == self.note.session
        return is_own or hit.event.id in held

    def _hold(self, ids: list[str], *, afresh: bool = False, which: str = sessions.GIVEN) -> None:
        try:
            sessions.hold(self.hook.workspace, self.note.session, ids, afresh=afresh, which=which)
        except OSError as error:  # a cache that cannot be written must not cost the briefing
            _log.debug("What a session was given was not noted: %s", error)

    def _fitted(self, tool: Tool, reply_within: Callable[[int], Json], chars: int) -> Json:
        """Return the largest reply whose text the client shows whole."""
        dialect = self.hook.dialect
        while True:
            reply = reply_within(budget_of(chars))
            if dialect.size(dialect.answer(self.call, self._text(tool, reply))) <= _LARGEST_ANSWER:
                return reply
            chars = int(chars * _SHRINK)

    def _text(self, tool: Tool, reply: Json) -> str:
        return printable(tool.as_text(reply)) if tool.has_recalled(reply) else ""


def _as_hook(memory: Memory, note: Note, *, is_compacted: bool = False) -> Memory:
    session = ClientSession(note.session, is_compacted) if note.session else None
    return memory.acting_as(project=note.repository or note.project, client=note.client, session=session, is_hook=True)
