"""What an export of one project holds."""

from collections.abc import Iterator
from dataclasses import replace

from session_memory.domain.amendment import AMENDMENT_KIND, AMENDS_KEY, Amendment
from session_memory.domain.event import PROJECT_KIND, Event, derived_id, targets_of
from session_memory.journal.topics import TopicFile
from session_memory.store.view import View


class ProjectPart:
    """A project's entries and topics, and whatever keeps its events corrected, amended, forgotten or purged.

    An event belongs to the project that its amendments leave it in. A correction or successor with no project comes
    along. One in another project does not, since its text is that project's: a marker takes the place of such a
    correction, so that what it corrected does not become current again.
    """

    def __init__(self, view: View, project: str) -> None:
        self._view = view
        self._project = project = view.projects.current(project)
        self._ids: set[str] = set()
        successors = view.stored.successors()
        without_project = []
        amendments = []
        for event in view.stored.journal():
            if event.kind == AMENDMENT_KIND:
                amendments.append(event)
                continue
            belongs_to = self._project_now(event)
            if belongs_to == project and not any(map(self._is_anothers, event.cites)):
                self._ids.add(event.id)
            elif belongs_to is None and (targets_of(event) or event.id in successors):
                without_project.append(event)
        links = list(filter(None, map(Amendment.of, amendments)))
        self._add_links(without_project, links)
        self._ids.update(entry.id for entry in amendments if Amendment.of(entry) and entry.cites[0] in self._ids)

    def entries(self) -> Iterator[Event]:
        """Give the entries, oldest first. They may still hold forgotten text."""
        for event in self._view.stored.journal():
            if event.id in self._ids and event.kind == PROJECT_KIND:  # its names are part of what it says
                yield event
            elif event.id in self._ids:
                # The project in which a moved event was recorded is another's name.
                entry = self._without_other_projects(replace(event, project=self._project_now(event)))
                if entry:
                    yield entry
            elif not self._ids.isdisjoint(targets_of(event)):
                yield self._marker(event)

    def paths(self) -> list[str]:
        """Return the paths of the project's topics. MEMORY.md and topics with no project may tell of any."""
        return [file.path for file in self._view.with_users().topic_files() if _project_of(file) == self._project]

    def withholds(self, id: str) -> bool:
        """Say whether an entry, and each statement that cites it, must be left out."""
        if self._view.withholds(id):
            return True
        if id in self._ids:
            return False
        # Nothing in the export would tell that such a source was corrected.
        return self._is_anothers(id) or self._view.is_gone(id)

    def _project_now(self, entry: Event) -> str | None:
        """An amendment or a retraction is wherever its target has been moved to."""
        subjects = entry.cites if entry.kind == AMENDMENT_KIND else entry.retracts
        subject = self._view.stored.amended(subjects[0] if len(subjects) == 1 else entry.id)
        return (subject or entry).project

    def _add_links(self, candidates: list[Event], amendments: list[Amendment]) -> None:
        """Take in the entries that correct, succeed or retract one of ours, and in turn those that do so to them."""
        while True:
            linked = {event.id for event in candidates if not self._ids.isdisjoint(targets_of(event))}
            successors = {each.successor for each in amendments if each.target in self._ids}
            linked.update(
                event.id for event in candidates if event.id in successors and not self._is_anothers(event.id)
            )
            if linked <= self._ids:
                return
            self._ids |= linked

    def _without_other_projects(self, entry: Event) -> Event | None:
        """Return an amendment without a move to another project, or None if that was all. A later one overruled it."""
        amendment = Amendment.of(entry)
        if amendment is None:
            return entry
        changes = dict(entry.extra[AMENDS_KEY])
        markers = [self._marker_id(id) for id in amendment.undoes if id not in self._ids]
        if markers:  # they stand in for what it undoes
            changes["undoes"] = [*amendment.undoes, *markers]
        if changes.get("project") in (None, *self._view.projects.names_of(self._project)):
            return replace(entry, extra={**entry.extra, AMENDS_KEY: changes})

        del changes["project"]
        rest = amendment._replace(fields={name: value for name, value in amendment.fields.items() if name in changes})
        if rest.is_empty:
            return None
        return replace(entry, content=rest.sentence(), extra={**entry.extra, AMENDS_KEY: changes})

    def _is_anothers(self, id: str) -> bool:
        """Tell whether an entry belongs to another project, or rests on one that does."""
        waiting = [id]
        seen = {id}
        while waiting:
            event = self._view.stored.amended(waiting.pop())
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
            id=self._marker_id(link.id),
            timestamp=link.timestamp,
            category="Retraction",
            content="Purged" if link.purged else "Forgotten",
            kind="retraction",
            project=self._project,
            supersedes=tuple(id for id in link.supersedes if id in self._ids),
            retracts=tuple(id for id in link.retracts if id in self._ids),
            purged=link.purged and not self._ids.isdisjoint(link.retracts),
        )

    def _marker_id(self, id: str) -> str:
        """Not the link's own id, which would keep the real entry out of a later import of everything."""
        return derived_id("export", self._project, id)


def _project_of(file: TopicFile) -> str | None:
    scope, name = file.audience
    return name if scope == "project" else file.project
