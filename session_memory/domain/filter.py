"""Which entries a read asks for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from session_memory.domain import arguments, paths, times
from session_memory.domain.access import Audience
from session_memory.domain.errors import InputError
from session_memory.domain.event import RECALLED_KINDS, SCOPES

# The kinds that a list of what happened shows. A conversation's turns would drown them.
LISTED_KINDS = ("event", "summary")
ALL_PROJECTS = "*"
SEARCH_MODES = ("auto", "keyword", "exact")

# Another machine's clock may run fast, and its latest events are recent all the same.
_CLOCK_ALLOWANCE = timedelta(days=1)


@dataclass(frozen=True)
class Filter:
    """An entry passes when it meets every condition that is set. A superseded one passes only if that is asked for."""

    kinds: Sequence[str] = RECALLED_KINDS
    categories: Sequence[str] = ()  # any of these
    tags: Sequence[str] = ()  # all of these
    projects: Sequence[str] = ()  # any of these; "" stands for no project
    any_case: bool = False  # if none of `projects` has an entry, take those that differ only in letter case
    has_project: bool = False
    session: str | None = None  # "" stands for no session
    scope: str | None = None
    status: str | None = None
    file: str | None = None  # a file or folder in its normal spelling, which the entry lists or names
    with_preferences: bool = False  # let what is known of the user, and has no project, pass `projects`
    captured: bool | None = None  # only what a hook captured, or only all else
    audience: Audience | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None  # as things stood then: what was superseded later still passes
    with_superseded: bool = False
    with_old_digests: bool = True  # whether those count among the superseded
    dated: bool = False  # leave out text that has no date
    without: Collection[str] = ()  # ids to leave out

    @classmethod
    def of(
        cls,
        *,
        categories: object = None,
        tags: object = None,
        since: object = None,
        until: object = None,
        as_of: object = None,
        session: object = None,
        project: object = None,
        scope: object = None,
        status: object = None,
        file: object = None,
    ) -> "Filter":
        """Make a filter from a caller's arguments, and raise `InputError` if one is wrong."""
        named = arguments.label("project", project)
        is_one_project = named not in (None, ALL_PROJECTS)
        path = arguments.path("file", file)
        wanted = cls(
            categories=arguments.labels("categories", categories),
            tags=arguments.tags(tags),
            projects=[named] if named and is_one_project else (),
            any_case=is_one_project,
            session=arguments.label("session", session),
            scope=arguments.choice("scope", scope, SCOPES),
            status=arguments.status(status),
            file=paths.normal(path) if path else None,
            since=_moment("since", since, whole_day=False),
            until=_moment("until", until, whole_day=True),
            as_of=_moment("asOf", as_of, whole_day=True),
        )
        if wanted.since and wanted.until and wanted.since > wanted.until:
            raise InputError(f"since: {wanted.since:%Y-%m-%d %H:%M} is after until. Give the earlier time as since.")
        return wanted

    def with_history(self) -> "Filter":
        """Return a filter that also passes what was replaced, but no old digest, since the last one repeats it."""
        return replace(self, with_superseded=True, with_old_digests=False)

    @classmethod
    def recent(cls, age: timedelta, projects: Sequence[str] = ()) -> "Filter":
        """Make a filter for the events and summaries that are at most this old."""
        now = times.now()
        return cls(LISTED_KINDS, projects=projects, since=now - age, until=now + _CLOCK_ALLOWANCE)

    @classmethod
    def day(cls, day: date) -> "Filter":
        """Make a filter for the events and summaries of one local day."""
        return cls(LISTED_KINDS, since=times.start_of(day), until=times.end_of(day))


def _moment(name: str, value: object, *, whole_day: bool) -> datetime | None:
    if value in (None, ""):
        return None
    return times.moment(name, value, whole_day=whole_day)
