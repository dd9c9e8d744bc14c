"""What the steps of one run share: its target, its programs, and the reporting of its progress."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from leaklab.catalogue.entry import Sources
from leaklab.catalogue.workloads.base import Variations
from leaklab.errors import Cancelled
from leaklab.files import Files, reference_to
from leaklab.spec import Spec
from leaklab_workers import toolchain
from leaklab_workers.cassandra.analysis import with_traces
from leaklab_workers.targets.protocol import Job, Outcome, Program, Target

# Gets the stage and the share of it that is done, often, from any thread. To stop the run, raise.
Progress = Callable[[str, float], None]


class Bench:
    def __init__(
        self, spec: Spec, target: Target, files: Files, progress: Progress, jobs: int | None
    ) -> None:
        self.spec = spec
        self.target = target
        self.progress = progress
        self.used: dict[str, bytes] = {}  # Every program and input, by reference.
        self.programs: dict[str, str] = {}  # The programs' references, by role.
        self.table_lines = 0  # Of the spec's victim.
        self._files = files
        self._traced: dict[bytes, bytes] = {}
        self._jobs = (jobs or len(os.sched_getaffinity(0))) if self.target.parallel else 1

    def file(self, reference: str) -> bytes:
        if reference not in self.used:
            self.used[reference] = self._files[reference]
        return self.used[reference]

    def program(self, role: str, source: Sources | str) -> bytes:
        """Builds leaklab's own sources, or takes a user's ELF by its reference."""
        if isinstance(source, Sources):
            stage = toolchain.stage(self.target.architecture)
            built = toolchain.build(
                source, self.target.architecture, lambda _: self.progress(stage, 0)
            ).read_bytes()
            self.used[source := reference_to(built)] = built
        self.programs[role] = source
        return self.file(source)

    def traced(self, program: Program, variations: Variations) -> bytes:
        """Its ELF, for both arms: with branch traces, if any defence needs them."""
        if not any(defense.needs_traces for defense in self.spec.defenses):
            return program.elf
        if program.elf not in self._traced:
            self._traced[program.elf] = with_traces(
                program, variations, self.spec.time_limit, lambda _: self.progress("tracing", 0)
            )
        return self._traced[program.elf]

    def execute(self, stage: str, jobs: Sequence[Job], sizes: Sequence[int] = ()) -> list[Outcome]:
        """In the order of `jobs`. `sizes` are the outputs' expected sizes, to tell progress by."""
        done = [0.0] * len(jobs)
        abandoned = threading.Event()

        def execute_one(index: int) -> Outcome:
            def poll(size: int) -> None:
                if abandoned.is_set():
                    raise Cancelled("another job of this run failed")
                done[index] = min(1, size / sizes[index]) if sizes else 0
                self.progress(stage, sum(done) / len(done))

            poll(0)
            outcome = self.target.execute(jobs[index], poll)
            done[index] = 1
            return outcome

        with ThreadPoolExecutor(self._jobs) as pool:
            futures = [pool.submit(execute_one, index) for index in range(len(jobs))]
            try:
                finished, _ = wait(futures, return_when=FIRST_EXCEPTION)
                for future in futures:
                    if future in finished:
                        future.result()
            finally:
                abandoned.set()
        return [future.result() for future in futures]
