"""An embedding model behind an OpenAI-compatible endpoint."""

import logging
import threading
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from http import HTTPStatus

import numpy as np
from numpy.typing import NDArray

from session_memory.system import endpoint
from session_memory.system.endpoint import EndpointStatusError, EndpointTimeoutError
from session_memory.system.model_files import ModelError
from session_memory.system.settings import setting

SUBJECT = "The embeddings endpoint"  # how an error's message begins
# The most texts in one request. It is the default limit of Hugging Face's server, Text Embeddings Inference.
BATCH = 32
# A call is waiting, and words can answer it, so a query is neither waited for long nor repeated.
QUERY_SECONDS = 10
_RETRIES = 0
# No call waits for a batch to its end, and a large model on a CPU is slow.
_BATCH_SECONDS = 60

# These say nothing of the texts. Any other error may: for too much text, servers answer 400, 413, 422 or even 500.
_OUTAGES = (
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)
# An endpoint that refuses even this is out of order.
_HARMLESS_TEXT = "Good morning."
# A text that is no longer than this was not refused for its length, so it is not split.
_SHORT_CHARS = 64
# A question needs no more, and most models take this much.
_MAX_QUERY_CHARS = 2_000
# More than the calls that a server runs at once, each of which needs its query's vector a moment after fetching it.
_REMEMBERED_QUERIES = 128
# Candidates are picked by a vector's signs, and fewer tell too little.
_MIN_DIMENSIONS = 64

_log = logging.getLogger(__name__)


class RemoteModel:
    """A `Model` that sends texts to an endpoint. Threads may share one.

    `fetch_query` and `passages` use the network, so hold no lock for them. They raise `EndpointError` if the endpoint
    fails, as does making the model.
    """

    def __init__(self, name: str, url: str) -> None:
        self.name = name
        self.key = f"{name}:{url}"
        self.reads_only_english = False  # nothing tells, and whoever set it chose it for their own text
        api_key = setting("SESSION_MEMORY_EMBEDDINGS_KEY")
        with endpoint.failures(SUBJECT):
            client = endpoint.client(url, api_key, _BATCH_SECONDS, _RETRIES)
        # A request may outlast the workspace's closing, so the connections stay until the last user lets go.
        weakref.finalize(self, client.close)
        self._embeddings = client.embeddings
        self._batch = BATCH
        self._dimensions = 0  # until the first answer
        self._refusals = 0  # of single texts
        self._queries: OrderedDict[str, NDArray[np.float32]] = OrderedDict()
        self._queries_lock = threading.Lock()

    def fetch_query(self, text: str) -> None:
        """Ask the endpoint for a query's vector, and keep that for `query`."""
        [vector] = self._embed([text[:_MAX_QUERY_CHARS]], QUERY_SECONDS)
        with self._queries_lock:
            self._queries[text] = vector
            self._queries.move_to_end(text)
            if len(self._queries) > _REMEMBERED_QUERIES:
                self._queries.popitem(last=False)

    def query(self, text: str) -> NDArray[np.float32]:
        """Return the unit vector that `fetch_query` got. Raises `ModelError` if it got none."""
        with self._queries_lock:
            vector = self._queries.get(text)
        if vector is None or not vector.any():
            raise ModelError(f"{SUBJECT} gave no vector for this query.")
        return vector

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each passage, or zeros for one that the endpoint refuses."""
        return self._embed(texts, _BATCH_SECONDS)

    def _embed(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        parts = []
        start = 0
        while start < len(texts):
            batch = texts[start : start + self._batch]
            parts.append(self._embed_batch(batch, seconds))
            start += len(batch)
        return np.concatenate(parts)

    def _embed_batch(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """Servers word their refusals differently, so the cause is found by halving the batch."""
        try:
            return self._request(texts, seconds)
        except EndpointTimeoutError:
            if len(texts) > 1:
                self._lower_batch(len(texts) // 2)
            raise
        except EndpointStatusError as error:
            if error.status in _OUTAGES:
                raise
            status = error.status
        if len(texts) == 1:
            return self._embed_refused(texts[0], seconds)

        half = (len(texts) + 1) // 2
        refusals = self._refusals
        vectors = np.concatenate([self._embed(texts[:half], seconds), self._embed(texts[half:], seconds)])
        # If no single text was to blame, the batch was too large. A server's own error may as well have been a mishap.
        if refusals == self._refusals and status != HTTPStatus.INTERNAL_SERVER_ERROR:
            self._lower_batch(half)
        return vectors

    def _embed_refused(self, text: str, seconds: float) -> NDArray[np.float32]:
        """Return the mean vector of those parts of a text that the endpoint takes, in one row."""
        self._refusals += 1
        self._request([_HARMLESS_TEXT], seconds)  # which raises if the endpoint is to blame
        return _unit(self._embed_in_parts(text, seconds))

    def _embed_in_parts(self, text: str, seconds: float) -> NDArray[np.float32]:
        # The whole text goes first once more, since the endpoint may just have recovered.
        try:
            return self._request([text], seconds)
        except EndpointStatusError as error:
            if error.status in _OUTAGES:
                raise
        if len(text) <= _SHORT_CHARS:
            return np.zeros((1, self._dimensions), np.float32)
        half = len(text) // 2
        return self._embed_in_parts(text[:half], seconds) + self._embed_in_parts(text[half:], seconds)

    def _lower_batch(self, most: int) -> None:
        if most < self._batch:
            _log.debug("%s gets at most %d texts in a request from now on.", SUBJECT, most)
            self._batch = most

    def _request(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        with endpoint.failures(SUBJECT):
            reply = self._embeddings.create(
                model=self.name, input=list(texts), encoding_format="float", timeout=seconds
            )
            # The order of the items is not promised, and some servers leave their numbers out.
            items = sorted(reply.data, key=lambda item: item.index or 0)
            vectors = np.array([item.embedding for item in items], np.float32)
            count, dimensions = vectors.shape
            if count != len(texts) or dimensions < _MIN_DIMENSIONS or self._dimensions not in (0, dimensions):
                raise ValueError("The reply does not hold a vector of the model's size for each text.")
            vectors = _unit(vectors)
            if not self._dimensions and not vectors.any():
                raise ValueError("The endpoint has never given a usable vector.")
        self._dimensions = dimensions
        return vectors


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale each vector to unit length. One that has no length, or no finite one, becomes zeros."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    usable = np.isfinite(lengths) & (lengths > 0)
    scaled: NDArray[np.float32] = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=usable)
    return scaled
