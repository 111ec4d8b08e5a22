"""Carrying out what a method proposes for one batch: checked again under the lock, since the method took its time."""

import logging
from collections.abc import Collection
from pathlib import Path

from session_memory.consolidation import progress
from session_memory.consolidation.amendable import needs_cues
from session_memory.consolidation.batch import Batch, Proposal, current_topics
from session_memory.consolidation.pairs import Pair, hidden_by, may_link
from session_memory.consolidation.quoting import TopicText, without_events
from session_memory.consolidation.result import Link, RunResult
from session_memory.domain.errors import AccessError, InputError, SessionMemoryError
from session_memory.journal.topics import TopicFile, loose_name, topic_path
from session_memory.memory import Memory
from session_memory.store import topics
from session_memory.store.topic_writing import save_topic
from session_memory.store.transaction import Transaction
from session_memory.store.updating import Update, add_cues, update
from session_memory.store.view import View

_log = logging.getLogger(__name__)


def write(memory: Memory, batch: Batch, proposal: Proposal, result: RunResult) -> None:
    """Write a proposal and add it to the result. It raises `SessionMemoryError` if the batch has changed since."""
    with memory.transaction() as transaction:
        view = transaction.view
        before = current_topics(view, batch.audience)
        if _has_changed(view, batch, proposal, before):
            raise SessionMemoryError("A topic or an event changed while it was being consolidated. Run it again.")
        if proposal.facts:
            transaction.merge(proposal.facts)

        # Each amendment is noted at once, so that the user hears of it even if a later step fails.
        cues = _still_needed(view, proposal)
        add_cues(transaction, cues)
        result.cues |= cues
        hidden: list[str] = []
        for link in _possible_links(view, proposal.links, result.superseded):
            if _link(transaction, link.pair):
                result.links.append(link)
                hidden += link.hidden

        changed = _changed_topics(view, before, proposal, hidden)
        _save_topics(transaction, batch, changed)
        # This goes last: after a kill the batch comes again, less the events that a topic cites by then.
        _note_progress(memory.workspace, view, result.method, batch)
    _add_batch(result, batch, proposal, changed)


def preview(memory: Memory, batch: Batch, proposal: Proposal, result: RunResult) -> None:
    """Add to the result what `write` would, and write nothing."""
    with memory.view() as view:
        result.cues |= _still_needed(view, proposal)
        result.links += _possible_links(view, proposal.links, result.superseded)
        changed = _changed_topics(view, batch.topics, proposal, result.superseded)
    _add_batch(result, batch, proposal, changed)


def lasting_cites(view: View, file: TopicFile) -> tuple[str, ...]:
    """Return what an agent's text as a whole rests on, which holds for as long as that text stays."""
    return () if topics.has_lost_its_sources(view, file) else file.cites


def _has_changed(view: View, batch: Batch, proposal: Proposal, now: dict[str, TopicText]) -> bool:
    was_edited = any(now.get(topic.name) != batch.topics.get(topic.name) for topic in proposal.topics)
    return was_edited or any(view.is_gone(event.id) for event in batch.events)


def _still_needed(view: View, proposal: Proposal) -> dict[str, list[str]]:
    """Somebody may have given an event cues while the model thought."""
    events = filter(None, map(view.get, proposal.cues))
    return {event.id: proposal.cues[event.id] for event in events if needs_cues(view.stored, event)}


def _possible_links(view: View, pairs: list[Pair], superseded: set[str]) -> list[Link]:
    """An event gets one successor. All are judged before any is written, so that one batch can link a whole chain."""
    taken = set(superseded)
    links = []
    for pair in pairs:
        if pair.older.id not in taken and may_link(view, pair):
            hidden = [event.id for event in hidden_by(view, pair) if event.id not in taken]
            taken.update(hidden)
            links.append(Link(pair, hidden))
    return links


def _link(transaction: Transaction, pair: Pair) -> bool:
    """Say whether it was written. A refusal is about this event alone, so the batch goes on."""
    try:
        update(transaction, [pair.older.id], Update({}, pair.newer.id))
    except (InputError, AccessError) as error:
        _log.warning("Event %s was left as it is: %s", pair.older.id, error)
        return False
    return True


def _changed_topics(
    view: View, before: dict[str, TopicText], proposal: Proposal, hidden: Collection[str]
) -> list[TopicText]:
    """The proposed topics, and any other that loses a statement to a link, all without the hidden events."""
    proposed = {topic.name: topic for topic in proposal.topics}
    changed = []
    # In the order proposed, so that a run which is killed has a statement in its new topic before it leaves the old.
    for name, topic in (proposed | before | proposed).items():
        current = without_events(topic, hidden, view.get)
        was_emptied = current.text != topic.text and not current.text
        if name not in before and was_emptied:
            continue
        if name in proposed or current != topic:
            changed.append(current)
    return changed


def _save_topics(transaction: Transaction, batch: Batch, changed: list[TopicText]) -> None:
    view = transaction.view
    files = {loose_name(file.path): file for file in view.topic_files(audience=batch.audience)}
    for topic in changed:
        path = topic_path(batch.audience, topic.name)
        old = files.get(path.casefold())
        cites = lasting_cites(view, old) if old else ()
        project = None if old else topic.project  # a file keeps the name that its project had when it was made
        save_topic(transaction, TopicFile(path, topic.description, project, cites), topic.text)
    transaction.update_overview()


def _note_progress(workspace: Path, view: View, method: str, batch: Batch) -> None:
    if not batch.is_filed:
        ids = [event.id for event in batch.events]
        restorings = [amendment for amendment, target in view.restorings().items() if target in ids]
        progress.add(workspace, method, [*ids, *restorings])
    if batch.review.ids:
        progress.add(workspace, progress.REVIEWED, batch.review.ids)


def _add_batch(result: RunResult, batch: Batch, proposal: Proposal, changed: list[TopicText]) -> None:
    if not batch.is_filed:
        result.entries += len(batch.events)
    result.facts += [fact.content for fact in proposal.facts]
    for topic in changed:
        old = batch.topics.get(topic.name)
        result.add_change(topic_path(batch.audience, topic.name), old.text if old else "", topic.text)
