"""Qdrant as a `VectorStore`: a server at a URL, or its client's local mode in a folder.

There is a collection for each model, and a point for each passage. A point's id is its entry's key and its own number.
Importing this module loads qdrant_client, which takes over a second.
"""

import contextlib
import logging
import re
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import numpy as np
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from session_memory.catalog.columns import text_key
from session_memory.search.external.lease import Lease
from session_memory.search.external.protocol import Among, Collection, Embedded, Near, VectorStoreError
from session_memory.search.model import Vector
from session_memory.search.passages import packed
from session_memory.system import proxies

_Result = TypeVar("_Result")
_Item = TypeVar("_Item")

_PREFIX = "session-memory"  # of our collections' names; no other collection is ever touched
_FILTERED_FIELDS = ("entry", "key", "audience", "kind")  # Qdrant Cloud refuses to filter by a field with no index
_POINTS_A_REQUEST = 512  # with 3,072 dimensions, about a third of the 32 MiB that a server takes
_PASSAGE_BITS = 64  # the low half of a point's id
_REQUEST_SECONDS = 10  # a call stops waiting sooner; this is for `index`, and ends the thread that was left behind

_log = logging.getLogger(__name__)

# It would be printed at every opening of the folder. The docs say what local mode is good for.
warnings.filterwarnings("ignore", "Local mode is not recommended")


class Qdrant:
    """A `VectorStore` at a URL, with a key if it needs one, or in a folder. Making it sends nothing."""

    def __init__(self, location: str | Path, key: str | None) -> None:
        self.is_remote = isinstance(location, str)
        self._place = _Server(location, key) if isinstance(location, str) else _Folder(location)
        self._ready: set[str] = set()  # the collections on a server that were as they should be

    def held(self, collection: Collection, keys: Sequence[int]) -> set[int]:
        """Return those of the keys that have all of their vectors."""
        asked = keys or [0]  # with none, the caller still wants to know whether Qdrant is up
        return self._whole(collection, asked, with_vectors=False).keys() & keys

    def get(self, collection: Collection, keys: Sequence[int]) -> dict[int, bytes]:
        """Return the vectors of those keys that have all of theirs."""
        found = self._whole(collection, keys, with_vectors=True)
        # Qdrant has scaled them to unit length, which packing undoes.
        return {key: packed(np.array([point.vector for point in points], np.float32)) for key, points in found.items()}

    def put(self, collection: Collection, entries: Sequence[Embedded]) -> None:
        """Store vectors, and wait until Qdrant has applied that."""
        points = [point for entry in entries for point in _points_of(entry, collection.dimensions)]

        def upsert(client: QdrantClient, name: str) -> None:
            for batch in _batches(points):
                client.upsert(name, list(batch), wait=True)

        self._in(collection, upsert)

    def nearest(self, collection: Collection, query: Vector, among: Among, most: int) -> list[Near]:
        """Return up to `most` passages, with the closest to a query first."""
        values = {"audience": _spelled(among.audiences), "kind": among.kinds, "key": _spelled(among.keys)}
        wanted = models.Filter(must=_conditions(values))

        def search(client: QdrantClient, name: str) -> list[Near]:
            found = client.query_points(name, query.tolist(), query_filter=wanted, limit=most, with_payload=False)
            return [Near(point.score, _key_of(point.id)) for point in found.points]

        return self._in(collection, search)

    def delete(self, ids: Sequence[str], keys: Sequence[int]) -> None:
        """Delete the points with one of these ids or keys from all of our collections, also an earlier model's."""
        conditions = _conditions({"entry": ids, "key": _spelled(keys)})
        if not conditions:  # an empty filter would match every point
            return
        with self._place.client() as client:
            for collection in client.get_collections().collections:
                if re.fullmatch(f"{_PREFIX}-[0-9a-f]{{16}}", collection.name):
                    _delete(client, collection.name, models.Filter(should=conditions))

    def close(self) -> None:
        """Close the connections, or the folder."""
        self._place.close()

    def _whole(
        self, collection: Collection, keys: Sequence[int], *, with_vectors: bool
    ) -> dict[int, list[models.Record]]:
        """Return the points of those keys that lack none, as one does whose upload was cut short."""
        # The first passage says how many there are.
        points = self._points(collection, [_point_id(key, 0) for key in keys], with_vectors=with_vectors)
        ids_by_key = {}
        for id, first in points.items():
            key = _key_of(id)
            count = (first.payload or {}).get("passages", 1)
            ids_by_key[key] = [_point_id(key, number) for number in range(count)]
        further = [id for ids in ids_by_key.values() for id in ids[1:]]
        if further:
            points |= self._points(collection, further, with_vectors=with_vectors)
        return {key: [points[id] for id in ids] for key, ids in ids_by_key.items() if all(id in points for id in ids)}

    def _points(self, collection: Collection, ids: Sequence[str], *, with_vectors: bool) -> dict[str, models.Record]:
        def retrieve(client: QdrantClient, name: str) -> dict[str, models.Record]:
            points = []
            for batch in _batches(ids):
                points += client.retrieve(name, batch, with_payload=["passages"], with_vectors=with_vectors)
            return {str(point.id): point for point in points}

        return self._in(collection, retrieve)

    def _in(self, collection: Collection, request: Callable[[QdrantClient, str], _Result]) -> _Result:
        """Make a request of a collection, which may have been deleted or replaced since the last one."""
        name = f"{_PREFIX}-{text_key(collection.model_key) % 2**64:016x}"
        with self._place.client() as client:
            if name in self._ready:
                try:
                    return request(client, name)
                except UnexpectedResponse as error:
                    if error.status_code not in (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST):
                        raise
                    self._ready.discard(name)
            self._prepare(client, name, collection.dimensions)
            return request(client, name)

    def _prepare(self, client: QdrantClient, name: str, dimensions: int) -> None:
        if not client.collection_exists(name):
            _create(client, name, dimensions)
        found = client.get_collection(name)
        vectors = found.config.params.vectors
        shape = (vectors.size, vectors.distance) if isinstance(vectors, models.VectorParams) else None
        if shape != (dimensions, models.Distance.COSINE):
            raise VectorStoreError(
                f"Qdrant's collection {name} is not for cosine vectors of {dimensions} dimensions, as the model gives. "
                "Delete the collection, and run `session-memory index`."
            )
        if not self.is_remote:  # local mode has no indexes, and asking it each time costs nothing
            return
        _index_fields(client, name, found)
        self._ready.add(name)


class _Server:
    """Gives the client of a server, and puts its failures in our own words."""

    def __init__(self, url: str, key: str | None) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise VectorStoreError("SESSION_MEMORY_QDRANT_KEY has characters that no key of Qdrant has. Copy it again.")
        self._name = f"Qdrant at {urlsplit(url).netloc}"
        try:
            self._client = QdrantClient(
                url=url,
                port=None,  # or a URL without one would mean 6333, and not what it means everywhere else
                headers={"api-key": key} if key else None,  # with `api_key` it warns of plain HTTP, even on loopback
                timeout=_REQUEST_SECONDS,
                check_compatibility=False,  # that is a request, in a thread that nobody owns
                **proxies.client_options(url),
            )
        except Exception as error:  # noqa: BLE001 - httpx raises its own kinds, and an ImportError for SOCKS
            cause = type(error).__name__
            raise VectorStoreError(f"Qdrant's URL, or a proxy or certificate setting, is unusable ({cause}).") from None

    @contextlib.contextmanager
    def client(self) -> Iterator[QdrantClient]:
        try:
            yield self._client
        except VectorStoreError:
            raise
        except Exception as error:  # noqa: BLE001 - the client raises many kinds, and even asserts, on a strange answer
            _log.debug("%s raised %s.", self._name, type(error).__name__)
            raise VectorStoreError(f"{self._name} {_what_went_wrong(error)}") from None

    def close(self) -> None:
        self._client.close()


class _Folder:
    """Gives a client in local mode when it is our turn, and puts its failures in our own words."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lease = Lease(folder, lambda: contextlib.closing(self._open()))

    @contextlib.contextmanager
    def client(self) -> Iterator[QdrantClient]:
        try:
            with self._lease.use() as client:
                yield client
        except VectorStoreError:
            raise
        except TimeoutError:
            raise self._error("is kept busy by another process. For many at once, use a Qdrant server.") from None
        except (FileExistsError, NotADirectoryError):
            raise self._error("is not a folder. Set SESSION_MEMORY_QDRANT to a folder or a URL.") from None
        except OSError as error:
            raise self._error(f"cannot be used: {error.strerror}. Check SESSION_MEMORY_QDRANT.") from None
        except Exception as error:  # noqa: BLE001 - SQLite, pickle, JSON and pydantic each raise their own kinds
            cause = type(error).__name__
            raise self._error(f"cannot be read or written ({cause}). If it is damaged, delete it.") from None

    def close(self) -> None:
        self._lease.close()

    def _open(self) -> QdrantClient:
        try:
            # The lease gives it to one thread at a time.
            return QdrantClient(path=str(self._folder), force_disable_check_same_thread=True)
        except RuntimeError:
            raise self._error("is open in another program. Close that, or use a Qdrant server.") from None

    def _error(self, what: str) -> VectorStoreError:
        return VectorStoreError(f"Qdrant's folder {self._folder} {what}")


def _what_went_wrong(error: Exception) -> str:
    if isinstance(error, ResourceExhaustedResponse):
        return "has had too many requests. Raise its rate limits."
    if isinstance(error, UnexpectedResponse):
        if error.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return "refused the key. Set SESSION_MEMORY_QDRANT_KEY to one that may write and make collections."
        return f"answered with HTTP status {error.status_code}. Check SESSION_MEMORY_QDRANT, and the server's log."
    # What the client cannot parse, it reports in the same way, but with a ValueError as the source.
    if isinstance(error, ResponseHandlingException) and not isinstance(error.source, ValueError):
        return "cannot be reached. Check that it is running, and SESSION_MEMORY_QDRANT."
    return "did not answer as Qdrant does. Set SESSION_MEMORY_QDRANT to its HTTP port, which is usually 6333."


def _create(client: QdrantClient, name: str, dimensions: int) -> None:
    try:
        client.create_collection(name, models.VectorParams(size=dimensions, distance=models.Distance.COSINE))
    except UnexpectedResponse:
        if not client.collection_exists(name):  # else another server was quicker
            raise


def _index_fields(client: QdrantClient, name: str, found: models.CollectionInfo) -> None:
    for field in _FILTERED_FIELDS:
        if field not in found.payload_schema:
            client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)


def _delete(client: QdrantClient, name: str, matching: models.Filter) -> None:
    try:
        client.delete(name, matching, wait=True)
    except UnexpectedResponse as error:
        if error.status_code != HTTPStatus.BAD_REQUEST:
            raise
        # Whoever made the collection may have been cut short before it had its indexes.
        _index_fields(client, name, client.get_collection(name))
        client.delete(name, matching, wait=True)


def _points_of(entry: Embedded, dimensions: int) -> list[models.PointStruct]:
    vectors = np.frombuffer(entry.vectors, np.int8).reshape(-1, dimensions).astype(float).tolist()
    key, audience = _spelled([entry.key, entry.audience])
    payload = {"entry": entry.id, "key": key, "audience": audience, "kind": entry.kind, "passages": len(vectors)}
    return [
        models.PointStruct(id=_point_id(entry.key, number), vector=vector, payload=payload)
        for number, vector in enumerate(vectors)
    ]


def _point_id(key: int, passage: int) -> str:
    return str(uuid.UUID(int=key << _PASSAGE_BITS | passage))


def _key_of(point_id: models.ExtendedPointId) -> int:
    return uuid.UUID(str(point_id)).int >> _PASSAGE_BITS


def _spelled(numbers: Sequence[int]) -> list[str]:
    """As keywords, since programs that read JSON often round so large a number."""
    return [f"{number:016x}" for number in numbers]


def _conditions(values: dict[str, Sequence[str]]) -> list[models.Condition]:
    return [
        models.FieldCondition(key=field, match=models.MatchAny(any=list(some)))
        for field, some in values.items()
        if some
    ]


def _batches(items: Sequence[_Item]) -> list[Sequence[_Item]]:
    return [items[start : start + _POINTS_A_REQUEST] for start in range(0, len(items), _POINTS_A_REQUEST)]
