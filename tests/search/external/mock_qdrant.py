"""A stand-in for a Qdrant server on loopback: the routes that we use, answered by the client's in-memory mode.

As Qdrant Cloud does, it wants a key, and refuses to filter by a field that has no index.
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from qdrant_client import QdrantClient, models

from tests.support import serving

KEY = "quillwort-key-0123"
DONE = {"operation_id": 1, "status": "completed"}


class MockQdrant:
    """`before` is called with each request's route and body. It may block, or return a status to fail with."""

    def __init__(self):
        self.client = QdrantClient(":memory:")
        self.url = ""
        self.requests = []
        self.before = lambda route, body: None
        self.over = threading.Event()
        self._indexed = {}
        self._lock = threading.Lock()

    def answer(self, method, path, key, body):
        _, name, *rest = [*urlsplit(path).path.strip("/").split("/"), ""]
        route = f"{method} {'/'.join(rest).strip('/') if name else 'collections'}".strip()
        self.requests.append((route, body))
        status = self.before(route, body) if key == KEY else 401
        if status:
            return status, None
        with self._lock:
            if route == "GET collections":
                return 200, self.client.get_collections()
            exists = self.client.collection_exists(name)
            if route == "GET exists":
                return 200, {"exists": exists}
            if route == "PUT":
                return (409, None) if exists else (200, self._create(name, body))
            if not exists:
                return 404, None
            filtered = {each["key"] for some in body.get("filter", {}).values() for each in some or ()}
            if not filtered <= self._indexed.get(name, set()):
                return 400, None
            return 200, self._in_collection(route, name, body)

    def _create(self, name, body):
        self._indexed[name] = set()
        return self.client.create_collection(name, models.VectorParams(**body["vectors"]))

    def _in_collection(self, route, name, body):
        client = self.client
        match route:
            case "GET":
                schema = {field: {"data_type": "keyword", "points": 0} for field in self._indexed.get(name, ())}
                return client.get_collection(name).model_dump(mode="json") | {"payload_schema": schema}
            case "PUT index":
                self._indexed.setdefault(name, set()).add(body["field_name"])
                return DONE
            case "PUT points":
                return client.upsert(name, models.PointsList(**body).points)
            case "POST points":
                return client.retrieve(name, body["ids"], body["with_payload"], body["with_vector"])
            case "POST points/delete":
                return client.delete(name, models.FilterSelector(**body))
            case "POST points/query":
                asked = models.QueryRequest(**body)
                shown = {"with_payload": asked.with_payload, "with_vectors": asked.with_vector}
                return client.query_points(name, asked.query, query_filter=asked.filter, limit=asked.limit, **shown)
        raise NotImplementedError(route)


@contextlib.contextmanager
def running():
    mock = MockQdrant()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            status, result = mock.answer(self.command, self.path, self.headers["api-key"], body)
            # A server's error may well repeat what it was sent.
            said = "ok" if status == 200 else {"error": f"No, {self.headers['api-key']}"}
            reply = json.dumps({"result": result, "status": said}, default=lambda each: each.model_dump(mode="json"))
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(reply.encode())

        do_GET = do_PUT = do_POST = respond

    with serving(Handler) as mock.url:
        try:
            yield mock
        finally:
            mock.over.set()
