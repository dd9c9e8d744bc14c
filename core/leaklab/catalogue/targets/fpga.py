from leaklab.catalogue.targets.base import TargetEntry
from leaklab.catalogue.targets.rocket import why_unsupported

TARGET = TargetEntry(
    "That RTL on the board at LEAKLAB_FPGA_PORT",
    "hardware",
    ("riscv64",),
    simulated=False,
    confined=True,
    boots_linux=True,
    why_unsupported=why_unsupported,
)
