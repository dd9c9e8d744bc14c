"""A sampled run gives the full run's cycles, or says that it did not sample."""

import json
import os
import random
import re
import statistics
from fractions import Fraction

import numpy as np
import pytest

from helpers import guest, leaklab, phases, record_in, slow_cases
from leaklab.errors import RunFailed
from leaklab.programs.files import Files
from leaklab.spec.experiment import resolve_defenses
from leaklab_workers.sampling.estimate import estimate
from leaklab_workers.sampling.plan import make_plan
from leaklab_workers.sampling.profile import INTERVAL
from leaklab_workers.sampling.wording import how_sampled, why_in_detail

QUIET = {"preset": "rocket", "noise": {"interrupt_period": 0}}


def cycles(*arguments, **options):
    return phases(*arguments, **options).counters["cycles"]


@pytest.mark.parametrize("machine", ["rocket", *slow_cases("golden-cove", "modern-server")])
def test_sampled_cycles_are_within_3_percent_and_the_output_is_whole(machine):
    """Its divisions take a time that depends on the data, which no choice of samples can see. The
    seed places its pages too, and that alone moves its cycles by up to 5%."""
    full, runs = (
        [phases("words=100000", machine=machine, sample=sample, seed=seed) for seed in range(5)]
        for sample in (False, True)
    )
    pairs = [(a.counters["cycles"], b.counters) for a, b in zip(full, runs, strict=True)]
    assert statistics.mean(each["cycles"] / true for true, each in pairs) == pytest.approx(1, 0.03)
    assert sum(each["cycles_low"] < true < each["cycles_high"] for true, each in pairs) >= 4
    instructions = full[0].counters["instructions"]
    assert runs[0].counters["sample.instructions"] < instructions / 8
    assert (runs[0].counters["instructions"], runs[0].output) == (instructions, full[0].output)


@pytest.mark.parametrize(
    ("argument", "machine"),
    [
        ("calls_every=75", QUIET),
        ("child=1", QUIET | {"cores": 1, "kernel": {"time_slice": 2_000_000}}),
        ("child=1", QUIET | {"cores": 1, "kernel": {"time_slice": 100_000}}),
        ("calls_every=0", {"preset": "rocket", "noise": {"interrupt_period": 500_000}}),
    ],
    ids=["system calls", "rare switches", "frequent switches", "interrupts"],
)
def test_a_cost_that_lies_in_rare_events_is_measured(argument, machine):
    # As at full scale, the program has refilled its cache before the sample ends.
    to_scale = ("steps=2000", "rounds=500")

    def cost(sample):
        with_flush, without = (
            phases(argument, *to_scale, machine=machine, defenses=defenses, sample=sample).counters
            for defenses in (["full-flush"], [])
        )
        assert ("sample.intervals" in with_flush) == sample
        return with_flush["cycles"] - without["cycles"]

    assert cost(True) == pytest.approx(cost(False), rel=0.15)


def test_a_quick_process_that_takes_turns_with_a_slow_one_is_run_in_full():
    arguments = ("child=1", "quick_child=1", "steps=2000", "rounds=500")
    machine = QUIET | {"cores": 1, "kernel": {"time_slice": 120_000, "switch_cycles": 100}}
    found = phases(*arguments, machine=machine, sample=True).counters
    assert "sample.in_full.rivals" in found
    assert found["cycles"] == cycles(*arguments, machine=machine)


def test_time_asleep_counts_once():
    asleep, awake = (cycles(f"sleep={each}", sample=True) for each in (500_000_000, 0))
    assert asleep - awake == pytest.approx(cycles("sleep=500000000") - cycles(), rel=0.01)


def test_the_number_of_host_cores_and_a_kept_checkpoint_change_nothing(monkeypatch, tmp_path):
    first = phases("child=1", machine=QUIET | {"cores": 1}, sample=True)
    (kept,) = tmp_path.rglob("*.checkpoint")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    second = phases("child=1", machine=QUIET | {"cores": 1}, sample=True)
    assert (second.counters, second.output) == (first.counters, first.output)
    assert list(tmp_path.rglob("*.checkpoint")) == [kept]


@pytest.mark.parametrize(
    ("argument", "more", "reason"),
    [
        ("rounds=1", {}, "short"),
        ("rounds=20", {"preset": "haswell-server", "llc": {"size": "80MiB"}}, "short"),
        ("child=1", {"cores": 2}, "parallel"),
        ("naps=100", {"cores": 1}, "deadlines"),
        ("naps=100", {"cores": 2}, "deadlines"),
        ("tick=1000", {}, "deadlines"),
        ("child=1", {"cores": 1, "kernel": {"time_slice": 5000}}, "timers"),
    ],
)
def test_what_samples_cannot_stand_for_is_run_in_full(argument, more, reason):
    machine = QUIET | more
    found = phases(argument, machine=machine, sample=True).counters
    assert found == phases(argument, machine=machine).counters | {f"sample.in_full.{reason}": 1}


@pytest.mark.parametrize(
    ("argument", "words"),
    [("reads_clock=1", "read a clock"), ("child=1", "equally fast"), ("tick=3000000000", "")],
)
def test_a_sampled_run_says_what_it_assumed(argument, words):
    said = how_sampled(phases(argument, machine=QUIET | {"cores": 1}, sample=True).counters)
    estimated, _, assumed = said.partition("; ")
    assert "estimated from" in estimated and words in assumed and bool(assumed) == bool(words)


def test_an_estimate_is_held_to_the_limit_of_cycles(tmp_path):
    (tmp_path / "phases").write_bytes(guest("tests/model/programs/phases.c").read_bytes())
    with pytest.raises(RunFailed, match="above the limit"):
        record_in(tmp_path, workload={"program": "phases", "sample": True}, cycle_limit=5e7)


def test_a_spec_samples_both_arms_and_says_so(tmp_path):
    (tmp_path / "phases").write_bytes(guest("tests/model/programs/phases.c").read_bytes())
    workload = {"program": "phases", "args": ["calls_every=1"]}
    full, sampled = (
        record_in(tmp_path, workload=workload | more, defenses=["full-flush"], repeats=2).result
        for more in ({}, {"sample": True})
    )
    assert sampled.overhead.percent == pytest.approx(full.overhead.percent, abs=0.2)
    assert "estimated from" in sampled.reason
    assert "sample.intervals" in sampled.control.counters


def test_no_arm_is_sampled_beside_a_defence_that_needs_every_instruction(tmp_path):
    (tmp_path / "phases").write_bytes(guest("tests/model/programs/phases.c").read_bytes())
    workload = {"program": "phases", "args": ["rounds=1"], "sample": True}
    spec = {"workload": workload, "defenses": ["spt"], "machine": "golden-cove", "repeats": 2}
    result = record_in(tmp_path, **spec).result
    assert "spt must see every instruction" in result.reason
    assert not any(name.startswith("sample.") for name in result.control.counters)


def test_a_defence_that_no_sample_saw_acting_is_not_called_idle_for_sure(tmp_path):
    (tmp_path / "phases").write_bytes(guest("tests/model/programs/phases.c").read_bytes())
    workload = {"program": "phases", "sample": True}
    result = record_in(tmp_path, workload=workload, defenses=["prospect"], repeats=2).result
    assert "prospect may have acted between the samples" in result.reason


@pytest.mark.parametrize(("original", "needs"), [("spt", True), ("stt", False)])
def test_a_users_defence_is_sampled_only_if_it_says_that_it_may_be(original, needs, tmp_path):
    def why():
        return why_in_detail(resolve_defenses([{"source": "mine"}], Files(tmp_path)))

    assert leaklab("new", "defense", tmp_path / "mine", "--from", original).returncode == 0
    assert bool(why()) == needs
    described = tmp_path / "mine/defense.yaml"
    described.write_text(re.sub("needs_every_instruction.*", "", described.read_text()))
    assert "set `needs_every_instruction: false`" in why()


def test_sim_samples_a_program_that_reads_a_pipe(tmp_path):
    program, stats = guest("tests/model/programs/phases.c"), tmp_path / "stats.json"
    arguments = [program, "reads=1", "rounds=400"]
    done = leaklab("sim", "--sample", "--stats", stats, *arguments, input="x")
    assert done.stdout == leaklab("sim", "--skip", 10**12, *arguments, input="x").stdout != ""
    found = json.loads(stats.read_text())
    assert found["cycles_low"] < found["cycles"] < found["cycles_high"]


def test_the_interval_holds_the_true_total_about_19_times_in_20(monkeypatch):
    monkeypatch.setattr("leaklab_workers.sampling.estimate.WARMING_ALLOWANCE", 0)
    rng, held = np.random.default_rng(1), 0
    profile = np.zeros(3000, INTERVAL)
    profile["start"], profile["length"], profile["region"] = np.arange(3000) * 10**6, 10**6, 1
    phase = rng.integers(0, 4, 3000)
    profile["signature"] = rng.integers(-(10**6), 10**6, (4, 16))[phase]
    true = (10**6 * (1 + phase) * rng.lognormal(0, 0.2, 3000)).astype(int).tolist()
    for seed in random.Random(1).sample(range(10**6), 100):
        plan = make_plan(profile, seed)
        samples = {
            start: {"cycles": Fraction(true[start // 10**6]), "instructions": Fraction(length)}
            for start, length in plan.chosen()
        }
        found = estimate(plan, samples)
        held += found["cycles_low"] <= sum(true) <= found["cycles_high"]
    assert 89 <= held < 100
