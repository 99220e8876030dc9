"""It starts whatever happened to the kernel cache, and loads only what it needs."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow

PROGRAM = """
from edgeseg.jit import kernel

@kernel
def double(x):
    return {factor} * x

print(double(21), len(double.stats.cache_hits))
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout.split()


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(factor=2))
    return tmp_path / "program.py"


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes(max(len(data) - 2000, 0)) + data[-1000:],
    ],
    ids=["truncated", "hole"],
)
def test_a_damaged_cache_repairs_itself(program, tmp_path, pattern, damage):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    python(program, **cache)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert python(program, **cache)[0] == "42"
    assert python(program, **cache) == ["42", "1"]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    pytest.importorskip("pip")
    python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    files = [path for path in (ROOT / "edgeseg").rglob("*.*") if "__pycache__" not in path.parts]
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {str(path.relative_to(ROOT)) for path in files} <= set(archive.namelist())


def test_a_stale_cache_is_not_used(program):
    python(program)
    program.write_text(PROGRAM.format(factor=10))
    assert python(program) == ["210", "0"]


def test_it_runs_with_nowhere_to_cache(program, tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert python(program, HOME=str(blocked), XDG_CACHE_HOME=str(blocked), NUMBA_CACHE_DIR="") == ["42", "0"]


HOMELESS = """
import atexit, os, pwd, edgeseg.cli, edgeseg.store

del os.environ["HOME"], os.environ["XDG_STATE_HOME"]
pwd.getpwuid = {}.__getitem__
atexit.register(lambda: print(edgeseg.store.default_directory()))
edgeseg.cli.main()
"""


def test_a_user_with_no_home_still_has_default_folders():
    assert python("-c", HOMELESS, "settings", HOME="/")[-1] == "/nonexistent/.local/state/edgeseg/store"


@pytest.mark.parametrize(
    ("statement", "heavy"),
    [
        ("from edgeseg.cli.app import build_app; build_app()", {"numpy", "numba", "cv2", "zmq"}),
        ("import edgeseg; edgeseg.Client", {"numba", "cv2"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(statement, heavy):
    loaded = set(python("-c", f"{statement}; import sys; print(*sys.modules)"))
    assert "edgeseg" in loaded and not heavy & loaded
