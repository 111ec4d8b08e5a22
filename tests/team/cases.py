"""One table for the server's rules and the hub's policies, so that they cannot drift apart."""

from typing import NamedTuple

# By name: the role and the projects. "root" is an admin outside every project.
MEMBERS = {
    "ada": ("developer", ["atlas", "beta"]),
    "bo": ("developer", ["atlas"]),
    "cy": ("developer", []),
    "rea": ("reader", ["atlas"]),
    "root": ("admin", []),
    "lead": ("admin", ["atlas"]),
}
# By name: the author, the scope, the project, and who sees it. With no author, it is the workspace owner's.
EVENTS = {
    "private": ("ada", "user", "atlas", "ada"),
    "shared": ("ada", "project", "atlas", "ada bo rea lead"),
    "notice": ("root", "org", None, "ada bo cy rea root lead"),
    "owners": (None, "user", None, "root lead"),
    "legacy": (None, "project", "atlas", "ada bo rea lead"),
}


class Case(NamedTuple):
    allowed: bool
    member: str
    action: str
    target: str | None = None
    scope: str | None = None  # by default, the target's
    project: str | None = None


CASES = [
    Case(True, "cy", "write", scope="user"),
    Case(True, "cy", "write", scope="user", project="atlas"),
    Case(False, "rea", "write", scope="user"),
    Case(True, "bo", "write", scope="project", project="atlas"),
    Case(False, "cy", "write", scope="project", project="atlas"),
    Case(False, "rea", "write", scope="project", project="atlas"),
    Case(False, "root", "write", scope="project", project="atlas"),
    Case(True, "root", "write", scope="org"),
    Case(False, "ada", "write", scope="org"),
    Case(True, "ada", "correct", "private"),
    Case(True, "ada", "correct", "private", "project"),
    Case(False, "bo", "correct", "private"),
    Case(False, "root", "correct", "private"),
    Case(True, "ada", "correct", "shared"),
    Case(False, "ada", "correct", "shared", "user"),
    Case(False, "ada", "correct", "shared", "project", "beta"),
    Case(False, "bo", "correct", "shared"),
    Case(False, "root", "correct", "shared", "org"),
    Case(True, "lead", "correct", "shared"),
    Case(True, "lead", "correct", "shared", "org"),
    Case(True, "lead", "correct", "notice"),
    Case(False, "lead", "correct", "notice", "project", "atlas"),
    Case(False, "ada", "correct", "notice"),
    Case(True, "root", "correct", "owners"),
    Case(False, "ada", "correct", "legacy"),
    Case(True, "ada", "forget", "private"),
    Case(False, "bo", "forget", "private"),
    Case(True, "root", "forget", "private"),
    Case(True, "ada", "forget", "shared"),
    Case(False, "bo", "forget", "shared"),
    Case(False, "rea", "forget", "shared"),
    Case(True, "root", "forget", "shared"),
    Case(False, "ada", "forget", "notice"),
    Case(False, "ada", "forget", "legacy"),
    Case(True, "lead", "forget", "legacy"),
]

# Further events, for an amendment to name as a successor.
SUCCESSORS = {
    "adas": ("ada", "user", None),
    "bos": ("bo", "user", None),
    "atlas": ("bo", "project", "atlas"),
    "beta": ("ada", "project", "beta"),
    "everyones": ("root", "org", None),
    "owners too": (None, "user", None),
}


class Amending(NamedTuple):
    allowed: bool
    member: str
    target: str
    fields: tuple[tuple[str, object], ...] = ()
    successor: str | None = None
    forgotten_by: str | None = None  # the amendment restores what this member forgot
    purged: bool = False  # or what the owner purged


RATED = (("importance", 9),)
MOVED = (("project", "beta"),)
AMENDINGS = [
    Amending(True, "ada", "private", RATED),
    Amending(False, "bo", "private", RATED),
    Amending(False, "root", "private", RATED),
    Amending(True, "ada", "shared", RATED),
    Amending(False, "bo", "shared", RATED),
    Amending(False, "rea", "shared", RATED),
    Amending(False, "root", "shared", RATED),
    Amending(True, "lead", "shared", RATED),
    Amending(True, "lead", "notice", RATED),
    Amending(False, "ada", "notice", RATED),
    Amending(True, "root", "owners", RATED),
    Amending(False, "ada", "legacy", RATED),
    Amending(True, "lead", "legacy", RATED),
    Amending(True, "ada", "private", MOVED),
    Amending(True, "root", "notice", MOVED),
    Amending(False, "ada", "shared", MOVED),
    Amending(False, "lead", "shared", (("project", None),)),
    Amending(True, "ada", "private", successor="adas"),
    Amending(True, "ada", "private", successor="beta"),
    Amending(False, "ada", "private", successor="bos"),
    Amending(False, "ada", "private", successor="private"),
    Amending(True, "ada", "shared", successor="atlas"),
    Amending(True, "ada", "shared", successor="everyones"),
    Amending(False, "ada", "shared", successor="adas"),
    Amending(False, "ada", "shared", successor="beta"),
    Amending(False, "bo", "shared", successor="atlas"),
    Amending(True, "lead", "notice", successor="everyones"),
    Amending(False, "lead", "notice", successor="atlas"),
    Amending(True, "lead", "owners", successor="owners too"),
    Amending(False, "lead", "owners", successor="atlas"),
    Amending(True, "ada", "shared", forgotten_by="ada"),
    Amending(True, "ada", "private", RATED, forgotten_by="ada"),
    Amending(False, "bo", "shared", forgotten_by="ada"),
    Amending(False, "rea", "shared", forgotten_by="ada"),
    Amending(False, "ada", "shared", forgotten_by="lead"),
    Amending(False, "ada", "private", forgotten_by="root"),
    Amending(True, "lead", "shared", RATED, forgotten_by="root"),
    Amending(True, "root", "private", forgotten_by="root"),
    Amending(True, "root", "shared", forgotten_by="ada"),
    Amending(False, "root", "private", RATED, forgotten_by="root"),
    Amending(False, "root", "shared", successor="everyones", forgotten_by="root"),
    Amending(False, "ada", "shared", purged=True),
    Amending(False, "lead", "shared", purged=True),
    Amending(False, "root", "private", purged=True),
]


def seen_by(member):
    return {name for name, (*_, readers) in EVENTS.items() if member in readers.split()}
