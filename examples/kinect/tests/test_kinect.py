import numpy as np
import pytest

import gaitbench

HEADER = (
    "Spine Base X, Y, Z , Neck X, Y, Z, Head X, Y, Z , "
    "Hip Left X, Y, Z, Knee Left X, Y, Z, Ankle Left X, Y, Z, "
    "ShouldL X, Y, Z,ElbowLeft X,Y,Z,WristLeft X,Y,Z, "
    "Hip Right X, Y, Z, Knee Right X, Y, Z, Ankle Right X, Y, Z, "
    "ShouldR X, Y, Z,ElbowRight X,Y,Z,WristRight X,Y,Z"
)


def stick_figure(subject, run):
    """Four synthetic seconds in Kinect's frame: metres, Y up, walking towards the sensor."""
    times = np.arange(120) / 30
    swing = (0.2 + 0.08 * subject) * np.sin(2 * np.pi * times / 1.1 + run)
    limb = np.stack([np.full(120, 0.04 * subject), -np.cos(swing), np.sin(swing)], axis=1)
    points = [(0, 1, 0), (0, 1.5, 0), (0, 1.7, 0)]
    for side in (-1, 1):
        hip, shoulder = np.array([0.1 * side, 0.95, 0]), np.array([0.2 * side, 1.45, 0])
        points += [hip + length * limb * (side, 1, side) for length in (0, 0.45, 0.9)]
        points += [shoulder + length * limb * (side, 1, -side) for length in (0, 0.3, 0.55)]
    path = np.outer(5 - times, (0, 0, 1))
    table = np.hstack([np.multiply(point, 0.85 + 0.05 * subject) + path for point in points])
    return table + np.random.default_rng([subject, run]).normal(0, 0.002, table.shape)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GAITBENCH_HOME", str(tmp_path / "home"))
    for subject in (1, 2, 3):
        for run in range(1, 7):
            name = f"subject{subject}_Seq_{run}_Gen_F_GeometricPositions_N.csv"
            file = tmp_path / "data" / f"sub{subject}" / f"Run{run}" / name
            file.parent.mkdir(parents=True)
            np.savetxt(file, stick_figure(subject, run), "%.5f", ",", header=HEADER, comments="")
    file.write_text("")
    (tmp_path / "data" / "SYNTHETIC").touch()
    return tmp_path / "data"


def test_the_package_conforms(root):
    findings = gaitbench.check_plugin("kinect", root)
    assert [finding for finding in findings if finding.outcome != "passed"] == []


@pytest.mark.parametrize("method", ["sig3d", "limb-lengths"])
def test_all_are_named_but_the_empty_file_which_is_a_counted_failure(root, method):
    run = gaitbench.run(method, "kinect", root, jobs=1)
    assert run.synthetic
    assert list(run.failures) == ["3/6"]
    assert "empty" in run.failures["3/6"]
    assert sorted(rank for cell in run.cells for rank in cell.ranks) == [0] + [1] * 14
