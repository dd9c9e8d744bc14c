from abc import abstractmethod
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar

from pydantic import Field, model_validator

from leaklab.catalogue.entry import Entry, Sources, by_name
from leaklab.files import File
from leaklab.values import Count, Section, Size, Text

Instructions = Annotated[Count, Field(ge=0, le=10**13)]

# What stands in the attacker's place when a defence's cost is measured.
HONEST_CLIENT = Sources(("experiments/workloads/client.c",))


class Workload(Entry):
    sources: ClassVar[Sources]

    @abstractmethod
    def arguments(self) -> list[str]: ...

    def input_files(self) -> dict[str, str]:
        return {}

    def window(self) -> tuple[int, int]:
        """The measured instructions' first and last numbers; 0 leaves that end to the program."""
        return 0, 0


class ContextSwitch(Workload):
    summary = "A ring of processes that pass a token, each summing its own array (FaSe, Table 1)"
    sources = Sources(("experiments/workloads/context_switch.c",))
    name: str = "context-switch"
    processes: Annotated[Count, Field(ge=2, le=256)] = 4
    """Members of the ring."""
    working_set: Annotated[Size, Field(ge=0, le=16 << 20)] = 16 << 10
    """The size of each member's array."""
    switches: Annotated[Count, Field(ge=1, le=10**6)] = 384
    """Measured hand-overs, rounded up to whole laps."""

    def arguments(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.model_dump(exclude={"name"}).items()]


class Input(Section):
    name: Annotated[Text, Field(min_length=1, max_length=255)]
    """The path at which the program finds it."""
    file: File
    """Its path, relative to the spec, or the hash of an upload."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        path = PurePosixPath(value)
        return {"name": path.name if ".." in path.parts else value, "file": value}


class ProgramWorkload(Workload):
    summary = "Your own static ELF"
    name: str = "program"
    program: File
    """Its path, relative to the spec, or the hash of an upload."""
    args: Annotated[list[Text], Field(max_length=256)] = []
    """Its arguments."""
    inputs: Annotated[list[Input], Field(max_length=256)] = []
    """The only files that it can read: paths, or `{name, file}`."""
    skip: Instructions = 0
    """Instructions to run before the warm-up."""
    warmup: Instructions = 0
    """Further instructions to run before measuring."""
    instructions: Instructions = 0
    """Instructions to measure; 0 runs to the program's end."""

    def arguments(self) -> list[str]:
        return self.args

    def input_files(self) -> dict[str, str]:
        return {given.name: given.file for given in self.inputs}

    def window(self) -> tuple[int, int]:
        start = self.skip + self.warmup
        return start, start + self.instructions if self.instructions else 0


WORKLOADS = by_name(ContextSwitch, ProgramWorkload)
