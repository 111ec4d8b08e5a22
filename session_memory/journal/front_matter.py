"""The YAML header of a Markdown file."""

import logging
import re
from collections.abc import Sequence
from typing import Any

_log = logging.getLogger(__name__)

# A workspace may come from anywhere, so these bound the time and memory that one header can cost.
_MOST_LINES = 1_000
_MOST_CHARACTERS = 200_000
_MOST_DEPTH = 20

_SUBHEADING = re.compile(r"^##+ ", re.M)
# Half of a surrogate pair as `ascii` spells it: \ud800
_SURROGATE = re.compile(r"\\ud[89a-f]")


def split_front_matter(lines: Sequence[str]) -> tuple[dict[str, Any], int]:
    """Return the header's values, all as text, and the number of the first line after it.

    A broken header counts as part of the body, so it gives `({}, 0)` like a file that has none.
    """
    end = _closing_line(lines)
    if end is None:
        return {}, 0
    header = "\n".join(line.rstrip() for line in lines[1:end])  # YAML refuses a trailing tab
    # Between two rules, a heading and its text can pass for a YAML comment and a key.
    if len(header) > _MOST_CHARACTERS or _SUBHEADING.search(header):
        return {}, 0
    values = _load(header) if header.strip() else {}
    if not isinstance(values, dict):
        return {}, 0
    return values, end + 1


def _closing_line(lines: Sequence[str]) -> int | None:
    if not lines or lines[0].rstrip() != "---":
        return None
    for number, line in enumerate(lines[1:_MOST_LINES], 1):
        if line.rstrip() in ("---", "..."):
            return number
    return None


def _load(header: str) -> object:
    """Return the value of a YAML text, or None if it is broken or unsafe."""
    # Loaded late: a workspace that holds only our own entries never needs YAML.
    import yaml  # noqa: PLC0415
    from frontmatter.default_handlers import YAMLHandler  # noqa: PLC0415

    try:
        depth = 0
        for event in yaml.parse(header, yaml.BaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if isinstance(event, yaml.AliasEvent) or depth > _MOST_DEPTH:  # a few aliases can spell out gigabytes
                return None
        # BaseLoader leaves `no` and `0123` as they were typed.
        values = YAMLHandler().load(header, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        # No traceback: the error's message quotes the header.
        _log.debug("Front matter is not valid YAML (%s).", type(error).__name__)
        return None
    if _SURROGATE.search(ascii(values)):  # an escaped lone surrogate could not be sent to any client
        return None
    return values
