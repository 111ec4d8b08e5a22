"""Secrets that are known by their name: in a variable, a settings file, code, a header, a flag or a sentence."""

from typing import Literal

from session_memory.domain.masking import names, values
from session_memory.domain.masking.rule import JUDGED_LENGTH, Secret, compiled, fits, holds
from session_memory.domain.masking.setting import DIRECTIVES, Setting, end_of_value, name_spans, read_setting

# What a line of YAML, an INI file or code may give in place of a password.
_TYPES = (
    r"[A-Z][a-z]+(?:[A-Z][a-z]*)*|bytes|text|bool|boolean|varchar|unknown|any|[a-z]+(?:ed|ing)|(?:password|pass|pwd?)\d"
)

# After these words, a name and a colon head a note about a feature, as in "Reset password: see the ticket".
_FEATURE = r"(?i)\b(?:reset|forgot|forgotten|change|show|hide|remember)[ *]+$"

# After "token" or "secret", words such as color-blue-500 name something. After these names they are a key.
_CREDENTIAL = r"(?i)(?:api|secret)[_-]?key$"

# "literal": only a value can stand there. "entry": a setting on a line of its own, or one without spaces, where code
# may stand too. "label": a name and a colon in running text. "mention": a name in a sentence.
_Form = Literal["literal", "entry", "label", "mention"]


def find(text: str, lowered: str) -> list[Secret]:
    """Return the values in a text that their names show to be secrets. The text is also given in lower case."""
    secrets: list[Secret] = []
    for start, end in name_spans(lowered):
        if secrets and start < secrets[-1].end:
            continue
        setting = read_setting(text, start, end)
        if setting and _is_secret(setting):
            is_password = setting.meaning == "password" or "pass" in setting.name.lower()
            secrets.append(Secret(setting.start, end_of_value(text, setting), "password" if is_password else "secret"))
    return secrets


def _is_secret(setting: Setting) -> bool:
    meaning = setting.meaning
    value = setting.value[:JUDGED_LENGTH]
    form = _form_of(setting)
    if form is None:
        return False
    if fits(r"(?i)key\d*", setting.name) and meaning == "hint" and not setting.before.endswith(("?", "&")):
        return not value.islower() and values.is_random(value)  # the key of a cache or a row is often a hash
    if meaning == "hint" or (form == "mention" and meaning != "password"):
        return values.is_random(value)
    if meaning == "key" and form == "literal" and holds(_CREDENTIAL, setting.name):
        return values.is_key(value) or (values.is_name(value) and values.is_password(value))
    if meaning == "key" or (form == "label" and meaning == "phrase"):
        return values.is_key(value) and setting.name + setting.link[0] != "PASS: "  # a test's result
    if form == "literal":
        return _is_chosen_literal(setting, value)
    if form == "entry":
        return _is_chosen_entry(setting, value)
    return _is_password_in_prose(setting, value, form)


def _form_of(setting: Setting) -> _Form | None:
    link = setting.link
    is_flag = setting.name.startswith("-")
    if link["pair"]:
        is_named = "alue" in link["pair"] or is_flag or names.is_variable(setting.name)
        if is_named:
            return "literal"
        return "label" if "-" in setting.name else None  # a header's name, whereas ("password", "email") is a list
    if link["typed"] or link["element"]:
        return "literal"
    if link["verb"]:
        return "mention"
    if link["space"]:
        return _form_after_space(setting)
    is_tight = link[0] == "="
    if not is_tight and holds(_FEATURE, setting.before):
        return "mention"
    if setting.quote or (is_tight and (is_flag or names.is_variable(setting.name))):
        return "literal"
    starts_line = not setting.before.strip(" \t-+")
    ends_line = fits(r"\s*(?:#.*)?", setting.after)
    is_heading = setting.name.istitle() and setting.name.isalpha()  # Password: rotated
    if is_tight or (starts_line and ends_line and not is_heading):
        return "entry"
    return "label"


def _form_after_space(setting: Setting) -> _Form | None:
    if setting.name.startswith("-"):
        return _form_after_flag(setting)
    if setting.quote == "'" and setting.name == "PASSWORD":  # SQL
        return "literal"
    is_directive = setting.name in DIRECTIVES and not setting.before.strip()
    is_set = holds(r"(?:\b(?:ENV|setx|setenv|set(?: -\w+)?|login \S+)) (?:\S*:)?$", setting.before)
    if (is_directive or is_set) and not values.is_prose(f"{setting.before} {setting.value} {setting.after}"):
        return "label" if setting.after.strip() else "literal"
    return "mention"


def _form_after_flag(setting: Setting) -> _Form | None:
    """A flag is followed by its value in a command, but by any word in a sentence or a help text."""
    value = setting.value
    if setting.quote in ("'", '"'):
        return "literal"
    if value.startswith(("--", "<", ">")) or fits(r"-[a-z-]*|[A-Z_]+|flags?|options?|\w+=.*,.*", value):
        return None
    nearby = " ".join([*setting.before.split()[-3:], value, *setting.after.split()[:2]])
    has_other_flag = holds(r"(?:^| )--?[a-zA-Z]", nearby)
    if has_other_flag and setting.before.strip() and not values.is_prose(nearby):
        return "literal"
    return "label"


def _is_chosen_literal(setting: Setting, value: str) -> bool:
    """Only a value can stand here, so it is a secret unless something speaks against that."""
    if not values.is_literal(value):
        return False
    value_words = names.words_of(value)
    if value_words and set(value_words) <= set(names.words_of(setting.name)):  # RESET_PASSWORD = "reset_password"
        return False
    if fits(r"(?i)[hre]s\d{3}|ed25519|(?:rsa|aes|sha)-?\d+", value):  # the sort of key
        return False
    if " " in value and not names.is_variable(setting.name):  # a label or a message in a form
        return not values.is_prose(value) and "password" not in value_words
    if setting.quote == "`":
        return not values.is_code(value)
    if not setting.quote and values.is_code(value):
        # A shell has no code, so there my_dog_rex is a password. It is code if it reads a setting or is an argument.
        reads_setting = holds(r"""(?i)\.\w*(?:pass|pw|key|secret|token)|env|config|settings|[(\[]["')]""", value)
        return not reads_setting and not setting.after.startswith((",", ")"))
    return True


def _is_chosen_entry(setting: Setting, value: str) -> bool:
    """A plain word is a password in a settings file, but a variable or a type in code."""
    if not values.is_literal(value):
        return False
    if values.is_code(value) or values.is_fact(value) or fits(_TYPES, value):
        return False
    is_argument = setting.before.endswith(("(", ", ", "  ")) and setting.after.startswith((",", ")"))
    is_assignment = "= " in setting.link[0]
    if (is_argument or is_assignment) and value.isalpha():
        return values.is_password(value)
    return not values.is_prose(value)


def _is_password_in_prose(setting: Setting, value: str, form: _Form) -> bool:
    """Any word can stand here, so it is a secret only if it looks like one."""
    if not values.is_password(value) or fits(_TYPES, value):
        return False
    goes_on = compiled(r" \w").match(setting.after) is not None
    is_sure = form == "label" and (not goes_on or setting.name.startswith("-"))
    if values.is_name(value) and not is_sure:  # Admin password: step-2 of the flow
        return False
    if setting.link["space"] and form == "mention":  # any word may follow, so it takes both letters and digits
        return compiled(r"(?=.*\d)(?=.*[A-Za-z]{2})[^(\[{]").match(value) is not None
    return True
