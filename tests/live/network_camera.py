"""Simulated network cameras on loopback: H.264 over RTSP, and any bytes over HTTP."""

import base64
import re
import socket
import struct
import time

import cv2
import numpy as np

from tests.live.server import Server
from tests.scenes import write_video


class NetworkCamera(Server):
    """`script()` yields what to send, or seconds to pause. `login` is "user:password"."""

    def __init__(self, script, period_s=0.04, login=None, port=0):
        listener = socket.create_server(("127.0.0.1", port))
        self.port = listener.getsockname()[1]
        self._script, self._period_s, self._login = script, period_s, login
        super().__init__(listener)

    def requests(self, connection):
        """Each request's first word and headers, and whether it may be served."""
        received = b""
        while self.goes_on() and (more := connection.recv(4096)):
            received += more
            while b"\r\n\r\n" in received:
                head, received = received.split(b"\r\n\r\n", 1)
                allowed = self._login is None or base64.b64encode(self._login.encode()) in head
                yield head.decode().split()[0], head.decode(), allowed

    def paced(self):
        """After a pause the frames that were due come all at once, as over a link that was blocked."""
        due_s = time.monotonic()
        for step in self._script():
            if isinstance(step, float | int):
                time.sleep(step)
                continue
            due_s += self._period_s
            time.sleep(max(due_s - time.monotonic(), 0))
            if not self.goes_on():
                return
            yield step


REFUSAL = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\nContent-Length: 0'


class HttpCamera(NetworkCamera):
    content_type = "video/x-matroska"

    def url(self, login=""):
        return f"http://{login}127.0.0.1:{self.port}/thermal"

    def serve(self, connection):
        for _, _, allowed in self.requests(connection):
            status = f"200 OK\r\nContent-Type: {self.content_type}" if allowed else REFUSAL
            connection.sendall(f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n".encode())
            for chunk in self.paced() if allowed else ():
                connection.sendall(chunk)
            return


class MjpegCamera(HttpCamera):
    """The script yields pictures."""

    content_type = "multipart/x-mixed-replace; boundary=frame"

    def paced(self):
        for picture in super().paced():
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 98])[1].tobytes()
            yield b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (
                len(jpeg),
                jpeg,
            )


class RtspCamera(NetworkCamera):
    """The script yields blue-green-red pictures whose sides are multiples of 16, under 64 kB as YUV."""

    SDP = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=thermal\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
        "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:track\r\n"
    )

    def url(self, login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/thermal"

    def serve(self, connection):
        for method, head, allowed in self.requests(connection):
            status, body = "200 OK", ""
            if not allowed:
                status = REFUSAL
            elif method == "DESCRIBE":
                status, body = f"200 OK\r\nContent-Length: {len(self.SDP)}", self.SDP
            elif method == "SETUP":
                transport = "200 OK\r\nSession: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
                status = transport if "RTP/AVP/TCP" in head else "461 Unsupported Transport"
            sequence = re.search(r"CSeq: \d+", head)[0]
            connection.sendall(f"RTSP/1.0 {status}\r\n{sequence}\r\n\r\n{body}".encode())
            if method == "PLAY" and allowed:
                return self._play(connection)
        return None

    def _play(self, connection):
        sequence = 0
        for index, picture in enumerate(self.paced()):
            units = h264_units(picture, index)
            for unit in units:
                marker, ticks = 0x80 * (unit is units[-1]), round(index * self._period_s * 90_000)
                packet = struct.pack(">BBHII", 0x80, 96 | marker, sequence % 65536, ticks, 1) + unit
                connection.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                sequence += 1


def h264_units(picture, index):
    """A picture as baseline H.264 with uncompressed (I_PCM) macroblocks: OpenCV's wheels have no encoder."""

    def number(value):
        return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)

    def packed(bits):
        bits += "0" * (-len(bits) % 8)
        return int(bits, 2).to_bytes(len(bits) // 8, "big")

    rows, columns = (side // 16 for side in picture.shape[:2])
    sequence_set = "1" + "1" + number(2) + "1" + "0" + number(columns - 1) + number(rows - 1) + "1100" + "1"
    picture_set = "11" + "00" + "111" + "000" + "111" + "000" + "1"
    slice_header = "1" + number(7) + "1" + "0000" + number(index % 2) + "00" + "1"

    luma, blue, red = np.split(
        cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).reshape(-1), np.array([256, 320]) * rows * columns
    )
    blocks = np.hstack(
        [
            plane.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(-1, side * side)
            for plane, side in ((luma, 16), (blue, 8), (red, 8))
        ]
    )
    data = packed(slice_header + number(25)) + packed(number(25)).join(map(bytes, blocks)) + b"\x80"
    return [b"\x67\x42\x00\x1e" + packed(sequence_set), b"\x68" + packed(picture_set), b"\x65" + data]


def ffv1_chunks(frames, path):
    """16-bit frames as Matroska at 25 a second, cut into as many equal pieces as there are frames."""
    write_video(path, frames, fps=25)
    # A live stream states no duration: turn that element into a void of the same length.
    stream = path.read_bytes().replace(b"\x44\x89\x88", b"\xec\x89\x00", 1)
    return [bytes(piece) for piece in np.array_split(np.frombuffer(stream, np.uint8), len(frames))]
