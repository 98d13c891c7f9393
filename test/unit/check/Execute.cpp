#include "test/unit/check/Execute.h"

namespace parloop::runtime::test {

namespace {

using Int = __int128;

constexpr unsigned MaxTrips = 300, MaxSteps = 40000, MaxEvents = 1500;

struct Machine {
  Int number(NodeId Id) const { return wrap(Values[Id], Plan.Nodes[Id].Ty); }
  static Int wrap(Int X, Type T);
  std::uint64_t anything() { return Random() % 4 ? Random() % 16 - 4 : Random(); }
  Int compute(const abi::Node &N);
  std::uint64_t trips(const abi::Node &N);
  NodeId skipScope(NodeId Id) const;
  void runScope(NodeId Id);
  bool tooLong() const { return Steps > MaxSteps || Events.size() > MaxEvents; }

  const abi::Plan &Plan;
  std::vector<std::uint64_t> Values;
  std::mt19937_64 &Random;
  std::vector<Event> Events = {};
  Event Here = {};
  unsigned Steps = 0;
};

} // namespace

Int Machine::wrap(Int X, Type T) {
  Int Modulus = Int(1) << (8 * abi::sizeOf(T));
  X &= Modulus - 1;
  return abi::isSigned(T) && X >= Modulus / 2 ? X - Modulus : X;
}

Int Machine::compute(const abi::Node &N) {
  Int A = number(N.A), B = number(N.B);
  bool CanShift = B >= 0 && B < 8 * abi::sizeOf(N.Ty);
  // clang-format off
  switch (N.Code) {
  case Op::Const: return N.Imm;
  case Op::Add: return A + B;
  case Op::Sub: return A - B;
  case Op::Mul: return Values[N.A] * Values[N.B];
  case Op::Div: return B ? A / B : anything();
  case Op::Rem: return B ? A % B : anything();
  case Op::Shl: return CanShift ? Values[N.A] << B : anything();
  case Op::Shr: return CanShift ? A >> B : anything();
  case Op::And: return A & B;
  case Op::Or: return A | B;
  case Op::Xor: return A ^ B;
  case Op::Lt: return A < B;
  case Op::Le: return A <= B;
  case Op::Eq: return A == B;
  case Op::Not: return !A;
  case Op::Convert: return A;
  case Op::Select: return A ? B : number(N.C);
  default: return N.Ty == Type::Bool ? Random() % 2 : anything();
  }
  // clang-format on
}

/// A loop that wraps or stands still is open: once entered, it runs any number of times.
std::uint64_t Machine::trips(const abi::Node &N) {
  Type CounterType = Plan.Nodes[N.A].Ty, BoundType = Plan.Nodes[N.B].Ty;
  Int Bound = number(N.B), Modulus = Int(1) << (8 * abi::sizeOf(CounterType));
  Int Step = number(N.C) >= Modulus / 2 ? number(N.C) - Modulus : number(N.C);
  std::uint64_t Count = 0;
  for (Int X = number(N.A); Count <= MaxTrips; X += Step, ++Count) {
    Int Seen = wrap(X, BoundType);
    bool Holds[] = {(Seen < Bound), (Seen <= Bound), (Seen > Bound), (Seen >= Bound),
                    Seen != Bound};
    bool Wrapped = Seen != X || wrap(X, CounterType) != X;
    if (!Holds[N.Imm] && (Count == 0 || !Wrapped))
      return Count;
    if (Wrapped || Step == 0)
      return Count + Random() % 4;
  }
  return Count;
}

/// From a node that opens a scope to its End.
NodeId Machine::skipScope(NodeId Id) const {
  for (unsigned Depth = 1; Depth;) {
    Op Code = Plan.Nodes[++Id].Code;
    Depth += Code == Op::Loop || Code == Op::GridLoop || Code == Op::OpenLoop || Code == Op::Assume;
    Depth -= Code == Op::End;
  }
  return Id;
}

void Machine::runScope(NodeId Id) {
  for (; Id < Plan.Nodes.size() && Plan.Nodes[Id].Code != Op::End && !tooLong(); ++Id, ++Steps) {
    const abi::Node &N = Plan.Nodes[Id];
    std::uint64_t Count = 0;
    if (N.Code == Op::Access) {
      Events.push_back({std::uint32_t(N.Imm), Values[N.A], Here.GridDepth, Here.Counters});
      continue;
    }
    if (N.Code == Op::Assume) {
      Count = Values[N.A] == N.Imm;
    } else if (N.Code == Op::GridLoop) {
      Count = Values[N.A];
    } else if (N.Code == Op::OpenLoop) {
      Count = Random() % 4;
    } else if (N.Code == Op::Loop) {
      Count = trips(N);
    } else {
      Values[Id] = static_cast<std::uint64_t>(wrap(compute(N), N.Ty));
      continue;
    }

    if (Count > MaxTrips)
      Steps = MaxSteps + 1;
    Event Outside = Here;
    for (Values[Id] = 0; Values[Id] < Count && !tooLong(); ++Values[Id], ++Steps) {
      if (N.Code == Op::GridLoop) {
        Here.GridDepth = N.Imm + 1;
        Here.Counters[N.Imm] = Values[Id];
      }
      runScope(Id + 1);
    }
    Here = Outside;
    Id = skipScope(Id);
  }
}

std::optional<std::vector<Event>> execute(const abi::Plan &Plan, std::vector<std::uint64_t> Values,
                                          std::mt19937_64 &Random) {
  Values.resize(Plan.Nodes.size());
  Machine M = {Plan, std::move(Values), Random};
  M.runScope(Plan.SetupSize);
  return M.tooLong() ? std::nullopt : std::optional(std::move(M.Events));
}

} // namespace parloop::runtime::test
