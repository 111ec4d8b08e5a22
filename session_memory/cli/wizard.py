"""The questions of `setup`. What a flag has answered is not asked, and each default is the earlier answer."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import click

from session_memory.cli.options import printable
from session_memory.clients.choices import LLM, SHARED, Choices, backend, is_loopback, is_url, project_list, server_url
from session_memory.clients.known import clients
from session_memory.clients.launcher import lasting_command
from session_memory.clients.receipt import Receipt
from session_memory.clients.service import find_service, installed_service
from session_memory.domain.errors import InputError, quoted
from session_memory.system.settings import setting


def checked(parse: Callable[[str], str]) -> Callable[[str], str]:
    """For click, which names the flag in the error, or asks the question again."""

    def convert(text: str) -> str:
        try:
            return parse(text)
        except InputError as error:
            raise click.BadParameter(printable(str(error))) from None

    return convert


def ask_clients(found: list[str], default: list[str]) -> list[str]:
    def parse(text: str) -> str:
        names = dict.fromkeys(re.findall(r"[^\s,]+", text.lower()))
        if not names or not set(names) <= set(clients()):
            raise InputError(f"{quoted(text)} is not a list of these: {', '.join(clients())}.")
        return " ".join(names)

    if found:
        click.echo(f"Found: {', '.join(found)}.")
    if others := [name for name in clients() if name not in found]:
        click.echo(f"{'Also supported' if found else 'No client was found. Supported'}: {', '.join(others)}.")
    return _ask("Clients to connect", ", ".join(default) or None, parse).split()


def ask_place(choices: Choices, receipt: Receipt) -> None:
    def parse(text: str) -> str:
        text = text.strip().strip("\"'") or places[0]  # quoted, as a file manager pastes a path
        if is_url(text):
            return server_url(text)
        return lasting_command(Path(os.path.expanduser(text)).resolve())[-1]

    places = sorted({choices.answers(name, receipt).place for name in choices.clients})
    if len(places) > 1:
        click.echo(printable(f"These clients use different memories: {', '.join(places)}."))
        if click.confirm("Keep it so?", True):
            return
    place = _ask("Folder for the memory, or a team server's URL", places[0], parse)
    choices.url, choices.workspace = (place, None) if is_url(place) else ("", Path(place))


def ask_the_rest(choices: Choices, receipt: Receipt) -> None:
    def switch(key: str, question: str, names: list[str], first_default: bool) -> bool:
        if names and key not in choices.switches:
            earlier = [getattr(receipt.clients[name], key) for name in names if name in receipt.clients]
            default = any(earlier) if earlier else first_default
            choices.switches[key] = click.confirm(question.format(", ".join(names)), default)
        return bool(names and choices.switches[key])

    if choices.url:
        _ask_team(choices, receipt)
    rows = [clients()[name] for name in choices.clients]
    answers = {name: choices.answers(name, receipt) for name in choices.clients}
    hooked = [row.name for row in rows if row.hooks and not answers[row.name].url]
    if switch("hooks", "Add hooks to {}, so that each session starts with its memory?", hooked, True):
        switch("recall", "Also search the memory on every prompt? It costs time and tokens.", hooked, False)
    switch("rules", "Add rules on when to record and recall to {}?", [row.name for row in rows if row.rules], True)
    switch("approve", "Let {} read the memory without asking you?", [row.name for row in rows if row.approval], True)
    workspaces = [each.workspace for each in answers.values() if not each.url]
    if choices.daemon is None and workspaces and find_service(Path(workspaces[0])):
        default = any(installed_service(Path(folder)) for folder in [*workspaces, *receipt.services])
        choices.daemon = click.confirm("Run a background service that consolidates events into topics?", default)
    if choices.daemon and choices.llm is None:
        _ask_backend(choices)


def _ask_team(choices: Choices, receipt: Receipt) -> None:
    if not choices.token:
        known = choices.answers(choices.clients[0], receipt).token
        hint = " (Enter keeps the saved one)" if known else " (Enter for none)" if is_loopback(str(choices.url)) else ""
        choices.token = _ask_secret(f"Your token{hint}", optional=bool(hint))
    if choices.shared_projects is None:
        question = "Projects whose events your team sees by default (comma-separated, or off)"
        choices.shared_projects = _ask(question, setting(SHARED) or "off", project_list)


def _ask_backend(choices: Choices) -> None:
    click.echo("It needs no model. To use one, give an OpenAI-compatible URL, or a command such as `claude -p`.")
    choices.llm = _ask("URL, command or off", setting(LLM + "URL") or setting(LLM + "COMMAND") or "off", backend)
    if is_url(choices.llm):
        choices.llm_model = choices.llm_model or _ask("Model name", setting(LLM + "MODEL"), str.strip)
        choices.llm_key = _ask_secret("API key (Enter for none, or to keep the saved one)", optional=True)


def _ask(question: str, default: str | None, parse: Callable[[str], str]) -> str:
    return str(click.prompt(question, default, value_proc=checked(parse)))


def _ask_secret(question: str, *, optional: bool) -> str:
    return str(click.prompt(question, "" if optional else None, hide_input=True, show_default=False)).strip()
