"""What setup was told and what it did, kept so that a rerun can change it and `remove` can take it back."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from session_memory.clients.document import Edit
from session_memory.domain.errors import InputError
from session_memory.system.files import replace_file
from session_memory.system.settings import config_folder, read_object


@dataclass(frozen=True)
class Answers:
    """How one client is connected: to the team server at `url` if there is one, else to `workspace`."""

    workspace: str
    url: str = ""
    token: str = ""
    hooks: bool = True
    recall: bool = False
    rules: bool = True
    approve: bool = False

    @property
    def place(self) -> str:
        return self.url or self.workspace


@dataclass(frozen=True)
class Done:
    """An edit that was made for `owner`, a client or a group of settings, and the value that it replaced."""

    owner: str
    edit: Edit
    previous: Any = None


@dataclass
class FileRecord:
    done: list[Done] = field(default_factory=list)
    containers: list[list[str]] = field(default_factory=list)  # objects and lists that setup added
    mode: int | None = None  # before setup; None if there was no file
    backup: str = ""  # the file before setup
    digest: str = ""  # of what setup last wrote, as long as nobody else has ever changed the file


@dataclass
class Receipt:
    clients: dict[str, Answers] = field(default_factory=dict)  # the latest last
    files: dict[str, FileRecord] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # made by setup
    services: list[str] = field(default_factory=list)  # workspaces whose service setup installed

    @classmethod
    def load(cls) -> "Receipt":
        path = receipt_file()
        try:
            receipt = cls(**read_object(path)) if path.exists() else cls()
            data = vars(receipt).copy()  # still plain JSON
            receipt.clients = {name: Answers(**answers) for name, answers in data["clients"].items()}
            receipt.files = {name: _file_record(**record) for name, record in data["files"].items()}
        except (InputError, TypeError, KeyError, AttributeError):
            raise InputError(f"{path} is damaged. Delete it; what setup added must then be removed by hand.") from None
        return receipt

    def save(self) -> None:
        if self == Receipt():
            receipt_file().unlink(missing_ok=True)
        else:
            write_file(receipt_file(), json.dumps(asdict(self), indent=2).encode())


def receipt_file() -> Path:
    return config_folder() / "setup.json"


def write_file(path: Path, data: bytes) -> None:
    """Through any link, which a dotfile manager may own. A new file is private, as is the temporary one."""
    before = os.umask(0o077)
    try:
        replace_file(path.resolve(), data)
    finally:
        os.umask(before)


def _file_record(done: list[dict[str, Any]], **rest: Any) -> FileRecord:
    return FileRecord([Done(row["owner"], Edit(**row["edit"]), row["previous"]) for row in done], **rest)
