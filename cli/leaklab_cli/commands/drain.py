import time
from typing import Annotated

import typer


def drain(
    worker: str,
    undo: Annotated[bool, typer.Option("--undo", help="Let it take runs again.")] = False,
) -> None:
    """For admins: give a worker no more runs, and wait until it has finished those it has."""
    from leaklab.client import POLL_SECONDS, Client

    client = Client()
    client.call("DELETE" if undo else "PUT", "workers", worker, "draining")
    while not undo and any(
        each["name"] == worker and each["running"] for each in client.call("GET", "workers")
    ):
        time.sleep(POLL_SECONDS)
