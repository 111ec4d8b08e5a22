"""From the edits that are wanted and those made earlier to the files that must change, and changing them."""

import contextlib
import copy
import hashlib
import os
import stat
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from session_memory.clients.document import Document, Edit
from session_memory.clients.receipt import Done, FileRecord, Receipt, write_file
from session_memory.domain.errors import InputError
from session_memory.system.settings import config_folder

# For each owner, all that it wants. Owners that are not named keep what they have.
Wanted = dict[str, list[tuple[Path, Edit]]]


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    record: FileRecord


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by owner


def plan_changes(receipt: Receipt, wanted: Wanted) -> Plan:
    """Reads only. An owner with a file that cannot be edited is left as it is, in all its files."""
    plan = Plan()
    owners: dict[Path, set[str]] = {}
    for owner, edits in wanted.items():
        earlier = [Path(name) for name, record in receipt.files.items() if owner in {d.owner for d in record.done}]
        for path in [path for path, _ in edits] + earlier:
            owners.setdefault(path, set()).add(owner)
    for path in owners:
        edits_here = [Done(owner, edit) for owner, edits in wanted.items() for at, edit in edits if at == path]
        try:
            plan.changes.append(_change(path, receipt.files.get(str(path)), owners[path], edits_here, plan.notes))
        except InputError as error:
            plan = plan_changes(receipt, {owner: wanted[owner] for owner in wanted if owner not in owners[path]})
            plan.failures |= {owner: f"{error} Nothing was changed for {owner}." for owner in sorted(owners[path])}
            break
    return plan


def carry_out(plan: Plan, receipt: Receipt) -> Path | None:
    """Returns the folder of backups, if any file needed one."""
    backups = None
    for change in plan.changes:
        path, record = change.path, change.record
        if change.before is not None and change.before != change.after:
            backups = backups or _backup_folder()
            base = Path.home() if path.is_relative_to(Path.home()) else path.anchor
            write_file(backup := backups / path.relative_to(base), change.before)
            if str(path) not in receipt.files:
                record.backup = str(backup)
        receipt.folders += [str(folder) for folder in path.parents if change.after and not folder.exists()]
        _write(change, was_private=_has_secret(receipt.files.get(str(path), FileRecord())))
        receipt.files[str(path)] = record
        if not record.done:
            del receipt.files[str(path)]
        receipt.save()
    for folder in sorted(receipt.folders, reverse=True):
        with contextlib.suppress(OSError):  # only an empty folder goes
            os.rmdir(folder)
    in_use = {str(folder) for name in receipt.files for folder in Path(name).parents}
    receipt.folders = [folder for folder in receipt.folders if folder in in_use]
    receipt.save()
    return backups


def _change(path: Path, earlier: FileRecord | None, owners: set[str], wanted: list[Done], notes: list[str]) -> Change:
    document = Document(path)
    before = document.saved
    record = copy.deepcopy(earlier) or FileRecord(mode=None if before is None else stat.S_IMODE(path.stat().st_mode))
    untouched = earlier is None or earlier.digest == _digest(before)
    for done in reversed(record.done.copy()):
        if done.owner in owners and not any(new.edit.takes_over(done.edit) for new in wanted):
            record.done.remove(done)
            if document.holds(done.edit):
                document.undo(done.edit, done.previous)
            elif document.holds_other(done.edit):
                notes.append(f"{path}: {_name(done.edit)} was changed after setup, so it stays.")
    for new in wanted:
        _apply(document, record, new, notes)
    for keys in sorted(record.containers, reverse=True):
        document.drop_if_bare(keys)

    after: bytes | None = document.encode()
    if not record.done and (record.mode is None or before is None) and document.text.strip() in ("", "{}"):
        after = None
    elif not record.done and untouched and os.path.isfile(record.backup):
        after = Path(record.backup).read_bytes()  # the same meaning, and the same white space too
    if after != before and before is not None and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only.")
    record.digest = _digest(after) if untouched else ""
    return Change(path, before, after, record)


def _apply(document: Document, record: FileRecord, new: Done, notes: list[str]) -> None:
    edit = new.edit
    earlier = next((done for done in record.done if edit.takes_over(done.edit)), None)
    if document.holds(edit) and (earlier is None or earlier.edit == edit):
        return
    if edit.kind != "value" and document.holds_other(edit):
        notes.append(f"{document.path}: {_name(edit)} is there in a version of your own, so it stays.")
        return
    previous = document.get(edit.keys) if edit.kind == "value" else None
    if isinstance(previous, dict) and not earlier:
        notes.append(f"{document.path}: this replaces your own {_name(edit)}, which `remove` puts back.")
    if earlier and (document.holds(earlier.edit) or isinstance(previous, dict)):
        previous = earlier.previous
    parents = [edit.keys[:depth] for depth in range(1, len(edit.keys) + (edit.kind == "item"))]
    record.containers += [keys for keys in parents if document.get(keys) is None and keys not in record.containers]
    document.apply(edit)
    at = record.done.index(earlier) if earlier else len(record.done)
    record.done[at : at + 1] = [Done(new.owner, edit, previous)]


def _write(change: Change, *, was_private: bool) -> None:
    path = change.path
    if change.after is None:
        path.resolve().unlink(missing_ok=True)
        return
    private = _has_secret(change.record)
    if private and change.before is not None:
        path.chmod(0o600)
    if change.after != change.before:
        write_file(path, change.after)
    if was_private and not private and change.record.mode is not None:
        path.chmod(change.record.mode)


def _backup_folder() -> Path:
    root = config_folder() / "backups"
    root.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=root))


def _has_secret(record: FileRecord) -> bool:
    return any(done.edit.secret for done in record.done)


def _digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()


def _name(edit: Edit) -> str:
    return ".".join(edit.keys) or "the session-memory section"
