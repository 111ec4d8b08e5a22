"""Bringing the files, the services and the receipt to what the user chose."""

from dataclasses import dataclass, field
from pathlib import Path

from session_memory.clients.changes import Plan, Wanted, carry_out, plan_changes
from session_memory.clients.receipt import Answers, Receipt
from session_memory.clients.service import installed_service, service_for
from session_memory.domain.errors import SessionMemoryError
from session_memory.system.settings import config_folder


@dataclass
class Goal:
    """A client that is named in `edits` but not in `clients` is disconnected."""

    edits: Wanted
    clients: dict[str, Answers] = field(default_factory=dict)
    daemon: bool | None = None


@dataclass
class Installation:
    plan: Plan
    connected: dict[str, Answers]  # every client, afterwards
    starting: list[str]  # workspaces whose service is started
    ending: list[str]


def prepare(goal: Goal, receipt: Receipt) -> Installation:
    """Reads only."""
    plan = plan_changes(receipt, goal.edits)
    reached = {name: answers for name, answers in goal.clients.items() if name not in plan.failures}
    kept = {name: old for name, old in receipt.clients.items() if name not in goal.edits or name in plan.failures}
    chosen = _workspaces(reached)
    ending = set(receipt.services) - _workspaces(kept | reached)
    ending |= chosen if goal.daemon is False else set()
    ending = {workspace for workspace in ending if installed_service(Path(workspace))}
    # Unless told otherwise, the service follows its clients to a new workspace.
    starting = chosen if goal.daemon or (goal.daemon is None and ending) else set()
    for workspace in starting:
        service_for(Path(workspace))  # a system that has none says so before anything is changed
    return Installation(plan, kept | reached, sorted(starting), sorted(ending))


def install(goal: Goal) -> Plan:
    from filelock import FileLock

    config_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(config_folder() / "setup.lock"):
        # Prepared again, because a running client may have written its file while the user was reading.
        receipt = Receipt.load()
        installation = prepare(goal, receipt)
        plan, receipt.clients = installation.plan, installation.connected
        if backups := carry_out(plan, receipt):
            plan.notes.append(f"Backups: {backups}")
        try:
            _change_services(installation, receipt)
        except SessionMemoryError as error:
            plan.failures["daemon"] = f"The clients are done, but not the background service. {error}"
        receipt.services = [workspace for workspace in receipt.services if installed_service(Path(workspace))]
        receipt.save()
    return plan


def _change_services(installation: Installation, receipt: Receipt) -> None:
    for workspace in installation.ending:
        service_for(Path(workspace)).remove()
    for workspace in installation.starting:
        if not installed_service(Path(workspace)) and workspace not in receipt.services:
            receipt.services.append(workspace)
        service_for(Path(workspace)).start()


def _workspaces(clients: dict[str, Answers]) -> set[str]:
    return {answers.workspace for answers in clients.values() if not answers.url}
