import os

import pytest
from hypothesis import settings

from tests.support import DATA

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# OpenCV reads this once, and a test may write a video before edgeseg has set it.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


@pytest.fixture(scope="session")
def data():
    """The folder of real thermal data, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("real thermal data is absent; point EDGESEG_TEST_DATA at it")
    return DATA


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's own store and keys."""
    home = tmp_path_factory.mktemp("home")
    for name in ("STATE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
