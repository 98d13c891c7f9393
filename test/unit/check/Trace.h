// Builds plans by hand, in a notation close to the loops that they stand for.
#ifndef PARLOOP_TEST_UNIT_CHECK_TRACE_H
#define PARLOOP_TEST_UNIT_CHECK_TRACE_H

#include "runtime/check/Check.h"

#include <ostream>

namespace parloop::runtime {

inline void PrintTo(ByteRange R, std::ostream *Out) { // NOLINT: GoogleTest's name.
  *Out << std::hex << "[0x" << R.Begin << ", 0x" << R.End << ")" << std::dec;
}

namespace test {

using abi::AccessKind;
using abi::NodeId;
using abi::Op;
using abi::Relation;
using abi::Type;

class Trace;

/// A node, or a number that takes the type of the other operand.
struct Expr {
  Expr(std::int64_t Number) : Number(Number) {}
  Expr(Trace &Owner, NodeId Id) : Owner(&Owner), Id(Id) {}

  Type type() const;
  Expr to(Type T) const;

  Trace *Owner = nullptr;
  NodeId Id = 0;
  std::int64_t Number = 0;
};

Expr apply(Op Code, Expr A, Expr B);
inline Expr operator+(Expr A, Expr B) { return apply(Op::Add, A, B); }
inline Expr operator-(Expr A, Expr B) { return apply(Op::Sub, A, B); }
inline Expr operator*(Expr A, Expr B) { return apply(Op::Mul, A, B); }
inline Expr operator/(Expr A, Expr B) { return apply(Op::Div, A, B); }
inline Expr operator%(Expr A, Expr B) { return apply(Op::Rem, A, B); }
inline Expr operator<<(Expr A, Expr B) { return apply(Op::Shl, A, B); }
inline Expr operator>>(Expr A, Expr B) { return apply(Op::Shr, A, B); }
inline Expr operator&(Expr A, Expr B) { return apply(Op::And, A, B); }
inline Expr operator|(Expr A, Expr B) { return apply(Op::Or, A, B); }
inline Expr operator^(Expr A, Expr B) { return apply(Op::Xor, A, B); }
inline Expr operator&&(Expr A, Expr B) { return A & B; }
inline Expr operator||(Expr A, Expr B) { return A | B; }
inline Expr operator<(Expr A, Expr B) { return apply(Op::Lt, A, B); }
inline Expr operator<=(Expr A, Expr B) { return apply(Op::Le, A, B); }
inline Expr operator>(Expr A, Expr B) { return B < A; }
inline Expr operator>=(Expr A, Expr B) { return B <= A; }
inline Expr operator==(Expr A, Expr B) { return apply(Op::Eq, A, B); }
Expr operator!(Expr A);
inline Expr operator!=(Expr A, Expr B) { return !(A == B); }
Expr select(Expr Condition, Expr Then, Expr Else);
inline Expr min(Expr A, Expr B) { return select(A < B, A, B); }
inline Expr max(Expr A, Expr B) { return select(A < B, B, A); }

struct Array {
  std::uint64_t Address;
  std::uint32_t ElementSize = 4;
  std::uint32_t Base = 0;

  /// The bytes of the elements from First to Last inclusive.
  ByteRange elements(std::int64_t First, std::int64_t Last) const {
    return {Address + First * ElementSize, Address + (Last + 1) * ElementSize};
  }
  Array operator+(std::int64_t Count) const { return {Address + Count * ElementSize, ElementSize}; }
};

/// Every number becomes a slot, so that it is known only at launch.
class Trace {
public:
  static constexpr unsigned BaseCount = 3, PagedBase = 2;

  Trace();

  Expr constant(std::uint64_t Bits, Type T = Type::I32);
  /// \p Value itself, or if it is a number, that number in type \p T.
  Expr typed(Expr Value, Type T) { return Value.Owner ? Value : constant(Value.Number, T); }
  Expr node(Op Code, Type T, std::initializer_list<Expr> Operands = {}, std::uint64_t Imm = 0);
  Expr unknown(Type T = Type::I32) { return node(Op::Unknown, T); }
  /// Returns the index of the Load node.
  NodeId cell(std::uint64_t Address, bool Written = false, bool Unaliased = false);

  // These open a scope. Loops yield the value of their variable.
  Expr grid(std::uint64_t Count, Type T = Type::I32);
  Expr loop(Expr Start, Expr Bound) { return loop(Start, Relation::Lt, Bound, 1); }
  Expr loop(Expr Start, Relation Test, Expr Bound, Expr Step);
  Expr openLoop();
  void when(Expr Condition, bool Holds = true);
  void end();

  // These return the index of the access.
  unsigned access(AccessKind Kind, Expr Address, std::uint32_t Size, std::uint32_t Base = 0);
  unsigned access(AccessKind Kind, Array A, Expr Index);
  unsigned read(Array A, Expr Index) { return access(AccessKind::Read, A, Index); }
  unsigned write(Array A, Expr Index) { return access(AccessKind::Write, A, Index); }
  unsigned update(Array A, Expr Index) { return access(AccessKind::Update, A, Index); }

  /// Closes the open scopes, and completes Plan and Values.
  void finish();
  Findings check();

  Type typeOf(NodeId Id) const { return (Id & InBody ? Body : Plan.Nodes)[Id & ~InBody].Ty; }

  abi::Plan Plan;
  std::vector<std::uint64_t> Values;

private:
  /// Marks the ids of trace nodes until the size of the setup is known.
  static constexpr NodeId InBody = 1U << 31;

  std::vector<abi::Node> Body;
  std::vector<std::uint64_t> Slots;
  unsigned OpenScopes = 0;
};

} // namespace test
} // namespace parloop::runtime

#endif
