"""PreFence on the model."""

import pytest

from helpers import qemu, run, use_twin
from leaklab.catalogue.defenses.prefence import Prefence
from leaklab.catalogue.victims.gf2m_square import Gf2mSquare
from leaklab_workers.toolchain import build

STRIDE = {"attack": "prefetch-stride", "victim": "gf2m-square", "repeats": 2}
SMS = {"attack": "prefetch-sms", "victim": "aes-ttable", "repeats": 2}
DEFENSES = ["prefence", {"name": "prefence", "scope": "process"}, "prefetch-off"]


def from_the_sibling(spec):
    attack = {"name": spec["attack"], "runs_on": "sibling"}
    return spec | {"attack": attack, "machine": {"threads_per_core": 2}}


def cycles(workload, defense):
    result = run(workload=workload, machine="comet-lake", defenses=[defense], repeats=2)
    return result.measured.counters["cycles"] / result.control.counters["cycles"]


@pytest.mark.parametrize("defense", DEFENSES, ids=str)
@pytest.mark.parametrize("spec", [STRIDE, SMS], ids=["stride", "sms"])
def test_each_attack_leaks_and_stops_when_the_victim_has_no_prefetcher(spec, defense):
    result = run(**spec, defenses=[defense])
    assert result.control.leakage.leaks and result.verdict == "no-leak-detected"
    if spec is SMS:
        assert result.control.key.correct_bits_mean > 56
        assert abs(result.measured.key.correct_bits_mean - 32) < 7


def test_a_patched_kernel_protects_nobody_who_does_not_ask():
    assert run(**STRIDE, defenses=[{"name": "prefence", "scope": "unused"}]).verdict == "leak"


@pytest.mark.parametrize("spec", [STRIDE, SMS], ids=["stride", "sms"])
def test_a_sibling_that_asks_for_prefetching_gains_nothing(spec):
    assert run(**from_the_sibling(spec), defenses=["prefence"]).verdict == "no-leak-detected"


def test_the_twin_that_forgets_the_sibling_is_caught(monkeypatch):
    twin = use_twin(monkeypatch, "prefence-forgets-the-sibling", Prefence)
    assert run(**from_the_sibling(STRIDE), defenses=[twin]).verdict == "leak"


def test_flush_reload_needs_no_prefetcher_and_still_leaks():
    spec = SMS | {"attack": "flush-reload", "machine": "comet-lake", "keys": 1}
    assert run(**spec, defenses=["prefence"]).measured.key.correct_bits_mean == 64


def test_without_a_prefetcher_the_attacks_prove_nothing():
    assert run(**STRIDE, machine="haswell-server", keys=1).verdict == "inconclusive"


def test_a_prefetcher_that_is_off_does_not_learn():
    result = run(workload="prefetch-training", machine="comet-lake", defenses=["prefence"])
    assert result.control.counters["trials_with_a_prefetch"] == result.control.counters["trials"]
    assert result.measured.counters["trials_with_a_prefetch"] == 0


def test_unused_costs_nothing_and_fine_scopes_less_than_coarse():
    upload = {"name": "upload", "size": "256 KiB"}
    unused, fine, coarse = (
        cycles(upload, {"name": "prefence", "scope": scope})
        for scope in ("unused", "operation", "process")
    )
    assert unused == pytest.approx(1, abs=0.001) and unused < fine < coarse


def test_only_some_programs_gain_from_prefetching():
    column, compute = (
        cycles({"name": "access-pattern", "pattern": name, "working_set": "1 MiB"}, "prefetch-off")
        for name in ("column", "compute")
    )
    assert column > 1.2 and compute == pytest.approx(1, abs=0.01)


def test_the_square_spreads_each_bit_to_an_even_place():
    element = 0x0123456789ABCDEF * 0x1D**100 % 2**576
    secret = element.to_bytes(72, "little").hex()
    printed = qemu(build(Gf2mSquare.sources, "riscv64"), secret, text=True).stdout
    assert int.from_bytes(bytes.fromhex(printed), "little") == int("0".join(f"{element:b}"), 2)
