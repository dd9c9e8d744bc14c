"""What the figures and exports make of a result."""

import csv
import io
import random
import subprocess

import numpy as np
import pytest
from stored import BOUND, LEAK, result_of, sample

from helpers import QUICK
from leaklab.results import export, latex
from leaklab_dashboard import comparisons
from leaklab_dashboard.figures import charts

GUARDED = QUICK | {"defenses": ["fase-llsf"]}
AWKWARD = [
    '[a] *b* & 100% $x_1^2$ #3 {c} ~d \\input{e} <f> |g| "h" !` ?` --- \t\n\n i',
    "Größe naïve Łódź Šťastný ðþ «ǫ» e\u0301\u0302 ẞ µ ± Ωω",
    "漏洩 🙂 \u202e \u200b \ufeff \U0010ffff ^^00",
    "x" * 500,
]


def scale(name, **changes):
    views = {"measured": sample().views["measured"].model_copy(update=changes)}
    (chart,) = charts(result_of(), views, [name])
    return [chart.figure["layout"]["coloraxis"][end] for end in ("cmin", "cmax")]


@pytest.mark.parametrize("features", [1, 2, 64])
@pytest.mark.parametrize("outlier", [50_000, 0])
def test_one_outlier_does_not_stretch_the_scale_of_a_trace(features, outlier):
    trace = np.random.default_rng(1).choice([1040.0, 1200.0], (100, features))
    trace[7, 0] = outlier
    assert scale("trace", trace=trace.tolist()) == [1040, 1200]


def test_a_trace_with_a_single_event_still_shows_it():
    trace = np.zeros((100, 64))
    trace[3, 5] = 8
    assert scale("trace", trace=trace.tolist()) == [0, 8]


def test_one_outlier_does_not_hide_a_leak_and_noise_beside_a_leak_stays_faint():
    noise = np.random.default_rng(1).uniform(-1, 1, (2, 16))
    leak, spoiled = noise.copy(), noise.copy()
    leak[:, 3] = spoiled[:, 3] = [80, -80]
    spoiled[:, 9] = [25_000, -25_000]
    assert 80 <= scale("channel", by_label=spoiled.tolist(), classes=[0, 1])[1] <= 4 * 80
    assert 3 <= scale("channel", by_label=leak.tolist(), classes=[0, 1])[1] <= 80


def test_an_overview_in_which_nothing_was_active_is_left_out():
    view = sample().views["measured"].model_copy(deep=True)
    assert charts(result_of(), {"measured": view}, ["overview"])
    view.overview.mean = view.overview.peak = [[0], [0]]
    assert not charts(result_of(), {"measured": view}, ["overview"])


def test_a_defence_that_never_acted_has_no_cost_in_any_figure_or_export():
    idle = result_of(GUARDED, idle=True)
    assert "cost" not in [chart.name for chart in charts(idle, sample().views)]
    assert not any(trace["x"] for trace in comparisons.trade_off([idle]).figure["data"])
    (row,) = csv.DictReader(io.StringIO(export.as_csv([idle])))
    assert (row["overhead_percent"], row["never_acted"]) == ("", "fase-llsf")
    assert "& never acted &" in export.as_latex([idle])


@pytest.mark.parametrize(
    ("verdict", "bound"), [("leak", None), ("inconclusive", None), ("no-leak-detected", BOUND)]
)
def test_only_no_leak_detected_has_a_bound(verdict, bound):
    result = result_of(GUARDED, verdict)
    result.measured.leakage.leaks = False  # As when only key recovery finds the leak.
    assert export.rows([result])[0]["detectable_bits"] == bound
    for chart in (comparisons.trade_off([result]), comparisons.sweep([result], y="leakage_bits")):
        drawn = [y for trace in chart.figure["data"] for y in trace["y"] if isinstance(y, float)]
        assert drawn == ([bound] if bound else [])


def test_the_axis_of_the_first_defences_name_is_that_of_all_of_them():
    both = QUICK | {"defenses": ["full-flush", "prefence"], "machine": "rocket-small-kernel"}
    results = [result_of(GUARDED), result_of(both)]
    drawn = comparisons.sweep(results, "defenses.0.name").figure["data"][0]
    assert drawn["x"] == ["fase-llsf", "full-flush + prefence"]


def test_leaks_that_are_nearly_equal_are_not_drawn_at_the_two_ends_of_an_axis():
    results = [result_of(GUARDED), result_of(GUARDED)]
    results[0].measured.leakage.mutual_information_bits *= 0.99
    low, high = comparisons.trade_off(results).figure["layout"]["yaxis"]["range"]
    assert high - low == pytest.approx(1) and 10**low < LEAK / 2 < 2 * LEAK < 10**high


def lines_of(x, *changes):
    figure = comparisons.sweep([result_of(QUICK | each) for each in changes], x).figure
    return [trace["name"] for trace in figure["data"] if trace.get("showlegend") is False]


@pytest.mark.parametrize(
    ("x", "one", "other", "lines"),
    [
        ("defenses", GUARDED, {"defenses": ["prefence"]}, ["rocket-small-kernel", "comet-lake"]),
        ("defenses", {}, GUARDED | {"victim": "chacha20"}, ["one-line", "chacha20"]),
        ("defenses", {}, GUARDED | {"samples": 50}, ["samples=100", "samples=50"]),
        ("samples", {}, GUARDED | {"samples": 500}, ["no defence", "fase-llsf"]),
        ("samples", {}, {"samples": 500, "seed": 2}, ["seed=1", "seed=2"]),
    ],
)
def test_a_second_difference_makes_a_line_though_it_is_in_step_with_the_axis(x, one, other, lines):
    assert lines_of(x, one, other) == lines


def test_neither_the_defaults_that_come_with_the_axis_nor_a_gate_make_a_line():
    gated = GUARDED | {"expect": {"verdict": "leak"}, "time_limit": 9, "cycle_limit": 10**9}
    assert lines_of("defenses", {}, GUARDED, gated, {"defenses": ["ghost-thread"]}) == [""]
    assert lines_of("time_limit", GUARDED, gated) == [""]
    assert lines_of("machine.preset", {}, {"machine": "comet-lake"}) == [""]


def test_a_heatmap_of_one_colour_says_so():
    view = sample().views["measured"]
    flat = {"trace": [[8, 8]] * 3, "by_label": [[0, 0]] * len(view.classes)}
    varied = {name: [[0, 1], [1, 0]] for name in flat}
    for grids, notes in [(flat, [f"always 8 {view.unit}", "no difference"]), (varied, [])]:
        views = {"measured": view.model_copy(update=grids)}
        layouts = [c.figure["layout"] for c in charts(result_of(), views, ["trace", "channel"])]
        assert [note["text"] for each in layouts for note in each["annotations"][1:]] == notes


def test_the_rows_of_a_victims_classes_bear_their_names():
    label = "the class (0: weak; short; 1: unseen; 2: a <b>)"
    changes = {"label": label, "classes": [0, 2], "by_label": [[1, 0], [-1, 0]]}
    views = {"measured": sample().views["measured"].model_copy(update=changes)}
    (chart,) = charts(result_of(), views, ["channel"])
    assert chart.figure["layout"]["yaxis"]["ticktext"] == ["weak; short", "a &#60;b&#62;"]


def test_a_compilation_makes_no_column_of_the_experiments_differ():
    specs = [result_of(QUICK | {"seed": seed}).spec for seed in (1, 2)]
    compilation = {"name": "compile a.c", "target": "compile", "build": {"kind": "victim"}}
    assert export.differing([*specs, compilation]) == {"seed": [1, 2, None]}


@pytest.mark.slow
@pytest.mark.parametrize("main", ["table.tex", "paper.tex"])
def test_latex_of_any_text_compiles_alone_and_inside_a_paper(tmp_path, main):
    letters = random.Random(1).choices([*range(0x500), *range(0x2000, 0x2200)], k=8000)
    texts = AWKWARD + ["".join(map(chr, letters[n : n + 20])) for n in range(0, 8000, 20)]
    texts = texts if main == "table.tex" else texts[:40]  # In a paper it is one box.
    table = latex.table("p{24em}l", ["name", "end"], [[text, "fin"] for text in texts])
    (tmp_path / "table.tex").write_text(table, encoding="ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\begin{table}\input{table}\end{table}The paper goes on.\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-jobname=out", main]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    printed = subprocess.check_output(["pdftotext", tmp_path / "out.pdf", "-"], text=True)
    if main == "table.tex":
        assert printed.split().count("fin") == len(texts) and "[U+6F0F]" in printed
    else:
        assert "The paper goes on." in printed
