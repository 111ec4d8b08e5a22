import csv
import sys

import pytest

from session_memory import InputError
from session_memory.importers.source import Source
from tests.importers.samples import SERVICE, lines, said

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def turns(start, stop):
    return lines(*(said("user", f"Turn {number}") for number in range(start, stop))).encode()


def cut_short(readable, lost):
    """Return a Zstandard frame that is cut in its second block, so that only the first can be unpacked."""
    compressor = zstd.ZstdCompressor()
    first = compressor.compress(readable, compressor.FLUSH_BLOCK)
    second = compressor.compress(lost, compressor.FLUSH_FRAME)
    return first + second[:-5]


def test_every_frame_of_a_compressed_file_is_imported(take):
    report = take("t.jsonl.zst", zstd.compress(turns(0, 3)) + zstd.compress(turns(3, 5)))
    assert (report.added, report.failures) == (5, [])


@pytest.mark.parametrize(
    "data", [b"", zstd.compress(turns(0, 3))[:-5], turns(0, 3)], ids=["empty", "cut in its only block", "not Zstandard"]
)
def test_a_compressed_file_with_nothing_to_unpack_is_refused(take, data):
    with pytest.raises(InputError, match="is not a whole Zstandard file"):
        take("t.jsonl.zst", data)


@pytest.mark.parametrize(
    ("data", "kept"),
    [
        pytest.param(cut_short(turns(0, 3), turns(3, 5)), 3, id="small"),
        pytest.param(cut_short(turns(0, 300), turns(300, 305)), 300, id="large"),
        pytest.param(cut_short(turns(0, 3).rstrip(), turns(3, 5)), 3, id="before a newline"),
        pytest.param(zstd.compress(turns(0, 3)) + zstd.compress(turns(3, 5))[:-5], 3, id="in its second frame"),
    ],
)
def test_a_compressed_file_that_is_cut_short_keeps_what_came_before_and_fails(take, data, kept):
    report = take("t.jsonl.zst", data)
    assert report.added == kept
    [failure] = report.failures
    assert failure.endswith("t.jsonl.zst is not a whole Zstandard file.")


def test_a_compressed_json_export_that_is_cut_short_keeps_what_came_before_and_fails(take):
    text = SERVICE.encode()
    report = take("service.json.zst", cut_short(text[:-5], text[-5:]))
    assert report.added == 1
    [failure] = report.failures
    assert "cut off" in failure


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_however_the_file_was_saved(tmp_path, line_end):
    path = tmp_path / "notes.csv"
    path.write_bytes('\ufeffdate,text\n2026-01-05,"Two\nlines"\n'.replace("\n", line_end).encode())
    assert list(csv.reader(Source(path).lines())) == [["date", "text"], ["2026-01-05", "Two\nlines"]]
