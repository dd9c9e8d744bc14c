from pathlib import Path
from typing import Annotated

import typer

NAME = "import"


def import_bundle(
    bundle: Annotated[Path, typer.Argument(help="A folder from `run --out`, or an archive.")],
) -> None:
    """Store a bundle's runs in the lab at LEAKLAB_URL. Nothing is run."""
    from leaklab.bundle import archive, read_bundle
    from leaklab.client import Client

    client = Client()
    for run in client.import_bundle(archive(read_bundle(bundle)))["runs"]:
        print(f"{client.url}/runs/{run['id']}  {run['name']}")
