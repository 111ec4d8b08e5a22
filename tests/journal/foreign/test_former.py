"""Text that is now read differently keeps the ids that the first release gave it.

The ids here were printed by that release. Never change them.
"""

import base64

import pytest

from session_memory.journal.reader import read_entries
from tests.journal.foreign.logs import DAY, MODIFIED

LOG = "memory/log.md"
IMAGE = base64.b64encode(bytes(range(256)) * 12).decode()


@pytest.mark.parametrize(
    ("name", "text", "released"),
    [
        (DAY, "## Bleach diluted 1:20\nRinse.", [["1zecmhjfwn11"]]),
        (
            DAY,
            "## 14:00 Review of the 2025-02-09 blackout\nA fuse.\n## 16:30 Stock\nNine.",
            [["tvvd1emjfx8v"], ["yrxvkvr4vhgk"]],
        ),
        (DAY, "## 08:10 Delivery\nSpelt.\n##\xa009:15 Mixer\nWobbles.", [["bp1gn94nndx2"], ["vhhm2jbe5nxv"]]),
        (
            DAY,
            f"## 09:00 Roof\nLoose.\n\n![gap](data:image/png;base64,{IMAGE})\n\nFriday.",
            [["hm97029yfw9f", "fjs0x1awrhkd", "qpbxxdbhqzpz", "b3cf4h1x9yjp", "zd1b47vxsb6b"]],
        ),
        (LOG, "* [2025-03-09 08:05] Round totals\n* Rationale: no copper", [["r4bwd4632bnv", "234gn8c6a2d2"]]),
        (LOG, "## 2025-03-09 Round totals\n## Rationale\nNo copper.", [["vt63s932x8e8", "6h10xsjzd7nb"]]),
        (LOG, "# Queue\n> Decided: 2025-02-11\n## Decision\nAdopt.", [["cv38y4nkcxy0"], ["fa9s6t38xx1v"]]),
        (
            LOG,
            "## ADR-1\n> Decided: 2025-02-11\n### Status\nOpen\n## ADR-2\n### Status\nOpen",
            [["mvaanva2wr7p"], ["z55djc6srvvy"], ["1ape3b6pww6t"]],
        ),
    ],
    ids=["ratio", "mention", "space", "image", "decision", "heading", "record", "repeat"],
)
def test_each_entry_is_known_by_the_released_ids_of_its_text_and_no_others(name, text, released):
    all_released = {id for ids in released for id in ids}
    entries = read_entries(name, text, MODIFIED)
    known = [all_released.intersection((entry.event.id, *entry.former_ids)) for entry in entries]
    assert known == [set(ids) for ids in released]


def test_title_of_a_record_changes_no_id():
    entries = read_entries(LOG, "# 7. Queue\nDate: 2025-02-11\n## Decision\nAdopt.", MODIFIED)
    assert [(entry.event.id, entry.former_ids) for entry in entries] == [("t5w0nvhq6jmm", ()), ("x810k6d6667x", ())]


def test_note_that_was_split_is_known_in_both_parts():
    entries = read_entries(DAY, "## 09:00 Roof\nFelt.\n##\xa0Door\nOiled.", MODIFIED)
    assert [entry.former_ids for entry in entries] == [("cajmx8cg52m5",)] * 2
