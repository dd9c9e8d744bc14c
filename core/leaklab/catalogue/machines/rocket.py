from leaklab.catalogue.machine import Cache, Core, Flush, Kernel, Machine, Memory, Noise
from leaklab.catalogue.machines.base import KIB, MIB, Preset

ROCKET = Machine(
    preset="rocket",
    cores=1,
    clock_mhz=100,
    quantum=100,
    core=Core(
        multiply=2,
        divide=5,
        float_operation=6,
        float_divide=57,
        mispredict=3,
        pause=0,
        outstanding_misses=0,
        iterative=True,
        renames=False,
        narrow_load=1,
        replay=5,
        split_fetch=1,
    ),
    l1i=Cache(size=16 * KIB, ways=4, latency=1, write_back=0, replacement="random"),
    l1d=Cache(size=32 * KIB, ways=8, latency=2, write_back=31, replacement="random"),
    memory=Memory(size=4096 * MIB, latency=35, snoop_latency=0),
    flush=Flush(walk=4, absent=4, present=4),
    # Linux 6.12 on the RTL, as benchmarks/kernel_footprint.py measures it.
    kernel=Kernel(
        time_slice=100_000,
        trap_cycles=499,
        switch_cycles=3374,
        entry_lines=43,
        switch_lines=0,
        thread_lines=39,
    ),
    noise=Noise(timer_jitter=0, memory_jitter=4, interrupt_period=1_000_000, interrupt_lines=8),
)

PRESET = Preset("FaSe's machine: one in-order core, a blocking 32 KiB 8-way L1D, no L2", ROCKET)
