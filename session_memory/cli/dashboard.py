"""`dashboard`."""

import secrets

import click

from session_memory.cli.options import Place, with_place


@click.command("dashboard")
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="Default: any free one.")
@with_place
def dashboard_command(place: Place, port: int) -> None:
    """Browse, search and correct the memory in a local web page."""
    from session_memory.dashboard.app import build_app
    from session_memory.sync.background import syncing
    from session_memory.system import listening

    token = secrets.token_hex(20)
    with listening.listen("127.0.0.1", port) as listener, place.open(background=True) as memory, syncing(memory):
        port = listener.getsockname()[1]
        click.echo(f"http://127.0.0.1:{port}/{token}/")
        click.echo("Open that address. Whoever has it on this machine can use your memory. Ctrl-C stops.", err=True)
        listening.serve(build_app(memory._acting_as(project=memory.project, client="dashboard"), token, port), listener)
