from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitbench.api import JOINTS, BadFile, Poses
from gaitbench.media.mocap import read_acclaim, write_acclaim
from support.walks import turned, walk

BONES = {  # parent, direction, length in inches, axis
    "spine": ("root", (0, 1, 0), 18, (10, 0, 5)),
    "head": ("spine", (0, 1, 0), 8, (0, 0, 0)),
    **{
        side + name: (parent.format(side), (sign * x, y, 0), length, (15, sign * 30, sign * 20))
        for side, sign in (("l", 1), ("r", -1))
        for name, parent, x, y, length in (
            ("hipjoint", "root", 0.8, -0.6, 5),
            ("femur", "{}hipjoint", 0, -1, 16),
            ("tibia", "{}femur", 0, -1, 15),
            ("clavicle", "spine", 1, 0, 7),
            ("humerus", "{}clavicle", 0.6, -0.8, 11),
            ("radius", "{}humerus", 0.6, -0.8, 10),
        )
    },
}
ENDS = ["root", "spine", "head"] + [name for name in BONES if name[0] in "lr"]


def acclaim_files(folder, unit=0.45, order="xyz", radians=False):
    """Gives the ASF, the AMC and the joints that SciPy's rotations make of them."""
    rng = np.random.default_rng(0)
    angle = np.pi / 180 if radians else 1
    asf = [":units", f"length {unit}", f"angle {'rad' if radians else 'deg'}", ":root"]
    asf += ["order TX TY TZ RX RY RZ", "axis XYZ", ":bonedata"]
    for name, (_, direction, length, axis) in BONES.items():
        asf += ["begin", f"name {name}", "direction {} {} {}".format(*direction)]
        asf += [f"length {length * unit}", "axis {} {} {} XYZ".format(*np.multiply(axis, angle))]
        asf += ["dof " + " ".join(f"r{letter}" for letter in order), "end"]
    asf += [":hierarchy", "begin", *(f"{bone[0]} {name}" for name, bone in BONES.items()), "end"]
    amc, joints = [":FULLY-SPECIFIED"], []
    for frame in range(1, 4):
        place, angles = rng.uniform(20, 40, 3), rng.uniform(-20, 20, 3)
        amc += [str(frame), "root {} {} {} {} {} {}".format(*place * unit, *angles * angle)]
        ends, turns = {"root": place}, {"root": Rotation.from_euler("xyz", angles, degrees=True)}
        for name, (parent, direction, length, axis) in BONES.items():
            angles = rng.uniform(-20, 20, 3)
            amc.append("{} {} {} {}".format(name, *angles * angle))
            axes = Rotation.from_euler("xyz", axis, degrees=True)
            own = Rotation.from_euler(order, angles, degrees=True)
            turns[name] = turns[parent] * axes * own * axes.inv()
            ends[name] = ends[parent] + length * turns[name].apply(direction)
        joints.append([ends[name][[2, 0, 1]] * 25.4 for name in ENDS])
    (folder / "a.asf").write_text("\n".join(asf))
    (folder / "a.amc").write_text("\n".join(amc))
    return folder / "a.asf", folder / "a.amc", np.array(joints)


@pytest.mark.parametrize("options", [{}, {"unit": 0.1}, {"order": "zxy"}, {"radians": True}])
def test_joints_agree_with_scipy(tmp_path, options):
    asf, amc, joints = acclaim_files(tmp_path, **options)
    poses = read_acclaim(asf, amc)
    np.testing.assert_allclose(poses.joints, joints, atol=1e-6)
    assert poses.fps == 120
    assert poses.angles.shape == (3, 3 * len(BONES))
    assert 15 < np.abs(poses.angles).max() <= 20


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.upper().replace(" ", "\t"),
        lambda text: "# a title\n\n" + text.replace("\n", "  # żółć\n\n"),
        lambda text: text.replace("lfemur", "Left_UpLeg").replace("rhumerus", "RightArm"),
    ],
)
def test_files_saved_otherwise_read_the_same(tmp_path, change):
    asf, amc, joints = acclaim_files(tmp_path)
    for file in (asf, amc):
        file.write_bytes(change(file.read_text()).encode())
    np.testing.assert_allclose(read_acclaim(asf, amc).joints, joints, atol=1e-6)


def test_bones_named_after_their_far_end_give_the_same_joints(tmp_path):
    asf, amc, joints = acclaim_files(tmp_path)
    names = ["tibia foot", "femur leg", "hipjoint upleg", "humerus forearm", "clavicle arm"]
    for file in (asf, amc):
        for pair in names:
            file.write_text(file.read_text().replace(*pair.split()))
    np.testing.assert_allclose(read_acclaim(asf, amc).joints, joints, atol=1e-6)


@pytest.mark.parametrize(
    ("suffix", "line", "text", "named", "cause"),
    [
        ("asf", 2, "length 0", 2, "must be positive"),
        ("asf", 3, "angle gon", 3, "deg or rad"),
        ("asf", 10, "direction 0 1", 10, "expected 3 numbers"),
        ("asf", 11, "length 8,1", 11, "expected 1 number"),
        ("asf", 11, "", 8, "no 'length'"),
        ("asf", 12, "axis 0 0 0 XYX", 12, "such as XYZ"),
        ("asf", 13, "dof rx rq", 13, "once each"),
        ("asf", 14, "", 15, "expected 'end'"),
        ("asf", 16, "name spine", 15, "a second bone"),
        ("asf", 108, "root spin", 108, "Did you mean 'spine'"),
        ("asf", 108, "head spine", 8, "does not join"),
        ("asf", 110, "root head", 110, "another parent"),
        ("asf", 106, "", 122, "without a :hierarchy"),
        ("amc", 4, "spine 1 2", 4, "expected 3 numbers"),
        ("amc", 4, "spine 1 2 nan", 4, "expected 3 numbers"),
        ("amc", 4, "spain 1 2 3", 4, "Did you mean 'spine'"),
        ("amc", 4, "", 2, "frame 1 has no line for 'spine'"),
        ("amc", 18, "", 19, "frame number is missing"),
        ("amc", 18, "1", 18, "comes after frame 1"),
        ("amc", 49, "", 34, "frame 3 has no line for 'rradius'"),
    ],
)
def test_a_malformed_file_names_the_line(tmp_path, suffix, line, text, named, cause):
    asf, amc, _ = acclaim_files(tmp_path)
    file = tmp_path / f"a.{suffix}"
    lines = file.read_text().splitlines()
    lines[line - 1] = text
    file.write_text("\n".join(lines))
    with pytest.raises(BadFile, match=rf"a\.{suffix}: line {named}: .*{cause}"):
        read_acclaim(asf, amc)


def test_an_empty_or_absent_file_is_named(tmp_path):
    asf, amc, _ = acclaim_files(tmp_path)
    amc.write_text("")
    with pytest.raises(BadFile, match=r"a\.amc: is empty"):
        read_acclaim(asf, amc)
    with pytest.raises(BadFile, match=r"b\.asf"):
        read_acclaim(tmp_path / "b.asf", amc)


@pytest.mark.parametrize(("heading", "noise"), [(0, 0), (90, 0), (180, 0), (233, 30)])
def test_written_files_read_back_within_a_millimetre(tmp_path, heading, noise):
    poses = turned(walk(noise=noise), heading, (4000, -2000, 0))
    poses = replace(poses, numbers=np.arange(len(poses.joints)) * 3 // 2 + 7)
    files = tmp_path / "a.asf", tmp_path / "a.amc"
    write_acclaim(poses, *files)
    back = read_acclaim(*files)
    assert np.linalg.norm(back.joints - poses.joints, axis=2).max() < 1
    assert back.fps == 25
    np.testing.assert_array_equal(back.numbers, poses.numbers)
    assert ("rz l\n" in files[0].read_text()) == bool(noise)  # rigid bones suit every viewer


def test_limbs_straight_down_or_up_are_written(tmp_path):
    joints = walk().joints[:1].copy()
    shoulder = JOINTS.index("left_shoulder")
    joints[0, shoulder + 1] = joints[0, shoulder] - (0, 0, 300)
    joints[0, shoulder + 2] = joints[0, shoulder] - (0, 0, 50)
    files = tmp_path / "a.asf", tmp_path / "a.amc"
    write_acclaim(Poses(joints, 25), *files)
    np.testing.assert_allclose(read_acclaim(*files).joints, joints, atol=0.1)


def test_a_real_walk_reads_back(real_data, tmp_path):
    poses = read_acclaim(real_data / "cmu/07/07.asf", real_data / "cmu/07/07_01.amc")
    thighs = np.linalg.norm(poses.joints[:, 3] - poses.joints[:, 4], axis=1)
    np.testing.assert_allclose(thighs, 6.92462 / 0.45 * 25.4)
    files = tmp_path / "a.asf", tmp_path / "a.amc"
    write_acclaim(poses, *files)
    assert np.linalg.norm(read_acclaim(*files).joints - poses.joints, axis=2).max() < 1
