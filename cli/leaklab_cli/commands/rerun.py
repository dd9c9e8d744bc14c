import sys
from pathlib import Path
from typing import Annotated

import typer

from leaklab.errors import BadInput
from leaklab_cli.options import Jobs, Json


def rerun(
    bundle: Annotated[Path, typer.Argument(help="A folder from `run --out`, or an archive.")],
    as_json: Json = False,
    jobs: Jobs = None,
    trust: Annotated[bool, typer.Option("--trust", help="Let its programs run on a host.")] = False,
) -> None:
    """Run a bundle again, and say whether it reproduced."""
    from leaklab.bundle import read_bundle
    from leaklab.files import Files
    from leaklab.reproduction import differences
    from leaklab.spec import resolve_spec
    from leaklab_cli.output import progress_bar, report
    from leaklab_workers.run import run_spec

    records = read_bundle(bundle)
    files = Files(fetch=records[0].files.get)
    specs = [resolve_spec(record.result.spec, files) for record in records]
    if not trust and any(spec.runs_foreign_code for spec in specs):
        raise BadInput(f"{bundle} would run its own program on a host; --trust allows that")
    results, found = [], []
    for spec, record in zip(specs, records, strict=True):
        with progress_bar(spec.name) as progress:
            results.append(run_spec(spec, files, progress, jobs).result)
        found += [f"{spec.name}: {line}" for line in differences(record.result, results[-1])]
    status = report(results, [], as_json, reproduced=not found, differences=found)
    verdict = ["Not reproduced.", *found] if found else ["Reproduced."]
    print(*verdict, sep="\n", file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(1 if found else status)
