"""One process of the local runner."""

import gc
import logging
import os
import sys
from collections.abc import Iterator

from ...schemas.documents import Unit
from ...transforms.child_process import Channel
from ...transforms.sandbox import start_sandbox
from ..workers import follow_parent

# Beam and Arrow import these wherever they are installed, at seconds and hundreds of megabytes for each worker.
UNUSED = ("pandas", "torch", "apache_beam.io.gcp", "apache_beam.ml.inference.model_manager", "pymongo")

_driver: Channel


def serve(driver: Channel) -> None:
    global _driver
    _driver = driver
    follow_parent(os.getppid())
    start_sandbox()
    sys.modules.update(dict.fromkeys(UNUSED))  # pyright: ignore[reportCallIssue, reportArgumentType]
    logging.getLogger("apache_beam").setLevel(logging.CRITICAL)  # the driver reports a failure, once
    gc.disable()
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    from .graph import judge_units
    from .spec import explain_failure

    gc.freeze()  # what was imported lives for good, so no collection need look at it again
    gc.enable()
    try:
        job, beam_options = driver.receive()
        options = PipelineOptions(beam_options, direct_running_mode="in_memory", direct_num_workers=1)
        pipeline = beam.Pipeline(FnApiRunner(), options)
        judge_units(pipeline | beam.Impulse() | beam.FlatMap(_take_units), job)
        pipeline.run().wait_until_finish()
    except Exception as error:
        driver.send(explain_failure(error))
    else:
        driver.send("done")


def _take_units(_: bytes) -> Iterator[Unit]:
    while True:
        _driver.send("next")
        if (unit := _driver.receive()) is None:
            return
        yield unit
