#pragma once

#include <array>

#include "isa/instruction.hpp"
#include "support/settings.hpp"

namespace leaklab {

enum class Unit : u8 { multiplier, divider, fpu_adder, fpu, fpu_fused, fpu_divider };
using UnitLatencies = std::array<Cycle, 6>;

constexpr Unit unit_of(FloatOp op) {
  using enum FloatOp;
  if (op <= fnmadd) return Unit::fpu_fused;
  if (op == fdiv || op == fsqrt) return Unit::fpu_divider;
  return op == fmul ? Unit::fpu : Unit::fpu_adder;
}

inline UnitLatencies unit_latencies(const Settings &core) {
  const auto of_float = [&](const char *key) {
    return core.number(core.has(key) ? key : "float_operation");
  };
  return {core.number("multiply"),     core.number("divide"),   of_float("float_add"),
          of_float("float_operation"), of_float("float_fused"), of_float("float_divide")};
}

} // namespace leaklab
