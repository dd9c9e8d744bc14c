"""The preset on which every attack meets every defence, and contention as a program sees it."""

import json

import pytest

from helpers import guest, leaklab
from leaklab.papers import matrix
from leaklab.spec import resolve_spec
from leaklab_workers.pipeline.study import run_study

PRESET = "modern-server"


def alone_and_contended(*arguments):
    done = leaklab("sim", "--machine", PRESET, guest("tests/model/programs/contends.c"), *arguments)
    return map(int, done.stdout.split())


def test_divisions_on_a_wrong_path_delay_older_ones():
    alone, contended = alone_and_contended()
    assert contended > 1.2 * alone


@pytest.mark.parametrize(("cpu", "delays"), [(4, True), (1, False)])
def test_divisions_delay_those_of_an_smt_sibling_and_not_of_another_core(cpu, delays):
    alone, contended = alone_and_contended(f"sibling={cpu}")
    assert (contended > 1.2 * alone) == delays


def test_every_pair_applies_there_and_each_run_fills_its_own_cell():
    cells = matrix.cells(PRESET)
    assert [cell.why_not for cell in cells if cell.why_not] == []
    keys = [matrix.key_of(spec.as_json()) for spec in matrix.study(machine=PRESET).specs]
    assert keys == [cell.key for cell in cells]
    assert not set(keys) & {cell.key for cell in matrix.cells() if cell.preset != PRESET}


def test_a_row_on_its_usual_preset_is_the_same_cell_and_one_that_cannot_run_says_why():
    cells = {cell.key: cell for cell in matrix.cells("rocket-small-kernel")}
    assert cells["prime-probe-l1/none"] in matrix.cells()
    assert (
        "rocket-small-kernel lacks the hardware"
        in cells["spectre-pht/none@rocket-small-kernel"].why_not
    )


@pytest.mark.parametrize(
    ("machine", "message"), [("modern-servr", 'mean "modern-server"'), ("rocket", "lacks")]
)
def test_a_matrix_that_cannot_run_is_bad_input(machine, message):
    done = leaklab("matrix", "--machine", machine, "--attack", "spectre-pht")
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.slow
def test_the_command_runs_a_row_there_and_reports_it_as_a_matrix(tmp_path):
    row = ("--machine", PRESET, "--attack", "call-timing")
    printed = json.loads(leaklab("matrix", *row, "--json", "--out", tmp_path).stdout)
    assert [each["spec"]["machine"]["preset"] for each in printed["results"]] == [PRESET] * len(
        matrix.COLUMNS
    )
    assert (tmp_path / "report.html").read_text().count('<a href="#run-') == len(matrix.COLUMNS)


def test_an_attack_suits_its_defaults_to_an_out_of_order_machine():
    def attack(name, machine):
        return resolve_spec({"attack": name, "victim": "one-line", "machine": machine}).attack

    assert attack("writeback-timing", PRESET).fenced > attack("writeback-timing", "rocket").fenced
    assert attack("prime-probe-llc", PRESET).slot < attack("prime-probe-llc", "haswell-server").slot


@pytest.mark.slow
@pytest.mark.parametrize("attack", matrix.ROWS)
def test_every_attack_leaks_there_with_no_defence(attack):
    keys = {f"{attack}/none@{PRESET}", f"{attack}/none"}  # The second, where it is the usual one.
    (record,) = run_study(matrix.study_of(keys, machine=PRESET))
    assert record.result.verdict == "leak"
