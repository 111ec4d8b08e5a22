"""The editors of JSON and TOML text."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory.clients import json_text
from session_memory.clients.config_file import ConfigFile, Edit

GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\r\n  ", ' // note, "}\n', "/* note ] */", "\n/* note\n*/ "])
WORDS = st.sampled_from(["a", "b", "//", "/*", ",}", 'é"\\'])
VALUES = st.recursive(WORDS | st.integers(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner))
ENTRY = Edit("value", ["mcp_servers", "session-memory"], {"command": "C:\\Zoë's\\x", "args": ["a"], "url": None})


def written(value, draw):
    """With comments and trailing commas wherever they may stand."""
    if isinstance(value, dict):
        parts = [f"{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}{written(inner, draw)}" for key, inner in value.items()]
    elif isinstance(value, list):
        parts = [written(inner, draw) for inner in value]
    else:
        return json.dumps(value)
    inside = ",".join(draw(GAPS) + part + draw(GAPS) for part in parts) + "," * (bool(parts) and draw(st.booleans()))
    return ("{%s}" if isinstance(value, dict) else "[%s]") % (inside + draw(GAPS))


@given(st.dictionaries(WORDS, VALUES), st.lists(WORDS, max_size=3), st.data())
def test_json_edits_change_one_value_and_keep_every_comment(others, items, data):
    value = {"list": items} | others
    text = data.draw(GAPS) + written(value, data.draw) + data.draw(GAPS)
    added = json_text.put(json_text.put(text, ["new"], {"x": [1]}), ["list", len(items)], {"y": 2})
    assert json_text.load(added) == value | {"new": {"x": [1]}, "list": [*items, {"y": 2}]}
    index = data.draw(st.integers(0, len(items)))
    deleted = json_text.delete(json_text.delete(added, ["new"]), ["list", index])
    assert json_text.load(deleted) == value | {"list": [x for at, x in enumerate([*items, {"y": 2}]) if at != index]}
    assert deleted.count("note") == text.count("note")


@given(st.dictionaries(WORDS, VALUES), st.sampled_from([None, 0, 2, "\t"]))
def test_strict_json_stays_strict(value, indent):
    added = json_text.put(json.dumps(value, indent=indent), ["new"], [1])
    assert json.loads(added) == value | {"new": [1]}
    first = next(iter(value), "new")
    assert json.loads(json_text.delete(added, [first])) == {k: v for k, v in json.loads(added).items() if k != first}


def test_a_new_member_follows_the_indent_and_leaves_a_comment_beside_its_line():
    assert json_text.put('{\n\t"a": 1 // why\n}', ["b"], [2]) == '{\n\t"a": 1, // why\n\t"b": [\n\t\t2\n\t]\n}'


@pytest.mark.parametrize("text", ["{,}", '{"a": 1,,}', '{"a": 1} /* open', "{'a': 1}"])
def test_broken_json_is_not_guessed_at(text):
    with pytest.raises(ValueError):
        json_text.load(text)


@pytest.mark.parametrize(
    "text",
    [
        "model = 'm' # note",
        "[mcp_servers]\n# note\n[tui]\nx = 1\n",
        "[mcp_servers.a]\ncommand = 'x'\n\n# note\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = 'y'\n",
        "mcp_servers = { a = { command = 'x' } } # note\n",
        "mcp_servers.a.command = 'x' # note\n[tui]\nx = 1\n",
        "[mcp_servers]\na = { command = 'x' } # note\n",
        "[mcp_servers.session-memory]\nurl = 'u'\n\n# note\n[tui]\nx = 1\n",
        "[mcp_servers.'session-memory']\ncommand = 'x' # note\n[tui]\n[mcp_servers.session-memory.env]\nA = 'b'\n",
        "[mcp_servers]\nsession-memory = { url = 'u' } # note\n",
    ],
)
def test_toml_in_any_form_takes_the_entry_and_gives_it_back(put, text):
    document = ConfigFile(put("config.toml", text))
    previous = document.get(ENTRY.keys)
    document.apply(ENTRY)
    entry = tomllib.loads(document.text)["mcp_servers"]["session-memory"]
    assert (entry["command"], entry["args"], entry.get("url")) == ("C:\\Zoë's\\x", ["a"], None)
    document.undo(ENTRY, previous)
    assert {"mcp_servers": {}} | tomllib.loads(document.text) == {"mcp_servers": {}} | tomllib.loads(text)
    assert document.text.count("# note") == text.count("# note")
