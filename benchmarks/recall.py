"""What an agent gets from this product on each data set: hits, `similar`, `weak`, and the size of a reply.

DATA_FOLDER holds data sets, whose shape benchmarks/data_sets.py gives. Events are recorded and questions asked through
the tools, over stdio. With --link, the script acts as an agent that makes no mistake: whenever `similar` shows the
event that a record replaces, it links the two.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import click

from benchmarks.data_sets import DataSet, Question, read_sets
from benchmarks.stdio import BenchmarkError, Client, Samples, scratch

_DEFAULT_CHARS = 8_000  # given as maxChars, it is the usual budget with no trailing hit shortened


class Journal:
    """One set as it was recorded."""

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}  # by id
        self.successors: dict[str, str] = {}  # by key

    def current(self, key: str) -> str:
        while key in self.successors:
            key = self.successors[key]
        return key


def record(client: Client, data: DataSet, samples: Samples, *, cues: bool, link: bool) -> Journal:
    journal = Journal()
    for event in data.events:
        given = {"content": event.content, "timestamp": event.timestamp, "session": event.session}
        reply = client.call("memory_record", category="Context", cues=event.cues if cues else [], **given)
        journal.keys[reply["event"]["id"]] = event.key
        shown = [each["id"] for each in reply.get("similar", ())]
        replaced = [id for id in shown if journal.keys[id] in event.replaces]
        if event.replaces:
            samples["similar shows what is replaced"].append(bool(replaced))
        else:
            samples["similar shows on other records"].append(bool(shown))
        if replaced and link:
            client.call("memory_update", ids=replaced, supersededBy=reply["event"]["id"])
            journal.successors |= {journal.keys[id]: event.key for id in replaced}
    return journal


def ask(client: Client, journal: Journal, question: Question, samples: Samples) -> None:
    reply = client.call("memory_query", query=question.question)
    if reply.get("warnings"):
        raise BenchmarkError(f"The server is not searching as it should: {reply['warnings']}")
    samples["weak, with an answer" if question.evidence else "weak, with none"].append(bool(reply.get("weak")))
    if not question.evidence:
        return

    wanted = {journal.current(key) for key in question.evidence}
    right = [_answers(hit, journal, wanted, question) for hit in reply["events"]]
    samples["recall@10"].append(sum(right) / len(wanted))
    samples["hit@5"].append(any(right[:5]))
    samples["hit@1"].append(any(right[:1]))
    samples[f"hit@1, {question.kind}"].append(any(right[:1]))

    whole = client.call("memory_query", query=question.question, maxChars=_DEFAULT_CHARS)
    samples["reply, as a share of an unshortened one"].append(len(json.dumps(reply)) / len(json.dumps(whole)))
    if any(right) and right.index(True) < len(whole["events"]):
        place = right.index(True)
        is_cut = len(reply["events"][place]["content"]) < len(whole["events"][place]["content"])
        samples["the answer was shortened"].append(is_cut)


def _answers(hit: dict[str, Any], journal: Journal, wanted: set[str], question: Question) -> bool:
    """A question about an old version is answered by the current one only if that comes with `was`."""
    key = journal.keys[hit["id"]]
    return key in wanted and (key in question.evidence or "was" in hit)


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="Only the sets whose names start so; may be repeated.")
@click.option("--cues", is_flag=True, help="Record each event with its cues.")
@click.option("--link", is_flag=True, help="Link the replaced events that `similar` shows.")
@click.option("--model", help="A value for SESSION_MEMORY_EMBEDDINGS, such as off.")
@click.option("--qdrant", is_flag=True, help="Keep the vectors in Qdrant's local mode, in a scratch folder.")
def main(data_folder: Path, only: Sequence[str], cues: bool, link: bool, model: str | None, qdrant: bool) -> None:
    families: dict[str, Samples] = defaultdict(lambda: defaultdict(list))
    for data in read_sets(data_folder):
        if only and not data.name.startswith(tuple(only)):
            continue
        samples = families[data.family]
        with scratch(**({"SESSION_MEMORY_EMBEDDINGS": model} if model else {})) as place:
            if qdrant:
                place.env["SESSION_MEMORY_QDRANT"] = str(place.home / "qdrant")
            place.configure(retentionDays=0)
            place.run("index")  # fetches the model, which a call would not wait for
            client = place.serve()
            journal = record(client, data, samples, cues=cues, link=link)
            for question in data.questions:
                ask(client, journal, question, samples)

    for family, samples in families.items():
        click.echo(family)
        for name, values in sorted(samples.items()):
            click.echo(f"  {name:42}{mean(values):.3f}  of {len(values)}")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
