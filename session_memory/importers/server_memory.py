"""The knowledge graph of `@modelcontextprotocol/server-memory`: `memory.jsonl`. It has no dates."""

from collections.abc import Iterator

from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Skipped, Source, tags

NAME = "server-memory graph"


def recognises(source: Source) -> bool:
    return any("entityType" in each or "relationType" in each for each in source.sample)


def read(source: Source) -> Iterator[Item]:
    for record in source.records():
        match record:
            case Skipped():
                yield record
            case {"type": "entity", "name": str(name)}:
                kind, observations = record.get("entityType"), record.get("observations")
                observations = observations if isinstance(observations, list) and observations else [kind or "entity"]
                for each in observations:
                    usable = isinstance(each, str) and each.strip()
                    yield _fact(source, f"{name}: {each}", tags(kind)) if usable else Skipped("an empty observation")
            case {"type": "relation", "from": str(start), "to": str(end), "relationType": str(verb)}:
                yield _fact(source, f"{start} {verb.replace('_', ' ')} {end}", ())
            case _:
                yield Skipped("neither an entity nor a relation")


def _fact(source: Source, text: str, labels: tuple[str, ...]) -> Event:
    id = derived_id("server-memory", text)
    return Event(id, source.modified, "Context", text, tags=labels, client="server-memory", dated=False)
