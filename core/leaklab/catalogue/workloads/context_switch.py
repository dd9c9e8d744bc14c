from typing import Annotated

from pydantic import Field

from leaklab.catalogue.entry import Sources
from leaklab.catalogue.workloads.base import Workload
from leaklab.support.values import Count, Size


class ContextSwitch(Workload):
    summary = "A ring of processes that pass a token, each summing its own array"
    sources = Sources(("experiments/workloads/context_switch.c",))
    name: str = "context-switch"
    processes: Annotated[Count, Field(ge=2, le=256)] = 4
    """Members of the ring."""
    working_set: Annotated[Size, Field(ge=0, le=16 << 20)] = 16 << 10
    """The size of each member's array."""
    switches: Annotated[Count, Field(ge=1, le=10**6)] = 384
    """Measured hand-overs, rounded up to whole laps."""

    def memory_needed(self) -> dict[str, int]:
        return {"working_set": self.processes * self.working_set}
