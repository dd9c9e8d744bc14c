"""The three parts of a boot: the SBI layer, the patched kernel, and an initramfs."""

import difflib
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from leaklab.catalogue.entry import Sources
from leaklab_workers import toolchain
from leaklab_workers.processes.child import run_child
from leaklab_workers.targets.rocket.build import BARE, CHANGES, FIRMWARE, Waiting, source
from leaklab_workers.targets.rocket.image import flat
from leaklab_workers.toolchain import linux

FOLDER = "hardware/rocket/linux"
SBI = BARE + Sources((f"{FIRMWARE}/sbi/*.[cS]",), (FOLDER,))
INIT = Sources((f"{FOLDER}/init.c",))
# Where each of the bench driver's files goes in Linux's tree.
DRIVER = {
    "driver/leaklab.c": "drivers/misc/leaklab.c",
    "driver/leaklab.h": "include/linux/leaklab.h",
    "bench.h": "drivers/misc/leaklab_bench.h",
}
FILES = """
dir /dev 755 0 0
dir /proc 755 0 0
dir /tmp 777 0 0
nod /dev/mem 600 0 0 c 1 1
nod /dev/null 666 0 0 c 1 3
nod /dev/zero 666 0 0 c 1 5
nod /dev/urandom 666 0 0 c 1 9
nod /dev/output 666 0 0 c 240 1
nod /dev/errors 666 0 0 c 240 2
file /init init 755 0 0
"""


@dataclass(frozen=True)
class System:
    sbi: bytes
    kernel: bytes
    initramfs: bytes
    description: str


def build_system(waiting: Waiting) -> System:
    with tempfile.TemporaryDirectory(prefix="leaklab-") as work:
        patch, init = Path(work, "patch"), Path(work, "init")
        patch.write_text(whole_patch())
        config = source("rocket/linux/linux.config")
        built = linux.build("riscv64", patch, [config], lambda _: waiting("building Linux (once)"))
        init.write_bytes(toolchain.build(INIT, "riscv64").read_bytes())
        os.utime(init, (0, 0))
        packer: list[str | Path] = [built / "gen_init_cpio", "-t", "0", "-"]
        initramfs = run_child(packer, seconds=60, cwd=init.parent, stdin=FILES.encode()).stdout
    kernel = (built / "image").read_bytes()
    version = re.findall(rb"Linux version ([\d.]+)", kernel)[0].decode()
    sbi = flat(toolchain.build(SBI, "riscv64").read_bytes())
    return System(sbi, kernel, initramfs, f"Linux {version} ({built.name})")


def whole_patch() -> str:
    """The defences' patches, and then the bench driver with its hooks."""
    names = [*(change.linux_patch for change in CHANGES), "rocket/linux/driver/hooks.patch"]
    parts = [source(name).read_text() for name in names if name]
    for ours, theirs in DRIVER.items():
        lines = source(f"rocket/linux/{ours}").read_text().splitlines(keepends=True)
        parts += [f"diff --git a/{theirs} b/{theirs}\nnew file mode 100644\n"]
        parts += difflib.unified_diff([], lines, "/dev/null", f"b/{theirs}")
    return "".join(parts)
