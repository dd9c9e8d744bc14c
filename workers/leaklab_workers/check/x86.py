"""Which address an x86-64 instruction is about to use.

Memcheck says that an address depends on a secret, but not what the address is.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

LONGEST_INSTRUCTION = 15

_PLAIN_PREFIXES = frozenset(b"\x26\x2e\x36\x3e\x66\xf0\xf2\xf3")
_THREAD_LOCAL_PREFIXES = frozenset(b"\x64\x65")
_ADDRESS_SIZE_PREFIX = 0x67
_PREFIXES = _PLAIN_PREFIXES | _THREAD_LOCAL_PREFIXES | {_ADDRESS_SIZE_PREFIX}
_RETURNS = (0xC2, 0xC3)
_ONE_BYTE_WITH_MODRM = frozenset(
    [opcode for opcode in range(0x40) if opcode & 7 < 4]
    + [0x63, 0x69, 0x6B, *range(0x80, 0x90), 0xC0, 0xC1, 0xC6, 0xC7]
    + [*range(0xD0, 0xD4), *range(0xD8, 0xE0), 0xF6, 0xF7, 0xFE, 0xFF]
)
_GATHERS = range(0x90, 0x94)


@dataclass(frozen=True)
class Operand:
    address: int | None = None  # None where the registers do not tell
    scale: int = 1
    jumps: bool = False


def split_registers(packet: bytes) -> tuple[list[int], int]:
    """The general registers in the order that instructions number them, and rip."""
    rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, *high, rip = struct.unpack_from("<17Q", packet)
    return [rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, *high], rip


def decode(code: bytes, registers: Sequence[int]) -> Operand:
    """The memory operand of an instruction that is known to access memory or to jump."""
    code = code.ljust(2 * LONGEST_INSTRUCTION, b"\0")
    at = 0
    while code[at] in _PREFIXES:
        at += 1
    prefixes = set(code[:at])
    rex = 0
    if code[at] & 0xF0 == 0x40:
        rex, at = code[at], at + 1

    opcode, gathers = code[at], False
    if opcode == 0xC4:  # three-byte VEX holds REX's bits inverted
        rex = ~code[at + 1] >> 5
        gathers = code[at + 1] & 0x1F == 2 and code[at + 3] in _GATHERS
        at += 4
    elif opcode == 0xC5:
        at += 3
    elif opcode == 0x0F:
        at += 3 if code[at + 1] in (0x38, 0x3A) else 2
    elif opcode in _ONE_BYTE_WITH_MODRM:
        at += 1
    else:
        return Operand(jumps=opcode in _RETURNS)

    if opcode == 0xFF and (code[at] >> 3) & 7 in (2, 4):
        return Operand(jumps=True)
    address, scale = _effective_address(code[at:], rex, registers, gathers)
    if address is None or prefixes & _THREAD_LOCAL_PREFIXES:
        return Operand()
    return Operand(address % 2 ** (32 if _ADDRESS_SIZE_PREFIX in prefixes else 64), scale)


def _effective_address(
    code: bytes, rex: int, registers: Sequence[int], gathers: bool
) -> tuple[int | None, int]:
    mode, base, at = code[0] >> 6, code[0] & 7, 1
    if mode == 3 or (mode == 0 and base == 5):  # a register, or relative to rip
        return None, 1
    address, scale = 0, 1
    if base == 4:
        index = (code[1] >> 3) & 7 | (rex & 2) << 2
        base, at = code[1] & 7, 2
        if index != 4 or gathers:
            scale = 1 << (code[1] >> 6)
            # A gather has a vector of indices; its base alone names the table.
            address = 0 if gathers else registers[index] * scale
    if mode == 0 and base == 5:
        width = 4
    else:
        width = (0, 1, 4)[mode]
        address += registers[base | (rex & 1) << 3]
    return address + int.from_bytes(code[at : at + width], "little", signed=True), scale
