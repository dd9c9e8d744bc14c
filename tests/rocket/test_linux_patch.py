"""FaSe's patch for Linux, checked for function under QEMU, where a flush is only counted."""

import subprocess
from dataclasses import replace

import pytest

from helpers import ROOT, guest, linux_source
from leaklab.catalogue.defenses.base import RocketSetup
from leaklab.catalogue.defenses.fase import CLSF_ENABLE, FaseClsf, FaseLlsf, FullFlush
from leaklab.catalogue.entry import Sources
from leaklab.errors import ProgramFailed, RunFailed
from leaklab_workers import toolchain
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.targets.rocket import linux, wire
from leaklab_workers.targets.rocket.image import flat
from leaklab_workers.targets.rocket.linux import boot, job
from leaklab_workers.targets.rocket.linux.system import SBI
from leaklab_workers.targets.rocket.soc import outcome_of
from leaklab_workers.toolchain import linux as kernel_tree
from rocket import linux_twins

FOLDER = ROOT / "hardware/rocket/linux"
DEVICES = ("UART=(*(volatile uint8_t *)0x10000000)", "CONTROL=(*(volatile int *)0x100000)")
STUBS = Sources(
    (str(ROOT / "tests/rocket/qemu/stubs.c"),),
    flags=(*(f"-D{each}" for each in DEVICES), "-DHALT=0x5555"),
    kind="bare",
)
ROUNDS = 100
pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600), linux_source]


@pytest.fixture(scope="module")
def system():
    sbi = flat(toolchain.build(SBI + STUBS, "riscv64").read_bytes())
    return replace(linux.build_system(lambda _: None), sbi=sbi)


@pytest.fixture
def emulate(system, tmp_path):
    def emulate(name, *arguments, design="fase", parameters="", setup=None, change=lambda s: s):
        work = Job(
            [Program(name, guest(f"tests/rocket/user/{name}.c").read_bytes(), arguments)], [], 1
        )
        packed = linux.pack(work, setup or RocketSetup())
        command = ["qemu-system-riscv64", "-accel", "tcg", "-machine", "virt", "-bios", "none"]
        command += ["-icount", "shift=0,sleep=off", "-display", "none", "-serial", "stdio"]
        for address, data in linux.segments(change(system), design, packed, parameters).items():
            (tmp_path / str(address)).write_bytes(data)
            command += ["-device", f"loader,file={tmp_path}/{address},addr={address},force-raw=on"]
        done = subprocess.run(command, input=b"", capture_output=True, timeout=300, check=True)
        frames = wire.Frames()
        frames.feed(done.stdout)
        frames.check()
        return outcome_of(work, frames).with_reports() | {"console": frames.text(wire.CONSOLE)}

    return emulate


def about(count):
    """A tick or a kernel thread may add a few."""
    return pytest.approx(count + 4, abs=4)


@pytest.mark.parametrize("name", ["fase.patch", "fase-bindings.patch"])
def test_the_patch_applies_and_passes_checkpatch(name, tmp_path):
    kernel_tree.unpack(FOLDER / name, tmp_path, whole=False)
    options = ["--no-tree", "--no-signoff", "--ignore", "FILE_PATH_CHANGES"]
    done = subprocess.run(["perl", "scripts/checkpatch.pl", *options, FOLDER / name], cwd=tmp_path)
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("design", "parameters", "logged", "config"),
    [
        ("fase", "", "llsf,switch,pad=0", 0),
        ("full-flush", "", "full,switch,pad=0", 0),
        ("fase", "fase=clsf,pad=300", "clsf,switch,pad=300", CLSF_ENABLE | 300),
        ("fase", "fase=llsf,pad=70000", "malformed", 0),
        ("full-flush", "fase=clsf", "not on this hardware", 0),
    ],
)
def test_each_change_of_address_space_flushes_once(emulate, design, parameters, logged, config):
    got = emulate("flushes", design=design, parameters=parameters)
    assert logged in got["console"] and "WARNING" not in got["console"]
    assert (got["config"], got["marks"]) == (config, config >= CLSF_ENABLE)
    assert got["between_processes"] == about(2 * ROUNDS)
    assert got["in_calls"] == got["between_threads"] == about(0)


def test_at_traps_each_entry_and_each_exit_flushes(emulate):
    got = emulate("flushes", parameters="fase=llsf,trap")
    assert got["in_calls"] == about(2 * ROUNDS)
    # A round has four calls. If the answer preempts the other thread, its exit from the last write
    # and its entry to the next read come after the count.
    assert got["between_threads"] >= 8 * ROUNDS - 2


@pytest.mark.parametrize(("design", "parameters"), [("baseline", ""), ("fase", "fase=off")])
def test_nothing_is_flushed_without_the_hardware_or_when_off(emulate, design, parameters):
    got = emulate("flushes", design=design, parameters=parameters)
    assert got["in_calls"] == got["between_processes"] == got["marks"] == 0


def test_a_run_sets_its_mode_after_the_boot_and_fails_if_it_cannot(emulate):
    setup = FaseClsf(flush_at="trap", pad=7).rocket_setup()
    got = emulate("flushes", parameters="fase=off", setup=setup)
    assert got["config"] == CLSF_ENABLE | 7 and got["in_calls"] == about(2 * ROUNDS)
    for design, defense in (("baseline", FullFlush()), ("full-flush", FaseLlsf())):
        with pytest.raises(ProgramFailed, match="kernel/fase: Not supported"):
            emulate("flushes", design=design, setup=defense.rocket_setup())


def test_scf_is_clear_in_the_kernel(emulate):
    assert emulate("flushes", parameters="fase=clsf,trap")["while_critical"] == 0
    twin = emulate("flushes", parameters="fase=clsf,trap", change=linux_twins.never_clears_scf)
    assert twin["while_critical"] > ROUNDS


def test_scf_stays_with_its_task(emulate):
    assert emulate("scf")["traps"] > 5
    assert emulate("processes", parameters="fase=clsf")["context_switches"] >= 6
    with pytest.raises(ProgramFailed, match="a system call lost scf"):
        emulate("scf", change=linux_twins.never_restores_scf)


@pytest.mark.parametrize(
    ("way", "said"), [("faults", "139: Segmentation fault"), ("flushes", "132: Illegal")]
)
def test_a_program_that_is_killed_is_named_with_its_signal(emulate, way, said):
    with pytest.raises(ProgramFailed, match=f"ends ended with status {said}"):
        emulate("ends", f"{way}=1")


def test_a_panic_ends_the_run_with_the_kernels_last_lines(emulate):
    with pytest.raises(RunFailed, match=r"(?s)panicked.*last said.*Kernel panic - not syncing"):
        emulate("ends", change=lambda system: replace(system, initramfs=b"\0" * 4))


def test_a_hang_ends_the_run(emulate, monkeypatch):
    with pytest.raises(RunFailed, match=r"(?s)hung, or every process slept.*Run /init"):
        emulate("ends", "sleeps=1")
    monkeypatch.setattr(boot, "BOOT_CYCLES", job.HANG_CYCLES)
    spins = bytes.fromhex("6f000000")  # With interrupts off.
    with pytest.raises(RunFailed, match=f"hung.* at pc {boot.KERNEL:#x}"):
        emulate("ends", change=lambda system: replace(system, kernel=spins))
