"""What an export of one project holds."""

from collections.abc import Iterator

from session_memory.domain.event import Event, derived_id, targets_of
from session_memory.journal.topics import TopicFile
from session_memory.store.view import View


class ProjectPart:
    """A project's entries and topics, and whatever keeps its events corrected, forgotten or purged.

    A correction with no project comes along. One in another project does not, since its text is that project's: a
    marker takes its place, so that what it corrected does not become current again.
    """

    def __init__(self, view: View, project: str) -> None:
        self._view = view
        self._project = project
        self._ids: set[str] = set()
        without_project = []
        for event in view.stored.journal():
            if event.project == project and not any(map(self._is_anothers, event.cites)):
                self._ids.add(event.id)
            elif event.project is None and targets_of(event):
                without_project.append(event)
        self._add_links(without_project)

    def entries(self) -> Iterator[Event]:
        """Give the entries, oldest first. They may still hold forgotten text."""
        for event in self._view.stored.journal():
            if event.id in self._ids:
                yield event
            elif not self._ids.isdisjoint(targets_of(event)):
                yield self._marker(event)

    def paths(self) -> list[str]:
        """Return the paths of the project's topics. MEMORY.md and topics with no project may tell of any."""
        return [file.path for file in self._view.topic_files() if _project_of(file) == self._project]

    def withholds(self, id: str) -> bool:
        """Say whether an entry, and each statement that cites it, must be left out."""
        if self._view.withholds(id):
            return True
        if id in self._ids:
            return False
        # Nothing in the export would tell that such a source was corrected.
        return self._is_anothers(id) or self._view.is_gone(id)

    def _add_links(self, candidates: list[Event]) -> None:
        """Take in the entries that correct or retract one of ours, and in turn those that do so to them."""
        while True:
            linked = {event.id for event in candidates if not self._ids.isdisjoint(targets_of(event))}
            if linked <= self._ids:
                return
            self._ids |= linked

    def _is_anothers(self, id: str) -> bool:
        """Tell whether an entry belongs to another project, or rests on one that does."""
        waiting = [id]
        seen = {id}
        while waiting:
            event = self._view.stored.get(waiting.pop())
            if event is None:
                continue
            if event.project not in (None, self._project):
                return True
            waiting += set(event.cites) - seen
            seen.update(event.cites)
        return False

    def _marker(self, link: Event) -> Event:
        """Return an entry that does to our events what `link` does, and tells nothing else of it."""
        return Event(
            # Not the link's own id, which would keep the real entry out of a later import of everything.
            id=derived_id("export", self._project, link.id),
            timestamp=link.timestamp,
            category="Retraction",
            content="Purged" if link.purged else "Forgotten",
            kind="retraction",
            project=self._project,
            supersedes=tuple(id for id in link.supersedes if id in self._ids),
            retracts=tuple(id for id in link.retracts if id in self._ids),
            purged=link.purged and not self._ids.isdisjoint(link.retracts),
        )


def _project_of(file: TopicFile) -> str | None:
    scope, name = file.audience
    return name if scope == "project" else file.project
