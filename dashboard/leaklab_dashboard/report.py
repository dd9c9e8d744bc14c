"""One HTML file that holds its results, figures and scripts."""

from collections.abc import Sequence

from leaklab.result import Result, Views
from leaklab_dashboard.figures import charts
from leaklab_dashboard.templating import ASSETS, templates

# Beyond this a page takes too long to open; the table still lists every run.
MOST_DRAWN = 60


def render_report(title: str, runs: Sequence[tuple[Result, Views]]) -> str:
    return templates.get_template("report.html").render(
        title=title,
        results=[result for result, _ in runs],
        drawn=[(result, charts(result, views)) for result, views in runs[:MOST_DRAWN]],
        asset=lambda name: ASSETS[name].read_text(encoding="utf-8"),
    )
