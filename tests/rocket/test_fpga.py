"""The board's driver, against the verilated SoC over a pseudo-terminal."""

import os
import pty
import re
import subprocess
import threading
import time
import tty

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import ROOT, guest, leaklab, linux_source, run
from leaklab.errors import RunFailed
from leaklab.spec import resolve_spec
from leaklab_workers.targets import fpga
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.targets.rocket import build, wire

SPEC = {"workload": {"name": "embedded", "kernel": "crc", "rounds": 1}, "repeats": 2}
slow = pytest.mark.slow
pytestmark = pytest.mark.timeout(3600)


class Board:
    """It runs whichever design's "bitstream" its programmer has last copied into place."""

    def __init__(self, folder, designs):
        self.simulators = {design: build.simulator(design, lambda _: None) for design in designs}
        self.master, self.slave = pty.openpty()
        tty.setraw(self.slave)
        self.loaded, self.programmed, self.running = folder / "loaded", [], None
        for design in designs:
            (folder / f"{design}.bit").write_text(design)
        wait = f"while [ -e {self.loaded} ]; do sleep 0.05; done"
        self.environment = {
            "LEAKLAB_FPGA_PORT": os.ttyname(self.slave),
            "LEAKLAB_FPGA_BITSTREAMS": str(folder),
            "LEAKLAB_FPGA_PROGRAMMER": f"sh -c 'ln {{bitstream}} {self.loaded}; {wait}; sleep 1'",
        }
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        while not self.stopped.wait(0.05):
            if self.loaded.exists():
                self.power_off()
                self.programmed.append(self.loaded.read_text())
                command = [self.simulators[self.programmed[-1]], "20", str(10**12)]
                self.running = subprocess.Popen(command, stdin=self.master, stdout=self.master)
                self.loaded.unlink()
        self.power_off()

    def power_off(self):
        if self.running:
            self.running.kill()
            self.running.wait()


@pytest.fixture
def board(request, tmp_path, monkeypatch):
    made = Board(tmp_path, getattr(request, "param", ["baseline"]))
    for name, value in made.environment.items():
        monkeypatch.setenv(name, value)
    yield made
    made.stopped.set()
    made.thread.join()


@slow
@pytest.mark.parametrize("board", [["baseline", "fase"]], indirect=True)
def test_the_driver_programs_loads_runs_and_reads(board):
    defenses = [{"name": "fase-llsf", "flush_at": "trap"}]
    result = run(**SPEC, target="fpga", defenses=defenses)
    simulated = run(**SPEC, target="rocket", defenses=defenses)
    assert board.programmed == ["fase", "baseline"] * 2 and result.evidence == "rtl"
    for arm in ("measured", "control"):
        cycles = simulated.arms[arm].counters["cycles"]
        assert result.arms[arm].counters["cycles"] == pytest.approx(cycles, rel=0.05)


@slow
def test_a_program_that_runs_on_is_stopped_and_the_next_run_restarts_the_board(board):
    endless = {"workload": SPEC["workload"] | {"rounds": 10**7}, "time_limit": 2}
    with pytest.raises(RunFailed, match="time limit of 2 s"):
        run(**endless, target="fpga")
    assert run(**SPEC, target="fpga").measured.counters["instructions"] > 10_000
    assert board.programmed == ["baseline"]


@slow
def test_a_block_that_arrives_damaged_is_sent_again(board, monkeypatch):
    faults, command = [True], wire.command

    def damaged(address, data=b""):
        return command(address, data[::-1] if data and faults and faults.pop() else data)

    monkeypatch.setattr(wire, "command", damaged)
    assert run(**SPEC, target="fpga").measured.counters["cycles"] > 0 and not faults


@slow
@linux_source
def test_a_board_with_enough_memory_boots_linux_for_a_job(board, monkeypatch):
    board.loaded.write_text("baseline")
    monkeypatch.setattr(fpga, "ANSWER_SECONDS", 600)  # A simulated board may be starved of time.
    while not board.running:
        time.sleep(0.05)
    spec = resolve_spec(SPEC | {"target": "fpga", "os": "linux"})
    with fpga.connect(spec, lambda _: None) as target:
        program = Program("ends", guest("tests/rocket/user/ends.c").read_bytes())
        assert target.execute(Job([program], [], 1), lambda _: None).counters["traps"] > 0


def test_linux_is_refused_on_the_zcu102_for_its_memory(monkeypatch):
    top = (ROOT / "hardware/fpga/zcu102/zcu102_top.v").read_text()
    bits = int(re.findall(r"ADDRESS_BITS\((\d+)\)", top)[0])
    monkeypatch.setattr(fpga.Fpga, "_restart", lambda *_: bytes([0, bits, 0]))
    monkeypatch.setenv("LEAKLAB_FPGA_PORT", os.ttyname(pty.openpty()[1]))
    with pytest.raises(
        RunFailed, match="Linux needs 64 MiB of memory, and this board's design has 2"
    ):
        run(**SPEC, target="fpga", os="linux")


@slow
def test_the_boards_project_has_all_that_its_script_reads(tmp_path):
    assert leaklab("fpga", tmp_path).returncode == 0
    primitives = tmp_path / "primitives.sv"
    primitives.write_text(
        "module IBUFDS(input I, IB, output O); endmodule\n"
        "module BUFG(input I, output O); endmodule\n"
        "module BUFGCE_DIV #(parameter BUFGCE_DIVIDE = 1) (input I, CE, CLR, output O); endmodule\n"
    )
    files = [primitives, *tmp_path.glob("*.v"), *tmp_path.glob("fase/*.v")]
    lint = ["verilator", "--lint-only", "-Wno-fatal", "-DSYNTHESIS", "--top-module", "zcu102_top"]
    assert subprocess.run([*lint, *files], capture_output=True).returncode == 0
    assert (tmp_path / "build.tcl").exists() and (tmp_path / "zcu102.xdc").exists()


def test_the_clocks_pins_reach_the_divider_through_a_plain_buffer():
    """A high-density bank can drive only a BUFGCE, which a BUFG becomes (UG1192)."""
    top = (ROOT / "hardware/fpga/zcu102/zcu102_top.v").read_text()
    cells = re.findall(r"(\w*BUF\w*) .*\.I\((\w+)\).*\.O\((\w+)\)", top)
    net, path = "clock_p", []
    while driven := [(kind, out) for kind, given, out in cells if given == net]:
        ((kind, net),) = driven
        path.append(kind)
    assert (path, net) == (["IBUFDS", "BUFG", "BUFGCE_DIV"], "clock")


@pytest.mark.parametrize("board", [[]], indirect=True)
def test_a_silent_board_and_a_failing_programmer_are_named(board, tmp_path, monkeypatch):
    monkeypatch.setattr(fpga, "ANSWER_SECONDS", 0.2)
    with pytest.raises(RunFailed, match=r"baseline\.bit is missing"):
        run(**SPEC, target="fpga")
    (tmp_path / "baseline.bit").touch()
    for programmer, reason in (("false", "could not program"), ("true", "does not answer")):
        monkeypatch.setenv("LEAKLAB_FPGA_PROGRAMMER", programmer)
        with pytest.raises(RunFailed, match=reason):
            run(**SPEC, target="fpga")


@given(st.binary(min_size=1, max_size=300), st.integers(1, 20), st.integers(0, 10**6))
def test_frames_survive_any_cutting_and_a_flipped_bit_never_passes(body, piece, bit):
    frame = bytes([wire.OUTPUT]) + len(body).to_bytes(2, "little") + body
    frame += wire.checksum(body, wire.OUTPUT)
    frames = wire.Frames()
    for at in range(0, len(frame), piece):
        frames.feed(frame[at : at + piece])
    assert frames.streams[wire.OUTPUT] == body
    flipped = bytearray(frame)
    flipped[3 + bit // 8 % len(body)] ^= 1 << bit % 8
    with pytest.raises(RunFailed, match="checksum"):
        wire.Frames().feed(bytes(flipped))
