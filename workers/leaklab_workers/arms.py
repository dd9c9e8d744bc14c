"""One arm of an attack: a victim under some defences, the jobs that run it, and their analysis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaklab.analysis import aes, exponent
from leaklab.analysis.arrays import Array
from leaklab.analysis.calibration import TRIALS, calibrate
from leaklab.analysis.leakage import measure_leakage
from leaklab.analysis.views import label_to_show, make_overview, make_view
from leaklab.catalogue.attacks import ProgramAttack
from leaklab.catalogue.defenses import Defense
from leaklab.catalogue.entry import Arguments, Sources
from leaklab.catalogue.victims import ProgramVictim, Trial, Victim
from leaklab.catalogue.victims.fixed_against_random import fixed_against_random
from leaklab.catalogue.workloads.base import HONEST_CLIENT, HONEST_LODGER
from leaklab.elf import victim_layout
from leaklab.errors import RunFailed
from leaklab.result import Arm, View
from leaklab.seeds import Seed
from leaklab_workers.bench import Bench
from leaklab_workers.cassandra.analysis import victim_variations
from leaklab_workers.targets.protocol import MAILBOX, Job, Outcome, Program

EMPTY_PAGE = bytes(4096)
CALIBRATION_BYTES = 2 * TRIALS * 2


@dataclass(frozen=True)
class Analysed:
    arm: Arm
    view: View
    arrays: dict[str, Array]


class AttackArm:
    def __init__(
        self, name: str, bench: Bench, victim: Victim, defenses: Sequence[Defense]
    ) -> None:
        spec = bench.spec
        assert spec.attack and spec.samples and spec.keys
        if (
            not spec.attack.shares_core()
            and bench.target.cores < 2
            and not spec.attack.on_sibling()
        ):
            raise RunFailed("the attacker needs a core of its own, and there is only one")
        if spec.attack.on_sibling() and bench.target.sibling is None:
            raise RunFailed("the attacker needs the victim's SMT sibling, and there is none")
        self.name = name
        self._bench = bench
        self._attack = spec.attack
        self._victim = victim
        self._defenses = defenses
        self._samples = spec.samples
        architecture = bench.target.architecture
        self._linked = sum((defense.linked(architecture) for defense in defenses), Sources())
        lodger = spec.attack.sources if spec.attack.is_lodger else Sources()
        self._victim_elf = self._build_victim(f"{name} victim", lodger)
        self.layout = victim_layout(self._victim_elf)
        for defense in defenses:
            defense.check(self.layout)
        self._channel = spec.attack.channel(bench.target.l1d, self.layout)
        self._seeds = [Seed(spec.seed, "key", index) for index in range(spec.keys)]
        requests = self._channel.rehearsals + spec.samples
        trial = fixed_against_random if spec.test else victim.trial
        self._trials = [trial(self.layout, seed, requests) for seed in self._seeds]
        record_bytes = self._channel.features * np.dtype(spec.attack.record_type).itemsize
        self._records_start = CALIBRATION_BYTES + self._channel.survey_bytes
        self.output_bytes = self._records_start + spec.samples * record_bytes + CALIBRATION_BYTES

    def _build_victim(self, role: str, lodger: Sources) -> bytes:
        victim = self._victim
        own = isinstance(victim, ProgramVictim) and victim.program
        elf = self._bench.program(role, own or victim.build() + self._linked + lodger)
        return self._bench.traced(Program(victim.name, elf), victim_variations(victim_layout(elf)))

    def attack_jobs(self) -> list[Job]:
        elf = self._victim_elf
        if not self._attack.is_lodger:
            attack = self._attack
            own = isinstance(attack, ProgramAttack) and attack.program
            elf = self._bench.program("attack", own or attack.sources)
        arguments = self._channel.arguments | {"on_sibling": int(self._attack.on_sibling())}
        return [
            self._job(self._attack.name, elf, arguments, trial, seed)
            for trial, seed in zip(self._trials, self._seeds, strict=True)
        ]

    def cost_job(self, repeat: int) -> Job:
        """The same victim in the same place, serving an honest client."""
        seed = Seed(self._bench.spec.seed, "cost", repeat)
        trial = self._victim.trial(self.layout, seed, 1 + self._bench.spec.requests)
        arguments = {"operations": self._bench.spec.operations_per_request or 1}
        if self._attack.is_lodger:
            elf = self._build_victim("client", HONEST_LODGER)
        else:
            elf = self._bench.program("client", HONEST_CLIENT)
        return self._job("client", elf, arguments, trial, seed)

    def _job(self, name: str, elf: bytes, arguments: Arguments, trial: Trial, seed: Seed) -> Job:
        shares_core = self._attack.shares_core()
        common = {"shares_core": int(shares_core)}
        public = {"samples": len(trial.inputs), "input_bytes": self.layout.input_bytes}
        apart = self._bench.target.sibling if self._attack.on_sibling() else 1
        public["core"] = 0 if shares_core else apart or 1
        private = {"serve": 1, "fresh_secrets": int(len(trial.secrets) == len(trial.inputs))}
        for defense in self._defenses:
            private |= defense.victim_arguments()
        if self._attack.is_lodger:  # Then `elf` holds the victim too.
            words, files = (
                _words(private | public | arguments),
                {"secrets": trial.secrets.tobytes()},
            )
            return Job(
                [Program(name, elf, words, files)], self._defenses, seed.child("machine").number()
            )
        victim = Program(
            self._victim.name,
            self._victim_elf,
            _words(common | private),
            {MAILBOX: EMPTY_PAGE, "secrets": trial.secrets.tobytes()},
        )
        client = Program(
            name,
            elf,
            _words(common | public | arguments),
            {MAILBOX: EMPTY_PAGE, "inputs": trial.inputs.tobytes(), "victim": self._victim_elf},
        )
        return Job([victim, client], self._defenses, seed.child("machine").number())

    def analyse(self, outcomes: Sequence[Outcome], shown: str | None = None) -> Analysed:
        """`shown` is the label to draw, where another arm has chosen one."""
        attack, trials = self._attack, self._trials
        if any(len(outcome.output) != self.output_bytes for outcome in outcomes):
            raise RunFailed(
                f"{attack.name} did not get its {self._samples:,} samples; "
                "a victim must neither exit nor write to standard output, and an attack must emit "
                f"a calibration, {self._channel.features} values for each sample, and a calibration"
            )
        raw = np.stack([np.frombuffer(outcome.output, np.uint8) for outcome in outcomes])
        before, after = (
            part.copy().view("<u2").reshape(len(trials), 2, TRIALS)
            for part in (raw[:, :CALIBRATION_BYTES], raw[:, -CALIBRATION_BYTES:])
        )
        records = raw[:, self._records_start : -CALIBRATION_BYTES].copy().view(attack.record_type)
        surveys = raw[:, CALIBRATION_BYTES : self._records_start].copy()
        del raw
        by_key = records.reshape(len(trials), self._samples, -1)
        pooled = by_key.reshape(-1, self._channel.features)
        labels = {
            name: np.concatenate([trial.labels[name][-self._samples :] for trial in trials])
            for name in trials[0].labels
        }

        counters: Counter[str] = Counter()
        for outcome in outcomes:
            counters.update(outcome.counters)
        calibration = calibrate(before, after)
        arm = Arm(
            leakage=measure_leakage(labels, pooled), counters=counters, calibration=calibration
        )
        clock = self._bench.target.clock
        shown = shown or label_to_show(labels, arm.leakage.label if arm.leakage else None)
        view = make_view(shown, labels[shown], pooled, attack.feature, attack.unit or clock)
        view.clock = clock
        view.overview = make_overview(pooled, lambda part: attack.activity(part, calibration))
        view.survey = attack.survey(surveys[0].tobytes())
        if self._channel.shown_feature is not None:
            values, counts = np.unique(pooled[:, self._channel.shown_feature], return_counts=True)
            view.histogram = dict(zip(map(str, values), counts.tolist(), strict=True))
        lines = self._channel.feature_of_table_line
        recovers = not self._bench.spec.test
        if recovers and self._victim.has_exponent and self._channel.in_time:
            bits = np.column_stack(list(labels.values()))
            arm.key = exponent.recover(attack.activity(pooled, calibration), bits)
        has_tables = recovers and self._victim.has_first_round_tables
        if has_tables and lines is not None and len(lines) >= 64:
            lines = lines[:64]
            runs = [
                (trial.inputs, attack.activity(seen, calibration)[:, lines], trial.secrets[0])
                for trial, seen in zip(trials, by_key, strict=True)
            ]
            arm.key = aes.recover(runs, Seed(self._bench.spec.seed, "ties"))
            view.guess_activity = aes.guess_means(runs[0][0], runs[0][1], 0).tolist()
            view.right_guess = int(runs[0][2][0] >> 4)

        arrays = {
            "observations": by_key,
            "calibration": np.stack([before, after]),
            "inputs": np.stack([trial.inputs for trial in trials]),
            "secrets": np.stack([trial.secrets for trial in trials]),
        }
        if surveys.size:
            arrays["survey"] = surveys
        return Analysed(arm, view, {f"{self.name}.{what}": a for what, a in arrays.items()})


def _words(arguments: Arguments) -> list[str]:
    return [f"{name}={value}" for name, value in arguments.items()]
