"""What a lab's server and its clients say to each other."""

import uuid
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from leaklab.results.result import Result
from leaklab.support.values import Name, Text

State = Literal["queued", "running", "done", "failed", "cancelled"]
Origin = Literal["lab", "imported"]  # Whether this lab ran it, or took a bundle's word for it.
Role = Literal["viewer", "runner", "admin"]  # Each may do all that the one before it may.
HostRole = Literal[
    "measurement_host", "prefence_kernel", "cat_host", "catalyst_xen", "gem5", "fpga_station"
]

Cores = Annotated[str, Field(pattern=r"^[0-9]{1,4}([,-][0-9]{1,4}){0,63}$")]
# These reach Ansible, so they hold nothing that it could take for a template or a command.
PlainPath = Annotated[str, Field(pattern=r"^/[A-Za-z0-9_./+-]{1,500}$")]
Tags = Annotated[list[Annotated[Text, Field(min_length=1, max_length=64)]], Field(max_length=20)]


class Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)


class RunStatus(Stored):
    id: uuid.UUID
    study_id: uuid.UUID
    name: str
    state: State
    stage: str
    progress: float
    attempts: int
    priority: int
    tags: list[str]
    origin: Origin = "lab"
    is_rerun: bool = False
    revision: str | None  # Of the user's own code.
    owner: str | None
    worker: str | None
    waiting: str | None = None  # Why a queued run has not started.
    spec: dict[str, Any]
    result: Result | None
    error: str | None
    exit_status: int | None  # For a failed run, what `leaklab run` would have exited with.
    created: datetime
    started: datetime | None
    finished: datetime | None


class Page(BaseModel):
    items: list[RunStatus]
    next: str | None


class StudyStatus(BaseModel):
    id: uuid.UUID
    name: str
    owner: str | None
    origin: Origin
    counts: dict[State, int]  # Of its runs.
    verdicts: dict[str, int] = {}  # Of those that have one.
    revision: str | None = None
    progress: float
    seconds_left: float | None  # From its runs' pace so far. None unless one is running.
    created: datetime
    finished: datetime | None

    @property
    def size(self) -> int:
        return sum(self.counts.values())


class StudyPage(BaseModel):
    items: list[StudyStatus]
    next: uuid.UUID | None


class LogLine(Stored):
    number: int
    time: datetime
    text: str


class Queueing(BaseModel):
    """How to queue a study."""

    priority: Annotated[int, Field(ge=-10, le=10)] | None = Field(
        None, description="Higher goes first. By default 0, and 1 less for each tenfold of runs."
    )
    tag: Tags = []
    revision: Annotated[Text, Field(max_length=200)] | None = None


class NewToken(Given):
    name: Name
    role: Role = "runner"
    own_programs: bool = False  # May run uploads on `host` and `gem5`, which do not confine them.


class TokenStatus(Stored):
    name: str
    role: Role
    own_programs: bool
    created: datetime
    revoked: datetime | None


class WorkerStatus(Stored):
    name: str
    machine: str
    offers: list[str]
    slots: int
    running: int = 0
    draining: bool
    sick: str | None = None  # Why it takes no work.
    seen: datetime


class NewHost(Given):
    name: Name
    address: Annotated[str, Field(pattern=r"^[A-Za-z0-9:][A-Za-z0-9.:_-]{0,252}$")]
    port: Annotated[int, Field(ge=1, le=65535)] = 22
    user: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_.-]{0,31}$")] | None = None
    # As in its ssh_host_*_key.pub. Without it, workers go by their own known_hosts.
    key: Annotated[str, Field(pattern=r"^[a-z0-9-]{3,40} [A-Za-z0-9+/=]{40,2000}$")] | None = None
    cores: Cores | None = None


class HostStatus(Stored):
    name: str
    cores: str | None
    abilities: dict[str, Any] | None  # As its last provisioning found them.
    busy: bool = False


class Provisioning(Given):
    """With no roles, it only finds out what the host can do. Paths are the worker's."""

    roles: list[HostRole] = []
    reboot: bool = True
    governor: Annotated[str, Field(pattern=r"^[a-z]{1,20}$")] | None = None
    isolated_cores: Cores | None = None
    huge_pages: Annotated[int, Field(ge=0, le=10**6)] | None = None
    kernel_archive: PlainPath | None = None
    gem5_binary: PlainPath | None = None
    fpga_port: PlainPath | None = None
    fpga_bitstreams: PlainPath | None = None
    armstub: PlainPath | None = None
