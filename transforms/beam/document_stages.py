"""The PTransforms from findings to tables.

They collect what one `Unit` gave, in memory, so no shuffle may stand between them and `ReadPages`. If one does,
they fail the job and write no incomplete batch.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection

from ...schemas.documents import Judgement
from ...schemas.errors import InkauditError
from ...schemas.policy import Policy
from ..gather import gather_sections, judge_document, merge_sheets
from ..sheets import Sheet
from ..write import write_batch
from .sheet_stages import Stage


@dataclass(eq=False)
class GatherDocuments(Stage):
    """A `Sheet` for each page to one for each document. The sections of a long one meet in the folder `sections`."""

    sections: str | None = None

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.ParDo(_Gather(self.sections))


@dataclass(eq=False)
class Vote(Stage):
    """Whole documents to `Judgement`s."""

    policy: Policy = field(default_factory=Policy)
    presence_only: bool = False

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.Map(judge_document, self.policy, self.presence_only)


@dataclass(eq=False)
class WriteTables(Stage):
    """Writes `Judgement`s under `output`, and their thumbnails under `evidence` if given. Yields each `Batch`."""

    output: str
    evidence: str | None = None

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | beam.ParDo(_Write(self.output, self.evidence))


class _Collecting(beam.DoFn):
    def start_bundle(self) -> None:
        self.waiting: defaultdict[Any, list[Any]] = defaultdict(list)

    def finish_bundle(self) -> None:
        if self.waiting:
            raise InkauditError("The pages of a unit were split among bundles. Is there a shuffle after ReadPages?")


class _Gather(_Collecting):
    def __init__(self, sections: str | None) -> None:
        self.sections = sections

    def process(self, sheet: Sheet) -> Iterator[Sheet]:  # pyright: ignore[reportIncompatibleMethodOverride]
        document = sheet.document
        key = (document.batch.name, document.document_id, document.section)
        self.waiting[key].append(sheet)
        if not sheet.last:
            return
        whole = merge_sheets(self.waiting.pop(key))
        if document.sections > 1:
            assert self.sections, "a document planned in sections needs a folder for them"
            whole = gather_sections(whole, self.sections)
        if whole:
            yield whole


class _Write(_Collecting):
    def __init__(self, output: str, evidence: str | None) -> None:
        self.output, self.evidence = output, evidence

    def process(self, judgement: Judgement) -> Iterator[Any]:  # pyright: ignore[reportIncompatibleMethodOverride]
        batch = judgement.document.batch
        self.waiting[batch.name].append(judgement)
        if len(self.waiting[batch.name]) == batch.documents:
            write_batch(batch, self.waiting.pop(batch.name), self.output, self.evidence)
            yield batch
