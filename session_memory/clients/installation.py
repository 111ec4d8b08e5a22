"""Bringing the files, the background services and the receipt to what the user chose."""

from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from session_memory.clients.planning import EditsByOwner, FilePlan, plan_changes
from session_memory.clients.receipt import Answers, Receipt
from session_memory.clients.service import installed_service, service_for
from session_memory.clients.writing import write_changes
from session_memory.domain.errors import SessionMemoryError
from session_memory.system.settings import config_folder

_LOCK_SECONDS = 30  # a run takes a second or two, so one that holds the lock this long is stuck


@dataclass
class Goal:
    """What a run of `setup` or `remove` is to achieve.

    Attributes:
        edits: All the edits that each owner should have afterwards.
        clients: The clients to connect. One that is named in `edits` but not here is disconnected.
        daemon: Whether their workspaces should have a background service. None means as before.
    """

    edits: EditsByOwner
    clients: dict[str, Answers] = field(default_factory=dict)
    daemon: bool | None = None


@dataclass
class Installation:
    """The steps that reach a goal.

    Attributes:
        plan: The changes to the files.
        connected: Every client that is connected afterwards.
        services_to_start: The workspaces whose background service is started.
        services_to_remove: The workspaces whose background service is removed.
    """

    plan: FilePlan
    connected: dict[str, Answers]
    services_to_start: list[str]
    services_to_remove: list[str]


def prepare(goal: Goal, receipt: Receipt) -> Installation:
    """Return the steps that would reach a goal. Nothing is changed."""
    plan = plan_changes(receipt, goal.edits)
    succeeding = goal.edits.keys() - plan.failures.keys()
    changed = {name: answers for name, answers in goal.clients.items() if name not in plan.failures}
    unchanged = {name: answers for name, answers in receipt.clients.items() if name not in succeeding}
    connected = unchanged | changed

    unwanted = set(receipt.services) - local_workspaces(connected)
    if goal.daemon is False:
        unwanted |= local_workspaces(changed)
    to_remove = [workspace for workspace in sorted(unwanted) if installed_service(Path(workspace))]

    wants_service = goal.daemon
    if wants_service is None:
        # Unless told otherwise, the service follows its clients to a new workspace.
        wants_service = bool(to_remove)
    to_start = sorted(local_workspaces(changed)) if wants_service else []
    for workspace in to_start:
        # A system that cannot run a service says so here, before anything is changed.
        service_for(Path(workspace))
    return Installation(plan, connected, to_start, to_remove)


def install(goal: Goal) -> FilePlan:
    """Reach a goal, and return the plan that was followed. What could not be done is in its `failures`."""
    config_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(config_folder() / "setup.lock", timeout=_LOCK_SECONDS):
        # Prepared again, because a running client may have written its file while the user was reading.
        receipt = Receipt.load()
        installation = prepare(goal, receipt)
        plan = installation.plan
        receipt.clients = installation.connected
        backups = write_changes(plan, receipt)
        if backups:
            plan.notes.append(f"Backups: {backups}")
        try:
            _change_services(installation, receipt)
        except SessionMemoryError as error:
            plan.failures["daemon"] = f"The clients are done, but not the background service. {error}"
        receipt.services = [workspace for workspace in receipt.services if installed_service(Path(workspace))]
        receipt.save()
    return plan


def local_workspaces(clients: dict[str, Answers]) -> set[str]:
    """Return the workspaces of those clients that do not use a team server."""
    return {answers.workspace for answers in clients.values() if not answers.url}


def _change_services(installation: Installation, receipt: Receipt) -> None:
    for workspace in installation.services_to_remove:
        service_for(Path(workspace)).remove()
    for workspace in installation.services_to_start:
        # A service that the user installed stays out of the receipt, so that `remove` leaves it alone.
        if not installed_service(Path(workspace)) and workspace not in receipt.services:
            receipt.services.append(workspace)
        service_for(Path(workspace)).start()
