"""Rocket Chip's RTL under Verilator."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from leaklab.catalogue.workloads.area import Area
from leaklab.spec import Spec
from leaklab_workers import toolchain
from leaklab_workers.targets.protocol import Job, Outcome, Target
from leaklab_workers.targets.rocket import area, build, linux, wire
from leaklab_workers.targets.rocket.build import readiness
from leaklab_workers.targets.rocket.image import RAM, Board
from leaklab_workers.targets.rocket.simulation import DEFAULT_CYCLE_LIMIT, simulate
from leaklab_workers.targets.rocket.soc import KERNEL, Soc, setup_for

__all__ = ["connect", "readiness", "simulate"]


@contextlib.contextmanager
def connect(spec: Spec, waiting: Callable[[str], None]) -> Iterator[Target]:
    yield Synthesis(spec, waiting) if isinstance(spec.workload, Area) else Rocket(spec, waiting)


class Rocket(Soc):
    parallel = True

    def __init__(self, spec: Spec, waiting: Callable[[str], None]) -> None:
        super().__init__(spec, waiting)
        assert spec.machine
        self._spec, self._machine = spec, spec.machine
        self._waveforms = os.environ.get("LEAKLAB_WAVEFORMS")
        self._simulators = {
            design: build.simulator(design, waiting, traced=bool(self._waveforms))
            for design in self.designs
        }
        self._states = {
            design: linux.booted(simulator, self.linux, design, waiting)
            for design, simulator in self._simulators.items()
            if self.linux
        }

    def provenance(self) -> dict[str, Any]:
        builds = {design: path.parent.name for design, path in self._simulators.items()}
        ours = {"simulator": builds, "rocket_chip": "1.2.6", "verilator": readiness()}
        return ours | super().provenance()

    def fingerprint(self) -> object:
        if self._waveforms:
            return None
        kernel = toolchain.build(KERNEL, self.architecture).name
        if self.linux:
            kernel = self._states["baseline"].parent.name
        baseline = self._simulators["baseline"].parent.name  # Every design has the same sources.
        return baseline, kernel, self._machine, self._spec.cycle_limit

    def prepare(self, design: str, poll: Callable[[int], None]) -> Board:
        return Board(1 << build.ADDRESS_BITS, True, self._machine.kernel.time_slice)

    def run_image(self, design: str, image: bytes, poll: Callable[[int], None]) -> wire.Frames:
        return self._simulate(design, image, RAM, poll)

    def run_linux(self, design: str, job: bytes, poll: Callable[[int], None]) -> wire.Frames:
        return self._simulate(design, job, linux.JOB, poll)

    def _simulate(
        self, design: str, image: bytes, address: int, poll: Callable[[int], None]
    ) -> wire.Frames:
        waveform = None
        if self._waveforms:
            Path(self._waveforms).mkdir(parents=True, exist_ok=True)
            waveform = Path(
                self._waveforms, f"{design}-{hashlib.sha256(image).hexdigest()[:8]}.vcd"
            )
        return simulate(
            self._simulators[design],
            image,
            latency=self._machine.memory.latency,
            cycles=self._spec.cycle_limit or DEFAULT_CYCLE_LIMIT,
            seconds=self._spec.time_limit,
            waveform=waveform,
            poll=poll,
            address=address,
            restore=self._states.get(design),
        )


class Synthesis(Rocket):
    """Answers a job with the area of its design, and runs nothing."""

    def __init__(self, spec: Spec, waiting: Callable[[str], None]) -> None:
        Soc.__init__(self, spec, waiting)
        self._areas = {design: area.measure(design, waiting) for design in self.designs}

    def provenance(self) -> dict[str, Any]:
        return {"rocket_chip": "1.2.6", "simulator": area.version()}

    def fingerprint(self) -> object:
        return None

    def execute(self, job: Job, poll: Callable[[int], None]) -> Outcome:
        return Outcome(b"", self._areas[setup_for(job.defenses).design])
