"""The command line. A command's module is imported only when it runs, so that each pays for its own libraries."""

import importlib
import io
import itertools
import os
import sys

import click

from session_memory.cli.options import Place, printable, with_place
from session_memory.domain.errors import SessionMemoryError

# The module of this package that defines each command, as `NAME_command`.
_MODULES = {
    "journal": ("record", "query", "recent", "context", "status"),
    "log": ("log",),
    "upkeep": ("prune", "index", "forget", "purge"),
    "consolidation": ("consolidate",),
    "daemon": ("daemon",),
    "clients": ("setup", "remove"),
    "doctor": ("doctor",),
    "hook": ("hook",),
    "transfer": ("import", "export"),
    "dashboard": ("dashboard",),
    "team": ("serve", "token"),
    "hub": ("hub", "sync"),
}
_COMMANDS = {command: module for module, commands in _MODULES.items() for command in commands}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="session-memory")
@with_place
def cli(place: Place) -> None:
    """Memory for agents, kept in a Markdown journal. With no command, serves MCP over stdio."""
    if click.get_current_context().invoked_subcommand is None:
        from session_memory.server.stdio import serve_stdio

        serve_stdio(place.workspace, place.project)


def main() -> None:
    # Our matrices are small; a pool of BLAS threads only slows the start and competes with the model.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(cli.main(prog_name="session-memory", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("stopped.", 130)
    except (SessionMemoryError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    click.echo(f"session-memory: {printable(' '.join(message.split()))}", err=True)
    # To Claude Code, a hook that exits with 2 means "erase the prompt".
    sys.exit(0 if ("hook", "claude-code") in itertools.pairwise(sys.argv) else status)
