"""Keeping a server that runs all day from holding on to memory that it has freed."""

import ctypes
import sys

_MOST_HEAPS_OPTION = -8  # glibc's M_ARENA_MAX


def share_one_heap() -> None:
    """Have all threads use one heap. glibc gives each its own, and each keeps what its largest search once needed."""
    if sys.platform != "linux":
        return
    set_option = getattr(ctypes.CDLL(None), "mallopt", None)  # other C libraries may lack it
    if set_option:
        set_option(_MOST_HEAPS_OPTION, 1)
