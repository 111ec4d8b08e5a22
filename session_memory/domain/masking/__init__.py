"""Masks secrets before they are written.

A secret is known by its own shape (`tokens`), by its place in a command or an address (`places`), or by the name that
it is given (`named`). The rules are our own, because the scanners on PyPI cost too much for every write and miss
many passwords; docs/benchmarks.md has the figures.

Every pattern must take linear time, whatever the text. `python -m benchmarks.masking` measures that, and both kinds of
error.
"""

from session_memory.domain.masking import named, places, tokens
from session_memory.domain.masking.rule import Secret, compiled

_MARK = r"\[REDACTED:([a-z-]+)\]"
# A mark can change how the text beside it reads, so masking is repeated until it finds nothing, which the second round
# nearly always does. The limit keeps a text that was made to need many rounds from taking quadratic time.
_MOST_ROUNDS = 5


def mask(text: str) -> str:
    """Replace each secret with `[REDACTED:kind]`. Masking twice changes nothing more."""
    for _ in range(_MOST_ROUNDS):
        lowered = text.replace("İ", "I").lower()  # this one letter would become two, and shift all that follows
        secrets = tokens.find(text, lowered) + places.find(text, lowered) + named.find(text, lowered)
        if not secrets:
            break
        text = _with_marks(text, secrets)
    return text


def masked_kinds(text: str) -> list[str]:
    """List the distinct kinds of the `[REDACTED:kind]` marks in a text, in order of appearance."""
    return list(dict.fromkeys(compiled(_MARK).findall(text)))


def _with_marks(text: str, secrets: list[Secret]) -> str:
    """Secrets that overlap share one mark. Of those that start together, the first in the list gives its kind."""
    parts = []
    done = 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if secret.start >= done:
            parts.append(text[done : secret.start])
            parts.append(f"[REDACTED:{secret.kind}]")
        done = max(done, secret.end)
    parts.append(text[done:])
    return "".join(parts)
