#include "isa/floating.hpp"

#include <cmath>
#include <type_traits>

#include "isa/softfloat.hpp"

namespace leaklab {
namespace {

using softfloat::Double;
using softfloat::Environment;
using softfloat::Single;

constexpr u8 dynamic_rounding = 7;

// The integer side of a conversion, as its rs2 field names it.
enum Integer { w, wu, l, lu };

template <typename F> typename F::Bits unbox(u64 value) {
  if constexpr (std::is_same_v<F, Single>)
    return (value & nan_box) == nan_box ? static_cast<u32>(value) : Single::canonical_nan;
  else
    return value;
}

u64 box(u32 value) { return nan_box | value; }
u64 box(u64 value) { return value; }

template <typename F> u64 to_integer(typename F::Bits a, i32 kind, Environment env) {
  const int bits = kind == w || kind == wu ? 32 : 64;
  const i128 least = kind == w || kind == l ? -(i128{1} << (bits - 1)) : 0;
  const i128 value = F::to_integer(a, least, least + (i128{1} << bits) - 1, env);
  return bits == 32 ? static_cast<i32>(value) : static_cast<u64>(value);
}

i128 integer_operand(u64 value, i32 kind) {
  switch (kind) {
  case w: return static_cast<i32>(value);
  case wu: return static_cast<u32>(value);
  case l: return static_cast<i64>(value);
  default: return value;
  }
}

template <typename F, typename Other>
u64 compute(const Instruction &in, const Hart &hart, Environment env) {
  using enum FloatOp;
  using Bits = typename F::Bits;
  constexpr Bits minus = F::sign_bit;
  const u64 source = hart.reg[in.rs1];
  const Bits a = unbox<F>(source);
  const Bits b = unbox<F>(hart.reg[in.rs2]);
  const Bits c = unbox<F>(hart.reg[in.rs3]);
  switch (FloatOp{in.function}) {
  case fmadd: return box(F::multiply_add(a, b, c, env));
  case fmsub: return box(F::multiply_add(a, b, c ^ minus, env));
  case fnmsub: return box(F::multiply_add(a ^ minus, b, c, env));
  case fnmadd: return box(F::multiply_add(a ^ minus, b, c ^ minus, env));
  case fadd: return box(F::add(a, b, env));
  case fsub: return box(F::add(a, b ^ minus, env));
  case fmul: return box(F::multiply(a, b, env));
  case fdiv: return box(F::divide(a, b, env));
  case fsqrt: return box(F::square_root(a, env));
  case fsgnj: return box(F::magnitude(a) | (b & minus));
  case fsgnjn: return box(F::magnitude(a) | (~b & minus));
  case fsgnjx: return box(a ^ (b & minus));
  case fmin: return box(F::extreme(a, b, false, env));
  case fmax: return box(F::extreme(a, b, true, env));
  case fle: return F::compare(a, b, true, true, env);
  case flt: return F::compare(a, b, true, false, env);
  case feq: return F::compare(a, b, false, true, env);
  case fclass: return F::classify(a);
  case fcvt_format: return box(F::template convert<Other>(unbox<Other>(source), env));
  case fcvt_to_integer: return to_integer<F>(a, in.imm, env);
  case fcvt_from_integer: return box(F::from_integer(integer_operand(source, in.imm), env));
  case fmv_to_integer: return static_cast<std::make_signed_t<Bits>>(source);
  case fmv_from_integer: return box(static_cast<Bits>(source));
  }
  return 0;
}

// The host's own arithmetic, where it must give the same: rounding to nearest, with the inexact
// flag set already, and a result too far from both ends of the range to raise any other.
template <typename F> bool compute_on_host(const Instruction &in, Hart &hart) {
  using enum FloatOp;
  using Host = std::conditional_t<std::is_same_v<F, Single>, float, double>;
  const auto operand = [&](u8 reg) { return std::bit_cast<Host>(unbox<F>(hart.reg[reg])); };
  const Host a = operand(in.rs1), b = operand(in.rs2), c = operand(in.rs3);
  Host result = 0;
  switch (FloatOp{in.function}) {
  case fmadd: result = std::fma(a, b, c); break;
  case fmsub: result = std::fma(a, b, -c); break;
  case fnmsub: result = std::fma(-a, b, c); break;
  case fnmadd: result = std::fma(-a, b, -c); break;
  case fadd: result = a + b; break;
  case fsub: result = a - b; break;
  case fmul: result = a * b; break;
  case fdiv: result = a / b; break;
  case fsqrt: result = std::sqrt(a); break;
  default: return false;
  }
  const auto bits = std::bit_cast<typename F::Bits>(result);
  if (F::magnitude(bits) <= F::hidden_bit || F::magnitude(bits) >= F::infinity) return false;
  hart.reg[in.rd] = box(bits);
  return true;
}

} // namespace

bool execute_float(const Instruction &in, Hart &hart) {
  const u8 mode = in.rounding == dynamic_rounding ? hart.frm : in.rounding;
  if (mode > static_cast<u8>(softfloat::Rounding::nearest_max)) return false;
  if (mode == 0 && (hart.fflags & softfloat::inexact) != 0 &&
      (in.op == Op::fp_s ? compute_on_host<Single>(in, hart) : compute_on_host<Double>(in, hart)))
    return true;
  const Environment env{softfloat::Rounding{mode}, hart.fflags};
  hart.reg[in.rd] = in.op == Op::fp_s ? compute<Single, Double>(in, hart, env)
                                      : compute<Double, Single>(in, hart, env);
  return true;
}

} // namespace leaklab
