"""One module for each target in the catalogue, each with a `connect` and a `readiness`."""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager

from leaklab.spec import Spec
from leaklab_workers.targets.protocol import Target

Connector = Callable[[Spec, Callable[[str], None]], AbstractContextManager[Target]]


def connect(spec: Spec, waiting: Callable[[str], None]) -> AbstractContextManager[Target]:
    """Holds the target for one run, or raises with the reason why it cannot run this spec.

    While it gets ready it calls `waiting` often, with what it is doing.
    """
    driver = importlib.import_module(f"{__name__}.{spec.target}")
    held: AbstractContextManager[Target] = driver.connect(spec, waiting)
    return held


def readiness(target: str) -> str:
    """What the target would use here. If it cannot run, this raises with what to install."""
    return str(importlib.import_module(f"{__name__}.{target}").readiness())
