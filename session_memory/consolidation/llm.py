"""Consolidation with a language model: what it is asked, and what is made of its answer."""

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from session_memory.consolidation import answers
from session_memory.consolidation.answers import Json
from session_memory.consolidation.backends import Ask
from session_memory.consolidation.batch import LONGEST_QUOTE, Batch, Proposal, TopicText, one_line
from session_memory.consolidation.quoting import with_quotes, wording
from session_memory.domain.event import Event, cited_ids, derived_id
from session_memory.domain.protocol import FRAME
from session_memory.domain.terms import parse_query, terms

RULES = """\
- Keep what will still matter in a month: decisions with their reasons, rules, preferences, how things stand.
- One fact a statement, clear on its own. Merge events that say the same; of two that conflict, the later holds.
- Each statement cites the ids of the events that it rests on. Use only ids that are given below.
- Reuse a topic where one fits. The topic "profile" holds what is known of the user.
- Events that differ in a negation, a number, a name or the order of their words do not say the same."""

_STATEMENTS = f"""\
File the new events below into long-term notes.
{RULES}
- To update or merge known statements, write the new one and put their numbers in "replaces".
Answer with JSON only: {{"items": [{{"topic": "short-name", "text": "...", "cites": ["id"], "replaces": []}}]}}"""

_FACTS = """\
List the lasting facts, decisions and user preferences in the conversation below. Leave out small talk and guesses.
Write each so that it is clear on its own, and cite the ids of the turns that it rests on. There may be none.
Answer with JSON only: {"items": [{"category": "User, Decision or Context", "text": "...", "cites": ["id"]}]}"""

# These keep a whole prompt within the context of a small local model.
_BATCH_CHARS = 8_000
_MOST_KNOWN = 25
_LONGEST_KNOWN = 1_000

_LOOKALIKE_SHARE = 0.5  # of two texts' terms, which is as much as "Enable caching" has of "Disable caching"


class _KnownStatement(NamedTuple):
    topic: str
    line: str


@dataclass
class LanguageModel:
    """The `Method` that asks the user's model, once for each batch."""

    ask: Ask
    name: str = "model"
    kinds: Sequence[str] = ("turn", "event")  # turns first: their facts are events, for the same run to file
    most_chars: int = _BATCH_CHARS

    def propose(self, batch: Batch) -> Proposal:
        """Draw facts from a conversation's turns, or file events into topics."""
        if batch.events[0].kind == "turn":
            return Proposal(facts=self._facts(batch))
        return Proposal(topics=self._changed_topics(batch))

    def _facts(self, batch: Batch) -> list[Event]:
        turns = {event.id: event for event in batch.events}
        fields = {"category": {"type": "string", "enum": answers.CATEGORIES}}
        items = self._ask_for_items([_FACTS, FRAME, json_lines(batch.events)], fields, turns)
        return [_fact(item, turns) for item in items]

    def _changed_topics(self, batch: Batch) -> list[TopicText]:
        known = _related_statements(batch)
        sources = {id: batch.cited[id] for each in known for id in cited_ids(each.line) if id in batch.cited}
        sources |= {event.id: event for event in batch.events}
        numbered = [f"{number}. ({each.topic}) {each.line.removeprefix('- ')}" for number, each in enumerate(known, 1)]
        parts = [
            _STATEMENTS,
            FRAME,
            "Topics: " + (", ".join(batch.topics) or "none yet"),
            "\n".join(["Known statements:", *numbered]),
            f"New events:\n{json_lines(batch.events)}",
        ]
        fields = {"topic": {"type": "string"}, "replaces": {"type": "array", "items": {"type": "integer"}}}

        topics = dict(batch.topics)
        to_quote: defaultdict[str, list[Event]] = defaultdict(list)
        for item in self._ask_for_items(parts, fields, sources):
            name = answers.topic_of(item)
            cites = [*item["cites"], *_take_out_replaced(topics, item, known)]
            events = [sources[id] for id in dict.fromkeys(cites) if id in sources]
            topics.setdefault(name, _new_topic(name, events))
            if _has_lookalikes(events):
                to_quote[name] += events
            else:
                topics[name] = _with_statement(topics[name], item["text"], cites)
        order = {id: place for place, id in enumerate([*batch.cited, *(event.id for event in batch.events)])}
        for name, events in to_quote.items():
            events.sort(key=lambda event: order[event.id])  # times are whole seconds, so some are equal
            topics[name] = with_quotes(topics[name], events, batch.cited)
        return [topic for name, topic in topics.items() if topic != batch.topics.get(name)]

    def _ask_for_items(self, parts: list[str], fields: Json, sources: dict[str, Event]) -> list[Json]:
        answer = self.ask("\n\n".join(parts), answers.schema(fields, sources))
        return answers.checked_items(answer, sources)


def json_lines(events: Sequence[Event]) -> str:
    """Write entries for a prompt, one JSON object a line, so that no content passes for another entry or the task."""
    lines = []
    for event in events:
        fields = {
            "id": event.id,
            "date": f"{event.timestamp:%Y-%m-%d}",
            "category": event.category,
            "project": event.project,
            "tags": event.tags,
            "text": one_line(event.content, LONGEST_QUOTE),
        }
        present = {name: value for name, value in fields.items() if value}
        lines.append(json.dumps(present, ensure_ascii=False))
    return "\n".join(lines)


def _fact(item: Json, turns: dict[str, Event]) -> Event:
    """A fact has the time, session and readers of the last turn that it cites."""
    category = answers.category_of(item)
    last_turn = max((turns[id] for id in item["cites"]), key=lambda turn: turn.timestamp)
    is_preference = category == "User" and last_turn.scope != "project"
    return replace(
        last_turn,
        id=derived_id("fact", item["text"], item["cites"]),
        kind="event",
        category=category,
        content=item["text"],
        project=None if is_preference else last_turn.project,  # preferences travel between projects
        cites=tuple(item["cites"]),
    )


def _take_out_replaced(topics: dict[str, TopicText], item: Json, known: list[_KnownStatement]) -> list[str]:
    """Remove the statements that an item replaces, and return their citations, which it takes over."""
    cites: list[str] = []
    for number in answers.replaced_by(item, len(known)):
        old = known[number - 1]
        cites += cited_ids(old.line)
        kept = [line for line in topics[old.topic].text.split("\n") if line != old.line]
        topics[old.topic] = topics[old.topic]._replace(text="\n".join(kept))
    return cites


def _new_topic(name: str, events: list[Event]) -> TopicText:
    projects = {event.project for event in events}
    return TopicText(name, project=projects.pop() if len(projects) == 1 else None)


def _with_statement(topic: TopicText, text: str, cites: list[str]) -> TopicText:
    line = f"- {text} [{', '.join(dict.fromkeys(cites))}]"
    if line in topic.text:
        return topic
    return topic._replace(text=f"{topic.text}\n{line}".strip())


def _has_lookalikes(events: list[Event]) -> bool:
    """Say whether two events are worded much alike, but not the same.

    A model takes those for repeats, yet the little that differs may be the point, and nothing can check that its
    statement kept it. So they are quoted instead.
    """
    wordings = {wording(event) for event in events}
    term_sets = [set(terms(text[:LONGEST_QUOTE])) for text in wordings]
    for one, other in itertools.combinations(term_sets, 2):
        mean_size = (len(one) + len(other)) / 2
        if len(one & other) >= _LOOKALIKE_SHARE * mean_size:
            return True
    return False


def _related_statements(batch: Batch) -> list[_KnownStatement]:
    """The topics' one-line statements that share most words with the batch."""
    batch_terms: set[str] = set()
    for event in batch.events:
        batch_terms.update(parse_query(event.content[:LONGEST_QUOTE]).terms)
    statements = []
    for topic in batch.topics.values():
        for line in topic.text.split("\n"):
            if line.startswith("- ") and cited_ids(line) and len(line) < _LONGEST_KNOWN:
                statements.append(_KnownStatement(topic.name, line))
    statements.sort(key=lambda each: len(batch_terms.intersection(terms(each.line))), reverse=True)
    return statements[:_MOST_KNOWN]
