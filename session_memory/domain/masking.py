"""Masks secrets of well-known shapes before they are written.

The table is our own because scanners such as detect-secrets find that a line holds a secret, not where the secret
ends (they match only the first line of a private key), and are slow to import.
"""

import re
from functools import cache, partial

_MARK = re.compile(r"\[REDACTED:([a-z-]+)\]")
_START = r"(?<![A-Za-z0-9_-])"
_ASSIGN = r"""\\?["'`*]{0,2}[ \t]{0,20}(?::=|=>|[=:])(?:\*\* )?[ \t]{0,20}"""
_VALUE = r"""(?:\\?["'`](?P<quoted>[^"'`\n\\]{4,500}+)\\?["'`]|(?P<secret>[^\s"'`&;,]{4,}+))"""
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:[\s>]|\\[rn])"

# Kind, lower-case cues of which one must be in the text (they spare ordinary text the pattern), and pattern.
_TOKENS = (
    ("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("slack-token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    ("slack-webhook", "hooks.slack", r"https://hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}"),
    ("discord-webhook", "/webhooks/", r"https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    ("stripe-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    ("openai-key", "sk-", r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("google-key", "aiza gocspx- ya29.", r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}"),
    ("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}"),
    ("pypi-token", "pypi-age", r"pypi-AgE[\w-]{40,}"),
    ("sendgrid-key", "sg.", r"SG\.[\w-]{16,}+\.[\w-]{30,}"),
    ("digitalocean-token", "_v1_", r"do[opr]_v1_[a-f0-9]{64}"),
    ("docker-token", "dckr_pat_", r"dckr_pat_[\w-]{20,}"),
    ("jwt", "eyj", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
)
# Here the secret is known by what surrounds it, and only the group named `secret` or `quoted` is masked.
_LABELLED = (
    (
        "private-key",
        "private",
        # Only lines of key material are taken, so the prose after a key that was cut off is kept.
        rf"(?P<secret>-----BEGIN {_KEY_LABEL}(?:(?:(?!-----)[\s\S])*+-----END {_KEY_LABEL}"
        rf"|(?:{_BREAK}*+(?:(?:Proc-Type|DEK-Info|Version): [^\n\\]*+|[A-Za-z0-9+/=]{{16,}}+))++"
        r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?=[\r\n]|\Z))?))",
    ),
    (
        "aws-key",
        "secret",
        r"""(?i:secret[ _-]?(?:access[ _-]?)?key)(?: is)?[\s"'`=:]{1,20}(?P<secret>[A-Za-z0-9/+]{40})(?![\w/+=])""",
    ),
    ("azure-key", "accountkey= accesskey=", r"(?:Account|SharedAccess)Key=(?P<secret>[A-Za-z0-9/+]{40,}=*)"),
    ("password", "://", r"""://[^\s:/@\[]{0,200}+:(?!\d+[?#,])(?P<quoted>[^\s/"]{1,500})@(?=[\w\[])"""),
    (
        "authorization",
        "authorization",
        rf"""(?i:authorization{_ASSIGN}["']?(?:bearer|basic|token)) +(?P<secret>(?![a-z]+\b)[\w.~+/-]{{8,}}=*)""",
    ),
    ("authorization", "bearer", r"\b[Bb]earer +(?P<secret>(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{20,}=*)"),
)
_ASSIGNED = (
    ("password", "pass pwd", rf"(?i:password|passwd|passphrase|[_.](?:pass|pwd)|;pwd){_ASSIGN}{_VALUE}"),
    ("secret", "key secret token", rf"(?i:(?:api|access|secret|private|auth)[ _-]?key|secret|token){_ASSIGN}{_VALUE}"),
)
_PLACEHOLDER = re.compile(
    r"(?i)\$(?:[{(]|(?-i:[A-Z_][A-Z_0-9]*$|[a-z_]+$))|[<{]|%[(s]|%\w+%|.*(?:\[REDACTED|x{6}|\*{3}|\.{3}|…)|x+$"
    r"|your[ _-]|(?:password|pass|secret|token|none|null|true|false|string|required|redacted)$"
)
# An expression, a variable's name, a path or a web address says where a secret is, not what it is.
_REFERENCE = re.compile(
    r"[a-z]+(?:_[a-z]+)+$|"
    r"[A-Za-z_][\w.]*+[(\[]|[A-Za-z_]\w*+(?:\.[A-Za-z_]+)+$|[A-Z]+(?:_[A-Z]+)+$|[~.]?/|\w+://"
)


def mask(text: str) -> str:
    """Replace each secret with `[REDACTED:kind]`. Masking twice changes nothing more."""
    lowered = text.lower()
    for kind, cues, pattern, assigned in _rules():
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, partial(_replacement, kind, assigned), text, flags=re.ASCII)
    return text


def masked_kinds(text: str) -> list[str]:
    """List the distinct kinds of the marks in a text, in order of appearance."""
    return list(dict.fromkeys(_MARK.findall(text)))


@cache
def _rules() -> list[tuple[str, list[str], str, bool]]:
    # Private keys go first, since a stretch of one can look like a token.
    tokens = [(kind, cues, f"{_START}(?P<secret>{pattern})") for kind, cues, pattern in _TOKENS]
    rows = [_LABELLED[0], *tokens, *_LABELLED[1:], *_ASSIGNED]
    return [(kind, cues.split(), pattern, (kind, cues, pattern) in _ASSIGNED) for kind, cues, pattern in rows]


def _replacement(kind: str, assigned: bool, match: re.Match[str]) -> str:
    group = "quoted" if match.groupdict().get("quoted") else "secret"
    value = match[group].rstrip(".)]}") if assigned and group == "secret" else match[group]
    if kind != "private-key" and _PLACEHOLDER.match(value):
        return match[0]
    start = match.start(group) - match.start()
    if assigned and not _is_literal(kind, value, lead=match[0][:start]):
        return match[0]
    return f"{match[0][:start]}[REDACTED:{kind}]{match[0][start + len(value) :]}"


def _is_literal(kind: str, value: str, lead: str) -> bool:
    """Tell a secret from the code or prose that may also follow its label, as in "password: see the vault"."""
    quoted = lead.endswith(("'", '"', "`"))
    if _REFERENCE.match(value) and not (quoted and kind == "password"):
        return False
    if not value.isascii() and not re.search(r"[!-~]{4}", value):  # prose in a script without spaces
        return False
    digits = any(map(str.isdigit, value))
    if kind != "password":
        if re.fullmatch("[0-9a-f]{12}", value):  # an event's id
            return False
        mixed = len(value) >= 20 and len(re.findall("[a-z][A-Z]", value)) >= 5
        return len(value) >= 8 and " " not in value and not value.isdigit() and (digits or mixed)
    if quoted or re.search(r"[A-Z]=$", lead):
        return True
    return len(value) >= 6 and (digits or bool(re.search(r"[!@#$%^*+]\w", value) or re.fullmatch(r"\S+=", lead)))
