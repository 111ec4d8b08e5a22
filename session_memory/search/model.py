"""The embedding model: finding it, fetching it once, and running it."""

import functools
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from session_memory.domain.errors import SessionMemoryError
from session_memory.system import endpoint
from session_memory.system.settings import setting

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 256
_RETRY_SECONDS = 600
_REMOTE, _REMOTE_SECONDS, _PAUSE_SECONDS = "The embeddings endpoint", 10, 30


class Model(Protocol):
    """Gives vectors of unit length."""

    name: str
    key: str  # differs whenever the vectors would

    def query(self, text: str) -> NDArray[np.float32]: ...

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]: ...


class RemoteModel:
    def __init__(self, name: str, url: str) -> None:
        self.name, self.key = name, f"{name}:{url}"
        with endpoint.failures(_REMOTE):
            self._client = endpoint.client(url, setting("SESSION_MEMORY_EMBEDDINGS_KEY"), _REMOTE_SECONDS, 0)

    def query(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.passages([text[:2_000]])[0]
        return vector

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with endpoint.failures(_REMOTE):
            reply = self._client.embeddings.create(model=self.name, input=list(texts), encoding_format="float")
            vectors = np.array([each.embedding for each in reply.data], np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or vectors.shape[1] < 64 or not (lengths > 0).all():
                raise ValueError
        vectors /= lengths
        return vectors


class LocalModel:
    def __init__(self, name: str, onnx: Path, tokenizer: Path) -> None:
        import onnxruntime
        import tokenizers

        self.name = name
        self.key = f"{name}:{onnx.name}:{onnx.stat().st_size}"
        # The E5 family was trained with these words in front.
        self._prefixes = ("query: ", "passage: ") if "e5-" in Path(name).name.lower() else ("", "")
        loaded = tokenizers.Tokenizer.from_file(str(tokenizer))
        loaded.padding, loaded.truncation = None, tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = loaded.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(onnx), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._embed = functools.lru_cache(maxsize=64)(self._run)  # for `ModelSource.prepare`

    def query(self, text: str) -> NDArray[np.float32]:
        return self._embed(self._prefixes[0] + text)

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One at a time: a quantised model's result for a text depends on the rest of its batch.
        return np.stack([self._embed(self._prefixes[1] + text) for text in texts])

    def _run(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = np.atleast_2d(output).mean(axis=0)
        return vector / np.linalg.norm(vector)


class ModelSource:
    """Gives the model if it is on disk. Otherwise `problem` says why not, and a download may be under way."""

    def __init__(self, *, fetch: bool) -> None:
        self.problem = ""
        self._fetch = fetch
        self._model: Model | None = None
        self._next_try = 0.0
        self._paused_until = 0.0
        self._lock = threading.Lock()

    def prepare(self, text: str, *, query: bool) -> None:
        """Embed a short text before taking the index's lock, so that other callers need not wait for the model."""
        if isinstance(self._model, LocalModel) and 0 < len(text) <= 450:
            _ = self._model.query(text) if query else self._model.passages([text])

    def pause(self, error: endpoint.EndpointError) -> None:
        """Let words answer for a while, so that not every call waits for an endpoint that is down."""
        self.problem, self._paused_until = str(error), time.monotonic() + _PAUSE_SECONDS

    def get(self, *, wait: bool = False) -> Model | None:
        if wait:
            download()
        with self._lock:
            if time.monotonic() < self._paused_until:
                return None
            if self._model is None and (name := _chosen()):
                try:
                    url = setting("SESSION_MEMORY_EMBEDDINGS_URL")
                    if url and name == DEFAULT_MODEL:
                        raise SessionMemoryError("set this to the name of the model at SESSION_MEMORY_EMBEDDINGS_URL.")
                    self._model = RemoteModel(name, url) if url else _load(name)
                except FileNotFoundError:
                    self._start_download(name)
                except Exception as error:  # onnxruntime and tokenizers raise their own kinds
                    self.problem = f"SESSION_MEMORY_EMBEDDINGS: {name} cannot be loaded: {str(error)[:200]}"
            if self._model:
                self.problem = ""
            return self._model

    def _start_download(self, name: str) -> None:
        if not self._fetch:
            self.problem = f"The model {name} is not downloaded; `session-memory index` fetches it."
        elif time.monotonic() >= self._next_try:
            self._next_try = float("inf")
            self.problem = f"The model {name} is being downloaded."
            threading.Thread(target=self._download, daemon=True).start()

    def _download(self) -> None:
        try:
            download()
        except SessionMemoryError as error:
            self.problem = str(error)
        self._next_try = time.monotonic() + _RETRY_SECONDS


def download() -> None:
    """Fetch the chosen model unless it is on disk, or search by meaning is off."""
    name = _chosen()
    if name is None or setting("SESSION_MEMORY_EMBEDDINGS_URL") or _files(name):
        return
    import huggingface_hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        offered = _ONNX_FILES if name == DEFAULT_MODEL else huggingface_hub.list_repo_files(name)
        onnx = next((file for file in _ONNX_FILES if file in offered), None)
        if onnx is None:
            raise LookupError(f"it has none of {', '.join(_ONNX_FILES)}")
        for file in (_TOKENIZER, onnx):
            huggingface_hub.hf_hub_download(name, file)
    except Exception as error:  # the hub's client raises its own kinds and those of its HTTP library
        raise SessionMemoryError(f"The model {name} could not be downloaded: {str(error).strip()[:160]}") from None


def _chosen() -> str | None:
    name = setting("SESSION_MEMORY_EMBEDDINGS") or DEFAULT_MODEL
    return None if name.lower() == "off" else name


@functools.cache
def _load(name: str) -> Model:
    if files := _files(name):
        return LocalModel(name, *files)
    raise FileNotFoundError


def _files(name: str) -> tuple[Path, Path] | None:
    folder = Path(name).expanduser()
    if folder.is_absolute() or name.startswith("."):
        found = [folder / file for file in _ONNX_FILES if (folder / file).is_file()]
        if not found or not (folder / _TOKENIZER).is_file():
            raise SessionMemoryError(f"{folder} needs {_TOKENIZER} and one of {', '.join(_ONNX_FILES)}.")
        return found[0], folder / _TOKENIZER
    from huggingface_hub import try_to_load_from_cache

    tokenizer, *models = (try_to_load_from_cache(name, file) for file in (_TOKENIZER, *_ONNX_FILES))
    onnx = next((path for path in models if isinstance(path, str)), None)
    return (Path(onnx), Path(tokenizer)) if onnx and isinstance(tokenizer, str) else None
