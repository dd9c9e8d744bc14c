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

from leaklab.catalogue.entry import Sources
from leaklab.catalogue.workloads.access_pattern import Pattern
from leaklab.catalogue.workloads.bearssl import Primitive
from leaklab.catalogue.workloads.calibration import Loop
from leaklab.catalogue.workloads.embedded import Kernel
from leaklab.programs.files import reference_to
from leaklab.spec import resolve_spec
from leaklab_workers import toolchain
from leaklab_workers.targets import connect
from leaklab_workers.targets.protocol import Job, Program

DATA = Path(__file__).with_name("reference-cycles.json")
MACHINES = {"gem5": "golden-cove", "rocket": "rocket-small-kernel"}
KIB = 1024
# Too long for a reference: RSA takes tens of millions of instructions.
PRIMITIVES = [name for name in get_args(Primitive) if name != "rsa"]
STUDIED = ["fft", "dijkstra", "sha", "histogram", "sparse", "stencil", "search", "stream"]
STUDIED += ["stringsearch", "bearssl curve25519"]
MEET_THE_FAULT = ["fft", "dijkstra", "adpcm"]
UNCOMPRESSED = Sources(
    flags=tuple(
        word
        for name in ("-c", "-zca", "-zcd")
        for word in ("-Xclang", "-target-feature", "-Xclang", name)
    )
)

Workload = dict[str, Any]


def loops(target: str) -> dict[str, Workload]:
    sizes = [64, 1024, 4096] if target == "gem5" else [128]
    found = {loop: {"loop": loop} for loop in get_args(Loop)}
    found |= {f"load-chain {n} KiB": {"loop": "load-chain", "working_set": n * KIB} for n in sizes}
    return {name: {"name": "calibration"} | options for name, options in found.items()}


def _programs(target: str) -> dict[str, Workload]:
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


def studied(target: str) -> dict[str, Workload]:
    """The programs whose statistics or errors led to a mechanism."""
    names = STUDIED if target == "gem5" else []
    return {name: _comparable(target)[name] for name in names}


def held_out(target: str) -> dict[str, Workload]:
    return {n: each for n, each in _comparable(target).items() if n not in studied(target)}


def _comparable(target: str) -> dict[str, Workload]:
    avoided = compressed(target)
    return {
        name: workload | {"sources": UNCOMPRESSED} if name in avoided else workload
        for name, workload in _programs(target).items()
    }


def compressed(target: str) -> dict[str, Workload]:
    """gem5 24.0 loses a compressed branch's length when it copies its PC. One that is not taken can
    then pass for taken, and be mispredicted from there on. These programs meet that fault, so they
    are compared without compressed instructions, and recorded with them too."""
    return {name: _programs(target)[name] for name in MEET_THE_FAULT if target == "gem5"}


def groups(target: str) -> dict[str, dict[str, Workload]]:
    as_built = {f"{name}, compressed": each for name, each in compressed(target).items()}
    found = {"loops": loops(target), "studied": studied(target), "held out": held_out(target)}
    return found | {"with gem5's fault": as_built}


def everything(target: str) -> dict[str, Workload]:
    return {name: each for group in groups(target).values() for name, each in group.items()}


def program_of(workload: Workload) -> Program:
    options = {name: value for name, value in workload.items() if name != "sources"}
    chosen = resolve_spec({"workload": options}).workload
    assert chosen
    elf = toolchain.build(
        chosen.build() + workload.get("sources", Sources()), "riscv64"
    ).read_bytes()
    return Program(chosen.name, elf, chosen.arguments())


def identity(workload: Workload) -> dict[str, Any]:
    program = program_of(workload)
    return {"program": reference_to(program.elf), "arguments": " ".join(program.arguments)}


def measure(workload: Workload, target: str, machine: str) -> tuple[dict[str, int], dict[str, Any]]:
    """The counters, and the target's provenance."""
    spec = resolve_spec({"workload": workload["name"], "target": target, "machine": machine})
    with connect(spec, lambda _: None) as held:
        job = Job([program_of(workload)], [], seed=1)
        return held.execute(job, lambda _: None).counters, held.provenance()


def record(target: str) -> None:
    for name, workload in everything(target).items():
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
        for title, workloads in groups(target).items():
            if not workloads:
                continue
            print(f"\n| {title} | {target}, cycles | model |\n|---|---|---|")
            found = list(errors(target, workloads))
            for name, cycles, error in found:
                print(f"| {name} | {cycles:,} | {error:+.1%} |")
            sizes = [abs(error) for *_, error in found]
            print(f"| mean and worst | | {statistics.fmean(sizes):.1%}, {max(sizes):.1%} |")


if __name__ == "__main__":
    main()
