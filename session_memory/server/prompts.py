"""The prompts: a task for the calling model, then the recalled material that it needs."""

from collections.abc import Mapping

from mcp import types

from session_memory.catalog.selection import Filter
from session_memory.domain import arguments, limits
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.protocol import PROTOCOL
from session_memory.memory import Memory
from session_memory.replies import recall
from session_memory.replies.budget import fit
from session_memory.replies.markdown import event_line, markdown
from session_memory.replies.shapes import event_json
from session_memory.server.listings import PROMPTS
from session_memory.store import history


def get_prompt(memory: Memory, name: str, given: Mapping[str, str]) -> types.GetPromptResult:
    match name:
        case "memory_protocol":
            text = PROTOCOL
        case "summarize":
            text = _summarize(memory, arguments.label("session", given.get("session")) or memory._caller().session)
        case "expand":
            text = _expand(memory, arguments.required_text("id", given.get("id"), limits.MAX_NAME).lower())
        case "consolidate":
            from session_memory.consolidation.agent import consolidation_prompt

            text = consolidation_prompt(memory)
        case _:
            raise InputError(
                f"There is no prompt {quoted(name)}. Use one of {', '.join(each.name for each in PROMPTS)}."
            )
    return types.GetPromptResult(
        messages=[types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))]
    )


def _summarize(memory: Memory, session: str) -> str:
    task = (
        "Summarise the session below for whoever continues it: what is done, what was decided and why, what is open, "
        f"and what comes next. Keep it under 200 words, then call session_save with it and session {quoted(session)}."
    )
    return f"{task}\n\n{markdown(recall.timeline(memory, Filter(session=session)), recalled=True)}"


def _expand(memory: Memory, id: str) -> str:
    with memory._reading() as lens:
        event = lens.require("id", id)
        before, after = history.neighbours(lens, event)
        chain = [each for each in history.corrections(lens, event) if each.id != id]
    sections = [markdown({"events": [event_json(event, whole=True)]}, recalled=True)]
    for title, events in (("Before it", before), ("After it", after), ("Its chain of corrections", chain)):
        if fitted := fit([event_json(each) for each in events], recall.DEFAULT_CHARS // 2):
            sections.append("\n".join([f"## {title}", *map(event_line, fitted)]))
    return "\n\n".join([f"Explain event {id}: what happened, what led to it, and whether it still holds.", *sections])
