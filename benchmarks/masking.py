"""Both kinds of error that masking makes, and what it costs.

It measures the labelled sets in benchmarks/masking_sets, and then each of FILES as text that holds no secret. Such a
file is JSON with {"events": [{"content": ...}]}, or plain text, of which each paragraph counts as one text.
"""

import json
import random
import re
import string
import time
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from session_memory.domain.masking import mask

SETS = Path(__file__).with_name("masking_sets")

_DRAWS = 20  # of each line, since a rule may hold for most random values and not for all
_TELLING_LENGTH = 5  # a secret counts as missed if this many of its characters in a row are left
_LONGEST_TEXT = 100_000
_TIMINGS = 3
_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALPHANUMERIC,
    "base64": _ALPHANUMERIC + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + "234567",
    "urlsafe": _ALPHANUMERIC + "-_",
}
_WORDS = "walnut falcon marble lantern pepper thistle harbour otter velvet cobalt juniper biscuit"
# Each is repeated up to the longest text that can be recorded. They start a match again and again, and seldom end it.
_HOSTILE = (
    *("a", " ", "a.", "a:", "aB", "-", '"', "\\", "a=", "\n", "@", "key", "key ", "key=", "key=a,", 'key="', "a_key=("),
    *("password=", "password: ", "password is ", "password for ", "PASSWORD=$", 'password="\\', "password=a.", "pwd="),
    *("token:", "token=a-", "token=aB", "--password ", "--token -", "://", "://a:", "://a:1/@", "a:b@tcp", "curl "),
    *("curl -u ", "curl -u a", "mysql -", "echo ", "eyJ", "eyJaaaaaaaa-", "sk-", "Bearer ", "Cookie: ", "<password>"),
    *("password=a;Ab", "PASSWORD=A_A1", "secret:sha1", "PWD=/"),
    *("authorization:", "name: key\n", "-----BEGIN PRIVATE" + " KEY-----", "PASSWORD=abc1 ", "htpasswd -b ", ":5432:"),
)


class Case(NamedTuple):
    """A line of a set, one text that was drawn from it, and the secrets in that text."""

    line: str
    text: str
    secrets: list[str]


def cases(path: Path) -> Iterator[Case]:
    """Every line of a set, drawn several times. The draws are the same in each run."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("# "):
            continue
        chance = random.Random(line)
        for _ in range(_DRAWS):
            marked = re.sub(r"‹(\w+) ?(\d*)›", partial(_drawn, chance), line).replace("⏎", "\n")
            yield Case(line, re.sub("[«»]", "", marked), re.findall("«([^»]*)»", marked))


def is_missed(case: Case, masked: str) -> bool:
    """Tell whether a telling stretch of one of the secrets is left in the masked text."""
    around = case.text
    for secret in case.secrets:
        around = around.replace(secret, "\0")
    left = re.sub(r"\[REDACTED:[a-z-]+\]", "\0", masked)
    for secret in case.secrets:
        for start in range(max(1, len(secret) - _TELLING_LENGTH + 1)):
            stretch = secret[start : start + _TELLING_LENGTH]
            if left.count(stretch) > around.count(stretch):
                return True
    return False


def hostile_texts(length: int) -> Iterator[str]:
    """Texts that would make a careless pattern slow."""
    for piece in _HOSTILE:
        yield (piece * length)[:length]
        yield ("password=" + piece * length)[:length]


def _drawn(chance: random.Random, match: re.Match[str]) -> str:
    sort, length = match.groups()
    if sort in _ALPHABETS:
        return "".join(chance.choices(_ALPHABETS[sort], k=int(length)))
    first, second, third = chance.sample(_WORDS.split(), 3)
    number = chance.randint(1, 2030)
    generated = "".join(chance.choices(_ALPHANUMERIC, k=14))
    passwords = [f"{first}{number}", f"{first.title()}{number}!", f"{first}{second.title()}{number}", generated]
    with_symbols = chance.choices(_ALPHANUMERIC, k=12) + chance.choices("!#$%&()*+,-./:;<=>?@[]^_{|}~", k=4)
    chance.shuffle(with_symbols)
    return {
        "word": first + second,
        "phrase": f"{first}-{second}-{third}",
        "password": chance.choice(passwords),
        "symbols": "".join(with_symbols),
        "uuid": str(uuid.UUID(int=chance.getrandbits(128), version=4)),
        "private": "PRIVATE",
    }[sort]


def _texts_of(path: Path) -> list[str]:
    content = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return [event["content"] for event in json.loads(content)["events"]]
    return [paragraph for paragraph in content.split("\n\n") if paragraph.strip()]


def _seconds(texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        mask(text)
    return time.process_time() - start


def _report(name: str, what: str, wrong: list[str], total: int, show: bool) -> None:
    click.echo(f"{name}: {what} {len(wrong):,} of {total:,} ({len(wrong) / max(total, 1):.2%})")
    if show:
        for text in wrong:
            click.echo(f"    {text!r}")


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--show", is_flag=True, help="Print each text that came out wrong.")
def main(files: tuple[Path, ...], show: bool) -> None:
    for path in sorted(SETS.glob("*.txt")):
        drawn = list(cases(path))
        secret = [case for case in drawn if case.secrets]
        missed = [mask(case.text) for case in secret if is_missed(case, mask(case.text))]
        _report(path.stem, "missed", missed, len(secret), show)
        ordinary = [case.text for case in drawn if not case.secrets]
        _report(path.stem, "wrongly masked", [text for text in ordinary if mask(text) != text], len(ordinary), show)

    for path in files:
        texts = _texts_of(path)
        _report(path.stem, "wrongly masked", [mask(text) for text in texts if mask(text) != text], len(texts), show)
        seconds = min(_seconds(texts) for _ in range(_TIMINGS))
        microseconds = 1e6 * seconds * 200 / max(sum(map(len, texts)), 1)
        click.echo(f"{path.stem}: {microseconds:.1f} µs for 200 characters")

    slowest = max(hostile_texts(_LONGEST_TEXT), key=lambda text: _seconds([text]))
    whole, tenth = _seconds([slowest]), _seconds([slowest[: _LONGEST_TEXT // 10]])
    click.echo(f"slowest hostile text, {slowest[:24]!r}: {whole * 1000:.0f} ms, {whole / tenth:.0f} times its tenth")


if __name__ == "__main__":
    main()
