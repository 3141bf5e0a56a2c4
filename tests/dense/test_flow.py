import cv2
import numpy as np
import pytest

from gaitbench_plugins.trackers.dense import dcs, flow
from gaitbench_plugins.trackers.dense.points import LENGTH, plausible


def texture(rows=96, columns=120, seed=0):
    noise = np.random.default_rng(seed).uniform(0, 255, (rows, columns)).astype(np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1.5), None, 0, 255, cv2.NORM_MINMAX, 0)


def our_flow(before, after):
    return flow.optical_flow(flow.expand(before, 5), flow.expand(after, 5))[0]


def linear_flow(ux, uy, vx, vy):
    y, x = np.indices((64, 64), np.float32) - 31.5
    return np.stack([ux * x + uy * y, vx * x + vy * y]).astype(np.float32)


def patch_at(field, x, y):
    sums = np.zeros((1, dcs.PAIRS, 1, dcs.PATCH_VALUES), np.float32)
    place, age = np.array([[x, y]], np.float32), np.zeros(1)
    dcs.add_patches(dcs.cell_histograms(field), place, age, 1.0, 5, sums)
    return sums.reshape(dcs.PAIRS, 2, 2, dcs.BINS)


@pytest.mark.parametrize("size", [(96, 120), (101, 77)])
def test_flow_agrees_with_opencv(size):
    before = texture(*size)
    y, x = np.indices(size, np.float32)
    after = cv2.remap(before, x + 2 * np.sin(y / 11), y + 1.5 * np.cos(x / 9), cv2.INTER_CUBIC)
    theirs = cv2.calcOpticalFlowFarneback(
        before, after, None, 0.5**0.5, 5, 10, 2, 7, 1.5, cv2.OPTFLOW_FARNEBACK_GAUSSIAN
    )
    apart = np.linalg.norm(our_flow(before, after).transpose(1, 2, 0) - theirs, axis=2)
    assert np.abs(theirs).mean() > 0.8
    assert apart[12:-12, 12:-12].mean() < 0.01
    assert apart[12:-12, 12:-12].max() < 0.1


def test_flow_finds_a_known_shift():
    before = texture()
    found = our_flow(before, np.roll(before, (-2, 4), axis=(0, 1)))[:, 16:-16, 16:-16]
    assert np.abs(found - np.reshape([4, -2], (2, 1, 1))).mean() < 0.03


def test_flat_pictures_have_no_flow():
    flat = np.full((40, 40), 200, np.uint8)
    assert np.abs(our_flow(flat, flat)).max() < 1e-3


@pytest.mark.parametrize(
    ("gradients", "expected", "bins"),
    [
        ((0.01, 0, 0, 0.01), (2, 0, 0), (0, None, 0)),  # expansion
        ((-0.01, 0, 0, -0.01), (-2, 0, 0), (4, None, 0)),  # contraction: 180° wraps to bin 0
        ((0, -0.01, 0.01, 0), (0, 2, 0), (2, 0, None)),  # rotation
        ((0.01, 0, 0, -0.01), (0, 0, 2), (None, 4, 4)),  # pure shear
        ((0, 0.01, 0, 0), (0, -1, 1), (6, 6, 4)),  # simple shear
        ((0.01, 0, 0, 0), (1, 0, 1), (0, 4, 2)),  # stretch
    ],
)
def test_dcs_of_known_flows(gradients, expected, bins):
    field = linear_flow(*gradients)
    for found, value in zip(dcs.kinematics(field, 1.0), expected, strict=True):
        # A central difference spans two pixels, and the flow is multiplied by 100.
        np.testing.assert_allclose(found[1:-1, 1:-1], 2 * value, atol=1e-3)
    for cells, full in zip(patch_at(field, 31.5, 31.5), bins, strict=True):
        wanted = np.full(8, 1 / 32) if full is None else np.eye(8)[full] / 4
        np.testing.assert_allclose(cells**2, np.broadcast_to(wanted, (2, 2, 8)), atol=2e-3)


def test_patches_agree_with_a_plain_count():
    field = np.stack([texture(64, 72, seed) / 80 for seed in (1, 2)]).astype(np.float32)
    (uy, ux), (vy, vx) = (200 * np.array(np.gradient(plane)) for plane in field)
    div, curl, shear = ux + vy, vx - uy, np.hypot(ux - vy, uy + vx)
    expected = np.full((3, 2, 2, 8), 0.05)
    for pair, (a, b, span) in enumerate([(div, curl, 360), (curl, shear, 180), (div, shear, 180)]):
        for y in range(14, 46):
            for x in range(20, 52):
                low, share = divmod(np.degrees(np.arctan2(b[y, x], a[y, x])) % 360 * 8 / span, 1)
                cell = expected[pair, (x - 20) // 16, (y - 14) // 16]
                cell[int(low) % 8] += np.hypot(a[y, x], b[y, x]) * (1 - share)
                cell[int(low + 1) % 8] += np.hypot(a[y, x], b[y, x]) * share
    expected = np.sqrt(expected / expected.sum(axis=(1, 2, 3), keepdims=True))
    np.testing.assert_allclose(patch_at(field, 35.7, 29.2), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("pace", "jump", "kept"), [(0.3, 0, False), (0.5, 0, True), (12, 0, False), (0.3, 25, False)]
)
def test_still_wild_and_jumping_trajectories_are_dropped(pace, jump, kept):
    steps = np.zeros((LENGTH, 2), np.float32)
    steps[:, 1] = pace
    steps[7, 0] = jump
    assert plausible(steps) == kept
