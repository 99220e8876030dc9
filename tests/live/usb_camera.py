"""A simulated USB camera: the far end of fake_v4l2.c, and its entries in a simulated /sys."""

import shutil
import socket
import struct
import time
from typing import NamedTuple

import numpy as np

from tests.live.server import Server

BUFFER_FLAG_ERROR = 0x40
BYTES_PER_PIXEL = {"GREY": 1, "YU12": 1.5, "NV12": 1.5, "RGB3": 3}


class Late(NamedTuple):
    """A frame that has lain in the driver's queue."""

    picture: np.ndarray
    age_s: float


class UsbCamera(Server):
    """`script(mode)` yields arrays or bytes to send, seconds to pause, or `Late` frames. Then it unplugs.

    Modes are written as "Y16 160x120".
    """

    def __init__(self, root, usb_id, modes, script, number=0, period_s=0.005):
        self.device = f"/dev/video{number}"
        self._root, self._number = root, number
        self._modes, self._script, self._period_s = modes, script, period_s
        usb = root / "usb" / str(number)
        (usb / "interface").mkdir(parents=True)
        for name, value in zip(("idVendor", "idProduct"), usb_id.split(":"), strict=True):
            (usb / name).write_text(f"{value}\n")
        listener = socket.create_server(str(root / self.device[1:]), family=socket.AF_UNIX)
        for index in (0, 1):
            self._node(index).mkdir(parents=True)
            (self._node(index) / "device").symlink_to(usb / "interface")
            (self._node(index) / "index").write_text(f"{index}\n")
        super().__init__(listener)

    def serve(self, connection):
        table = [_described(mode) for mode in self._modes]
        connection.sendall(b"".join(struct.pack("4s3I", *row) for row in table).ljust(8 * 16, b"\0"))
        if not (started := connection.recv(4)):
            return
        index = struct.unpack("i", started)[0]
        format_, _, _, size = table[index]
        # OpenCV throws the first frame away.
        _send(connection, bytes(size), 0)
        for step in self._script(self._modes[index]):
            time.sleep(step if isinstance(step, float | int) else self._period_s)
            if not self.goes_on():
                return
            if not isinstance(step, float | int):
                picture, age_s = step if isinstance(step, Late) else (step, None)
                data = bytes(picture) if isinstance(picture, bytes) else picture.tobytes()
                _send(connection, data, BUFFER_FLAG_ERROR * (len(data) < size and format_ != b"MJPG"), age_s)

    def close(self):
        if not self.closed:
            for folder in (self._node(0), self._node(1), self._root / "usb" / str(self._number)):
                shutil.rmtree(folder)
            (self._root / self.device[1:]).unlink()
        super().close()

    def _node(self, index):
        return self._root / "sys/class/video4linux" / f"video{self._number + index}"


def _described(mode):
    format_, size = mode.split()
    width, height = map(int, size.split("x"))
    return format_.ljust(4).encode(), width, height, int(width * height * BYTES_PER_PIXEL.get(format_, 2))


def _send(connection, data, flags, age_s=None):
    # Unstamped as a rule, so that a busy machine makes no frame stale.
    seconds, fraction = divmod(0 if age_s is None else time.monotonic() - age_s, 1)
    connection.sendall(struct.pack("4I", len(data), flags, int(seconds), int(fraction * 1e6)) + data)
