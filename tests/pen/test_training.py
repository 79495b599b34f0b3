import json

import numpy as np
import pytest

from inkaudit.models.metrics import equal_error_rate
from inkaudit.models.pen import MATCHER_NAMES, PenMatcher
from inkaudit.models.pen.matcher import CLASSIC_FILE, TIMED_FILE
from inkaudit.models.pen.training import fit_fusion
from inkaudit.models.pen.training.corpus import PenWriter
from inkaudit.models.pen.training.fit_classic import fit_classic
from inkaudit.models.pen.training.trials import FORGED, GENUINE, draw_trials
from inkaudit.models.synthetic.writers import Writer


@pytest.fixture(scope="module")
def writers():
    rng = np.random.default_rng(5)
    hands = map(Writer, range(20, 24))
    return [PenWriter("made up", [h.sign(rng) for _ in range(7)], [h.forge(rng) for _ in range(3)]) for h in hands]


def test_fitted_weights_serve_a_writer_they_never_saw(writers, signed, tmp_path, monkeypatch):
    monkeypatch.setattr(fit_fusion, "FOLDS", 2)
    trials = draw_trials(writers, timed=True, rounds=16)
    weights, unseen = fit_fusion.fit_fusion(trials)
    assert equal_error_rate(unseen[trials.label == GENUINE], unseen[trials.label == FORGED]) < 0.25
    (tmp_path / TIMED_FILE).write_text(json.dumps(weights))
    (tmp_path / CLASSIC_FILE).write_text(json.dumps(fit_classic(writers)))
    matcher = PenMatcher(tmp_path)
    for method in MATCHER_NAMES:
        genuine, forged = (matcher.compare(t, [signed.specimen], method).score for t in (signed.genuine, signed.forged))
        assert genuine > forged, method
