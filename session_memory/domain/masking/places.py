"""Secrets that have no name, and are known by their place in an address, a header or a command."""

from session_memory.domain.masking import values
from session_memory.domain.masking.rule import Rule, Rules, Secret, fits

# One character of an address. The next address ends it, so that no text is read twice.
_IN_URL = r"""(?:(?!://)[^\s"`])"""
_USER = r"[^\s:/@\[]{0,200}+"
_HOST = r"@(?=[\w\[${<])(?!sha256:)"
# What follows the colon is a port, so a later @ belongs to the path or the query.
_PORT = r"(?:\d{1,5}|\$?\{\w*\}|\$[A-Z_]+|<\w+>|port|PORT|%[sd])[/?#,]"
_DATABASE = r"(?:postgres|mysql|mariadb|mssql|mongodb|redis|amqp)[\w+]{0,20}"

_QUOTED = r"""(?:'([^'\n]{1,500})'|"([^"\n]{1,500})")"""
# One argument of a command, in quotes or bare. A bare one leaves the punctuation after it alone.
_BARE = r"""[^\s"'`]{0,500}[^\s"'`.,;)]"""
_ARGUMENT = rf"(?:{_QUOTED}|(?!-)({_BARE}))"
# The password of user:password, where quotes may stand around either or both.
_AFTER_USER = (
    r"""(?:'[^\s':]{0,200}+:([^'\n]{1,500})'|"[^\s":]{0,200}+:([^"\n]{1,500})"|"""
    rf"[^\s:\[]{{0,200}}+:{_ARGUMENT})"
)


def _is_argument(value: str) -> bool:
    if fits(r"[\d.]{1,15}:\d{1,5}|\d{1,5}", value):  # a port or a user's number, as docker takes after -p and -u
        return False
    if fits(r"[A-Z]+|flags?|options?|prompts?", value):  # a help text, or a sentence about the flag
        return False
    is_small_word = " " not in value and values.is_prose(value)
    return values.is_literal(value) and not is_small_word


def _is_url_password(value: str) -> bool:
    """In an address even the shortest value is a password."""
    return values.is_literal(value) or fits(r"(?![xX]+$)\w{1,3}", value)


def _is_credential(value: str) -> bool:
    return values.is_literal(value) and not values.is_name(value) and not fits("[A-Z]?[a-z]+", value)


def _command(cues: str, program: str, rest: str) -> Rule:
    """Make the rule for a password that follows a program's name in the same command."""
    start = rf"(?:(?<![\w/.-])|(?<=bin/))(?:{program})(?= )"
    # A command ends with its line or its sentence, at a pipe, or where the next one starts, but not inside quotes.
    end = rf"&&|\| |[.,;] | (?:{program}|docker run|git) "
    arguments = rf"""(?>\\\r?\n|(?<= )'[^']{{0,2000}}+'|(?<= )"(?:\\.|[^"\\]){{0,2000}}+"|(?!{end})[^\n`])*?"""
    # With no such flag, the match still takes in the arguments, so that they are not read again.
    pattern = rf"{start}{arguments}(?:\s{rest}|(?={end}|[\n`]|\Z))"
    return Rule("password", cues.split(), pattern, _is_argument)


_WITH_AT_SIGN = Rules(
    # postgres://app:SECRET@db/main. Its path has no @, so the last one before the query ends the password.
    Rule(
        "password",
        ["://"],
        rf"{_DATABASE}://{_USER}:(?!\d+(?:/\w*)?[?,])((?:(?!\?\w{{3,}}=|, ){_IN_URL}){{1,500}}){_HOST}",
        _is_url_password,
    ),
    # https://ada:SECRET@example.com/a@1, where the user may be an e-mail address
    Rule("password", ["://"], rf"""://{_USER}(?:@[\w.-]++)?:(?!\d+[?#,])([^\s/"]{{1,500}}){_HOST}""", _is_url_password),
    # https://ada:SEC/RET@example.com
    Rule(
        "password",
        ["://"],
        rf"://(?![A-Za-z]:[/\\]){_USER}:(?!{_PORT})(?=[^\s/@]{{0,500}}+/)({_IN_URL}{{1,500}}?){_HOST}(?![\w.-]*+@)",
        _is_url_password,
    ),
    # https://SECRET@example.com
    Rule("secret", ["://"], r"https?://([\w-]{20,200}+)(?::|:x-oauth-basic)?@", values.is_random),
    # sqlplus app/SECRET@main
    Rule("password", ["sqlplus"], r"""sqlplus (?:-\w+ )?\w{1,64}/([^\s@]{1,200})@""", _is_argument),
    # app:SECRET@tcp(db:3306)/main
    Rule("password", ["@tcp("], r"""(?<![^\s"'`=(])\w{1,64}+:(?!//)(\S{1,200}?)@tcp\(""", values.is_literal),
)

_WITH_FLAG = Rules(
    _command("curl", "curl", rf"(?:-[a-zA-Z]{{0,5}}[uU] ?|--(?:proxy-)?user[ =]){_AFTER_USER}"),
    _command("curl", "curl", r"""(?:-u|--user) ["']?([\w-]{20,200}+):["']?(?!\S)"""),
    _command("-a --auth", "https?|xh", rf"(?:-a |--auth[ =]){_AFTER_USER}"),
    _command("mysql mariadb 7z", r"(?:mysql|mariadb)[a-z-]{0,8}|7za?", rf"-p{_ARGUMENT}"),
    _command("sshpass", "sshpass", rf"(?<=sshpass )-p ?{_ARGUMENT}"),
    _command("login mongo", r"(?:docker|podman|registry|az|oc|cf|skopeo) login|mongo[a-z]{0,8}", rf"-p {_ARGUMENT}"),
    _command("-cli", "redis-cli|valkey-cli", rf"-a {_ARGUMENT}"),
    _command("sqlcmd bcp mosquitto zip", r"sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip", rf"-P ?{_ARGUMENT}"),
    _command("ldap", r"ldap[a-z]{3,8}", rf"-w {_ARGUMENT}"),
    _command("smbclient", "smbclient", rf"-U ?[\w\\/.]{{1,64}}%({_BARE})"),
    _command("lftp", "lftp", rf"-u [\w.@-]{{1,64}},({_BARE})"),
    _command("securestring", "ConvertTo-SecureString", rf"(?:-String )?{_QUOTED}(?= -AsPlainText)"),
    _command("openssl", "openssl", rf"(?:-k |-pass[a-z]{{0,4}} pass:){_ARGUMENT}"),
    _command("ssh-keygen", "ssh-keygen", rf"-N {_ARGUMENT}"),
    _command("htpasswd", "htpasswd", rf"-(?=\w{{0,4}}b)(?:\w{{0,4}}n\w{{0,4}}|\w{{1,5}} \S++) [\w.@-]++ {_ARGUMENT}"),
    _command(
        "secret",
        "gh secret set|keyvault secret set|secretsmanager [a-z-]+",
        rf"(?:-b|--body|--value|--secret-string) {_ARGUMENT}",
    ),
    # echo SECRET | docker login --password-stdin
    Rule(
        "password",
        ["-stdin", "sudo -s", "--with-token"],
        rf"\becho (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -S|[^\n|]{{0,200}}--(?:password-stdin|with-token))",
        _is_argument,
    ),
)

_OTHERS = Rules(
    # aws_secret_access_key = SECRET
    Rule(
        "aws-key",
        ["secret"],
        r"""(?i:secret[ _-]?(?:access[ _-]?)?key)(?: is)?[\s"'`=:]{1,20}([A-Za-z0-9/+]{40})(?![\w/+=])""",
        values.is_filled_in,
    ),
    # AccountKey=SECRET
    Rule("azure-key", ["key="], r"(?:Account|SharedAccess)Key=([A-Za-z0-9/+]{40,}=*)", values.is_filled_in),
    # Authorization: Basic SECRET
    Rule(
        "authorization",
        ["authorization"],
        r"(?i:authorization[\\\"'`*\]]{0,3} ?(?:=>|[:=,])[\\\"'* ]{0,20}(?:bearer|basic|token|api-?key|key|bot|ssws))"
        r" +([\w.~+/|:-]{7,}[\w~+/-]=*)",
        _is_credential,
    ),
    # Bearer SECRET
    Rule("authorization", ["bearer"], r"\b[Bb]earer +([\w.~+/-]{19,}[\w~+/-]=*)", values.is_key),
    # The signature that makes an address work for anyone who has it.
    Rule(
        "secret", ["sig=", "signature="], r"[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=([\w%+/=-]{20,})", values.is_random
    ),
    # Cookie: sessionid=SECRET
    Rule(
        "cookie",
        ["session=", "sid=", "sessionid="],
        r"(?i:sess(?:ion)?id|\.sid|(?:cookie:? |; |-b )[\"']?[\w.-]{0,30}(?:session|sid))=([\w%+/=.:-]{16,})",
        values.is_random,
    ),
    # IDENTIFIED BY 'SECRET'
    Rule(
        "password",
        ["identified "],
        rf"(?:IDENTIFIED (?:WITH \w+ )?BY|(?<=' )identified by) {_QUOTED}",
        values.is_literal,
    ),
    # auth=("ada", "SECRET")
    Rule(
        "password",
        ['("', "('"],
        rf"""(?:auth ?= ?|Auth|\.login)\(["'][^"'\n]{{0,200}}+["'], ?{_QUOTED}\)""",
        values.is_literal,
    ),
    # rabbitmqctl add_user app SECRET
    Rule("password", ["rabbitmqctl"], rf"rabbitmqctl (?:add_user|change_password) [\w.@-]++ {_ARGUMENT}", _is_argument),
    # A line of .pgpass: db:5432:main:app:SECRET
    Rule("password", [":5432:"], rf":5432:[A-Za-z_*][\w-]{{0,63}}:[\w.*-]{{1,63}}:({_BARE})", values.is_literal),
)


def find(text: str, lowered: str) -> list[Secret]:
    """Return the secrets in a text's addresses, headers and commands. The text is also given in lower case."""
    secrets = _OTHERS.find(text, lowered)
    if "@" in text:
        secrets += _WITH_AT_SIGN.find(text, lowered)
    if " -" in text or "\t-" in text:
        secrets += _WITH_FLAG.find(text, lowered)
    return secrets
