"""From Rocket Chip's jars to a simulator, in steps that are kept by their inputs' hash."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from leaklab.catalogue.entry import Sources
from leaklab.errors import RunFailed
from leaklab.support.paths import cache_folder, data_folder
from leaklab_workers import toolchain
from leaklab_workers.defenses.hooks import all_tools
from leaklab_workers.processes.child import GIB, require_all, run_child
from leaklab_workers.processes.exclusive import exclusively
from leaklab_workers.processes.scratch import scratch_folder
from leaklab_workers.targets.rocket.image import flat

CHANGES = [tools.rocket for tools in all_tools() if tools.rocket]
# Each with the number that the SoC reports.
SOUND_DESIGNS = {"baseline": 0} | {k: v for change in CHANGES for k, v in change.designs.items()}
DESIGNS = SOUND_DESIGNS | {k: v for change in CHANGES for k, v in change.broken_designs.items()}
ADDRESS_BITS = 26
FIRMWARE = "hardware/rocket/firmware"
ROM = Sources((f"{FIRMWARE}/rom/rom.c", f"{FIRMWARE}/rom/rom.ld"), (FIRMWARE,), kind="bare")
ROM_START = 64
BARE = Sources((f"{FIRMWARE}/start.S", f"{FIRMWARE}/ram.ld"), (FIRMWARE,), kind="bare")
TOOLS = {
    "java": "default-jre-headless",
    "mvn": "maven",
    "dtc": "device-tree-compiler",
    "patch": "patch",
    "verilator": "verilator",
    "g++": "g++",
    "make": "make",
}
JAVA = ("java", "-Xmx3G", "-Xss16M", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
PATCHED = sorted({name for change in CHANGES for name in change.patched})

Waiting = Callable[[str], None]


def readiness() -> str:
    try:
        require_all(TOOLS)
    except RunFailed as error:
        raise RunFailed(f"{error}, or run `make rocket-tools`") from error
    return run_child(["verilator", "--version"], seconds=60).stdout.decode().strip()


def source(name: str) -> Path:
    return data_folder() / "hardware" / name


def soc_files() -> list[Path]:
    return sorted(source("fpga/soc").glob("*.v"))


class Step:
    """A folder in the cache, which `make` fills once."""

    def __init__(self, title: str, inputs: Iterable[Path | str], waiting: Waiting) -> None:
        parts = (each.read_bytes() if isinstance(each, Path) else each.encode() for each in inputs)
        self.folder = cache_folder() / "rocket" / hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]
        self._title, self._waiting = title, waiting

    def once(self, make: Callable[[Path], object]) -> Path:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            exclusively("build", self.folder.name, self._waiting),
            scratch_folder(self.folder.parent) as work,
        ):
            self._work = work
            if not self.folder.exists():
                (kept := self._work / "kept").mkdir()
                make(kept)
                kept.rename(self.folder)
        return self.folder

    def call(self, *command: str | Path) -> None:
        """Runs in a scratch folder, of which the one being filled is `kept`."""
        done = run_child(
            command,
            seconds=3600,
            memory_bytes=64 * GIB,  # Of address space, which Java reserves freely.
            cwd=self._work,
            env={name: value for name, value in os.environ.items() if not name.startswith("MAKE")},
            poll=lambda _: self._waiting(self._title),
        )
        if done.status != 0:
            output = (done.stdout.decode(errors="replace") + done.stderr)[-3000:]
            raise RunFailed(f"{self._title} failed:\n{output}")


def jars(waiting: Waiting) -> Path:
    pom = source("rocket/pom.xml")
    step = Step("fetching Rocket Chip", [pom], waiting)
    goal = ("mvn", "-q", "-B", "dependency:copy-dependencies")

    def make(kept: Path) -> None:
        step.call(*goal, "-f", shutil.copy(pom, kept.parent), f"-DoutputDirectory={kept}")

    return step.once(make)


def class_path(waiting: Waiting) -> str:
    """Our classes come first, and so stand in for Rocket's own of the same names."""
    library, patches = jars(waiting), [source(change.patch) for change in CHANGES]
    ours = sorted(source("rocket/scala").glob("*.scala"))
    step = Step("compiling Rocket's generator", [library.name, *patches, *ours], waiting)
    theirs = ":".join(sorted(str(j) for j in library.glob("*.jar") if "sources" not in j.name))

    def make(kept: Path) -> None:
        with zipfile.ZipFile(next(library.glob("*-sources.jar"))) as sources:
            sources.extractall(kept.parent, PATCHED)
        for patch in patches:
            step.call("patch", "-p1", "--batch", "--input", patch)
        options = ["-Xsource:2.11", f"-Xplugin:{next(library.glob('paradise*'))}", "-nowarn"]
        compiler = [*JAVA, "-cp", theirs, "scala.tools.nsc.Main", "-usejavacp", *options]
        step.call(*compiler, "-d", kept, *PATCHED, *ours)

    return f"{step.once(make)}:{theirs}"


def verilog(design: str, waiting: Waiting, checked: bool = False) -> list[Path]:
    """With `checked`, TileLink's monitors are built in."""
    readiness()
    classes = class_path(waiting)
    rom = toolchain.build(ROM, "riscv64")
    step = Step(f"generating Rocket ({design})", [classes, rom, design, str(checked)], waiting)

    def make(kept: Path) -> None:
        (kept.parent / "rom").write_bytes(bytes(ROM_START) + flat(rom.read_bytes()))
        step.call(*JAVA, "-cp", classes, "leaklab.Generate", "out", "rom", design, str(checked))
        for path in (kept.parent / "out").glob("*.v"):
            path.rename(kept / path.name)

    return sorted(step.once(make).glob("*.v"))


def simulator(design: str, waiting: Waiting, checked: bool = False, traced: bool = False) -> Path:
    """With `checked`, Rocket's assertions are on. With `traced`, it can write waveforms."""
    files = [source("rocket/harness/probes.vlt"), *verilog(design, waiting, checked)]
    files += [*soc_files(), source("rocket/harness/main.cpp")]
    options = [
        "--cc",
        "--exe",
        "--build",
        "--savable",
        "-O3",
        "--x-assign",
        "0",
        "--x-initial",
        "0",
    ]
    options += ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--top-module", "leaklab_soc"]
    options += ["--prefix", "Vsoc", "--output-split", "30000", "-MAKEFLAGS", "OPT_FAST=-O1"]
    options += [
        f"-GDESIGN={DESIGNS[design]}",
        f"-GADDRESS_BITS={ADDRESS_BITS}",
        "-GSIMULATED=1",
    ]
    options += ["-DPRINTF_COND=0"] if checked else ["-DSYNTHESIS"]
    options += ["--trace"] * traced
    step = Step(f"verilating Rocket ({design})", [readiness(), *options, *files], waiting)

    def make(kept: Path) -> None:
        cores = str(len(os.sched_getaffinity(0)))
        step.call("verilator", *options, "-j", cores, "-o", kept / "simulator", *files)

    return step.once(make) / "simulator"
