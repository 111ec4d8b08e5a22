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
_TOKEN_BYTES = 32  # 256 random bits need no salt and no slow hash
_LOCK_SECONDS = 10  # a change takes milliseconds, so whoever holds the lock this long is stuck

# Whoever can write the file can let anyone in, so it is its owner's alone.
_FOLDER_MODE = 0o700
_FILE_MODE = 0o600


class Tokens(Protocol):
    """Where tokens are kept: in a file of the server's user, or in a hub.

    Every method may block, and threads may share one store.
    """

    def add(self, member: Member) -> str:
        """Return a new token for a member. It cannot be had again. Raise `name_taken` if the name has one."""

    def members(self) -> list[Member]:
        """Return the members who have a token, sorted by name."""

    def revoke(self, name: str) -> None:
        """Withdraw a member's token. Raise `unknown_name` if the name has none."""

    def verify(self, token: str) -> Member | None:
        """Return the member whose token this is, or None. Raise StorageError if the store cannot tell.

        It is asked at every request, so that a revocation holds at once.
        """


def new_token() -> str:
    """Return a random token."""
    return f"smt_{secrets.token_hex(_TOKEN_BYTES)}"


def token_hash(token: str) -> str:
    """Return the hash that is stored in place of a token."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def name_taken(name: str) -> InputError:
    """Return the error for adding a member who has a token already."""
    return InputError(f"{quoted(name)} has a token already. To replace it, run `token revoke` first.")


def unknown_name(name: str) -> InputError:
    """Return the error for revoking the token of a member who has none."""
    return InputError(f"{quoted(name)} has no token. `token list` shows who has one.")


class FileTokens:
    """The `Tokens` of one workspace, kept in the JSON file `path` in the user's settings folder."""

    def __init__(self, workspace: Path) -> None:
        self.path = config_folder() / "tokens" / f"{workspace_key(workspace)}.json"
        self._workspace = workspace

    def add(self, member: Member) -> str:
        """Return a new token for a member. Raise `name_taken` if the name, in any letter case, has one."""
        token = new_token()
        with self._locked():
            members = self._read_members()
            for other in members.values():
                if other.name.casefold() == member.name.casefold():
                    raise name_taken(other.name)
            members[token_hash(token)] = member
            self._write_members(members)
        return token

    def members(self) -> list[Member]:
        """Return the members who have a token, sorted by name."""
        return sorted(self._read_members().values(), key=lambda member: member.name)

    def revoke(self, name: str) -> None:
        """Withdraw a member's token. Raise `unknown_name` if the name has none."""
        with self._locked():
            members = self._read_members()
            others = {hashed: member for hashed, member in members.items() if member.name != name}
            if len(others) == len(members):
                raise unknown_name(name)
            self._write_members(others)

    def verify(self, token: str) -> Member | None:
        """Return the member whose token this is, or None. The file is read anew each time."""
        record = self._read_records().get(token_hash(token))
        if record is None:
            return None
        return self._parse_member(record)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(mode=_FOLDER_MODE, parents=True, exist_ok=True)
        with filelock.FileLock(self.path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
            yield

    def _write_members(self, members: dict[str, Member]) -> None:
        records = {}
        for hashed, member in members.items():
            records[hashed] = {"name": member.name, "role": member.role, "projects": sorted(member.projects)}
        # The workspace is named for whoever restores a backup; the file's own name does not show it.
        document = {"format": _FORMAT, "workspace": str(self._workspace), "tokens": records}
        self.path.touch(mode=_FILE_MODE)  # the replacement takes over this file's permissions
        replace_file(self.path, json.dumps(document, indent=2).encode() + b"\n")

    def _read_members(self) -> dict[str, Member]:
        """Return the members by the hash of their token."""
        return {hashed: self._parse_member(record) for hashed, record in self._read_records().items()}

    def _read_records(self) -> dict[str, object]:
        """Return what the file holds for each hash, unchecked."""
        if not self.path.exists():
            return {}
        try:
            document = read_object(self.path)
        except InputError as error:
            raise StorageError(str(error)) from None
        records = document.get("tokens", {})
        if document.get("format", _FORMAT) != _FORMAT or not isinstance(records, dict):
            raise StorageError(f"{self.path} is not a token file of format {_FORMAT}. Upgrade, or restore a backup.")
        return records

    def _parse_member(self, record: object) -> Member:
        if not isinstance(record, dict):
            raise StorageError(f"{self.path}: {quoted(record)} is not a member. Remove it.")
        try:
            return Member.of(record.get("name"), record.get("role"), record.get("projects"))
        except InputError as error:
            raise StorageError(f"{self.path}: {error}") from None
