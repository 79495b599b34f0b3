"""Bring a document's pages together again, and judge it."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from ..schemas.documents import Batch, Finding, Judgement
from ..schemas.policy import Policy
from ..schemas.records import Box, Comparison, Contribution
from ..schemas.verdicts import Match, Signer
from . import storage
from .sheets import Sheet
from .vote import vote


def merge_sheets(sheets: Sequence[Sheet]) -> Sheet:
    """One sheet for a whole document, keeping the first problem of each kind."""
    return Sheet(
        sheets[-1].document,
        last=True,
        pages=sum(sheet.pages for sheet in sheets),
        blank_pages=sum(sheet.blank_pages for sheet in sheets),
        problems={reason: words for sheet in reversed(sheets) for reason, words in sheet.problems.items()},
        findings=[finding for sheet in sheets for finding in sheet.findings],
    )


def gather_sections(section: Sheet, folder: str) -> Sheet | None:
    """Leave one section of a long document in `folder`; return the whole document if it was the last one missing.

    Each worker writes before it looks, so at least one sees them all. If two do, both write the same rows.
    """
    document = section.document
    storage.write_bytes(section_path(folder, document.batch, document.section), _saved(section), private=True)
    paths = [section_path(folder, document.batch, number) for number in range(document.sections)]
    if not {file.uri for file in storage.list_files(storage.parent(paths[0]))}.issuperset(paths):
        return None
    try:
        return merge_sheets([_restored(storage.read_bytes(path), section) for path in paths])
    except FileNotFoundError:
        return None  # another attempt at the same run has finished it and cleared the folder


def section_path(folder: str, batch: Batch, section: int) -> str:
    return storage.join(folder, batch.name, f"{section:06}.json")


def judge_document(whole: Sheet, policy: Policy, presence_only: bool = False) -> Judgement:
    document, problems = whole.document, dict(whole.problems)
    if whole.pages and whole.blank_pages == whole.pages:
        problems.setdefault("poor_image", "Every page is blank.")
    if document.duplicate_of:
        problems["duplicate"] = f"The same check was presented before, as document {document.duplicate_of}."
    matches = [finding.matches for finding in whole.findings]
    verdict = vote(document.claim, matches, policy, presence_only=presence_only, problems=problems)
    return Judgement(document, whole.pages, tuple(whole.findings), verdict, dt.datetime.now(dt.UTC))


# Sections are kept as JSON, not pickled: whoever can write to the output must not be able to run code on a worker.
def _saved(section: Sheet) -> bytes:
    findings = [
        asdict(finding) | {"thumbnail": finding.thumbnail and finding.thumbnail.hex()} for finding in section.findings
    ]
    fields = {"pages": section.pages, "blank_pages": section.blank_pages, "problems": dict(section.problems)}
    return to_json(fields | {"findings": findings}, fallback=lambda array: array.tolist())


def _restored(data: bytes, like: Sheet) -> Sheet:
    fields = from_json(data)
    signers = TypeAdapter(Signer)

    def match(saved: dict[str, Any]) -> Match:
        found = saved["comparison"]
        found["saliency"] = np.array(found["saliency"], np.float32)
        found["contributions"] = tuple(Contribution(*pair) for pair in found["contributions"])
        return Match(signers.validate_python(saved["signer"]), saved["reference_id"], Comparison(**found))

    def finding(saved: dict[str, Any]) -> Finding:
        picture = saved["thumbnail"] and bytes.fromhex(saved["thumbnail"])
        matches = tuple(map(match, saved["matches"]))
        return Finding(saved["page"], Box(*saved["box"]), saved["confidence"], matches, picture)

    return replace(like, **fields | {"findings": [finding(saved) for saved in fields["findings"]]})
