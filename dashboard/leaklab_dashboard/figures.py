"""Plotly figures of one result. None holds a user's text, which Plotly would read as markup."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from leaklab.result import Calibration, Key, Overhead, Result, Survey, Views

# From Okabe and Ito's palette, which stays distinct under the common colour blindnesses.
COLOURS = {"control": "#D55E00", "measured": "#0072B2", "reference": "#009E73"}
NEUTRAL = "#888888"
SURVEY_ROWS = 32
GRID = "rgba(128, 128, 128, 0.2)"


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    figure: dict[str, Any]
    wide: bool = False


def arm_title(result: Result, arm: str) -> str:
    if arm == "measured":
        return " + ".join(d["name"] for d in result.spec.get("defenses", [])) or "no defence"
    return "control (no defence)" if arm == "control" else "reference victim"


def charts(result: Result, views: Views) -> list[Chart]:
    return list(_charts(result, views))


def _charts(result: Result, views: Views) -> Iterator[Chart]:
    titles = {arm: arm_title(result, arm) for arm in result.arms}
    shown = {arm: views[arm] for arm in titles if arm in views}
    keys = {arm: found.key for arm, found in result.arms.items() if found.key}
    if shown:
        yield _chart(
            "trace",
            "What the attacker saw",
            "The first samples of the first key, on one colour scale.",
            _trace(shown, titles),
            wide=True,
        )
        yield _chart(
            "channel",
            "What depends on the secret",
            "Each row is the mean of the samples with one value of the secret, less the mean of "
            "all. A pattern is a leak.",
            _channel(shown, titles),
            wide=True,
        )
    if surveys := {arm: view.survey for arm, view in shown.items() if view.survey}:
        yield _chart(
            "survey",
            "The scan",
            "When each set that could hold the victim's line was used; the sets around the one "
            "that the attacker chose.",
            _survey(surveys, titles),
            wide=True,
        )
        yield _chart(
            "patterns",
            "Patterns in each set",
            "Gaps that fit one operation or two, less those that do not.",
            _patterns(surveys, titles),
        )
    if histograms := {arm: view.histogram for arm, view in shown.items() if view.histogram}:
        yield _chart(
            "latency",
            "The line after the table",
            "The victim never reads it, so a quick load means that it was prefetched.",
            _latency(histograms, titles, next(iter(shown.values())).unit),
        )
    if keys:
        yield _chart(
            "keys",
            "Key bits recovered",
            "For each key, beside the binomial of guessing.",
            _key_histogram(keys, titles),
        )
    if any(len(key.by_samples) > 1 for key in keys.values()):
        yield _chart(
            "samples", "Key bits against samples", "The mean over the keys.", _curve(keys, titles)
        )
    if any(view.guess_activity for view in shown.values()):
        yield _chart(
            "guesses",
            "Guesses at the first key byte",
            "Mean activity on the line that each guess predicts; a ring marks the right one.",
            _guesses(shown, titles),
        )
    if calibration := result.measured.calibration:
        yield _chart(
            "calibration",
            "Calibration",
            "The attacker's timings of known hits and misses, before and after its samples.",
            _calibration(calibration, shown["measured"].clock if shown else "cycles"),
        )
    if result.overhead:
        yield _chart(
            "cost",
            "Cost",
            "Each point is one pair of runs with no attacker; the bar is the mean, with its 95% "
            "interval.",
            _cost(result.overhead, titles["measured"]),
        )


def _chart(name: str, title: str, caption: str, figure: go.Figure, wide: bool = False) -> Chart:
    figure.update_layout(
        template="none",
        height=340 if wide else 300,
        margin={"l": 60, "r": 20, "t": 34, "b": 48},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        font={"family": "system-ui, sans-serif", "size": 12},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
    )
    figure.update_annotations(font_size=13)
    for update in (figure.update_xaxes, figure.update_yaxes):
        update(gridcolor=GRID, zeroline=False, showgrid=not wide, automargin=True)
    return Chart(name, title, caption, json.loads(figure.to_json()), wide)


def _heatmaps(
    views: Views, titles: dict[str, str], grids: dict[str, Any], y_titles: dict[str, str]
) -> go.Figure:
    figure = make_subplots(
        cols=len(views), subplot_titles=[titles[arm] for arm in views], horizontal_spacing=0.07
    )
    for column, (arm, view) in enumerate(views.items(), 1):
        hover = f"{view.feature} %{{x}}, row %{{y}}: %{{z}} {view.unit}<extra></extra>"
        heatmap = go.Heatmap(**grids[arm], coloraxis="coloraxis", hovertemplate=hover)
        figure.add_trace(heatmap, 1, column)
        step = 1 if len(view.trace[0]) < 8 else None
        figure.update_xaxes(title_text=view.feature, dtick=step, row=1, col=column)
        figure.update_yaxes(title_text=y_titles[arm], row=1, col=column)
    unit = next(iter(views.values())).unit
    return figure.update_coloraxes(colorbar={"title": unit, "thickness": 12, "outlinewidth": 0})


def _trace(views: Views, titles: dict[str, str]) -> go.Figure:
    grids = {arm: {"z": view.trace} for arm, view in views.items()}
    values = np.concatenate([np.ravel(view.trace) for view in views.values()])
    # One interrupted load would otherwise flatten the whole scale.
    low, high = float(values.min()), float(np.quantile(values, 0.998))
    figure = _heatmaps(views, titles, grids, dict.fromkeys(views, "sample"))
    return figure.update_coloraxes(colorscale="Viridis", cmin=low, cmax=max(high, low + 1))


def _channel(views: Views, titles: dict[str, str]) -> go.Figure:
    grids = {arm: {"z": view.by_label, "y": view.classes} for arm, view in views.items()}
    reach = max(float(np.abs(view.by_label).max()) for view in views.values()) or 1
    figure = _heatmaps(views, titles, grids, {arm: view.label for arm, view in views.items()})
    figure.update_yaxes(type="category")
    return figure.update_coloraxes(colorscale="RdBu_r", cmin=-reach, cmax=reach)


def _series(values: dict[str, Any], scale: float = 1) -> dict[str, list[float]]:
    return {"x": [int(x) for x in values], "y": [y * scale for y in values.values()]}


def _survey(surveys: dict[str, Survey], titles: dict[str, str]) -> go.Figure:
    names = [
        f"{titles[arm]}: {found.ways} ways, set {found.chosen}" for arm, found in surveys.items()
    ]
    figure = make_subplots(cols=len(surveys), subplot_titles=names, horizontal_spacing=0.07)
    for column, found in enumerate(surveys.values(), 1):
        first = max(0, min(found.chosen - SURVEY_ROWS // 2, len(found.active) - SURVEY_ROWS))
        rows = found.active[first : first + SURVEY_ROWS]
        figure.add_trace(go.Heatmap(z=rows, y0=first, coloraxis="coloraxis"), 1, column)
    figure.update_xaxes(title_text="time slot").update_yaxes(title_text="candidate set")
    return figure.update_coloraxes(colorscale="Blues", cmin=0, cmax=1, showscale=False)


def _patterns(surveys: dict[str, Survey], titles: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    for arm, found in surveys.items():
        figure.add_scatter(y=found.patterns, name=titles[arm], line_color=COLOURS[arm])
    return figure.update_layout(xaxis_title="candidate set", yaxis_title="patterns")


def _latency(histograms: dict[str, dict[str, int]], titles: dict[str, str], unit: str) -> go.Figure:
    figure = go.Figure()
    times = [np.repeat(list(map(int, each)), list(each.values())) for each in histograms.values()]
    reach = 1.2 * float(np.quantile(np.concatenate(times), 0.99))
    for arm, histogram in histograms.items():
        style = {"marker_color": COLOURS[arm], "opacity": 0.7, "width": max(1, reach / 200)}
        figure.add_bar(**_series(histogram), name=titles[arm], **style)
    figure.update_xaxes(title_text=unit, range=[0, reach])
    return figure.update_layout(barmode="overlay", yaxis_title="samples")


def _key_histogram(keys: dict[str, Key], titles: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    for arm, key in keys.items():
        figure.add_bar(
            **_series(key.histogram), name=titles[arm], marker_color=COLOURS[arm], width=0.9
        )
    line = {"color": NEUTRAL, "dash": "dot"}
    figure.add_scatter(**_series(key.guessing), name="guessing", mode="lines", line=line)
    figure.update_xaxes(title_text=f"correct bits of {key.bits}", range=[0, key.bits + 2])
    return figure.update_layout(barmode="stack", legend_traceorder="normal", yaxis_title="keys")


def _curve(keys: dict[str, Key], titles: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    for arm, key in keys.items():
        figure.add_scatter(**_series(key.by_samples), name=titles[arm], line_color=COLOURS[arm])
    figure.add_hline(key.bits / 2, line={"color": NEUTRAL, "dash": "dot", "width": 1})
    figure.update_xaxes(title_text="samples for each key", type="log", dtick=1)
    return figure.update_yaxes(title_text="correct bits", range=[0, key.bits + 2], dtick=16)


def _guesses(views: Views, titles: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    for arm, view in views.items():
        if view.guess_activity is None or view.right_guess is None:
            continue
        excess = (np.array(view.guess_activity) - np.mean(view.guess_activity)).tolist()
        figure.add_scatter(y=excess, name=titles[arm], mode="markers", marker_color=COLOURS[arm])
        ring = {"symbol": "circle-open", "size": 15, "color": COLOURS[arm], "line": {"width": 2}}
        right = {"x": [view.right_guess], "y": [excess[view.right_guess]]}
        figure.add_scatter(**right, marker=ring, mode="markers", name="right", showlegend=False)
    figure.update_xaxes(title_text="guess at the high four bits", dtick=1)
    return figure.update_layout(yaxis_title="activity, less its mean", showlegend=True)


def _calibration(calibration: Calibration, clock: str) -> go.Figure:
    figure = go.Figure()
    reach = 2.5 * max(calibration.hit, calibration.miss)
    for name, times, colour in (
        ("hits", calibration.hits, "#009E73"),
        ("misses", calibration.misses, "#CC79A7"),
    ):
        figure.add_bar(**_series(times), name=name, marker_color=colour, width=max(1, reach / 200))
    figure.add_vline(calibration.threshold, line={"color": NEUTRAL, "dash": "dot", "width": 1})
    figure.update_xaxes(title_text=clock, range=[0, reach])
    return figure.update_layout(barmode="overlay", yaxis_title="trials")


def _cost(overhead: Overhead, title: str) -> go.Figure:
    control = np.array(overhead.control_cycles, float)
    pairs = (100 * (overhead.measured_cycles - control) / control.mean()).tolist()
    interval = {"type": "data", "array": [overhead.high - overhead.percent], "color": NEUTRAL}
    figure = go.Figure()
    figure.add_bar(
        x=[title],
        y=[overhead.percent],
        error_y=interval,
        width=0.25,
        marker_color=COLOURS["measured"],
    )
    figure.add_scatter(x=[title] * len(pairs), y=pairs, mode="markers", marker_color="#E69F00")
    return figure.update_layout(
        showlegend=False, yaxis_title="overhead, %", xaxis_range=[-0.6, 0.6]
    )
