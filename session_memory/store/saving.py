"""What the end of a session leaves behind: a summary, the conversation's turns, or a digest of its events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Audience
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import Event, derived_id, new_id, unciting
from session_memory.domain.filter import Filter
from session_memory.domain.private import without_private
from session_memory.store.caller import Caller, project_name, session_name
from session_memory.store.digest import digest_text
from session_memory.store.transaction import Transaction
from session_memory.system.redaction import redacted_event


@dataclass(frozen=True)
class SessionDraft:
    """The arguments of `save_session`, checked and masked."""

    entries: list[Event]  # the turns, then the summary; with none, a digest is wanted
    blank: Event  # a summary of the session that lacks only its content
    named_project: str | None

    @classmethod
    def of(
        cls, caller: Caller, summary: object, messages: object, session: object, project: object, client: object
    ) -> "SessionDraft":
        """Make a draft from a caller's arguments. It raises if one is wrong, or if the caller may not write."""
        given_text = arguments.text("summary", summary)
        text = without_private(given_text)
        said = _messages(messages)
        named_project = project_name(project)
        unmasked = Event(
            id=new_id(),
            timestamp=times.now(),
            category="Summary",
            content="",
            kind="summary",
            session=session_name("session", session) or caller.session,
            project=named_project or caller.project,
            actor=caller.actor,
            client=arguments.label("client", client) or caller.client,
        )
        blank = redacted_event(unmasked)
        entries = _turns(blank, said)
        if text:
            scope = caller.default_scope(unmasked.project)
            entries.append(redacted_event(replace(unmasked, content=text, scope=scope)))
        if (given_text or said) and not entries:
            raise InputError("Nothing was saved, since all of the text is between <private> and </private>.")
        if caller.member:
            caller.member.check_write(Audience("user", caller.actor))
        return cls(entries, blank, named_project)


def save_session(transaction: Transaction, draft: SessionDraft) -> Event:
    """Write a draft's entries, or a digest if it has none, and return the last one as it is stored."""
    *turns, last = draft.entries or [_digest(transaction, draft)]
    if last.kind == "summary":
        last = replace(last, content=unciting(last.content, transaction.view.may_cite))
    entries = [replace(entry, id=transaction.stored.unerased(entry.id)) for entry in (*turns, last)]
    return transaction.append(entries)[-1]


def _digest(transaction: Transaction, draft: SessionDraft) -> Event:
    """It is private, since the events may differ in who sees them. It replaces the session's earlier digest."""
    blank = draft.blank
    view = transaction.view
    wanted = Filter(("event",), session=blank.session, dated=True)
    if not view.count(wanted):
        raise InputError(f"session: {quoted(blank.session)} has no events to digest. Give a summary or messages.")
    content = digest_text(view, wanted)

    earlier = _earlier_digests(transaction, blank)
    for digest in earlier:
        if digest.content == content:
            return digest
    latest = view.newest(replace(wanted, has_project=True), 1)
    latest_project = latest[0].project if latest else blank.project
    return replace(
        blank,
        content=content,
        project=draft.named_project or latest_project,
        digest=True,
        supersedes=tuple(digest.id for digest in earlier),
    )


def _earlier_digests(transaction: Transaction, blank: Event) -> list[Event]:
    """This author's digests of the session, oldest first and whole, so that they can be compared with a new one."""
    ids = transaction.view.newest_ids(Filter(("summary",), session=blank.session))
    summaries = filter(None, map(transaction.stored.get, reversed(ids)))
    return [summary for summary in summaries if summary.digest and summary.actor == blank.actor]


def _turns(blank: Event, said: list[tuple[str, str]]) -> list[Event]:
    """A turn's id rests on all before it, so saving a conversation again adds only what was said since."""
    turns = []
    id = derived_id("turn", blank.actor, blank.session)
    for role, text in said:
        id = derived_id(id, f"{role}: {text}")
        kept = without_private(text)
        if kept:
            turns.append(redacted_event(replace(blank, id=id, category="Turn", kind="turn", content=f"{role}: {kept}")))
    return turns


def _messages(given: object) -> list[tuple[str, str]]:
    """The role and the text of each message that has any text."""
    said = []
    for number, message in enumerate(arguments.items("messages", given, limits.MAX_BATCH)):
        name = f"messages[{number}]"
        if not isinstance(message, Mapping) or "content" not in message:
            raise InputError(f"{name}: {quoted(message)} is not a message. Give a role and content.")
        content = message["content"]
        if isinstance(content, list):
            content = _text_of_blocks(f"{name}.content", content)
        role = arguments.label(f"{name}.role", message.get("role"))
        if not role:
            raise InputError(f"{name}.role: missing. Say who spoke, such as user or assistant.")
        text = arguments.text(f"{name}.content", content)
        if text:
            said.append((role, text))
    return said


def _text_of_blocks(name: str, blocks: list[object]) -> str:
    """The model APIs give content as a list such as [{"type": "text", "text": "Hello"}]."""
    texts = []
    for block in blocks:
        text = arguments.text(name, block.get("text") if isinstance(block, Mapping) else block)
        if text:
            texts.append(text)
    return "\n\n".join(texts)
