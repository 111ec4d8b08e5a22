"""The command line. A command's module is imported only when it runs, so that each pays for its own libraries."""

import gc
import importlib
import io
import itertools
import logging
import os
import sys
from typing import NoReturn

import click

from session_memory.cli.options import Place, with_place
from session_memory.cli.output import echo
from session_memory.domain.errors import SessionMemoryError
from session_memory.hooks.dialects import NAMES
from session_memory.system.logs import command_log

# Each command, the module of this package that defines it as `NAME_command`, and its line in `--help`.
COMMANDS = {
    "record": ("journal", "Record an event."),
    "query": ("journal", "Search in plain language."),
    "recent": ("journal", "List the latest events, newest first."),
    "context": ("journal", "Print what an agent is told at the start of a session."),
    "status": ("journal", "Show counts, the state of search, and any warnings."),
    "log": ("log", "Show one day, oldest first: today, yesterday or a date."),
    "report": ("report", "Say what was decided, done and left open, for a stand-up."),
    "prune": ("upkeep", "Move or delete the day files that are past retention."),
    "index": ("upkeep", "Fetch the model, and bring the index up to date."),
    "update": ("update", "Link, finish, retag, reweigh, move or restore events."),
    "forget": ("forgetting", "Hide events from every reply."),
    "purge": ("forgetting", "Erase events for good."),
    "project": ("projects", "List projects, or rename or merge one."),
    "consolidate": ("consolidate", "File new events into long-term topics."),
    "daemon": ("daemon", "Consolidate and prune in the background."),
    "setup": ("clients", "Connect your MCP clients."),
    "remove": ("clients", "Undo what setup did, for every client or those named."),
    "doctor": ("doctor", "Start the server as each client would, and say what is wrong."),
    "hook": ("hook", "Answer the hook whose JSON is on stdin."),
    "learn": ("learn", "Take in a repository's commits, decisions and agent notes."),
    "import": ("transfer", "Take in transcripts, another server's store, or an export."),
    "export": ("transfer", "Print every entry and topic as JSON Lines."),
    "dashboard": ("dashboard", "Browse, search and correct the memory in a local web page."),
    "serve": ("serve", "Serve the tools to a team, over HTTP at /mcp."),
    "token": ("tokens", "Say who may use `serve`."),
    "hub": ("hub", "Look after the hub that machines share."),
    "sync": ("hub", "Send new entries to the hub, and fetch those of others."),
}
_INTERRUPTED = 130  # the status by which shells know a Ctrl-C
# With Python's own 700, a sixth of the time of importing, or of reading a journal, goes to looking for garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_log = logging.getLogger(__name__)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name, _ = COMMANDS[cmd_name]
        module = importlib.import_module(f"{__name__}.{module_name}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """From the table, since click's own way would import every command."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="session-memory")
@with_place
def cli(place: Place) -> None:
    """Memory for agents, kept in a Markdown journal. With no command, serves MCP over stdio."""
    if click.get_current_context().invoked_subcommand is None:
        # The MCP SDK takes longer to import than most commands take to run.
        from session_memory.server.stdio import serve_stdio  # noqa: PLC0415

        serve_stdio(place.workspace, place.project)


def main() -> None:
    """Run the command in `sys.argv`, and exit. A failure that a user can act on is one line on stderr."""
    # Our matrices are small; a pool of BLAS threads only slows the start and competes with the model.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with command_log():
        try:
            sys.exit(cli.main(prog_name="session-memory", standalone_mode=False))
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("stopped.", _INTERRUPTED)
        except OSError as error:
            _log.debug("The command failed.", exc_info=True)
            _fail(str(error), 1)
        except SessionMemoryError as error:  # not logged, since it may quote what the user typed
            _fail(str(error), 1)


def _fail(message: str, status: int) -> NoReturn:
    one_line = " ".join(message.split())
    echo(f"session-memory: {one_line}", err=True)
    # To Claude Code, a hook that exits with 2 means "erase the prompt".
    sys.exit(0 if _is_hook(sys.argv[1:]) else status)


def _is_hook(words: list[str]) -> bool:
    """Say whether the command is `hook`. click cannot, because it stops at the first option that is wrong."""
    options = [option for option in cli.params if isinstance(option, click.Option) and not option.is_flag]
    take_a_value = {name for option in options for name in option.opts}
    remaining = iter(words)
    for word in remaining:
        if word in take_a_value:
            next(remaining, None)
        elif word in COMMANDS:
            return word == "hook"
    # An option whose value is missing, as from an unset variable, has taken the command for it.
    return any(word == "hook" and following in NAMES for word, following in itertools.pairwise(words))
