// Evaluates the setup nodes of a plan.
#include "parloop/abi/Integers.h"
#include "parloop/abi/Rows.h"
#include "runtime/check/Check.h"
#include "runtime/support/HostMemory.h"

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

namespace {

/// How to get from the bits of a node to its value, without a branch.
struct Width {
  std::uint64_t Mask, SignBit;

  std::uint64_t extend(std::uint64_t Bits) const { return (Bits ^ SignBit) - SignBit; }
  /// Compares as the value does.
  std::uint64_t rank(std::uint64_t Bits) const { return Bits ^ SignBit; }
};

} // namespace

static constexpr auto Widths = [] {
  std::array<Width, static_cast<unsigned>(Type::F64) + 1> All = {};
  for (unsigned T = 0; T < All.size(); ++T) {
    std::uint64_t Mask = abi::zeroExtend(UINT64_MAX, widthOf(static_cast<Type>(T)));
    All[T] = {Mask, abi::isSigned(static_cast<Type>(T)) ? Mask / 2 + 1 : 0};
  }
  return All;
}();

static const Width &widthFor(Type T) { return Widths[static_cast<unsigned>(T)]; }

/// Every launch comes through here, so the common nodes do without wider numbers. Returns false
/// for the others.
[[gnu::always_inline]] static inline bool evaluateQuickly(const abi::Node &N,
                                                          const abi::Node *Nodes,
                                                          const std::uint64_t *Bits,
                                                          std::uint64_t &Result) {
  auto Gives = [&](std::uint64_t Value, Type Operand) {
    Result = Value;
    return !abi::isFloat(Operand);
  };
  auto Rank = [&](abi::NodeId Id) { return widthFor(Nodes[Id].Ty).rank(Bits[Id]); };
  switch (N.Code) {
  case Op::Const:
    return Gives(N.Imm, Type::U64);
  case Op::Select:
    return Gives(Bits[Bits[N.A] ? N.B : N.C], Type::U64);
  case Op::Not:
    return Gives(!Bits[N.A], N.Ty);
  case Op::Add:
    return Gives(Bits[N.A] + Bits[N.B], N.Ty);
  case Op::Sub:
    return Gives(Bits[N.A] - Bits[N.B], N.Ty);
  case Op::Mul:
    return Gives(Bits[N.A] * Bits[N.B], N.Ty);
  case Op::And:
    return Gives(Bits[N.A] & Bits[N.B], N.Ty);
  case Op::Or:
    return Gives(Bits[N.A] | Bits[N.B], N.Ty);
  case Op::Eq:
    return Gives(Bits[N.A] == Bits[N.B], Nodes[N.A].Ty);
  case Op::Lt:
    return Gives(Rank(N.A) < Rank(N.B), Nodes[N.A].Ty);
  case Op::Le:
    return Gives(Rank(N.A) <= Rank(N.B), Nodes[N.A].Ty);
  case Op::Convert:
    return !abi::isFloat(N.Ty) && Gives(widthFor(Nodes[N.A].Ty).extend(Bits[N.A]), Nodes[N.A].Ty);
  default:
    return false;
  }
}

bool evaluateSetup(const abi::Plan &Plan, std::uint64_t *Slots, CellReader &Reader,
                   std::span<const std::uint64_t> Learned, std::vector<std::uint64_t> &Values) {
  Values.resize(Plan.SetupSize);
  FloatEnvironment Environment;
  bool Refused = false, MarkedLoopIsEmpty = false;
  auto TypeOf = [&](abi::NodeId Id) { return Plan.Nodes[Id].Ty; };
  auto Number = [&](abi::NodeId Id) { return valueOf(Values[Id], TypeOf(Id)); };

  auto Load = [&](const abi::Node &N) {
    const abi::Cell &Own = Plan.Cells[N.Imm];
    if (!Own.Unaliased)
      return Reader.read(Values[N.A], abi::sizeOf(N.Ty), Own.Speculative);
    std::uint64_t Bits = 0;
    copyBytes(reinterpret_cast<char *>(&Bits), pointerTo(Values[N.A]), abi::sizeOf(N.Ty));
    return Bits;
  };

  auto Evaluate = [&](abi::NodeId Id, const abi::Node &N) -> std::uint64_t {
    switch (N.Code) {
    case Op::Slot:
      return N.Imm < abi::FirstRowSlot ? Slots[N.Imm] : Values[Id];
    case Op::SlotAddress:
      return reinterpret_cast<std::uintptr_t>(Slots + N.Imm);
    case Op::Learned:
      return Learned[N.Imm];
    case Op::Load:
      if (unsigned Character = Plan.Cells[N.Imm].CharacterSize; Character != 0)
        return Reader.length(Values[N.A], Character);
      return Load(N);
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

  const abi::Node *Nodes = Plan.Nodes.data();
  std::uint64_t *Bits = Values.data();
  for (abi::NodeId Id = 0, End = Plan.SetupSize; Id < End; ++Id) {
    const abi::Node &N = Nodes[Id];
    std::uint64_t Result = 0;
    if (!evaluateQuickly(N, Nodes, Bits, Result))
      Result = Evaluate(Id, N);
    Bits[Id] = Result & widthFor(N.Ty).Mask;
  }
  return !Refused || MarkedLoopIsEmpty;
}

} // namespace parloop::runtime
