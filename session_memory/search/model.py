"""The embedding model that the settings choose: loading it when it is first needed, and fetching it if it is missing.

Importing this module is cheap. The libraries that run and download a model are loaded only when one is asked for.
"""

import functools
import logging
import math
import os
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from session_memory.domain.errors import SessionMemoryError
from session_memory.search.remote_model import RemoteModel
from session_memory.search.sideline import Sideline, run_now
from session_memory.system import model_files
from session_memory.system.endpoint import EndpointError
from session_memory.system.model_files import DEFAULT_MODEL, ModelError
from session_memory.system.settings import setting
from session_memory.system.threads import Worker

if TYPE_CHECKING:
    from session_memory.search.local_model import LocalModel

Vector = NDArray[np.float32]

# About as much text as a model reads well at once.
PASSAGE_CHARS = 450

# A machine that is offline should not try to download on every call.
_RETRY_SECONDS = 600
# For this long words answer alone, so that not every call waits for an endpoint that is down, or for a
# model to load that cannot be used.
_PAUSE_SECONDS = 30
# A request under way cannot be interrupted, and closing should not hang on it.
_CLOSE_SECONDS = 0.5
# The cause of a failure to load is shown in replies, and the libraries' own messages are long.
_MAX_CAUSE_CHARS = 240

_log = logging.getLogger(__name__)


class Model(Protocol):
    """Turns texts into vectors of unit length.

    Attributes:
        name: What the settings call it.
        key: Differs between two models whenever their vectors would.
        reads_only_english: Whether it is known to make no sense of other languages.
    """

    name: str
    key: str
    reads_only_english: bool

    def query(self, text: str) -> NDArray[np.float32]:
        """Return the vector of a query, without using the network. Raises `ModelError` if there is none."""

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a vector for each passage, or zeros for one that the model refuses."""


class ModelSource:
    """Provides the chosen model once it can be used. With `fetch`, it downloads a missing one in the background.

    Threads may share one. Its owner calls `close`.

    Attributes:
        problem: Why `get` gave no model, in words for the user. Empty if it gave one, or if none is wanted.
        sideline: Runs a local model, and half of the search among vectors, beside the call that needs them.
    """

    def __init__(self, *, fetch: bool) -> None:
        self.problem = ""
        self.sideline = Sideline()
        self._fetch = fetch
        self._lock = threading.Lock()
        self._model: LocalModel | RemoteModel | None = None
        self._paused_until = 0.0
        self._downloader: Worker | None = None
        self._next_download = 0.0
        self._closed = False

    def get(self, *, wait: bool = False) -> Model | None:
        """Return the model, or None if search must do with words for now.

        With `wait`, a pause ends and a missing model is downloaded first. If that fails it raises `SessionMemoryError`.
        """
        if wait and not self._closed:
            model_files.download_chosen()
            self._paused_until = 0.0
        with self._lock:
            if time.monotonic() < self._paused_until:
                return None
            if self._model is None:
                self._model = self._load_chosen()
            if self._model is not None:
                self.problem = ""
            return self._model

    def remote(self) -> RemoteModel | None:
        """Return what `get` does if the model is behind an endpoint, and else None. It loads no local model."""
        if self._model is None and not setting("SESSION_MEMORY_EMBEDDINGS_URL"):
            return None
        model = self.get()
        return model if isinstance(model, RemoteModel) else None

    def begin(self, text: str, *, query: bool) -> None:
        """Have a local model that is loaded start on a text, whose vector the caller will ask for in a moment."""
        model = self._model
        # A longer entry is embedded in other pieces, so the model would remember it in vain.
        if model is None or isinstance(model, RemoteModel) or not text or (not query and len(text) > PASSAGE_CHARS):
            return
        # A long wait must be over before a lock is taken.
        model.begin(text, query=query, beside=self.sideline.start if len(text) <= PASSAGE_CHARS else run_now)

    def pause(self, error: EndpointError) -> None:
        """Give no model for a while, because its endpoint has failed."""
        _log.debug("Words answer alone for %d seconds. %s", _PAUSE_SECONDS, error)
        with self._lock:
            self.problem = str(error)
            self._paused_until = time.monotonic() + _PAUSE_SECONDS

    def close(self) -> None:
        """Stop a download after its current file, and start no other. It waits half a second at most."""
        # Without the lock: that is held for as long as a model takes to load, perhaps by the very thread in which
        # the garbage collector closes our owner.
        self._closed = True
        if self._downloader:
            self._downloader.stop(_CLOSE_SECONDS)
        self.sideline.close()

    def _load_chosen(self) -> "LocalModel | RemoteModel | None":
        name = model_files.chosen_name()
        if name is None:
            return None
        try:
            return _load(name)
        except FileNotFoundError:
            self._start_download(name)
        except (SessionMemoryError, OSError, ImportError) as error:  # onnxruntime does not load on every machine
            problem = f"SESSION_MEMORY_EMBEDDINGS: {name} cannot be loaded: {str(error)[:_MAX_CAUSE_CHARS]}"
            if problem != self.problem:  # it is tried again and again, and one warning is enough
                _log.warning("%s", problem)
            self.problem = problem
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
        return None

    def _start_download(self, name: str) -> None:
        if self._closed or not self._fetch:
            self.problem = f"The model {name} is not downloaded; `session-memory index` fetches it."
            return
        if time.monotonic() < self._next_download:
            return
        self._next_download = math.inf
        self.problem = f"The model {name} is being downloaded."
        self._downloader = Worker("download", functools.partial(self._download, name))
        if self._closed:  # `close` ran just now, too early to see this worker
            self._downloader.stop(0)

    def _download(self, name: str, stopping: threading.Event) -> None:
        try:
            model_files.download(name, stopping)
        except ModelError as error:
            _log.warning("%s", error)
            self.problem = str(error)
        finally:
            self._next_download = time.monotonic() + _RETRY_SECONDS


def _load(name: str) -> "LocalModel | RemoteModel":
    """Return the model of this name. Raises `FileNotFoundError` if it has to be downloaded first."""
    url = setting("SESSION_MEMORY_EMBEDDINGS_URL")
    if not url:
        return _load_local(name)
    if name == DEFAULT_MODEL:
        raise ModelError("set this to the name of the model at SESSION_MEMORY_EMBEDDINGS_URL.")
    return RemoteModel(name, url)


@functools.cache  # all workspaces of a process share one copy; a failure is not cached
def _load_local(name: str) -> "LocalModel":
    files = model_files.find(name)
    if files is None:
        raise FileNotFoundError(name)
    # onnxruntime reports its use to its makers, unless this is set before it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    # onnxruntime and tokenizers are slow to import, and a briefing needs neither.
    from session_memory.search.local_model import LocalModel  # noqa: PLC0415

    return LocalModel(name, files)
