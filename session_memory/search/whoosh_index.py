"""The word index's files, which Whoosh reads and writes. Each document is one text's terms, under that text's key."""

import contextlib
import logging
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from whoosh import columns, fields
from whoosh.codec.whoosh3 import W3Codec
from whoosh.filedb.filestore import FileStorage
from whoosh.reading import SegmentReader

from session_memory.domain import terms
from session_memory.search import whoosh_segment
from session_memory.search.whoosh_segment import DELETED, POSTINGS_A_BLOCK, Counts, Documents, Keys

# Terms that were made by other rules are of no use, so each version of the rules has an index of its own.
_NAME = f"terms{terms.VERSION}"
# A commit runs beside a server's calls, so it sorts on disk what needs more memory than this.
_WRITER_MEGABYTES = 32
# Merging a segment with more documents than this would take too long.
_LARGEST_MERGED_SEGMENT = 4_000

_log = logging.getLogger(__name__)


class UnreadableIndexError(Exception):
    """The index is missing, was replaced or is damaged. The reason is logged, and a damaged index is deleted."""


class IndexReader:
    """The index as it was when it was opened. Opening and reading raise `UnreadableIndexError`, which closes it.

    Attributes:
        keys: Each document's key, by the document's number.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reader: Any = None
        self._segments: list[tuple[Any, int]] = []  # each with the number of its first document
        self._files = _index_files(folder)
        if not any(name.endswith(".toc") for name in self._files):
            _log.debug("There is no word index in %s yet.", folder)
            raise UnreadableIndexError
        storage = _storage(folder)
        with self._whoosh_errors():
            self._reader = storage.open_index(_NAME).reader()
            if self._reader.doc_count_all():
                self._segments = list(self._reader.leaf_readers())
        self.keys = self._read_keys()

    def postings(self, term: str) -> tuple[Documents, Counts]:
        """Return the documents that hold a term, deleted ones included, and how often each holds it."""
        encoded = term.encode(errors="replace")
        all_documents = [np.zeros(0, np.intp)]
        all_counts = [np.zeros(0, np.float32)]
        for segment, first in self._segments:
            with self._whoosh_errors():
                blocks = list(whoosh_segment.posting_blocks(segment, encoded))
            for documents, counts in blocks:
                if documents.shape != counts.shape:
                    self._give_up("a term's documents and counts do not pair up")
                all_documents.append(documents + first)
                all_counts.append(counts)
        found = np.concatenate(all_documents)
        self._check_documents(found, len(self.keys))
        return found, np.concatenate(all_counts)

    def close(self) -> None:
        """Close the index's files. Calling it again does nothing."""
        if self._reader is None:
            return
        try:
            self._reader.close()
        except Exception:  # noqa: BLE001 - Whoosh may raise anything for files that it has failed to read
            _log.debug("The word index in %s did not close cleanly.", self._folder, exc_info=True)
        self._reader = None

    def _read_keys(self) -> Keys:
        all_keys = [np.zeros(0, np.int64)]
        for segment, _ in self._segments:
            with self._whoosh_errors():
                keys = whoosh_segment.keys(segment)
                deleted = np.array(list(segment.segment().deleted_docs()), np.intp)
            self._check_documents(deleted, len(keys))
            keys[deleted] = DELETED
            all_keys.append(keys)
        return np.concatenate(all_keys)

    def _check_documents(self, documents: Documents, total: int) -> None:
        # Whoosh has no checksums, so a damaged file may also give wrong numbers without an error.
        if len(documents) and (documents.min() < 0 or documents.max() >= total):
            self._give_up("it names a document that it does not hold")

    @contextlib.contextmanager
    def _whoosh_errors(self) -> Iterator[None]:
        """Guard calls of Whoosh and nothing else, or a bug of ours would pass for damage."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - Whoosh raises nearly anything for a damaged file
            self._give_up(f"{type(error).__name__}: {error}")

    def _give_up(self, cause: str) -> NoReturn:
        self.close()
        # Every commit deletes the table of contents before it, and a segment's name is never used twice. So while
        # all the files that we began with are there, no other process is the cause.
        if self._files <= _index_files(self._folder):
            _log.warning("The word index in %s is damaged and will be rebuilt (%.200s).", self._folder, cause)
            shutil.rmtree(self._folder, ignore_errors=True)
        else:
            _log.debug("The word index in %s was replaced or removed while it was read (%.200s).", self._folder, cause)
        raise UnreadableIndexError


def create(folder: Path) -> None:
    """Make an empty index in place of whatever the folder holds."""
    shutil.rmtree(folder, ignore_errors=True)
    key_field = fields.COLUMN(columns.NumericColumn("q"))  # "q" is a signed 64-bit number
    schema = fields.Schema(key=key_field, terms=fields.KEYWORD())
    _storage(folder).create().create_index(schema, _NAME)


def update(folder: Path, *, delete: Iterable[int], add: Iterable[tuple[int, str]]) -> None:
    """Delete documents by their numbers and add texts under their keys, in one commit."""
    index = _storage(folder).open_index(_NAME)
    codec = W3Codec(blocklimit=POSTINGS_A_BLOCK)
    codec.length_stats = False  # the index keeps no lengths, and Whoosh would look for their file at every posting
    with index.writer(codec=codec, limitmb=_WRITER_MEGABYTES) as writer:
        writer.mergetype = _merge_smaller
        for document in delete:
            writer.delete_document(document)
        for key, text in add:
            writer.add_document(key=key, terms=" ".join(terms.indexed_terms(text)))


def erase(folder: Path, documents: Iterable[int]) -> None:
    """Leave no byte in the folder of these documents, or of any that `update` has deleted, which only hides them."""
    try:
        index = _storage(folder).open_index(_NAME)
        with index.writer() as writer:
            writer.mergetype = _blank_deleted
            for document in documents:
                writer.delete_document(document)
        with contextlib.closing(index.reader()) as reader:
            leaves = reader.leaf_readers() if reader.doc_count_all() else []
            in_use = {leaf.segment().make_filename(".seg") for leaf, _ in leaves}
        in_use.add(f"_{_NAME}_{index.latest_generation()}.toc")
    except Exception as error:  # noqa: BLE001 - be it damage or a full disk, the words must not stay
        # Only the error's kind is logged, since its message may quote a term.
        _log.warning(
            "The word index in %s could not be cleaned and will be rebuilt (%s).", folder, type(error).__name__
        )
        remove(folder)
        return
    # The rest is from other versions, or from a commit that was cut short. Whoosh also ignores a file that will not go.
    for path in folder.glob("*"):
        if path.is_dir():
            remove(path)
        elif path.name not in in_use:
            path.unlink(missing_ok=True)


def remove(folder: Path) -> None:
    """Delete a folder with all that is in it, if it is there. Raises `OSError` if something stays."""
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(folder)


def _storage(folder: Path) -> Any:
    return FileStorage(str(folder), supports_mmap=False)  # a mapped file that shrinks kills the process


def _index_files(folder: Path) -> set[str]:
    """Return the names of the index's tables of contents and segments; none if the folder is missing."""
    prefixes = (f"_{_NAME}_", f"{_NAME}_")
    return {name for name in _storage(folder).list() if name.startswith(prefixes) and name.endswith((".toc", ".seg"))}


def _merge_smaller(writer: Any, segments: list[Any]) -> list[Any]:
    """Fold into the new segment those that are no larger, which keeps segments few, and return the others."""
    size = max(writer.docnum, 1)
    kept = []
    for segment in sorted(segments, key=lambda segment: segment.doc_count()):
        if segment.doc_count() <= min(size, _LARGEST_MERGED_SEGMENT):
            with contextlib.closing(SegmentReader(writer.storage, writer.schema, segment)) as reader:
                writer.add_reader(reader)
            size += segment.doc_count()
        else:
            kept.append(segment)
    return kept


def _blank_deleted(writer: Any, segments: list[Any]) -> list[Any]:
    """Return the segments, with a copy that holds nothing of them in place of each one that has deleted documents."""
    kept = []
    for segment in segments:
        if not segment.has_deletions():
            kept.append(segment)
            continue
        with contextlib.closing(SegmentReader(writer.storage, writer.schema, segment)) as reader:
            copy = whoosh_segment.copy_without_deleted(reader, writer.storage)
        if copy:
            kept.append(copy)
    return kept
