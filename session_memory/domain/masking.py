"""Masks secrets of well-known shapes before they are written.

The table is our own because scanners such as detect-secrets find that a line holds a secret, not where the secret
ends (they match only the first line of a private key), and are slow to import.
"""

import re
from functools import partial
from typing import NamedTuple


class _Rule(NamedTuple):
    """One shape of secret. Only the pattern's group named `secret` or `quoted` is masked."""

    kind: str
    # Lower-case words, of which one must be in the text. They spare ordinary text the pattern.
    cues: list[str]
    # It is compiled when a cue first occurs, so that importing this module stays cheap.
    pattern: str
    # The value follows a name such as "password", where code or prose may stand instead of a secret.
    is_assignment: bool = False


def _token(kind: str, cues: str, pattern: str) -> _Rule:
    """Make the rule for a secret that is known by its own prefix, at the start of a word."""
    return _Rule(kind, cues.split(), rf"(?<![A-Za-z0-9_-])(?P<secret>{pattern})")


# The "=" or ":" after a name, also as it stands in JSON, escaped JSON, Go, Ruby or bold Markdown.
_ASSIGN = r"""\\?["'`*]{0,2}[ \t]{0,20}(?::=|=>|[=:])(?:\*\* )?[ \t]{0,20}"""
# A value in quotes, or a bare one that ends at white space or a separator.
_VALUE = r"""(?:\\?["'`](?P<quoted>[^"'`\n\\]{4,500}+)\\?["'`]|(?P<secret>[^\s"'`&;,]{4,}+))"""

# What follows BEGIN or END in a key's first and last line, such as "RSA PRIVATE KEY" and five dashes.
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Everything up to the END line, and that line.
_WHOLE_KEY = rf"(?:(?!-----)[\s\S])*+-----END {_KEY_LABEL}"
# Without an END line only headers and lines of base 64 are taken, so that the prose after them is kept.
_CUT_OFF_KEY = (
    r"(?:(?:[\s>]|\\[rn])*+(?:(?:Proc-Type|DEK-Info|Version): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))++"
    r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?=[\r\n]|\Z))?"
)

_RULES = (
    # Private keys go first, since a stretch of one can look like a token.
    _Rule("private-key", ["private"], rf"(?P<secret>-----BEGIN {_KEY_LABEL}(?:{_WHOLE_KEY}|{_CUT_OFF_KEY}))"),
    _token("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"),
    _token("gitlab-token", "glpat- gldt- glrt- glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    _token("slack-token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    _token("slack-webhook", "hooks.slack", r"https://hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}"),
    _token("discord-webhook", "/webhooks/", r"https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    _token("stripe-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _token("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    _token("openai-key", "sk-", r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    _token("google-key", "aiza gocspx- ya29.", r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}"),
    _token("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    _token("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}"),
    _token("pypi-token", "pypi-age", r"pypi-AgE[\w-]{40,}"),
    _token("sendgrid-key", "sg.", r"SG\.[\w-]{16,}+\.[\w-]{30,}"),
    _token("digitalocean-token", "_v1_", r"do[opr]_v1_[a-f0-9]{64}"),
    _token("docker-token", "dckr_pat_", r"dckr_pat_[\w-]{20,}"),
    _token("jwt", "eyj", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    # From here on, a secret is known by what surrounds it.
    # aws_secret_access_key = SECRET
    _Rule(
        "aws-key",
        ["secret"],
        r"""(?i:secret[ _-]?(?:access[ _-]?)?key)(?: is)?[\s"'`=:]{1,20}(?P<secret>[A-Za-z0-9/+]{40})(?![\w/+=])""",
    ),
    # AccountKey=SECRET
    _Rule("azure-key", ["accountkey=", "accesskey="], r"(?:Account|SharedAccess)Key=(?P<secret>[A-Za-z0-9/+]{40,}=*)"),
    # postgres://app:SECRET@db/main
    _Rule("password", ["://"], r"""://[^\s:/@\[]{0,200}+:(?!\d+[?#,])(?P<quoted>[^\s/"]{1,500})@(?=[\w\[])"""),
    # Authorization: Basic SECRET
    _Rule(
        "authorization",
        ["authorization"],
        rf"""(?i:authorization{_ASSIGN}["']?(?:bearer|basic|token)) +(?P<secret>(?![a-z]+\b)[\w.~+/-]{{8,}}=*)""",
    ),
    # Bearer SECRET
    _Rule("authorization", ["bearer"], r"\b[Bb]earer +(?P<secret>(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{20,}=*)"),
    # DB_PASS=SECRET
    _Rule(
        "password",
        ["pass", "pwd"],
        rf"(?i:password|passwd|passphrase|[_.](?:pass|pwd)|;pwd){_ASSIGN}{_VALUE}",
        is_assignment=True,
    ),
    # "api_key": "SECRET"
    _Rule(
        "secret",
        ["key", "secret", "token"],
        rf"(?i:(?:api|access|secret|private|auth)[ _-]?key|secret|token){_ASSIGN}{_VALUE}",
        is_assignment=True,
    ),
)

_MARK = re.compile(r"\[REDACTED:([a-z-]+)\]")
# What stands in for a secret.
_PLACEHOLDER = re.compile(
    r"(?i)\$(?:[{(]|(?-i:[A-Z_][A-Z_0-9]*$|[a-z_]+$))"  # ${TOKEN}, $(cat key), $DB_PASS
    r"|[<{]|%[(s]|%\w+%"  # <token>, {token}, %s, %TOKEN%
    r"|.*(?:\[REDACTED|x{6}|\*{3}|\.{3}|…)|x+$"  # sk-xxxxxx, ab***, ab...
    r"|your[ _-]"  # your-api-key
    r"|(?:password|pass|secret|token|none|null|true|false|string|required|redacted)$"
)
# What says where a secret is, not what it is.
_REFERENCE = re.compile(
    r"[a-z]+(?:_[a-z]+)+$"  # db_password
    r"|[A-Za-z_][\w.]*+[(\[]"  # os.environ[
    r"|[A-Za-z_]\w*+(?:\.[A-Za-z_]+)+$"  # settings.token
    r"|[A-Z]+(?:_[A-Z]+)+$"  # DB_PASSWORD
    r"|[~.]?/|\w+://"  # a path or a web address
)

# Shorter bare values are more often a word or a number than a secret.
_MIN_PASSWORD_LENGTH = 6
_MIN_KEY_LENGTH = 8
# A key without a digit must be long and change case often, or it could be a camelCase name.
_MIN_LETTER_KEY_LENGTH = 20
_MIN_CASE_CHANGES = 5


def mask(text: str) -> str:
    """Replace each secret with `[REDACTED:kind]`. Masking twice changes nothing more."""
    lowered = text.lower()
    for rule in _RULES:
        if _has_cue(lowered, rule.cues):
            text = re.sub(rule.pattern, partial(_mask_match, rule), text, flags=re.ASCII)
    return text


def masked_kinds(text: str) -> list[str]:
    """List the distinct kinds of the `[REDACTED:kind]` marks in a text, in order of appearance."""
    return list(dict.fromkeys(_MARK.findall(text)))


def _has_cue(lowered: str, cues: list[str]) -> bool:
    for cue in cues:  # noqa: SIM110 (this runs for every rule and text, and `any` is slower)
        if cue in lowered:
            return True
    return False


def _mask_match(rule: _Rule, match: re.Match[str]) -> str:
    """Return the matched text with its secret masked, or as it is if the value turns out to be no secret."""
    matched = match[0]
    group = "quoted" if match.groupdict().get("quoted") else "secret"
    value = match[group]
    if rule.is_assignment and group == "secret":
        value = value.rstrip(".)]}")  # these close the sentence or the code around a bare value
    start = match.start(group) - match.start()
    before = matched[:start]
    after = matched[start + len(value) :]

    if rule.kind != "private-key" and _PLACEHOLDER.match(value):
        return matched
    if rule.is_assignment and not _is_assigned_secret(rule.kind, value, before):
        return matched
    return f"{before}[REDACTED:{rule.kind}]{after}"


def _is_assigned_secret(kind: str, value: str, before: str) -> bool:
    """Tell a secret from the code or prose that may also follow its name, as in "password: see the vault"."""
    if not value.isascii() and not re.search(r"[!-~]{4}", value):  # prose in a script without spaces
        return False
    if kind == "password":
        return _is_password(value, before)
    return _is_key(value)


def _is_password(value: str, before: str) -> bool:
    if before.endswith(("'", '"', "`")):
        return True
    if _REFERENCE.match(value):
        return False
    if re.search(r"[A-Z]=$", before):  # an environment variable, such as DB_PASSWORD=
        return True
    if len(value) < _MIN_PASSWORD_LENGTH:
        return False
    has_symbol = re.search(r"[!@#$%^*+]\w", value) is not None
    is_setting = re.fullmatch(r"\S+=", before) is not None  # password= with no space, which prose does not write
    return _has_digit(value) or has_symbol or is_setting


def _is_key(value: str) -> bool:
    if _REFERENCE.match(value):
        return False
    if re.fullmatch("[0-9a-f]{12}", value):  # an event's id
        return False
    if len(value) < _MIN_KEY_LENGTH or " " in value or value.isdigit():
        return False
    if _has_digit(value):
        return True
    case_changes = len(re.findall("[a-z][A-Z]", value))
    return len(value) >= _MIN_LETTER_KEY_LENGTH and case_changes >= _MIN_CASE_CHANGES


def _has_digit(value: str) -> bool:
    return any(character.isdigit() for character in value)
