"""Rocket's rate with and without FaSe, three heatmaps, Linux's start, and a cold build."""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from leaklab.catalogue.defenses import Defense
from leaklab.catalogue.defenses.fase import FaseLlsf, FullFlush
from leaklab.catalogue.entry import Sources
from leaklab.programs.files import Files
from leaklab.spec import resolve_spec
from leaklab.support.paths import cache_folder
from leaklab_workers import toolchain
from leaklab_workers.pipeline.build import Builder
from leaklab_workers.pipeline.execute import Executor
from leaklab_workers.processes.child import run_child
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.targets.rocket import Rocket, build, linux, simulate, wire
from leaklab_workers.targets.rocket.image import RAM

CYCLES = 300_000
NOTHING = Sources((str(Path(__file__).parents[1] / "tests/rocket/user/ends.c"),))
# A load, a store and a jump back, on lines that keep missing: auipc a0, 0x100; then the loop.
LOOP = bytes.fromhex("17051000 83350500 2334b500 13050504 6ff05fff")


def quietly(_stage: str) -> None:
    pass


def rates() -> None:
    seconds: dict[str, list[float]] = {"baseline": [], "fase": []}
    with tempfile.NamedTemporaryFile() as memory:
        Path(memory.name).write_bytes(LOOP)
        for design in [*seconds] * 5:
            command: list[str | Path] = [
                build.simulator(design, quietly),
                "20",
                str(CYCLES),
                memory.name,
            ]
            started = time.monotonic()
            run_child(command, seconds=600, stdin=wire.command(RAM))
            seconds[design].append(time.monotonic() - started)
    stock, fase = (CYCLES / statistics.median(each) for each in seconds.values())
    print(f"Stock Rocket runs {stock:,.0f} cycles a second, and FaSe {fase / stock:.0%} of that.")


def heatmaps() -> None:
    def observe(defenses: list[Defense]) -> None:
        given = {"attack": "prime-probe-l1", "victim": "one-line", "target": "rocket"}
        spec = resolve_spec(given | {"defenses": [defense.name for defense in defenses]})
        target = Rocket(spec, quietly)
        arm = Builder(spec, target, Files(), lambda *_: None).attack_programs().measured
        assert arm
        Executor(spec, target, lambda *_: None, 1).attack("", [arm], range(1))

    build.simulator("full-flush", quietly)
    started = time.monotonic()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(observe, [[FullFlush()], [FaseLlsf()], []]))
    print(f"The three heatmaps take {time.monotonic() - started:.0f} s.")


def linux_start() -> None:
    """A whole run of a program that returns at once bounds the time to its first instruction."""
    system, simulator = linux.build_system(quietly), build.simulator("fase", quietly)
    program = Program("nothing", toolchain.build(NOTHING, "riscv64").read_bytes())
    job = linux.pack(Job([program], [], 1), FaseLlsf().rocket_setup())
    with tempfile.NamedTemporaryFile() as file:
        state, started = Path(file.name), time.monotonic()
        linux.boot_into(state, simulator, system, "fase", quietly)
        booted = time.monotonic()
        simulate(simulator, job, address=linux.JOB, restore=state)
    boot, run = booted - started, time.monotonic() - booted
    print(
        f"Linux boots in {boot:.0f} s. From its saved state a program starts and ends in ", end=""
    )
    print(f"{run:.1f} s, which is {boot / run:.0f} times less.")


def cold_build() -> None:
    """All but the C compiler's own libraries and Maven's downloads."""
    with tempfile.TemporaryDirectory() as empty:
        (Path(empty) / "zig").symlink_to(cache_folder() / "zig")
        os.environ["LEAKLAB_CACHE"], started = empty, time.monotonic()
        build.simulator("fase", quietly)
    print(f"A cold build takes {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    rates()
    heatmaps()
    linux_start()
    cold_build()
