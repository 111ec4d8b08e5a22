"""Local models of other makes than the default. Each is a tiny ONNX file that looks one input up in a table."""

import numpy as np
import pytest

from session_memory.search.model import ModelSource
from session_memory.system import model_files
from tests.support import call, contents

FLOAT, INT32, INT64 = 1, 6, 7  # ONNX's numbers for these types
POSITIONS = 8


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Encode pairs of a field's number and value as protobuf, which spares the tests the large `onnx` package."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def tensor_named(name, kind):
    return message((1, name), (2, message((1, message((1, kind))))))


def onnx_file(inputs, table):
    """A model whose vector for a token is the row of `table` that its position names."""
    lookup = message((1, "table"), (1, "position_ids"), (2, "vectors"), (4, "Gather"))
    weights = message(*[(1, size) for size in table.shape], (2, FLOAT), (8, "table"), (9, table.tobytes()))
    declared = [(11, tensor_named(name, kind)) for name, kind in inputs.items()]
    graph = message((1, lookup), (2, "tiny"), (5, weights), *declared, (12, tensor_named("vectors", FLOAT)))
    return message((1, 8), (7, graph), (8, message((2, 13))))


@pytest.fixture
def choose(model, tmp_path, monkeypatch):
    """Have the settings choose a tiny model with these inputs. It fails on a text of more than `POSITIONS` tokens."""

    def choose(inputs, scale=1):
        folder = tmp_path / "tiny"
        folder.mkdir()
        (folder / "model.onnx").write_bytes(onnx_file(inputs, np.eye(POSITIONS, dtype=np.float32) * scale))
        (folder / "tokenizer.json").write_bytes(model_files.find(model_files.DEFAULT_MODEL).tokenizer.read_bytes())
        monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", str(folder))

    return choose


@pytest.mark.parametrize("kind", [INT64, INT32])
def test_a_model_is_given_each_tokens_position_in_the_type_that_it_takes(choose, kind):
    choose({"input_ids": kind, "attention_mask": kind, "position_ids": kind})
    vector = ModelSource(fetch=False).get().query("red car")  # four tokens, with the two that frame a text
    assert vector.tolist() == [0.5, 0.5, 0.5, 0.5, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("more_inputs", "scale", "cause"),
    [({"task_id": INT64}, 1, "needs the input task_id"), ({}, 0, "no usable vector"), ({}, np.nan, "no usable vector")],
)
def test_a_model_that_we_cannot_run_gives_one_warning_and_words_answer(
    choose, memory, logged, more_inputs, scale, cause
):
    choose({"input_ids": INT64, "position_ids": INT64, **more_inputs}, scale)
    call(memory, "memory_record", category="Context", content="The car is red")
    reply = call(memory, "memory_query", query="car")
    assert contents(reply["events"]) == ["The car is red"]
    assert cause in reply["warnings"][0]
    assert len(logged("WARNING")) == 1


def test_a_text_on_which_the_model_fails_is_found_by_words(choose, memory):
    choose({"input_ids": INT64, "position_ids": INT64})
    long = "The ledger has far more tokens than this model has positions"
    for text in ("The car is red", long):
        call(memory, "memory_record", category="Context", content=text)
    assert memory.status()["index"]["backlog"] == 0

    short_query = call(memory, "memory_query", query="ledger")
    assert long in contents(short_query["events"])
    assert "warnings" not in short_query
    long_query = call(memory, "memory_query", query=long)
    assert contents(long_query["events"])[0] == long
    assert "The model failed to run" in long_query["warnings"][0]
