"""A job on the SoC, whether simulated or on a board."""

import struct
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from leaklab.catalogue.attacks import Geometry
from leaklab.catalogue.defenses import Defense
from leaklab.catalogue.defenses.base import RocketSetup
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.machines.rocket import ROCKET
from leaklab.errors import RunFailed
from leaklab.spec import Spec
from leaklab_workers import toolchain
from leaklab_workers.targets.protocol import Job, Outcome, Target, program_failed
from leaklab_workers.targets.rocket import linux, wire
from leaklab_workers.targets.rocket.build import BARE, FIRMWARE
from leaklab_workers.targets.rocket.image import COUNTERS, Board, lay_out

__all__ = ["BARE", "KERNEL", "Soc", "outcome_of", "setup_for"]

KERNEL = BARE + Sources((f"{FIRMWARE}/kernel/*.[cS]",))


def setup_for(defenses: Sequence[Defense]) -> RocketSetup:
    return next(filter(None, (defense.rocket_setup() for defense in defenses)), RocketSetup())


class Soc(Target):
    architecture = "riscv64"
    cores = 1
    l1d: Geometry | None = Geometry(ROCKET.l1d.sets, ROCKET.l1d.ways)
    clock = "cycles"

    def __init__(self, spec: Spec, waiting: Callable[[str], None] = lambda _: None) -> None:
        self.designs = sorted({"baseline", setup_for(spec.defenses).design})
        self.linux = linux.build_system(waiting) if spec.os else None

    def provenance(self) -> dict[str, Any]:
        return {"kernel": self.linux.description} if self.linux else {}

    @abstractmethod
    def prepare(self, design: str, poll: Callable[[int], None]) -> Board: ...

    @abstractmethod
    def run_image(self, design: str, image: bytes, poll: Callable[[int], None]) -> wire.Frames: ...

    def run_linux(self, design: str, job: bytes, poll: Callable[[int], None]) -> wire.Frames:
        raise RunFailed("this SoC cannot run Linux; remove `os`")

    def execute(self, job: Job, poll: Callable[[int], None]) -> Outcome:
        setup = setup_for(job.defenses)
        if self.linux:
            frames = self.run_linux(setup.design, linux.pack(job, setup), poll)
        else:
            kernel = toolchain.build(KERNEL, self.architecture).read_bytes()
            image = lay_out(kernel, job, setup, self.prepare(setup.design, poll))
            frames = self.run_image(setup.design, image, poll)
        return outcome_of(job, frames)


def outcome_of(job: Job, frames: wire.Frames) -> Outcome:
    *counts, status, program = struct.unpack("<6Q", frames.streams[wire.END])
    if status != 0:
        raise program_failed(job.programs[program].name, status, frames.text(wire.ERRORS))
    return Outcome(bytes(frames.streams[wire.OUTPUT]), dict(zip(COUNTERS, counts, strict=True)))
