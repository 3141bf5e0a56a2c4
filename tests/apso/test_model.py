import numpy as np
import pytest

from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.fitness import Fitness
from gaitbench_plugins.trackers.apso.foreground import difference
from gaitbench_plugins.trackers.apso.kinematics import place
from gaitbench_plugins.trackers.apso.search import LEGS, PREDICTED_SCATTER, Search
from gaitbench_plugins.trackers.apso.swarm import minimise
from support.plain_fitness import PlainFitness, plain_cones
from support.rigs import cut, demo_walk, windows_of

SHAPE = body.usual_shape(1700)


@pytest.fixture(scope="module")
def stride():
    """The windows in which the feet are farthest apart, and the pose found there."""
    views, truth = demo_walk()
    apart = np.linalg.norm(truth.joints[:20, 5] - truth.joints[:20, 11], axis=1)
    windows = windows_of([cut(view, apart.argmax(), apart.argmax() + 1) for view in views])[0]
    x, y, _ = truth.joints[-1, 0] - truth.joints[0, 0]
    course = np.degrees(np.arctan2(y, x))
    return windows, course, Search(SHAPE, 300, 20, np.random.default_rng(0)).start(windows, course)


def placed(poses, *wanted):
    return place(poses, body.layout(np.tile(SHAPE[:, None], poses.shape[1])), *wanted)[1]


def test_cones_agree_with_plain_rotation_matrices():
    poses = body.any_poses(5, np.random.default_rng(1))
    poses[:4] = np.random.default_rng(2).uniform(-900, 900, (4, 5))
    for pose, cones in zip(poses.T, placed(poses).transpose(2, 0, 1), strict=True):
        ends, axes = plain_cones(pose, body.layout(SHAPE[:, None])[..., 0])
        assert cones[:, :6] == pytest.approx(ends.reshape(-1, 6), abs=0.05)
        assert cones[:, 6:15] == pytest.approx(axes[:, 0].swapaxes(1, 2).reshape(-1, 9), abs=0.05)


def test_fitness_agrees_with_the_plain_one(stride):
    windows, _, pose = stride
    rng = np.random.default_rng(0)
    poses = (
        pose[:, None]
        + PREDICTED_SCATTER[:, None] * rng.normal(size=(len(pose), 30)) * range(30) / 5
    )
    poses[6:, -10:] = body.any_poses(10, rng)[6:]
    cones = placed(poses)
    expected = np.array([*map(PlainFitness(windows, SHAPE, zoom=16), poses.T)])
    assert np.ptp(expected) > 0.3
    assert Fitness(windows, cones[:0, :, :1].copy())(cones) == pytest.approx(expected, abs=0.01)


def test_drawing_still_parts_once_changes_nothing(stride):
    windows, _, pose = stride
    poses = np.tile(pose[:, None], 20)
    poses[LEGS.freedoms] = body.walking_poses(20, np.random.default_rng(0))[LEGS.freedoms]
    whole = Fitness(windows, placed(poses[:, :1])[:0])(placed(poses))
    by_part = Fitness(windows, placed(poses[:, :1], ~LEGS.moving))(placed(poses, LEGS.moving))
    assert by_part == pytest.approx(whole, abs=1e-5)


def test_swapped_legs_are_put_right(stride):
    windows, course, pose = stride
    left, right = LEGS.freedoms.reshape(2, -1)
    swapped = pose.copy()
    swapped[left], swapped[right] = pose[right], pose[left]
    search = Search(SHAPE, 300, 20, np.random.default_rng(1))
    found = search.by_part(swapped, windows, course, PREDICTED_SCATTER)[0]
    hips = [left[0], right[0]]
    assert np.abs(swapped - pose)[hips].min() > 25
    assert found[hips] == pytest.approx(pose[hips], abs=10)


def test_the_swarm_finds_a_minimum_within_its_limits_and_budget():
    rng, calls = np.random.default_rng(0), []

    def cost(places):
        calls.append(places.shape[1])
        return np.square(places - [[1], [-2], [9]]).sum(0)

    limits = np.full(3, -5), np.full(3, 5)
    best, least = minimise(cost, rng.uniform(-5, 5, (3, 101)), limits, 20, rng)
    assert best == pytest.approx([1, -2, 5], abs=0.05)
    assert least == pytest.approx(16, abs=0.01)
    assert calls == [101] * 20


def test_shadow_on_the_floor_is_not_foreground_but_grey_clothes_are():
    scene = np.full((2, 3, 3), (120, 140, 160), np.uint8)
    frame = scene.copy()
    frame[:, 1], frame[:, 2] = scene[0, 0] * 0.65, (140, 90, 60)
    assert (difference(frame, scene, 1, 1) > 1).tolist() == [[0, 1, 1], [0, 0, 1]]
