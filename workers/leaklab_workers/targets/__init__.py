"""One module for each target in the catalogue, each with a `connect(spec)`."""

import importlib

from leaklab.spec import Spec
from leaklab_workers.targets.protocol import Target


def connect(spec: Spec) -> Target:
    """Raises, with the reason, if the target cannot run this spec here."""
    target: Target = importlib.import_module(f"{__name__}.{spec.target}").connect(spec)
    return target
