"""The Flex Template's launcher: plan a run, and write its graph for Dataflow to execute.

A launcher has to exit before the job starts. So when the job has ended, `inkaudit run` with the same arguments
closes the run: it writes `files` and `runs`, and gives the exit status.
"""

import argparse
import datetime
import sys
from collections.abc import Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from inkaudit.pipeline.job.cluster_runner import ClusterRunner
from inkaudit.pipeline.job.driver import run
from inkaudit.pipeline.job.spec import Job
from inkaudit.schemas.documents import Unit
from inkaudit.schemas.errors import InkauditError

# Dataflow starts a process for each core; more threads in each would only hold more pages in memory.
WORKER_OPTIONS = ("--sdk_location=container", "--number_of_worker_harness_threads=1")


class _HandedOver(Exception):
    """The graph is written, and the driver must not wait for it."""


class _TemplateWriter(ClusterRunner):
    def execute(self, job: Job, units: Sequence[Unit]) -> None:
        raise _HandedOver(self.build(job, units).run())


def parser() -> argparse.ArgumentParser:
    """The parameters of metadata.json that are not Beam's. All but `input` are `run`'s own."""
    parameters = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parameters.add_argument("--input", dest="inputs", action="append", default=[])
    parameters.add_argument("--output", required=True)
    parameters.add_argument("--date", type=datetime.date.fromisoformat)
    for name in ("manifest", "references", "policy"):
        parameters.add_argument(f"--{name}")
    parameters.add_argument("--evidence", default=True)
    return parameters


def launch(arguments: Sequence[str]) -> object:
    """Write the template, and return Beam's result."""
    own, given = parser().parse_known_args(arguments)
    options = [*WORKER_OPTIONS, *given]
    try:
        run(**vars(own), runner=_TemplateWriter("DataflowRunner", 1, options))
    except _HandedOver as handed:
        return handed.args[0]
    # Nothing was left to judge, yet Dataflow counts a launch without a graph as failed.
    pipeline = beam.Pipeline("DataflowRunner", PipelineOptions(options))
    _ = pipeline | "NothingNew" >> beam.Create([None])
    return pipeline.run()


if __name__ == "__main__":
    try:
        launch(sys.argv[1:])
    except InkauditError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
