"""Broken twins of the patched kernel, made by changing one instruction of its image."""

from dataclasses import replace

RESTORE_SCF = (0x800 << 20 | 10 << 15 | 0x1073).to_bytes(4, "little")  # csrw 0x800, a0
SAVE_AND_CLEAR_SCF = (0x800 << 20 | 5 << 7 | 0x1073).to_bytes(4, "little")  # csrrw t0, 0x800, x0
SAVE_SCF = (0x800 << 20 | 5 << 7 | 0x2073).to_bytes(4, "little")  # csrr t0, 0x800
NOP = (0x13).to_bytes(4, "little")


def _changed(system, old, new):
    assert system.kernel.count(old) == 1
    return replace(system, kernel=system.kernel.replace(old, new))


def never_restores_scf(system):
    return _changed(system, RESTORE_SCF, NOP)


def never_clears_scf(system):
    return _changed(system, SAVE_AND_CLEAR_SCF, SAVE_SCF)
