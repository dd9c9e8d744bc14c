from leaklab.catalogue.targets.base import TargetEntry

TARGET = TargetEntry(
    "That RTL on the board at LEAKLAB_FPGA_PORT",
    "hardware",
    ("riscv64",),
    simulated=False,
    confined=True,
)
