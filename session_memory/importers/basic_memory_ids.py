"""The ids under which the first release stored the lines of a basic-memory note.

That release read a note line by line. Workspaces hold its ids, and retractions name them, so nothing here may change.
"""

import re
from collections.abc import Sequence

from markdown_it.token import Token

from session_memory.domain.event import derived_id

_OBSERVATION = re.compile(r"\s*[-*+] +\[(?![ xX-]\])[^\[\]]+\] +(?P<text>\S.*)")
_RELATION = re.compile(r"\s*[-*+] +(?:(?P<verb>[^\s\[]+) +)?\[\[(?P<target>[^\[\]]+)\]\](?P<remark> +\(.*\))?\s*")


def fact_id(text: str) -> str:
    """Return the id of an event. It comes from the words alone, so that a change of spacing keeps it."""
    return derived_id("basic-memory", text.split())


def former_ids(title: str, lines: Sequence[str], tokens: Sequence[Token]) -> dict[int, str]:
    """Return by number, for each line that was stored, the id of its event. `tokens` are those lines as Markdown."""
    headings = {token.map[0] for token in tokens if token.map and token.type == "heading_open"}
    code: set[int] = set()
    for token in tokens:
        if token.map and token.tag == "code":
            code.update(range(*token.map))

    ids = {}
    sections: list[tuple[str, list[int]]] = [("", [])]
    for number, line in enumerate(lines):
        if number in headings:
            sections.append((line.strip("# "), []))
            continue
        fact = "" if number in code else _fact(title, line)
        if fact:
            ids[number] = fact_id(fact)
        elif line.strip():
            _, numbers = sections[-1]
            numbers.append(number)

    for heading, numbers in sections:
        lead = title if heading in ("", title) else f"{title}, {heading}"
        text = "\n".join(lines[number] for number in numbers)
        ids |= dict.fromkeys(numbers, fact_id(f"{lead}: {text}"))
    return ids


def _fact(title: str, line: str) -> str:
    observation = _OBSERVATION.fullmatch(line)
    if observation:
        return f"{title}: {observation['text']}"
    relation = _RELATION.fullmatch(line)
    if relation:
        verb = (relation["verb"] or "links to").replace("_", " ")
        return f"{title} {verb} {relation['target']}{relation['remark'] or ''}"
    return ""
