"""One signature as evidence: the specimen, the questioned ink, where they differ, and why it scored as it did."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from ...models.features import FEATURE_WORDS
from ...schemas.policy import Thresholds
from ...schemas.records import Comparison, Contribution, Ink
from ...transforms.thumbnail import thumbnail
from . import words
from .pictures import frame, ink_png

__all__ = ["Exhibit", "exhibit_of", "exhibit_of_row", "ink_png"]

MODEL_SCORES = {"cnn_score": "Network alone", "feature_score": "Features alone", "pen_score": "Pen matcher"}


class Argument(NamedTuple):
    """A feature's contribution in plain words. `weight` runs from -1 (against the signer) to 1, the largest."""

    feature: str
    says: str
    weight: float
    value: float


@dataclass(frozen=True, slots=True)
class Exhibit:
    """The pictures are PNG files. `verdict` is a reason, as in the tables, or any short phrase."""

    title: str
    specimen: bytes | None
    questioned: bytes | None
    saliency: bytes | None
    score: float | None
    verdict: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    contributions: Sequence[Contribution] = ()
    overlay: bytes | None = None
    thresholds: Thresholds | None = None
    method: str | None = None

    @property
    def arguments(self) -> list[Argument]:
        ranked = sorted((each for each in self.contributions if each.value), key=lambda each: -abs(each.value))
        return [_argument(each, abs(ranked[0].value)) for each in ranked]


def exhibit_of(
    title: str,
    specimen: Ink | None,
    questioned: Ink,
    comparison: Comparison | None,
    verdict: str = "",
    thresholds: Thresholds | None = None,
) -> Exhibit:
    """The exhibit for a comparison that was just made."""
    row = asdict(comparison) if comparison else {}
    row |= {
        "thumbnail": thumbnail(questioned, comparison),
        "contributions": [each._asdict() for each in row.get("contributions", ())],
    }
    exhibit = exhibit_of_row(title, specimen, row, thresholds)
    return replace(exhibit, verdict=verdict or exhibit.verdict)


def exhibit_of_row(title: str, specimen: Ink | None, row: Mapping[str, Any], thresholds: Thresholds | None) -> Exhibit:
    """The exhibit for a row of `signatures`, with its `thumbnail`."""
    pictures, score = frame(specimen, row.get("thumbnail")), row.get("score")
    verdict = thresholds.reason_for(score) if thresholds and score is not None else ""
    return Exhibit(
        title=title,
        specimen=pictures.specimen,
        questioned=pictures.questioned,
        saliency=None if score is None else pictures.saliency,
        overlay=pictures.overlay,
        score=score,
        verdict="copied" if row.get("copied") else verdict,
        facts=_facts(row),
        contributions=[Contribution(**each) for each in row.get("contributions") or ()],
        thresholds=thresholds,
        method=row.get("method"),
    )


def _facts(row: Mapping[str, Any]) -> dict[str, str]:
    facts = {"Compared as": words.METHODS[row["method"]]} if row.get("method") else {}
    if row.get("blocks"):
        facts["Blocks agreeing"] = f"{row['blocks_agreeing']} of {row['blocks']}"
    return facts | {label: words.score(row[name]) for name, label in MODEL_SCORES.items() if row.get(name) is not None}


def _argument(contribution: Contribution, largest: float) -> Argument:
    feature = FEATURE_WORDS.get(contribution.feature, contribution.feature.replace("_", " "))
    says = "speaks for the signer" if contribution.value > 0 else "speaks against the signer"
    return Argument(feature[:1].upper() + feature[1:], says, contribution.value / largest, contribution.value)
