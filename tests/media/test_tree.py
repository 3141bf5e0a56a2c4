import gzip
import io
import shutil
import tarfile
import zipfile

import numpy as np
import pytest

from gaitbench.api import BadFile, UserError, cache_folder
from gaitbench.media import files
from gaitbench.media.sources import Files, Frames
from gaitbench.media.tree import parts_of, walk

LONG = "步" * 20 + "/" + "x" * 90
CONTENT = {
    "top/a/1.png": b"one",
    "top/a/2.png": b"",
    "top/b c/walk.avi": np.random.default_rng(0).bytes(1_200_001),
    f"top/{LONG}/z.txt": b"z" * 512,
}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(members, mode="w:gz", form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode, format=form) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), 1.5
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def everything(root):
    return {
        "/".join((*listing.parts[len(parts_of(root)) :], file.name)): file
        for listing in walk(root)
        for file in listing.files + listing.folder.images()
    }


def contents(root):
    return {name: file.read() for name, file in everything(root).items()}


PACKERS = {
    "zip": lambda: zipped(CONTENT),
    "stored.ZIP": lambda: zipped(CONTENT, zipfile.ZIP_STORED),
    "bzip2.zip": lambda: zipped(CONTENT, zipfile.ZIP_BZIP2),
    "windows.zip": lambda: zipped({k.replace("/", "\\"): v for k, v in CONTENT.items()}),
    "tar": lambda: tarred({f"./{name}": data for name, data in CONTENT.items()}, "w"),
    "tar.gz": lambda: tarred(CONTENT),
    "gnu.tgz": lambda: tarred(CONTENT, form=tarfile.GNU_FORMAT),
    "ustar.tar.bz2": lambda: tarred(CONTENT, "w:bz2", tarfile.USTAR_FORMAT),
    "of-tar.zip": lambda: zipped({"top.tar.gz": tarred(CONTENT), "__MACOSX/._top.zip": b"?"}),
    "of-zip.tar.gz": lambda: tarred({"top.zip": zipped({"top.zip": zipped(CONTENT)})}),
}


@pytest.mark.parametrize("small", [1 << 26, 1000], ids=["in memory", "streamed"])
@pytest.mark.parametrize("kind", PACKERS)
def test_an_archive_reads_as_its_folder_does(tmp_path, monkeypatch, kind, small):
    monkeypatch.setattr(files, "_SMALL", small)
    archive = tmp_path / f"top.{kind.split('.', 1)[-1] if kind != 'tar.gz' else kind}"
    archive.write_bytes(PACKERS[kind]())
    found = {name.replace("top/top/", "top/"): file for name, file in everything(tmp_path).items()}
    assert {name: file.read() for name, file in found.items()} == CONTENT

    video, loose = found["top/b c/walk.avi"], tmp_path / "loose.avi"
    loose.write_bytes(CONTENT["top/b c/walk.avi"])
    with video.seekable() as content:
        assert content.read() == loose.read_bytes()
    assert Files([video]).digest() == Files([loose]).digest() != Files([loose], (0, 9)).digest()


def test_a_nested_tar_is_decompressed_once_to_list_and_once_to_read(tmp_path, monkeypatch):
    (tmp_path / "top.zip").write_bytes(PACKERS["of-tar.zip"]())
    opened, real_open = [], gzip.open
    monkeypatch.setattr(gzip, "open", lambda file: opened.append(file) or real_open(file))
    for _ in range(3):
        assert contents(tmp_path) == CONTENT
    assert len(opened) == 2


@pytest.mark.parametrize("harm", ["prune", "truncate", "overwrite"])
def test_the_cache_is_rebuilt(tmp_path, harm):
    (tmp_path / "top.zip").write_bytes(PACKERS["of-tar.zip"]())
    frames = Frames(tuple(listing.folder for listing in walk(tmp_path) if listing.image))
    digest = frames.digest()
    for file in (cache_folder() / "archives").iterdir():
        data = file.read_bytes()
        file.write_bytes(data[:700] if harm == "truncate" else data[:200] + b"?" * len(data[200:]))
    if harm == "prune":
        shutil.rmtree(cache_folder())
    assert frames.digest() == digest
    assert contents(tmp_path) == CONTENT


def test_a_replaced_archive_is_listed_afresh(tmp_path):
    for members in ({"top/a.txt": b"a"}, {"top/b.txt": b"bb"}):
        (tmp_path / "top.tgz").write_bytes(tarred(members))
        assert contents(tmp_path) == members


def test_the_stamp_and_digest_follow_an_edited_frame(tmp_path):
    frames = Frames((next(walk(tmp_path)).folder,))
    seen = set()
    for data in (b"a", b"bb"):
        (tmp_path / "1.png").write_bytes(data)
        seen |= {frames.stamp(), frames.digest()}
    assert len(seen) == 4


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])
def test_hostile_archives_are_refused(tmp_path, name, pack):
    nested = pack({"1.png": b"x"})
    for _ in range(4):
        nested = pack({name: nested})
    for data, cause in [
        (pack({"x/../../1.png": b"x"}), "leads out of it"),
        (nested, "nested over 4 deep"),
        (pack({name: pack({"1.png": bytes(70 << 20)})}), "over 500 times its size"),
    ]:
        (tmp_path / name).write_bytes(data)
        with pytest.raises(UserError, match=f"{name}.*{cause}"):
            list(walk(tmp_path, damaged=[]))


@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz"])
def test_a_cut_off_archive_is_named(tmp_path, kind):
    (tmp_path / f"top.{kind}").write_bytes(PACKERS[kind]()[:500_000])
    with pytest.raises(BadFile, match=f"top.{kind}: damaged or cut off"):
        list(walk(tmp_path))


def test_a_damaged_member_is_named_and_harms_no_other(tmp_path):
    data = zipped({"top/1.png": b"first", "top/2.png": b"second"}, zipfile.ZIP_STORED)
    (tmp_path / "top.zip").write_bytes(data.replace(b"first", b"FIRST"))
    found = everything(tmp_path)
    assert found["top/2.png"].read() == b"second"
    with pytest.raises(BadFile, match=r"top\.zip/top/1\.png: damaged"):
        found["top/1.png"].read()


def test_links_are_followed_but_not_round_a_loop(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk" / "a.txt").write_bytes(b"a")
    (tmp_path / "root" / "data").symlink_to(tmp_path / "disk")
    (tmp_path / "disk" / "back").symlink_to(tmp_path / "root")
    (tmp_path / "disk" / "up").symlink_to(tmp_path)
    assert contents(tmp_path / "root") == {"data/a.txt": b"a"}


@pytest.mark.parametrize("stray", ["", "._0.png", "0.png/3.png", "0png", "0.png.txt", "4.JPG"])
def test_a_stray_among_frames_is_not_taken_for_one(tmp_path, stray):
    for name in filter(None, ["1.png", "2.png", stray]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    top, *below = walk(tmp_path)
    assert (top.image, [each.image for each in below]) == ("1.png", ["3.png"] * ("/" in stray))
    assert [file.name for file in top.files] == [stray] * (stray in ("0png", "0.png.txt"))
