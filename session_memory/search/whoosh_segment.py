"""One segment of the word index, below Whoosh's usual interface, which reads and merges a posting at a time.

This module, and no other, knows how Whoosh lays a segment out. Whoosh's version is pinned for that.
"""

import contextlib
import io
import pickle
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3PostingsWriter, W3TermInfo
from whoosh.filedb.filetables import OrderedHashReader, OrderedHashWriter
from whoosh.filedb.structfile import BufferFile
from whoosh.reading import TermNotFound

Keys = NDArray[np.int64]
Documents = NDArray[np.intp]
Counts = NDArray[np.float32]

DELETED = 0  # in place of a deleted document's key

# Postings are read a block at a time, so large blocks are read faster.
POSTINGS_A_BLOCK = 4096

_BLOCK_LENGTH = struct.Struct(">i")
_STORED_KEY = np.dtype(">i8")
_STORED_COUNT = np.dtype(">u4")


def keys(reader: Any) -> Keys:
    """Return the key of each document of a segment, also of those that Whoosh hides."""
    name = W3Codec.column_filename(reader.segment(), "key")
    stored = np.frombuffer(_read(reader, name), _STORED_KEY)
    found = np.full(reader.doc_count_all(), DELETED, np.int64)
    found[: len(stored)] = stored  # Whoosh leaves out the zeros at the end
    return found


def posting_blocks(reader: Any, term: bytes) -> Iterator[tuple[Documents, Counts]]:
    """Yield a term's postings in one segment, a block at a time, which is over twenty times faster than one by one."""
    terms = reader._terms  # noqa: SLF001
    try:
        start, (length,) = terms.term_info("terms", term).extent()  # Whoosh reads the length back as a tuple
    except TermNotFound:
        return
    yield from _blocks(terms._postfile.get(start, length))  # noqa: SLF001


def copy_without_deleted(reader: Any, storage: Any) -> Any | None:
    """Write and return a copy of a segment in which its deleted documents are blank, or None if all would be.

    A blank document has no terms and the key `DELETED`. It keeps its place so that no other changes its number, and
    most postings can be copied as bytes. The result is the same whatever the blank documents held.
    """
    segment = reader.segment()
    kept_keys = keys(reader)
    kept_keys[list(segment.deleted_docs())] = DELETED
    is_blank = kept_keys == DELETED
    if is_blank.all():
        return None

    copy = segment.codec().new_segment(storage, segment.index_name())
    copy.set_doc_count(len(kept_keys))
    with storage.create_file(W3Codec.column_filename(copy, "key")) as file:
        file.write(kept_keys.astype(_STORED_KEY).tobytes())
    with storage.create_file(W3Codec.column_filename(copy, "_stored")) as file:
        file.write(_read(reader, W3Codec.column_filename(segment, "_stored")))  # we store no field, but a merge asks
    _copy_terms(reader, storage, copy, is_blank)
    copy.create_compound_file(storage)
    return copy


def _copy_terms(reader: Any, storage: Any, copy: Any, is_blank: NDArray[np.bool_]) -> None:
    """Write a segment's two files of words: the table of its terms, and the postings to which that points."""
    old_table = OrderedHashReader(BufferFile(_read(reader, reader.segment().make_filename(W3Codec.TERMS_EXT))))
    with (
        contextlib.closing(OrderedHashWriter(copy.create_file(storage, W3Codec.TERMS_EXT))) as table,
        copy.create_file(storage, W3Codec.POSTS_EXT) as postings,
    ):
        table.extras["fieldmap"] = old_table.extras["fieldmap"]
        copier = _PostingsCopier(reader, postings, is_blank)
        for term, old_entry in old_table.items():
            entry = copier.copy(W3TermInfo.from_bytes(old_entry))
            if entry:
                table.add(term, entry.to_bytes())


class _PostingsCopier(W3PostingsWriter):  # type: ignore[misc]
    """Writes a segment's postings to a new file, but for those of blank documents."""

    def __init__(self, reader: Any, file: Any, is_blank: NDArray[np.bool_]) -> None:
        super().__init__(file, POSTINGS_A_BLOCK)
        self._source = BufferFile(_read(reader, reader.segment().make_filename(W3Codec.POSTS_EXT)))
        self._source_format = reader.schema["terms"].format
        self._is_blank = is_blank
        self._blanks_before = [0, *np.cumsum(is_blank).tolist()]

    def copy(self, entry: Any) -> Any | None:
        """Copy one term's postings, and return its new entry for the table, or None if it has none left."""
        start, (length,) = entry.extent()
        # Most terms are rare, and their first and last document show that no blank one holds them.
        if self._blanks_before[entry.max_id() + 1] > self._blanks_before[entry.min_id()]:
            blocks = list(_blocks(self._source.get(start, length)))
            documents = np.concatenate([documents for documents, _ in blocks])
            counts = np.concatenate([counts for _, counts in blocks])
            kept = ~self._is_blank[documents]
            if not kept.any():
                return None
            if not kept.all():
                # All blocks are written anew, since a short one would tell that a blank document held the term.
                return self._write(documents[kept], counts[kept])
        entry.set_extent(self._postfile.tell(), length)
        self._postfile.write(self._source.get(start, length))
        return entry

    def _write(self, documents: Documents, counts: Counts) -> Any:
        """Do what `add_posting` would for each posting, a block at a time."""
        self.start_postings(self._source_format, W3TermInfo())
        for start in range(0, len(documents), POSTINGS_A_BLOCK):
            if start:
                self._write_block()
            block = slice(start, start + POSTINGS_A_BLOCK)
            self._ids = documents[block].tolist()
            self._weights = counts[block].tolist()
            self._maxweight = max(self._weights)
            self._values = [counts[block].astype(_STORED_COUNT).tobytes()]
        return self.finish_postings()


def _blocks(postings: bytes) -> Iterator[tuple[Documents, Counts]]:
    """Read one term's postings. Each block has its length, which is negative for the last, and then two pickles."""
    stream = io.BytesIO(postings)
    if stream.read(len(WHOOSH3_HEADER_MAGIC)) != WHOOSH3_HEADER_MAGIC:
        raise ValueError("the postings do not start where the table says")
    length = 0
    while length >= 0:
        (length,) = _BLOCK_LENGTH.unpack(stream.read(_BLOCK_LENGTH.size))
        block = io.BytesIO(stream.read(abs(length)))
        count, _, _, is_compressed, _, _ = pickle.load(block)
        data = block.read()
        # Each document is stored as the step from the one before.
        steps, _, counts = pickle.loads(zlib.decompress(data) if is_compressed else data)
        yield np.fromiter(steps, np.intp, count).cumsum(), np.frombuffer(counts, _STORED_COUNT).astype(np.float32)


def _read(reader: Any, name: str) -> bytes:
    """Return one of the files that are packed in a segment."""
    storage = reader.storage()
    return bytes(storage.open_file(name).get(0, storage.file_length(name)))
