"""Python's garbage collector, in the processes that are ours: the command and its workers."""

import atexit
import gc

_NEW_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_rarely() -> None:
    """Spare a short command the collector's passes over the objects of its imports.

    DACBench and torch make some hundred thousand objects that live until the end. By default the
    collector visits them all several times while they are imported, and again at the exit.
    """
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
