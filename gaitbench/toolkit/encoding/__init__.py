"""Descriptors that turn any local features with positions into one row."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from gaitbench.api import Descriptor, Model, Rng, Unusable, UserError, note
from gaitbench.toolkit.encoding.kmeans import fit_words, nearest_words
from gaitbench.toolkit.encoding.mixture import Mixture, fisher_vectors, fit_mixture
from gaitbench.toolkit.pca import principal_axes

SAMPLED_TRACKS = 1000
PCA_ROWS = 30_000
ROWS_PER_ENTRY = 5  # fewer cannot place a Gaussian or a word
FEW_GAUSSIANS = 16  # any set of tracks can support this many

Divisions = Annotated[int, Field(ge=1, le=16)]
Levels = Annotated[
    tuple[tuple[Divisions, Divisions], ...],
    Field(min_length=1, description="The pyramid: [rows, columns] of cells in each level."),
]


class Encoder(Descriptor):
    """Reduces local features by PCA, learns a dictionary, and encodes each cell of the box."""

    supervised = False
    feature_name: ClassVar[str] = "local features"  # for messages

    pca: int | float = Field(
        100,
        ge=0,
        description="Reduce features to this many values for each dictionary or, if under 1, "
        "to this fraction of their values. 0 keeps them all.",
    )
    levels: Levels = ((2, 1),)
    samples: int = Field(
        100_000, ge=100, le=500_000, description="How many features to learn from, at most."
    )

    @field_validator("pca")
    @classmethod
    def _count_or_fraction(cls, pca: float) -> float:
        if pca >= 1 and pca % 1:
            raise ValueError("give a whole number of values, or a fraction under 1")
        return pca if pca % 1 else int(pca)

    @abstractmethod
    def features(self, track: Any) -> tuple[np.ndarray, np.ndarray]:
        """A row of values for each local feature, and its x and y from 0 to 1 in the box."""

    @abstractmethod
    def learn(self, x: np.ndarray, rng: Rng) -> Sequence[np.ndarray]:
        """A dictionary, from shuffled rows."""

    @abstractmethod
    def encode(
        self, x: np.ndarray, dictionary: Sequence[np.ndarray], cells: np.ndarray, count: int
    ) -> np.ndarray:
        """A row for each of `count` cells. `cells` has each feature's cell in each level."""

    def axes(self, x: np.ndarray) -> list[np.ndarray]:
        """For each dictionary, the matrix that reduces features such as `x`."""
        if not self.pca:
            return [np.eye(x.shape[1], dtype=np.float32)]
        wanted = max(1, round(self.pca * x.shape[1] if self.pca < 1 else self.pca))
        axes = principal_axes(x, wanted)[0].axes
        if axes.shape[1] < min(wanted, x.shape[1]):
            note(f"descriptor: pca kept {axes.shape[1]} of {wanted} values, all that there are")
        return [axes]

    def used_rows(self, rows: int) -> range:
        """Which of a level's rows of cells are encoded."""
        return range(rows)

    def fit(self, tracks: Sequence[Any], labels: np.ndarray, rng: Rng) -> Model:
        sample = self._sample(tracks, rng)
        each = self.axes(sample[:PCA_ROWS])
        axes = np.hstack(each, dtype=np.float32)
        model = {
            "axes": axes,
            "centre": sample[:PCA_ROWS].mean(axis=0) @ axes,
            "splits": np.cumsum([part.shape[1] for part in each[:-1]], dtype=int),
        }
        for index, x in enumerate(_projected(sample, model)):
            for item, array in enumerate(self.learn(np.ascontiguousarray(x), rng)):
                model[f"dictionary_{index}_{item}"] = array
        return model

    def describe(self, track: Any, model: Model) -> np.ndarray:
        values, positions = self.features(track)
        if not len(values):
            raise Unusable(f"no {self.feature_name} on the walker")
        cells, count = self._cells(np.asarray(positions))
        encodings = []
        for index, x in enumerate(_projected(np.asarray(values, np.float32), model)):
            names = sorted(name for name in model if name.startswith(f"dictionary_{index}_"))
            encodings.append(self.encode(x, [model[name] for name in names], cells, count))
        return np.hstack(encodings).ravel()

    def _sample(self, tracks: Sequence[Any], rng: Rng) -> np.ndarray:
        """Shuffled features, with an equal share from each track."""
        chosen = rng.permutation(len(tracks))[:SAMPLED_TRACKS]
        sample, found = np.empty(0, np.float32), 0
        for done, index in enumerate(chosen):
            values = np.asarray(self.features(tracks[int(index)])[0])
            share = (self.samples - found) // (len(chosen) - done)
            if len(values):
                sample = sample if found else np.empty((self.samples, values.shape[1]), np.float32)
                drawn = values[rng.permutation(len(values))[:share]]
                sample[found : found + len(drawn)] = drawn
                found += len(drawn)
        if found < 2:
            raise UserError(
                f"Cannot learn a dictionary from {found} {self.feature_name} "
                f"in {len(tracks)} recordings."
            )
        rng.shuffle(sample[:found])
        return sample[:found]

    def _cells(self, positions: np.ndarray) -> tuple[np.ndarray, int]:
        cells, count = np.empty((len(positions), len(self.levels)), np.int64), 0
        for level, (rows, columns) in enumerate(self.levels):
            used = self.used_rows(rows)
            row = (positions[:, 1] * rows).astype(int).clip(used[0], used[-1]) - used[0]
            column = (positions[:, 0] * columns).astype(int).clip(0, columns - 1)
            cells[:, level] = count + row * columns + column
            count += len(used) * columns
        return cells, count


class FisherEncoder(Encoder):
    """A Fisher vector of the local features in each cell of the walker's box."""

    gaussians: int = Field(100, ge=1, le=4096, description="The size of the mixture.")

    def fit(self, tracks: Sequence[Any], labels: np.ndarray, rng: Rng) -> Model:
        # With very few tracks, each Gaussian would fit one of them. The gradients of a person's
        # other walks then resemble everybody else's, and scores fall below chance.
        if (most := max(len(tracks) ** 2, FEW_GAUSSIANS)) < self.gaussians:
            note(f"descriptor: {most} of {self.gaussians} gaussians, for only {len(tracks)} tracks")
            return Encoder.fit(self.model_copy(update={"gaussians": most}), tracks, labels, rng)
        return super().fit(tracks, labels, rng)

    def learn(self, x: np.ndarray, rng: Rng) -> Sequence[np.ndarray]:
        return fit_mixture(x, _clamped(self.gaussians, "gaussians", len(x)), rng)

    def encode(
        self, x: np.ndarray, dictionary: Sequence[np.ndarray], cells: np.ndarray, count: int
    ) -> np.ndarray:
        return fisher_vectors(x, Mixture(*dictionary), cells, count)


class BowEncoder(Encoder):
    """A histogram of k-means words for the local features in each cell of the walker's box."""

    words: int = Field(1000, ge=1, le=20_000, description="The size of the dictionary.")

    def learn(self, x: np.ndarray, rng: Rng) -> Sequence[np.ndarray]:
        return [fit_words(x, _clamped(self.words, "words", len(x)), rng)]

    def encode(
        self, x: np.ndarray, dictionary: Sequence[np.ndarray], cells: np.ndarray, count: int
    ) -> np.ndarray:
        (words,) = dictionary
        bins = cells * len(words) + nearest_words(x, words)[:, None]
        counts = np.bincount(bins.ravel(), minlength=count * len(words)).reshape(count, -1)
        return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32)


def _projected(values: np.ndarray, model: Model) -> list[np.ndarray]:
    x = values @ model["axes"]
    x -= model["centre"]
    return np.split(x, model["splits"], axis=1)


def _clamped(wanted: int, entries: str, rows: int) -> int:
    """The size of dictionary that is wanted, or that so many rows can support."""
    size = min(wanted, max(1, rows // ROWS_PER_ENTRY))
    if size < wanted:
        note(f"descriptor: {size} of {wanted} {entries}, for only {rows} local features")
    return size
