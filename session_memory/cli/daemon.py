"""`daemon`: background consolidation as a service of the user's."""

import contextlib
import logging
import signal
from logging.handlers import RotatingFileHandler
from pathlib import Path

import click

from session_memory.cli.options import Place, with_place
from session_memory.cli.output import echo
from session_memory.clients.service import Service, installed_service, service_for
from session_memory.consolidation.schedule import keep_up
from session_memory.system.logs import show_messages

# A service runs for years, and its log must not fill the disk.
_LOG_BYTES = 1_000_000
_OLD_LOGS = 3


@click.group()
@with_place
def daemon_command(place: Place) -> None:
    """Consolidate and prune in the background."""


@daemon_command.command()
@click.option("--hours", type=click.FloatRange(0, 100_000), default=24, show_default=True, help="Between two runs.")
@click.option("--sessions", type=click.IntRange(1), default=3, show_default=True, help="With new events, for a run.")
@click.option("--log", type=click.Path(dir_okay=False, path_type=Path), help="A rotated file. Default: stderr.")
@with_place
def run(place: Place, hours: float, sessions: int, log: Path | None) -> None:
    """Do the service's work in the foreground."""
    handler: logging.Handler = logging.StreamHandler()
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log, maxBytes=_LOG_BYTES, backupCount=_OLD_LOGS, encoding="utf-8")
    show_messages(handler, logging.INFO, "%(asctime)s %(message)s")

    # As an interruption, so that a stop waits for no model, and takes the model's command with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), place.open(background=True) as memory:
        keep_up(memory, hours, sessions)


@daemon_command.command()
@with_place
def start(place: Place) -> None:
    """Install the service, and run it now and at each login."""
    service = service_for(place.workspace)
    service.start()
    echo(f"Started for {place.workspace}.\nLog: {service.log}")


@daemon_command.command()
@with_place
def stop(place: Place) -> None:
    """Stop the service until it is started again."""
    service = _installed(place)
    if service:
        service.stop()
        echo("Stopped.")


@daemon_command.command()
@with_place
def restart(place: Place) -> None:
    """Start the service afresh, as after an upgrade."""
    service_for(place.workspace).start(restart=True)
    echo("Restarted.")


@daemon_command.command()
@with_place
def status(place: Place) -> None:
    """Say whether the service is running, and where its files are."""
    service = _installed(place)
    if service:
        state = "Running" if service.is_running() else "Stopped"
        echo(f"{state} for {place.workspace}.\nService: {service.file}\nLog: {service.log}")


@daemon_command.command()
@with_place
def remove(place: Place) -> None:
    """Stop and uninstall the service. The memories and the log stay."""
    service = _installed(place)
    if service:
        service.remove()
        echo("Removed.")


def _installed(place: Place) -> Service | None:
    """The workspace's service. If there is none, this says so."""
    service = installed_service(place.workspace)
    if not service:
        echo(f"Not installed for {place.workspace}.")
    return service
