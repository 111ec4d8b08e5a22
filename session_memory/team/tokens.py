"""Bearer tokens, one for each member. Only their hashes are kept, and never in the workspace."""

import contextlib
import hashlib
import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import filelock

from session_memory.domain.access import Member
from session_memory.domain.errors import InputError, StorageError, quoted
from session_memory.system.files import replace_file
from session_memory.system.settings import config_folder, read_object, workspace_key

_FORMAT = 1


class Tokens(Protocol):
    """A file of the server's user, or a hub. Every method may block, and threads may share one store."""

    def add(self, member: Member) -> str:
        """A new token, which cannot be had again. Raises `name_taken` if the name has one."""

    def members(self) -> list[Member]:
        """Those who have a token, by name."""

    def revoke(self, name: str) -> None:
        """Raises `unknown_name` if the name has no token."""

    def verify(self, token: str) -> Member | None:
        """Asked at every request, so that a revocation holds at once. Raises StorageError if it cannot tell."""


def new_token() -> str:
    return f"smt_{secrets.token_hex(32)}"


def token_hash(token: str) -> str:
    """256 random bits need no salt and no slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def name_taken(name: str) -> InputError:
    return InputError(f"{quoted(name)} has a token already. To replace it, run `token revoke` first.")


def unknown_name(name: str) -> InputError:
    return InputError(f"{quoted(name)} has no token. `token list` shows who has one.")


class FileTokens:
    def __init__(self, workspace: Path) -> None:
        self.path = config_folder() / "tokens" / f"{workspace_key(workspace)}.json"
        self._workspace = workspace

    def add(self, member: Member) -> str:
        token = new_token()
        with self._changing() as members:
            for other in members.values():
                if other.name.casefold() == member.name.casefold():
                    raise name_taken(other.name)
            members[token_hash(token)] = member
        return token

    def members(self) -> list[Member]:
        return sorted(self._read().values(), key=lambda member: member.name)

    def revoke(self, name: str) -> None:
        with self._changing() as members:
            if not (hashes := [hashed for hashed, member in members.items() if member.name == name]):
                raise unknown_name(name)
            for hashed in hashes:
                del members[hashed]

    def verify(self, token: str) -> Member | None:
        stored = self._stored().get(token_hash(token))
        return None if stored is None else self._member(stored)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[dict[str, Member]]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(self.path.with_suffix(".lock")):
            yield (members := self._read())
            tokens = {
                hashed: {"name": member.name, "role": member.role, "projects": sorted(member.projects)}
                for hashed, member in members.items()
            }
            # The workspace is named for whoever restores a backup; the file's own name does not show it.
            document = {"format": _FORMAT, "workspace": str(self._workspace), "tokens": tokens}
            self.path.touch(mode=0o600)
            replace_file(self.path, json.dumps(document, indent=2).encode() + b"\n")

    def _read(self) -> dict[str, Member]:
        return {hashed: self._member(stored) for hashed, stored in self._stored().items()}

    def _stored(self) -> dict[str, object]:
        try:
            document = read_object(self.path) if self.path.exists() else {}
        except InputError as error:
            raise StorageError(str(error)) from None
        tokens = document.get("tokens", {})
        if document.get("format", _FORMAT) != _FORMAT or not isinstance(tokens, dict):
            raise StorageError(f"{self.path} is not a token file of format {_FORMAT}. Upgrade, or restore a backup.")
        return tokens

    def _member(self, stored: object) -> Member:
        if not isinstance(stored, dict):
            raise StorageError(f"{self.path}: {quoted(stored)} is not a member. Remove it.")
        try:
            return Member.of(stored.get("name"), stored.get("role"), stored.get("projects"))
        except InputError as error:
            raise StorageError(f"{self.path}: {error}") from None
