from leaklab.analysis.arrays import Array
from leaklab.catalogue.attacks.base import Attack, Channel, Geometry
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.victims.known_delay import KnownDelay
from leaklab.programs.elf import VictimLayout

RATE_CYCLES = 65536  # As in call_timer.h.
WARM_UP = 16  # Calls that fill the caches, and are not recorded.


class CallTiming(Attack):
    summary = "Times whole calls in the victim's own process, as dudect does"
    family = "whole calls"
    sources = Sources(("experiments/attacks/call_timing.c",))
    default_machine = "rocket-small-kernel"
    default_samples = 1000
    host_samples = 25_000
    reference_victim = KnownDelay
    in_victim = True
    times_whole_calls = True
    calibrates = False
    flushes = False
    record_type = "<u4"
    feature = "call"
    unit = None
    name: str = "call-timing"
    with_set_secret: bool = False
    """Whether the time includes `set_secret`, such as a key schedule, as well as `operate`."""

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        arguments = {"leaklab_times_calls": 1, "with_set_secret": int(self.with_set_secret)}
        arguments["warm_up"] = WARM_UP
        return Channel(
            arguments, features=1, setup_requests=WARM_UP, survey_bytes=4, shown_feature=0
        )

    def ticks_per_cycle(self, surveys: Array) -> float | None:
        return float(surveys.view("<u4").min()) / RATE_CYCLES or None
