"""The job's graph, the same on every runner.

It is one line of stages, without tagged outputs, side inputs or second sinks, which Beam's Dask runner would drop.
Nothing after the units is shuffled, so pixels stay in the process that read them.
"""

from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection

from ...models.bundle import load_models
from ...schemas.documents import Unit
from ...schemas.errors import InkauditError
from ...transforms import beam as stages
from .spec import Job


def judge_units(units: PCollection, job: Job) -> Any:
    sheets = (
        units
        | beam.Map(_require_planned_models, job.model, job.model_hash)
        | stages.ReadPages(job.policy, job.reading)
        | stages.LocateSignatures(job.model)
        | stages.Denoise(job.model)
    )
    if job.references:
        sheets = (
            sheets
            | stages.SliceBlocks()
            | stages.EmbedBlocks(job.model)
            | stages.MeasureFeatures()
            | stages.MatchSignatures(job.references, job.model, job.policy.methods)
        )
    return (
        sheets
        | stages.PictureSignatures(thumbnails=job.evidence is not None)
        | stages.GatherDocuments(job.sections)
        | stages.Vote(job.policy, presence_only=job.references is None)
        | stages.WriteTables(job.output, job.evidence)
    )


def _require_planned_models(unit: Unit, model: str | None, model_hash: str) -> Unit:
    models = load_models(model)
    if models.digest != model_hash:
        raise InkauditError("A worker has other models than the run was planned with. Install one version everywhere.")
    # Loaded here, a broken model fails the job. Loaded by a stage, it would be blamed on every document.
    _ = models.locator, models.verifier
    return unit
