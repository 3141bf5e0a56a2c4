"""Multilinear principal component analysis of rows that are flattened tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field, field_validator

from gaitbench.api import Rng, Transform, UserError


@dataclass(frozen=True, eq=False)
class ModeProjections:
    mean: np.ndarray  # the mean tensor
    bases: tuple[np.ndarray, ...]  # (size, kept) for each mode

    def transform(self, x: np.ndarray) -> np.ndarray:
        tensors = x.reshape(len(x), *self.mean.shape) - self.mean
        return _projected(tensors, self.bases).reshape(len(x), -1).astype(np.float32)


class Mpca(Transform):
    """Folds each row into a tensor, such as frames × attributes, and reduces each mode apart."""

    citation = "Lu, Plataniotis and Venetsanopoulos, IEEE Transactions on Neural Networks, 2008"

    shape: tuple[int, ...] = Field(
        (30, -1), min_length=1, description="The tensor's sizes. One may be -1: whatever is left."
    )
    variance: float = Field(
        0.97, gt=0, le=1, description="The share of the variance that each mode keeps."
    )
    iterations: int = Field(
        2, ge=0, le=100, description="Rounds of refitting each mode, given the others."
    )

    @field_validator("shape")
    @classmethod
    def _sizes(cls, shape: tuple[int, ...]) -> tuple[int, ...]:
        if [size for size in shape if size < 1] not in ([], [-1]):
            raise ValueError("sizes must be positive, but for a single -1")
        return shape

    def fit(self, x: np.ndarray, y: np.ndarray, rng: Rng) -> ModeProjections:
        try:
            tensors = x.reshape(len(x), *self.shape).astype(float)
        except ValueError:
            raise UserError(
                f"mpca cannot fold rows of {x.shape[1]} values into {list(self.shape)}. With "
                "sig3d, use the signature 'all' and --set transforms.mpca.shape=[FRAMES,-1]."
            ) from None
        mean = tensors.mean(axis=0)
        tensors -= mean
        bases = []
        for mode in range(mean.ndim):
            energy, axes = _mode_axes(tensors, mode)
            kept = np.searchsorted(energy.cumsum(), self.variance * energy.sum()) + 1
            bases.append(axes[:, :kept])
        for mode in list(range(mean.ndim)) * self.iterations:
            others = [*bases[:mode], np.eye(mean.shape[mode]), *bases[mode + 1 :]]
            bases[mode] = _mode_axes(_projected(tensors, others), mode)[1][
                :, : bases[mode].shape[1]
            ]
        return ModeProjections(mean, tuple(bases))


def _projected(tensors: np.ndarray, bases: Sequence[np.ndarray]) -> np.ndarray:
    # Each product takes the first mode and puts it last, so all end up in their own order.
    for basis in bases:
        tensors = np.tensordot(tensors, basis, (1, 0))
    return tensors


def _mode_axes(tensors: np.ndarray, mode: int) -> tuple[np.ndarray, np.ndarray]:
    """One mode's scatter as eigenvalues and eigenvectors, largest first."""
    fibres = np.moveaxis(tensors, mode + 1, -1).reshape(-1, tensors.shape[mode + 1])
    energy, axes = np.linalg.eigh(fibres.T @ fibres)
    # An eigenvector's sign is arbitrary; fixing it makes the result the same everywhere.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
    return energy[::-1].clip(0), axes[:, ::-1]
