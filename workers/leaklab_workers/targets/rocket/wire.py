"""What goes over the SoC's UART. firmware/rom/rom.c and firmware/device.h are the other end."""

import itertools
import struct
from dataclasses import dataclass, field

from leaklab.errors import RunFailed

RESTART = b"\xd1LEAKRST"
GREETING = b"ROM"
GREETING_BYTES = 6
KINDS = OUTPUT, ERRORS, END, CONSOLE, FAILURE = range(1, 6)
LAST_LINES = 25


def checksum(data: bytes, start: int = 0) -> bytes:
    sums = list(itertools.accumulate(data, initial=start))
    return struct.pack("<HH", sums[-1] & 0xFFFF, sum(sums[1:]) & 0xFFFF)


def command(address: int, data: bytes = b"") -> bytes:
    """Stores the data there; with none, jumps there."""
    return struct.pack("<II", address, len(data)) + data


@dataclass
class Frames:
    """Gathers the frames of a running program, however they are cut up."""

    streams: dict[int, bytearray] = field(
        default_factory=lambda: {kind: bytearray() for kind in KINDS}
    )
    _pending: bytes = b""

    def feed(self, data: bytes) -> None:
        data, at = self._pending + data, 0
        while len(data) - at >= 3:
            kind, size = struct.unpack_from("<BH", data, at)
            if kind in self.streams and len(data) - at < size + 7:
                break
            body, at = data[at + 3 : at + 3 + size], at + size + 7
            if kind not in self.streams or data[at - 4 : at] != checksum(body, kind):
                raise RunFailed("what the SoC sent fails its checksum; check the line and its rate")
            self.streams[kind] += body
        self._pending = data[at:]

    @property
    def ended(self) -> bool:
        return bool(self.streams[END] or self.streams[FAILURE])

    def text(self, kind: int) -> str:
        return self.streams[kind].decode(errors="replace")

    def stopped(self, why: str) -> RunFailed:
        """The error for a run that did not reach its end."""
        lines = self.text(CONSOLE).splitlines()[-LAST_LINES:]
        return RunFailed("\n  ".join([f"{why}; the kernel last said:", *lines]) if lines else why)

    def check(self) -> None:
        if self.streams[FAILURE]:
            raise self.stopped(self.text(FAILURE))
