"""A poor radio on loopback: a TCP relay that throttles, resets and falls silent."""

import asyncio
import socket
import struct
import threading
import time

PACKET_BYTES = 1400
BUFFER_PACKETS = 360


class Relay:
    """All connections share one queue each way, of 500 kB, as they would share a radio's buffer."""

    def __init__(self, target: str, bits_per_s: float | None = None) -> None:
        self._port, self._bits_per_s = int(target.rpartition(":")[2]), bits_per_s
        self._writers: set[asyncio.StreamWriter] = set()
        self._dead: set[asyncio.StreamWriter] = set()
        self._silent_until_s = 0.0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)

    def __enter__(self) -> "Relay":
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def reset(self) -> None:
        """Cut every connection, and lose what was on its way."""
        self._loop.call_soon_threadsafe(self._reset)

    def fall_silent(self, seconds: float) -> None:
        """Every connection that is open, or opens meanwhile, dies without a word to either end."""
        self._silent_until_s = time.monotonic() + seconds
        self._loop.call_soon_threadsafe(lambda: self._dead.update(self._writers))

    def _reset(self) -> None:
        for writer in list(self._writers):
            if not writer.is_closing():
                no_linger = struct.pack("ii", 1, 0)
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)
                writer.transport.abort()

    async def _serve(self) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        self._up, self._down = asyncio.Queue(BUFFER_PACKETS), asyncio.Queue(BUFFER_PACKETS)
        radios = [asyncio.create_task(self._transmit(queue)) for queue in (self._up, self._down)]
        self._calls = set(radios)
        server = await asyncio.start_server(self._accept, sock=self._listener)
        self._ready.set()
        await self._stop.wait()
        server.close()
        self._reset()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._calls.add(call := asyncio.create_task(self._connect(reader, writer)))
        call.add_done_callback(self._calls.discard)

    async def _connect(self, ground_reader: asyncio.StreamReader, ground: asyncio.StreamWriter) -> None:
        try:
            air_reader, air = await asyncio.open_connection("127.0.0.1", self._port)
        except OSError:
            ground.close()
            return
        for writer in (ground, air):
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._writers |= {ground, air}
        if time.monotonic() < self._silent_until_s:
            self._dead |= {ground, air}
        await asyncio.gather(
            self._pump(ground_reader, air, self._up), self._pump(air_reader, ground, self._down)
        )

    async def _pump(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, queue: asyncio.Queue
    ) -> None:
        packet = b"first"
        while packet:
            try:
                packet = await reader.read(PACKET_BYTES if self._bits_per_s else 65536)
            except OSError:
                packet = b""
            if writer not in self._dead:
                await queue.put((writer, packet, time.monotonic()))

    async def _transmit(self, queue: asyncio.Queue) -> None:
        free_s = 0.0
        while True:
            writer, packet, queued_s = await queue.get()
            if self._bits_per_s:
                free_s = max(free_s, queued_s) + 8 * len(packet) / self._bits_per_s
                await asyncio.sleep(free_s - time.monotonic())
            if writer in self._dead or writer.is_closing():
                continue
            if packet:
                writer.write(packet)
            else:
                writer.close()
