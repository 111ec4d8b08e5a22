"""The paths that an event is about, and whether one of them is the file or folder that a caller asks for."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable

from session_memory.domain.limits import MAX_PATH

# A run of the characters that paths are made of. It takes in a URL or an address whole, so that those can be refused.
# Some frameworks call a folder "[id]" or "(shop)".
_RUN = re.compile(r"(?:[A-Za-z]:(?=[/\\]))?(?:[\w.~@+/\\-]|:(?=//)|(?<=/)[(\[]\[?[\w.-]{1,50}\]?[)\]])+")
# Thai, Chinese, Japanese and Korean, which set no space between a path and the next word
_UNSPACED = re.compile("[\u0e00-\u0e7f\u2e80-\ud7af]+")
# The end of "orders.py" or ".gitignore", but not of "v1.2"
_EXTENSION = re.compile(r"\.[A-Za-z]\w*$")
_DRIVE = re.compile(r"[A-Za-z]:/")
_LINE_NUMBER = re.compile(r"(?::\d+){1,2}$|#L\d+(?:-L?\d+)?$")
# A text names a path only if it has one of these, which spares most texts and most words a closer look.
_SIGN_OF_A_PATH = re.compile(r"[/\\]|\.[A-Za-z]|[a-z]file\b")
_PLAIN_FILES = ("Makefile", "Dockerfile", "Containerfile", "Gemfile", "Jenkinsfile", "Procfile", "Rakefile")
# Many folders of one repository have a file of such a name, so the name alone does not say which is meant.
_COMMON_NAME = re.compile(
    r"(?:readme|__init__|__main__|index|main|mod|lib|conftest|package|cargo|pom|build|makefile|dockerfile"
    r"|utils?|types|models|views|tests?|config)",
    re.I,
)
_MOST_NAMED = 200  # in one text; one with more is a listing, and the rest of it is not read


def normal(path: str) -> str:
    """Spell a path in one way: with forward slashes, and without "./", a closing slash or a line number."""
    slashed = unicodedata.normalize("NFC", path).replace("\\", "/")
    return posixpath.normpath(_LINE_NUMBER.sub("", slashed))


def is_absolute(path: str) -> bool:
    """Say whether a normal path starts at the top of a disk or at a home folder, on any system."""
    return path.startswith(("/", "~/")) or bool(_DRIVE.match(path))


def named_in(text: str) -> list[str]:
    """Return the distinct paths that a text names, in their normal spelling."""
    if not _SIGN_OF_A_PATH.search(text):
        return []
    found: dict[str, None] = {}
    runs = _RUN.findall(text)
    if _UNSPACED.search(text):
        runs += _RUN.findall(_UNSPACED.sub(" ", text))
    for run in filter(_SIGN_OF_A_PATH.search, runs):
        word = run.rstrip(".-+").removeprefix("@")  # clients attach a file as @path
        if _is_path(word):
            found[normal(word)] = None
        if len(found) == _MOST_NAMED:
            break
    return list(found)


def is_listed(wanted: str, files: Iterable[str]) -> bool:
    """Say whether one of an event's `files` is the wanted file, or lies in the wanted folder."""
    return any(_is_within(file, wanted) for file in files)


def is_named(wanted: str, names: Iterable[str]) -> bool:
    """Say the same of the paths that a text names. People leave out a path's start, and write "and/or" too."""
    for name in names:
        is_file = has_file_name(name)
        if is_file and _is_end_of(name, wanted) and not _COMMON_NAME.fullmatch(_stem_if_bare(name)):
            return True
        is_surely_a_path = is_file or "/" in wanted or name == wanted
        if is_surely_a_path and _is_within(name, wanted):
            return True
    return False


def is_meant(name: str, paths: Iterable[str]) -> bool:
    """Say whether a path that a query names, perhaps without its start, is one of these or a folder of one."""
    return any(_is_within(path, name) or _is_end_of(name, path) for path in paths)


def _is_path(word: str) -> bool:
    if len(word) > MAX_PATH or "://" in word or not word.strip("./\\~"):
        return False
    if "/" in word or "\\" in word:
        return True
    return "@" not in word and has_file_name(word)


def has_file_name(path: str) -> bool:
    """Say whether a path ends as a file's does, and so is neither a folder nor two words with a slash."""
    return bool(_EXTENSION.search(path)) or posixpath.basename(path) in _PLAIN_FILES


def _stem_if_bare(name: str) -> str:
    return "" if "/" in name else name.partition(".")[0]


def _is_end_of(end: str, path: str) -> bool:
    return path.endswith(f"/{end}")


def _is_within(path: str, wanted: str) -> bool:
    """If only one of the two is absolute, its repository's top is not known, and may be any of its folders."""
    if is_absolute(path) == is_absolute(wanted):
        return f"{path}/".startswith(f"{wanted}/")
    if is_absolute(path):
        return f"/{wanted}/" in f"{path}/"
    parts = wanted.split("/")
    return any(f"{path}/".startswith("/".join([*parts[start:], ""])) for start in range(1, len(parts)))
