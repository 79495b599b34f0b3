"""Run the graph on Dask, or on any other Beam runner."""

import argparse
import contextlib
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from ...schemas.documents import Unit
from ...schemas.errors import UsageError
from .graph import judge_units
from .spec import Job, explain_failure

DASK = "apache_beam.runners.dask.dask_runner.DaskRunner"


def split_beam_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Tell inputs from Beam's options and their values. Beam itself would pass over a mistyped `--references`."""
    if find_spec("distributed"):
        import apache_beam.runners.dask.dask_runner  # noqa: F401  (it declares the Dask options)
    parser: Any = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, conflict_handler="resolve"
    )
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    try:
        _, inputs = parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise UsageError(f"Beam refuses an option: {error}") from None
    for unknown in (argument for argument in inputs if argument.startswith("-")):
        raise UsageError(f"No such option: {unknown.partition('=')[0]}. Neither inkaudit nor Beam knows it.")
    options = list(arguments)
    for given in inputs:
        options.remove(given)
    return inputs, options


class ClusterRunner:
    # Dask holds a unit's pages all at once between two stages.
    largest_unit = 250

    def __init__(self, name: str, workers: int, beam_options: Sequence[str] = ()) -> None:
        self.name, self.workers, self.beam_options = name, workers, list(beam_options)
        self._is_dask = name.lower() in ("dask", "daskrunner")
        if self._is_dask and not find_spec("distributed"):
            raise UsageError('The Dask runner needs the extra: pip install ".[dask]"')
        try:
            self._pipeline(self.beam_options)
        except (ValueError, ImportError) as error:
            raise UsageError(f"Beam cannot use the runner {name}: {error}") from None

    def build(self, job: Job, units: Sequence[Unit], more_options: Sequence[str] = ()) -> beam.Pipeline:
        pipeline = self._pipeline([*more_options, *self.beam_options])
        planned: Any = pipeline | beam.Create(units, reshuffle=False)
        judge_units(planned | beam.Reshuffle(), job)
        return pipeline

    def execute(self, job: Job, units: Sequence[Unit]) -> None:
        with contextlib.ExitStack() as stack:
            try:
                result: Any = self.build(job, units, self._dask_options(stack) if self._is_dask else ()).run()
                if self._is_dask:
                    stack.callback(result.client.close)
                result.wait_until_finish()
            except Exception as error:
                raise explain_failure(error) from error

    def close(self) -> None:
        """Nothing is held between two executions."""

    def _pipeline(self, options: Sequence[str]) -> beam.Pipeline:
        return beam.Pipeline(DASK if self._is_dask else self.name, PipelineOptions(list(options)))

    def _dask_options(self, stack: contextlib.ExitStack) -> list[str]:
        """One unit to a task, and a cluster on loopback if none is named."""
        given = {option.partition("=")[0] for option in self.beam_options}
        options = [] if "--dask_npartitions" in given else ["--dask_partition_size=1"]
        if not given & {"--dask_client_address", "--dask_scheduler_file"}:
            from distributed import LocalCluster

            cluster: Any = LocalCluster(
                n_workers=self.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
            )
            options.append(f"--dask_client_address={stack.enter_context(cluster).scheduler_address}")
        return options
