"""The `gem5` target. The files in `recorded` are excerpts of what gem5 24.0 wrote in real runs."""

import os
import sys
from pathlib import Path

import pytest

from helpers import glibc_guest, guest, leaklab, run, write_spec
from leaklab.catalogue.targets import TARGETS
from leaklab.errors import RunFailed
from leaklab.spec import resolve_spec
from leaklab_workers.processes.child import Finished
from leaklab_workers.targets.gem5 import END, failure, read_counters

RECORDED = Path(__file__).with_name("recorded")
STATS = (RECORDED / "stats.txt").read_text()
CHACHA = {"name": "bearssl", "size": 256, "rounds": 1, "any_length": False}
needs_gem5 = pytest.mark.skipif("LEAKLAB_GEM5" not in os.environ, reason="LEAKLAB_GEM5 is not set")


def defended(**spec):
    try:
        return run(**spec, target="gem5", defenses=["cassandra"])
    except RunFailed as error:
        if "lacks the defence's component" in str(error):
            pytest.skip(str(error))
        raise


def test_the_first_dump_is_the_measured_region_and_nan_does_no_harm():
    assert STATS.count(END) == 2 and " nan " in STATS
    counters = read_counters(STATS)
    assert (counters["cycles"], counters["instructions"]) == (108_758, 5770)


@pytest.mark.parametrize("size", [0, 300, -200])
def test_a_file_that_is_cut_short_is_an_error(size):
    with pytest.raises(RunFailed, match="cut short"):
        read_counters(STATS[:size])


def test_a_failure_shows_gem5s_own_fatal_line():
    error = failure(Finished(1, b"", (RECORDED / "unknown-call.txt").read_text()))
    assert str(error).endswith("fatal: syscall prctl (#167) unimplemented.")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            "echo 'a.cc:1: panic: it broke' >&2; kill -ABRT $$",
            "by SIGABRT: a.cc:1: panic: it broke",
        ),
        ("echo 'warn: stuck' >&2; sleep 600", "time limit of 2 s; it last said: warn: stuck"),
        ("true", "ended without a simulation; is it gem5"),
    ],
)
def test_a_crash_and_a_time_out_are_failed_runs(script, message, tmp_path, monkeypatch):
    (stand_in := tmp_path / "gem5").write_text(f"#!/bin/sh\n{script}\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("LEAKLAB_GEM5", str(stand_in))
    with pytest.raises(RunFailed, match=message):
        run(workload="embedded", target="gem5", time_limit=2)


@pytest.mark.parametrize("version", ["23.1.0.0", "25.0.0.1", "DEVELOP-FOR-26.0"])
def test_an_unknown_version_is_refused_by_name(version, tmp_path, monkeypatch):
    (stand_in := tmp_path / "gem5").write_text(
        f"#!{sys.executable}\n"
        "import runpy, sys, unittest.mock as mock\n"
        "for name in ('m5', 'm5.params', '_m5', '_m5.core'): sys.modules[name] = mock.Mock()\n"
        f"sys.modules['_m5'].core.gem5Version = '{version}'\n"
        "runpy.run_path(sys.argv[3])\n"
    )
    stand_in.chmod(0o755)
    monkeypatch.setenv("LEAKLAB_GEM5", str(stand_in))
    with pytest.raises(RunFailed, match=f"version {version}; set LEAKLAB_GEM5 to one of 24.0 or"):
        run(workload="embedded", target="gem5")


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"workload": "embedded"}, "set LEAKLAB_GEM5"),
        ({"workload": "embedded", "defenses": ["spt"]}, "gem5 has no spt"),
        ({"attack": "flush-reload", "victim": "one-line"}, "needs two processes"),
        ({"workload": "embedded", "machine": "modern-server"}, "no prefetchers"),
    ],
)
def test_what_it_cannot_run_is_refused(spec, reason, monkeypatch):
    monkeypatch.delenv("LEAKLAB_GEM5", raising=False)
    with pytest.raises(RunFailed, match=reason):
        run(**spec, target="gem5")


def test_a_file_that_cannot_be_run_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAKLAB_GEM5", str(tmp_path))
    with pytest.raises(RunFailed, match=f"{tmp_path} is not a file that can be run"):
        run(workload="embedded", target="gem5")


def test_the_notes_name_each_changed_setting_that_gem5_does_not_get():
    def notes(**changes):
        spec = {"workload": "embedded", "target": "gem5", "machine": changes}
        return TARGETS["gem5"].notes(resolve_spec(spec))

    assert notes() == notes(out_of_order={"width": 4}, l1d={"ways": 4}, l2=None) == []
    (note,) = notes(core={"divide": 40}, out_of_order={"multipliers": 1, "width": 4})
    assert note.endswith("machine: `core.divide`, `out_of_order.multipliers`.")


@needs_gem5
def test_a_narrow_core_runs_glibc_and_says_what_it_ignored(tmp_path):
    (source := tmp_path / "empty.c").write_text("int main(void) { return 0; }\n")
    workload = {"program": str(glibc_guest(source, tmp_path))}
    machine = {"out_of_order": {"width": 2, "alus": 1}}
    spec = write_spec(tmp_path, {"workload": workload, "target": "gem5", "machine": machine})
    done = leaklab("run", spec)
    assert done.returncode == 0 and "`out_of_order.alus`" in done.stdout


@needs_gem5
def test_it_counts_the_instructions_that_the_model_does_and_replays_every_trace():
    theirs = defended(workload=CHACHA)
    ours = run(workload=CHACHA, machine="golden-cove")
    assert theirs.provenance["gem5"][0].isdigit()
    instructions = ours.measured.counters["instructions"]
    assert theirs.control.counters["instructions"] == pytest.approx(instructions, rel=0.02)
    assert theirs.measured.counters["btu_hits"] > 0 == theirs.measured.counters["btu_wrong"]


@needs_gem5
def test_a_store_bypass_leaks():
    result = run(attack="spectre-stl", victim="ct-decrypt", samples=200, target="gem5")
    assert result.verdict == "leak"


@needs_gem5
def test_spectre_leaks_and_the_unit_stops_it():
    result = defended(attack="spectre-pht", victim="ct-decrypt", samples=500)
    assert result.control.leakage.leaks and result.verdict == "no-leak-detected"


@needs_gem5
def test_an_unknown_system_call_is_a_failed_run(tmp_path):
    spec = {"workload": {"program": str(guest("tests/gem5/unknown_call.c"))}, "target": "gem5"}
    done = leaklab("run", write_spec(tmp_path, spec))
    assert done.returncode == 3 and "fatal:" in done.stderr and "prctl" in done.stderr
