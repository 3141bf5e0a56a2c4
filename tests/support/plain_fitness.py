"""The 3D paper's fitness in plain NumPy and OpenCV, a pose at a time."""

import cv2
import numpy as np

from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.fitness import EDGE_SAMPLES, EDGE_WEIGHT, OVERLAP_WEIGHT
from gaitbench_plugins.trackers.apso.windows import CELL

_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_PARENTS = body.PARENT_INDICES.tolist()
_BITS = 6


def plain_cones(pose, layout):
    """Ends (segments, 2, 3), and semi-axes as columns (segments, 2, 3, 3)."""
    rotations = [np.eye(3) for _ in _PARENTS]
    for (segment, axis, sign), angle in zip(body.TURNS, np.radians(pose), strict=True):
        rotations[segment] = rotations[segment] @ cv2.Rodrigues(np.eye(3)[axis] * sign * angle)[0]
    pivots = [pose[:3]]
    for segment, parent in list(enumerate(_PARENTS))[1:]:
        pivots.append(pivots[parent] + rotations[parent] @ layout[segment, :3])
        rotations[segment] = rotations[parent] @ rotations[segment]
    rotations = np.array(rotations)
    ends = np.array(pivots)[:, None] + layout[:, 3:9].reshape(-1, 2, 3) @ rotations.swapaxes(1, 2)
    axes = rotations * layout[:, None, 9:12]
    return ends, np.stack([axes, axes * layout[:, 12, None, None]], axis=1)


class PlainFitness:
    """OpenCV fills every pixel that a polygon touches, so only a large `zoom` gives true areas."""

    def __init__(self, windows, shape, zoom=1):
        self.layout, self.zoom = body.layout(shape[:, None])[..., 0].astype(float), zoom
        self.views = [
            (projection.astype(float), _cells(silhouette & visible), _cells(visible), nearness)
            for projection, silhouette, visible, nearness in zip(
                windows.projections,
                windows.silhouettes,
                windows.visible,
                windows.nearness,
                strict=True,
            )
        ]

    def __call__(self, pose):
        ends, axes = plain_cones(pose, self.layout)
        shared = drawn = seen = 0
        edges = []
        for projection, silhouette, visible, nearness in self.views:
            centres, ellipses = _projected(ends, axes, projection)
            rims = (centres[:, :, None] + _CIRCLE @ ellipses.swapaxes(2, 3)).reshape(
                len(ends), -1, 2
            )
            canvas = np.zeros(np.multiply(silhouette.shape, self.zoom), np.uint8)
            for rim in np.round(rims * self.zoom * 2**_BITS).astype(np.int32):
                cv2.fillConvexPoly(canvas, cv2.convexHull(rim), 1, cv2.LINE_8, _BITS)
            model = canvas[:: self.zoom, :: self.zoom]
            shared += np.count_nonzero(model & silhouette)
            drawn += np.count_nonzero(model & visible)
            seen += np.count_nonzero(silhouette)
            x, y = np.round(_side_points(centres, ellipses)).astype(int).T
            edges.append(nearness[y.clip(0, len(nearness) - 1), x.clip(0, 63)].mean())
        overlap = (shared / drawn + shared / seen) / 2
        return 1 - overlap**OVERLAP_WEIGHT * np.mean(edges) ** EDGE_WEIGHT


def _cells(words):
    return np.unpackbits(words.view(np.uint8), bitorder="little").reshape(-1, 64)


def _projected(ends, axes, projection):
    """Each end's centre in cells, and the matrix that takes a circle to its outline."""
    points = ends @ projection[:, :3].T + projection[:, 3]
    pixels = points[..., :2] / points[..., 2:]
    slopes = (projection[:2, :3] - pixels[..., None] * projection[2, :3]) / points[..., 2:, None]
    flat = slopes @ axes / CELL
    return (pixels + 0.5) / CELL - 0.5, np.linalg.cholesky(flat @ flat.swapaxes(2, 3))


def _side_points(centres, ellipses):
    normals = (centres[:, 1] - centres[:, 0]) @ np.array([[0, 1], [-1, 0]])
    towards = ellipses.swapaxes(2, 3) @ normals[:, None, :, None]
    reach = (ellipses @ (towards / np.linalg.norm(towards, axis=2, keepdims=True)))[..., 0]
    mixes = np.array([(1 - t, t) for t in EDGE_SAMPLES])
    return np.concatenate([mixes @ (centres + reach), mixes @ (centres - reach)]).reshape(-1, 2)
