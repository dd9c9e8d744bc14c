"""The one run function, behind `leaklab run` and every worker: build, execute, analyse."""

import os
import time
from dataclasses import replace
from typing import Any

from leaklab.analysis.verdict import leaks
from leaklab.catalogue.targets import TARGETS
from leaklab.catalogue.victims import ProgramVictim
from leaklab.catalogue.workloads.hunt import Hunt
from leaklab.catalogue.workloads.mix import Mix
from leaklab.errors import RunFailed
from leaklab.gates.expect import evaluate
from leaklab.papers.predictions import predictions
from leaklab.programs.files import Files, reference_to
from leaklab.results.record import Record, base_provenance, digest_of
from leaklab.results.result import Arm, MachineDifference, Result
from leaklab.spec import Spec
from leaklab_workers import toolchain
from leaklab_workers.explain.run import explain
from leaklab_workers.hunt.run import run_hunt
from leaklab_workers.pipeline.attack import measure_arms
from leaklab_workers.pipeline.batch import Batch, Dispatch
from leaklab_workers.pipeline.build import Builder, Progress
from leaklab_workers.pipeline.conclude import (
    Conclusion,
    conclude_attack,
    conclude_benchmark,
    with_explanation,
)
from leaklab_workers.pipeline.execute import Executor
from leaklab_workers.pipeline.mix import run_mix
from leaklab_workers.pipeline.own_program import files_to_keep
from leaklab_workers.pipeline.track import read_suppressions, track_built_in, track_own
from leaklab_workers.targets import Connector, connect
from leaklab_workers.targets.protocol import Target


def run_spec(
    spec: Spec,
    files: Files | None = None,
    progress: Progress = lambda stage, done: None,
    jobs: int | None = None,
    *,
    connector: Connector = connect,
    dispatch: Dispatch = Batch.compute_all,
) -> Record:
    """Runs a resolved spec. `jobs`, by default one for each core, changes no result."""
    started, files = time.monotonic(), files or Files()
    if why := TARGETS[spec.target].why_unsupported(spec):
        raise RunFailed(why)
    try:
        with connector(spec, lambda stage: progress(stage, 0)) as target:
            threads = jobs or len(os.sched_getaffinity(0))
            executor = Executor(spec, target, progress, threads, dispatch)
            unavailable = target.why_unavailable(spec.ordered_defenses)
            if isinstance(spec.workload, Hunt):
                found = run_hunt(executor, spec.workload)
            elif isinstance(spec.workload, Mix):
                found = run_mix(executor, Builder(spec, target, files, progress))
            else:
                found = (_benchmark if spec.workload else _attack)(executor, files, unavailable)
        given, notes = files_to_keep(spec, files)
    except OSError as error:
        raise RunFailed(f"{error.filename or 'the run failed'}: {error.strerror}") from error

    found = replace(found, notes=[*found.notes, *TARGETS[spec.target].notes(spec), *notes])
    result = _result(spec, target, found, unavailable, time.monotonic() - started)
    used = {reference_to(elf): elf for elf in found.programs.values()}
    return Record(result, found.views, found.arrays, {**used, **given, **found.written})


def _attack(executor: Executor, files: Files, unavailable: str | None) -> Conclusion:
    spec, target = executor.spec, executor.target
    suppressions = read_suppressions(spec, files)
    programs = Builder(spec, target, files, executor.progress).attack_programs(not unavailable)
    tracked = None
    if isinstance(spec.victim, ProgramVictim):
        programs, tracked = track_own(executor, programs, suppressions)
    arms = measure_arms(executor, programs)
    has_cost = spec.defenses and programs.measured
    costs = executor.cost([arm.samples.arm for arm in arms.values()]) if has_cost else {}
    has_leaked = "measured" in arms and leaks(arms["measured"].arm)
    tracked = tracked or track_built_in(executor, programs, suppressions, has_leaked)
    found = conclude_attack(spec, target, arms, costs, tracked, unavailable)
    if not (found.verdict == "leak" and spec.explain and spec.target == "model"):
        return found
    why = explain(executor, files, arms["measured"].samples.arm)
    if isinstance(why, str):
        return replace(found, notes=[*found.notes, why])
    return with_explanation(found, why)


def _benchmark(executor: Executor, files: Files, unavailable: str | None) -> Conclusion:
    spec, target = executor.spec, executor.target
    programs = Builder(spec, target, files, executor.progress).benchmark_programs(not unavailable)
    runs = executor.benchmark(programs)
    return conclude_benchmark(spec, target, programs, runs, unavailable)


def _result(
    spec: Spec, target: Target, found: Conclusion, unavailable: str | None, seconds: float
) -> Result:
    made_with: dict[str, Any] = {
        "compiler": toolchain.compiler_version(),
        "programs": {role: reference_to(elf) for role, elf in found.programs.items()},
        "seconds": round(seconds, 3),
    }
    result = Result(
        spec=spec.as_json(),
        evidence=target.evidence or TARGETS[spec.target].evidence,
        verdict=found.verdict,
        reason=found.reason,
        measured=found.arms.get("measured", Arm()),
        control=found.arms.get("control"),
        reference=found.arms.get("reference"),
        overhead=found.overhead,
        idle=list(found.idle),
        machine_differences=[
            MachineDifference(field=field, control=control, measured=measured)
            for field, (control, measured) in spec.machine_differences().items()
        ],
        refused=unavailable,
        sites=list(found.sites),
        explanation=found.explanation,
        hunt=found.hunt,
        regions=list(found.regions),
        mix=found.mix,
        notes=list(found.notes),
        digest=digest_of(found.arrays),
        provenance=base_provenance() | target.provenance() | made_with,
    )
    return result.model_copy(
        update={
            "predictions": predictions(spec, result, found.table_lines),
            "expect": evaluate(spec.expect, result) if spec.expect else None,
        }
    )
