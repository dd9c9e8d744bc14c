"""The same SoC on a board, which the environment names."""

import contextlib
import os
import shlex
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import serial

from leaklab.catalogue.machines.rocket import ROCKET
from leaklab.errors import BadInput, RunFailed
from leaklab.spec import Spec
from leaklab_workers.processes.child import run_child
from leaklab_workers.processes.exclusive import exclusively
from leaklab_workers.targets.rocket import linux, wire
from leaklab_workers.targets.rocket.build import DESIGNS, Waiting
from leaklab_workers.targets.rocket.image import RAM, Board
from leaklab_workers.targets.rocket.soc import Soc, setup_for

PROGRAMMER = "openFPGALoader --board zcu102 {bitstream}"
BAUD = 921_600
ANSWER_SECONDS = 10
BLOCK_BYTES = 4096
ATTEMPTS = 3

Poll = Callable[[int], None]


def readiness() -> str:
    port = os.environ.get("LEAKLAB_FPGA_PORT")
    if not port or not Path(port).exists():
        missing = f"there is no {port}; " if port else ""
        raise RunFailed(f"{missing}set LEAKLAB_FPGA_PORT to the board's serial port")
    return port


@contextlib.contextmanager
def connect(spec: Spec, waiting: Callable[[str], None]) -> Iterator["Fpga"]:
    port = readiness()
    try:
        baud = int(os.environ.get("LEAKLAB_FPGA_BAUD") or BAUD)
    except ValueError as error:
        raise BadInput("LEAKLAB_FPGA_BAUD is not a number") from error
    try:
        with (
            exclusively("board", str(Path(port).resolve()), waiting),
            serial.Serial(port, baud, timeout=0.1, write_timeout=ANSWER_SECONDS) as line,
        ):
            board = Fpga(spec, line, waiting)
            try:
                yield board
            finally:
                line.write(wire.RESTART)  # So that an abandoned program does not run on.
    except serial.SerialException as error:
        raise RunFailed(f"cannot use the board on {port}: {error}") from error


def _check_room(memory_bytes: int) -> None:
    if memory_bytes < linux.MEMORY_BYTES:
        raise RunFailed(
            f"Linux needs {linux.MEMORY_BYTES >> 20} MiB of memory, and this board's design has "
            f"{memory_bytes >> 20}: the ZCU102 top uses block RAM, and has no port for the board's "
            "DRAM. Remove `os`, or use `target: rocket`"
        )


class Fpga(Soc):
    parallel = False

    def __init__(self, spec: Spec, line: serial.Serial, waiting: Waiting = lambda _: None) -> None:
        self._line, self._seconds = line, spec.time_limit
        if spec.os:  # Before the minutes that Linux takes to build.
            board = self.prepare(setup_for(spec.defenses).design, lambda _: waiting("connecting"))
            _check_room(board.memory_bytes)
        super().__init__(spec, waiting)

    def provenance(self) -> dict[str, Any]:
        return {
            "board": {"baud": self._line.baudrate, "designs": self.designs}
        } | super().provenance()

    def prepare(self, design: str, poll: Poll) -> Board:
        described = self._restart(poll)
        if not described or described[0] != DESIGNS[design]:
            self._program(design, poll)
            described = self._restart(poll)
        if not described:
            raise RunFailed(
                "the board does not answer, even after programming; check port and rate"
            )
        if described[0] != DESIGNS[design]:
            raise RunFailed(f"the board runs design {described[0]}, though {design} was programmed")
        if described[2]:  # The other end of the line is Verilator.
            self.evidence = "rtl"
        return Board(1 << described[1], False, ROCKET.kernel.time_slice)

    def run_image(self, design: str, image: bytes, poll: Poll) -> wire.Frames:
        return self._run({RAM: image}, poll)

    def run_linux(self, design: str, job: bytes, poll: Poll) -> wire.Frames:
        """A board has no saved state, so each job boots."""
        assert self.linux
        _check_room(self.prepare(design, poll).memory_bytes)
        return self._run(linux.segments(self.linux, design, job), poll)

    def _run(self, segments: Mapping[int, bytes], poll: Poll) -> wire.Frames:
        for address, data in segments.items():
            at = 0
            while at < len(data):
                block = data[at : at + BLOCK_BYTES]
                if wire.RESTART in block:
                    block = block[: block.index(wire.RESTART) + 1]
                self._store(address + at, block, poll)
                at += len(block)
        self._line.write(wire.command(RAM))
        frames, deadline = wire.Frames(), time.monotonic() + self._seconds
        while not frames.ended:
            if time.monotonic() > deadline:
                limit = f"the time limit of {self._seconds:g} s"
                raise frames.stopped(f"the board was stopped at {limit}")
            frames.feed(self._line.read(BLOCK_BYTES))
            poll(len(frames.streams[wire.OUTPUT]))
        frames.check()
        return frames

    def _store(self, address: int, block: bytes, poll: Poll) -> None:
        for _ in range(ATTEMPTS):
            self._line.write(wire.command(address, block))
            if self._read(lambda answer: len(answer) >= 4, poll) == wire.checksum(block):
                return
            self._restart(poll)
        raise RunFailed(
            f"a block failed its checksum {ATTEMPTS} times; check the line and its rate"
        )

    def _restart(self, poll: Poll) -> bytes | None:
        """The design's number, its bits of address, and whether it is simulated."""
        self._line.reset_input_buffer()
        self._line.write(wire.RESTART)
        answer = self._read(lambda got: got[-wire.GREETING_BYTES : -3] == wire.GREETING, poll)
        return answer and answer[-3:]

    def _read(self, is_whole: Callable[[bytes], bool], poll: Poll) -> bytes | None:
        got, deadline = b"", time.monotonic() + ANSWER_SECONDS
        while not is_whole(got):
            if time.monotonic() > deadline:
                return None
            got += self._line.read(1)
            poll(0)
        return got

    def _program(self, design: str, poll: Poll) -> None:
        bitstream = Path(os.environ.get("LEAKLAB_FPGA_BITSTREAMS", ""), f"{design}.bit")
        if not bitstream.is_file():
            raise RunFailed(f"{bitstream} is missing; name its folder in LEAKLAB_FPGA_BITSTREAMS")
        words = shlex.split(os.environ.get("LEAKLAB_FPGA_PROGRAMMER") or PROGRAMMER)
        command = [word.replace("{bitstream}", str(bitstream)) for word in words]
        done = run_child(command, seconds=600, poll=lambda _: poll(0))
        if done.status != 0:
            raise RunFailed(f"{command[0]} could not program the board: {done.stderr[-500:]}")
