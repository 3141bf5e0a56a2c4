import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from gaitbench.results.summary import summary
from gaitbench.scoring import figures
from gaitbench.scoring.cells import score_cell
from gaitbench.scoring.intervals import Shares, paired_difference, rate_interval
from gaitbench.scoring.verification import equal_errors
from support.runs import cell_of_hits, made_up_run, noisy_cell

LABELS = ("all", "", "", True)


def shares(hits, probes):
    return Shares(probes / probes.sum(), hits / probes.sum(), 1 / probes.sum())


def abilities(rng, rate, correlation, size):
    return rng.beta(rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1), size)


@pytest.mark.parametrize("subjects", [5, 15, 124])
@pytest.mark.parametrize("rate", [0.5, 0.75, 0.9])
@pytest.mark.parametrize("correlation", [0.01, 0.2, 0.6])
def test_interval_covers_a_known_rate(subjects, rate, correlation):
    rng = np.random.default_rng(0)
    probes = rng.integers(4, 11, subjects)
    hits = rng.binomial(probes, abilities(rng, rate, correlation, (3000, subjects)))
    _, low, high = np.array([rate_interval(shares(row, probes)) for row in hits]).T
    covered = np.mean((low <= 100 * rate) & (high >= 100 * rate))
    assert 0.93 <= covered <= (0.98 if subjects == 124 else 1)


@pytest.mark.parametrize("subjects", [5, 15, 124])
def test_paired_test_keeps_its_false_alarm_rate_and_finds_a_real_gain(subjects):
    rng, probes = np.random.default_rng(0), np.full(subjects, 10)

    def alarms(*rates):
        a, b = (rng.binomial(10, abilities(rng, r, 0.3, (3000, subjects))) for r in rates)
        pairs = zip(a, b, strict=True)
        return np.mean(
            [paired_difference(*(shares(x, probes) for x in p))[1] < 0.05 for p in pairs]
        )

    assert alarms(0.7, 0.7) <= 0.06
    assert alarms(0.9, 0.2) >= 0.8


def test_paired_test_and_perfect_run_agree_with_scipy():
    probes = np.full(40, 50)
    a, b = np.random.default_rng(0).integers(10, 50, (2, 40))
    p_value = paired_difference(shares(a, probes), shares(b, probes))[1]
    assert p_value == pytest.approx(stats.ttest_rel(a, b).pvalue, rel=0.01)
    exact = stats.binomtest(40, 40).proportion_ci()
    assert rate_interval(shares(probes, probes)) == pytest.approx((100, 100 * exact.low, 100))


def test_ranks_agree_with_scipy_and_ties_go_against_the_method():
    scores = np.random.default_rng(0).integers(0, 200, (500, 500)).astype(np.float32)
    names = list(map(str, range(500)))
    cell = score_cell(LABELS, names, names, names, scores, False)
    assert (cell.ranks == stats.rankdata(-scores, "max", axis=1).diagonal()).all()
    assert (cell.candidates == np.argsort(-scores, axis=1, kind="stable")[:, :5]).all()


def test_failures_and_strangers_are_misses():
    scores = np.array([[np.nan, np.nan], [1, -np.inf], [1, -np.inf], [1, -np.inf]])
    cell = score_cell(LABELS, ["a", "b"], list("wxyz"), list("abca"), scores, True)
    assert cell.ranks.tolist() == [0, 0, 0, 1]
    assert cell.failed.tolist() == [True, True, False, False]


def test_folds_pool_then_cells_average_then_sets():
    cells = [
        cell_of_hits("x", "a", [1], ("0", "1")),
        cell_of_hits("x", "abc", [0, 0, 0], ("0", "1")),
        cell_of_hits("x", "ab", [1, 1], ("1", "0")),
        cell_of_hits("x", "ab", [1, 1], ("0", "0"), counted=False),
        cell_of_hits("y", "ab", [0, 0]),
    ]
    assert summary(made_up_run(cells=cells))["sets"]["x"]["rank1"] == 62.5
    assert figures.rank_rate(cells) == pytest.approx(31.25)
    assert figures.rank_rate(cells, 1, "probes") == pytest.approx(37.5)
    assert figures.cmc(cells)[[0, -1]] == pytest.approx([31.25, 100])


@pytest.mark.parametrize("keep", [True, False])
def test_equal_error_rate_agrees_with_scikit_learn(keep):
    whole = noisy_cell(subjects=100, walks=5)
    same = whole.truth[:, None] == whole.subjects
    accepts, hits, _ = roc_curve(same.ravel(), whole.scores.ravel(), drop_intermediate=False)
    expected = accepts[np.abs(accepts + hits - 1).argmin()]
    ours = equal_errors([noisy_cell(subjects=100, walks=5, keep=keep)]).mean()
    assert ours == pytest.approx(expected, abs=0.003)
