"""What the tests of Qdrant record and ask."""

import shutil

from tests.support import call, contents

SURGERY = "The veterinarian said that the dog needs surgery."
PET = "pet operation"  # which shares no word with that
LINTER = "Our linter allows 100 columns."


def record(memory, *texts, **fields):
    return memory.record_many([{"category": "Context", "content": text, **fields} for text in texts])


def parcels(count):
    return [f"Shipped parcel {number} to the depot." for number in range(count)]


def pet_operations(count):
    """Texts that are all closer to `PET` than `SURGERY` is."""
    return [f"Pet operation {number}" for number in range(count)]


def copy_journal(source, target):
    shutil.copytree(source.workspace / "memories", target / "memories", dirs_exist_ok=True)


def assert_found_by_meaning(memory, text=SURGERY, **options):
    reply = call(memory, "memory_query", query=PET, limit=1, **options)
    assert contents(reply["events"]) == [text]
    assert "warnings" not in reply


def warning_of_query(memory):
    """Check that words still find `LINTER`, and return what the reply warns of."""
    reply = call(memory, "memory_query", query="linter")
    assert contents(reply["events"]) == [LINTER]
    return " ".join(reply["warnings"])
