from leaklab.catalogue.targets.base import TargetEntry

TARGET = TargetEntry(
    "This machine, or the one in LEAKLAB_HOST over SSH",
    "hardware",
    ("x86_64", "aarch64"),
    simulated=False,
    confined=False,
)
