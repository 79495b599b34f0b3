"""Decode in another process, so that a file which crashes or hangs its decoder costs only itself.

    for page in isolated(read_parts, "scan.pdf", seconds=30):
        ...

The processes are kept and used again, one for each caller at a time, on whichever runner.
"""

import copyreg
import os
import resource
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

from ..schemas.errors import InkauditError, UnreadableError
from .child_process import Channel, ChannelClosedError, ChildProcess

Item = TypeVar("Item")

MEMORY_BYTES = 3 * 2**30
# A process killed from outside, or a machine that stalled, says nothing about the file.
ATTEMPTS = 2

_idle: list[ChildProcess] = []
os.register_at_fork(after_in_child=_idle.clear)


class DecoderLostError(UnreadableError):
    """The decoder crashed or ran out of time on every attempt."""


def isolated(produce: Callable[..., Iterable[Item]], *arguments: Any, seconds: float) -> Iterator[Item]:
    """Yield what `produce(*arguments)` yields, allowing `seconds` for each item.

    Its `OSError`s are raised here as they are. Any other failure is the file's, and becomes an `UnreadableError`.
    """
    delivered = failures = 0
    while True:
        try:
            for item in _attempt((produce, arguments, seconds, delivered)):
                delivered += 1
                yield item
            return
        except DecoderLostError:
            failures += 1
            if failures == ATTEMPTS:
                raise


def start_sandbox(*modules: str) -> None:
    """Let a process import these modules of this package while the caller does something else."""
    _idle.append(ChildProcess(partial(_serve, modules=modules)))


def stop_sandboxes() -> None:
    _idle.clear()


def _attempt(request: tuple[Any, tuple[Any, ...], float, int]) -> Iterator[Any]:
    try:
        child = _idle.pop()
    except IndexError:
        child = ChildProcess(_serve)
    try:
        child.send(request)
        while (reply := child.receive())[0] == "item":
            yield reply[1]
    except BaseException as error:  # also when the caller stops listening halfway
        status = child.process.wait() if isinstance(error, ChannelClosedError) else None
        child.stop()
        if status is None:
            raise
        raise _cause_of_loss(status, request[2]) from None
    _idle.append(child)
    if reply[1]:
        raise reply[1]


def _cause_of_loss(status: int, seconds: float) -> InkauditError:
    if status == -signal.SIGALRM:
        return DecoderLostError(f"Decoding did not finish within the time limit of {round(seconds, 1):g} s.")
    if status < 0:
        return DecoderLostError(f"The decoder crashed ({signal.strsignal(-status)}).")
    # Python itself gave up, as when a library is missing. No file may be blamed for that.
    return InkauditError(f"The decoding process ended with status {status}; its message is above.")


def _serve(channel: Channel, modules: Iterable[str] = ()) -> None:
    from ..schemas.records import Page  # the parent need not wait for NumPy
    from .page_transfer import reduce_page

    copyreg.pickle(Page, reduce_page)
    for module in modules:
        import_module(module, __package__)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold customers' documents
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and not 0 <= soft <= MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))
    # Left to its default action, the alarm ends the process even in the middle of native code.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    while True:
        produce, arguments, seconds, delivered = channel.receive()
        failure = None
        try:
            for item in islice(_timed(produce, arguments, seconds), delivered, None):
                channel.send(("item", item))
        except (ChannelClosedError, ImportError):
            raise
        except (OSError, InkauditError) as error:
            failure = error
        except MemoryError:
            failure = UnreadableError(f"Decoding needed more than {MEMORY_BYTES >> 30} GB of memory.")
        except Exception as error:
            failure = UnreadableError(f"The decoder failed ({type(error).__name__}: {error}).")
        channel.send(("end", failure))


def _timed(produce: Callable[..., Iterable[Item]], arguments: tuple[Any, ...], seconds: float) -> Iterator[Item]:
    """Run the clock while an item is being made, but not while it waits for the parent."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        for item in produce(*arguments):
            signal.setitimer(signal.ITIMER_REAL, 0)
            yield item
            signal.setitimer(signal.ITIMER_REAL, seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
