"""Made-up events for benchmarks that measure cost, where the words need not mean anything."""

import itertools
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from benchmarks.stdio import Scratch
from session_memory.domain.event import derived_id

_SUBJECTS = "billing search upload export login queue cache report invoice webhook scheduler gateway"
_WORDS = """timeout retry index schema token limit worker region backup latency release migration customer config
    rollback alert budget replica cursor batch header session quota archive owner review staging deadline"""
_CATEGORIES = ("Decision", "Action", "Context", "Action", "System")
_EVENTS_A_DAY = 100


def sentences(seed: int = 0) -> Iterator[str]:
    """No two are equal."""
    chance, subjects, words = random.Random(seed), _SUBJECTS.split(), _WORDS.split()
    for number in itertools.count():
        said = " ".join(chance.choices(words, k=chance.randint(10, 22)))
        yield f"The {chance.choice(subjects)} service needs {said}, case {seed}-{number}."


def load(place: Scratch, count: int, **fields: str) -> None:
    """Import this many events, a hundred a day and ten a session, ending yesterday."""
    place.configure(retentionDays=0)
    morning, path = datetime.now(UTC).replace(hour=9, minute=0, second=0), place.root / "events.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(itertools.islice(sentences(), count)):
            days_ago, minute = divmod(number, _EVENTS_A_DAY)
            entry = {
                "type": "entry",
                "id": derived_id(text),
                "timestamp": (morning + timedelta(days=-1 - days_ago, minutes=minute)).isoformat(),
                "category": _CATEGORIES[number % len(_CATEGORIES)],
                "content": text,
                "tags": [text.split()[1], text.split()[4]][: number % 3],
                "importance": 3 + number % 7,
                "session": f"session-{number // 10}",
                "project": f"project-{days_ago % 5}",
            }
            file.write(json.dumps(entry | fields) + "\n")
    place.run("import", str(path))
