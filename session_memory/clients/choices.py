"""What the user chose, from flags or the wizard, checked and joined with the answers of earlier runs."""

import ipaddress
import os
import re
import shlex
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from session_memory.clients.document import Edit
from session_memory.clients.installation import Goal
from session_memory.clients.known import clients, edits_for
from session_memory.clients.receipt import Answers, Receipt
from session_memory.domain.errors import InputError, quoted
from session_memory.system.settings import find_workspace, setting, settings_file

LLM = "SESSION_MEMORY_LLM_"
SHARED = "SESSION_MEMORY_SHARED_PROJECTS"


@dataclass
class Choices:
    """None, or a switch that is not named, means as before. An empty string means off."""

    clients: list[str]
    workspace: Path | None = None
    url: str | None = None
    token: str = ""
    switches: dict[str, Any] = field(default_factory=dict)  # the flags of `Answers`
    daemon: bool | None = None
    llm: str | None = None
    llm_model: str | None = None
    llm_key: str = ""
    shared_projects: str | None = None

    def answers(self, name: str, receipt: Receipt) -> Answers:
        """A client keeps the workspace that it has. One with none joins that of the client connected last."""
        latest = [answers.workspace for answers in receipt.clients.values()]
        answers = receipt.clients.get(name) or Answers(latest[-1] if latest else str(find_workspace()))
        workspace = str(self.workspace or clients()[name].saved_workspace() or answers.workspace)
        answers = replace(answers, workspace=workspace, **self.switches)
        if self.url is None:
            return answers
        # A token is only ever sent to the server that it was given for.
        known = [earlier.token for earlier in receipt.clients.values() if earlier.url == self.url]
        return replace(answers, url=self.url, token=self.url and (self.token or "".join(known[-1:])))

    def goal(self, receipt: Receipt) -> Goal:
        goal = Goal({}, {name: self.answers(name, receipt) for name in self.clients}, self.daemon)
        shared = setting(SHARED) or ""
        if self.shared_projects is not None:
            shared = self.shared_projects
            goal.edits["shared projects"] = [(settings_file(), Edit("value", [SHARED], shared or None))]
            # A team server cannot read the settings, so each of its clients carries the list in a header.
            goal.clients = {name: old for name, old in receipt.clients.items() if old.url} | goal.clients
        for name, answers in goal.clients.items():
            if answers.url:
                _check_team(name, answers, shared)
            goal.edits[name] = list(edits_for(clients()[name], answers, shared))
        if self.llm is not None or self.llm_model is not None:
            goal.edits["consolidation"] = [
                (settings_file(), Edit("value", [LLM + key], value or None, secret=value if key == "KEY" else ""))
                for key, value in self._backend().items()
            ]
        return goal

    def _backend(self) -> dict[str, str]:
        llm = (setting(LLM + "URL") or "") if self.llm is None else self.llm
        if not is_url(llm):
            if self.llm_model:
                raise InputError("--llm-model goes with an endpoint: add --llm URL.")
            return {"URL": "", "MODEL": "", "KEY": "", "COMMAND": llm}
        same = llm == setting(LLM + "URL")
        model = self.llm_model or (same and setting(LLM + "MODEL"))
        if not model:
            raise InputError("--llm with a URL also needs --llm-model NAME.")
        key = self.llm_key or os.environ.get(LLM + "KEY") or (same and setting(LLM + "KEY"))
        return {"URL": llm, "MODEL": model, "KEY": key or "", "COMMAND": ""}


def server_url(text: str) -> str:
    text = _unless_off(text)
    return text and _checked_url(text).rstrip("/").removesuffix("/mcp") + "/mcp"


def backend(text: str) -> str:
    """An endpoint, or a command that is there."""
    if is_url(text := _unless_off(text)):
        return _checked_url(text)
    try:
        words = shlex.split(text, posix=os.name != "nt")
    except ValueError:
        raise InputError(f"{quoted(text)} has a quotation mark that is not closed.") from None
    if words and not shutil.which(words[0].strip('"')):
        raise InputError(f"{quoted(words[0])} is neither an http(s):// address nor a program on PATH.")
    return text


def project_list(text: str) -> str:
    if not text.isprintable():
        raise InputError(f"{quoted(text)} has a control character.")
    return ",".join(name.strip() for name in _unless_off(text).split(",") if name.strip())


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-zA-Z]+://", text))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _unless_off(text: str) -> str:
    return "" if text.strip().lower() == "off" else text.strip()


def _checked_url(url: str) -> str:
    """The URL is never quoted back, since what is wrong with it may be a password."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s?#]", url) or not url.isprintable() or "@" in parts.netloc:
        raise InputError("Give an address such as https://memory.example.com, with no password or query.")
    return url


def _check_team(name: str, answers: Answers, shared_projects: str) -> None:
    if not clients()[name].url:
        raise InputError(f"{name} takes no URL with a token in its config file. Leave it out, or keep it local.")
    if not answers.token and not is_loopback(answers.url):
        raise InputError("--url needs a token: set SESSION_MEMORY_TOKEN, or run without --yes to be asked for it.")
    if not re.fullmatch(r"[!-~]*", answers.token):
        raise InputError("The token has a space or another character that no token has. Copy it again.")
    if not shared_projects.isascii():
        raise InputError(f"--shared-projects: {quoted(shared_projects)} is not ASCII, so clients cannot send it.")
