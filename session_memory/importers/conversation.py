"""What the readers of all clients' transcripts share."""

import re

from session_memory.importers.source import Skipped

CLIENTS_LINE = Skipped("the client's own line")
SUBAGENTS_LINE = Skipped("a subagent's line")
OUR_EXCHANGE = Skipped("a prompt of session-memory's own, or the reply to it")

# These are spelled out, not imported, since the transcripts that earlier releases left must be told for ever.
_TASKS = (
    "File the new events below into long-term notes.\n",
    "File the new events below into long-term topics.\n",
    "List the lasting facts, decisions and user preferences in the conversation below.",
)
_LISTED_EVENT = re.compile(r'\{"id": "\w{12}", "date": .*\}')


def is_our_prompt(text: str) -> bool:
    """Tell whether a message is what consolidation asks of a model: its task, and at the end a list of events.

    Such a message quotes the memory, so importing it would bring back what was forgotten or purged since.
    """
    if not any(task in text for task in _TASKS):
        return False
    # Codex wraps its input when the command has a prompt of its own too.
    unwrapped = text.removesuffix("</stdin>").rstrip()
    _, _, last_line = unwrapped.rpartition("\n")
    return bool(_LISTED_EVENT.fullmatch(last_line))


def answer_text(question: object, *parts: object) -> str:
    """Return the user's answer with the question that it answers, or "" if no part of the answer is a text."""
    texts = [part.strip() for part in parts if isinstance(part, str) and part.strip()]
    if not texts:
        return ""
    return f'Asked "{question}", I answered: {"; ".join(texts)}'
