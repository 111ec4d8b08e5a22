"""An embedding model that runs on this machine. Importing this module loads onnxruntime and tokenizers."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from session_memory.system.model_files import ModelError, ModelFiles

# A passage fits in this many tokens, and a longer text would only make the model slow.
_MAX_TOKENS = 256
# What `ModelSource.prepare` embeds is asked for again within the same call, so few texts need remembering.
_REMEMBERED_TEXTS = 64
_LOG_ERRORS_ONLY = 3  # in onnxruntime's levels


class LocalModel:
    """A `Model` that onnxruntime runs. Making it raises `ModelError` if its files cannot be loaded."""

    def __init__(self, name: str, files: ModelFiles) -> None:
        self.name = name
        self.key = f"{name}:{files.onnx.name}:{files.onnx.stat().st_size}"
        # The E5 family was trained with these words in front.
        is_e5 = "e5-" in Path(name).name.lower()
        self._query_prefix = "query: " if is_e5 else ""
        self._passage_prefix = "passage: " if is_e5 else ""

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whoever wants more cores embeds several texts at once
        options.log_severity_level = _LOG_ERRORS_ONLY
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(str(files.onnx), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime and tokenizers raise their own kinds
            raise ModelError(str(error)) from error
        self._input_names = [wanted.name for wanted in self._session.get_inputs()]
        self._embed = functools.lru_cache(maxsize=_REMEMBERED_TEXTS)(self._run)

    def query(self, text: str) -> NDArray[np.float32]:
        """Return the unit vector of a query."""
        return self._embed(self._query_prefix + text)

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each passage."""
        # One at a time: a quantised model's result for a text depends on the rest of its batch.
        return np.stack([self._embed(self._passage_prefix + text) for text in texts])

    def _run(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {name: offered[name] for name in self._input_names}
        first_output = self._session.run(None, inputs)[0]
        # A model gives either a vector for each token, or one for the whole text.
        token_vectors = np.atleast_2d(first_output[0])
        vector: NDArray[np.float32] = token_vectors.mean(axis=0)
        return vector / np.linalg.norm(vector)
