from leaklab.catalogue.targets.base import TargetEntry

TARGET = TargetEntry(
    "The O3 core of your own RISC-V gem5, at LEAKLAB_GEM5",
    "simulated",
    ("riscv64",),
    simulated=True,
    confined=False,  # Its system-call emulation opens the worker's files.
    default_machine="golden-cove",
    slow=True,
)
