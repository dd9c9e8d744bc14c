#pragma once

#include <algorithm>
#include <type_traits>

#include "isa/hart.hpp"

namespace leaklab {

template <typename T> T combine(AtomicOp op, T old, T operand) {
  using Signed = std::make_signed_t<T>;
  switch (op) {
  case AtomicOp::amoadd: return old + operand;
  case AtomicOp::amoxor: return old ^ operand;
  case AtomicOp::amoor: return old | operand;
  case AtomicOp::amoand: return old & operand;
  case AtomicOp::amomin: return std::min(static_cast<Signed>(old), static_cast<Signed>(operand));
  case AtomicOp::amomax: return std::max(static_cast<Signed>(old), static_cast<Signed>(operand));
  case AtomicOp::amominu: return std::min(old, operand);
  case AtomicOp::amomaxu: return std::max(old, operand);
  default: return operand;
  }
}

// A store-conditional succeeds if no trap came between and memory still holds what `lr` read.
template <typename T, typename Port>
[[gnu::always_inline]] inline Trap execute_atomic(const Instruction &in, Hart &hart, Port &port) {
  const u64 address = hart.reg[in.rs1];
  const auto operand = static_cast<T>(hart.reg[in.rs2]);
  const AtomicOp op{in.function};
  if (address % sizeof(T) != 0) return Trap::misaligned;
  T old = 0;
  if (!port.load(address, old)) return Trap::page_fault;
  u64 result = static_cast<std::make_signed_t<T>>(old);
  bool stores = op != AtomicOp::lr;
  if (op == AtomicOp::lr) {
    hart.reserved = true;
    hart.reserved_address = address;
    hart.reserved_value = old;
  } else if (op == AtomicOp::sc) {
    stores = hart.reserved && hart.reserved_address == address && hart.reserved_value == old;
    hart.reserved = false;
    result = stores ? 0 : 1;
  }
  if (stores && !port.store(address, combine(op, old, operand))) return Trap::page_fault;
  port.fence();
  hart.reg[in.rd] = result;
  return Trap::none;
}

} // namespace leaklab
