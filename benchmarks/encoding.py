"""Dictionaries, Fisher vectors, PCA and classifiers beside scikit-learn and scikit-image."""

import warnings
from collections.abc import Iterable

import numpy as np
from harness import Row, seconds
from skimage.feature import fisher_vector
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC

from gaitbench.toolkit.encoding.kmeans import fit_words, nearest_words
from gaitbench.toolkit.encoding.mixture import Mixture, fisher_vectors, fit_mixture
from gaitbench_plugins.classifiers.knn import Knn
from gaitbench_plugins.classifiers.svm import Svm
from gaitbench_plugins.transforms.pca import Pca


def rng() -> np.random.Generator:
    return np.random.default_rng(0)


def once(work):
    """The processor time of a long call, and its result."""
    results = []
    return seconds(lambda: results.append(work()), repeats=1, warm_up=False), results[0]


def clustered(count: int, values: int, clusters: int, apart: float = 1.0):
    """Overlapping clusters with a falling spectrum, as descriptors have after PCA."""
    random = rng()
    y = random.permutation(count) % clusters
    x = random.standard_normal((count, values), np.float32)
    x += apart * random.standard_normal((clusters, values), np.float32)[y]
    x /= np.arange(1, values + 1, dtype=np.float32) ** 0.5
    return x, y


def as_scikit_learn(mixture: Mixture) -> GaussianMixture:
    peer = GaussianMixture(len(mixture.weights), covariance_type="diag")
    peer.weights_, peer.means_, peer.covariances_ = mixture
    peer.precisions_cholesky_ = mixture.variances**-0.5
    return peer


def mixture_rows() -> Iterable[Row]:
    x, held_out = np.split(clustered(105_000, 100, 400)[0], [100_000])
    fit_mixture(x[:1000], 2, rng())
    ours, mixture = once(lambda: fit_mixture(x, 100, rng()))
    likelihood = as_scikit_learn(mixture).score(held_out)
    # The peer is stopped as soon as it is as good, and given up on after 25 iterations.
    peer = GaussianMixture(
        100, covariance_type="diag", max_iter=5, warm_start=True, reg_covar=1e-5, random_state=0
    )
    theirs = 0.0
    for _ in range(5):
        theirs += once(lambda: peer.fit(x))[0]
        if peer.score(held_out) >= likelihood:
            break
    quality = f"held-out log-likelihood {likelihood:.2f} against {peer.score(held_out):.2f}"
    yield Row("mixture", f"100,000 × 100, {quality}", ours, theirs, "scikit-learn", target=2)

    same = as_scikit_learn(mixture)
    for count in (500, 5000):
        some, cells = held_out[:count], np.zeros((count, 1), np.int64)
        yield Row(
            "Fisher vector",
            f"{count:,} × 100, 100 Gaussians",
            1000 * seconds(lambda s=some, c=cells: fisher_vectors(s, mixture, c, 1), 20),
            1000 * seconds(lambda s=some: fisher_vector(s, same, improved=True), 20),
            "scikit-image",
            "ms",
            target=2,
        )


def kmeans_row() -> Row:
    x, held_out = np.split(clustered(55_000, 100, 400)[0], [50_000])
    ours, words = once(lambda: fit_words(x, 500, rng()))
    theirs, peer = once(lambda: MiniBatchKMeans(500, random_state=0).fit(x))
    error = ((held_out - words[nearest_words(held_out, words)]) ** 2).sum() / -peer.score(held_out)
    case = f"50,000 × 100, 500 words, held-out error {error:.3f} of the peer's"
    return Row("k-means", case, ours, theirs, "MiniBatchKMeans", target=2)


def pca_row(count: int, values: int) -> Row:
    x, y = clustered(count, values, 124)
    ours, _ = once(lambda: Pca().fit(x, y, rng()))
    theirs, _ = once(lambda: PCA(256, random_state=0).fit(x))
    return Row("PCA", f"{count:,} × {values:,} to 256", ours, theirs, "scikit-learn", target=2)


def svm_row(count: int, values: int, subjects: int) -> Row:
    x, y = clustered(count, values, subjects, apart=0.5)
    svm = Svm()
    ours, model = once(lambda: svm.fit(x, y, rng()))
    scaled = model.scaling.transform(x)
    theirs, _ = once(lambda: LinearSVC(C=svm.c).fit(scaled, y))
    case = f"{count:,} × {values:,}, {subjects} subjects"
    return Row("SVM", case, ours, theirs, "scikit-learn", target=2)


def knn_row() -> Row:
    x, y = clustered(5154, 256, 5154)
    knn = Knn()
    ours = seconds(lambda: knn.scores(knn.fit(x, y, rng()), x))
    theirs = seconds(lambda: NearestNeighbors(n_neighbors=5).fit(x).kneighbors(x))
    return Row("k-NN", "5,154 × 5,154, all scores", ours, theirs, "scikit-learn, best 5", target=2)


def rows() -> Iterable[Row]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield from mixture_rows()
        yield kmeans_row()
        yield from (pca_row(400, 40_000), pca_row(2000, 40_000))
        yield from (svm_row(100, 100_000, 10), svm_row(2500, 256, 124))
        yield knn_row()
