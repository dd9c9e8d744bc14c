"""What is recorded of a host."""

import re
from dataclasses import dataclass
from typing import Any

from leaklab.catalogue.attacks import Geometry
from leaklab.catalogue.targets import TARGETS
from leaklab.errors import RunFailed
from leaklab_workers.targets.host.shell import Shell

# Each line of output is "name:value"; a file that the host lacks gives none.
SCRIPT = r"""
echo "system:$(uname -s)"; echo "architecture:$(uname -m)"; echo "kernel:$(uname -r)"
echo "machine:$(uname -n)"; echo "cores:$({pin} nproc)"
sed '/^$/q' /proc/cpuinfo
grep -s '' /proc/loadavg | sed 's/^/load:/'
cd /sys/devices/system/cpu 2>/dev/null &&
  grep -s '' smt/active cpu0/cpufreq/scaling_governor vulnerabilities/* cpu0/cache/index0/* \
    cpu0/topology/thread_siblings_list
true
"""
UNKNOWN = "not exposed"


@dataclass(frozen=True)
class Facts:
    architecture: str
    cores: int
    l1d: Geometry | None
    sibling: int | None
    described: dict[str, Any]
    machine: str


def gather(shell: Shell) -> Facts:
    output = shell.run(SCRIPT.replace("{pin}", shell.pin), seconds=60).stdout
    return parse(output.decode(errors="replace"), bool(shell.cores))


def parse(output: str, pinned: bool = False) -> Facts:
    pairs = (line.partition(":") for line in output.splitlines())
    seen = {name.strip(): value.strip() for name, _, value in pairs}
    architecture = seen.get("architecture", "unknown")
    if seen.get("system") != "Linux" or architecture not in TARGETS["host"].architectures:
        found = f"{seen.get('system')} on {architecture}"
        raise RunFailed(f"the host must run Linux on x86-64 or arm64, not {found}")
    if not seen.get("cores", "").isdigit():
        raise RunFailed("the host has none of the cores that were chosen, or has no taskset")
    sets, ways = (
        int(seen.get(f"cpu0/cache/index0/{name}", 0))
        for name in ("number_of_sets", "ways_of_associativity")
    )
    arm_part = f"implementer {seen.get('CPU implementer')}, part {seen.get('CPU part')}"
    described = {
        "cpu": seen.get("model name", arm_part),
        "architecture": architecture,
        "cores": int(seen["cores"]),
        "microcode": seen.get("microcode", UNKNOWN),
        "kernel": seen.get("kernel", UNKNOWN),
        "governor": seen.get("cpu0/cpufreq/scaling_governor", UNKNOWN),
        "smt": {"0": "off", "1": "on"}.get(seen.get("smt/active", ""), UNKNOWN),
        "virtual": "hypervisor" in seen.get("flags", "").split(),
        "load": seen.get("load", UNKNOWN),
        "mitigations": {
            name.removeprefix("vulnerabilities/"): state
            for name, state in seen.items()
            if name.startswith("vulnerabilities/")
        },
    }
    l1d = Geometry(sets, ways) if sets and ways else None
    siblings = re.findall(r"\d+", seen.get("cpu0/topology/thread_siblings_list", ""))
    # Where only some cores are in use, their numbers are not their places among those.
    sibling = int(siblings[1]) if len(siblings) > 1 and not pinned else None
    return Facts(architecture, int(seen["cores"]), l1d, sibling, described, seen.get("machine", ""))
