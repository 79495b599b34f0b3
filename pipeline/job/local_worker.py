"""One process of the local runner. This module loads quickly, so that a worker can start before anything else."""

import gc
import logging
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from ...transforms.child_process import Channel, ChildProcess
from ...transforms.sandbox import start_sandbox
from ..workers import follow_parent

# Beam and Arrow import these wherever they are installed, at seconds and hundreds of megabytes for each process.
UNUSED = ("pandas", "torch", "bson", "absl", "apache_beam.io.gcp", "apache_beam.ml.inference.model_manager")

_started: list[ChildProcess] = []
_driver: Channel


def start_worker_early() -> None:
    """A worker takes seconds to load Beam, which the driver can spend on its own start and on planning."""
    if not _started:
        _started.append(ChildProcess(serve))


def take_worker() -> ChildProcess:
    try:
        return _started.pop()
    except IndexError:
        return ChildProcess(serve)


def drop_unused_worker() -> None:
    _started.clear()


class _Hider:
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> None:
        if fullname in UNUSED:
            raise ModuleNotFoundError(f"{fullname} is not used in this process", name=fullname)


@contextmanager
def hiding_unused_modules() -> Generator[None]:
    """For processes that are wholly ours. A caller of the Python interface may want these modules."""
    sys.meta_path.insert(0, hider := _Hider())
    try:
        yield
    finally:
        sys.meta_path.remove(hider)


@hiding_unused_modules()
def serve(driver: Channel) -> None:
    global _driver
    _driver = driver
    follow_parent(os.getppid())
    logging.getLogger("apache_beam").setLevel(logging.CRITICAL)  # the driver reports a failure, once
    gc.disable()
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner

    start_sandbox(".checks", ".read.parts")
    from .graph import judge_units
    from .spec import explain_failure

    gc.freeze()  # what was imported lives for good, so no collection need look at it again
    gc.enable()
    try:
        job, beam_options = driver.receive()
        options = PipelineOptions(beam_options, direct_running_mode="in_memory", direct_num_workers=1)
        pipeline = beam.Pipeline(FnApiRunner(), options)
        units: Any = pipeline | beam.Impulse()
        judge_units(units | beam.FlatMap(_take_units), job)
        pipeline.run().wait_until_finish()
    except Exception as error:
        driver.send(explain_failure(error))
    else:
        driver.send("done")


def _take_units(_: bytes) -> Iterator[Any]:
    while True:
        _driver.send("next")
        if (unit := _driver.receive()) is None:
            return
        yield unit
