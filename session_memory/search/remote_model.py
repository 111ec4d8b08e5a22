"""An embedding model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from session_memory.system import endpoint
from session_memory.system.settings import setting

_SUBJECT = "The embeddings endpoint"  # how an error's message begins
# A call is waiting, and words can answer it, so a request is neither waited for long nor repeated.
_TIMEOUT_SECONDS = 10
_RETRIES = 0
# An endpoint refuses a text that is too long for its model.
_MAX_QUERY_CHARS = 2_000
# Candidates are picked by a vector's signs, which are packed 64 to a number.
_MIN_DIMENSIONS = 64


class RemoteModel:
    """A `Model` that sends every text to an endpoint. Making and using it raise `EndpointError` on a failure."""

    def __init__(self, name: str, url: str) -> None:
        self.name = name
        self.key = f"{name}:{url}"
        api_key = setting("SESSION_MEMORY_EMBEDDINGS_KEY")
        try:
            with endpoint.failures(_SUBJECT):
                self._client = endpoint.client(url, api_key, _TIMEOUT_SECONDS, _RETRIES)
        except Exception as error:  # the client's HTTP library raises its own kinds, for a malformed URL above all
            raise endpoint.EndpointError(str(error)) from error

    def query(self, text: str) -> NDArray[np.float32]:
        """Return the unit vector of a query."""
        vector: NDArray[np.float32] = self.passages([text[:_MAX_QUERY_CHARS]])[0]
        return vector

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each passage, from one request."""
        with endpoint.failures(_SUBJECT):
            reply = self._client.embeddings.create(model=self.name, input=list(texts), encoding_format="float")
            vectors = np.array([item.embedding for item in reply.data], np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or vectors.shape[1] < _MIN_DIMENSIONS or not (lengths > 0).all():
                raise ValueError("The reply does not hold a usable vector for each text.")
        vectors /= lengths
        return vectors
