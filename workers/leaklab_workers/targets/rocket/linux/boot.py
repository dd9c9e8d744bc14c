"""Where Linux lies in the SoC's memory, and the simulator's state once it has booted."""

import hashlib
import struct
from pathlib import Path

from leaklab.catalogue.machines.rocket import ROCKET
from leaklab.catalogue.targets.rocket import BUS_CYCLES
from leaklab.errors import RunFailed
from leaklab_workers.processes.child import require, run_child
from leaklab_workers.targets.rocket import wire
from leaklab_workers.targets.rocket.build import CHANGES, Step, Waiting
from leaklab_workers.targets.rocket.image import PAGE, RAM
from leaklab_workers.targets.rocket.linux.system import System
from leaklab_workers.targets.rocket.simulation import simulate

MIB = 1 << 20
MEMORY_BYTES = 64 * MIB
# The SBI layer is below the kernel, and the job above all that Linux manages.
KERNEL, TREE, INITRAMFS, JOB = (RAM + at * MIB for at in (2, 8, 10, 48))
BOOT_CYCLES = 200_000_000
CYCLES_PER_TICK = 100
# A panic asks the SBI layer for a reset, which ends the run.
PARAMETERS = "bench_console panic=-1 oops=panic norandmaps"


def device_tree(design: str, initramfs_bytes: int, parameters: str = "") -> bytes:
    more = [name for change in CHANGES for name in change.extensions.get(design, ())]
    extensions = ", ".join(f'"{name}"' for name in [*"imafdc", "zicsr", "zifencei", *more])
    text = f"""/dts-v1/;
    / {{
      #address-cells = <1>; #size-cells = <1>;
      model = "leaklab's Rocket"; compatible = "leaklab,rocket";
      chosen {{
        bootargs = "{PARAMETERS} {parameters}";
        linux,initrd-start = <{INITRAMFS}>; linux,initrd-end = <{INITRAMFS + initramfs_bytes}>;
      }};
      memory@{KERNEL:x} {{ device_type = "memory"; reg = <{KERNEL} {JOB - KERNEL}>; }};
      cpus {{
        #address-cells = <1>; #size-cells = <0>;
        timebase-frequency = <{ROCKET.clock_mhz * 10**6 // CYCLES_PER_TICK}>;
        cpu@0 {{
          device_type = "cpu"; reg = <0>; compatible = "riscv"; mmu-type = "riscv,sv39";
          riscv,isa-base = "rv64i"; riscv,isa-extensions = {extensions};
          interrupt-controller {{
            compatible = "riscv,cpu-intc"; interrupt-controller; #interrupt-cells = <1>;
          }};
        }};
      }};
    }};"""
    command = [require("dtc", "device-tree-compiler"), "-q", "-I", "dts", "-O", "dtb"]
    done = run_child(command, seconds=60, stdin=text.encode())
    if done.status != 0:
        raise RunFailed(f"cannot compile the device tree: {done.stderr}")
    return done.stdout


def segments(
    system: System, design: str, job: bytes | None = None, parameters: str = ""
) -> dict[int, bytes]:
    """What to put at each address. With no job, Linux pauses once it is ready for one."""
    table = (KERNEL, TREE, JOB, RAM + MEMORY_BYTES, job is None, BOOT_CYCLES)  # As in sbi.h.
    return {
        RAM: system.sbi + bytes(-len(system.sbi) % PAGE) + struct.pack("<6Q", *table),
        KERNEL: system.kernel,
        TREE: device_tree(design, len(system.initramfs), parameters),
        INITRAMFS: system.initramfs,
    } | ({JOB: job} if job else {})


def joined(parts: dict[int, bytes]) -> bytes:
    image = b""
    for address, data in parts.items():
        image = image.ljust(address - RAM, b"\0") + data
    return image


def boot_into(state: Path, simulator: Path, system: System, design: str, waiting: Waiting) -> str:
    """Saves the state in which Linux waits for a job, and gives what the kernel said."""
    frames = simulate(
        simulator,
        joined(segments(system, design)),
        latency=BUS_CYCLES + 1,  # The fastest memory. Each run then sets its own.
        seconds=4 * 3600,
        poll=lambda _: waiting(f"booting Linux ({design}; once)"),
        save=state,
    )
    if frames.ended:
        raise frames.stopped(f"Linux's first process failed: {frames.text(wire.ERRORS)}")
    return frames.text(wire.CONSOLE)


def booted(simulator: Path, system: System, design: str, waiting: Waiting) -> Path:
    """The saved state, from the cache. Beside it is `console`, with what the kernel said."""
    image = hashlib.sha256(joined(segments(system, design))).hexdigest()

    def make(kept: Path) -> None:
        (kept / "console").write_text(boot_into(kept / "state", simulator, system, design, waiting))

    return Step("booting Linux", [simulator.parent.name, image], waiting).once(make) / "state"
