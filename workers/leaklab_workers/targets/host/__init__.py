"""Real hardware: this machine, or the one that LEAKLAB_HOST names, over SSH."""

from leaklab_workers.targets.host.driver import connect, readiness

__all__ = ["connect", "readiness"]
