from dataclasses import replace

import numpy as np
import pytest

from gaitbench.api import JOINTS, Poses
from gaitbench.media.mocap import find_cycles
from support.walks import period_of, walk


def durations(poses):
    return [cycle.end - cycle.start for cycle in find_cycles(poses)]


@pytest.mark.parametrize("fps", [12.5, 25, 120])
@pytest.mark.parametrize(("noise", "error"), [(0, 0.01), (25, 0.07)])
def test_cycles_have_the_true_period(fps, noise, error):
    for person in range(1, 6):
        found = durations(walk(person, seconds=6.7 * period_of(person), fps=fps, noise=noise))
        assert found == pytest.approx([period_of(person)] * 6, abs=error)


@pytest.mark.parametrize("seconds", [1.4, 3.6])
def test_every_cycle_begins_at_the_same_phase(seconds):
    phases = [
        phase + cycle.moments(30)[0] / period_of(1)
        for phase in np.arange(0, 1, 0.1)
        for cycle in find_cycles(walk(seconds=seconds, phase=phase))
    ]
    assert len(phases) >= 10
    assert np.ptp((np.array(phases) + 0.5) % 1) < 0.02


def test_a_treadmill_and_a_curve_have_the_cycles_of_a_straight_walk():
    straight = walk(seconds=6)
    along = straight.joints[:, :1, 0]
    in_place = straight.joints - along[..., None] * (1, 0, 0)
    level = (in_place[..., 0] + 1j * (in_place[..., 1] - 2000)) * np.exp(1j * along / 2000)
    curved = np.stack([level.real, level.imag, in_place[..., 2]], axis=2)
    for joints in (in_place, curved):
        assert durations(Poses(joints, 25)) == pytest.approx(durations(straight), abs=0.02)


def test_a_limp_in_which_one_foot_never_leads_has_cycles():
    poses = walk(seconds=4)
    poses.joints[:, JOINTS.index("left_ankle"), 0] += 650
    assert durations(poses) == pytest.approx([period_of(1)] * 3, abs=0.02)


def test_standing_or_less_than_two_steps_is_no_cycle():
    feet_together = walk(phase=0).joints[:1].repeat(200, axis=0)
    jitter = np.random.default_rng(0).normal(0, 20, feet_together.shape)
    assert find_cycles(Poses(feet_together + jitter, 25)) == []
    for seconds in (0.04, 0.2, 0.9):
        assert find_cycles(walk(seconds=seconds)) == []


def test_no_cycle_spans_lost_frames():
    poses = walk(seconds=6)
    kept = np.r_[:60, 75:150]
    cycles = find_cycles(replace(poses, joints=poses.joints[kept], numbers=kept))
    assert len(cycles) >= 3
    assert all(cycle.end < 60 / 25 or cycle.start > 74 / 25 for cycle in cycles)
