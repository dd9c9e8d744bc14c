#include "isa/floating.hpp"

#include <cmath>
#include <type_traits>

#include "isa/softfloat.hpp"

namespace leaklab {
namespace {

using softfloat::Double;
using softfloat::Environment;
using softfloat::Half;
using softfloat::Rounding;
using softfloat::Single;

constexpr u8 dynamic_rounding = 7;

// The integer side of a conversion, as its rs2 field names it.
enum Integer { w, wu, l, lu };

// The bits of a register above a value of this format.
template <typename F> constexpr u64 box_of = ~(u64{F::sign_bit} * 2 - 1);

template <typename F> typename F::Bits unbox(u64 value) {
  return (value & box_of<F>) == box_of<F> ? static_cast<F::Bits>(value) : F::canonical_nan;
}

// `format` is as the encoding gives it.
template <typename F> typename F::Bits convert(u64 source, i32 format, Environment env) {
  if (format == 0) return F::template convert<Single>(unbox<Single>(source), env);
  if (format == 1) return F::template convert<Double>(source, env);
  return F::template convert<Half>(unbox<Half>(source), env);
}

// What `fli` loads.
template <typename F> typename F::Bits constant(u32 index) {
  constexpr std::array values{-1.0, 0.0,    0x1p-16, 0x1p-15, 0x1p-8, 0x1p-7, 0.0625, 0.125,
                              0.25, 0.3125, 0.375,   0.4375,  0.5,    0.625,  0.75,   0.875,
                              1.0,  1.25,   1.5,     1.75,    2.0,    2.5,    3.0,    4.0,
                              8.0,  16.0,   128.0,   256.0,   0x1p15, 0x1p16};
  if (index == 1) return F::hidden_bit;
  if (index >= values.size()) return index == values.size() ? F::infinity : F::canonical_nan;
  u8 unseen = 0;
  return convert<F>(std::bit_cast<u64>(values[index]), 1, {Rounding::nearest_even, unseen});
}

// The low 32 bits of the whole part, with the flags of a conversion that saturates.
u64 to_integer_modulo(u64 a, Environment env) {
  Double::to_integer(a, -(i128{1} << 31), (i128{1} << 31) - 1, env);
  const softfloat::Number n = Double::unpack(a);
  if (n.exponent >= 32) return 0;
  const auto size = static_cast<u32>(softfloat::round_to(n, 0, env.rounding).first);
  return static_cast<i32>(n.negative ? -size : size);
}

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

template <typename F> u64 compute(const Instruction &in, const Hart &hart, Environment env) {
  using enum FloatOp;
  using Bits = typename F::Bits;
  constexpr Bits minus = F::sign_bit;
  const auto box = [](Bits value) { return box_of<F> | value; };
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
  case fcvt_format: return box(convert<F>(source, in.imm, env));
  case fcvt_to_integer: return to_integer<F>(a, in.imm, env);
  case fcvt_from_integer: return box(F::from_integer(integer_operand(source, in.imm), env));
  case fmv_to_integer: return static_cast<std::make_signed_t<Bits>>(source);
  case fmv_from_integer: return box(static_cast<Bits>(source));
  case fli: return box(constant<F>(field(in.bits, 19, 15)));
  case fminm:
  case fmaxm: {
    const Bits extreme = F::extreme(a, b, FloatOp{in.function} == fmaxm, env);
    return box(F::is_nan(a) || F::is_nan(b) ? F::canonical_nan : extreme);
  }
  case fround: return box(F::to_integral(a, false, env));
  case froundnx: return box(F::to_integral(a, true, env));
  case fleq:
  case fltq:
    return F::compare(a, b, !F::is_nan(a) && !F::is_nan(b), FloatOp{in.function} == fleq, env);
  case fcvtmod: return to_integer_modulo(source, env);
  }
  return 0;
}

// The host's own arithmetic, where it must give the same: rounding to nearest, and a result too far
// from both ends of the range to raise any flag but inexact. Only for a sum can it tell that one.
template <typename F> bool compute_on_host(const Instruction &in, Hart &hart) {
  using enum FloatOp;
  using Host = std::conditional_t<std::is_same_v<F, Single>, float, double>;
  const auto operand = [&](u8 reg) { return std::bit_cast<Host>(unbox<F>(hart.reg[reg])); };
  const Host a = operand(in.rs1), b = operand(in.rs2), c = operand(in.rs3);
  const FloatOp op{in.function};
  const bool is_inexact = (hart.fflags & softfloat::inexact) != 0;
  if (!is_inexact && op != fadd && op != fsub) return false;
  Host result = 0;
  switch (op) {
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
  // Taking the larger term from a rounded sum is exact (Dekker, 1971).
  if (const Host term = op == fadd ? b : -b;
      !is_inexact && (result - a != term || result - term != a))
    hart.fflags |= softfloat::inexact;
  hart.reg[in.rd] = box_of<F> | bits;
  return true;
}

} // namespace

bool execute_float(const Instruction &in, Hart &hart) {
  const u8 mode = in.rounding == dynamic_rounding ? hart.frm : in.rounding;
  if (mode > static_cast<u8>(softfloat::Rounding::nearest_max)) return false;
  if (mode == 0 && in.op != Op::fp_h &&
      (in.op == Op::fp_s ? compute_on_host<Single>(in, hart) : compute_on_host<Double>(in, hart)))
    return true;
  const Environment env{softfloat::Rounding{mode}, hart.fflags};
  hart.reg[in.rd] = in.op == Op::fp_d   ? compute<Double>(in, hart, env)
                    : in.op == Op::fp_s ? compute<Single>(in, hart, env)
                                        : compute<Half>(in, hart, env);
  return true;
}

} // namespace leaklab
