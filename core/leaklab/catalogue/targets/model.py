from leaklab.catalogue.targets.base import TargetEntry

TARGET = TargetEntry(
    "leaklab's own RV64GC simulator", "simulated", ("riscv64",), simulated=True, confined=True
)
