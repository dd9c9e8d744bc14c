"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A spec or study, YAML or JSON.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Simulations at a time; by default one for each core.")
]
Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The platform's folder; by default in your data folder."),
]
