"""The model's cycles beside gem5's and the RTL's, on the same programs.

With no argument it compares against the counts in reference-cycles.json. With `gem5` or `rocket` it
first runs that target, for the programs whose count is missing or is of another ELF.
"""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from leaklab.catalogue.workloads.access_pattern import Pattern
from leaklab.catalogue.workloads.bearssl import Primitive
from leaklab.catalogue.workloads.calibration import Loop
from leaklab.catalogue.workloads.embedded import Kernel
from leaklab.files import reference_to
from leaklab.spec import resolve_spec
from leaklab_workers import toolchain
from leaklab_workers.targets import connect
from leaklab_workers.targets.protocol import Job, Program

DATA = Path(__file__).with_name("reference-cycles.json")
MACHINES = {"gem5": "golden-cove", "rocket": "rocket"}
KIB = 1024
# Too long for a reference: RSA takes tens of millions of instructions.
PRIMITIVES = [name for name in get_args(Primitive) if name != "rsa"]

Workload = dict[str, Any]


def calibration(target: str) -> dict[str, Workload]:
    sizes = [64, 1024, 4096] if target == "gem5" else [128]
    loops = {loop: {"loop": loop} for loop in get_args(Loop)}
    loops |= {f"load-chain {n} KiB": {"loop": "load-chain", "working_set": n * KIB} for n in sizes}
    return {name: {"name": "calibration"} | options for name, options in loops.items()}


def held_out(target: str) -> dict[str, Workload]:
    size = (512 if target == "gem5" else 64) * KIB
    once = {"name": "bearssl", "size": KIB, "rounds": 1}
    return (
        {f"bearssl {name}": once | {"primitive": name} for name in PRIMITIVES}
        | {name: {"name": "embedded", "kernel": name, "rounds": 1} for name in get_args(Kernel)}
        | {
            name: {"name": "access-pattern", "pattern": name, "working_set": size}
            for name in get_args(Pattern)
        }
    )


def program_of(workload: Workload) -> Program:
    chosen = resolve_spec({"workload": workload}).workload
    assert chosen
    elf = toolchain.build(chosen.build(), "riscv64").read_bytes()
    return Program(chosen.name, elf, chosen.arguments())


def identity(workload: Workload) -> dict[str, Any]:
    program = program_of(workload)
    return {"program": reference_to(program.elf), "arguments": " ".join(program.arguments)}


def measure(workload: Workload, target: str, machine: str) -> tuple[dict[str, int], dict[str, Any]]:
    """The counters, and the target's provenance."""
    spec = resolve_spec({"workload": workload, "target": target, "machine": machine})
    with connect(spec, lambda _: None) as held:
        job = Job([program_of(workload)], [], seed=1)
        return held.execute(job, lambda _: None).counters, held.provenance()


def record(target: str) -> None:
    for name, workload in (calibration(target) | held_out(target)).items():
        data = json.loads(DATA.read_text())
        known = data.setdefault(target, {"tool": {}, "counts": {}})
        if not identity(workload).items() <= known["counts"].get(name, {}).items():
            counters, tool = measure(workload, target, MACHINES[target])
            counts = {key: counters[key] for key in ("cycles", "instructions")}
            data = json.loads(DATA.read_text()) | {target: known}
            known["counts"][name] = counts | identity(workload)
            known["tool"] = {key: value for key, value in tool.items() if key != "simulator"}
            DATA.write_text(json.dumps(data, indent=1, sort_keys=True) + "\n")


def errors(target: str, workloads: dict[str, Workload]) -> Iterator[tuple[str, int, float]]:
    """Each program's reference cycles, and the model's error as a share of them."""
    counts = json.loads(DATA.read_text())[target]["counts"]
    for name, workload in workloads.items():
        ours = measure(workload, "model", MACHINES[target])[0]["cycles"]
        yield name, counts[name]["cycles"], ours / counts[name]["cycles"] - 1


def main() -> None:
    for target in sys.argv[1:]:
        record(target)
    for target in sys.argv[1:] or MACHINES:
        for workloads in (calibration, held_out):
            print(f"\n| {workloads.__name__} | {target}, cycles | model |\n|---|---|---|")
            found = list(errors(target, workloads(target)))
            for name, cycles, error in found:
                print(f"| {name} | {cycles:,} | {error:+.1%} |")
            sizes = [abs(error) for *_, error in found]
            print(f"| mean and worst | | {statistics.fmean(sizes):.1%}, {max(sizes):.1%} |")


if __name__ == "__main__":
    main()
