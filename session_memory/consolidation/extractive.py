"""Consolidation with no language model: file each event under a topic, and quote the weightiest of each topic."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from session_memory.consolidation.batch import Batch, Proposal
from session_memory.consolidation.quoting import TopicText, with_quotes
from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, cited_ids
from session_memory.store.topic_writing import topic_name
from session_memory.store.view import Vector

# With these, MEMORY.md stays under 4 KB.
_MOST_TAG_TOPICS = 16  # a tag gets a new topic only while there are fewer, which leaves room for projects
_MOST_TOPICS = 22
_NAME_BYTES = 32
_SUBJECT_BYTES = 40  # of a description

_LEAST_LIKENESS = 0.35  # an event that is less like a topic's events is not about that subject
_TINY = 1e-6  # keeps a vector of no length from dividing by zero
_PROFILE = TopicText("profile", description="What is known of the user")
_GENERAL = TopicText("general", description="Notes that fit no other topic")


class Extractive:
    """The `Method` that only quotes. It costs nothing, so it takes all that waits in one batch."""

    name = "extractive"
    kinds: Sequence[str] = ("event",)
    most_chars = sys.maxsize
    reviews = False

    def propose(self, batch: Batch) -> Proposal:
        """File each event by its tags, or else by its meaning, or else by its project."""
        filing = _Filing(batch)
        left = filing.file_by_tag(batch.events)
        left = filing.file_by_meaning(left)
        filing.file_by_project(left)
        return Proposal(
            [with_quotes(filing.topics[name], events, batch.cited) for name, events in filing.events.items()]
        )


class _Filing:
    """A batch's topics, old and new, and the events that each has been given so far."""

    def __init__(self, batch: Batch) -> None:
        self.topics = dict(batch.topics)
        self.events: defaultdict[str, list[Event]] = defaultdict(list)
        self._vectors = batch.vectors

    def file_by_tag(self, events: list[Event]) -> list[Event]:
        """File each event under its commonest tag, and return those that found no place."""
        counts = Counter(key for event in events for key in _tag_keys(event))
        topic_of = {key: _new_topic(*key) for key in counts}

        def top_count(event: Event) -> int:
            return max((counts[key] for key in _tag_keys(event)), default=0)

        left = []
        # The commonest tags go first, so that they are the ones to get a topic.
        for event in sorted(events, key=top_count, reverse=True):
            keys = sorted(_tag_keys(event), key=lambda key: counts[key], reverse=True)
            options = list(filter(None, map(topic_of.get, keys)))
            topic = _PROFILE if event.category.casefold() == "user" else self._pick(options)
            if topic:
                self._file(event, topic)
            else:
                left.append(event)
        return left

    def file_by_meaning(self, events: list[Event]) -> list[Event]:
        """File each event under the topic of its project that it is most like, and return those that are like none."""
        centres = self._centres_by_project()
        left = []
        for event in events:
            vector = self._vectors.get(event.id)
            likenesses = []
            if vector is not None:
                likenesses = [(centre @ vector, name) for name, centre in centres[event.project]]
            likeness, name = max(likenesses, default=(0, ""))
            if likeness >= _LEAST_LIKENESS:
                self.events[name].append(event)
            else:
                left.append(event)
        return left

    def file_by_project(self, events: list[Event]) -> None:
        """File each event under its project's name, or under "general"."""
        for event in events:
            topic = _new_topic(event.project, None) if event.project else None
            has_place = topic and (topic.name in self.topics or len(self.topics) < _MOST_TOPICS)
            self._file(event, topic if topic and has_place else _GENERAL)

    def _pick(self, options: list[TopicText]) -> TopicText | None:
        for topic in options:
            if topic.name in self.topics:
                return topic
        if options and len(self.topics) < _MOST_TAG_TOPICS:
            return options[0]
        return None

    def _file(self, event: Event, topic: TopicText) -> None:
        self.topics.setdefault(topic.name, topic)
        self.events[topic.name].append(event)

    def _centres_by_project(self) -> defaultdict[str | None, list[tuple[str, Vector]]]:
        """The mean direction of the events of each topic that has a subject."""
        centres = defaultdict(list)
        for name, topic in self.topics.items():
            if name in (_PROFILE.name, _GENERAL.name):
                continue
            ids = [*cited_ids(topic.text), *(event.id for event in self.events.get(name, ()))]
            vectors = [self._vectors[id] for id in ids if id in self._vectors]
            if vectors:
                centre = np.mean(vectors, axis=0)
                centres[topic.project].append((name, centre / (np.linalg.norm(centre) + _TINY)))
        return centres


def _tag_keys(event: Event) -> list[tuple[str | None, str]]:
    """The same tag in two projects is two subjects."""
    return [(event.project, tag.casefold()) for tag in event.tags]


def _new_topic(project: str | None, tag: str | None) -> TopicText | None:
    """An empty topic such as "shop-payments", or None if these give no valid name."""
    spelled = " ".join(filter(None, (project, tag))).replace("+", "p")  # so that C++ and C differ
    words = re.findall(r"[^\W_]+", spelled)
    subject = " in ".join(filter(None, (tag, project)))
    try:
        name = topic_name(_cut("-".join(words), _NAME_BYTES).rstrip("-"))
    except InputError:
        return None
    return TopicText(name, description=f"Notes on {_cut(subject, _SUBJECT_BYTES)}", project=project)


def _cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")
