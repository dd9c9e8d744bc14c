"""The arm64 kernel under firmware that allows CPUACTLR_EL1, or does not.

QEMU's ACTLR_EL2 is always 0, as a stock Raspberry Pi leaves it, and traps nothing. So these tests
change instructions of the built image: the one read of ACTLR_EL2, for firmware that sets it; and
the value of HCR_EL2, whose bit TIDCP traps the same register to the same place.
"""

import re
import shutil
import struct
import subprocess

import pytest

from helpers import linux_source, run
from leaklab.errors import RunFailed
from leaklab_workers.targets import qemu
from leaklab_workers.toolchain import linux

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600), linux_source]
# mrs x0, actlr_el2 becomes mov x0, #1.
ALLOWED = ([0xD53C1020], [0xD2800020])
# movk x0, #0x300, lsl #32; movk x0, #0x8000, lsl #16. The second gains bit 20.
TRAPPED = ([0xF2C06000, 0xF2B00000], [0xF2C06000, 0xF2B00200])
REGISTER = "s3_1_c15_c2_0"


@pytest.fixture
def boot(monkeypatch, tmp_path):
    """Its `log` then has each instruction that ran."""
    build, run_child = linux.build, qemu.run_child

    def booted(*changes, level=2, **spec):
        def changed(*arguments, **options):
            image = shutil.copytree(build(*arguments, **options), tmp_path / "kernel") / "image"
            for change in changes:
                old, new = (struct.pack(f"<{len(words)}I", *words) for words in change)
                assert image.read_bytes().count(old) == 1
                image.write_bytes(image.read_bytes().replace(old, new))
            return image.parent

        def logged(command, **options):
            more = ["-d", "in_asm", "-D", booted.log]
            more += ["-machine", f"virtualization={'on' if level == 2 else 'off'}"]
            return run_child([*command, *more] if "-kernel" in command else command, **options)

        monkeypatch.setattr(linux, "build", changed)
        monkeypatch.setattr(qemu, "run_child", logged)
        workload = {"name": "prefence-checks", "architecture": "arm64", "mode": "on"}
        return run(workload=workload, target="qemu", **spec).measured.counters

    booted.log = tmp_path / "instructions"
    return booted


@pytest.fixture
def trapping_qemu():
    said = subprocess.run(["qemu-system-aarch64", "--version"], capture_output=True, text=True)
    if tuple(map(int, re.search(r"(\d+)\.(\d+)", said.stdout).groups())) < (8, 2):
        pytest.skip("QEMU has TIDCP from 8.2 on")


@pytest.mark.parametrize(("level", "changes"), [(1, []), (2, []), (2, [ALLOWED])])
def test_the_register_is_touched_only_if_the_firmware_allows(boot, level, changes):
    assert boot(*changes, level=level) == {"fails_closed": 3}
    assert (REGISTER in boot.log.read_text()) == bool(changes)


def test_where_the_register_is_trapped_it_boots_and_fails_closed(trapping_qemu, boot):
    assert boot(TRAPPED) == {"fails_closed": 3}


def test_the_twin_that_does_not_look_first_hangs_there(trapping_qemu, boot):
    with pytest.raises(RunFailed, match="20 s"):
        boot(TRAPPED, ALLOWED, time_limit=20)
    assert REGISTER in boot.log.read_text()
