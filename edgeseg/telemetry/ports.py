"""The ways to reach an autopilot. Each raises OSError when it fails, and is then opened anew."""

import contextlib
import os
import re
import socket
import termios
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import serial

from edgeseg.telemetry.telemetry import TelemetryError

DEFAULT_BAUD = 57600
READ_BYTES = 65536

UDP = re.compile(r"(?:udp(?:in|(out))?:(?://)?)?((?:[\w-]{1,63}\.)*[\w-]{0,63}):(\d{1,5})", re.I | re.ASCII)
SERIAL = re.compile(r"(?:serial:(?://)?)?(/.+?)(?:[:,]\s*([1-9]\d{3,6}))?", re.IGNORECASE)


class Port(Protocol):
    def fileno(self) -> int: ...

    def read(self) -> bytes:
        """What has arrived. Call it when `select` says that there is something."""

    def keep_sender(self) -> None:
        """Write from now on to whoever sent the last bytes read."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


def port_opener(address: str) -> Callable[[], Port]:
    if (udp := UDP.fullmatch(address)) and 0 < int(udp[3]) < 65536 and udp[2].lower() not in ("udp", "tcp"):
        return lambda: UdpPort((udp[2] or "127.0.0.1", int(udp[3])), listen=not udp[1])
    if (device := SERIAL.fullmatch(address)) and not (Path(device[1]).is_file() or Path(device[1]).is_dir()):
        return lambda: SerialPort(device[1], int(device[2] or DEFAULT_BAUD))
    raise TelemetryError(
        f"mavlink: {address!r} is not a serial port (/dev/ttyAMA0:57600), "
        "a UDP address (udp:127.0.0.1:14550 or udpout:HOST:PORT) or a .tlog file"
    )


class SerialPort:
    def __init__(self, device: str, baud: int) -> None:
        try:
            self._serial = serial.Serial(device, baud, timeout=0, exclusive=True)
        except (ValueError, termios.error) as error:
            raise OSError(str(error)) from None

    def fileno(self) -> int:
        return int(self._serial.fileno())

    def read(self) -> bytes:
        return bytes(self._serial.read(READ_BYTES))

    def keep_sender(self) -> None:
        """A wire has only one other end."""

    def write(self, data: bytes) -> None:
        # pyserial would spin while the other end reads nothing.
        with contextlib.suppress(BlockingIOError):
            os.write(self.fileno(), data)

    def close(self) -> None:
        self._serial.close()


class UdpPort:
    def __init__(self, address: tuple[str, int], listen: bool) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._peer: Any = None if listen else address
        self._sender: Any = None
        if listen:
            try:
                self._socket.bind(address)
            except OSError:
                self._socket.close()
                raise

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> bytes:
        data, self._sender = self._socket.recvfrom(READ_BYTES)
        return data

    def keep_sender(self) -> None:
        self._peer = self._sender

    def write(self, data: bytes) -> None:
        if self._peer:
            self._socket.sendto(data, self._peer)

    def close(self) -> None:
        self._socket.close()
