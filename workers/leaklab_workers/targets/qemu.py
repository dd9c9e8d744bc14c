"""Boots a patched Linux or Xen under software emulation, with one program as its `init`."""

import contextlib
import functools
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaklab.catalogue.attacks import Geometry
from leaklab.catalogue.machines import MACHINES
from leaklab.catalogue.workloads.base import GuestKernel, Hypervisor
from leaklab.errors import RunFailed
from leaklab.spec import Spec
from leaklab.support.paths import data_folder
from leaklab_workers.processes.child import GIB, Finished, require, require_all, run_child
from leaklab_workers.targets.model import Model
from leaklab_workers.targets.protocol import Job, Outcome, Target
from leaklab_workers.toolchain import linux, xen


@dataclass(frozen=True)
class Guest:
    package: str
    machine: str
    console: str


GUESTS = {
    "x86_64": Guest("qemu-system-x86", "pc", "ttyS0"),
    "aarch64": Guest("qemu-system-arm", "virt", "ttyAMA0"),
}
DEVICES = "dir /dev 755 0 0\nnod /dev/console 600 0 0 c 5 1\n"
ON_ENTRY_STACK = re.compile(rb"\(d\d+\) +</?ENTRY_TRAMPOLINE>")
MOST_REPEATS = 2
KERNEL_TROUBLE = re.compile(
    r"WARNING:|BUG:|Kernel panic|Internal error|Xen (WARN|BUG)|Panic on CPU|domain_crash"
)
XEN_PARAMETERS = "console=com1 loglvl=warning guest_loglvl=all bootscrub=off dom0_mem=320M"
XEN_PARAMETERS += " dom0_max_vcpus=1"


def readiness() -> str:
    needs = {f"qemu-system-{name}": guest.package for name, guest in GUESTS.items()}
    for architecture in GUESTS:
        needs |= linux.needs(architecture)
    require_all(needs | linux.source_needs())
    return str(linux.source_archive())


@contextlib.contextmanager
def connect(spec: Spec, waiting: Callable[[str], None]) -> Iterator[Target]:
    kernel = spec.workload.guest_kernel() if spec.workload else None
    assert kernel
    yield Qemu(kernel, spec.time_limit, waiting)


class Qemu(Target):
    cores = 4
    l1d: Geometry | None = None
    clock = "ticks"
    parallel = False

    def __init__(self, kernel: GuestKernel, seconds: float, waiting: Callable[[str], None]) -> None:
        self._wanted, self._seconds = kernel, seconds
        self.architecture = kernel.architecture
        self._guest = GUESTS[self.architecture]
        self._qemu = require(f"qemu-system-{self.architecture}", self._guest.package)
        self._xen = None
        if hypervisor := kernel.hypervisor:
            self._xen = xen.build(
                data_folder() / hypervisor.patch,
                data_folder() / hypervisor.config,
                lambda _: waiting("building Xen (once; a few minutes)"),
            )
        self._kernel = linux.build(
            self.architecture,
            data_folder() / kernel.patch if kernel.patch else None,
            [data_folder() / config for config in kernel.configs],
            lambda _: waiting("building Linux (once; several minutes)"),
            modules=[data_folder() / folder for folder in kernel.modules],
            as_elf=hypervisor is not None,
        )

    def provenance(self) -> dict[str, Any]:
        version = run_child([self._qemu, "--version"], seconds=60).stdout.decode().splitlines()[0]
        hypervisor = {"hypervisor": self._xen.name} if self._xen else {}
        return {"emulator": version, "kernel": self._kernel.name} | hypervisor

    def execute(self, job: Job, poll: Callable[[int], None]) -> Outcome:
        (program,), wanted = job.programs, self._wanted
        console = "hvc0" if wanted.hypervisor else self._guest.console
        parameters = [f"console={console} loglevel=5 panic=-1", wanted.parameters]
        command_line = " ".join([*parameters, "--", *program.arguments])
        files = {path.name: path.read_bytes() for path in sorted(self._kernel.glob("*.ko"))}
        files |= {"init": program.elf, **program.files}
        with tempfile.TemporaryDirectory(prefix="leaklab-") as work:
            folder = Path(work)
            self._pack(folder, files)
            options = {
                "-accel": "tcg",
                "-machine": self._guest.machine,
                "-cpu": wanted.cpu,
                "-display": "none",
                "-serial": "stdio",
            }
            if wanted.hypervisor:
                options |= self._as_dom0(wanted.hypervisor, folder, command_line)
            else:
                options |= self._alone(command_line)
            words = [word for pair in options.items() for word in pair]
            boot = functools.partial(
                run_child,
                [self._qemu, "-nodefaults", "-no-reboot", *words],
                seconds=self._seconds,
                memory_bytes=16 * GIB,
                cwd=folder,
                poll=poll,
            )
            done, repeats = boot_in_spite_of_qemu(boot) if wanted.hypervisor else (boot(), 0)
        printed = done.stdout.decode(errors="replace")
        checks = passed_checks(printed, done.stderr)
        checks |= {"boots_repeated": repeats} if repeats else {}
        if wanted.replay_on:
            checks["replay"] = replay(printed, wanted.replay_on, self._seconds, poll)
        return Outcome(b"", checks)

    def _pack(self, folder: Path, files: dict[str, bytes]) -> None:
        """Makes `initrd`, with these files at its top."""
        for name, data in files.items():
            (folder / name).write_bytes(data)
        listing = DEVICES + "".join(f"file /{name} {name} 755 0 0\n" for name in files)
        packer: list[str | Path] = [self._kernel.absolute() / "gen_init_cpio", "-"]
        packed = run_child(packer, seconds=60, cwd=folder, stdin=listing.encode())
        (folder / "initrd").write_bytes(packed.stdout)

    def _alone(self, command_line: str) -> dict[str, str]:
        return {
            "-smp": f"{self.cores},threads=2",
            "-m": "256",
            "-kernel": str(self._kernel.absolute() / "image"),
            "-initrd": "initrd",
            "-append": command_line,
        }

    def _as_dom0(self, hypervisor: Hypervisor, folder: Path, command_line: str) -> dict[str, str]:
        """Dom0 also gets its own `/kernel` and `/initrd`, to start guests from."""
        assert self._xen
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        self._pack(folder, files | {"kernel": (self._kernel / "image").read_bytes()})
        return {
            # With a thread for each CPU, Xen's spin loops starve a busy host.
            "-accel": "tcg,thread=single",
            "-smp": f"2,sockets={hypervisor.sockets}",
            "-m": "1024",
            "-kernel": str(self._xen.absolute() / "image"),
            "-initrd": f"kernel {command_line.replace(',', ',,')},initrd",
            "-append": f"{XEN_PARAMETERS} {hypervisor.parameters}",
        }


def boot_in_spite_of_qemu(boot: Callable[[], Finished]) -> tuple[Finished, int]:
    """Also gives the number of boots that were discarded.

    QEMU's `vmrun` can deliver an injected interrupt twice, the second time with interrupts off. A
    guest that was in user mode then crashes on its entry stack. No other failure is repeated.
    """
    done, repeats = boot(), 0
    while repeats < MOST_REPEATS and ON_ENTRY_STACK.search(done.stdout):
        done, repeats = boot(), repeats + 1
    return done, repeats


def replay(console: str, machine: str, seconds: float, poll: Callable[[int], None] | None) -> int:
    """Sends the `trace` lines through the model's caches, and returns how often they expected a
    line in the LLC. Raises unless it always was there."""
    with tempfile.NamedTemporaryFile("w", prefix="leaklab-") as trace:
        trace.writelines(f"{step}\n" for step in re.findall(r"(?m)^trace ([^\r\n]*)", console))
        trace.flush()
        job = Job([], [], seed=0, analysis={"replay": trace.name})
        counters = Model(MACHINES[machine].machine, seconds).simulate(job, poll).counters
    expected, absent = counters["lines_expected"], counters["lines_absent"]
    if absent or not expected:
        raise RunFailed(
            f"the guest failed replay: {absent} of {expected} lines were not in the model's LLC"
        )
    return expected


def passed_checks(console: str, errors: str = "") -> dict[str, int]:
    """How many observations each check made. Any failure, or any kernel warning, raises."""
    lines = console.splitlines()
    trouble = KERNEL_TROUBLE.search(console)
    around = f"\n{console[max(0, trouble.start() - 1000) :][:3000]}" if trouble else ""
    if failed := [line.removeprefix("not ok ") for line in lines if line.startswith("not ok ")]:
        raise RunFailed(f"the guest failed {'; '.join(failed)}{around}")
    if "done" not in lines or trouble:
        last_words = around.strip() or console[-3000:] or errors[-500:]
        raise RunFailed(f"the guest did not end cleanly:\n{last_words}")
    return {name: int(count) for name, count in re.findall(r"(?m)^ok (\w+) (\d+)", console)}
