import multiprocessing
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest

from tests.live.scenes import take
from tests.live.usb_camera import UsbCamera


@pytest.fixture(scope="session")
def usb_environment():
    """The environment of a process whose V4L2 devices are simulated."""
    compiler = shutil.which("cc")
    if compiler is None or not Path("/usr/include/linux/videodev2.h").exists():
        pytest.skip("the simulated camera needs a C compiler and the Linux headers")
    # Not tmp_path: the path of a socket must be short.
    with tempfile.TemporaryDirectory() as root:
        Path(root, "dev").mkdir()
        code, library = Path(__file__).with_name("fake_v4l2.c"), f"{root}/fake_v4l2.so"
        subprocess.run([compiler, "-shared", "-fPIC", "-o", library, code, "-ldl"], check=True)
        yield {"LD_PRELOAD": library, "FAKE_V4L2_ROOT": root}


@pytest.fixture
def plug(usb_environment):
    """Plugs in a `UsbCamera` until the test ends."""
    root = Path(usb_environment["FAKE_V4L2_ROOT"])
    with ExitStack() as cameras:
        yield lambda *given, **options: cameras.enter_context(UsbCamera(root, *given, **options))


@pytest.fixture(scope="session")
def usb_process(usb_environment):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        with mock.patch.dict(os.environ, usb_environment):
            process.submit(os.getpid).result()
        yield process


@pytest.fixture
def read(usb_process):
    """`scenes.take`, run in a process that sees the simulated devices."""
    return lambda *given, **settings: usb_process.submit(take, *given, **settings).result(60)
