"""What a name such as DB_PASSWORD, apiKey or SORT_KEY says about its value."""

from functools import lru_cache
from typing import Literal

from session_memory.domain.masking.rule import compiled, fits

# A "password" or a "phrase" is chosen by a person, so it may look like anything; but in prose, only the word password
# is sure to mean one. A "key" comes from a machine. After a "hint", only a value that looks random is a secret.
Meaning = Literal["password", "phrase", "key", "hint"]

# One of these is in every name that has a meaning.
CUES = ("pass", "pw", "key", "secret", "token", "auth", "cred", "_pat", "_salt", "mnemonic")

# Each of the following is a pattern for whole words of a name, in lower case.
_PASSWORD = "[a-z]*(?:password|passwd|passphrase)|(?:ssh|store|key|require|db|pg|bind|root)(?:pass|pwd?)|masterauth"
_SHORT_PASSWORD = "pass|pwd?"
_KEY = "(?:api|app|access|auth|secret|private|master|client|refresh)(?:key|token|secret)|token|secret|credentials?|psk"
_HINT = "auth|authorization|creds|pat|salt|keys|tokens|secrets"

# Words before "pass" that make it a password, or a round of work.
_ACCOUNTS = "db|database|mysql|pg|postgres|redis|mongo|smtp|e?mail|ftp|ssh|ldap|proxy|admin|root|user|auth|login|wifi"
_ROUNDS = "first|second|third|last|final|next|one|two|single|multi|render|shadow|compiler|low|high|band|tests?|must|all"
# Words before "secret" for one that a person often makes up. Others, as in TLS_SECRET, often name a stored secret.
_SIGNERS = "jwt|session|cookie|client|app|api|auth|nextauth|webhook|signing|shared|hmac|token"
# Words before "key" that make it a secret, even if a person made it up.
_LOCKS = "secret|encryption|signing|master|hmac|jwt|aes|crypto"
# Words before "key" that make it a secret from a machine.
_SERVICES = "api|access|private|priv|auth|app|application|account|client|consumer|licen[cs]e|subscription|service|admin"
# Words before "key", "token" or "secret" that make it no secret at all.
_HARMLESS = (
    "public|pub|publishable|site|host|gpg|pgp|recv|kms|sort|partition|primary|foreign|unique|hash|range|row|shard|routing"
    "|cache|idempotency|dedupe?|lookup|index|object|s3|bucket|redis|lock|message|project|issue|translation"
    "|feature|flag|experiment|hot|shortcut|config|setting|state|query|group|join|sorting|metric|label|tag|i18n"
    "|page|pagination|next|starting|continuation|cursor|sync|change|update|request|cancellation"
    "|design|semantic|color|unexpected|eos|bos|pad|pull|existing|no|ask"
)
# Words that may follow a secret's name and leave it one, as in SECRET_KEY_BASE.
_VARIANTS = (
    r"\d+|v\d|prod|production|staging|dev|test|live|local|old|new|ro|rw|base|base64|b64|hex|value|data|string"
    "|confirm|confirmation"
)
# Words that make a name one for something about a secret, as in KMS_KEY_ID.
_ABOUT = "ids?|hash|sha|sha256|digest|checksum|fingerprint|name|ref|arn|file|path|dir|ur[il]|version|prefix|commit"

_KNOWN_NAMES = 1024  # the same few names come again and again


def words_of(name: str) -> list[str]:
    """Split a name in any style into lower-case words."""
    return [word.lower() for word in compiled(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+").findall(name)]


def is_variable(name: str) -> bool:
    """Tell whether a name is written like an environment variable."""
    return name.isupper() and "-" not in name


@lru_cache(_KNOWN_NAMES)
def meaning_of(name: str, word_before: str = "") -> Meaning | None:
    """Return what sort of secret a name stands for, if any. The word before it counts as in "API key"."""
    words = words_of(name)
    while words and fits(_VARIANTS, words[-1]):
        words.pop()
    if not words:
        return None
    last = words[-1].rstrip("0123456789")
    stands_alone = len(words) == 1
    qualifier = word_before.lower() if stands_alone else words[-2]

    if fits(_PASSWORD, last):
        return None if not stands_alone and qualifier in ("no", "ask") else "password"
    if fits(_SHORT_PASSWORD, last):
        return _meaning_of_pass(name, qualifier)
    if fits(_HARMLESS, qualifier):
        return None
    if last == "key":
        return _meaning_of_key(name, qualifier)
    if last == "secret" and (fits(_SIGNERS, qualifier) or name == "SECRET"):
        return "phrase"
    if (qualifier, last) in (("basic", "auth"), ("wallet", "mnemonic")) or name == "MNEMONIC":
        return "phrase"
    if fits(_KEY, last):
        return "key"
    if fits(_HINT, last):
        return "hint"
    is_about_secret = not {"password", "secret", "token", "key"}.isdisjoint(words)
    if is_about_secret and is_variable(name) and not fits(_ABOUT, last):  # API_KEY_WEATHER
        return "hint"
    return None


def _meaning_of_pass(name: str, qualifier: str) -> Meaning | None:
    if fits(_ROUNDS, qualifier):
        return None
    if fits(_ACCOUNTS, qualifier) or name.lower() in ("pwd", "pw") or (is_variable(name) and "_" in name):
        return "password"
    return "key"


def _meaning_of_key(name: str, qualifier: str) -> Meaning:
    if fits(_LOCKS, qualifier):
        return "phrase"
    if fits(_SERVICES, qualifier) or is_variable(name):
        return "key"
    return "hint"
