"""Secrets that are known by their own shape, wherever they stand: private keys, and tokens with a prefix."""

from session_memory.domain.masking import values
from session_memory.domain.masking.rule import Rule, Rules, Secret

# The start of a word, also after an escaped line break in JSON or an escaped sign in a URL.
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%3[AD]|%2[02]))"


def _token(kind: str, cues: str, pattern: str) -> Rule:
    return Rule(kind, cues.split(), f"{_WORD_START}({pattern})", values.is_filled_in)


# What follows BEGIN or END in a key's first and last line, such as "RSA PRIVATE KEY" and five dashes.
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Everything up to the END line, and that line.
_WHOLE_KEY = rf"(?:(?!-----)[\s\S])*+-----END {_KEY_LABEL}"
# Without an END line only headers and lines of base 64 are taken, so that the prose after them is kept.
_CUT_OFF_KEY = (
    r"(?:(?:[\s>]|\\[rn])*+(?:(?:Proc-Type|DEK-Info|Version): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))++"
    r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?=[\r\n]|\Z))?"
)
# A sentence may name the first line, as in: it starts with -----BEGIN ... and ends with ...
_NO_SENTENCE = r"""(?!["'`]?,? [a-z]{2,12}\s)"""
_KEY = rf"(-----BEGIN {_KEY_LABEL}{_NO_SENTENCE}(?:{_WHOLE_KEY}|{_CUT_OFF_KEY}))"
_PRIVATE_KEYS = Rules(Rule("private-key", ["-----begin"], _KEY, bool))

_TOKENS = (
    _token("session-memory-token", "smt_", r"smt_[a-f0-9]{32,}"),
    _token("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"),
    _token("gitlab-token", "glpat- gldt- glrt- glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    _token("slack-token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    _token("slack-webhook", "hooks.slack", r"https://hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}"),
    _token("discord-webhook", "/webhooks/", r"https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    _token("teams-webhook", "webhook.office", r"https://\w++\.webhook\.office\.com/webhookb2/[\w@/-]{60,}"),
    _token("stripe-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _token("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    _token("openai-key", "sk-", r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    _token("google-key", "aiza gocspx- ya29.", r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}"),
    _token("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    _token("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}"),
    _token("pypi-token", "pypi-age", r"pypi-AgE[\w-]{40,}"),
    _token("sendgrid-key", "sg.", r"SG\.[\w-]{16,}+\.[\w-]{30,}"),
    _token("digitalocean-token", "_v1_", r"do[opr]_v1_[a-f0-9]{64,}"),
    _token("docker-token", "dckr_pat_", r"dckr_pat_[\w-]{20,}"),
    _token("jwt", "eyj", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    _token("azure-key", "q~", r"[\w~.]{3}\dQ~[\w~.-]{30,}[\w~-]"),
    _token("databricks-token", "dapi", r"dapi[a-f0-9]{32,}(?:-\d)?"),
    # In an address, it follows "bot" with no gap.
    Rule("telegram-token", [":aa"], r"(?<!\d)(\d{8,12}:AA[\w-]{32,})", values.is_filled_in),
)

# Any of these, followed by a long random string, is a token. One row is enough to teach masking another service.
_PREFIXES = {
    "age-key": "AGE-SECRET-KEY-1",
    "atlassian-token": "ATATT3",
    "doppler-token": "dp.pt. dp.st.",
    "fly-token": "fo1_ fm2_",
    "grafana-token": "glsa_ glc_",
    "groq-key": "gsk_",
    "linear-key": "lin_api_",
    "notion-token": "ntn_",
    "onepassword-token": "ops_eyJ",
    "openshift-token": "sha256~",
    "perplexity-key": "pplx-",
    "planetscale-token": "pscale_tkn_ pscale_pw_ pscale_oauth_",
    "postman-key": "PMAK-",
    "pulumi-token": "pul-",
    "replicate-token": "r8_",
    "rubygems-key": "rubygems_",
    "sentry-token": "sntrys_ sntryu_",
    "shopify-token": "shpat_ shpca_ shppa_ shpss_",
    "sonar-token": "squ_ sqp_ sqa_",
    "supabase-key": "sbp_ sb_secret_",
    "tailscale-key": "tskey-",
    "vault-token": "hvs. hvb.",
    "xai-key": "xai-",
}


def _prefixed(kind: str, prefixes: str) -> Rule:
    choice = prefixes.replace(".", r"\.").replace(" ", "|")
    return Rule(kind, prefixes.lower().split(), rf"{_WORD_START}((?:{choice})[\w+/=-]{{28,}})", values.is_random)


_RULES = Rules(*_TOKENS, *(_prefixed(kind, prefixes) for kind, prefixes in _PREFIXES.items()))
_SHORTEST_TOKEN = 20  # the id of an AWS key


def find(text: str, lowered: str) -> list[Secret]:
    """Return the private keys and tokens in a text, which is also given in lower case."""
    secrets = _PRIVATE_KEYS.find(text, lowered)
    # Most texts have no word as long as a token, and so are spared even the cues.
    long_words = [word for word in lowered.split() if len(word) >= _SHORTEST_TOKEN]
    if long_words:
        secrets += _RULES.find(text, " ".join(long_words))
    return secrets
