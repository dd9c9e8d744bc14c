"""The user's own gem5, in system-call emulation, configured by hardware/gem5/system.py."""

import contextlib
import json
import os
import re
import signal
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from leaklab.catalogue.attacks import Geometry
from leaklab.errors import RunFailed
from leaklab.programs.files import hash_of
from leaklab.spec import Spec
from leaklab.support.paths import data_folder
from leaklab_workers.defenses.hooks import all_tools, tools_of
from leaklab_workers.processes.child import GIB, Finished, run_child
from leaklab_workers.targets.protocol import Job, Outcome, Target, program_failed

NO_COMPONENT, UNKNOWN_VERSION = 86, 87
BEGIN, END = "Begin Simulation Statistics", "End Simulation Statistics"
COUNTERS = {
    "cycles": "system.cpu.numCycles",
    "instructions": "system.cpu.commitStats0.numInsts",
    "branch_mispredictions": "system.cpu.commit.branchMispredicts",
    "l1d_misses": "system.cpu.dcache.demandMisses::total",
}


def readiness() -> str:
    remedy = "set LEAKLAB_GEM5 to a gem5 binary for RISC-V, version 24.0 or 25.1"
    if not (path := os.environ.get("LEAKLAB_GEM5")):
        raise RunFailed(remedy)
    if not (Path(path).is_file() and os.access(path, os.X_OK)):
        raise RunFailed(f"{path} is not a file that can be run; {remedy}")
    return str(Path(path).resolve())


@contextlib.contextmanager
def connect(spec: Spec, _waiting: Callable[[str], None]) -> Iterator[Target]:
    yield Gem5(spec)


def version_of(binary: str) -> str:
    """From its banner, because `--build-info` crashes in 24.0."""
    with tempfile.TemporaryDirectory(prefix="leaklab-") as work:
        command = [binary, "--outdir", work, os.devnull]
        described = run_child(command, seconds=60, memory_bytes=16 * GIB).stdout
    return " ".join(re.findall(r"gem5 version (.*)", described.decode(errors="replace")))


def _script() -> Path:
    return data_folder() / "hardware" / "gem5" / "system.py"


def read_counters(text: str) -> dict[str, int]:
    """From the first dump: a program dumps at the end of its measured region, and gem5 at exit."""
    if BEGIN not in text or text.count(BEGIN) != text.count(END):
        raise RunFailed("gem5's stats.txt is cut short")
    # In 25.1 a predictor's statistics lie one level deeper than in 24.0.
    first = text.partition(END)[0].replace(".conditionalBranchPred.", ".")
    values = dict(re.findall(r"(?m)^(\S+) +(\d+) ", first))
    names = COUNTERS | {k: v for tools in all_tools() for k, v in tools.gem5_counters.items()}
    counters = {ours: int(values[theirs]) for ours, theirs in names.items() if theirs in values}
    if not counters.keys() >= {"cycles", "instructions"}:
        raise RunFailed("gem5's stats.txt has no number for the cycles or the instructions")
    return counters


def failure(done: Finished) -> RunFailed:
    if done.status == 0:
        return RunFailed("the program at LEAKLAB_GEM5 ended without a simulation; is it gem5?")
    if done.status == NO_COMPONENT:
        return RunFailed("this gem5 lacks the defence's component; docs/gem5.md says how to add it")
    if done.status == UNKNOWN_VERSION:
        version = done.stderr.strip().rpartition("\n")[2]
        return RunFailed(f"this gem5 is version {version}; set LEAKLAB_GEM5 to one of 24.0 or 25.1")
    fatal = re.findall(
        r"(?m)^.*(?:\bfatal:|\bpanic:|Assertion .* failed|Error:|gem5 has enc).*", done.stderr
    )
    how = (
        f"by {signal.Signals(-done.status).name}"
        if done.status < 0
        else f"with status {done.status}"
    )
    return RunFailed(f"gem5 ended {how}: {fatal[0] if fatal else done.stderr.strip()[-500:]}")


class Gem5(Target):
    architecture = "riscv64"
    cores = 1
    clock = "cycles"
    parallel = True

    def __init__(self, spec: Spec) -> None:
        assert spec.machine
        self._spec, self._machine, self._binary = spec, spec.machine, readiness()
        self.l1d = Geometry(spec.machine.l1d.sets, spec.machine.l1d.ways)

    def provenance(self) -> dict[str, Any]:
        return {"simulator": hash_of(Path(self._binary)), "gem5": version_of(self._binary)}

    def fingerprint(self) -> object:
        binary, script = hash_of(Path(self._binary)), hash_of(_script())
        return binary, script, self._machine, self._spec.cycle_limit

    def execute(self, job: Job, poll: Callable[[int], None]) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="leaklab-") as name:
            work = Path(name)
            (work / "job").write_text(json.dumps(self._describe(job, work), default=str))
            done = run_child(
                [self._binary, "--outdir", work, _script(), work / "job"],
                seconds=self._spec.time_limit,
                memory_bytes=16 * GIB,
                poll=lambda _: poll(
                    output.stat().st_size if (output := work / "output").exists() else 0
                ),
            )
            if done.status != 0 or not (work / "ending").exists():
                raise failure(done)
            ending = json.loads((work / "ending").read_text())
            if "limit" in ending["cause"]:
                raise RunFailed("gem5 was stopped at the spec's `cycle_limit`")
            if ending["status"] != 0:
                last_words = (work / "errors").read_text(errors="replace")
                raise program_failed(job.programs[0].name, ending["status"], last_words)
            if not ending["reached_start"]:
                raise RunFailed("the program ended before its measured region began")
            counters = read_counters((work / "stats.txt").read_text())
            return Outcome((work / "output").read_bytes(), counters)

    def _describe(self, job: Job, work: Path) -> dict[str, Any]:
        (program,), folder = job.programs, work / "files"
        folder.mkdir()
        for name, data in program.files.items():
            if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
                raise RunFailed(f'on gem5, an input cannot be named "{name}"')
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        (work / "program").write_bytes(program.elf)
        options: dict[str, Any] = {}
        for defense in job.defenses:
            files = tools_of(defense).machine_files(program.elf)
            for name, data in files.items():
                (work / name).write_bytes(data)
            options |= defense.settings() | {name: work / name for name in files}
        return (
            options
            | {name: work / name for name in ("program", "output", "errors", "ending")}
            | {
                "machine": self._machine.model_dump(),
                "arguments": [program.name, *program.arguments],
                "folder": folder,
                "window": job.window,
                "cycle_limit": self._spec.cycle_limit or 2**62,
            }
        )
