"""Run by gem5, with one argument: a JSON file that holds a leaklab machine and a program."""

import json
import sys
from pathlib import Path

import _m5.core
import m5
from m5 import objects as gem5
from m5.params import NULL

# What gem5 adds to a load: in the core, on the bus to each further cache, and on the one to memory.
CORE_CYCLES, BUS_CYCLES, MEMORY_BUS_CYCLES = 1, 3, 12
LINE = 64
NO_UNIT, UNKNOWN_VERSION = 86, 87  # As in leaklab_workers/targets/gem5.py.
RELEASE = ".".join(_m5.core.gem5Version.split(".")[:2])


def cache(level: dict, latency: int, mshrs: int, **more: object) -> object:
    policies = {
        "lru": gem5.LRURP,
        "tree-plru": gem5.TreePLRURP,
        "random": gem5.RandomRP,
        "srrip": lambda: gem5.RRIPRP(hit_priority=True),
    }
    return gem5.Cache(
        size=f"{level['size']}B",
        assoc=level["ways"],
        tag_latency=max(1, latency),
        data_latency=max(1, latency),
        response_latency=1,
        mshrs=mshrs,
        tgts_per_mshr=32,
        replacement_policy=policies[level["replacement"]](),
        **more,
    )


def predictor(job: dict) -> object:
    is_traced = "traces" in job
    if is_traced and not hasattr(gem5, "CassandraPredictor"):
        sys.exit(NO_UNIT)
    directions = gem5.CassandraPredictor() if is_traced else gem5.LTAGE()
    whole = (
        directions if RELEASE == "24.0" else gem5.BranchPredictor(conditionalBranchPred=directions)
    )
    whole.instShiftAmt = 1  # So that it tells apart two compressed branches in one word.
    if is_traced:
        whole.btb = gem5.CassandraTargets()
        # Either of these would overrule the unit's target, and the return stack has no hooks.
        whole.ras = whole.indirectBranchPred = NULL
        for option in ("traces", "entries", "ways"):
            setattr(directions, option, job[option])
    return whole


def core(job: dict) -> object:
    sizes = job["machine"]["out_of_order"]
    stages = ("fetch", "decode", "rename", "dispatch", "issue", "wb", "commit", "squash")
    if RELEASE == "24.0":
        queue = {"numIQEntries": sizes["issue_queue"]}
    else:
        queue = {"instQueues": [gem5.IQUnit(numEntries=sizes["issue_queue"])]}
    return gem5.RiscvO3CPU(
        **{f"{stage}Width": sizes["width"] for stage in stages},
        numROBEntries=sizes["reorder_buffer"],
        **queue,
        LQEntries=sizes["load_queue"],
        SQEntries=sizes["store_queue"],
        numPhysIntRegs=sizes["registers"],
        numPhysFloatRegs=sizes["registers"],
        store_set_clear_period=sizes["store_wait"],
        # gem5 aborts if more results come at once than so many cycles can write back.
        forwardComSize=5 + sizes["issue_queue"] // sizes["width"],
        LSQDepCheckShift=0,  # By default any two accesses within 16 bytes would conflict.
        branchPred=predictor(job),
    )


def build(job: dict) -> object:
    machine = job["machine"]
    mshrs = max(1, machine["core"]["outstanding_misses"])
    system = gem5.System(mem_mode="timing", mem_ranges=[gem5.AddrRange("1GB")])
    system.clk_domain = gem5.SrcClockDomain(
        clock=f"{machine['clock_mhz']}MHz", voltage_domain=gem5.VoltageDomain()
    )
    system.cpu = cpu = core(job)
    cpu.createInterruptController()
    cpu.icache = cache(machine["l1i"], machine["l1i"]["latency"], mshrs, is_read_only=True)
    cpu.dcache = cache(machine["l1d"], machine["l1d"]["latency"] - CORE_CYCLES, mshrs)
    cpu.icache.cpu_side, cpu.dcache.cpu_side = cpu.icache_port, cpu.dcache_port

    # A preset's latencies run from issue to use; each of gem5's levels adds to those above it.
    upper, above = [cpu.icache, cpu.dcache], machine["l1d"]["latency"]
    for name in ("l2", "llc"):
        if not (level := machine[name]):
            continue
        bus, below = gem5.L2XBar(), cache(level, level["latency"] - above - BUS_CYCLES, 2 * mshrs)
        setattr(system, f"{name}_bus", bus)
        setattr(system, name, below)
        for each in upper:
            each.mem_side = bus.cpu_side_ports
        below.cpu_side = bus.mem_side_ports
        upper, above = [below], level["latency"]
    system.bus = gem5.SystemXBar()
    for each in upper:
        each.mem_side = system.bus.cpu_side_ports
    system.system_port = system.bus.cpu_side_ports
    mean = machine["memory"]["latency"] + machine["noise"]["memory_jitter"] / 2
    nanoseconds = max(1, mean - above - MEMORY_BUS_CYCLES) * 1000 / machine["clock_mhz"]
    system.memory = gem5.SimpleMemory(range=system.mem_ranges[0], latency=f"{nanoseconds}ns")
    if transfer := machine["memory"]["transfer"]:
        system.memory.bandwidth = f"{LINE * machine['clock_mhz'] * 10**6 // transfer}B/s"
    system.memory.port = system.bus.mem_side_ports

    system.workload = gem5.SEWorkload.init_compatible(job["program"])
    cpu.workload = gem5.Process(
        executable=job["program"],
        cmd=job["arguments"],
        cwd=job["folder"],
        env=["LEAKLAB_IN_GEM5=1"],
        output=job["output"],
        errout=job["errors"],
    )
    cpu.createThreads()
    return system


def main() -> None:
    if RELEASE not in ("24.0", "25.1"):
        print(_m5.core.gem5Version, file=sys.stderr)
        sys.exit(UNKNOWN_VERSION)
    job = json.loads(Path(sys.argv[1]).read_text())
    root = gem5.Root(full_system=False, system=build(job))
    m5.instantiate()
    start, end = job["window"]
    limit = min(job["cycle_limit"] * 10**6 // job["machine"]["clock_mhz"], m5.MaxTick // 2)
    event = None
    for instructions, is_start in ((start, True), (end and end - start, False)):
        if instructions:
            root.system.cpu.scheduleInstStop(0, instructions, "window")
        if instructions or not is_start:
            event = m5.simulate(limit)
            if not is_start or event.getCause() != "window":
                break
            m5.stats.reset()
    ending = {"cause": event.getCause(), "status": event.getCode(), "reached_start": not is_start}
    Path(job["ending"]).write_text(json.dumps(ending))


main()
