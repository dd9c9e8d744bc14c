"""One run of the verilated SoC."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from leaklab.catalogue.machines.rocket import ROCKET
from leaklab.catalogue.targets.rocket import BUS_CYCLES
from leaklab.errors import RunFailed
from leaklab_workers.processes.child import run_child
from leaklab_workers.targets.rocket import wire
from leaklab_workers.targets.rocket.image import RAM

DEFAULT_CYCLE_LIMIT = 10**9
REACHED_LIMIT = 3
# A record of the harness's trace of the L1D.
ACCESS = np.dtype([("cycle", "<u8"), ("address", "<u4"), ("privilege", "<u2"), ("writes", "<u2")])


def simulate(
    simulator: Path,
    image: bytes,
    *,
    latency: int = ROCKET.memory.latency,
    cycles: int = DEFAULT_CYCLE_LIMIT,
    seconds: float = 3600,
    waveform: Path | None = None,
    poll: Callable[[int], None] | None = None,
    address: int = RAM,
    restore: Path | None = None,
    save: Path | None = None,
    accesses: Path | None = None,
) -> wire.Frames:
    """After a reset the boot ROM jumps to the image. A restored SoC is sent one byte instead."""
    options = {"-o": address - RAM, "-r": restore, "-s": save, "-a": accesses}
    arguments = [str(word) for pair in options.items() if pair[1] for word in pair]
    with tempfile.NamedTemporaryFile(prefix="leaklab-") as memory:
        memory.write(image)
        memory.flush()
        arguments += [str(latency - BUS_CYCLES), str(cycles), memory.name]
        arguments += [str(waveform)] if waveform else []
        start = b"\0" if restore else wire.command(address)
        done = run_child([simulator, *arguments], seconds=seconds, stdin=start, poll=poll)
    if done.status not in (0, REACHED_LIMIT):
        words = done.stderr + done.stdout[-500:].decode(errors="replace")
        raise RunFailed(f"Rocket's simulator ended with status {done.status}: {words[-1000:]}")
    frames = wire.Frames()
    frames.feed(done.stdout[0 if restore else wire.GREETING_BYTES :])
    if done.status == REACHED_LIMIT:
        limit = f"the limit of {cycles:,} cycles"
        raise frames.stopped(f"Rocket was stopped at {limit}; see `cycle_limit`")
    frames.check()
    return frames
