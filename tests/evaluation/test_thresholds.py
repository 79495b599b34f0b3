from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkaudit.pipeline.evaluation.figures import measure
from inkaudit.pipeline.evaluation.intervals import Scores
from inkaudit.pipeline.evaluation.plots import reliability
from inkaudit.pipeline.evaluation.thresholds import accept_threshold, reject_threshold, with_thresholds
from inkaudit.pipeline.evaluation.trials import Trial
from inkaudit.schemas.errors import InkauditError, UsageError
from inkaudit.schemas.policy import Thresholds, parse_policy

POLICY = """# agreed with audit
[thresholds]
accept = 0.8
reject = 0.1

[[bands]]
from_amount = 10_000
accept = 0.9  # large checks

[[mandates]]
signers = 2
"""


def draw(kind, writers, each, rng, clustering=0.6):
    """Scores whose logit is normal with deviation 1, about +1 if genuine and -1 if forged; part is the writer's."""
    noise = clustering * rng.normal(size=(writers, 1)) + np.sqrt(1 - clustering**2) * rng.normal(size=(writers, each))
    return 1 / (1 + np.exp(-2 * (noise + (1 if kind == "genuine" else -1))))


def simulated(kind, writers, each, seed=0, clustering=0.6, dataset=""):
    scores = draw(kind, writers, each, np.random.default_rng([seed, len(kind)]), clustering)
    return [Trial(dataset, str(writer), 1, kind, "", score) for writer, row in enumerate(scores) for score in row]


def test_intervals_cover_the_true_rate_although_errors_cluster_by_writer():
    rates = [Scores(simulated("skilled", 30, 20, seed), "skilled").error_rate(0.5) for seed in range(200)]
    assert 0.92 <= np.mean([rate.low <= 0.1587 <= rate.high for rate in rates]) < 1


def test_repeating_each_trial_adds_no_evidence():
    trials = simulated("skilled", 100, 1)
    once, repeated = (Scores(each, "skilled").error_rate(0.5) for each in (trials, trials * 20))
    assert repeated == pytest.approx(once)


def test_no_errors_is_not_reported_as_certainty():
    trials = [
        Trial("", str(n), 1, kind, "", score) for n in range(20) for kind, score in (("genuine", 1), ("skilled", 0))
    ]
    [figures] = measure(trials, Thresholds())
    assert (figures.eer.value, figures.far.value) == (0, 0)
    assert figures.far.high == pytest.approx(0.161, abs=0.001)
    assert figures.eer.high > 0.05


def test_figures_are_given_together_and_for_each_data_set():
    kinds = ("genuine", "skilled")
    trials = [t for seed, name in enumerate("ab") for kind in kinds for t in simulated(kind, 40, 10, seed, 0.6, name)]
    together, *apart = measure(trials, Thresholds())
    assert [(row.dataset, row.writers) for row in (together, *apart)] == [(None, 80), ("a", 40), ("b", 40)]
    assert together.eer.low < 0.1587 < together.eer.high


def test_calibrated_scores_lie_on_the_diagonal_whatever_the_mix():
    rng = np.random.default_rng(0)
    score, share = reliability(draw("genuine", 90_000, 1, rng).ravel(), draw("skilled", 20_000, 1, rng).ravel())
    assert share == pytest.approx(score, abs=0.03)


def test_thresholds_keep_their_promise_on_new_writers_without_needless_strictness():
    rng = np.random.default_rng(1)
    forged, genuine = draw("skilled", 50_000, 1, rng), draw("genuine", 50_000, 1, rng)
    fars = [(forged >= accept_threshold(simulated("skilled", 60, 10, seed), 0.05)).mean() for seed in range(150)]
    frrs = [(genuine < reject_threshold(simulated("genuine", 60, 10, seed), 0.05)).mean() for seed in range(150)]
    for rates in (fars, frrs):
        assert np.mean(np.array(rates) <= 0.05) >= 0.95
        assert np.median(rates) > 0.015


@pytest.mark.parametrize(("writers", "each", "cause"), [(9, 500, "9 writers"), (50, 2, "the target needs 381")])
def test_too_few_data_are_refused(writers, each, cause):
    with pytest.raises(UsageError, match=cause):
        accept_threshold(simulated("skilled", writers, each), 0.01)


def test_random_forgeries_cannot_stand_in_for_skilled_ones():
    with pytest.raises(UsageError, match="skilled forgeries of 0 writers"):
        accept_threshold(simulated("random", 500, 2), 0.05)


def test_forgeries_with_the_top_score_leave_no_threshold():
    with pytest.raises(InkauditError, match="No threshold"):
        accept_threshold([Trial("", str(n), 1, "skilled", "", 1.0) for n in range(100)], 0.05)


def test_editing_keeps_comments_and_mandates_and_raises_a_band_left_behind():
    text = with_thresholds(POLICY, 0.95, None, None)
    policy = parse_policy(text)
    assert "# agreed with audit" in text
    assert "# large checks" in text
    assert policy.mandates == parse_policy(POLICY).mandates
    assert policy.thresholds == policy.thresholds_for(None) == Thresholds(accept=0.95, reject=0.1)


def test_a_new_band_leaves_smaller_amounts_alone():
    policy = parse_policy(with_thresholds(POLICY, 0.85, None, Decimal("500.50")))
    assert [policy.thresholds_for(Decimal(amount)).accept for amount in (500, 501, 10_000)] == [0.8, 0.85, 0.9]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.sampled_from(["", POLICY, "bands = [{from_amount = '10000.00', reject = 0.5}]\nthresholds.accept = 0.7"]),
    st.floats(0.001, 1),
    st.none() | st.floats(0, 1),
    st.sampled_from([None, Decimal(0), Decimal(10_000), Decimal(20_000)]),
)
def test_any_edit_gives_a_valid_policy_at_least_as_strict_as_asked(text, accept, reject, amount):
    policy = parse_policy(with_thresholds(text, accept, reject, amount))
    assert policy.thresholds_for(amount or Decimal(0)).accept >= accept
