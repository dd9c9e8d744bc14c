"""The parameters of a simulated machine. Times are in cycles, and lines are 64 bytes."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from leaklab.support.values import Count, Section, Size, Word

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
    replacement: Annotated[Literal["lru", "tree-plru", "random", "srrip"], Word]
    """`random`, like Rocket's, takes no notice of empty ways."""
    transfer: Cycles = 0
    """In an L2, or in each slice of an LLC: for how long one line takes the bus to the level
    above. With 0, nothing queues."""

    def slice_count(self) -> int:
        return 1

    @property
    def sets(self) -> int:
        """In each slice."""
        return self.size // LINE // self.ways // self.slice_count()

    @model_validator(mode="after")
    def _can_be_indexed(self) -> Self:
        step = self.ways * LINE * self.slice_count()
        if self.sets * step != self.size or self.sets.bit_count() != 1:
            raise ValueError(
                f"{self.size} bytes in {self.ways} ways is not a power of two of sets; "
                f"a size of {step << max(0, self.sets.bit_length() - 1)} would be"
            )
        if self.replacement == "tree-plru" and self.ways.bit_count() != 1:
            raise ValueError("tree-plru needs a power of two of ways")
        return self


class SharedCache(Cache):
    slices: Annotated[Count, Field(ge=1, le=16)] = 1
    """A hash of the address chooses one. Each has a power of two of sets."""
    device_way: Annotated[Count, Field(ge=0, le=63)] = 0
    """The first of the two ways that devices write into, as with DDIO."""
    inclusive: bool = True
    """Whether a line that leaves it must leave the cores' own caches too."""

    def slice_count(self) -> int:
        return self.slices

    @model_validator(mode="after")
    def _devices_have_a_way(self) -> Self:
        if self.device_way >= self.ways:
            raise ValueError(f"device_way must be less than ways, which is {self.ways}")
        return self


def _power_of_two(count: int) -> int:
    if count.bit_count() != 1:
        raise ValueError("must be a power of two")
    return count


TlbEntries = Annotated[Count, Field(ge=4, le=1 << 16), AfterValidator(_power_of_two)]
TableEntries = Annotated[Count, Field(ge=1, le=1024)]


class Tlb(Section):
    l1i: TlbEntries
    """Entries for instructions. Each TLB has four ways, and holds pages of both sizes."""
    l1d: TlbEntries
    """Entries for data."""
    l2: TlbEntries
    """Entries for both. A miss walks the page tables through the caches."""
    l2_latency: Cycles
    """Added by a miss in the first level."""


class Prefetcher(Section):
    kind: Annotated[Literal["ip-stride", "sms"], Word]
    """It follows each load's stride, or replays the lines that were used in a region."""
    entries: TableEntries = 24
    """Loads whose stride or pattern it remembers."""
    pc_bits: Annotated[Count, Field(ge=1, le=38)] = 8
    """The low bits of a load's address by which it is known."""
    degree: Annotated[Count, Field(ge=1, le=32)] = 4
    """For `ip-stride`: steps to fetch ahead."""
    region: Annotated[Size, Field(ge=128, le=4096), AfterValidator(_power_of_two)] = 1024
    """For `sms`: the size of a region."""
    generations: TableEntries = 16
    """For `sms`: regions that it records at a time."""


class Core(Section):
    multiply: Latency
    """Latency of an integer multiplication."""
    divide: Latency
    """Latency of an integer division."""
    float_operation: Latency
    """Latency of a floating-point operation."""
    float_add: Latency | None = None
    """That of an addition, a comparison or a conversion, if it differs."""
    float_fused: Latency | None = None
    """That of a fused multiply-add, if it differs."""
    float_divide: Latency
    """Latency of a floating-point division or square root."""
    float_root: Latency | None = None
    """That of a square root, if it differs."""
    float_sign: Latency | None = None
    """That of a move or a change of sign, if it differs from an addition's."""
    mispredict: Cycles
    """Lost to a mispredicted branch or jump."""
    pause: Cycles
    """Spent in the `pause` hint."""
    outstanding_misses: Annotated[Count, Field(ge=0, le=64)]
    """L1D misses that can overlap, each in a miss register with its fill buffer; 0 makes the cache
    blocking, which for an out-of-order core is the same as 1."""
    iterative: bool = False
    """In order: one unit multiplies by a byte, or divides out a bit, in each cycle, and stops
    early. `multiply` and `divide` are then added to its steps."""
    renames: bool = True
    """In order: without it, a write to a register waits for the write before."""
    narrow_load: Cycles = 0
    """In order: added to a load of one or two bytes."""
    replay: Cycles = 0
    """In order: lost by a load within two cycles of a store to the same bytes."""
    split_fetch: Cycles = 0
    """In order: lost by a jump to an instruction that lies across two words."""


Pipes = Annotated[Count, Field(ge=1, le=32)]
QueueEntries = Annotated[Count, Field(ge=4, le=4096)]


class OutOfOrder(Section):
    width: Pipes
    """Instructions fetched, dispatched, issued and committed in a cycle."""
    reorder_buffer: QueueEntries
    """Instructions in flight."""
    issue_queue: QueueEntries
    """Instructions that wait to issue."""
    load_queue: QueueEntries
    """Loads in flight."""
    store_queue: QueueEntries
    """Stores in flight."""
    registers: Annotated[Count, Field(ge=40, le=4096)]
    """Physical registers for integers, and as many for floating point."""
    alus: Pipes
    """Integer units."""
    multipliers: Pipes
    """Integer multipliers, and as many for floating point. A division takes one for all its
    cycles."""
    memory_ports: Pipes
    """Loads and stores issued in a cycle."""
    fpus: Pipes
    """Floating-point adders."""
    store_wait: Annotated[Count, Field(ge=100, le=10**9)]
    """For how long a load that has passed a store to its address waits for that store.
    gem5 counts it in stores."""
    divider_overlap: Cycles = 0
    """The last cycles of a division, in which its unit can already begin another."""
    coupled_stores: bool = False
    """Whether a store issues only once it has both its address and its data, as in gem5."""
    serialise: Cycles = 0
    """Lost after an access to a CSR or a store-conditional, which waits for all before it."""
    fence: Cycles = 0
    """Added to a fence, and to an atomic that acquires or releases."""


class Dram(Section):
    banks: Annotated[Count, Field(ge=1, le=256)]
    """Each keeps one row open. A hash of the row's number chooses its bank."""
    row: Annotated[Size, Field(ge=LINE, le=1 << 20), AfterValidator(_power_of_two)]
    """The size of a row."""
    activate: Cycles
    """Added to open a row."""
    precharge: Cycles
    """Added to close another row first."""


class Memory(Section):
    size: Annotated[Size, Field(ge=16 << 20, le=16 << 30)]
    """Physical memory. The host holds only the pages in use."""
    latency: Latency
    """From issue to use, for a load that misses every cache and finds its row open."""
    snoop_latency: Cycles
    """Added when another core holds the line exclusively or modified."""
    transfer: Cycles = 0
    """For how long one line takes the bus, in either direction. With 0, nothing queues."""
    dram: Dram | None = None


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
    thread_lines: Annotated[Count, Field(ge=0, le=59)] = 0
    """Lines of a thread's own kernel data, written when it is switched out and when it is in."""


class Noise(Section):
    timer_jitter: Cycles
    """Each read of the timer is delayed by up to this."""
    memory_jitter: Cycles
    """Each access to memory is delayed by up to this."""
    interrupt_period: Annotated[Count, Field(ge=0, le=10**10)]
    """Mean time between interrupts; 0 for none."""
    interrupt_lines: KernelLines
    """Random lines of kernel data that an interrupt reads."""
    device_lines: KernelLines = 0
    """Lines that a device writes into the LLC before each interrupt."""


QUIET = Noise(timer_jitter=0, memory_jitter=0, interrupt_period=0, interrupt_lines=0)


class Machine(Section):
    preset: str
    """The preset that gives every value not set here."""
    cores: Annotated[Count, Field(ge=1, le=64)]
    """Each has its own L1I, L1D, L2 and prefetcher."""
    threads_per_core: Annotated[Count, Field(ge=1, le=2)] = 1
    """SMT siblings share all of those. Out of order, they also share the units and the predictor,
    and divide the queues."""
    virtual_machines: bool = False
    """Whether each program runs in a virtual machine of its own."""
    deduplication: bool = False
    """Whether virtual machines share the pages of identical files."""
    clock_mhz: Annotated[Count, Field(ge=1, le=100_000)]
    """Turns cycles into the time that guests see."""
    quantum: Latency
    """How far one core may be simulated ahead of the others."""
    core: Core
    out_of_order: OutOfOrder | None = None
    l1i: Cache
    l1d: Cache
    l2: Cache | None = None
    llc: SharedCache | None = None
    tlb: Tlb | None = None
    prefetcher: Prefetcher | None = None
    second_prefetcher: Prefetcher | None = None
    memory: Memory
    flush: Flush
    kernel: Kernel
    noise: Noise

    @property
    def prefetchers(self) -> list[Prefetcher]:
        return [each for each in (self.prefetcher, self.second_prefetcher) if each]

    @model_validator(mode="after")
    def _has_each_part_in_its_place(self) -> Self:
        if self.second_prefetcher and not self.prefetcher:
            raise ValueError("a second_prefetcher needs a prefetcher; set both to null, or neither")
        if self.l1i.transfer or self.l1d.transfer:
            raise ValueError("an L1 has no bus above it; set `transfer` in the l2 or the llc")
        return self

    @model_validator(mode="after")
    def _fits_a_host(self) -> Self:
        if max(self.l1i.size, self.l1d.size) > 1 << 20 or (self.l2 and self.l2.size > 16 << 20):
            raise ValueError("an L1 holds at most 1 MiB, and an L2 at most 16 MiB")
        if self.cores * self.threads_per_core > 64:
            raise ValueError("there may be at most 64 hardware threads")
        return self
