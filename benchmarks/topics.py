"""What calls cost with few topics and with many, by words alone. Exits 1 if one grows faster than its job.

A call that lists every topic may grow with their number. One that concerns a single topic, or a single user's, should
hardly grow. Half of the topics are written and described, and half are pages of quotes, as consolidation makes them.
"""

import itertools
import sys
import time
from collections.abc import Callable
from statistics import median

import click

from benchmarks import texts
from benchmarks.stdio import Scratch, scratch, timed
from session_memory import Memory
from session_memory.domain.access import Member
from session_memory.journal.topics import Parts, TopicFile
from session_memory.tools import TOOLS

_EVENTS = 10_000
_QUOTES = 5  # on a page
_ROUNDS = 15
_SETTLING_SECONDS = 2.5  # a file that is younger is read again at every look
_NOISE = 1.5  # what a ratio of two medians may be off by
_MOST_FOR_ONE = 3  # times as much, for a call whose job does not grow
_LISTS_ALL = ("context", "topics()", "write_topic", "status", "memory_status")  # `write_topic` renews MEMORY.md


def write_topics(place: Scratch, memory: Memory, count: int) -> None:
    events = itertools.cycle(hit.event for hit in memory.query(limit=1_000))
    for number in range(count):
        quoted = itertools.islice(events, _QUOTES)
        lines = [f"- {each.timestamp:%Y-%m-%d} Decision: {each.content} [{each.id}]" for each in quoted]
        is_page = number % 2 == 1
        parts = Parts(ours=["## Current decisions", "", *lines] if is_page else lines)
        file = TopicFile(f"topics/subject-{number}.md", "" if is_page else f"About subject {number}", parts=parts)
        place.write(file.path, file.stored())


def measure(count: int) -> dict[str, float]:
    with scratch(SESSION_MEMORY_EMBEDDINGS="off") as place:
        place.enter()
        texts.load(place, _EVENTS)
        with Memory(place.workspace, project="*", background=False) as memory:
            write_topics(place, memory, count)
            time.sleep(_SETTLING_SECONDS)
            member = memory.acting_as(Member.of("ada", "developer"))  # who is filtered as a user is
            member.write_topic("diet", "Avoids peanuts")
            memory.index()
            numbers = itertools.count()
            calls: dict[str, Callable[[], object]] = {
                "context": memory.context,
                "topics(name)": lambda: memory.topics("subject-7"),
                "one member's topics()": member.topics,
                "topics()": memory.topics,
                "status": memory.status,
                "memory_status": lambda: TOOLS["memory_status"].call(memory, {}),
                "write_topic": lambda: memory.write_topic(f"new-{next(numbers)}", "A new note", description="New"),
            }
            return {name: median(timed(call)[1] for _ in range(_ROUNDS)) for name, call in calls.items()}


@click.command(help=__doc__)
@click.argument("few", type=click.IntRange(min=10), default=200)
@click.argument("many", type=click.IntRange(min=10), default=2_000)
def main(few: int, many: int) -> None:
    with_few, with_many = measure(few), measure(many)
    click.echo(f"| median ms | {few:,} topics | {many:,} topics | ratio | at most |\n| --- | --: | --: | --: | --: |")
    missed = False
    for name, took in with_many.items():
        ratio = took / with_few[name]
        most = _NOISE * many / few if name in _LISTS_ALL else _MOST_FOR_ONE
        click.echo(f"| {name} | {with_few[name]:,.2f} | {took:,.2f} | {ratio:.1f} | {most:g} |")
        missed |= ratio > most
    sys.exit(missed)


if __name__ == "__main__":
    main()
