"""`setup`, `remove` and `doctor`."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from session_memory.cli.options import Place, printable, with_place
from session_memory.cli.wizard import ask_clients, ask_place, ask_the_rest, checked
from session_memory.clients.choices import Choices, backend, is_loopback, is_url, project_list, server_url
from session_memory.clients.installation import Goal, install, prepare
from session_memory.clients.known import clients
from session_memory.clients.preview import diff
from session_memory.clients.receipt import Receipt
from session_memory.domain.errors import InputError, SessionMemoryError
from session_memory.system.settings import find_workspace

_client_option = click.option(
    "--client", "names", multiple=True, type=click.Choice(list(clients()), case_sensitive=False), help="Repeatable."
)
_yes_option = click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


@click.command()
@_client_option
@click.option("--hooks/--no-hooks", default=None, help="Claude Code's hooks. Default: on.")
@click.option("--recall/--no-recall", default=None, help="A hook that searches on each prompt. Default: off.")
@click.option("--rules/--no-rules", default=None, help="Say in the client's rules when to use memory. Default: on.")
@click.option("--approve/--no-approve", default=None, help="Run the read-only tools without asking. Default: off.")
@click.option("--daemon/--no-daemon", default=None, help="Consolidate in the background. Default: off.")
@click.option("--llm", metavar="URL|COMMAND|off", type=checked(backend), help="The model that consolidates.")
@click.option("--llm-model", metavar="NAME", help="Its name at that URL. Any key goes in SESSION_MEMORY_LLM_KEY.")
@click.option("--url", metavar="URL|off", type=checked(server_url), help="A team server; token: SESSION_MEMORY_TOKEN.")
@click.option("--shared-projects", metavar="A,B|off", type=checked(project_list), help="Default scope `project` there.")
@_yes_option
@_dry_run_option
@with_place
def setup_command(
    place: Place,
    names: tuple[str, ...],
    daemon: bool | None,
    llm: str | None,
    llm_model: str | None,
    url: str | None,
    shared_projects: str | None,
    yes: bool,
    dry_run: bool,
    **switches: bool | None,
) -> None:
    """Connect your MCP clients. Rerun it to change an answer; the others stay."""
    receipt = Receipt.load()
    found = [name for name, client in clients().items() if client.is_installed or name in receipt.clients]
    named_workspace = place.given_workspace or place.config
    choices = Choices(
        list(dict.fromkeys(names)) or [name for name in found if name in receipt.clients] or found,
        workspace=place.workspace if named_workspace or os.environ.get("SESSION_MEMORY_WORKSPACE") else None,
        url="" if named_workspace and url is None else url,
        token=os.environ.get("SESSION_MEMORY_TOKEN", "").strip(),
        switches={key: value for key, value in switches.items() if value is not None},
        daemon=daemon,
        llm=llm,
        llm_model=llm_model,
        shared_projects=shared_projects,
    )
    asking = not yes and (sys.stdin.isatty() or not dry_run)
    with _answers_needed():
        if asking and not names:
            choices.clients = ask_clients(found, choices.clients)
        if asking and choices.workspace is None and not choices.url:
            ask_place(choices, receipt)
        if choices.url and not names:
            choices.clients = [name for name in choices.clients if clients()[name].url] or choices.clients
        if asking:
            ask_the_rest(choices, receipt)
        if not (goal := choices.goal(receipt)).edits:
            raise InputError(f"No client was found. Name one with --client: {', '.join(clients())}.")
        if choices.url and choices.url.startswith("http:") and not is_loopback(choices.url):
            _say("Note: over http, your token and memories travel unencrypted.")
        if is_url(choices.llm or "") and not importlib.util.find_spec("openai"):
            _say("Note: a model at a URL needs the `llm` extra, which this installation lacks.")
        for where in sorted({answers.place for answers in goal.clients.values()}):
            _say(f"{', '.join(name for name in goal.clients if goal.clients[name].place == where)}: memory in {where}")
        if not names and (left := [name for name in found if name not in goal.clients]):
            _say(f"{', '.join(left)}: not changed")
        if not _change(goal, receipt, confirm=asking, dry_run=dry_run):
            return
    if workspaces := {answers.workspace for answers in goal.clients.values() if not answers.url}:
        _fetch_model()
        if str(find_workspace()) not in workspaces:
            _say("Other commands find this memory through --workspace or SESSION_MEMORY_WORKSPACE.")
    _say("Done. Restart your clients; `session-memory doctor` checks the connection.")


@click.command()
@_client_option
@_yes_option
@_dry_run_option
@with_place
def remove_command(place: Place, names: tuple[str, ...], yes: bool, dry_run: bool) -> None:
    """Undo what setup did, for every client or those named. The memories stay."""
    receipt = Receipt.load()
    owners = names or {*receipt.clients, *(done.owner for record in receipt.files.values() for done in record.done)}
    with _answers_needed():
        if not _change(Goal({owner: [] for owner in sorted(owners)}), receipt, confirm=not yes, dry_run=dry_run):
            return
    for client in [clients()[name] for name in names or clients()]:
        with contextlib.suppress(InputError):
            if client.saved_entry() is not None:
                _say(f"{client.name} keeps an entry in {client.config} that setup did not write.")
    for workspace in sorted({old.workspace for name, old in receipt.clients.items() if name in owners}):
        if Path(workspace).is_dir():
            _say(f"Your memories stay in {workspace}.")


@click.command()
@with_place
def doctor_command(place: Place) -> None:
    """Start the server as each client would, and say what is wrong."""
    from session_memory.clients.doctor import examine

    problems = 0
    for level, subject, text in examine(place.workspace):
        problems += level == "problem"
        label = click.style(f"{level:8}", fg={"ok": "green", "note": "yellow", "problem": "red"}[level])
        click.echo(f"{label} {subject}: {printable(' '.join(text.split()))}")
    if problems:
        raise SessionMemoryError(f"doctor found {problems} problem{'s' * (problems > 1)}.")


def _change(goal: Goal, receipt: Receipt, *, confirm: bool, dry_run: bool) -> bool:
    """Show the steps, and return whether they were taken."""
    installation = prepare(goal, receipt)
    plan, steps = installation.plan, []
    for change in plan.changes:
        if change.before != change.after and dry_run:
            steps += diff(change, receipt.files.get(str(change.path)))
        elif change.before != change.after:
            verb = "create" if change.before is None else "delete" if change.after is None else "change"
            steps.append(f"  {verb} {change.path}")
    steps += [f"  remove the background service for {workspace}" for workspace in installation.ending]
    steps += [f"  start the background service for {workspace}" for workspace in installation.starting]
    for line in steps + plan.notes:
        click.secho(printable(line), fg={"+": "green", "-": "red"}.get(line[0]))
    if not steps and not plan.failures:
        _say("Nothing to change.")
    if steps and confirm and not dry_run:
        click.confirm("Go ahead?", True, abort=True)
    if not dry_run:
        shown, plan = plan.notes, install(goal)
        for note in [note for note in plan.notes if note not in shown]:
            _say(note)
    if plan.failures:
        raise SessionMemoryError(" ".join(plan.failures.values()))
    return not dry_run


def _fetch_model() -> None:
    from session_memory.search.model import download

    _say("Making sure that the search model is on disk...")
    try:
        download()
    except SessionMemoryError as error:
        _say(f"Note: {str(error).rstrip('.')}. Search works by words until `session-memory index` has fetched it.")


@contextlib.contextmanager
def _answers_needed() -> Iterator[None]:
    try:
        yield
    except click.Abort as stop:
        if sys.stdin.isatty() or not isinstance(stop.__context__, EOFError):
            raise
        raise InputError("There is no terminal to ask in. Add --yes, and give any answers as flags.") from None


def _say(text: str) -> None:
    click.echo(printable(text))
