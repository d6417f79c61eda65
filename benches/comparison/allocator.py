"""jemalloc for the peers, since our outputs come from a pool and a fair peer keeps its pages too."""

from ctypes.util import find_library

SETTINGS = "dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0,thp:always"


def jemalloc() -> dict[str, str] | None:
    """The variables that make a Linux process use it, if it is installed."""
    library = find_library("jemalloc")
    return {"LD_PRELOAD": library, "MALLOC_CONF": SETTINGS} if library and ".so" in library else None
