import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from leaklab.errors import LeaklabError
from leaklab_cli.options import Jobs, Json, SpecFile


def run(
    spec: SpecFile,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets the bundle and report.html.")
    ] = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Run a spec or a study here, with no server."""
    from leaklab.record import Record
    from leaklab.result import Result
    from leaklab.spec import load_study
    from leaklab_cli.out_folder import REPORT, write_out
    from leaklab_cli.output import finish, progress_bar
    from leaklab_workers.run import run_spec

    study = load_study(spec)
    results: list[Result] = []
    errors: list[LeaklabError] = []

    def records() -> Iterator[Record]:
        """A run that fails does not cost the others their results."""
        for number, experiment in enumerate(study.specs, 1):
            try:
                with progress_bar(f"[{number}/{len(study.specs)}] {experiment.name}") as progress:
                    record = run_spec(experiment, study.files, progress, jobs)
            except LeaklabError as error:
                errors.append(type(error)(f"{experiment.name}: {error}"))
            else:
                results.append(record.result)
                yield record

    if out:
        write_out(out, study.name, records())
        if results:
            print(f"Report: {out / REPORT}", file=sys.stderr)
    else:
        for _ in records():
            pass
    finish(results, errors, as_json)
