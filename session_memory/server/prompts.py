"""The prompts: a task for the calling model, then the recalled material that it needs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mcp import types

from session_memory.domain import arguments, limits
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.filter import Filter
from session_memory.domain.protocol import PROTOCOL
from session_memory.server.resources import timeline
from session_memory.tools.reply.budget import DEFAULT_CHARS, fit
from session_memory.tools.reply.markdown import event_line, markdown
from session_memory.tools.reply.shapes import event_json

if TYPE_CHECKING:
    from session_memory.memory import Memory

_SECTION_CHARS = DEFAULT_CHARS // 2  # for each list around an expanded event, which is only its background

PROMPTS = [
    types.Prompt(name="memory_protocol", description="When to record and when to recall"),
    types.Prompt(
        name="summarize",
        description="Summarise a session for the next one",
        arguments=[types.PromptArgument(name="session", description="Default: this one", required=False)],
    ),
    types.Prompt(
        name="expand",
        description="Explain an event, with what surrounds it and its corrections",
        arguments=[types.PromptArgument(name="id", description="The event's id", required=True)],
    ),
    types.Prompt(name="consolidate", description="Turn new events into topics, add cues and link stale events"),
]


def get_prompt(memory: "Memory", name: str, given: Mapping[str, str]) -> types.GetPromptResult:
    """Fill in a prompt, or raise `InputError` if there is none of that name."""
    match name:
        case "memory_protocol":
            text = PROTOCOL
        case "summarize":
            text = _summarize(memory, given)
        case "expand":
            text = _expand(memory, given)
        case "consolidate":
            # Consolidation loads numpy, which listing the prompts must not wait for.
            from session_memory.consolidation.agent import consolidation_prompt  # noqa: PLC0415

            text = consolidation_prompt(memory)
        case _:
            names = ", ".join(prompt.name for prompt in PROMPTS)
            raise InputError(f"There is no prompt {quoted(name)}. Use one of {names}.")
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(messages=[message])


def _summarize(memory: "Memory", given: Mapping[str, str]) -> str:
    session = arguments.label("session", given.get("session")) or memory.session
    task = (
        "Summarise the session below for whoever continues it: what is done, what was decided and why, what is open, "
        f"and what comes next. Keep it under 200 words, then call session_save with it and session {quoted(session)}."
    )
    events = markdown(timeline(memory, Filter(session=session)), recalled=True)
    return f"{task}\n\n{events}"


def _expand(memory: "Memory", given: Mapping[str, str]) -> str:
    id = arguments.required_text("id", given.get("id"), limits.MAX_NAME).lower()
    with memory.view() as view:
        event = view.require("id", id)
        before, after = view.browsing.neighbours(event)
        chain = [each for each in view.browsing.corrections(event) if each.id != id]

    sections = [
        f"Explain event {id}: what happened, what led to it, and whether it still holds.",
        markdown({"events": [event_json(event, whole=True)]}, recalled=True),
    ]
    for title, events in (("Before it", before), ("After it", after), ("Its chain of corrections", chain)):
        fitted = fit([event_json(each) for each in events], _SECTION_CHARS)
        if fitted:
            sections.append("\n".join([f"## {title}", *map(event_line, fitted)]))
    return "\n\n".join(sections)
