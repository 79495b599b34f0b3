"""Compare a scanned signature with one signer's specimens."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..schemas.records import Comparison, Contribution, Floats, Grey
from .blocks import BlockMatch, BlockNetwork, match_blocks
from .canvas import CELL, GRID, placement
from .copies import is_copy
from .features import FEATURE_NAMES, differences
from .forest import Forest
from .fusion import Calibration, chance, pair_measures
from .svm import Svm
from .template import Template
from .texture import HandMetric

NETWORK_FILE, HAND_FILE, CALIBRATION_FILE = "verifier.onnx", "hand.npz", "calibration.json"
CLASSIFIERS = {"forest": Forest, "svm": Svm}
TOP_CONTRIBUTIONS = 3
SALIENCY_STEP = 4  # ink pixels to one value of the saliency map
SALIENCY_SPAN = 0.35  # the range of votes from full agreement to full disagreement
COPY_SUSPECT = 0.6  # a whole copy's blocks match far better than this, so below it the alignment is spared


class Pair(NamedTuple):
    measures: dict[str, float]
    match: BlockMatch
    feature_score: float
    contributions: Floats


def measure_pair(questioned: Template, reference: Template, classifier: Forest | Svm, hand: HandMetric) -> Pair:
    match = match_blocks(questioned.blocks, reference.blocks)
    score, contributions = classifier.explain(differences(questioned.features, reference.features))
    measures = pair_measures(questioned, reference, match, score) | hand.measures(questioned.texture, reference.texture)
    return Pair(measures, match, score, contributions)


class Verifier:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.calibration = Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
        self.hand = HandMetric.load(folder / HAND_FILE)
        self.classifier = functools.cache(lambda name: CLASSIFIERS[name].load(folder / f"{name}.npz"))

    @functools.cached_property
    def _network(self) -> BlockNetwork:
        return BlockNetwork(self._folder / NETWORK_FILE)

    def embed(self, canvases: Grey) -> Floats:
        return self._network.embed(canvases)

    def compare(
        self, questioned: Template, specimens: Sequence[Template], classifier: str = "forest", explain: bool = True
    ) -> Comparison:
        pairs = [measure_pair(questioned, specimen, self.classifier(classifier), self.hand) for specimen in specimens]
        log_odds = [self.calibration.fused[classifier].log_odds(pair.measures) for pair in pairs]
        index = int(np.argmax(log_odds))
        best, agreeing = pairs[index], self.calibration.agreeing_vote
        inked = questioned.blocks.weights[0] > 1e-6
        suspects = (each for each, pair in zip(specimens, pairs, strict=True) if pair.match.likeness > COPY_SUSPECT)
        return Comparison(
            score=chance(self.calibration.across_specimens(log_odds)),
            method="scan",
            specimen=index,
            copied=explain and any(_is_copy_of(questioned, each) for each in suspects),
            saliency=_saliency(questioned, best.match.votes - agreeing) if explain else np.zeros((1, 1), np.float32),
            cnn_score=chance(self.calibration.cnn.log_odds(best.measures)),
            feature_score=best.feature_score,
            blocks=int(inked.sum()),
            blocks_agreeing=int((best.match.votes[inked] >= agreeing).sum()),
            contributions=_strongest(best.contributions),
        )


def _is_copy_of(questioned: Template, specimen: Template) -> bool:
    return is_copy(questioned.ink.strokes, specimen.ink.strokes, (questioned.pose, specimen.pose))


def _strongest(contributions: Floats) -> tuple[Contribution, ...]:
    order = np.argsort(-np.abs(contributions))[:TOP_CONTRIBUTIONS]
    return tuple(Contribution(FEATURE_NAMES[index], float(contributions[index])) for index in order)


def _saliency(questioned: Template, margins: Floats) -> Floats:
    """Carry the blocks' votes from the canvas back onto the ink. A block that only just agrees gets 0.5."""
    disagreement = np.clip(0.5 - margins / SALIENCY_SPAN, 0, 1).reshape(GRID)
    height, width = (max(1, side // SALIENCY_STEP) for side in questioned.ink.strokes.shape)
    step = np.array(questioned.ink.strokes.shape[::-1]) / (width, height)
    to_canvas = placement(questioned.pose)
    linear, shift = to_canvas[:, :2], to_canvas[:, 2]
    to_cells = np.column_stack([linear * step, linear @ (step - 1) / 2 + shift - (CELL - 1) / 2]) / CELL
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    spread = cv2.warpAffine(disagreement, to_cells, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(spread, np.float32)
