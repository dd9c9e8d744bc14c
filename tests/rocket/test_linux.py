"""Experiments under Linux on the RTL. The first builds the kernel, and boots each design."""

import pytest
from benchmarks import kernel_footprint

from helpers import ROOT, guest, leaklab, linux_source, record_in, results_of, run
from leaklab.catalogue.machines.rocket import ROCKET
from leaklab.errors import RunFailed
from leaklab.spec import resolve_spec
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.targets.rocket import Rocket, linux
from leaklab_workers.targets.rocket.linux import job
from rocket import linux_twins

LINUX = {"target": "rocket", "os": "linux"}
ATTACK = LINUX | {"attack": "prime-probe-l1", "samples": 100, "requests": 1}
IN_KERNEL = {"name": "one-line", "in_kernel": True}
pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600), linux_source]


def program(name, *arguments):
    return {"program": str(guest(f"tests/rocket/user/{name}.c")), "args": [*arguments]}


def results(study):
    return results_of(leaklab("run", ROOT / "experiments/studies" / study, "--json"))


def test_the_control_leaks_and_each_flush_stops_it():
    found = results("fase-linux.yaml")
    assert len(found) == 6
    for result in found:
        assert result["control"]["leakage"]["leaks"]
        assert result["provenance"]["kernel"].startswith("Linux 6.12")
        assert (result["verdict"], result["evidence"]) == ("no-leak-detected", "rtl")


def test_a_full_flush_adds_as_many_cycles_on_the_model():
    added = [
        each["measured"]["counters"]["cycles"] - each["control"]["counters"]["cycles"]
        for each in results("fase-linux-agreement.yaml")
    ]
    assert sum(added[:8]) == pytest.approx(sum(added[8:]), rel=0.1)


def test_a_flush_that_meets_no_other_process_never_acted():
    workload = {"name": "embedded", "kernel": "crc", "rounds": 1}
    assert [each.defense for each in run(**LINUX, workload=workload, defenses=["fase-llsf"]).idle]


def test_a_flush_at_switches_does_not_cover_a_victim_in_the_kernel():
    assert run(**ATTACK, victim=IN_KERNEL, defenses=["fase-llsf"]).verdict == "leak"


def test_the_twin_that_does_not_restore_scf_is_caught(monkeypatch):
    spec = ATTACK | {
        "victim": {"program": "always_critical.c"},
        "classes": [{"name": "low", "secret": "00"}, {"name": "high", "secret": "20"}],
        "defenses": [{"name": "fase-clsf", "scope": "nothing"}],
        "samples": 60,
    }
    assert record_in(ROOT / "tests/rocket/user", **spec).result.verdict == "no-leak-detected"
    twin = linux_twins.never_restores_scf(linux.build_system(lambda _: None))
    monkeypatch.setattr(linux, "build_system", lambda _: twin)
    assert record_in(ROOT / "tests/rocket/user", **spec).result.verdict == "leak"


def test_scf_stays_with_its_task():
    spec = resolve_spec(LINUX | {"workload": "embedded", "defenses": ["fase-clsf"]})
    checks = Program("scf", guest("tests/rocket/user/scf.c").read_bytes())
    outcome = Rocket(spec, lambda _: None).execute(Job([checks], spec.defenses, 1), lambda _: None)
    assert outcome.counters["context_switches"] >= 2  # It fails by itself if scf is wrong.


def test_a_run_is_deterministic_and_a_slower_memory_shows():
    spec = LINUX | {"workload": {"name": "context-switch", "processes": 2, "switches": 4}}
    first, second = run(**spec), run(**spec)
    slower = run(**spec, machine={"memory": {"latency": 100}})
    assert first.digest == second.digest and first.measured.counters["context_switches"] >= 4
    assert slower.measured.counters["cycles"] > 1.3 * first.measured.counters["cycles"]


def test_a_hang_and_the_cycle_limit_end_the_run(monkeypatch):
    spec = LINUX | {"workload": program("ends", "sleeps=1")}
    with pytest.raises(RunFailed, match="limit of 900,000 cycles"):
        record_in(ROOT, **spec, cycle_limit=900_000)
    monkeypatch.setattr(job, "HANG_CYCLES", 1_000_000)
    with pytest.raises(RunFailed, match="Linux hung, or every process slept"):
        record_in(ROOT, **spec)


def test_the_models_kernel_has_the_footprint_of_linux():
    _, call, hand_over = kernel_footprint.measure().values()
    measured = kernel_footprint.model_values(call, hand_over, kernel_footprint.common_lines())
    assert ROCKET.kernel.model_dump(exclude={"time_slice"}) == pytest.approx(
        measured, rel=0.15, abs=5
    )
