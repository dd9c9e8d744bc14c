"""`leaklab new defense --from`, and `leaklab compare`."""

import json

import pytest

from helpers import QUICK, leaklab, run
from leaklab.catalogue.defenses import DEFENSES
from leaklab.catalogue.defenses.copying import copy_of
from leaklab.errors import BadInput
from leaklab.papers import families, matrix
from leaklab.programs.files import Files
from leaklab.results.result import Idle, Overhead
from leaklab.results.standings import as_latex, standings, table
from leaklab.spec import resolve_spec
from leaklab_cli.parsing.comparison import study_of
from leaklab_dashboard.report import render_report
from leaklab_workers.defenses.own import install
from leaklab_workers.pipeline.run import run_spec

SWITCHES = {"workload": {"name": "open-source", "library": "libyaml", "size": 1024, "processes": 2}}
SMALL = {"preset": "modern-server", "l2": {"size": 65536}, "llc": {"size": 262144}}
COPYABLE = [name for name, defense in DEFENSES.items() if defense.is_plug_in]


def copied(name, folder):
    for file, text in copy_of(DEFENSES[name].model_validate({}), "mine").items():
        (folder / file).write_text(text)


def run_own(folder, **spec):
    files = Files(folder)
    resolved = resolve_spec(spec | {"defenses": ["."]}, files)
    install(files[resolved.own_defenses[0].source])
    return run_spec(resolved, files).result


@pytest.mark.slow
@pytest.mark.parametrize("name", COPYABLE)
def test_a_copy_does_as_its_original(name, tmp_path):
    copied(name, tmp_path)
    spec = SWITCHES | {"machine": SMALL, "repeats": 2}
    own, original = run_own(tmp_path, **spec), run(**spec, defenses=[name])
    assert own.never_acted == original.never_acted
    if DEFENSES[name].model_validate({}).victim_arguments():  # They move the program's stack.
        assert own.overhead.percent == pytest.approx(original.overhead.percent, abs=0.5)
    else:
        assert own.overhead == original.overhead


def test_a_changed_copy_runs_its_own_code_though_its_classes_have_the_originals_names(tmp_path):
    copied("fase-llsf", tmp_path)
    source = tmp_path / "fase.cpp"
    source.write_text(source.read_text().replace("!= own_bit();", "> 9;"))
    assert run_own(tmp_path, **QUICK).verdict == "leak"


def test_a_defence_that_is_more_than_its_folder_is_not_copied():
    with pytest.raises(BadInput, match="outside the model"):
        copy_of(DEFENSES["cassandra"].model_validate({}), "mine")


def test_every_defence_has_a_family_with_an_attack_that_it_can_act_on():
    for name, defense in DEFENSES.items():
        attacks = families.attacks_of(defense.family)
        assert any(not matrix.cell(attack, name).why_not for attack in attacks), name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["fase"], None, [], []), "did you mean"),
        ((["spt"], "speculating", [], []), 'did you mean "speculation"'),
        ((["spt"], None, [], ["specter-pht"]), 'did you mean "spectre-pht"'),
        ((["ghost-thread"], None, [], []), "--beside"),
        ((["./nowhere"], None, [], []), "nowhere"),
    ],
)
def test_bad_arguments_are_refused_with_the_remedy(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        study_of(*arguments, None, False)


@pytest.fixture(scope="module")
def results():
    """Of two defences, with made-up costs: 0% and 21% for one, and 44% twice for the other."""
    attacked = run(**QUICK, defenses=["full-flush"])

    def under(name, spec, **changes):
        spec = resolve_spec(spec | {"defenses": [name]}).as_json()
        return attacked.model_copy(update={"spec": spec} | changes)

    def benchmark(name, kernel, percent):
        ends = {"percent": percent, "low": percent, "high": percent}
        cost = Overhead(**ends, measured_cycles=[100 + percent], control_cycles=[100])
        spec = {"workload": {"name": "embedded", "kernel": kernel}}
        return under(name, spec, verdict=None, overhead=cost)

    costs = {"full-flush": (0, 21), "fase-llsf": (44, 44)}
    return [under(name, QUICK) for name in costs] + [
        benchmark(name, kernel, percent)
        for name, percents in costs.items()
        for kernel, percent in zip(("crc", "sha"), percents, strict=True)
    ]


def test_the_cost_is_a_geometric_mean(results):
    found = standings(results)
    assert [row.cost.percent for row in found.rows] == pytest.approx([10, 44])
    assert r"+10.0\%" in as_latex(found)
    assert "Leakage against cost" in render_report("x", [(result, {}) for result in results])


def test_a_defence_has_no_mean_unless_it_acted_in_every_benchmark(results):
    assert table(standings(results[:-1]))[-1][2] == "no result for 1 of 2"
    idle = results[-1].model_copy(update={"idle": [Idle(defense="fase-llsf", why="")]})
    assert table(standings([*results[:-1], idle]))[-1][2] == "never acted in 1 of 2"


def test_runs_that_differ_in_more_than_their_defences_are_not_set_side_by_side(results):
    smaller = resolve_spec(
        results[0].spec | {"machine": {"preset": "rocket-small-kernel", "l1d": {"ways": 4}}}
    )
    other = results[0].model_copy(update={"spec": smaller.as_json()})
    assert standings([other, *results[1:]]) is None
    assert standings([results[0], *results]) is None


@pytest.mark.slow
def test_one_command_sets_a_copy_beside_its_family(tmp_path):
    assert leaklab("new", "defense", "--from", "full-flush", tmp_path / "My own").returncode == 0
    chosen = ["--beside", "full-flush", "--attack", "prime-probe-l1"]
    done = leaklab("compare", "./My own", *chosen, "--json", "--out", "out", cwd=tmp_path)
    none, own, original = json.loads(done.stdout)["defenses"]
    assert (none["verdicts"], own["defense"]) == ({"prime-probe-l1": "leak"}, "my-own")
    assert own["verdicts"] == original["verdicts"] == {"prime-probe-l1": "no-leak-detected"}
    assert own["overhead"] == original["overhead"] and own["overhead"]["percent"] > 0
    assert 'id="standings"' in (tmp_path / "out" / "report.html").read_text()
