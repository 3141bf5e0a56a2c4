import pytest

from gaitbench.engine.runtime import stamps
from gaitbench.engine.runtime.digests import remembered
from gaitbench.engine.runtime.executors import Workers
from gaitbench.engine.runtime.faults import ReadFault
from gaitbench.engine.runtime.progress import Progress
from gaitbench.media.sources import Frames
from gaitbench.media.tree import Folder


def test_other_processes_give_the_same_stamps_and_faults(tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "MANY_FOLDERS", 2)
    monkeypatch.setattr(stamps, "BATCH", 1)
    sources = {name: Frames((Folder(str(tmp_path / name)),)) for name in "abcd"}
    for name in sources:
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.png").write_bytes(b"1")
    before = stamps.stamps_of(sources, cores=1)
    (tmp_path / "a" / "1.png").write_bytes(b"22")
    after = stamps.stamps_of(sources, cores=2)
    assert [name for name in sources if after[name] != before[name]] == ["a"]
    assert after == stamps.stamps_of(sources, cores=1)
    (tmp_path / "a").rename(tmp_path / "gone")
    with pytest.raises(ReadFault, match="No such file"):
        stamps.stamps_of(sources, cores=2)


def test_hashes_outlive_ctrl_c_in_a_single_process():
    def interrupt():
        raise KeyboardInterrupt

    where = "memo", Workers([]), Progress(False)
    with pytest.raises(KeyboardInterrupt):
        remembered({"a": lambda: "first", "b": interrupt}, *where)
    assert remembered({"a": lambda: "second"}, *where) == {"a": "first"}
    where[1].close()
