import pytest

from support.toy import write_toys


@pytest.fixture
def toys(tmp_path):
    return write_toys(tmp_path)


@pytest.fixture
def events(tmp_path, monkeypatch):
    """Gives what the toy parts have recorded since it was last called."""
    log = tmp_path / "events.log"
    monkeypatch.setenv("TOY_LOG", str(log))

    log.touch()
    with log.open() as file:
        yield lambda: file.read().splitlines()
