"""The contestants: how each server is installed, started, given events and asked."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download

from benchmarks.data_sets import Event
from benchmarks.stdio import BenchmarkError, Client, Scratch

DEPTH = 10


class Contestant:
    name: str
    packages: tuple[str, ...] = ()
    by_meaning = False
    modes: tuple[str, ...] = ("",)

    def __init__(self, installs: Path) -> None:
        self.folder = installs / self.name

    def install(self, python: str) -> None:
        """Install into `folder`, unless these very packages are there."""
        receipt, wanted = self.folder / "installed.txt", "\n".join(self.packages)
        if self.packages and not (receipt.exists() and receipt.read_text(encoding="utf-8") == wanted):
            self._fetch(python)
            receipt.write_text(wanted, encoding="utf-8")

    def prepare(self, place: Scratch, events: Sequence[Event]) -> dict[str, str]:
        """Get ready for a first start. Gives the text, by the server's id, of any event that is already stored."""
        return {}

    def start(self, place: Scratch) -> Client:
        raise NotImplementedError

    def record(self, client: Client, number: int, event: Event) -> str | None:
        """The server's id for the event, or None if it holds that text already."""
        raise NotImplementedError

    def query(self, client: Client, question: str, mode: str) -> list[str]:
        """Ids, best first."""
        raise NotImplementedError

    def _fetch(self, python: str) -> None:
        _run("uv", "venv", "--quiet", "--clear", "--python", python, self.folder)
        _run("uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", self.folder, *self.packages)

    def _program(self, name: str) -> str:
        return str(self.folder / ("Scripts" if os.name == "nt" else "bin") / name)


class SessionMemory(Contestant):
    name = "session-memory"
    by_meaning = True

    def prepare(self, place: Scratch, events: Sequence[Event]) -> dict[str, str]:
        place.configure(retentionDays=0)
        if not self.by_meaning:
            place.env["SESSION_MEMORY_EMBEDDINGS"] = "off"
        place.run("index")  # fetches the model, which a call would not wait for
        return {}

    def start(self, place: Scratch) -> Client:
        return place.serve()

    def record(self, client: Client, number: int, event: Event) -> str | None:
        given = {"content": event.content, "timestamp": event.timestamp, "session": event.session}
        return str(client.call("memory_record", category="Context", **given)["event"]["id"])

    def query(self, client: Client, question: str, mode: str) -> list[str]:
        reply = client.call("memory_query", query=question, limit=DEPTH)
        if reply.get("warnings"):
            raise BenchmarkError(f"{self.name} is not searching as it should: {reply['warnings']}")
        return [event["id"] for event in reply["events"]]


class SessionMemoryWords(SessionMemory):
    name = "session-memory-words"
    by_meaning = False


class ServerMemory(Contestant):
    name = "server-memory"
    packages = ("@modelcontextprotocol/server-memory@2026.8.31",)

    def start(self, place: Scratch) -> Client:
        script = self.folder / "node_modules/@modelcontextprotocol/server-memory/dist/index.js"
        return place.serve(["node", str(script)], MEMORY_FILE_PATH=str(place.workspace / "memory.jsonl"))

    def record(self, client: Client, number: int, event: Event) -> str | None:
        entity = {"name": _title(number), "entityType": "event", "observations": [event.content]}
        client.call("create_entities", entities=[entity])
        return _title(number)

    def query(self, client: Client, question: str, mode: str) -> list[str]:
        return [entity["name"] for entity in client.call("search_nodes", query=question)["entities"]]

    def _fetch(self, python: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        _run("npm", "install", "--loglevel=error", "--ignore-scripts", "--prefix", self.folder, *self.packages)


class BasicMemory(Contestant):
    name = "basic-memory"
    packages = ("basic-memory==0.24.1",)
    _TIMED_WRITES = 10

    def prepare(self, place: Scratch, events: Sequence[Event]) -> dict[str, str]:
        # It writes and indexes slowly. So only the last few events go through its tool; the rest are the files that
        # the tool would write, indexed once and kept for later runs. The index names its folder, which cannot move.
        ready = events[: -self._TIMED_WRITES]
        contents = json.dumps([event.content for event in ready])
        store = self.folder / "stores" / hashlib.sha256(contents.encode()).hexdigest()[:16]
        kept = store.with_suffix(".indexed")
        place.env.update(
            BASIC_MEMORY_HOME=str(store / "project"),
            BASIC_MEMORY_CONFIG_DIR=str(store / "config"),
            BASIC_MEMORY_DEFAULT_SEARCH_TYPE="text",
            BASIC_MEMORY_AUTO_UPDATE="false",
            BASIC_MEMORY_NO_PROMOS="1",
            BASIC_MEMORY_CLOUD_PROMO_OPT_OUT="true",
            BASIC_MEMORY_LOGFIRE_ENABLED="false",
            BASIC_MEMORY_FORCE_LOCAL="true",
            FASTMCP_CHECK_FOR_UPDATES="off",
            HF_HUB_OFFLINE="1",
        )
        shutil.rmtree(store, ignore_errors=True)
        if not kept.exists():
            self._index(store / "project/notes", ready, place.env)
            store.rename(kept)
        shutil.copytree(kept, store)
        return {_title(number): event.content for number, event in enumerate(ready)}

    def start(self, place: Scratch) -> Client:
        return place.serve([self._program("basic-memory"), "mcp"])

    def record(self, client: Client, number: int, event: Event) -> str | None:
        note = {"title": _title(number), "content": event.content, "directory": "notes"}
        return str(client.call("write_note", **note, output_format="json")["result"]["title"])

    def query(self, client: Client, question: str, mode: str) -> list[str]:
        reply = client.call("search_notes", query=question, page_size=DEPTH, output_format="json")["result"]
        if isinstance(reply, str):
            raise BenchmarkError(f"{self.name}, asked {question!r}: {reply}")
        return [Path(hit["file_path"]).stem for hit in reply["results"]]

    def _index(self, notes: Path, events: Sequence[Event], env: Mapping[str, str]) -> None:
        notes.mkdir(parents=True)
        for number, event in enumerate(events):
            title = _title(number)
            front_matter = f"---\ntitle: {title}\ntype: note\npermalink: main/notes/{title}\n---"
            (notes / f"{title}.md").write_text(f"{front_matter}\n\n{event.content}\n", encoding="utf-8")
        report = _run(self._program("basic-memory"), "reindex", "--search", env=env)
        if f" {len(events)} indexed" not in report:
            raise BenchmarkError(f"{self.name} did not index all {len(events)} notes: {report}")


class MemoryService(Contestant):
    name = "mcp-memory-service"
    packages = ("mcp-memory-service[sqlite]==12.4.0", "tokenizers<1")
    by_meaning = True
    modes = ("semantic", "hybrid")

    def prepare(self, place: Scratch, events: Sequence[Event]) -> dict[str, str]:
        folder = place.home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
        folder.mkdir(parents=True)
        for file in ("onnx/model.onnx", "tokenizer.json"):
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), folder)
        return {}

    def start(self, place: Scratch) -> Client:
        return place.serve(
            [self._program("memory"), "server"],
            MCP_MEMORY_STORAGE_BACKEND="sqlite_vec",
            MCP_MEMORY_SQLITE_PATH=str(place.workspace / "memory.db"),
            MCP_MEMORY_USE_ONNX="1",
            MCP_MEMORY_ONNX_ALLOW_DOWNLOAD="0",
            MCP_MEMORY_ALLOW_HASH_EMBEDDINGS="0",
            MCP_MDNS_ENABLED="false",
            MCP_HTTP_ENABLED="false",
            HF_HUB_OFFLINE="1",
        )

    def record(self, client: Client, number: int, event: Event) -> str | None:
        # Without a conversation it refuses whatever is merely similar to an earlier memory.
        try:
            reply = client.text("memory_store", content=event.content, conversation_id=event.session)
        except BenchmarkError as error:
            reply = str(error)
        if stored := re.search(r"stored successfully \(hash: (\w+)", reply):
            return stored[1]
        if "Duplicate content" in reply:
            return None
        raise BenchmarkError(f"{self.name}: {reply}")

    def query(self, client: Client, question: str, mode: str) -> list[str]:
        reply = client.text("memory_search", query=question, limit=DEPTH, mode=mode)
        if not reply.startswith(("Found", "No memories")):
            raise BenchmarkError(f"{self.name}: {reply}")
        return re.findall(r"^ +Hash: (\w+)$", reply, re.MULTILINE)

    def _fetch(self, python: str) -> None:
        super()._fetch(python)
        probe = [self._program("python"), "-c", "import sqlite3; sqlite3.Connection.enable_load_extension"]
        if subprocess.run(probe, capture_output=True).returncode:
            raise BenchmarkError(f"{self.name} needs a Python that loads SQLite extensions. Name one with --python.")


CONTESTANTS = {
    each.name: each for each in (SessionMemory, SessionMemoryWords, MemoryService, BasicMemory, ServerMemory)
}


def _title(number: int) -> str:
    """A name that no question contains, for servers that want one."""
    return f"m{number:06}"


def _run(program: str, *arguments: str | Path, env: Mapping[str, str] | None = None) -> str:
    if not (path := shutil.which(program)):
        raise BenchmarkError(f"A peer needs {program}. Install it, or leave that peer out with --only.")
    done = subprocess.run([path, *arguments], env=env, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise BenchmarkError(f"{program} {arguments[0]} failed: {done.stderr.strip() or done.stdout.strip()}")
    return done.stdout
