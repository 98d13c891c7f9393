// Evaluates the setup nodes of a plan.
#include "parloop/abi/Integers.h"
#include "parloop/abi/Rows.h"
#include "runtime/check/Check.h"

#include <bit>
#include <cfenv>

namespace parloop::runtime {

using abi::Op, abi::signExtend, abi::Type;

namespace {

/// Masks floating-point traps from the first call of hold(), and later restores the flags.
class FloatEnvironment {
public:
  FloatEnvironment() = default;
  FloatEnvironment(const FloatEnvironment &) = delete;
  ~FloatEnvironment() {
    if (Held)
      std::fesetenv(&Saved);
  }

  void hold() {
    if (!Held)
      std::feholdexcept(&Saved);
    Held = true;
  }

private:
  std::fenv_t Saved;
  bool Held = false;
};

} // namespace

static std::uint64_t bitsOf(float X) { return std::bit_cast<std::uint32_t>(X); }
static std::uint64_t bitsOf(double X) { return std::bit_cast<std::uint64_t>(X); }

/// Converts in one step, since going through a wider type could round twice.
static std::uint64_t toFloat(auto X, Type To) {
  return To == Type::F32 ? bitsOf(static_cast<float>(X)) : bitsOf(static_cast<double>(X));
}

template <typename Float>
static std::uint64_t floatOperation(const abi::Node &N, Float A, Float B) {
  switch (N.Code) {
  case Op::Add:
    return bitsOf(A + B);
  case Op::Sub:
    return bitsOf(A - B);
  case Op::Mul:
    return bitsOf(A * B);
  case Op::Div:
    return bitsOf(A / B);
  case Op::Lt:
    return A < B;
  case Op::Le:
    return A <= B;
  case Op::Eq:
    return A == B;
  case Op::Convert:
    if (abi::isFloat(N.Ty))
      return toFloat(A, N.Ty);
    if (A >= 0 && A < Float(0x1p64))
      return static_cast<std::uint64_t>(A);
    return A < 0 && A >= Float(-0x1p63) ? static_cast<std::int64_t>(A) : 0;
  default:
    return 0;
  }
}

/// Kept out of line so that no floating-point instruction can move ahead of the call to hold().
[[gnu::noinline]] static std::uint64_t floatOperation(const abi::Node &N, Type From,
                                                      const std::uint64_t *Values) {
  std::uint64_t A = Values[N.A], B = N.Code == Op::Convert ? 0 : Values[N.B];
  if (From == Type::F64)
    return floatOperation(N, std::bit_cast<double>(A), std::bit_cast<double>(B));
  if (From == Type::F32)
    return floatOperation(N, std::bit_cast<float>(static_cast<std::uint32_t>(A)),
                          std::bit_cast<float>(static_cast<std::uint32_t>(B)));
  return abi::isSigned(From) ? toFloat(signExtend(A, widthOf(From)), N.Ty) : toFloat(A, N.Ty);
}

std::uint64_t CellReader::length(std::uint64_t Address, unsigned CharacterSize) {
  std::uint64_t Length = 0;
  while (read(Address + Length * CharacterSize, CharacterSize, /*Speculative=*/false) != 0)
    ++Length;
  return Length;
}

ByteRange bytesOfCell(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                      abi::NodeId Load) {
  const abi::Node &N = Plan.Nodes[Load];
  std::uint64_t Character = Plan.Cells[N.Imm].CharacterSize;
  return {Values[N.A],
          Values[N.A] + (Character != 0 ? (Values[Load] + 1) * Character : abi::sizeOf(N.Ty))};
}

bool evaluateSetup(const abi::Plan &Plan, std::uint64_t *Slots, CellReader &Reader,
                   std::span<const std::uint64_t> Learned, std::vector<std::uint64_t> &Values) {
  Values.resize(Plan.SetupSize);
  FloatEnvironment Environment;
  bool Refused = false, MarkedLoopIsEmpty = false;
  auto TypeOf = [&](abi::NodeId Id) { return Plan.Nodes[Id].Ty; };
  auto Number = [&](abi::NodeId Id) { return valueOf(Values[Id], TypeOf(Id)); };

  auto Evaluate = [&](abi::NodeId Id, const abi::Node &N) -> std::uint64_t {
    switch (N.Code) {
    case Op::Const:
      return N.Imm;
    case Op::Slot:
      return N.Imm < abi::FirstRowSlot ? Slots[N.Imm] : Values[Id];
    case Op::SlotAddress:
      return reinterpret_cast<std::uintptr_t>(Slots + N.Imm);
    case Op::Learned:
      return Learned[N.Imm];
    case Op::Load:
      if (unsigned Character = Plan.Cells[N.Imm].CharacterSize; Character != 0)
        return Reader.length(Values[N.A], Character);
      return Reader.read(Values[N.A], abi::sizeOf(N.Ty), Plan.Cells[N.Imm].Speculative);
    case Op::Not:
      return !Values[N.A];
    case Op::Select:
      return Values[Values[N.A] ? N.B : N.C];
    case Op::TripCount: {
      auto Count =
          tripCount(Number(N.A), TypeOf(N.A), static_cast<abi::Relation>(N.Imm), Number(N.B),
                    TypeOf(N.B), signExtend(Values[N.C], widthOf(TypeOf(N.A))));
      if (!Count && Id >= Plan.CommonSetupSize)
        return UINT64_MAX;
      Refused |= !Count;
      // Its own count may have been worked out from an earlier one.
      MarkedLoopIsEmpty |= Count == 0U && !Refused && !Plan.Grid.empty() && Id == Plan.Grid[0];
      return Count.value_or(0);
    }
    default:
      break;
    }
    if (abi::isFloat(N.Ty) || abi::isFloat(TypeOf(N.A))) {
      Environment.hold();
      return floatOperation(N, TypeOf(N.A), Values.data());
    }
    return static_cast<std::uint64_t>(
        N.Code == Op::Convert ? Number(N.A) : integerOperation(N.Code, Number(N.A), Number(N.B)));
  };

  for (abi::NodeId Id = 0; Id < Plan.SetupSize; ++Id)
    Values[Id] = abi::zeroExtend(Evaluate(Id, Plan.Nodes[Id]), widthOf(TypeOf(Id)));
  return !Refused || MarkedLoopIsEmpty;
}

} // namespace parloop::runtime
