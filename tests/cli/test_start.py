"""Each command pays only for the libraries that it uses."""

import pytest

from session_memory.cli import COMMANDS, cli

HEAVY = {"mcp", "numpy", "whoosh", "rich", "onnxruntime", "huggingface_hub", "psycopg", "openai"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--help"], set()),
        (["context"], {"numpy"}),
        (["query", "ship", "--json"], {"numpy", "whoosh"}),
        (["hub", "--help"], {"numpy"}),
    ],
)
def test_a_command_loads_only_what_it_needs(run, arguments, expected):
    run("record", "Decision", "Ship on Tuesdays")
    report = run(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert loaded & HEAVY == expected


def test_help_lists_every_command_and_each_of_them_loads(run):
    listed = [line.split()[0] for line in run("--help").stdout.partition("Commands:\n")[2].splitlines()]
    assert listed == list(COMMANDS)
    assert all(cli.get_command(None, name) for name in listed)
