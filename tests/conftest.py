import os
import subprocess
import sys
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own cache or leaderboard."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GAITBENCH_HOME", str(folder))
    return folder


@pytest.fixture
def real_data():
    """Real recordings cannot be passed on, so tests that read them skip where they are absent."""
    folder = Path(os.environ.get("GAITBENCH_TEST_DATA", SHARED_DATA))
    if not folder.is_dir():
        pytest.skip("set GAITBENCH_TEST_DATA to a folder of real recordings")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process; gives its returncode, stdout and stderr."""
    from gaitbench.cli import main

    def call(*arguments):
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "argv", ["gaitbench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(arguments, stopped.value.code or 0, *capsys.readouterr())

    return call
