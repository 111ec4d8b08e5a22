"""An embedding model that runs on this machine. Importing this module loads onnxruntime and tokenizers."""

import functools
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from session_memory.search.model import Vector
from session_memory.system.model_files import ModelError, ModelFiles

# A passage fits in this many tokens, and a longer text would only make the model slow.
_MAX_TOKENS = 256
# What `begin` embeds is asked for again within the same call, so few texts need remembering.
_REMEMBERED_TEXTS = 64
# The cause of a failure is shown in replies, and onnxruntime's own messages are long.
_MAX_CAUSE_CHARS = 160
_LOG_FATAL_ONLY = 4  # in onnxruntime's levels; it raises its errors too, and we report those

# What we can give a model, by the name of the input, worked out from a text's token ids.
_INPUTS: dict[str, Callable[[NDArray[np.int64]], NDArray[np.int64]]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.arange(ids.size).reshape(ids.shape),
}
# The types that exports give those inputs, by onnxruntime's name.
_INPUT_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(float)": np.float32, "tensor(bool)": bool}
# Nearly all English models have BERT's vocabulary: as it is, or with the five more tokens of MPNet.
_ENGLISH_VOCABULARY_SIZES = (30_522, 30_527)
_TRIAL_TEXT = "Does this model run?"

_log = logging.getLogger(__name__)


class LocalModel:
    """A `Model` that onnxruntime runs. Making it raises `ModelError` if it cannot be loaded or run."""

    def __init__(self, name: str, files: ModelFiles) -> None:
        self.name = name
        self.key = f"{name}:{files.onnx.name}:{files.onnx.stat().st_size}"
        # The E5 family was trained with these words in front.
        is_e5 = "e5-" in Path(name).name.lower()
        self._query_prefix = "query: " if is_e5 else ""
        self._passage_prefix = "passage: " if is_e5 else ""

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whoever wants more cores embeds several texts at once
        options.log_severity_level = _LOG_FATAL_ONLY
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self.reads_only_english = self._tokenizer.get_vocab_size() in _ENGLISH_VOCABULARY_SIZES
            self._session = onnxruntime.InferenceSession(str(files.onnx), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime and tokenizers raise their own kinds
            raise ModelError(str(error)) from error
        self._input_types = _input_types(self._session)
        self._remembered = functools.lru_cache(maxsize=_REMEMBERED_TEXTS)(self._run)
        self._under_way: dict[str, Future[Vector]] = {}
        self._dimensions = len(self._run(_TRIAL_TEXT))

    def query(self, text: str) -> NDArray[np.float32]:
        """Return the unit vector of a query. Raises `ModelError` if the model fails on it."""
        return self._embed(self._query_prefix + text)

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each passage, or zeros for one on which the model fails."""
        vectors = np.zeros((len(texts), self._dimensions), np.float32)
        # One at a time: a quantised model's result for a text depends on the rest of its batch.
        for place, text in enumerate(texts):
            try:
                vectors[place] = self._embed(self._passage_prefix + text)
            except ModelError as error:
                _log.debug("A passage has no vector. %s", error)
        return vectors

    def begin(self, text: str, *, query: bool, beside: Callable[[Callable[[], Vector]], Future[Vector]]) -> None:
        """Start on a query or a passage through `beside`, so that the caller can do other work until it asks."""
        text = (self._query_prefix if query else self._passage_prefix) + text
        future = beside(functools.partial(self._remembered, text))
        self._under_way[text] = future
        future.add_done_callback(lambda _: self._under_way.pop(text, None))

    def _embed(self, text: str) -> Vector:
        future = self._under_way.get(text)
        return future.result() if future else self._remembered(text)

    def _run(self, text: str) -> NDArray[np.float32]:
        try:
            ids = np.array([self._tokenizer.encode(text).ids], np.int64)
            inputs: dict[str, object] = {
                name: _INPUTS[name](ids).astype(kind) for name, kind in self._input_types.items()
            }
            first_output = self._session.run(None, inputs)[0]
        except Exception as error:  # onnxruntime and tokenizers raise their own kinds
            cause = " ".join(str(error).split())
            raise ModelError(f"The model failed to run: {cause[:_MAX_CAUSE_CHARS]}") from error
        # A model gives either a vector for each token, or one for the whole text.
        token_vectors = np.atleast_2d(first_output[0])
        vector: NDArray[np.float32] = token_vectors.mean(axis=0, dtype=np.float32)
        length = np.linalg.norm(vector)
        if vector.ndim != 1 or not 0 < length < np.inf:
            raise ModelError("The model's first output is no usable vector.")
        return vector / length


def _input_types(session: onnxruntime.InferenceSession) -> dict[str, type]:
    """Return the type of each input that a model takes. Raises `ModelError` for an input that we cannot give."""
    types: dict[str, type] = {}
    for wanted in session.get_inputs():
        if wanted.name not in _INPUTS or wanted.type not in _INPUT_TYPES:
            raise ModelError(
                f"it needs the input {wanted.name}, a {wanted.type}. Choose a model that takes only "
                f"{', '.join(_INPUTS)}, or serve this one at an endpoint."
            )
        types[wanted.name] = _INPUT_TYPES[wanted.type]
    return types
