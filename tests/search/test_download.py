"""Downloading the model, from a hub on loopback. Its client reads its address once, so each test runs a program."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from tests.support import serving

TOKENIZER = "tokenizer.json"
ONNX = "model_quantized.onnx"

PRELUDE = """
import threading, time
from session_memory.system import model_files
from session_memory.search.model import ModelSource

def wait_for_downloads():
    for thread in threading.enumerate():
        if thread.name == "session-memory download":
            thread.join()

def print_whether_downloaded():
    print(model_files.find(model_files.DEFAULT_MODEL) is not None)

source = ModelSource(fetch=True)
"""
DOWNLOAD_IN_THE_BACKGROUND = """
source.get()
wait_for_downloads()
print(source.problem)
print_whether_downloaded()
"""
CLOSE_AT_ONCE = """
source.get()
started = time.monotonic()
source.close()
print(time.monotonic() - started, flush=True)
wait_for_downloads()
print_whether_downloaded()
"""


@pytest.fixture
def hub():
    """A hub that has every file, unless `status` says otherwise. It answers only while `answering` is set."""
    state = SimpleNamespace(fetched=[], status=200, commit="a" * 40, answering=threading.Event())
    state.answering.set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.answering.wait()
            self.send_response(state.status if "/resolve/" in self.path or "/api/models/" in self.path else 404)
            self.send_header("X-Repo-Commit", state.commit)
            self.send_header("ETag", hashlib.sha256(self.body()).hexdigest())
            self.send_header("Content-Length", str(len(self.body())))
            self.end_headers()

        def do_GET(self):
            if "/resolve/" in self.path:
                state.fetched.append(self.body().decode())
            self.do_HEAD()
            self.wfile.write(self.body())

        def body(self):
            """Each file holds its own name."""
            if "/api/models/" in self.path:
                return json.dumps({"id": "some/model", "siblings": [{"rfilename": "model.onnx"}]}).encode()
            return self.path.rpartition("/")[2].encode()

    with serving(Handler) as url:
        state.url = url
        yield state
        state.answering.set()


@pytest.fixture
def start_program(hub, tmp_path):
    """Start a program that knows no hub but ours, and whose model cache is empty at first."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
    env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "models"), "SESSION_MEMORY_EMBEDDINGS": ""}
    env |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_SYMLINKS_WARNING": "1"}
    programs = []

    def start_program(code, **more):
        command = [sys.executable, "-c", PRELUDE + code]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        program = subprocess.Popen(command, env=env | more, **pipes)
        programs.append(program)
        return program

    yield start_program
    for program in programs:
        with program:
            program.kill()


def finish(program):
    """Return the lines that a program has yet to print, and its log."""
    lines = program.stdout.read().splitlines()
    log = program.stderr.read()
    assert program.wait() == 0, log
    return lines, log


def close_during_a_request(hub, start_program):
    """Return how many seconds closing took, and whether the model was there after the request had ended."""
    hub.answering.clear()
    program = start_program(CLOSE_AT_ONCE)
    seconds = float(program.stdout.readline())
    hub.answering.set()
    lines, _ = finish(program)
    return seconds, lines == ["True"]


def test_a_missing_model_is_downloaded_in_the_background_without_a_warning(hub, start_program):
    lines, log = finish(start_program(DOWNLOAD_IN_THE_BACKGROUND))
    assert lines == ["The model Xenova/all-MiniLM-L6-v2 is being downloaded.", "True"]
    assert hub.fetched == [TOKENIZER, ONNX]
    assert log == ""


def test_a_failed_download_is_logged_and_is_the_problem(hub, start_program):
    hub.status = 403
    lines, log = finish(start_program(DOWNLOAD_IN_THE_BACKGROUND))
    assert "could not be downloaded" in lines[0]
    assert "could not be downloaded" in log
    assert "Traceback" not in log


def test_closing_does_not_wait_for_a_request_and_stops_after_its_file(hub, start_program):
    seconds, downloaded = close_during_a_request(hub, start_program)
    assert seconds < 3  # half a second, with room for a busy machine
    assert hub.fetched == [TOKENIZER]
    assert not downloaded


def test_a_program_that_always_closes_at_once_ends_up_with_the_model(hub, start_program):
    close_during_a_request(hub, start_program)
    _, downloaded = close_during_a_request(hub, start_program)
    assert hub.fetched == [TOKENIZER, ONNX]
    assert downloaded


def test_a_download_is_completed_although_the_repository_has_changed(hub, start_program):
    close_during_a_request(hub, start_program)
    hub.commit = "b" * 40
    lines, _ = finish(start_program("model_files.download_chosen(); print_whether_downloaded()"))
    assert lines == ["True"]


def test_no_download_starts_after_closing(hub, start_program):
    lines, _ = finish(start_program("source.close(); source.get(wait=True)" + DOWNLOAD_IN_THE_BACKGROUND))
    assert "is not downloaded" in lines[0]
    assert hub.fetched == []


def test_another_model_is_fetched_by_the_file_that_its_repository_lists(hub, start_program):
    finish(start_program("model_files.download('some/model')"))
    assert hub.fetched == [TOKENIZER, "model.onnx"]


def test_a_hub_that_never_lists_the_files_is_given_up(hub, start_program):
    hub.answering.clear()
    settings = {"SESSION_MEMORY_EMBEDDINGS": "some/model", "HF_HUB_ETAG_TIMEOUT": "1"}
    lines, _ = finish(start_program(DOWNLOAD_IN_THE_BACKGROUND, **settings))
    assert lines[0] == "The model some/model could not be downloaded: timed out"


def test_a_hub_on_this_machine_is_not_reached_through_a_proxy(hub, start_program, endpoint):
    proxy = endpoint.url.removesuffix("/v1")  # it serves no file
    lines, _ = finish(start_program(DOWNLOAD_IN_THE_BACKGROUND, http_proxy=proxy, no_proxy="", NO_PROXY=""))
    assert lines[-1] == "True"


def test_offline_mode_holds_for_a_hub_on_this_machine(hub, start_program):
    lines, _ = finish(start_program(DOWNLOAD_IN_THE_BACKGROUND, HF_HUB_OFFLINE="1"))
    assert lines[-1] == "False"
    assert hub.fetched == []
