"""A change to a file as a diff that is safe to paste into a bug report."""

import difflib
import json
import re

from session_memory.clients.json_text import STRING, strings_in
from session_memory.clients.planning import FileChange
from session_memory.clients.receipt import FileRecord

# What may hold a secret in a line of JSON or TOML: `"text"`, `'text'`, or a comment such as `# text` or `// text`.
# The group `key` matches the colon or equals sign after a key, as in `"name":`.
_STRING_OR_COMMENT = re.compile(rf"{STRING}(?P<key>\s*[:=])?|'[^']*'|(?://|/\*|#).*")

# The `---` and `+++` lines, which name the file.
_HEADER_LINES = 2


def safe_diff(change: FileChange, earlier: FileRecord | None) -> list[str]:
    """Return the lines of a unified diff for a change. `earlier` is the file's record before the change.

    A changed line may also hold another server's key, so the only strings shown are keys and the values that setup
    chose. Our own tokens are hidden too.
    """
    our_strings = _our_public_strings(change.record, earlier)
    our_quoted_strings = {json.dumps(text, ensure_ascii=False) for text in our_strings}
    our_lines: set[str] = set()
    for text in our_strings:
        our_lines.update(text.splitlines())

    name = str(change.path)
    diff = list(difflib.unified_diff(_lines(change.before), _lines(change.after), name, name, n=0, lineterm=""))
    shown = diff[:_HEADER_LINES]
    for line in diff[_HEADER_LINES:]:
        without_sign = line[1:]
        if without_sign in our_lines:
            shown.append(line)
        else:
            shown.append(_hide_values(line, our_quoted_strings))
    return shown


def _our_public_strings(record: FileRecord, earlier: FileRecord | None) -> set[str]:
    """Return the strings that setup writes or once wrote to the file, except for those that hold a secret."""
    edits = [done.edit for done in record.done]
    if earlier is not None:
        edits += [done.edit for done in earlier.done]
    secrets = {edit.secret for edit in edits if edit.secret}
    public = set()
    for text in strings_in([edit.value for edit in edits]):
        if not any(secret in text for secret in secrets):
            public.add(text)
    return public


def _hide_values(line: str, allowed: set[str]) -> str:
    def hide(match: re.Match[str]) -> str:
        text = match[0]
        if match["key"] or text in allowed:
            return text
        is_string = text.startswith(('"', "'"))
        return '"***"' if is_string else "..."

    return _STRING_OR_COMMENT.sub(hide, line)


def _lines(content: bytes | None) -> list[str]:
    return (content or b"").decode("utf-8-sig").splitlines()
