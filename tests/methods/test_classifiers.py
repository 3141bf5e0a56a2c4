import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from gaitbench_plugins.classifiers.knn import Knn
from gaitbench_plugins.classifiers.mlp import Mlp
from gaitbench_plugins.classifiers.naive_bayes import NaiveBayes
from gaitbench_plugins.classifiers.svm import Svm, chi2_map
from support.learning import people

CLASSIFIERS = [
    Svm(),
    NaiveBayes(),
    Mlp(),
    Knn(),
    Knn(k=3, metric="manhattan"),
    Knn(metric="cosine"),
]
each_classifier = pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)


def scores(classifier, x, y, probes):
    return classifier.scores(classifier.fit(x, y, np.random.default_rng(0)), probes)


@each_classifier
@pytest.mark.parametrize(("subjects", "each"), [(6, 8), (2, 8), (6, 1)])
def test_every_subject_gets_its_own_place(classifier, subjects, each):
    x, y, probes = people(subjects, each, apart=4)
    result = scores(classifier, x, y, probes)
    assert (result.argmax(axis=1) == y).all()
    assert all(len(set(row)) == subjects for row in result)


@each_classifier
def test_a_noisy_value_in_large_units_does_not_drown_the_rest(classifier):
    x, y, probes = people()
    x[:, 0], probes[:, 0] = 1700 + 5000 * np.random.default_rng(1).normal(size=(2, len(y)))
    assert (scores(classifier, x, y, probes).argmax(axis=1) == y).all()


@pytest.mark.parametrize("classifier", [Svm(), Knn()], ids=repr)
def test_faint_noise_is_not_blown_up(classifier):
    x, y, probes = people(values=300)
    x[:, 8:], probes[:, 8:] = 0.01 * np.random.default_rng(1).normal(size=(2, len(y), 292))
    assert (scores(classifier, x, y, probes).argmax(axis=1) == y).mean() > 0.95


@each_classifier
def test_constant_rows_tell_nobody_apart(classifier):
    x, y, probes = people()
    result = scores(classifier, x * 0, y, probes * 0)
    assert np.isfinite(result).all()
    assert (result.argmax(axis=1) == y).mean() <= 1 / 6


@pytest.mark.parametrize(("each", "values"), [(40, 10), (5, 500)])
def test_svm_agrees_with_liblinear(each, values):
    x, y, probes = people(each=each, values=values, apart=0.5)
    mean = x.mean(axis=0)
    length = np.sqrt(x.var(axis=0).sum())
    peer = LinearSVC(C=10, tol=1e-7, max_iter=100_000).fit((x - mean) / length, y)
    expected = peer.decision_function((probes - mean) / length)
    assert scores(Svm(c=10, standardise=False), x, y, probes) == pytest.approx(expected, abs=0.01)


def test_chi2_map_approximates_the_kernel():
    x = np.random.default_rng(0).dirichlet(np.full(200, 2.0), 10).astype(np.float32)
    exact = (2 * x[:, None] * x / (x[:, None] + x)).sum(axis=2)
    assert chi2_map(x) @ chi2_map(x).T == pytest.approx(exact, rel=0.12)


def test_chi2_svm_heeds_rare_words_that_the_linear_one_misses():
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(5), 4)
    x, probes = rng.uniform(0.1, 0.15, (2, 20, 40)).astype(np.float32)
    x[:, :5] = probes[:, :5] = 0.01 * np.eye(5)[y]
    linear = scores(Svm(standardise=False), x, y, probes).argmax(axis=1)
    assert (scores(Svm(kernel="chi2"), x, y, probes).argmax(axis=1) == y).mean() > 0.9
    assert (linear == y).mean() < 0.7


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("k", [1, 5, 100])
def test_knn_ranks_by_votes_and_then_by_distance(metric, k):
    x, y, probes = people(apart=0.3)
    result = scores(Knn(k=k, metric=metric, standardise=False), x + 1, y, probes + 1)
    distances = cdist(probes + 1, x + 1, metric.replace("manhattan", "cityblock"))
    for ours, row in zip(result, distances, strict=True):
        votes = np.bincount(y[row.argsort()[:k]], minlength=6)
        expected = sorted(range(6), key=lambda s: (-votes[s], row[y == s].min()))
        assert list(np.argsort(-ours)) == expected


def test_naive_bayes_without_smoothing_agrees_with_scikit_learn():
    x, y, probes = people()
    ours = scores(NaiveBayes(smoothing=1e-9), x, y, probes)
    peer = GaussianNB().fit(x, y).predict_joint_log_proba(probes)
    assert ours - ours[:, :1] == pytest.approx(peer - peer[:, :1], rel=1e-3, abs=1e-2)
