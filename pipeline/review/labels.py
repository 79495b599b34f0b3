"""Turn clerks' decisions into labelled signatures, for `calibrate`, `evaluate` and `train`.

Paying says that a signature is genuine, and returning it as irregular that it is forged, only where the question put
to the clerk was whether it matches. So duplicates, copies, missing signatures and escalations give no label.
"""

import datetime as dt
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...schemas.errors import InkauditError, UnreadableError, UsageError
from ...schemas.records import Ink, PenTrace
from ...schemas.specimens import name_key
from ...transforms import storage
from ...transforms.denoise import denoise
from ...transforms.locate import locate_signatures
from ...transforms.read.user_csv import csv_bytes
from ..audit_folder import AuditFolder, Case, Row, unit_of
from ..query import connect, fetch
from ..report.dossier import open_store
from ..report.original import attached_traces, box_of, original_part
from ..report.pictures import ink_png
from ..workers import Progress, no_progress
from .scoring import ink_in_crop, models_for

SAME_PLACE = 0.03  # of the page

DECIDED = """
SELECT reviews.*, documents.filename FROM (
    FROM reviews QUALIFY row_number() OVER (PARTITION BY document_id ORDER BY revision DESC) = 1
) AS reviews JOIN stored.documents USING (document_id, run_id)
WHERE (action = 'pay' OR reviews.return_code = 'L') AND documents.business_date BETWEEN ? AND ?
AND (reason IN ('matched', 'inconclusive', 'mismatch') OR (reason = 'unsigned' AND crop_reference_id IS NOT NULL))
ORDER BY filename, position
"""


class Sample(NamedTuple):
    name: str
    writer: str
    label: str
    ink: Ink


@dataclass
class LabelledExport:
    """`left_out` counts the decided documents that gave no label, by cause."""

    csv: str
    labels: Counter[str] = field(default_factory=Counter)
    specimens: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


def export_labels(
    folder: AuditFolder,
    output: str,
    start: dt.date | None = None,
    end: dt.date | None = None,
    passwords: Sequence[str] = (),
    progress: Progress = no_progress,
) -> LabelledExport:
    """Write `labels.csv` and the signatures that it names, with each one's specimen as a genuine sample."""
    if storage.list_files(output):
        raise UsageError(f"{output} is not empty. Name a new folder.")
    with connect(folder) as connection:
        reviews = fetch(connection, DECIDED, start or dt.date.min, end or dt.date.max)
    export, rows = LabelledExport(storage.join(output, "labels.csv")), {}
    for done, review in enumerate(reviews, 1):
        try:
            specimen, signature = _samples(folder, review, passwords)
        except UnreadableError as error:
            export.left_out[str(error)] += 1
            continue
        export.labels[signature.label] += 1
        export.specimens += specimen.name not in rows
        rows |= {each.name: _saved(each, output) for each in (specimen, signature) if each.name not in rows}
        progress(done, len(reviews))
    if not rows:
        raise InkauditError(" ".join(["No decision gives a labelled signature yet.", *list(export.left_out)[:3]]))
    storage.write_bytes(export.csv, csv_bytes(("path", "writer", "label"), rows.values()), private=True)
    return export


def _samples(folder: AuditFolder, review: Row, passwords: Sequence[str]) -> tuple[Sample, Sample]:
    case = folder.case(unit_of(review["filename"]), review["document_id"])
    if reference_id := review["crop_reference_id"]:
        ink = _ink_of_crop(folder, case, review, passwords)
    else:
        row = _signature_in_question(case)
        reference_id, ink = row["reference_id"], _ink_found_again(folder, case, row, passwords)
    store = open_store(folder, case.run)
    specimen, on_file = (store.specimen(reference_id), store.ink(reference_id)) if store else (None, None)
    if specimen is None or on_file is None:
        raise UnreadableError("The specimen was erased.")
    writer = hashlib.sha256(f"{specimen.account} {name_key(specimen.signer)}".encode()).hexdigest()[:16]
    label = "genuine" if review["action"] == "pay" else "forged"
    return (
        Sample(f"specimen-{reference_id}", writer, "genuine", on_file),
        Sample(review["document_id"], writer, label, ink),
    )


def _signature_in_question(case: Case) -> Row:
    """One decision cannot say which of several doubtful signatures it is about."""
    doubtful = [party for party in case.parties if party["status"] != "matched"] or case.parties
    rows = [row for row in case.signatures if row["signature_id"] in {party["signature_id"] for party in doubtful}]
    if len(rows) != 1 or len(doubtful) != 1:
        raise UnreadableError("More than one signature was in question.")
    return rows[0]


def _ink_found_again(folder: AuditFolder, case: Case, row: Row, passwords: Sequence[str]) -> Ink:
    """A thumbnail is too small to learn from, so the ink is lifted from the original once more, as the run did."""
    number = attached_traces(case).get(row["signature_id"]) or row["page"]
    part, models = original_part(folder, case.document, number, passwords), models_for(case.run, None)
    found = denoise(locate_signatures(part, case.document["kind"] or "contract", models), models)
    for signature in found:
        if np.allclose(signature.box, box_of(row), atol=SAME_PLACE):
            return signature.ink
    raise UnreadableError("The signature was not found at its place again.")


def _ink_of_crop(folder: AuditFolder, case: Case, review: Row, passwords: Sequence[str]) -> Ink:
    return ink_in_crop(
        folder, case, review["crop_page"], box_of(review, "crop_"), models_for(case.run, None), passwords
    )


def _saved(sample: Sample, output: str) -> tuple[str, str, str]:
    trace = sample.ink.trace
    path = f"{sample.writer}/{sample.name}.{'json' if trace else 'png'}"
    data = json.dumps(list(_pad_strokes(trace))).encode() if trace else ink_png(sample.ink)
    storage.write_bytes(storage.join(output, path), data, private=True)
    return path, sample.writer, sample.label


def _pad_strokes(trace: PenTrace) -> Iterator[dict[str, list[dict[str, float]]]]:
    """A trace in the JSON of signature_pad."""
    channels = {"x": trace.x, "y": trace.y, "time": trace.time_ms, "pressure": trace.pressure}
    for stroke in np.unique(trace.stroke):
        points = np.flatnonzero(trace.stroke == stroke)
        yield {"points": [{key: float(of[n]) for key, of in channels.items() if of is not None} for n in points]}
