"""Experiments on the `rocket` target. Each design takes minutes to build."""

import pytest

from helpers import guest, leaklab, results_of, run, slow_cases, write_spec
from leaklab.catalogue.defenses import DEFENSES
from leaklab.catalogue.defenses.fase import FaseLlsf
from leaklab.errors import RunFailed

ONE_LINE = {"attack": "prime-probe-l1", "victim": "one-line", "target": "rocket", "samples": 40}
KERNELS = ["adpcm", "aes", "crc", "dijkstra", "fft", "quicksort", "stringsearch", "sha"]
slow = pytest.mark.slow
pytestmark = pytest.mark.timeout(3600)


@slow
@pytest.mark.parametrize("defense", ["full-flush", "fase-llsf", "fase-clsf"])
def test_the_control_leaks_and_each_flush_stops_it(defense):
    result = run(**ONE_LINE | {"samples": 100}, defenses=[defense])
    assert result.control.leakage.leaks
    assert (result.verdict, result.evidence) == ("no-leak-detected", "rtl")


@slow
def test_the_twin_that_never_clears_the_bit_is_caught(monkeypatch):
    class Twin(FaseLlsf):
        design = "fase-never-clears"
        name: str = "twin"

    monkeypatch.setitem(DEFENSES, "twin", Twin)
    assert run(**ONE_LINE, defenses=["twin"]).verdict == "leak"


@pytest.mark.parametrize("target", ["model", *slow_cases("rocket")])
@pytest.mark.parametrize("kernel", KERNELS)
def test_each_embedded_program_passes_its_own_check_and_pays_for_flushes_at_traps(kernel, target):
    """LLSF saves nothing here: the flush at the kernel's exit finds the program's lines unused."""
    workload = {"name": "embedded", "kernel": kernel, "rounds": 2}
    full, llsf = (
        run(workload=workload, target=target, defenses=[{"name": name, "flush_at": "trap"}])
        for name in ("full-flush", "fase-llsf")
    )
    assert llsf.overhead.percent > 0 and full.overhead.percent > 0
    assert llsf.overhead.percent == pytest.approx(full.overhead.percent, rel=0.25)


@slow
def test_a_run_is_deterministic_and_a_slower_memory_shows():
    spec = {"workload": {"name": "context-switch", "switches": 4}, "target": "rocket"}
    first, second = run(**spec), run(**spec)
    slower = run(**spec, machine={"memory": {"latency": 100}})
    assert first.digest == second.digest and first.measured.counters["context_switches"] == 4
    assert slower.measured.counters["cycles"] > 1.3 * first.measured.counters["cycles"]


@slow
def test_the_timer_preempts_and_scf_stays_with_its_process(tmp_path):
    workload = {"program": str(guest("tests/rocket/user/processes.c"))}
    spec = {"workload": workload, "target": "rocket", "defenses": ["fase-clsf"]}
    (result,) = results_of(leaklab("run", write_spec(tmp_path, spec), "--json"))
    assert result["measured"]["counters"]["context_switches"] >= 4


@slow
def test_waveforms_are_written_on_request(monkeypatch, tmp_path):
    monkeypatch.setenv("LEAKLAB_WAVEFORMS", str(tmp_path))
    with pytest.raises(RunFailed, match="limit of 2,000 cycles"):
        run(workload="embedded", target="rocket", cycle_limit=2000)
    assert "dcache" in next(tmp_path.glob("baseline-*.vcd")).read_text()


@slow
def test_fase_adds_to_the_data_cache_and_not_to_the_fpu():
    result = run(workload="area", target="rocket", defenses=["fase-llsf"])
    ours, base = result.measured.counters, result.control.counters
    assert ours["dcache_flip_flops"] > base["dcache_flip_flops"] > 0
    assert ours["fpu_luts"] == base["fpu_luts"] > 1000


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"attack": "flush-reload"}, "needs cbo.flush"),
        ({"defenses": ["prefence"]}, "one defence at a time"),
        ({"machine": {"l1d": {"ways": 4}}}, "only memory.latency"),
        ({"machine": {"kernel": {"switch_lines": 3}}}, "only memory.latency"),
        ({"os": "linux", "machine": {"kernel": {"time_slice": 5000}}}, "its own time slices"),
    ],
)
def test_what_the_rtl_cannot_run_is_refused_before_any_build(change, reason):
    with pytest.raises(RunFailed, match=reason):
        run(**ONE_LINE | change)
