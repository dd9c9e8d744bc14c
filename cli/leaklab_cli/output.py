"""Results on standard output, progress on standard error, and the exit status."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from leaklab import wording
from leaklab.errors import LeaklabError, RunFailed
from leaklab.result import Result

STYLES = {"leak": "bold red", "no-leak-detected": "bold blue", "inconclusive": "bold yellow"}
PIPED_WIDTH = 200


def console() -> Console:
    """Users' text is never read as markup, and a table that is piped is not squeezed."""
    width = None if sys.stdout.isatty() else PIPED_WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def new_table(*headers: str) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal; elsewhere, a line for each stage."""
    if not sys.stderr.isatty():
        stages: dict[str, object] = {}

        def log_stage(stage: str, _done: float) -> None:
            if stages.setdefault(stage, mine := object()) is mine:
                print(f"{title}: {stage}", file=sys.stderr)

        yield log_stage
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        task = bars.add_task(title, total=1.001)  # At the total itself, the clock would stop.
        yield lambda stage, done: bars.update(task, description=f"{title}: {stage}", completed=done)


def print_table(results: Sequence[Result]) -> None:
    out = console()
    table = new_table("experiment", "verdict", "leakage", "key bits", "overhead", "evidence")
    for column in table.columns[1:]:
        column.no_wrap = True
    for result in results:
        table.add_row(
            result.name,
            Text(result.verdict or "benchmark", STYLES.get(result.verdict or "", "")),
            wording.leakage(result.measured),
            wording.key_bits(result.measured),
            wording.overhead(result),
            result.evidence,
        )
    out.print(table)
    out.print()
    for result in results:
        out.print(f"{result.name}: {result.reason}", soft_wrap=True)
        if "window" in (result.spec.get("attack") or {}):
            out.print(f"  On {wording.place(result)}.", soft_wrap=True)
        for prediction in result.predictions:
            out.print(f"  {wording.prediction(prediction)}", soft_wrap=True)


def report(
    results: Sequence[Result], errors: Sequence[LeaklabError], as_json: bool, **extra: Any
) -> int:
    """Prints the results and what went wrong, and returns the exit status."""
    if as_json:
        listed = {"results": [result.model_dump(mode="json") for result in results]}
        failed = {"errors": list(map(str, errors))} if errors else {}
        print(json.dumps(listed | failed | extra, indent=2))
    elif results:
        print_table(results)
    failures = [
        f"{result.name}: {failure}"
        for result in results
        if result.expect
        for failure in result.expect.failures
    ]
    errors = [*errors, *(RunFailed(f"{r.name}: {r.refused}") for r in results if r.refused)]
    for line in [*failures, *errors]:
        print(line, file=sys.stderr)
    return max([int(bool(failures)), *(error.exit_status for error in errors)])


def finish(results: Sequence[Result], errors: Sequence[LeaklabError], as_json: bool) -> NoReturn:
    raise typer.Exit(report(results, errors, as_json))
