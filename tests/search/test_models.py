"""Search by meaning, with a model from the hub, from a folder and behind an endpoint."""

import json
import shutil
import subprocess
import sys

import pytest

from session_memory import Memory
from session_memory.search.model import ModelSource
from session_memory.system import model_files
from tests.support import call, contents, eventually

SURGERY = "The veterinarian said that the dog needs surgery."
INVOICES = "Invoices go out monthly."
FACTS = [SURGERY, INVOICES, "The linter is strict."]


def record_facts(memory):
    for text in FACTS:
        memory.record("Context", text)


def best(memory, query):
    return memory.query(query)[0].event.content


@pytest.fixture
def model_folder(model, tmp_path, monkeypatch):
    """A copy of the default model in a folder, which the settings choose."""
    folder = tmp_path / "my-model"
    folder.mkdir()
    files = model_files.find(model_files.DEFAULT_MODEL)
    shutil.copy(files.onnx, folder / "model.onnx")
    shutil.copy(files.tokenizer, folder / "tokenizer.json")
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", str(folder))
    return folder


@pytest.fixture
def remote(model, endpoint, monkeypatch):
    """An endpoint that serves the default model, and that the settings choose."""
    real = ModelSource(fetch=False).get()

    def answer(request):
        vectors = real.passages(request["input"]).tolist()
        return 200, {"data": [{"embedding": vector} for vector in vectors]}

    endpoint.answer = answer
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", "served")
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-server")
    return endpoint


def test_a_record_is_found_by_meaning_in_the_next_call(model, memory):
    record_facts(memory)
    assert best(memory, "pet operation") == SURGERY
    assert memory.query("pet operation", mode="keyword") == []


def test_the_end_of_a_long_entry_is_found(model, memory):
    memory.record("Context", INVOICES)
    filler = " ".join(f"Checked row {n} of the ledger." for n in range(200))
    long = memory.record("Context", f"{filler} {SURGERY}")
    assert memory.query("pet operation")[0].event.id == long.id


def test_a_backlog_is_embedded_in_the_background(model, workspace):
    with Memory(workspace) as memory:
        memory.record("Context", SURGERY, timestamp="9d")
        memory.record_many([{"category": "Action", "content": f"Checked row {n} of the ledger."} for n in range(400)])
        eventually(lambda: memory.status()["index"]["backlog"] == 0)
        assert best(memory, "pet operation") == SURGERY


def test_a_folder_can_hold_the_model(model_folder, memory):
    record_facts(memory)
    assert best(memory, "pet operation") == SURGERY
    assert memory.status()["index"]["model"] == str(model_folder)


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_damaged_model_is_logged_once_and_words_answer(model_folder, memory, logged, file):
    (model_folder / file).write_bytes(b"not a model")
    record_facts(memory)
    assert best(memory, "dog") == SURGERY
    assert best(memory, "invoices") == INVOICES
    [warning] = logged("WARNING")
    assert f"{model_folder} cannot be loaded" in warning


@pytest.mark.parametrize("name", ["no such/model/name", "./no-such-folder"])
def test_a_wrong_model_name_is_a_problem_and_no_error(monkeypatch, name):
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", name)
    source = ModelSource(fetch=False)
    assert source.get() is None
    assert source.problem.startswith(f"SESSION_MEMORY_EMBEDDINGS: {name} cannot be loaded")


def test_a_bug_in_loading_the_model_is_not_swallowed(monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", "./never-loaded")
    monkeypatch.setattr(model_files, "find", lambda name: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ModelSource(fetch=False).get()


def test_without_the_model_words_answer_and_the_reply_says_so(run, tmp_path):
    run("record", "Context", SURGERY)
    missing = {"SESSION_MEMORY_EMBEDDINGS": "", "HF_HUB_CACHE": str(tmp_path / "none"), "HF_HUB_OFFLINE": "1"}
    done = run("query", "dog", "--json", **missing)
    reply = json.loads(done.stdout)
    assert contents(reply["events"]) == [SURGERY]
    assert "words only" in reply["warnings"][0]


def test_a_briefing_loads_no_library_of_search(model, memory, workspace):
    record_facts(memory)
    program = (
        "import sys, session_memory\n"
        "with session_memory.Memory(sys.argv[1], background=False) as memory:\n"
        "    memory.context()\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, workspace], encoding="utf-8").split()
    assert "session_memory.search.model" in loaded
    assert {"onnxruntime", "tokenizers", "huggingface_hub", "whoosh"}.isdisjoint(loaded)


def test_an_endpoint_embeds_each_text_once(remote, memory, run):
    record_facts(memory)
    assert best(memory, "pet operation") == SURGERY
    assert SURGERY in run("query", "pet operation", "--limit", 1).stdout
    inputs = [text for request in remote.requests for text in request["input"]]
    assert inputs.count(SURGERY) == 1
    assert set(remote.keys) == {"Bearer none"}


@pytest.mark.parametrize("answer", [(500, {}), (200, {"data": []}), (200, "text")])
def test_when_the_endpoint_fails_writes_and_words_go_on(remote, memory, answer):
    record_facts(memory)
    memory.query("warm up")
    remote.answer = lambda _: answer
    reply = call(memory, "memory_query", query="invoices")
    assert contents(reply["events"]) == [INVOICES]
    assert "embeddings endpoint" in reply["warnings"][0]
    unlike_the_others = memory.record("Context", "Nothing like the others")
    assert memory.similar(unlike_the_others) == []


def test_the_models_runtime_keeps_no_device_id_for_telemetry(model, run, home, monkeypatch):
    for name in ("CI", "ORT_DISABLE_TELEMETRY"):  # either would switch it off for us
        monkeypatch.delenv(name, raising=False)
    run("record", "Context", FACTS[0])
    assert FACTS[0] in run("query", "pet operation").stdout
    assert list(home.rglob("deviceid")) == []
