"""Linux on the SoC: building it, booting it, and handing it a job."""

from leaklab_workers.targets.rocket.linux.boot import JOB, MEMORY_BYTES, boot_into, booted, segments
from leaklab_workers.targets.rocket.linux.job import pack
from leaklab_workers.targets.rocket.linux.system import System, build_system

__all__ = [
    "JOB",
    "MEMORY_BYTES",
    "System",
    "boot_into",
    "booted",
    "build_system",
    "pack",
    "segments",
]
