"""Finding the search model's files, in a folder or in the Hugging Face cache, and downloading them."""

import threading
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from session_memory.domain.errors import SessionMemoryError
from session_memory.system.settings import setting

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER_FILE = "tokenizer.json"
# In order of preference: a quantised model is smaller and faster.
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# The cause of a failed download is shown in replies, and the hub's own messages are long.
_MAX_CAUSE_CHARS = 160


class ModelError(SessionMemoryError):
    """A model cannot be found, downloaded or loaded, or has no vector for a query."""


class ModelFiles(NamedTuple):
    """The two files that a local model needs."""

    onnx: Path
    tokenizer: Path


def download_chosen() -> None:
    """Fetch the chosen model, unless it is on disk, is behind an endpoint, or search by meaning is off.

    Raises `SessionMemoryError` if that fails.
    """
    name = chosen_name()
    if name is not None and not setting("SESSION_MEMORY_EMBEDDINGS_URL"):
        download(name)


def chosen_name() -> str | None:
    """Return the name of the model that the settings choose, or None if search by meaning is off."""
    name = setting("SESSION_MEMORY_EMBEDDINGS") or DEFAULT_MODEL
    return None if name.lower() == "off" else name


def find(name: str) -> ModelFiles | None:
    """Return the files of the model in a folder or a Hugging Face repository, or None if it is not downloaded.

    It never uses the network. Raises `ModelError` if the name is of neither kind, or the folder lacks a file.
    """
    try:
        folder = Path(name).expanduser()
    except RuntimeError as error:  # "~nobody/model"
        raise ModelError(str(error)) from error
    if folder.is_absolute() or name.startswith("."):
        return _in_folder(folder)
    return _in_cache(name)


def download(name: str, stopping: threading.Event | None = None) -> None:
    """Fetch the files of a model that are not on disk yet. Raises `ModelError` if that fails.

    A request under way cannot be interrupted, so `stopping` is heeded after each file that was fetched. Every call
    thus gains a file, and a program that never runs for long still ends up with the model.
    """
    if find(name):
        return
    _hub().utils.disable_progress_bars()
    _bypass_proxy_for_local_hub(name)
    onnx = _onnx_file_on_offer(name)
    # The tokenizer is looked for again at the end: one from an earlier call is of no use if the repository has changed.
    for file in (_TOKENIZER_FILE, onnx, _TOKENIZER_FILE):
        if _cached(name, file):
            continue
        _fetch(name, file)
        if stopping and stopping.is_set():
            return


def _in_folder(folder: Path) -> ModelFiles:
    tokenizer = folder / _TOKENIZER_FILE
    for file in _ONNX_FILES:
        onnx = folder / file
        if onnx.is_file() and tokenizer.is_file():
            return ModelFiles(onnx, tokenizer)
    raise ModelError(f"{folder} needs {_TOKENIZER_FILE} and one of {', '.join(_ONNX_FILES)}.")


def _in_cache(name: str) -> ModelFiles | None:
    tokenizer = _cached(name, _TOKENIZER_FILE)
    for file in _ONNX_FILES:
        onnx = _cached(name, file)
        if onnx and tokenizer:
            return ModelFiles(onnx, tokenizer)
    try:
        _hub().utils.validate_repo_id(name)
    except ValueError as error:
        raise ModelError(str(error)) from error
    return None


def _cached(name: str, file: str) -> Path | None:
    """Look in the hub's cache by its documented layout. Its own function would load an HTTP client into every hook."""
    from huggingface_hub import constants  # noqa: PLC0415 - a briefing needs no model

    repository = Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    try:
        revision = (repository / "refs" / "main").read_text(encoding="utf-8")
        path = repository / "snapshots" / revision.strip() / file
        return path if path.is_file() else None
    except (OSError, ValueError):
        return None


def _bypass_proxy_for_local_hub(name: str) -> None:
    """The hub's client serves the whole process, so it is replaced only if HF_ENDPOINT names this machine."""
    import httpx2  # noqa: PLC0415 - slow to import, and only a download needs it

    from session_memory.system import proxies  # noqa: PLC0415 - it loads httpx2

    hub = _hub()
    try:
        address = httpx2.URL(hub.constants.ENDPOINT)
        if not proxies.is_this_machine(address.host):
            return
        hooks = hub.get_session().event_hooks
    except Exception as error:  # httpx2 raises its own kinds for a malformed URL or proxy
        raise _download_error(name, str(error)) from error
    # A mirror may redirect to other hosts, and those keep their proxy.
    direct = {f"all://{address.netloc.decode()}": None}
    hub.set_client_factory(lambda: httpx2.Client(event_hooks=hooks, follow_redirects=True, mounts=direct))


def _onnx_file_on_offer(name: str) -> str:
    if name == DEFAULT_MODEL:
        return _ONNX_FILES[0]
    hub = _hub()
    try:
        # `list_repo_files` takes no timeout, and would wait for ever.
        repository = hub.model_info(name, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
    except Exception as error:  # the hub's client raises its own kinds and those of its HTTP library
        raise _download_error(name, str(error)) from error
    offered = [sibling.rfilename for sibling in repository.siblings or ()]
    for file in _ONNX_FILES:
        if file in offered:
            return file
    raise _download_error(name, f"it has none of {', '.join(_ONNX_FILES)}")


def _fetch(name: str, file: str) -> None:
    hub = _hub()
    try:
        hub.hf_hub_download(name, file)
    except Exception as error:  # the hub's client raises its own kinds and those of its HTTP library
        raise _download_error(name, str(error)) from error


def _download_error(name: str, cause: str) -> ModelError:
    return ModelError(f"The model {name} could not be downloaded: {cause.strip()[:_MAX_CAUSE_CHARS]}")


def _hub() -> ModuleType:
    import huggingface_hub.utils  # noqa: PLC0415 - slow to import, and only a download needs it

    return huggingface_hub
