from leaklab.catalogue.targets.base import TargetEntry

TARGET = TargetEntry(
    "Rocket Chip's RTL with FaSe, under Verilator",
    "rtl",
    ("riscv64",),
    simulated=True,
    confined=True,
    default_machine="rocket",
    slow=True,
)
