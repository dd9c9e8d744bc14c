"""`leaklab check`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from leaklab.errors import BadInput

WRAPS_A_PROGRAM = True


def check(
    program: Annotated[
        str, typer.Argument(metavar="PROGRAM", help="A native program that calls LEAKLAB_SECRET.")
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[ARG]...", help="Passed on to the program.")
    ] = None,
    sarif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the findings as SARIF.")
    ] = None,
    suppressions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Findings to accept, one rule a line.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="Stop the program after this long.")
    ] = 600,
    json_output: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find secret-dependent addresses and branches in a native program."""
    from leaklab_workers.check.report import as_json, as_text
    from leaklab_workers.check.run import check_program
    from leaklab_workers.check.sarif import as_sarif

    # Before the run: a bad path should fail early, and an older clean report must not survive.
    if sarif:
        _write(sarif, "")
    report = check_program(program, arguments or [], suppressions=suppressions, seconds=timeout)
    if sarif:
        _write(sarif, json.dumps(as_sarif(report), indent=2) + "\n")
    typer.echo(json.dumps(as_json(report), indent=2) if json_output else as_text(report))
    if report.open_findings:
        raise typer.Exit(1)


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error
