"""The model's presets. docs/model.md says where each figure comes from."""

from dataclasses import dataclass

from leaklab.machine import Cache, Core, Flush, Kernel, Machine, Memory, Noise

KIB = 1 << 10
MIB = 1 << 20


@dataclass(frozen=True)
class Preset:
    summary: str
    machine: Machine


ROCKET = Machine(
    preset="rocket",
    cores=1,
    clock_mhz=100,
    quantum=100,
    core=Core(
        multiply=8,
        divide=34,
        float_operation=4,
        float_divide=28,
        mispredict=3,
        pause=0,
        outstanding_misses=0,
    ),
    l1i=Cache(size=16 * KIB, ways=4, latency=1, write_back=0, replacement="random"),
    l1d=Cache(size=32 * KIB, ways=8, latency=2, write_back=31, replacement="random"),
    memory=Memory(size=4096 * MIB, latency=35, snoop_latency=0),
    flush=Flush(walk=4, absent=4, present=4),
    kernel=Kernel(
        time_slice=100_000, trap_cycles=50, switch_cycles=200, entry_lines=2, switch_lines=8
    ),
    noise=Noise(timer_jitter=0, memory_jitter=4, interrupt_period=1_000_000, interrupt_lines=8),
)

HASWELL_SERVER = Machine(
    preset="haswell-server",
    cores=8,
    clock_mhz=2600,
    quantum=100,
    core=Core(
        multiply=3,
        divide=40,
        float_operation=5,
        float_divide=20,
        mispredict=15,
        pause=40,
        outstanding_misses=10,
    ),
    l1i=Cache(size=32 * KIB, ways=8, latency=1, write_back=0, replacement="tree-plru"),
    l1d=Cache(size=32 * KIB, ways=8, latency=4, write_back=2, replacement="tree-plru"),
    l2=Cache(size=256 * KIB, ways=8, latency=12, write_back=4, replacement="tree-plru"),
    llc=Cache(size=20 * MIB, ways=20, latency=40, write_back=30, replacement="lru"),
    memory=Memory(size=4096 * MIB, latency=200, snoop_latency=0),
    flush=Flush(walk=1, absent=100, present=112),
    kernel=Kernel(
        time_slice=2_600_000, trap_cycles=80, switch_cycles=1000, entry_lines=2, switch_lines=8
    ),
    noise=Noise(timer_jitter=2, memory_jitter=16, interrupt_period=10_000_000, interrupt_lines=8),
)

MACHINES = {
    preset.machine.preset: preset
    for preset in (
        Preset("FaSe's machine: one in-order core, a blocking 32 KiB 8-way L1D, no L2", ROCKET),
        Preset("Eight cores, private L1 and L2, a shared inclusive 20 MiB LLC", HASWELL_SERVER),
    )
}
