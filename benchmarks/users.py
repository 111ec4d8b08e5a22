"""One user's query against the owner's, in an application with many users. Exits 1 if a target is missed.

A user's query must cost no more than the owner's over all events, and must find all of that user's matches and none of
another's. Making the user's `Memory` is timed with it.
"""

import itertools
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from statistics import median

import click

from benchmarks import texts
from benchmarks.stdio import scratch, timed
from session_memory import Event, Memory
from session_memory.domain.event import derived_id
from session_memory.domain.users import user_actor

_ASKED_USERS = 200
_EVENTS_A_DAY = 1_000
_COMMON_WORD = "service"  # every event holds it, so a search that picked candidates before filtering would miss some
_OWNERS, _USERS = "the owner's query", "a user's query"


def name_of(number: int) -> str:
    return f"customer{number}@example.invalid"


def made_up(events: int, users: int) -> Iterator[Event]:
    """The users take turns, so each one's events are spread over the whole journal."""
    now = datetime.now(UTC).replace(microsecond=0)
    for number, text in enumerate(itertools.islice(texts.sentences(), events)):
        when = now - timedelta(days=(events - number) / _EVENTS_A_DAY)
        actor = user_actor(name_of(number % users))
        yield Event(derived_id(text), when, "Context", text, session=f"chat-{number}", actor=actor)


@click.command(help=__doc__)
@click.argument("events", type=click.IntRange(min=100), default=100_000)
@click.argument("users", type=click.IntRange(min=1), default=10_000)
@click.option("--words-only", is_flag=True, help="Switch the search model off.")
def main(events: int, users: int, words_only: bool) -> None:
    if not 1 <= events / users <= 1_000:
        raise click.UsageError("Give each user from 1 to 1,000 events, which one query can return.")
    owned = defaultdict(set)
    for event in made_up(events, users):
        owned[event.actor].add(event.id)
    names = [name_of(number) for number in random.Random(0).sample(range(users), min(users, _ASKED_USERS))]
    questions = (" ".join(sentence.split()[1:7]) for sentence in texts.sentences(seed=1))
    samples = defaultdict(list)
    incomplete = 0

    with scratch(**({"SESSION_MEMORY_EMBEDDINGS": "off"} if words_only else {})) as place:
        place.enter()
        place.configure(retentionDays=0)
        with Memory(place.workspace, project="*", background=False) as memory:
            memory.merge(made_up(events, users))
            memory.index()
            for name, question in zip(names, questions, strict=False):
                memory.query(question)  # so that neither pays for embedding it, or for reading its words from disk
                samples[_OWNERS].append(timed(memory.query, question)[1])
                user, making = timed(memory.for_user, name)
                samples[_USERS].append(making + timed(user.query, question)[1])
                samples["for_user alone"].append(making)
                samples["a user's context"].append(timed(user.context)[1])
                for mode in ("auto", "keyword"):
                    found = {hit.event.id for hit in user.query(_COMMON_WORD, mode=mode, limit=1_000)}
                    incomplete += found != owned[user_actor(name)]
            for name in names:
                samples["a user's record"].append(timed(memory.for_user(name).record, "User", "Likes tea")[1])
            samples["erase_user"].append(timed(memory.erase_user, names[0])[1])

    ms = {name: median(values) for name, values in samples.items()}
    click.echo(f"| {events:,} events of {users:,} users | median ms |\n| --- | --: |")
    for name, took in ms.items():
        click.echo(f"| {name} | {took:,.2f} |")
    ratio = ms[_USERS] / ms[_OWNERS]
    click.echo(f"\n{_USERS} / {_OWNERS} = {ratio:.2f} (at most 1)")
    click.echo(f"queries that did not give exactly the user's matches: {incomplete} of {2 * len(names)} (none)")
    sys.exit(ratio > 1 or incomplete > 0)


if __name__ == "__main__":
    main()
