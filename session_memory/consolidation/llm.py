"""Thinking with a language model: what it is asked, and how its answer is checked before anything is written."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from session_memory.consolidation.batch import LONGEST_QUOTE, Batch, Note, Thought, one_line
from session_memory.domain import terms as analysis
from session_memory.domain.errors import InputError, SessionMemoryError, quoted
from session_memory.domain.event import Event, cited_ids, derived_id
from session_memory.domain.protocol import FRAME
from session_memory.store.topics import topic_name
from session_memory.system.redaction import redacted

Json = dict[str, Any]
Ask = Callable[[str, Json], str]  # a prompt and the answer's JSON Schema in, the answer out

RULES = """\
- Keep what will still matter in a month: decisions with their reasons, rules, preferences, how things stand.
- One fact a statement, clear on its own. Merge events that say the same; of two that conflict, the later holds.
- Each statement cites the ids of the events that it rests on. Use only ids that are given below.
- Reuse a topic where one fits. The topic "profile" holds what is known of the user."""

_STATEMENTS = f"""\
File the new events below into long-term notes.
{RULES}
- To update or merge known statements, write the new one and put their numbers in "replaces".
Answer with JSON only: {{"items": [{{"topic": "short-name", "text": "...", "cites": ["id"], "replaces": []}}]}}"""

_FACTS = """\
List the lasting facts, decisions and user preferences in the conversation below. Leave out small talk and guesses.
Write each so that it is clear on its own, and cite the ids of the turns that it rests on. There may be none.
Answer with JSON only: {"items": [{"category": "User, Decision or Context", "text": "...", "cites": ["id"]}]}"""

_CATEGORIES = ("User", "Decision", "Context")
_MOST_ITEMS, _LONGEST_TEXT, _MOST_KNOWN = 200, 600, 25


@dataclass
class LanguageModel:
    ask: Ask
    name: str = "model"
    kinds: Sequence[str] = ("turn", "event")  # turns first: their facts are events, for the same run to file
    most_chars: int = 8_000

    def think(self, batch: Batch) -> Thought:
        return self._facts(batch) if batch.events[0].kind == "turn" else self._statements(batch)

    def _facts(self, batch: Batch) -> Thought:
        turns, facts = {event.id: event for event in batch.events}, []
        fields = {"category": {"type": "string", "enum": _CATEGORIES}}
        for item in self._items([_FACTS, FRAME, listing(batch.events)], fields, turns):
            if (category := str(item.get("category")).capitalize()) not in _CATEGORIES:
                raise _unusable(f"the category {quoted(item.get('category'))}")
            source = max((turns[id] for id in item["cites"]), key=lambda turn: turn.timestamp)
            project = None if category == "User" and source.scope != "project" else source.project
            fact = replace(source, kind="event", category=category, content=item["text"], project=project)
            facts.append(replace(fact, id=derived_id("fact", item["text"], item["cites"]), cites=tuple(item["cites"])))
        return Thought(facts=facts)

    def _statements(self, batch: Batch) -> Thought:
        notes, known = dict(batch.notes), _related_statements(batch)
        sources = {id: batch.cited[id] for _, line in known for id in cited_ids(line) if id in batch.cited}
        sources |= {event.id: event for event in batch.events}
        parts = [
            _STATEMENTS,
            FRAME,
            "Topics: " + (", ".join(notes) or "none yet"),
            "\n".join(["Known statements:", *(f"{n}. ({name}) {line[2:]}" for n, (name, line) in enumerate(known, 1))]),
            f"New events:\n{listing(batch.events)}",
        ]
        fields = {"topic": {"type": "string"}, "replaces": {"type": "array", "items": {"type": "integer"}}}
        for item in self._items(parts, fields, sources):
            name, cites = _topic(item.get("topic")), item["cites"]
            for old_name, line in _replaced(item.get("replaces") or [], known):
                cites += cited_ids(line)
                kept = (each for each in notes[old_name].text.split("\n") if each != line)
                notes[old_name] = notes[old_name]._replace(text="\n".join(kept))
            projects = {sources[id].project for id in cites if id in sources}
            note = notes.get(name) or Note(name, project=projects.pop() if len(projects) == 1 else None)
            line = f"- {item['text']} [{', '.join(dict.fromkeys(cites))}]"
            notes[name] = note if line in note.text else note._replace(text=f"{note.text}\n{line}".strip())
        return Thought([note for name, note in notes.items() if note != batch.notes.get(name)])

    def _items(self, parts: list[str], fields: Json, ids: Collection[str]) -> list[Json]:
        cites = {"type": "array", "items": {"type": "string", "enum": list(ids)}}
        item = _object({**fields, "text": {"type": "string"}, "cites": cites})
        answer = self.ask("\n\n".join(parts), _object({"items": {"type": "array", "items": item}}))
        return [_checked(each, ids) for each in _parsed(answer)]


def listing(events: Sequence[Event]) -> str:
    """One JSON object a line, so that no content can pass for another entry or for the task."""
    lines = []
    for event in events:
        shown = {"id": event.id, "date": f"{event.timestamp:%Y-%m-%d}", "category": event.category}
        about = {"project": event.project, "tags": event.tags, "text": one_line(event.content, LONGEST_QUOTE)}
        lines.append(json.dumps(shown | {name: value for name, value in about.items() if value}, ensure_ascii=False))
    return "\n".join(lines)


def _related_statements(batch: Batch) -> list[tuple[str, str]]:
    """The topics' one-line statements that share most words with the batch, each with its topic's name."""
    terms = {term for event in batch.events for term in analysis.parse_query(event.content[:LONGEST_QUOTE]).terms}
    lines = [(note.name, line) for note in batch.notes.values() for line in note.text.split("\n")]
    lines = [each for each in lines if each[1].startswith("- ") and cited_ids(each[1]) and len(each[1]) < 1_000]
    return sorted(lines, key=lambda each: -len(terms.intersection(analysis.terms(each[1]))))[:_MOST_KNOWN]


def _parsed(answer: str) -> list[object]:
    """Commands and chatty models put prose or a fence around the JSON."""
    for start in reversed([match.start() for match in re.finditer(r'\{\s*"items"', answer)][-5:]):
        try:
            items = json.JSONDecoder().raw_decode(answer, start)[0]["items"]
        except (ValueError, RecursionError):
            break
        if isinstance(items, list) and len(items) <= _MOST_ITEMS:
            return items
    raise _unusable("no valid JSON of the asked shape")


def _checked(item: object, ids: Collection[str]) -> Json:
    if not isinstance(item, dict) or not isinstance(text := item.get("text"), str) or not re.search(r"\w", text):
        raise _unusable("an item with no text")
    if not isinstance(cites := item.get("cites"), list) or not cites:
        raise _unusable("an item that cites nothing")
    if any(not isinstance(id, str) or id not in ids for id in (*cites, *cited_ids(text))):
        raise _unusable("an id that it was not given")
    text = one_line(redacted("".join(each if each.isprintable() else " " for each in text)), _LONGEST_TEXT)
    return item | {"text": text, "cites": list(dict.fromkeys(cites))}


def _topic(value: object) -> str:
    try:
        return topic_name("-".join(re.findall(r"[^\W_]+", value))[:40].rstrip("-") if isinstance(value, str) else "")
    except InputError:
        raise _unusable("an item with no topic") from None


def _replaced(numbers: object, known: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if not isinstance(numbers, list) or not all(type(each) is int and 0 < each <= len(known) for each in numbers):
        raise _unusable("the number of a statement that it was not given")
    return [known[number - 1] for number in numbers]


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _unusable(what: str) -> SessionMemoryError:
    return SessionMemoryError(f"The model's answer had {what}.")
