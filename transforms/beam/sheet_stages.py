"""The PTransforms from files to findings. `model` is a model folder; None means the shipped models."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
from apache_beam.ml.inference.base import ModelHandler, RunInference
from apache_beam.pvalue import PCollection

from ...models.bundle import Models, load_models
from ...schemas.documents import Unit
from ...schemas.manifest import ManifestEntry
from ...schemas.policy import Policy
from ...schemas.records import Methods
from ...schemas.sources import Source
from .. import sheets, storage
from ..identify import Reading, identify
from ..match import References
from ..pages import read_pages
from ..sheets import Sheet, guard, guard_batch
from ..units import plan_units

BATCH = {"min_batch_size": 16, "max_batch_size": 16}


@dataclass(eq=False)
class Stage(beam.PTransform):
    """A PTransform whose settings are the fields of a dataclass."""

    def __post_init__(self) -> None:
        super().__init__()


@dataclass(eq=False)
class PlanUnits(Stage):
    """Paths or `ManifestEntry`s to `Unit`s. Unlike `run`, it keeps no ledger, so it finds no duplicates."""

    run_id: str
    business_date: dt.date
    reading: Reading = field(default_factory=Reading)

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.FlatMap(_units_of_file, self.run_id, self.business_date, self.reading)


@dataclass(eq=False)
class ReadPages(Stage):
    """`Unit`s to `Sheet`s, one for each page, decoded in a sandbox."""

    policy: Policy = field(default_factory=Policy)
    reading: Reading = field(default_factory=Reading)

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.FlatMap(read_pages, self.policy, self.reading)


@dataclass(eq=False)
class LocateSignatures(Stage):
    """Fills `Sheet.located`."""

    model: str | None = None

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.Map(_with_models, sheets.locate_sheet, self.model)


@dataclass(eq=False)
class Denoise(Stage):
    """Fills `Sheet.signatures` with clean ink."""

    model: str | None = None

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.Map(_with_models, sheets.denoise_sheet, self.model)


class SliceBlocks(beam.PTransform):
    """Fills `Sheet.canvases`, where the document names an account."""

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.Map(guard, sheets.slice_sheet)


@dataclass(eq=False)
class EmbedBlocks(Stage):
    """Fills `Sheet.descriptors`, by running the network on batches through `RunInference`."""

    model: str | None = None

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | RunInference(BlockNetwork(self.model))


class MeasureFeatures(beam.PTransform):
    """Fills `Sheet.templates`: the descriptors together with the explainable features."""

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.Map(guard, sheets.measure_sheet)


@dataclass(eq=False)
class MatchSignatures(Stage):
    """Fills `Sheet.matches`, against the signers of the document's accounts."""

    references: References
    model: str | None = None
    methods: Methods = field(default_factory=Methods)

    def expand(self, input_or_inputs: PCollection) -> Any:
        batches = input_or_inputs | beam.BatchElements(**BATCH)  # pyright: ignore[reportArgumentType]
        return batches | beam.FlatMap(_match, self.references, self.model, self.methods)


@dataclass(eq=False)
class PictureSignatures(Stage):
    """Fills `Sheet.findings`, each with its saliency thumbnail unless `thumbnails` is off."""

    thumbnails: bool = True

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.Map(guard, sheets.picture_sheet, self.thumbnails)


class BlockNetwork(ModelHandler[Sheet, Sheet, Models]):
    def __init__(self, model: str | None) -> None:
        super().__init__(**BATCH)  # pyright: ignore[reportArgumentType]
        self.model = model

    def load_model(self) -> Models:
        return load_models(self.model)

    def run_inference(
        self, batch: Sequence[Sheet], model: Models, inference_args: dict[str, Any] | None = None
    ) -> list[Sheet]:
        return guard_batch(batch, sheets.embed_sheets, model)

    def get_num_bytes(self, batch: Sequence[Sheet]) -> int:
        """Beam's own way is to pickle the batch."""
        return sum(stack.nbytes for sheet in batch for stack in sheet.canvases)


def _units_of_file(file: str | ManifestEntry, run_id: str, day: dt.date, reading: Reading) -> Iterator[Unit]:
    path, entry = (file.path, file) if isinstance(file, ManifestEntry) else (file, None)
    for found in identify(Source(uri=storage.absolute(path), entry=entry), reading):
        yield from plan_units([found], run_id, lambda _: day, prefix=f"{run_id}-{found.file_id}", sections=False)


def _with_models(sheet: Sheet, stage: Callable[[Sheet, Models], Sheet], model: str | None) -> Sheet:
    return guard(sheet, stage, load_models(model))


# Beam checks annotations when it builds the graph, and cannot check a Protocol such as `References`.
def _match(batch: list[Sheet], references: Any, model: str | None, methods: Methods) -> list[Sheet]:
    return guard_batch(batch, sheets.match_sheets, references, load_models(model), methods)
