"""What a tool is, and what every call of one goes through."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from session_memory.domain import arguments, limits
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.protocol import NOTE
from session_memory.tools.reply.budget import Json
from session_memory.tools.reply.markdown import markdown

if TYPE_CHECKING:
    from session_memory.memory import Memory

_UNKNOWN_NAMED = 5  # enough to show the mistake
_RECALLED_FIELDS = ("events", "standing", "relevant", "lastSession", "earlier", "open", "topics", "memory")


@dataclass(frozen=True)
class Tool:
    """One tool. Every word of its description and schema is paid for in every conversation.

    Attributes:
        name: The name by which a client calls it.
        description: Tells the model when to use it.
        schema: Its arguments as JSON Schema, made with tools/schema.py.
        answer: Makes the reply. It is given the `Memory`, a list of warnings to add to, and every argument of the
            schema as a keyword in snake case: unchecked, and None where the caller left it out.
        read_only: Whether it changes nothing.
        destructive: Whether it takes something away.
        recalls: Whether it is there to recall text, so that its reply is marked as reference material.
    """

    name: str
    description: str
    schema: Json
    answer: Callable[..., Json]
    read_only: bool = False
    destructive: bool = False
    recalls: bool = False

    def call(self, memory: "Memory", given: Mapping[str, Any]) -> Json:
        """Answer a call whose arguments are named as in the schema. Unknown ones are ignored, with a warning."""
        options = {_snake_case(name): given.get(name) for name in self.schema["properties"]}
        unknown = self._about_unknown_arguments(given)
        try:
            reply = self.answer(memory, list(unknown), **options)
        except InputError as error:
            raise InputError(" ".join([str(error), *unknown])) from None  # a misspelt name is often the cause
        return {"note": NOTE, **reply} if self.has_recalled(reply) else reply

    def has_recalled(self, reply: Json) -> bool:
        """Say whether a reply holds text from the memory, and not only what its caller has just written."""
        fields = _RECALLED_FIELDS if self.recalls else ["similar"]
        return any(reply.get(name) for name in fields)

    def as_text(self, reply: Json) -> str:
        """Write a reply as Markdown, for clients that show the model only text."""
        return markdown(reply, recalled=self.recalls)

    def _about_unknown_arguments(self, given: Mapping[str, Any]) -> list[str]:
        properties = self.schema["properties"]
        unknown = [name for name in given if name not in properties]
        for name, schema in properties.items():
            item_properties = schema.get("items", {}).get("properties")
            if item_properties:
                unknown += _unknown_keys(name, given.get(name), item_properties)
        if not unknown:
            return []
        names = ", ".join(map(quoted, unknown[:_UNKNOWN_NAMED]))
        takes = ", ".join(properties) or "none"
        return [f"Unknown arguments were ignored: {names}. {self.name} takes {takes}."]


def _unknown_keys(name: str, value: object, known: Json) -> list[str]:
    """The unknown keys in a list of objects, each named once."""
    try:
        items = arguments.items(name, value, limits.MAX_BATCH)
    except InputError:
        return []  # the tool itself says what is wrong
    keys = dict.fromkeys(key for item in items if isinstance(item, dict) for key in item)
    return [f"{name}[].{key}" for key in keys if key not in known]


@functools.cache
def _snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()
