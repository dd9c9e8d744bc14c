from leaklab.catalogue.targets.base import TargetEntry

TARGET = TargetEntry(
    "Linux with the PreFence patch under QEMU, checked for function, never for timing",
    "emulated",
    ("x86_64", "aarch64"),
    simulated=False,
    confined=True,
)
