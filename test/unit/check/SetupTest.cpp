#include "test/unit/check/Trace.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <climits>
#include <optional>

namespace parloop::runtime::test {
namespace {

struct Typed {
  Type Ty;
  std::int64_t Bits;
};

Typed i32(std::int64_t X) { return {Type::I32, X}; }
Typed u32(std::int64_t X) { return {Type::U32, X}; }
Typed f32(float X) { return {Type::F32, std::bit_cast<std::uint32_t>(X)}; }
Typed f64(double X) { return {Type::F64, std::bit_cast<std::int64_t>(X)}; }

/// Reads a cell as a mixture of the arguments that it is given.
struct EchoReader : CellReader {
  std::uint64_t read(std::uint64_t Address, unsigned Size, bool Speculative) override {
    return Address + Size * 10 + Speculative;
  }
};

std::optional<std::uint64_t> evaluateLast(abi::Plan Plan, std::uint64_t *Slots = nullptr) {
  Plan.SetupSize = Plan.Nodes.size();
  EchoReader Reader;
  std::vector<std::uint64_t> Values;
  return evaluateSetup(Plan, Slots, Reader, {}, Values) ? std::optional(Values.back())
                                                        : std::nullopt;
}

abi::Plan planOf(Op Code, Type Result, std::initializer_list<Typed> Operands,
                 std::uint64_t Imm = 0) {
  abi::Plan Plan;
  for (Typed X : Operands)
    Plan.Nodes.push_back({.Ty = X.Ty, .Imm = static_cast<std::uint64_t>(X.Bits)});
  Plan.Nodes.push_back({Code, Result, 0, Operands.size() > 1, Operands.size() > 2 ? 2U : 0, Imm});
  return Plan;
}

std::uint64_t evaluate(Op Code, Type Result, std::initializer_list<Typed> Operands) {
  return evaluateLast(planOf(Code, Result, Operands)).value();
}

std::optional<std::uint64_t> trips(Typed Start, Relation Test, Typed Bound, std::int64_t Step) {
  return evaluateLast(planOf(Op::TripCount, Type::U64, {Start, Bound, {Start.Ty, Step}},
                             static_cast<std::uint64_t>(Test)));
}

TEST(Setup, IntegersFollowTheirTypes) {
  EXPECT_EQ(evaluate(Op::Add, Type::U8, {{Type::U8, 200}, {Type::U8, 100}}), 44U);
  EXPECT_EQ(evaluate(Op::Div, Type::I32, {i32(-7), i32(2)}), std::uint32_t(-3));
  EXPECT_EQ(evaluate(Op::Rem, Type::I32, {i32(-7), i32(2)}), std::uint32_t(-1));
  EXPECT_EQ(evaluate(Op::Shr, Type::I32, {i32(-8), {Type::U8, 1}}), std::uint32_t(-4));
  EXPECT_EQ(evaluate(Op::Lt, Type::Bool, {i32(-1), i32(0)}), 1U);
  EXPECT_EQ(evaluate(Op::Lt, Type::Bool, {u32(-1), u32(0)}), 0U);
  EXPECT_EQ(evaluate(Op::Convert, Type::U64, {i32(-1)}), UINT64_MAX);
  EXPECT_EQ(evaluate(Op::Convert, Type::I64, {u32(-1)}), UINT32_MAX);
}

TEST(Setup, DivisionNeverTraps) {
  EXPECT_TRUE(evaluateLast(planOf(Op::Div, Type::I32, {i32(1), i32(0)})));
  EXPECT_EQ(evaluate(Op::Rem, Type::I64, {{Type::I64, INT64_MIN}, {Type::I64, -1}}), 0U);
}

TEST(Setup, FloatsRoundOnce) {
  std::int64_t AboveATie = (1LL << 60) + (1LL << 36) + 1;
  EXPECT_EQ(evaluate(Op::Convert, Type::F32, {{Type::I64, AboveATie}}), f32(0x1.000002p60F).Bits);
  EXPECT_EQ(evaluate(Op::Div, Type::F32, {f32(1), f32(3)}), f32(1.0F / 3).Bits);
  EXPECT_EQ(evaluate(Op::Convert, Type::I32, {f64(-2.9)}), std::uint32_t(-2));
  EXPECT_EQ(evaluate(Op::Le, Type::Bool, {f64(-1), f64(0)}), 1U);
}

TEST(Setup, LeavesTheExceptionFlagsAlone) {
  std::feclearexcept(FE_ALL_EXCEPT);
  evaluate(Op::Div, Type::F64, {f64(1), f64(0)});
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST(Setup, ReadsSlotsAndCells) {
  std::uint64_t Slots[] = {0, 500};
  abi::Plan Plan;
  Plan.Cells.emplace_back().Speculative = true;
  Plan.Nodes = {{.Code = Op::Slot, .Imm = 1}, {.Code = Op::Load, .Ty = Type::I16}};
  EXPECT_EQ(evaluateLast(Plan, Slots), 521U);
  Plan.Nodes = {{.Code = Op::SlotAddress, .Imm = 1}};
  EXPECT_EQ(evaluateLast(Plan, Slots), reinterpret_cast<std::uintptr_t>(&Slots[1]));
}

TEST(Setup, CountsTrips) {
  EXPECT_EQ(trips(i32(0), Relation::Lt, i32(10), 3), 4U);
  EXPECT_EQ(trips(i32(0), Relation::Le, i32(9), 3), 4U);
  EXPECT_EQ(trips(i32(9), Relation::Ge, i32(0), -1), 10U);
  EXPECT_EQ(trips(u32(9), Relation::Gt, u32(0), -3), 3U);
  EXPECT_EQ(trips(i32(10), Relation::Ne, i32(-10), -5), 4U);
  EXPECT_EQ(trips(i32(5), Relation::Lt, i32(5), 0), 0U);
  EXPECT_EQ(trips(i32(-1), Relation::Lt, u32(10), 1), 0U);
  EXPECT_EQ(trips(i32(INT_MIN), Relation::Lt, i32(INT_MAX), 1), UINT32_MAX);
}

TEST(Setup, RefusesLoopsThatWrap) {
  EXPECT_FALSE(trips(u32(9), Relation::Ge, u32(0), -1));
  EXPECT_FALSE(trips({Type::U8, 0}, Relation::Lt, i32(256), 1));
  EXPECT_FALSE(trips(i32(0), Relation::Ne, i32(7), 2));
  EXPECT_FALSE(trips(i32(0), Relation::Lt, i32(7), 0));
  EXPECT_FALSE(trips(i32(0), Relation::Lt, i32(7), -1));
}

TEST(Setup, EmptyMarkedLoopExcusesAnInnerOne) {
  abi::Plan Plan = planOf(Op::TripCount, Type::U64, {i32(7), i32(0), i32(7)});
  Plan.Nodes.push_back({.Code = Op::TripCount, .A = 1, .B = 0, .C = 1});
  Plan.Grid = {3, 4};
  EXPECT_EQ(evaluateLast(Plan), 0U);
  Plan.Grid = {4, 3};
  EXPECT_FALSE(evaluateLast(Plan));
}

TEST(Setup, TraceInputsLeaveOutWhatOnlyTheKernelUses) {
  Trace T;
  T.constant(3);
  Expr Offset = T.constant(8, Type::U64);
  NodeId Load = T.cell(0x1000);
  T.access(AccessKind::Read, T.grid(10, Type::U64) + Offset, 1);
  T.finish();
  EXPECT_EQ(traceInputs(T.Plan), (std::vector{Offset.Id, T.Plan.Nodes[Load].A, T.Plan.Grid[0]}));
}

} // namespace
} // namespace parloop::runtime::test
