"""Tells a secret from what else may stand in its place: a placeholder, code, a name or prose."""

from session_memory.domain.masking.rule import compiled, fits, holds

# Part of a value was left out, as in sk-xxxxxx, ab*** or ab..., or masked before.
_GAP = r"(?i)\[REDACTED|x{6}|\*{3}|\.{3}|…|•"
_PLACEHOLDER = (
    r"\$(?:\{(?:[\w{(].*)?|\([\w <].*|\d|[A-Z_][A-Z_\d]*|[a-z_]+|[a-z]+(?:[A-Z_][a-z]+)+|env:\w+)"  # ${A}, $(cat a), $A
    r"|\$[A-Za-z_]+(?:[:/.]|->)[$\w/.]+|[#%]\{.*\}"  # $USER:$TOKEN, $config->pass, #{token}
    r"|\{\{.*|\{[\w.\[\]'\"()!:]*\}?|<[A-Za-z][A-Za-z _.|/-]*\d?>?|\[[A-Za-z _-]+\]?"  # {{ a }}, {a}, <a>, [a]
    r"|%\(\w+\)s|%\w+%|__\w+__|![A-Za-z]+|(.)\1*"  # %(token)s, %TOKEN%, __TOKEN__, YAML's !vault, 0000
    r"|(?i:(?:your|insert|replace|enter)[ _-]?[a-z _-]*|[a-z _-]*[ _-]here)"  # your-api-key
)
_PLACEHOLDER_WORD = (
    "(?i:password|passwd|passphrase|pass|secret|token|none|null|undefined|true|false|string|required|optional"
    "|redacted|hidden|masked|empty|unset|disabled|enabled|placeholder|todo)"
)

# Where a secret is kept: a path, a file, an address, a cloud's name for it, or an environment variable.
_LOCATION = (
    r"(?:~|\.\.?)/.*|(?:/[a-z_.][a-z\d_.-]*|/[A-Z][a-z]+)(?:/[\w.-]+)*/?(?:\?\w+=.*)?|[A-Z]:\\.*|[a-z][\w+]*://.*|arn:.*|projects/.*"
    r"|[\w./-]+\.(?:pem|key|crt|pub|p12|jks|json|ya?ml|toml|txt|csv|env|md|py|[jt]sx?|go|rs|pdf|png|jpg|gz|zip)(?::\d+)?"
    r"|(?:env|file|vault|ssm|SHA256):[\w./#+-]+|[A-Z]+(?:_[A-Z]+\d?|_\d)+"
)
# The digits that end a word in code. Other numbers are more often those of a password, such as plum_tree77.
_ENDING = r"(?:16|32|64|256|\d)?"
_VARIABLE = (
    rf"[A-Za-z_]+\d{{0,2}}(?:(?:\??\.|::|->)[A-Za-z_]+{_ENDING})+!?"  # settings.token
    rf"|[_@]*[a-z]+\d?(?:_[a-z]+{_ENDING})+|[_@:]+[a-z]+\d?"  # db_password, :password
    r"|[\w.]*(?:Pass(?:word|wd|phrase)|Secret|Token|Key)|[a-z]+(?:Pass|Pwd?)"  # hashedPassword
)
_CALL = (
    r"[&*(]?[A-Za-z_][\w.:]*+[(\[](?:[bfr]?[\"'].*|\)(?:\..*)?|)"  # getpass(), os.environ["A"]
    r"|[&*(]?(?=[\w.]*[._])(?=[\w.]*(?:[a-z]{4}|[A-Z]{3}\b))[\w.]++[(\[][\w.,=*:()\[\]+-]*(?:[\"'].*)?"  # a.read(path
    r"|[&*]?(?:[A-Z]?[a-z]+(?:[A-Z][a-z]+)*|[a-z]+\d+[a-z]*|[A-Z]{4,}2?)[(\[<]"  # b64decode(raw), Vec<u8>, token[:-1]
    r"(?:[A-Za-z_.*]+(?:[+-]?\d{1,2})?|[\d:-]{1,6})(?:[)\]>]+(?:[.\[(].*)?|[(\[,=].*|)"
)

# Words with a digit that engineers write all day.
_TERM = (
    r"(?i:(?:sha|md|aes|rsa|[hre]s|ed|x|base|b|utf|u?int|float|uuidv?|oauth|argon|pbkdf|pkcs|fido|tlsv?|ipv|http|rfc|iso)"
    r"-?\d+[a-z]*|1password|auth0)"
)
# A ticket, a date or a time, a version, an amount, an e-mail address, or a term such as base64-encoded.
_FACT = (
    r"[A-Z][A-Z\d]{1,9}(?:-\d+)+|(?:PR|MR|GH|[\w-]+/[\w-]+)?[#!]\d+|0x[\dA-Fa-f]{1,8}"
    r"|\d{1,4}(?:[-/.:]\d{1,4})+(?:T[\d:.+-]+)?Z?|v?\d+(?:\.[\dx]+)+(?:[-+]?[a-z]+\.?\d*)?"
    r"|\d[\d.,+-]{0,6}(?:%|[A-Za-z]{1,2}|(?<!\d{4})-[a-z-]+|-(?:bit|byte|char)[a-z-]*|(?:sec|min|hour|day|char|bit|byte)[a-z]*)"
    rf"|[a-z][\w.+-]*@[a-z\d-]+(?:\.[a-z]{{2,}})+|(?:[a-z]+[-_/])*{_TERM}(?:[-_/][A-Za-z]+\d*)*"
)
# One part of a name such as color-blue-500 or registry-creds-v2.
_PART = (
    r"[a-z]{0,15}(?:[A-Z][a-z]{2,15})*|[A-Z]{1,15}|\d{1,14}|[a-z]+\d{1,2}|[A-Z]\d{1,2}|\d{1,4}[a-z]{1,2}|[a-z]\d\d?[a-z]"
    rf"|{_TERM}"
)
_NAME = rf"(?>(?:{_PART})[-_./:])++(?:{_PART})"
# A capitalised word has a vowel, and few have only two letters.
_HUMP = r"(?:[A-Z]{1,4}(?=[a-z]*[aeiouy]|(?<=[AEIOU]))[a-z]{2,}|Id|By|To|Of|In|On|At|Is|Db)"
_CAMEL_CASE = rf"[a-z]*+{_HUMP}*(?:\d{{1,3}}{_HUMP}*|[A-Z]{{0,4}})"

# No word has so many consonants in a row.
_UNSPEAKABLE = r"[b-df-hj-np-tv-xz]{7}|[B-DF-HJ-NP-TV-XZ]{7}"

# Words that join a sentence. Beside one of them, a word is prose and not a command's argument.
_SMALL_WORDS = """a an and are as at be but by can for from has have if in instead into is it its must no not now of on
    only or should so than that the their then this to use used uses was when which will with without you your"""

# Shorter values are more often a word or a number than a secret.
_MIN_LITERAL_LENGTH = 4
_MIN_PASSWORD_LENGTH = 6
_MIN_KEY_LENGTH = 8
_MIN_RANDOM_LENGTH = 16
# Random strings change between digits, small letters and capitals at about two characters in five. Names seldom do.
_MIN_CHANGES_PER_CHARACTER = 0.12


def is_filled_in(value: str) -> bool:
    """Tell whether no part of a value was left out or masked."""
    return not holds(_GAP, value)


def is_literal(value: str) -> bool:
    """Tell whether a value is meant as it stands: it is no placeholder, and does not say where a secret is kept."""
    if len(value) < _MIN_LITERAL_LENGTH or fits(_PLACEHOLDER_WORD, value):
        return False
    if not value.isascii() and not holds("[!-~]{3}", value):  # prose in another script
        return False
    return is_filled_in(value) and not fits(_PLACEHOLDER, value) and not fits(_LOCATION, value)


def is_code(value: str) -> bool:
    """Tell whether a value without quotes reads as a variable or a call."""
    return fits(_VARIABLE, value) or fits(_CALL, value)


def is_password(value: str) -> bool:
    """Tell whether a value looks like a password even in a sentence, where any word might stand."""
    if len(value) < _MIN_PASSWORD_LENGTH or " " in value:
        return False
    has_digit_or_symbol = holds(r"\d|[!@#$%^&*+=?~].*\w", value)
    if not has_digit_or_symbol and not _has_odd_case(value):
        return False
    return is_literal(value) and not is_code(value) and not is_fact(value)


def is_key(value: str) -> bool:
    """Tell whether a value looks like a key or a token, given that its name says it is one."""
    if len(value) < _MIN_KEY_LENGTH or value.isdigit() or fits("[0-9a-f]{12}", value):  # a short hash or an event's id
        return False
    if holds(r"\\[wdsWS]|\(\?", value):  # a regular expression
        return False
    if len(value) < _MIN_RANDOM_LENGTH and not holds(r"\d", value) and not _has_odd_case(value):
        return False
    return not is_name(value) and is_password(value)


def is_random(value: str) -> bool:
    """Tell whether a value looks drawn by a machine, so that it needs little else to count as a secret."""
    if len(value) < _MIN_RANDOM_LENGTH or not fits(r"[\w+/=.:~%-]+", value):
        return False
    if not is_key(value) or fits(_CAMEL_CASE, value):
        return False
    if holds(_UNSPEAKABLE, value):
        return True
    changes = compiled(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])").findall(value)
    return len(changes) >= _MIN_CHANGES_PER_CHARACTER * len(value)


def is_name(value: str) -> bool:
    """Tell whether a value is words and numbers with separators between them, as in color-blue-500."""
    return fits(_NAME, value)


def is_fact(value: str) -> bool:
    """Tell whether a value is a ticket, a date, a version, an amount, an e-mail address or a technical term."""
    return fits(_FACT, value)


def is_prose(text: str) -> bool:
    """Tell whether a text has one of the small words that join a sentence."""
    return not set(text.lower().split()).isdisjoint(_SMALL_WORDS.split())


def _has_odd_case(value: str) -> bool:
    """Its capitals stand where no name would have them."""
    return fits(r"(?=.*[a-z][A-Z])[A-Za-z]{12,}", value) and not fits(_CAMEL_CASE, value)
