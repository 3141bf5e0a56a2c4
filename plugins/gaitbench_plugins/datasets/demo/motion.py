"""A walk as the motion of a skeleton: the feet are planted first, and the legs reach for them.

Until the last step, X is ahead of the walker, Y to the left and Z up. Lengths are in mm.
"""

import numpy as np

from gaitbench_plugins.datasets.demo.design import FPS, PATH_LENGTH, Traits, Walk

Points = dict[str, np.ndarray]  # (frames, 3) by name

SIDES = {"left": 1.0, "right": -1.0}
# As fractions of the height: the ankle above the sole, and heel and ball from below the ankle.
ANKLE, HEEL, BALL = 0.04, 0.03, 0.085
FOOT_FLAT, HEEL_OFF = 0.11, 0.32  # of the cycle


def move(walk: Walk) -> Points:
    """The joints of api.JOINTS, and each heel and ball, in world coordinates."""
    build, style, rng = walk.build(), walk.style(), walk.draws("motion")
    stride = style["stride"] * build["height"]
    seconds = np.arange(round(FPS * PATH_LENGTH / stride / style["cadence"])) / FPS
    # Everything follows the phase, so an uneven pace makes no foot slide.
    phase = rng.uniform() + style["cadence"] * seconds + 0.012 * _drift(seconds, rng)
    points = _legs(phase, build, style)
    points |= _trunk(points, phase, build, style, _drift(seconds, rng))
    for side in SIDES:
        vigour = 1 + 0.08 * _drift(seconds, rng)
        load = side == "right" and walk.carries_in_hand()
        points |= _arm(side, points[f"{side}_shoulder"], phase, build, style, vigour, load)

    middle = _vectors(stride * (phase[0] + phase[-1]) / 2, rng.uniform(-120, 120), 0.0)
    cos, sin = np.cos(walk.heading()), np.sin(walk.heading())
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return {name: (point - middle) @ turn for name, point in points.items()}


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _vectors(*coordinates: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1)


def _wave(cycles: np.ndarray) -> np.ndarray:
    return np.cos(2 * np.pi * cycles)


def _drift(seconds: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    return _wave(rng.uniform(0.25, 0.5) * seconds + rng.uniform())


def _leftwards(turn: np.ndarray) -> np.ndarray:
    """Across the body when its left side is `turn` degrees ahead."""
    return _vectors(np.sin(np.radians(turn)), np.cos(np.radians(turn)), 0.0)


def _upwards(lean: np.ndarray) -> np.ndarray:
    return _vectors(np.sin(np.radians(lean)), 0.0, np.cos(np.radians(lean)))


def _rolling(cycle: np.ndarray, style: Traits) -> np.ndarray:
    """Ankle X, ankle Z and pitch of a foot that rolls over its heel, at 0, and then its ball."""
    landing = np.clip(1 - cycle / FOOT_FLAT, 0, None) ** 2
    leaving = np.clip((cycle - HEEL_OFF) / (style["stance"] - HEEL_OFF), 0, None) ** 2.2
    pitch = np.radians(style["heel_strike"] * landing - style["push_off"] * leaving)
    pivot = np.where(pitch >= 0, 0.0, HEEL + BALL)
    ankle = pivot + (HEEL - pivot + 1j * ANKLE) * np.exp(1j * pitch)
    return _vectors(ankle.real, ankle.imag, pitch)


def _stepping(phase: np.ndarray, style: Traits) -> np.ndarray:
    """The same over any number of cycles: a cubic carries the foot from one stance to the next."""
    cycle, stance = phase % 1, style["stance"]
    before, off, landed = _rolling(np.array([stance - 1e-3, stance, 0.0]), style)
    landed[0] += style["stride"]
    speed = (off - before) / 1e-3 * (1 - stance) * [1.6, 0.6, 0.7]
    t = np.clip((cycle - stance) / (1 - stance), 0, 1)[:, None]
    swing = off + (landed - off) * t * t * (3 - 2 * t) + speed * t * (1 - t) ** 2
    swing[:, 1:2] += style["foot_lift"] * np.sin(np.pi * t) ** 2
    foot = np.where(t > 0, swing, _rolling(cycle, style))
    foot[:, 0] += style["stride"] * (np.floor(phase) + style["lead"])
    return foot


def _feet_and_hips(phase: np.ndarray, build: Traits, style: Traits) -> Points:
    """The hips are at a height of 0 here."""
    centre = _vectors(
        style["stride"] * phase + 0.006 * _wave(2 * phase - 0.35),
        style["sway"] * _wave(phase - 0.3),
        0.0,
    )
    across = 0.052 * build["hips"] * _leftwards(style["hip_turn"] * _wave(phase))
    points = {}
    for side, sign in SIDES.items():
        own_phase = phase + (1 - sign) / 4
        x, z, pitch = _stepping(own_phase, style).T
        ankle = _vectors(x + style["stride"] * (sign - 1) / 4, sign * style["step_width"], z)
        out = np.radians(sign * style["toe_out"])
        for name, reach in (("heel", -HEEL), ("ball", BALL)):
            sole = (reach - 1j * ANKLE) * np.exp(1j * pitch)
            offset = _vectors(sole.real, reach * np.sin(out), sole.imag)
            points[f"{side}_{name}"] = ankle + offset
        points[f"{side}_ankle"], points[f"{side}_hip"] = ankle, centre + sign * across
    return {name: point * build["height"] for name, point in points.items()}


def _hip_height(phase: np.ndarray, leg: float, build: Traits, style: Traits) -> np.ndarray:
    """A smooth curve, as high as lets both legs reach their feet. The knees give on landing."""
    cycle = np.arange(200) / 200
    points = _feet_and_hips(cycle, build, style)
    x, y, z = (points["left_ankle"] - points["left_hip"]).T
    limit = z + np.sqrt((0.999 * leg) ** 2 - x * x - y * y)
    wanted = limit - style["knee_give"] * build["height"] * np.exp(-(((cycle - 0.17) / 0.1) ** 2))
    wanted = np.minimum(wanted, np.roll(wanted, 100))
    curve = np.fft.irfft(np.fft.rfft(wanted)[:5], len(cycle))
    curve -= np.max(curve - limit) + max(style["crouch"], 0) * build["height"]
    return np.interp(phase, cycle, curve, period=1)


def _legs(phase: np.ndarray, build: Traits, style: Traits) -> Points:
    leg = 0.49 * build["legs"] * build["height"]
    thigh = leg / 2 * build["thighs"]
    shank = leg - thigh
    level = _hip_height(phase, leg, build, style)
    points = _feet_and_hips(phase, build, style)
    for side in SIDES:
        hip = points[f"{side}_hip"] = points[f"{side}_hip"] + _vectors(0.0, 0.0, level)
        span = points[f"{side}_ankle"] - hip
        distance = np.linalg.norm(span, axis=1, keepdims=True)
        along = (thigh**2 - shank**2 + distance**2) / (2 * distance)
        ahead = unit(np.cross(span, [0.0, 1.0, 0.0]))
        points[f"{side}_knee"] = hip + along * unit(span) + np.sqrt(thigh**2 - along**2) * ahead
    return points


def _trunk(
    legs: Points, phase: np.ndarray, build: Traits, style: Traits, drift: np.ndarray
) -> Points:
    height = build["height"]
    hips = (legs["left_hip"] + legs["right_hip"]) / 2
    up = _upwards(style["lean"] + 0.8 * _wave(2 * phase - 0.1) + 0.6 * drift)
    neck = hips + height * (0.80 - 0.49 * build["legs"]) * up
    head = 0.16 * height * _upwards(style["lean"] + style["head_tilt"] + 2 * drift)
    across = _leftwards(-style["shoulder_turn"] * _wave(phase - style["arm_lag"]))
    across *= 0.1 * build["shoulders"] * height
    return {
        "pelvis": hips + 0.05 * height * up,
        "neck": neck,
        "head_top": neck + head,
        **{
            f"{side}_shoulder": neck - 0.032 * height * up + s * across for side, s in SIDES.items()
        },
    }


def _arm(
    side: str,
    shoulder: np.ndarray,
    phase: np.ndarray,
    build: Traits,
    style: Traits,
    vigour: np.ndarray,
    loaded: bool,
) -> Points:
    freedom = 0.35 if loaded else 1.0
    ahead = -SIDES[side] * vigour * _wave(phase - style["arm_lag"])
    later = -SIDES[side] * vigour * _wave(phase - style["arm_lag"] - 0.05)
    upper = freedom * (style["arm_bias"] + style["arm_swing"] * ahead)
    lower = upper + freedom * (style["elbow"] + style["elbow_swing"] * later)
    spread = [0, SIDES[side] * np.tan(np.radians(style["arm_spread"] + 4 * loaded)), 0]
    length = build["arms"] * build["height"]
    elbow = shoulder + 0.17 * length * unit(spread - _upwards(-upper))
    wrist = elbow + 0.145 * length * unit(np.multiply(spread, 0.6) - _upwards(-lower))
    return {f"{side}_elbow": elbow, f"{side}_wrist": wrist}
