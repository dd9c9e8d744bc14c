"""The matrix, `leaklab reproduce`, and the notebooks."""

import json
import re

import nbformat
import pytest
from nbclient import NotebookClient

from helpers import ROOT, THWARTED, leaklab, slow_cases
from leaklab.catalogue.defenses import DEFENSES
from leaklab.papers import matrix, published
from leaklab.spec import resolve_study
from leaklab_workers.papers import PAPERS
from leaklab_workers.papers.reproduce import carry_out, plan
from leaklab_workers.papers.runner import Runner
from leaklab_workers.pipeline.run import run_spec
from leaklab_workers.pipeline.study import run_study

# How many figures and tables each paper has.
COUNTS = {
    "fase": (10, 2),
    "prefence": (10, 4),
    "cassandra": (7, 4),
    "ghost-thread": (8, 5),
    "catalyst": (11, 7),
}


def test_a_row_of_the_matrix_has_a_verdict_or_a_reason_for_every_defence(tmp_path):
    done = leaklab("matrix", "--attack", "writeback-timing", "--json", "--out", tmp_path)
    printed = json.loads(done.stdout)
    verdicts = {r["spec"]["name"].split("against ")[1]: r["verdict"] for r in printed["results"]}
    reasons = {each["defense"]: each["reason"] for each in printed["not_applicable"]}
    assert done.returncode == 0 and {*verdicts, *reasons} == {*DEFENSES, "no defence", "all five"}
    assert (verdicts["fase-llsf"], verdicts["full-flush"]) == ("leak", "no-leak-detected")
    assert "rocket-small-kernel has no prefetcher" in reasons["prefence"]
    assert (tmp_path / "report.html").read_text().count('<a href="#run-') == len(verdicts)


def test_a_column_of_the_matrix_is_one_defence_under_every_attack():
    specs = matrix.study(columns=["dawg"]).specs
    assert [(spec.attack.name, spec.defenses[0].name) for spec in specs] == [
        (attack, "dawg") for attack in matrix.ROWS
    ]


def test_runs_that_share_their_control_have_the_digests_that_they_have_alone():
    sweep = {"defenses": [["full-flush"], ["fase-llsf"], []], "seed": [1, 2]}
    study = resolve_study(
        {"attack": "prime-probe-l1", "victim": "one-line", "samples": 50} | {"sweep": sweep}
    )
    together = [record.result.digest for record in run_study(study, jobs=3)]
    assert together == [run_spec(spec, jobs=1).result.digest for spec in study.specs]


@pytest.mark.slow
def test_every_attack_of_the_matrix_works_and_only_thwarted_searches_are_inconclusive():
    results = matrix.by_key(record.result for record in run_study(matrix.study()))
    assert results.keys() == {cell.key for cell in matrix.cells() if not cell.why_not}
    assert {key for key, result in results.items() if result.verdict == "inconclusive"} == THWARTED
    assert {results[f"{attack}/none"].verdict for attack in matrix.ROWS} == {"leak"}
    for key, result in results.items():
        if result.verdict == "no-leak-detected":
            leak = result.control.leakage.mutual_information_bits
            assert result.measured.leakage.detectable_bits <= leak / 4, key


@pytest.mark.parametrize("paper", PAPERS)
def test_every_table_and_figure_is_measured_or_says_why_not(paper):
    figures, (drawings, tables) = published.load(paper).figures, COUNTS[paper]
    names = [f"fig-{n + 1}" for n in range(drawings)] + [f"table-{n + 1}" for n in range(tables)]
    assert sorted(figures) == sorted(names)
    for name, figure in figures.items():
        assert (name in PAPERS[paper]) != bool(figure.describes)
        has_varied = name in PAPERS[paper] and PAPERS[paper][name].varied is not None
        assert has_varied == bool(figure.cause) == bool(figure.varied)
        for path in re.findall(r"\b\w+/[\w/.-]*\w", figure.describes):
            assert (ROOT / path).exists()


def test_one_figure_is_announced_measured_and_reported(tmp_path):
    done = leaklab("reproduce", "FaSe", "--only", "Fig. 9", "--json", "--out", tmp_path)
    (figure,) = json.loads(done.stdout)["figures"]
    assert done.stderr.startswith("1 of 1 tables and figures to measure: up to about")
    overheads = [result["overhead"]["percent"] for result in json.loads(done.stdout)["results"]]
    assert [value["ours"] for value in figure["values"]] == pytest.approx(overheads[:3])
    assert (figure["status"], figure["target"]) == ("differs", "model (simulated)")
    assert figure["shown_by"] == [] and "The cause is unknown" in figure["note"]
    assert "one flush in each trap" in (tmp_path / "report.html").read_text()
    assert leaklab("reproduce", "fase", "--only", "table-9").returncode == 2
    assert "needs: --full" in leaklab("reproduce", "fase", "--only", "table2").stdout


@pytest.mark.slow
@pytest.mark.parametrize("paper", PAPERS)
def test_every_difference_is_shown_or_unknown_and_nothing_fails_to_run(paper):
    runner = Runner()
    for task in plan(paper):
        found = carry_out(task, runner)
        assert "could not be made" not in found.note and "test it failed" not in found.note
        assert (found.status not in ("needs", "describes")) == (task.seconds is not None)
        if found.status == "differs":
            assert bool(found.shown_by) != found.note.startswith("The cause is unknown.")


@pytest.mark.parametrize("name", ["fase", *slow_cases(*sorted({*PAPERS} - {"fase"}), "matrix")])
def test_a_notebook_runs_and_draws(name):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=500).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = {kind for output in outputs for kind in output.get("data", {})}
    assert {"text/html", "application/vnd.plotly.v1+json"} <= kinds
