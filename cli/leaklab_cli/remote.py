"""Sends a study to a platform and waits for it."""

import functools
from collections.abc import Callable

from leaklab.client import Client
from leaklab.errors import LeaklabError
from leaklab.result import Result
from leaklab.spec import Study
from leaklab_cli.output import progress_bar

Run = dict[str, str]


def send(client: Client, study: Study) -> tuple[str, list[Run]]:
    """The study's id, and each run's id and name."""
    for data in study.files.held.values():
        client.upload(data)
    accepted = client.submit(
        {"name": study.name, "experiments": [spec.brief() for spec in study.specs]}
    )
    return accepted["id"], accepted["runs"]


def collect(
    client: Client, runs: list[Run], meanwhile: Callable[[], None] = lambda: None
) -> tuple[list[Result], list[LeaklabError]]:
    def tick(progress: Callable[[str, float], None], stage: str, done: float) -> None:
        meanwhile()
        progress(stage, done)

    results, errors = [], []
    for number, run in enumerate(runs, 1):
        with progress_bar(f"[{number}/{len(runs)}] {run['name']}") as progress:
            try:
                results.append(client.wait(run["id"], functools.partial(tick, progress)))
            except LeaklabError as error:
                errors.append(error)
    return results, errors
