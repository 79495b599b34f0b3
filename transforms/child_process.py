"""A Python process that talks to its parent through two pipes, and listens on nothing.

`multiprocessing` would either fork a threaded process or run the caller's script again; this does neither.
"""

import contextlib
import fcntl
import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from typing import IO, Any

# Parallelism comes from processes, so no library may start a pool of threads in each of them.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
# Left alone, glibc hands each freed image back to the kernel, and faulting the next one in costs a tenth of a check.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "32000000", "MALLOC_TRIM_THRESHOLD_": "64000000"}
PIPE_BYTES = 2**20


class ChannelClosedError(Exception):
    """The process at the other end is gone."""


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self.reader, self.writer = reader, writer

    def send(self, message: object) -> None:
        try:
            pickle.dump(message, self.writer, protocol=5)
            self.writer.flush()
        except BrokenPipeError as error:
            raise ChannelClosedError from error

    def receive(self) -> Any:
        try:
            return pickle.load(self.reader)
        except (EOFError, pickle.UnpicklingError) as error:
            raise ChannelClosedError from error


class ChildProcess(Channel):
    """Runs `serve(channel)` in a new process, which ends on `stop()` or when this object is dropped."""

    def __init__(self, serve: Callable[[Channel], None]) -> None:
        command = [sys.executable, "-P", "-c", f"from {__name__} import _main; _main()"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | ONE_THREAD | KEEP_FREED_MEMORY
        )
        assert self.process.stdout and self.process.stdin
        super().__init__(self.process.stdout, self.process.stdin)
        if sys.platform == "linux":
            # A check's pixels then cross in one piece. The kernel may refuse, which only costs time.
            with contextlib.suppress(PermissionError):
                fcntl.fcntl(self.reader, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self.stop = weakref.finalize(self, _stop, self.process, self.reader, self.writer)
        self.send(serve)


def _stop(process: subprocess.Popen[bytes], *pipes: IO[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in pipes:
        with contextlib.suppress(BrokenPipeError):
            pipe.close()


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    channel = Channel(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # what a library prints must not enter the channel
    with contextlib.suppress(ChannelClosedError):
        channel.receive()(channel)
    os._exit(0)
