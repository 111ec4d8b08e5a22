"""The words in which a language model is asked. Whatever was recalled stands after the frame, as data.

An import knows these prompts in a transcript by their first line and by the event on their last, and leaves them out.
So those stay as they are, which also keeps a user's script working that reads the events from them.
"""

import json
from collections.abc import Collection, Mapping, Sequence

from session_memory.consolidation.batch import LONGEST_QUOTE, Batch
from session_memory.consolidation.pairs import Pair
from session_memory.consolidation.quoting import one_line
from session_memory.consolidation.review import Review
from session_memory.domain.event import Event
from session_memory.domain.protocol import CUES, FRAME

RULES = """\
- Keep what will still matter in a month: decisions with their reasons, rules, preferences, how things stand.
- One fact a statement, clear on its own. Merge events that say the same; of two that conflict, the later holds.
- Each statement cites the ids of the events that it rests on. Use only ids that are given below.
- Reuse a topic where one fits. The topic "profile" holds what is known of the user.
- Events that differ in a negation, a number, a name or the order of their words do not say the same."""

# A wrong link hides a true event, while a missed one changes nothing, so the wording leans towards leaving it.
WHEN_OUTDATED = """\
An earlier event is outdated only if the new one is about the very same thing and changes or reverses all that it \
says. Events that merely look alike are all true and must stay: those about different things, places or occasions, \
and those that add to each other. If in doubt, it is not outdated."""

_FILE = "File the new events below into long-term notes."
_STATEMENTS = f"""\
{RULES}
- To update or merge known statements, write the new one and put their numbers in "replaces"."""
_NO_STATEMENTS = '- Their statements are written already, so leave "items" empty. Only what follows is left to do.'
_CUES = f'- In "cued", give cues for each event that has "needsCues": {CUES}.'
_LINKS = f"""\
- Each pair below has an earlier event and the id of a new one. In "outdated", list the labels of the pairs whose \
earlier event no longer holds. Most often there are none. {WHEN_OUTDATED}"""

_FACTS = f"""\
List the lasting facts, decisions and user preferences in the conversation below. Leave out small talk and guesses.
Write each so that it is clear on its own, and cite the ids of the turns that it rests on. There may be none.
Give each its cues: {CUES}."""

_FACT_EXAMPLE = {"category": "User, Decision or Context", "text": "...", "cites": ["id"], "cues": ["..."]}
_STATEMENT_EXAMPLE = {"topic": "short-name", "text": "...", "cites": ["id"], "replaces": []}


def for_facts(turns: Sequence[Event]) -> str:
    """Ask for the facts in a conversation, with their cues."""
    task = f"{_FACTS}\n{_answer_like({'items': [_FACT_EXAMPLE]})}"
    return "\n\n".join([task, FRAME, json_lines(turns)])


def for_events(batch: Batch, known: Sequence[str]) -> str:
    """Ask for a batch's statements, unless it is filed already, and for its review. `known` are numbered from 1."""
    parts = [_task(batch), FRAME]
    if not batch.is_filed:
        numbered = [f"{number}. {statement}" for number, statement in enumerate(known, 1)]
        parts.append("Topics: " + (", ".join(batch.topics) or "none yet"))
        parts.append("\n".join(["Known statements:", *numbered]))
    if batch.review.pairs:
        parts.append(_pair_lines(labelled_pairs(batch.review)))
    parts.append(f"New events:\n{json_lines(batch.events, batch.review.uncued)}")
    return "\n\n".join(parts)


def labelled_pairs(review: Review) -> dict[str, Pair]:
    """Return a review's pairs by the labels that a model knows them by, so that it can name no other."""
    return {f"P{number}": pair for number, pair in enumerate(review.pairs, 1)}


def json_lines(events: Sequence[Event], uncued: Collection[str] = ()) -> str:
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
            "needsCues": event.id in uncued,
        }
        present = {name: value for name, value in fields.items() if value}
        lines.append(json.dumps(present, ensure_ascii=False))
    return "\n".join(lines)


def _task(batch: Batch) -> str:
    lines = [_FILE, _NO_STATEMENTS if batch.is_filed else _STATEMENTS]
    example: dict[str, object] = {"items": [] if batch.is_filed else [_STATEMENT_EXAMPLE]}
    if batch.review.uncued:
        lines.append(_CUES)
        example["cued"] = [{"event": "id", "cues": ["..."]}]
    if batch.review.pairs:
        lines.append(_LINKS)
        example["outdated"] = []  # with a label here, a model that copies the example would link that pair
    return "\n".join([*lines, _answer_like(example)])


def _answer_like(example: Mapping[str, object]) -> str:
    return f"Answer with JSON only: {json.dumps(example)}"


def _pair_lines(pairs: Mapping[str, Pair]) -> str:
    """The earlier event's id is left out, since a model would cite it."""
    lines = ["Pairs:"]
    for label, (older, newer, _) in pairs.items():
        fields = {
            "earlier": one_line(older.content, LONGEST_QUOTE),
            "date": f"{older.timestamp:%Y-%m-%d}",
            "project": older.project,
            "new": newer.id,
        }
        present = {name: value for name, value in fields.items() if value}
        lines.append(f"{label}. {json.dumps(present, ensure_ascii=False)}")
    return "\n".join(lines)
