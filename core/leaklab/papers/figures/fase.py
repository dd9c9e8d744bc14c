from leaklab.papers.figures.measure import Measure, Overheads, Runner, Values, overhead, verdicts
from leaklab.results.result import Result

FLUSHES = ("full-flush", "fase-llsf")
SIZES = [0, 4096, 8192, 16384, 32768, 65536]
KERNELS = ["adpcm", "aes", "crc", "dijkstra", "fft", "quicksort", "stringsearch", "sha"]
ROCKET = "Java, Maven and Verilator for the RTL; without them it runs on the model"
LINUX = f"{ROCKET}. The RTL also needs linux-source-6.12, and tools to build it"
BY_SIZE = Overheads("lines", "workload.working_set")


def _saved(results: list[Result]) -> float:
    """The share of a full flush's overhead that LLSF saves."""
    full, llsf = (overhead([r for r in results if r.defenses == name]) for name in FLUSHES)
    return 100 * (1 - llsf / full)


def _under_linux(runner: Runner) -> dict[str, str]:
    """The model's `rocket` has the footprint of that Linux."""
    target = runner.best("rocket")
    return {"target": target, "os": "linux"} if target == "rocket" else {}


def _switches(runner: Runner) -> list[Result]:
    """The RTL takes an hour of CPU time for three of the table's eight columns."""
    where = _under_linux(runner)
    is_whole = runner.full and not where
    return runner.run(
        workload={"name": "switch-latency", "switches": 384 if is_whole else 32},
        repeats=2,
        sweep={
            "workload.working_set": SIZES,
            "workload.processes": [2, 4, 8, 16, 24, 32, 64, 96] if is_whole else [2, 8, 32],
            "defenses": [[name] for name in FLUSHES],
        },
        **where,
    )


def table_1(runner: Runner) -> Values:
    return {"saved": _saved(_switches(runner))}


def figure_7(runner: Runner) -> Values:
    results = _switches(runner)
    return {"saved": _saved([r for r in results if r.spec["workload"]["working_set"] == 16384])}


def _embedded(runner: Runner, kernels: list[str], *defenses: dict[str, str]) -> list[Result]:
    return runner.run(
        workload={"name": "embedded", "rounds": 4},
        target=runner.best("rocket"),
        machine="rocket-small-kernel",  # The paper ran these on a proxy kernel, not on Linux.
        repeats=2,
        sweep={
            "workload.kernel": kernels,
            "defenses": [[defense | {"flush_at": "trap"}] for defense in defenses],
        },
    )


def figure_8(runner: Runner) -> Values:
    return {"saved": _saved(_embedded(runner, KERNELS, *({"name": name} for name in FLUSHES)))}


def figure_9(runner: Runner) -> Values:
    names = (*FLUSHES, "fase-clsf")
    results = _embedded(runner, ["aes"], *({"name": name} for name in names))
    return {result.defenses: overhead([result]) for result in results}


def figure_10(runner: Runner) -> Values:
    """Only Linux on the RTL can hold the victim, as the paper's kernel does."""
    where = _under_linux(runner)
    flush_at = "trap" if where else "switch"
    full, llsf = runner.run(
        attack="prime-probe-l1",
        victim={"name": "one-line", "in_kernel": bool(where)},
        samples=100,
        keys=1,
        sweep={"defenses": [[{"name": name, "flush_at": flush_at}] for name in FLUSHES]},
        **where,
    )
    return verdicts(llsf) | {"full-flush": str(full.verdict)}


def table_2(runner: Runner) -> Values:
    (result,) = runner.run(workload="area", target="rocket", defenses=["fase-llsf"])
    assert result.measured.counters and result.control and result.control.counters
    ours, stock = result.measured.counters, result.control.counters
    return {name: 100 * (ours[name] / stock[name] - 1) for name in ("tile_luts", "tile_flip_flops")}


FIGURES = {
    "table-1": Measure(table_1, (10, 1800), needs=LINUX),
    "fig-7": Measure(figure_7, (10, 1800), needs=LINUX, drawn=BY_SIZE),
    "fig-8": Measure(figure_8, (5, 900), needs=ROCKET, drawn=Overheads("bars", "workload.kernel")),
    "fig-9": Measure(figure_9, (2, 120), needs=ROCKET),
    "fig-10": Measure(figure_10, (2, 600), needs=LINUX, drawn="trace"),
    "table-2": Measure(table_2, (None, 600), needs="Java, Maven and Yosys"),
}
