// Enough of RISC-V's encodings to write the tests' programs.
#pragma once

#include <utility>
#include <vector>

#include "support/types.hpp"

namespace leaklab::rv {

struct Code {
  Code() = default;
  explicit Code(u32 word) : words{word} {}
  std::vector<u32> words;
};

inline Code operator+(Code first, const Code &second) {
  first.words.insert(first.words.end(), second.words.begin(), second.words.end());
  return first;
}

inline Code operator*(u64 times, const Code &code) {
  Code all;
  while (times-- != 0) all = all + code;
  return all;
}

enum Register : u8 { zero, ra, t1 = 6, t2, data, s1, a0, a1, a2, a3 };

inline Code encode(u32 opcode, u32 rd, u32 funct3, u32 rs1, u32 upper) {
  return Code(upper << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode);
}

inline Code addi(u32 rd, u32 rs1, int imm) { return encode(0x13, rd, 0, rs1, imm); }
inline Code add(u32 rd, u32 rs1, u32 rs2) { return encode(0x33, rd, 0, rs1, rs2); }
inline Code mul(u32 rd, u32 rs1, u32 rs2) { return encode(0x33, rd, 0, rs1, 32 | rs2); }
inline Code divu(u32 rd, u32 rs1, u32 rs2) { return encode(0x33, rd, 5, rs1, 32 | rs2); }
inline Code ld(u32 rd, int offset, u32 base = data) { return encode(0x03, rd, 3, base, offset); }
inline Code lbu(u32 rd, int offset, u32 base = data) { return encode(0x03, rd, 4, base, offset); }
inline Code sd(u32 value, int offset, u32 base = data) {
  return encode(0x23, offset & 31, 3, base, (offset & ~31) | value);
}
inline Code sb(u32 value, int offset) {
  return encode(0x23, offset & 31, 0, data, (offset & ~31) | value);
}
inline Code jalr(u32 rd, u32 base) { return encode(0x67, rd, 0, base, 0); }
inline Code rdcycle(u32 rd) { return encode(0x73, rd, 2, zero, 0xc00); }
inline Code frflags(u32 rd) { return encode(0x73, rd, 2, zero, 1); }
inline Code set_scf(u32 value) { return encode(0x73, zero, 5, value, 0x800); }

// Floating-point registers are numbered from 0.
inline Code fld(u32 rd, int offset) { return encode(0x07, rd, 3, data, offset); }
inline Code fadd(u32 rd, u32 rs1, u32 rs2) { return encode(0x53, rd, 0, rs1, 32 | rs2); }
inline Code fmadd(u32 rd, u32 rs1, u32 rs2, u32 rs3) {
  return encode(0x43, rd, 0, rs1, rs3 << 7 | 32 | rs2);
}

// Branches and jumps go forwards, over so many instructions.
inline Code branch(u32 funct3, u32 rs1, u32 rs2, u32 over) {
  const u32 offset = 4 * (over + 1);
  return encode(0x63, offset & 31, funct3, rs1, (offset & ~31) | rs2);
}
inline Code beq(u32 rs1, u32 rs2, u32 over) { return branch(0, rs1, rs2, over); }
inline Code bne(u32 rs1, u32 rs2, u32 over) { return branch(1, rs1, rs2, over); }
inline Code jal(u32 rd, u32 over) { return encode(0x6f, rd, 0, 0, 4 * (over + 1)); }

inline Code nop() { return addi(zero, zero, 0); }
inline Code fence() { return Code(0x0ff0000f); }
inline Code pause_hint() { return Code(0x0100000f); }
inline Code ecall() { return Code(0x73); }

// The code between two compressed `nop`s, so that each instruction lies in two words.
inline Code shifted(const Code &code) {
  constexpr u32 compressed_nop = 1;
  Code all;
  u32 half = compressed_nop;
  for (const u32 word : code.words) all = all + Code(word << 16 | std::exchange(half, word >> 16));
  return all + Code(compressed_nop << 16 | half);
}

} // namespace leaklab::rv
