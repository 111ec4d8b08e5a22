"""`import` and `export`."""

import json
import sys
from pathlib import Path

import click

from session_memory.cli.options import Place, printable, with_json, with_place
from session_memory.domain.errors import InputError

_WORTH_INDEXING = 500


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@with_json
@with_place
def import_command(place: Place, path: Path, as_json: bool) -> None:
    """Take in transcripts, another memory server's store, or an export. A rerun adds only what is new."""
    from rich.console import Console
    from rich.progress import Progress

    from session_memory.importers.run import import_path
    from session_memory.store.caller import project_name

    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with place.open() as memory, bar:
        task, project = bar.add_task("Importing"), project_name(place.project)
        report = import_path(
            memory, path.expanduser(), project, lambda done, total: bar.update(task, completed=done, total=total)
        )
    lines = [f"{name}: {count:,} file{'s' * (count > 1)}" for name, count in report.formats.items()]
    lines.append(f"Added {report.added:,}; already here {report.known:,}; with secrets masked {report.masked:,}.")
    lines += [f"Skipped {count:,}: {reason}" for reason, count in report.skipped.most_common(20)]
    if report.added >= _WORTH_INDEXING:
        lines.append("Run `session-memory index` to make the first search fast.")
    click.echo(json.dumps(vars(report)) if as_json else printable("\n".join(lines)))
    if report.failures:
        raise InputError(" ".join(report.failures[:5]))


@click.command("export")
@with_place
def export_command(place: Place) -> None:
    """Print every entry and topic as JSON Lines, which `import` restores."""
    from session_memory.importers.export import records

    with place.open() as memory:
        for record in records(memory):
            sys.stdout.write(printable(json.dumps(record, ensure_ascii=False)) + "\n")
        for warning in memory.warnings():
            click.echo(printable(f"Warning: {warning}"), err=True)
