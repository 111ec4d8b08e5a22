"""A report of a period, by project: what was decided, what was done, and what is left open."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from session_memory.domain import times
from session_memory.domain.amendment import Amendment
from session_memory.domain.event import Event, cited_ids
from session_memory.domain.filter import Filter
from session_memory.store.view import View

_USUAL_LENGTH = timedelta(days=7)
_MOST_SESSIONS = 3  # whose summaries stand in for a project's events


@dataclass(frozen=True)
class Period:
    """What a report covers. No `project` means all."""

    since: datetime
    until: datetime
    project: str | None

    @classmethod
    def of(cls, since: object, until: object, project: object) -> "Period":
        """Read a caller's arguments, or raise `InputError`. By default it is the seven days up to `until` or now."""
        given = Filter.of(since=since, until=until, project=project)
        start = given.since or (given.until or times.now()) - _USUAL_LENGTH
        end = given.until or max(start, times.end_of(date.today()))
        return cls(start, end, next(iter(given.projects), None))


@dataclass
class ProjectReport:
    """One project's part of a report. Each list is oldest first, and holds a text once.

    Attributes:
        project: Its name, or None for the events that have no project.
        decided: The period's decisions that still held at its end.
        replaced: By a decision's id, the events that it superseded.
        done: The period's actions, and the work that was marked as done in it.
        open: The work that is left to do, however old.
        sessions: Written summaries of the period's last sessions, if nothing was decided or done.
    """

    project: str | None
    decided: list[Event] = field(default_factory=list)
    replaced: dict[str, list[Event]] = field(default_factory=dict)
    done: list[Event] = field(default_factory=list)
    open: list[Event] = field(default_factory=list)
    sessions: list[Event] = field(default_factory=list)


def report(view: View, period: Period) -> list[ProjectReport]:
    """Return the owner's projects that have something to tell, by name, and last what has no project."""
    ever = replace(Filter.of(project=period.project), kinds=("event",), until=period.until)
    within = replace(ever, since=period.since)
    decided = _by_project(view.events(replace(within, categories=["Decision"], as_of=period.until)))
    done = _by_project(_done(view, ever, period))
    left_open = _by_project(view.events(replace(ever, status="open")))
    sessions = _by_project(_summaries(view, replace(within, kinds=("summary",), captured=False)))

    parts = []
    for project in sorted({*decided, *done, *left_open, *sessions}, key=_place_of):
        part = ProjectReport(project, decided=decided[project], done=done[project], open=left_open[project])
        part.replaced = {decision.id: _replaced_by(view, decision) for decision in part.decided}
        if not part.decided and not part.done:
            part.sessions = sessions[project][-_MOST_SESSIONS:]
        parts.append(part)
    return parts


def _done(view: View, ever: Filter, period: Period) -> list[Event]:
    """Newest first, by when it was done."""
    actions = view.events(replace(ever, categories=["Action"], since=period.since))
    timed = [(action.timestamp, action) for action in actions if not action.status]
    for work in view.events(replace(ever, status="done", until=None)):
        finished = _finished_at(view, work)
        if finished and period.since <= finished <= period.until:
            timed.append((finished, work))
    timed.sort(key=lambda pair: pair[0], reverse=True)
    return [event for _, event in timed]


def _finished_at(view: View, work: Event) -> datetime | None:
    """The time of the amendment that marked it as done, or its own if it was recorded so."""
    markings = []
    for entry in filter(None, map(view.stored.get, view.stored.with_derived([work.id]))):
        amendment = Amendment.of(entry)
        if amendment and amendment.target == work.id and "status" in amendment.fields:
            markings.append((amendment.counter, entry.timestamp))
    if markings:
        _, when = max(markings)
        return when
    return work.timestamp if work.dated else None


def _summaries(view: View, wanted: Filter) -> list[Event]:
    """Each session's last written summary, unless it tells of something that is gone. A digest only quotes events."""
    latest: dict[str | None, Event] = {}
    for summary in view.events(wanted):
        if not summary.digest:
            latest.setdefault(summary.session, summary)
    whole = []
    for summary in latest.values():
        as_written = view.stored.get(summary.id) or summary
        if not any(map(view.is_gone, cited_ids(as_written.content))):
            whole.append(summary)
    return whole


def _replaced_by(view: View, decision: Event) -> list[Event]:
    earlier = {old.content: old for old in view.browsing.corrections(decision) if old.superseded_by == decision.id}
    earlier.pop(decision.content, None)  # it would tell nothing
    return list(earlier.values())


def _by_project(newest_first: Iterable[Event]) -> defaultdict[str | None, list[Event]]:
    """Each project's events, oldest first, with only the newest of equal texts."""
    distinct: dict[tuple[str | None, str], Event] = {}
    for event in newest_first:
        distinct.setdefault((event.project, event.content), event)
    groups: defaultdict[str | None, list[Event]] = defaultdict(list)
    for event in reversed(distinct.values()):
        groups[event.project].append(event)
    return groups


def _place_of(project: str | None) -> tuple[bool, str, str]:
    name = project or ""
    return project is None, name.casefold(), name
