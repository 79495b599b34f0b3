"""Compare a pen signature with a signer's specimens."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.errors import UsageError
from ...schemas.records import Comparison, PenTrace
from . import MATCHER_NAMES
from .alignment import Alignment, align, stroke_verdicts
from .classic import ClassicMatchers
from .evidence import evidence_of
from .fusion import Fusion
from .motion import Motion, Series, motion_of, with_shared_channels
from .replay import is_replay

TIMED_FILE, SHAPE_FILE, CLASSIC_FILE = "pen_timed.json", "pen_shape.json", "pen_classic.json"
# A path can be traced, and the closest ones often are. So shape alone stays short of the default policy's accept.
SHAPE_CEILING = 0.75


class PenMatcher:
    """The pen matchers of one model folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._fusions: dict[bool, Fusion] = {}

    def compare(self, questioned: PenTrace, specimens: Sequence[PenTrace], method: str | None = None) -> Comparison:
        """Judge by one of `MATCHER_NAMES`, the fusion by default.

        Timing is the better evidence, so where there is a choice, specimens without it are searched only for copies.
        With no timing on one side, the paths are compared, by the fusion whatever the method.
        """
        if method not in (None, *MATCHER_NAMES):
            raise UsageError(f"There is no pen matcher {method!r}. Choose from {', '.join(MATCHER_NAMES)}.")
        clocked = [index for index, specimen in enumerate(specimens) if specimen.time_ms is not None]
        timed = questioned.time_ms is not None and bool(clocked)
        used = clocked if timed else range(len(specimens))
        motion = motion_of(questioned, timed)
        alignments = [align(motion_of(specimens[index], timed), motion) for index in used]
        each = [self.fused(alignment, timed) for alignment in alignments]
        best = int(np.argmax(each))
        if timed and method not in (None, "fusion"):
            motion, *known = with_shared_channels([motion, *map(_specimen_same_way_up, alignments)])
            log_odds = self.classic.enroll(method, known)(motion)
        else:
            log_odds = mixed_odds(each)
        score = float(chance(log_odds))
        source = next((index for index, specimen in enumerate(specimens) if is_replay(specimen, questioned)), None)
        return Comparison(
            score=score,
            method="pen" if timed else "pen_shape",
            specimen=used[best] if source is None else source,
            copied=source is not None,
            saliency=stroke_verdicts(alignments[best], timed),
            pen_score=score,
        )

    def fused(self, alignment: Alignment, timed: bool) -> float:
        """The fusion's log odds for one pair."""
        if timed not in self._fusions:
            self._fusions[timed] = Fusion(self._weights(TIMED_FILE if timed else SHAPE_FILE))
        log_odds = float(self._fusions[timed].log_odds(evidence_of(alignment)))
        return log_odds if timed else float(np.log(SHAPE_CEILING) - np.logaddexp(np.log(1 - SHAPE_CEILING), -log_odds))

    @cached_property
    def classic(self) -> ClassicMatchers:
        return ClassicMatchers(self._weights(CLASSIC_FILE))

    def _weights(self, name: str) -> Any:
        try:
            return json.loads((self._folder / name).read_bytes())
        except FileNotFoundError:
            raise UsageError(f"The model in {self._folder} cannot compare pen files: it has no {name}.") from None


def mixed_odds(log_odds: Sequence[float]) -> float:
    """The signer may have been following any one of the specimens, so the odds are averaged, not their logarithms."""
    return float(np.logaddexp.reduce(log_odds) - np.log(len(log_odds)))


def chance(log_odds: float | Series) -> Series:
    return np.exp(-np.logaddexp(0, -log_odds))


def _specimen_same_way_up(alignment: Alignment) -> Motion:
    return alignment.specimen.motion.mirrored() if alignment.mirrored else alignment.specimen.motion
