"""The parameters of a simulated machine. Times are in cycles, and lines are 64 bytes."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from leaklab.values import Count, Section, Size, Word

LINE = 64
Cycles = Annotated[Count, Field(ge=0, le=10_000)]
Latency = Annotated[Count, Field(ge=1, le=10_000)]
KernelLines = Annotated[Count, Field(ge=0, le=512)]


class Cache(Section):
    size: Annotated[Size, Field(ge=LINE, le=256 << 20)]
    """Capacity. With `ways` it must give a power of two of sets."""
    ways: Annotated[Count, Field(ge=1, le=64)]
    """Associativity."""
    latency: Latency
    """From issue to use, for a load that hits here."""
    write_back: Cycles
    """To send one dirty line to the next level."""
    replacement: Annotated[Literal["lru", "tree-plru", "random"], Word]
    """`random`, like Rocket's, takes no notice of empty ways."""

    @property
    def sets(self) -> int:
        return self.size // LINE // self.ways

    @model_validator(mode="after")
    def _can_be_indexed(self) -> Self:
        if self.sets * self.ways * LINE != self.size or self.sets.bit_count() != 1:
            raise ValueError(
                f"{self.size} bytes in {self.ways} ways is not a power of two of sets; "
                f"a size of {self.ways * LINE << max(0, self.sets.bit_length() - 1)} would be"
            )
        if self.replacement == "tree-plru" and self.ways.bit_count() != 1:
            raise ValueError("tree-plru needs a power of two of ways")
        return self


class Core(Section):
    multiply: Latency
    """Latency of an integer multiplication."""
    divide: Latency
    """Latency of an integer division."""
    float_operation: Latency
    """Latency of a floating-point operation."""
    float_divide: Latency
    """Latency of a floating-point division or square root."""
    mispredict: Cycles
    """Lost to a mispredicted branch or jump."""
    pause: Cycles
    """Spent in the `pause` hint."""
    outstanding_misses: Annotated[Count, Field(ge=0, le=64)]
    """L1D misses that can overlap; 0 makes the cache blocking."""


class Memory(Section):
    size: Annotated[Size, Field(ge=16 << 20, le=16 << 30)]
    """Physical memory. The host holds only the pages in use."""
    latency: Latency
    """From issue to use, for a load that misses every cache."""
    snoop_latency: Cycles
    """Added when another core holds the line exclusively or modified."""


class Flush(Section):
    walk: Cycles
    """To visit one line in a flush of the whole L1D."""
    absent: Cycles
    """For `cbo.flush` of a line that no cache holds."""
    present: Cycles
    """For `cbo.flush` of a cached line, before any write-back."""


class Kernel(Section):
    time_slice: Annotated[Count, Field(ge=100, le=10**10)]
    """A thread runs this long before another that is ready takes its core."""
    trap_cycles: Cycles
    """Spent on entering the kernel, and again on leaving, besides its memory accesses."""
    switch_cycles: Cycles
    """Spent on a context switch, besides its memory accesses."""
    entry_lines: KernelLines
    """Lines of kernel data read on each entry and exit, besides the five of the trap frame."""
    switch_lines: KernelLines
    """Lines of kernel data written before and after each context switch."""


class Noise(Section):
    timer_jitter: Cycles
    """Each read of the timer is delayed by up to this."""
    memory_jitter: Cycles
    """Each access to memory is delayed by up to this."""
    interrupt_period: Annotated[Count, Field(ge=0, le=10**10)]
    """Mean time between interrupts; 0 for none."""
    interrupt_lines: KernelLines
    """Random lines of kernel data that an interrupt reads."""


class Machine(Section):
    preset: str
    """The preset that gives every value not set here."""
    cores: Annotated[Count, Field(ge=1, le=64)]
    """Each has its own L1I, L1D and L2."""
    clock_mhz: Annotated[Count, Field(ge=1, le=100_000)]
    """Turns cycles into the time that guests see."""
    quantum: Latency
    """How far one core may be simulated ahead of the others."""
    core: Core
    l1i: Cache
    l1d: Cache
    l2: Cache | None = None
    llc: Cache | None = None
    memory: Memory
    flush: Flush
    kernel: Kernel
    noise: Noise

    @model_validator(mode="after")
    def _fits_a_host(self) -> Self:
        if max(self.l1i.size, self.l1d.size) > 1 << 20 or (self.l2 and self.l2.size > 16 << 20):
            raise ValueError("an L1 holds at most 1 MiB, and an L2 at most 16 MiB")
        return self
