from typing import Annotated

import typer


def cancel(
    ids: Annotated[list[str], typer.Argument(help="Of runs, or with --study of studies.")],
    study: Annotated[bool, typer.Option("--study", help="Cancel what is left of each.")] = False,
) -> None:
    """Cancel runs that are queued or running."""
    from leaklab.client import Client

    client = Client()
    for each in ids:
        client.call("POST", "studies" if study else "runs", each, "cancel")
