"""Giving a catalog's rows their vectors: the new ones first, and the backlog a little at a time.

No model embeds an entry while a lock is held. Before a call takes the lock, it runs a local model itself, or waits for
an `Errand` that asks the endpoint, for as long as it can afford to.
"""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import cue_text
from session_memory.catalog.table import Rows
from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.results import Progress
from session_memory.search import remote_model
from session_memory.search.built_in import BuiltInVectors
from session_memory.search.errand import Errand
from session_memory.search.external.protocol import Collection, VectorStoreError
from session_memory.search.model import Model, ModelSource
from session_memory.search.passages import Text, baseline, embed
from session_memory.search.periods import named_period
from session_memory.search.remote_model import RemoteModel
from session_memory.search.vectors import Vectors, VectorSource
from session_memory.system.endpoint import EndpointError

if TYPE_CHECKING:
    from session_memory.search.external.parts import External
    from session_memory.search.external.uploader import Uploader

_NEW_CHARS = 20_000  # how much new text is embedded for a call, before the rest is left to the background
_CHARS_PER_RUN = 50  # running the model at all costs about as much as this much text
# The background takes small steps, so that closing never waits long.
_BACKGROUND_ROWS = 64
_BACKGROUND_SECONDS = 0.25
_PROGRESS_ROWS = 256  # embedded between two reports of progress
_MOST_THREADS = 8  # so that `index` does not take over a large machine
_REFUSED_IDS_NAMED = 5  # enough to see what they have in common

_log = logging.getLogger(__name__)


class Embedder:
    """Keeps the vectors in step with the catalog, which `refresh` brings up to date.

    `has_background` says that some thread calls `embed_some`. With an `external` store, only what that lacks is
    embedded, and nothing while it is down.

    Hold the catalog's lock for `vectors`, `worth_saving`, `backlog` and `close`. Hold no lock for the rest.

    Attributes:
        built_in: The vectors that are kept in the cache folder, once anything has needed vectors.
    """

    def __init__(
        self,
        folder: Path,
        catalog: Catalog,
        lock: threading.RLock,
        models: ModelSource,
        refresh: Callable[[], None],
        *,
        has_background: bool,
        external: "External | None",
    ) -> None:
        self._external = external
        self._uploader: Uploader | None = None
        self._has_background = has_background
        self._folder = folder
        self._catalog = catalog
        self._lock = lock
        self._models = models
        self._refresh = refresh
        self._vectors: Vectors | None = None
        self.built_in: BuiltInVectors | None = None
        self._is_closed = False
        self._new_rows: Rows = np.zeros(0, np.intp)  # those that go before the backlog, newest first
        self._taken: set[int] = set()  # the new rows that some call is embedding just now
        self._being_recorded: set[int] = set()  # those of them that the very call which wrote them has taken
        self._given_back = threading.Condition(lock)
        # One errand for each, so that a new row never waits behind the backlog.
        self._new_errand: Errand | None = None
        self._backlog_errand: Errand | None = None

    def vectors(self) -> Vectors | None:
        """Return the vectors, or None without a model. New rows are sent to an endpoint, but not waited for."""
        model = self._models.get()
        if not model or self._is_closed:
            return None
        if isinstance(model, RemoteModel):
            self._start_on_new_rows(model)
            if self._vectors is None:
                self._models.problem = f"{remote_model.SUBJECT} has not answered yet."
        elif vectors := self._open(model):
            self._follow(vectors)
        return self._vectors

    def worth_saving(self, least: int) -> BuiltInVectors | None:
        """Return the built-in vectors if `least` rows are unsaved, and no fewer than the backlog still has."""
        if not self._vectors or not self.built_in or self.built_in.unsaved < least:
            return None
        return self.built_in if self.built_in.unsaved >= len(self._vectors.missing()) else None

    def backlog(self) -> int:
        """Count the rows that search by meaning does not cover yet, but for those that are a moment away."""
        if not self._vectors:
            return 0
        missing = self._vectors.missing()
        if not len(missing) or isinstance(self._vectors.model, RemoteModel):
            return len(missing)
        return len(np.setdiff1d(missing, [*self._short_new_rows(), *self._taken]))

    def embed_new(self, seconds: float, own: str | None) -> None:
        """Embed the new rows, and the entry with the id `own`. An endpoint is given `seconds` for that."""
        self._check_store()
        if self._models.remote():
            self._wait_for_new(seconds, time.monotonic())
        else:
            self._embed_here(own)

    def prepare_query(self, text: str) -> None:
        """Get the vectors of a query and of the new rows. An endpoint is asked for both at once."""
        began = time.monotonic()
        # Ranking looks for the meaning of a query without the words that name a period.
        period = named_period(text, times.now())
        subject = period.rest if period and period.rest else text
        model = self._models.remote()
        if not model:
            self._models.get()
            self._models.begin(subject, query=True)
            self._check_store()
            self._embed_here(None)
            return
        self._check_store()
        with self._lock:
            self._start_on_new_rows(model)
        try:
            model.fetch_query(subject)
        except EndpointError as error:
            self._models.pause(error)
            return
        self._wait_for_new(remote_model.QUERY_SECONDS, began)

    def embed_some(self) -> bool:
        """Embed a little of the backlog, newest first, and say whether to go on at once."""
        if self._external and self._external.link.is_paused:
            return False
        if self._uploader and self._uploader.has_questions():
            self._check_store()
            return not (self._external and self._external.link.problem)
        with self._lock:
            vectors = self._vectors
            if vectors is None or not len(vectors.missing()) or not self._models.get():
                return False
        if isinstance(vectors.model, RemoteModel):
            return self._send_some(vectors, vectors.model)
        with self._lock:
            rows = self._next_of_backlog(vectors, list(self._taken))
        with contextlib.suppress(VectorStoreError):
            self._embed_in_turn(vectors, rows)
        return len(rows) > 0

    def embed_all(self, progress: Progress) -> None:
        """Embed the whole backlog, with a local model on all cores.

        Raises `EndpointError` or `VectorStoreError` if an endpoint or the store gives out on the way.
        """
        model = self._models.get()
        if not model:
            return
        try:
            vectors = self._open(model)
        except EndpointError as error:
            self._models.pause(error)
            return
        if not vectors or not self._check_whole_store(vectors):
            return
        with self._lock:
            self._follow(vectors)
            rows = self._catalog.in_order(np.append(vectors.missing(), vectors.refused()))[::-1]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            for start in range(0, len(rows), _PROGRESS_ROWS):
                some = rows[start : start + _PROGRESS_ROWS]
                self._embed(vectors, some, pool.map)
                progress("Meaning", start + len(some), len(rows))
        self._warn_of_refused(vectors)
        with self._lock:
            if self._external and self.built_in:
                self.built_in.drop_uncaptured()

    def close(self) -> None:
        """Let go of the vectors. An errand ends with the texts that it is sending, and stores nothing more."""
        self._is_closed = True
        if self.built_in:
            self.built_in.cache.close()
        self.built_in = None
        self._uploader = None
        self._vectors = None

    def _check_store(self) -> None:
        """Find out whether an external store is up and what it holds, before anything is embedded for it."""
        if not self._external:
            return
        self._models.get()
        with self._lock:
            self.vectors()
            uploader = self._uploader
        if uploader:
            with contextlib.suppress(VectorStoreError):  # the link keeps the reason, for the reply's warnings
                uploader.check()
            with self._lock:
                self.vectors()  # which takes in the rows that it has lost

    def _check_whole_store(self, vectors: Vectors) -> bool:
        """Ask an external store about every row, and say whether embedding can begin."""
        with self._lock:
            self._follow(vectors)
        try:
            if self._uploader:
                self._uploader.check_all()
        except VectorStoreError:  # as above
            return False
        return True

    def _embed_here(self, own: str | None) -> None:
        """Run a local model on the new rows that no other call is at, and in any case on the entry `own`."""
        self._models.get()  # loading it takes long, and needs no lock
        with self._lock:
            vectors = self.vectors()
            if not vectors:
                return
            own_rows = self._own_rows(vectors, own) if own else []
            new_rows = self._short_new_rows() if self._has_background else self._new_rows
            # A record that has not returned yet is not waited for, since nobody can miss it.
            needed = {*own_rows, *new_rows.tolist()} - self._being_recorded
            taken = needed - self._taken
            self._taken |= taken
            self._being_recorded.update(own_rows)
        try:
            if taken:
                self._embed(vectors, np.array(sorted(taken)))
        except VectorStoreError as error:
            _log.debug("New entries stay in the backlog. %s", error)
        finally:
            with self._lock:
                self._taken -= taken
                self._being_recorded -= taken
                self._given_back.notify_all()
        with self._lock:
            self._given_back.wait_for(lambda: self._taken.isdisjoint(needed))

    def _wait_for_new(self, seconds: float, began: float) -> None:
        """Have the endpoint embed the new rows, and wait for that until `seconds` after `began`."""
        # Twice, because an errand that is under way may have left before the newest rows came.
        for _ in range(2):
            with self._lock:
                self.vectors()
                errand = self._new_errand
            # One that has taken this long already is not waited for again.
            if errand is None or not errand.wait_until(min(began, errand.began) + seconds):
                return

    def _open(self, model: Model) -> Vectors | None:
        """Return the vectors, or None after closing. The first time, this runs the model."""
        if self._vectors is None:
            typical = baseline(model)
            with self._lock:
                if self._vectors is None and not self._is_closed:
                    self._vectors = Vectors(self._catalog, model, typical, self._source(model, len(typical)))
                    self._follow(self._vectors)
        return self._vectors

    def _source(self, model: Model, dimensions: int) -> VectorSource:
        external = self._external
        self.built_in = BuiltInVectors(
            self._folder, self._catalog, model, dimensions, self._models.sideline, only_captured=external is not None
        )
        if not external:
            return self.built_in
        # Only those who have set a store pay for loading these.
        from session_memory.search.external.uploader import Uploader  # noqa: PLC0415
        from session_memory.search.external.vectors import ExternalVectors  # noqa: PLC0415

        source = ExternalVectors(external, self._catalog, Collection(model.key, dimensions), self.built_in)
        self._uploader = Uploader(external, source, self._catalog, self._lock)
        return source

    def _follow(self, vectors: Vectors) -> None:
        """Take in the catalog's new rows, and keep the newest few that lack a vector in `_new_rows`."""
        rows = vectors.follow()
        if not len(rows) and not len(self._new_rows):
            return
        rows = np.append(rows, vectors.lacking(self._new_rows))
        newest = self._catalog.in_order(rows)[::-1]
        cost = self._catalog["size"][newest] + _CHARS_PER_RUN
        cost_before = np.cumsum(cost) - cost
        self._new_rows = newest[cost_before < _NEW_CHARS]

    def _send_new_rows(self, model: RemoteModel) -> None:
        is_first = self._vectors is None
        vectors = self._open(model)
        if is_first:  # the call that is waiting could not, since a collection needs the size of the model's vectors
            self._check_store()
        with self._lock:
            if not vectors:
                return
            self._follow(vectors)
            rows = self._new_rows
        if len(rows):
            self._embed(vectors, rows)

    def _own_rows(self, vectors: Vectors, id: str) -> list[int]:
        """Return an entry's row if it is missing, once no other call is embedding it."""
        rows = self._catalog.rows_of([id])
        self._given_back.wait_for(lambda: self._taken.isdisjoint(rows))
        missing = vectors.missing()
        return [row for row in rows if row in missing]

    def _short_new_rows(self) -> Rows:
        """A call must not wait for someone else's very long text, which the background can take."""
        return self._new_rows.compress(self._catalog["size"][self._new_rows] <= _NEW_CHARS)

    def _next_of_backlog(self, vectors: Vectors, without: Rows | list[int]) -> Rows:
        missing = np.setdiff1d(vectors.missing(), without, assume_unique=True)
        if len(missing) > _BACKGROUND_ROWS:
            order = np.argpartition(-self._catalog["time"][missing], _BACKGROUND_ROWS)
            missing = missing[order[:_BACKGROUND_ROWS]]
        return missing

    def _start_on_new_rows(self, model: RemoteModel) -> None:
        if self._vectors:
            self._follow(self._vectors)
        has_work = self._vectors is None or len(self._new_rows) > 0
        is_busy = self._new_errand is not None and self._new_errand.is_running
        if has_work and not is_busy and not self._is_closed:
            self._new_errand = self._errand(partial(self._send_new_rows, model))

    def _send_some(self, vectors: Vectors, model: RemoteModel) -> bool:
        """Keep an errand at work on the backlog, wait for it a little, and say whether to go on at once."""
        with self._lock:
            self._start_on_new_rows(model)
            errand = self._backlog_errand
            if errand is None or not errand.is_running:
                rows = self._next_of_backlog(vectors, self._new_rows)
                if not len(rows):
                    return False
                errand = self._errand(partial(self._embed_in_turn, vectors, rows))
                self._backlog_errand = errand
        errand.wait_until(time.monotonic() + _BACKGROUND_SECONDS)
        return not errand.has_failed

    def _errand(self, work: Callable[[], None]) -> Errand:
        def run() -> None:
            try:
                work()
            except EndpointError as error:
                self._models.pause(error)
            except (SessionMemoryError, OSError) as error:  # the next call reports it
                _log.debug("The journal or the store failed, so new vectors were dropped: %s", error)

        return Errand("embedding", run)

    def _embed_in_turn(self, vectors: Vectors, rows: Rows) -> None:
        """Embed rows of the backlog, unless another process is at it. All would pick the same rows."""
        with contextlib.ExitStack() as turn:
            has_turn = True
            try:
                turn.enter_context(filelock.FileLock(self._folder / "backlog.lock", timeout=_BACKGROUND_SECONDS))
            except filelock.Timeout:
                has_turn = False
            except OSError as error:
                _log.debug("The backlog is embedded with no regard for other processes: %s", error)
            with self._lock:
                lacking = rows[:0] if self._is_closed else vectors.source.load(rows)
            if has_turn:
                self._embed(vectors, lacking)

    def _embed(self, vectors: Vectors, rows: Rows, run_each: Callable[..., Iterable[list[bytes]]] = map) -> None:
        uploader = self._uploader
        if uploader:
            rows = uploader.lacking(rows)
        if not isinstance(vectors.model, RemoteModel):
            texts = self._texts(vectors, rows)
            singles = [[text] for text in texts.values()]
            blobs = chain.from_iterable(run_each(partial(embed, vectors.model), singles))
            self._store(vectors, rows, dict(zip(texts, blobs, strict=True)))
            return
        # Each batch is stored as it comes, so that a failure loses little.
        for start in range(0, len(rows), remote_model.BATCH):
            with self._lock:
                # The user may have stopped sharing captured text since these rows were picked.
                batch = vectors.permitted(rows[start : start + remote_model.BATCH])
                batch = batch[:0] if self._is_closed else vectors.source.load(batch)
            texts = self._texts(vectors, batch)
            if not texts:
                continue
            embedded = dict(zip(texts, embed(vectors.model, list(texts.values())), strict=True))
            self._store(vectors, batch, embedded)

    def _texts(self, vectors: Vectors, rows: Rows) -> dict[int, Text]:
        """Return the rows' texts by their keys."""
        with self._lock:
            if self._is_closed:  # these rows may be out of date
                return {}
            rows = rows[self._catalog["alive"][rows]]
            events = {int(self._catalog["meaning"][row]): self._catalog.event(row) for row in rows}
        return {key: Text(event.content, cue_text(event.cues)) for key, event in events.items()}

    def _store(self, vectors: Vectors, rows: Rows, embedded: dict[int, bytes]) -> None:
        with self._lock:
            if not self._is_closed and self._catalog.follower.is_behind():
                self._refresh()  # a text may have been purged meanwhile, and must leave no vector behind
            if self._is_closed:
                return
            rows = rows[self._catalog["alive"][rows]]
            keys = self._catalog["meaning"][rows].tolist()
            accepted = {key: embedded[key] for key in keys if embedded[key]}
            vectors.source.keep(rows, accepted)
            vectors.refuse([row for row, key in zip(rows.tolist(), keys, strict=True) if key not in accepted])
            uploader = self._uploader
        if uploader:
            uploader.send(rows, accepted)

    def _warn_of_refused(self, vectors: Vectors) -> None:
        with self._lock:
            ids = [self._catalog.ids[row] for row in vectors.refused().tolist()]
        if ids:
            named = ", ".join(ids[:_REFUSED_IDS_NAMED])
            _log.warning("The model refused %d of the entries, which only words will find: %s.", len(ids), named)
