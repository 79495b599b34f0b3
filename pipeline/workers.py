"""Spread plain function calls over this machine's cores."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from itertools import chain, islice
from typing import TypeVar, cast

from ..schemas.errors import InkauditError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]


def no_progress(done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def usable_cores() -> int:
    """The cores this process may use, within its affinity and its container's quota."""
    from joblib import cpu_count

    return cpu_count()


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def map_on_cores(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` in order. One item, or one worker, stays in this process."""
    items = iter(items)
    head = list(islice(items, workers or usable_cores()))
    if len(head) < 2:
        yield from map(function, chain(head, items))
        return
    # Unlike multiprocessing, joblib neither forks a threaded process nor runs the caller's script again.
    from joblib import Parallel, delayed

    pool = Parallel(
        len(head), return_as="generator", max_nbytes=None, initializer=follow_parent, initargs=(os.getpid(),)
    )
    try:
        yield from cast(Iterator[Result], pool(delayed(function)(item) for item in chain(head, items)))
    except BrokenExecutor as error:
        raise InkauditError("A worker process crashed or was killed; run the command again.") from error


def follow_parent(parent: int) -> None:
    """End this worker when its parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
