from typing import Annotated

from pydantic import Field

from leaklab.catalogue.entry import Sources
from leaklab.catalogue.workloads.context_switch import ContextSwitch
from leaklab.support.values import Count


class SwitchLatency(ContextSwitch):
    summary = "As context-switch, less the time of the pipes and the sums: lmbench's definition"
    sources = Sources(("experiments/workloads/switch_latency.c",))
    name: str = "switch-latency"
    processes: Annotated[Count, Field(ge=2, le=96)] = 4
    """Members of the ring."""
