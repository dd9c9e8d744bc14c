import json
from typing import Annotated

import typer

from leaklab_cli.options import Json, SpecFile


def submit(
    spec: SpecFile,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and print the results.")] = False,
    as_json: Json = False,
) -> None:
    """Queue a spec or a study at LEAKLAB_URL, with LEAKLAB_TOKEN."""
    from leaklab.client import Client
    from leaklab.spec import load_study
    from leaklab_cli.output import finish
    from leaklab_cli.remote import collect, send

    study = load_study(spec)
    client = Client()
    study_id, runs = send(client, study)
    if wait:
        finish(*collect(client, runs), as_json)
    if as_json:
        print(json.dumps({"id": study_id, "runs": runs, "results": []}, indent=2))
        return
    for run in runs:
        print(f"{client.url}/runs/{run['id']}  {run['name']}")
