"""What hunts must find, and what they must not."""

import json
import random

import pytest

from helpers import leaklab, record_in, run, slow_cases, use_twin
from leaklab.catalogue.defenses import DEFENSES
from leaklab.errors import BadInput, RunFailed
from leaklab.programs import defense_folder
from leaklab.results.hunting import spec_of
from leaklab.spec import resolve_spec
from leaklab_workers.defenses.own import install
from leaklab_workers.hunt import run as hunting
from leaklab_workers.pipeline.run import run_spec

CLAIMING = [name for name, kind in DEFENSES.items() if kind.model_validate({}).claim()]
SOFTWARE = {"ghost-thread", "prefence", "catalyst"}
# By twin, its sound defence and the tests that it takes.
TWINS = {
    "llsf-skips-a-set": ("fase-llsf", 200),
    "invisispec-exposes-squashed": ("invisispec", 200),
    "full-flush-skips-a-set": ("full-flush", 200),
    "clsf-skips-a-set": ("fase-clsf", 200),
    "llsf-never-clears": ("fase-llsf", 100),
    "clsf-flag-backwards": ("fase-clsf", 100),
    "fence-t-keeps-the-tlbs": ("fence-t", 100),
    "fence-t-keeps-the-predictors": ("fence-t", 100),
    "fence-t-pads-from-the-fence": ("fence-t", 100),
    "dawg-hits-in-any-way": ("dawg", 100),
    "dawg-shares-one-half": ("dawg", 100),
    "fence-t-keeps-the-l1i": ("fence-t", 1000),
    "delay-on-miss-spares-the-first": ("delay-on-miss", 5000),
    "way-partition-forgets-the-class": ("way-partition", 100),
    "prefetch-off-forgets-a-core": ("prefetch-off", 100),
    "mirage-ignores-the-load": ("mirage", 100),
    "spt-forgets-loads": ("spt", 1000),
    "prospect-keeps-one-region": ("prospect", 5000),
    "no-speculation-forgets-loads": ("no-speculation", 5000),
    "cassandra-stl-forgets-loads": ("cassandra-stl", 5000),
    "cassandra-covers-half": ("cassandra", 1000),
    "delay-on-miss-shadows-late": ("delay-on-miss", 1000),
    "stt-forgets-shifts": ("stt", 50_000),
}


def hunt(tests, *defenses, machine=None, **options):
    workload = {"name": "hunt", "tests": tests} | options
    return run(workload=workload, defenses=list(defenses), machine=machine)


@pytest.fixture(scope="module")
def undefended():
    return hunt(1500, contract="speculation", observer=["l1d"])


def test_it_finds_the_undefended_cores_leaks_by_branches_and_by_store_bypass(undefended):
    by_kind = {each.wrong_path: each for each in undefended.hunt.violations}
    assert undefended.verdict == "leak" and {"branch", "store_bypass"} <= by_kind.keys()
    commonest = undefended.hunt.violations[0]
    assert commonest.instructions <= 10 and len(commonest.secret) == 1
    assert sum(each.tests for each in undefended.hunt.violations) == undefended.hunt.violating_tests


def test_a_violation_runs_alone_and_a_defence_that_stops_it_passes(undefended):
    found = undefended.hunt.violations[0]
    spec = spec_of(found, undefended.spec)
    assert run(**spec).hunt.violations[0].code == found.code
    assert run(**spec | {"defenses": ["no-speculation"]}).verdict == "no-leak-detected"


def test_a_damaged_case_is_refused_or_runs(undefended):
    spec, chance = spec_of(undefended.hunt.violations[0], undefended.spec), random.Random(1)
    case, refused = spec["workload"]["case"], 0
    for _ in range(12):
        at = chance.randrange(len(case))
        damaged = case[:at] + chance.choice(["", "f", "07"]) + case[at + 1 :]
        try:
            assert run(**spec | {"workload": spec["workload"] | {"case": damaged}}).hunt.tests == 1
        except BadInput as error:
            refused += "`case`" in str(error)
    assert refused > 3


def test_it_finds_the_time_of_fases_flush():
    result = hunt(100, "fase-llsf", contract="switch", observer=["l1d", "switch-time"])
    assert [each.structures for each in result.hunt.violations] == [["switch-time"]]


def test_it_finds_contention_under_invisispec():
    options = {"contract": "speculation", "observer": ["l1d", "time"], "store_bypass": False}
    result = hunt(1500, "invisispec", **options)
    assert {tuple(each.structures) for each in result.hunt.violations} == {("time",)}


def test_every_defence_in_hardware_declares_a_claim():
    assert set(DEFENSES) - set(CLAIMING) == SOFTWARE


@pytest.mark.parametrize("defense", CLAIMING)
def test_a_defence_keeps_its_claim(defense):
    """But CEASER-S only makes its mapping hard to learn, and does not hide it."""
    is_switch = DEFENSES[defense].model_validate({}).claim().contract == "switch"
    result = hunt(100 if is_switch else 500, defense)
    assert result.verdict == ("leak" if defense == "ceaser-s" else "no-leak-detected")
    assert result.hunt.control_violating_tests and not result.idle


@pytest.mark.parametrize("twin", [*list(TWINS)[:2], *slow_cases(*list(TWINS)[2:])])
def test_it_catches_a_broken_twin(twin, monkeypatch):
    sound, tests = TWINS[twin]
    options = {"set": 5} if twin.endswith("a-set") else {}
    assert hunt(tests, use_twin(monkeypatch, twin, DEFENSES[sound], **options)).verdict == "leak"


@pytest.mark.slow
def test_no_speculation_passes_a_million_tests():
    assert hunt(10**6, "no-speculation", contract="speculation").verdict == "no-leak-detected"


def test_finding_nothing_where_nothing_could_leak_is_inconclusive():
    options = {"contract": "speculation", "machine": "haswell-server"}
    assert hunt(50, **options).verdict == "inconclusive"
    result = hunt(50, "stt", **options)
    assert result.verdict == "inconclusive" and result.never_acted
    assert result.hunt.reached["branch"] == 0


def test_a_small_machine_reaches_full_queues():
    reached = hunt(
        300, contract="speculation", small=True, observer=["tlb"], machine="modern-server"
    ).hunt.reached
    assert [name for name, tests in reached.items() if not tests] == []


def test_how_the_tests_are_shared_out_changes_no_count(monkeypatch):
    options = {"contract": "switch", "observer": ["switch-time"]}
    whole = hunt(60, "full-flush", **options).hunt
    monkeypatch.setattr(hunting, "TESTS_IN_A_JOB", 25)
    shared = hunt(60, "full-flush", **options).hunt
    assert (shared.violating_tests, shared.reached) == (whole.violating_tests, whole.reached)


@pytest.mark.parametrize(
    ("workload", "defenses", "cause"),
    [
        ({}, [], "name a contract"),
        ({}, ["stt", "dawg"], "only one defence"),
        ({}, ["ghost-thread"], "is a library"),
        ({"contract": "switch", "secret": "unread"}, [], "`secret` is one of"),
        ({"contract": "switch", "observer": ["llc"]}, [], "rocket-small-kernel has no llc"),
        ({"contract": "switch", "observer": ["replacement"]}, [], "add one"),
        ({"contract": "speculation", "shared_memory": True}, [], "two domains"),
    ],
)
def test_a_hunt_that_could_mean_nothing_is_refused(workload, defenses, cause):
    with pytest.raises(BadInput, match=cause):
        resolve_spec({"workload": {"name": "hunt"} | workload, "defenses": defenses})


@pytest.mark.parametrize("defense", CLAIMING)
def test_a_stored_hunt_resolves_to_itself(defense):
    spec = resolve_spec({"workload": "hunt", "defenses": [defense]})
    assert resolve_spec(spec.as_json()) == resolve_spec(spec.brief()) == spec


def test_the_command_fails_on_a_violation_and_saves_it_as_a_bundle_that_reruns(tmp_path):
    chosen = ["--defense", "full-flush", "--observer", "switch-time", "--tests", "50"]
    done = leaklab("hunt", *chosen, "--json", "--out", "out", "--junit", "j.xml", cwd=tmp_path)
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["tests"], len(printed["violations"])) == (1, 50, 1)
    assert "<failure" in (tmp_path / "j.xml").read_text()
    assert "the time of the switch" in (tmp_path / "out" / "report.html").read_text()
    again = leaklab("rerun", tmp_path / "out" / "violations" / "1.zip")
    assert again.returncode == 0 and "Reproduced." in again.stdout


@pytest.mark.slow
def test_a_defence_with_state_that_cannot_be_put_back_gets_no_verdict(tmp_path):
    (tmp_path / "defense.yaml").write_text("name: mine\nclaim: {contract: switch}")
    (tmp_path / "mine.cpp").write_text("""
        #include "defenses/defense.hpp"
        using namespace leaklab;
        struct Mine : Defense {
          Mine(const Settings &, PrivateCaches &) {}
          Cycle on(KernelEvent) override { static Cycle calls; return ++calls; }
          void report(Counters &) const override {}
        };
        static const bool registered = register_defense<Mine>("mine");""")
    install(defense_folder.pack(tmp_path))
    with pytest.raises(RunFailed, match="static variables"):
        record_in(tmp_path, workload={"name": "hunt", "tests": 10}, defenses=["."])


def test_a_hunt_gives_the_same_digest_with_any_number_of_jobs():
    spec = resolve_spec({"workload": {"name": "hunt", "tests": 50}, "defenses": ["fase-llsf"]})
    assert run_spec(spec, jobs=1).result.digest == run_spec(spec, jobs=2).result.digest
