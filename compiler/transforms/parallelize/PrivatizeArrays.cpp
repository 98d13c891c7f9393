#include "compiler/transforms/parallelize/Fills.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

namespace {

/// Redirects one array to a private copy. A subclass sees to it that nothing is read before it has
/// been written, and that the original gets its last values.
class Privatizer {
public:
  Privatizer(const Privatizer &) = delete;
  Privatizer &operator=(const Privatizer &) = delete;
  virtual ~Privatizer() = default;

protected:
  Privatizer(LoopIR &IR, const Expr *First, uint64_t Size)
      : IR(IR), B(IR.B), Shared(First->Mem),
        Copy(B.memory(Shared->Name, Memory::Kind::Private, Size)),
        Fault(IR.exit("'" + Shared->Name + "' is too large for a scratch array, or is not filled " +
                          "afresh by every iteration",
                      First->Access.Where)) {}

  /// Appends what comes before an access to \p Place at \p Offset. \p Stored is null for a load.
  virtual void check(const Expr *Place, const Expr *Offset, const Expr *Stored, Stmts &Out) = 0;
  /// Appends what follows a store to \p Place, whose value is now in \p Own.
  virtual void follow(const Expr * /*Place*/, const Expr * /*Own*/, Stmts & /*Out*/) {}

  void redirectAll() {
    transform(IR.loop().Body, [&](Stmt S, Stmts &Out) { redirect(std::move(S), Out); });
  }

  void exitIf(const Expr *Condition, Stmts &Out) const {
    Out.push_back(Stmt::branch(Condition, {Fault}));
  }

  void checkSize(const Expr *Place, const Expr *Offset, Stmts &Out) const {
    exitIf(B.binary(Op::Gt, B.convert(Offset, Type::U64), Copy->Size - sizeOf(Place->Ty)), Out);
  }

  Stmt setOriginal(const Expr *Place, const Expr *Offset, const Expr *Value) const {
    return {.Is = Stmt::Kind::Update,
            .Combine = Combiner::Set,
            .Place = B.load(Place->Ty, Offset, Place->Access, Shared),
            .Value = Value};
  }

  LoopIR &IR;
  Builder &B;
  Memory *const Shared, *const Copy;

private:
  bool touches(const Expr *E) const {
    return E && contains(E, [this](const Expr *Part) { return Part->Mem == Shared; });
  }

  const Expr *inCopy(const Expr *Place, const Expr *Stored, Stmts &Out) {
    const Expr *Offset = hold(B, redirect(Place->operand(0), Out), "offset", Out);
    check(Place, Offset, Stored, Out);
    return B.load(Place->Ty, Offset, Place->Access, Copy);
  }

  const Expr *redirect(const Expr *E, Stmts &Out) {
    if (!touches(E))
      return E;
    return E->Mem == Shared ? inCopy(E, nullptr, Out) : expandOperands(B, E, Redirect, Out);
  }

  void redirect(Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Loop) && touches(S.Value))
      expandTest(B, S, Redirect);
    S.Value = redirect(S.Value, Out);
    if (!S.Place || S.Place->Mem != Shared) {
      S.Place = redirect(S.Place, Out);
      return Out.push_back(std::move(S));
    }
    // The tests go before the sum in `t[k] += x`, so that it stays one statement.
    const Expr *Place = inCopy(S.Place, S.Value, Out);
    Out.push_back(Stmt::store(Place, S.Value));
    follow(S.Place, Place, Out);
  }

  const Stmt Fault;
  std::function<const Expr *(const Expr *, Stmts &)> Redirect = [this](const Expr *E, Stmts &Out) {
    return redirect(E, Out);
  };
};

/// Keeps a flag for each granule that has been written.
///
/// The last iteration also writes the original. That leaves the right values if every iteration
/// writes the same elements, so a store at a varying place may only overwrite.
class FlagPrivatizer final : Privatizer {
public:
  FlagPrivatizer(LoopIR &IR, ArrayRef<AccessShape> Accesses, uint64_t Size, bool KeepsValues)
      : Privatizer(IR, Accesses.front().Place, Size), KeepsValues(KeepsValues) {
    for (const AccessShape &A : Accesses) {
      Granule = std::min(Granule, sizeOf(A.Place->Ty));
      if (!A.Uniform)
        Varying.insert(A.Place);
    }
    Written = B.memory(Shared->Name + "_written", Memory::Kind::Private, Size / Granule);
    Copy->Loop = Written->Loop = IR.Label;
  }

  void run() {
    redirectAll();
    Stmts Start, &Body = IR.loop().Body;
    Var *Position = B.variable("k", Type::U32);
    appendCountedLoop(
        B, Start, Position, B.constant(Type::U32, 0), B.constant(Type::U32, Written->Size),
        B.constant(Type::U32, 1),
        {Stmt::store(B.element(Type::Bool, Written, B.read(Position)), B.boolean(false))});
    Body.insert(Body.begin(), Start.begin(), Start.end());
  }

private:
  void check(const Expr *Place, const Expr *Offset, const Expr *Stored, Stmts &Out) override {
    checkSize(Place, Offset, Out);
    for (unsigned Part = 0; Part < sizeOf(Place->Ty) / Granule; ++Part) {
      const Expr *Flag = B.element(Type::Bool, Written,
                                   B.binary(Op::Add, B.binary(Op::Div, Offset, Granule), Part));
      if (Stored && (!KeepsValues || !Varying.contains(Place)))
        Out.push_back(Stmt::store(Flag, B.boolean(true)));
      else
        exitIf(B.logicalNot(Flag), Out);
    }
  }

  // Reading the value back spares a second copy of the code that computes it.
  void follow(const Expr *Place, const Expr *Own, Stmts &Out) override {
    const Expr *Last = B.binary(Op::Sub, IR.loop().Value, 1);
    if (KeepsValues)
      Out.push_back(Stmt::branch(B.binary(Op::Eq, B.read(IR.loop().Target), Last),
                                 {setOriginal(Place, Own->operand(0), Own)}));
  }

  Memory *Written;
  bool KeepsValues;
  unsigned Granule = 8;
  DenseSet<const Expr *> Varying;
};

/// Keeps the number of bytes that the fill has reached. Its exits follow from the counters, so a
/// launch can rule them out, and the array belongs to the loop around the fill.
class FillPrivatizer final : Privatizer {
public:
  FillPrivatizer(LoopIR &IR, const Fill &How, uint64_t Size)
      : Privatizer(IR, How.Place, Size), How(How) {
    Copy->Loop = How.Scope;
  }

  void run() {
    redirectAll();
    const Expr *Zero = B.constant(Type::U64, 0), *IsLast = B.boolean(true);
    DenseMap<unsigned, Var *> Passes;
    for (auto [Label, Count] : How.Outer) {
      Passes[Label] = Label == IR.Label ? IR.loop().Target : B.variable("pass", Type::U64);
      IsLast = B.logicalAnd(IsLast,
                            B.binary(Op::Eq, B.read(Passes[Label]), B.binary(Op::Sub, Count, 1)));
    }
    transform(IR.Body, [&](Stmt S, Stmts &Out) {
      if (S.isLoop() && S.Label == How.Scope) {
        S.Body.insert(S.Body.begin(), Stmt::assign(Filled, Zero));
        if (How.LastCount)
          append(S.Body, copyOut(IsLast));
      }
      if (Var *Pass = S.is(Stmt::Kind::Loop) ? Passes.lookup(S.Label) : nullptr) {
        Out.push_back(Stmt::assign(Pass, Zero));
        S.Other.push_back(Stmt::assign(Pass, B.binary(Op::Add, B.read(Pass), 1)));
      }
      Out.push_back(std::move(S));
    });
  }

private:
  void check(const Expr *Place, const Expr *Offset, const Expr *Stored, Stmts &Out) override {
    const Expr *Distance = How.Stride > 0
                               ? B.wrapping(Op::Sub, B.convert(Offset, Type::U64), How.Start)
                               : B.wrapping(Op::Sub, B.convert(How.Start, Type::U64), Offset);
    if (Stored && Place == How.Place) {
      checkSize(Place, Offset, Out);
      exitIf(B.binary(Op::Ne, Distance, B.read(Filled)), Out);
      return Out.push_back(Stmt::assign(Filled, B.binary(Op::Add, B.read(Filled), Step)));
    }
    exitIf(B.binary(Op::Ge, Distance, B.read(Filled)), Out);
    if (Step != sizeOf(Place->Ty))
      exitIf(B.convert(B.binary(Op::Rem, Distance, Step), Type::Bool), Out);
  }

  /// The last fill leaves what the original would, if no other has gone further.
  Stmts copyOut(const Expr *IsLast) const {
    const Expr *Longest = B.binary(Op::Mul, How.LastCount, Step);
    Var *Element = B.variable("element", Type::U64);
    const Expr *Offset =
        B.wrapping(Op::Add, How.Start, B.binary(Op::Mul, B.read(Element), How.Stride));
    Stmts All, Last;
    exitIf(B.binary(Op::Gt, B.read(Filled), Longest), All);
    exitIf(B.binary(Op::Lt, B.read(Filled), Longest), Last);
    appendCountedLoop(B, Last, Element, B.constant(Type::U64, 0), How.LastCount,
                      B.constant(Type::U64, 1),
                      {setOriginal(How.Place, Offset, B.load(How.Place->Ty, Offset, {}, Copy))});
    All.push_back(Stmt::branch(IsLast, std::move(Last)));
    return All;
  }

  const Fill &How;
  const uint64_t Step = std::abs(How.Stride);
  Var *Filled = B.variable("filled", Type::U64);
};

} // namespace

/// Whether anything but the loop's own accesses could see the array.
static bool isVisibleAfter(LoopIR &IR, const Memory *Mem) {
  const Capture *Whole = Mem->Capture < 0 ? nullptr : &IR.Captures[Mem->Capture];
  if (!Whole || !Whole->OnlyInLoop)
    return true;
  // A pointer into it may outlive the loop.
  const Var *Address = Whole->Address->Variable;
  return findStmt(IR.Body, [&](const Stmt &S) { return mentions(S, Address); }) ||
         any_of(IR.Cells, [&](const Cell &C) {
           return !C.DeadAfter && C.Final && mentions(C.Final, Address);
         });
}

static bool mayBeScratch(const Memory *Mem, ArrayRef<AccessShape> Accesses) {
  auto Fits = [Mem](const AccessShape &A) {
    return !Mem->Size || sizeOf(A.Place->Ty) <= Mem->Size;
  };
  return Mem->Space == Memory::Kind::Host && Mem->Size <= MaxPrivateBytes / 2 &&
         Accesses.front().writes() && all_of(Accesses, Fits) &&
         any_of(Accesses, [](const AccessShape &A) { return !A.writes(); }) &&
         all_of(Accesses, [](const AccessShape &A) { return A.Stride.isZero(); });
}

static uint64_t privateBytesOf(const LoopIR &IR) {
  DenseSet<const Memory *> Objects;
  uint64_t Total = 0;
  walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) {
    if (Place->Mem->Space == Memory::Kind::Private && Objects.insert(Place->Mem).second)
      Total += Place->Mem->Size;
  });
  return Total;
}

/// The bytes for a filled array of unknown size: its share of what the others leave.
static uint64_t roomForFill(const LoopIR &IR, const AccessesByMemory &All) {
  uint64_t Used = privateBytesOf(IR), Sharers = 0;
  for (const auto &[Mem, Accesses] : All)
    if (mayBeScratch(Mem, Accesses)) {
      Used += 2 * Mem->Size;
      Sharers += Mem->Size == 0;
    }
  uint64_t Left = MaxPrivateBytes - std::min<uint64_t>(Used, MaxPrivateBytes);
  return std::max<uint64_t>(UnknownArrayBytes,
                            bit_floor(Left / 2 / std::max<uint64_t>(Sharers, 1)));
}

void privatizeArrays(LoopIR &IR) {
  // Each array is described afresh, since redirecting one changes the places of others.
  DenseSet<const Memory *> Seen;
  for (uint64_t Room = 0;;) {
    Trace T = traceLoop(IR);
    AccessesByMemory All = describeAccesses(IR, T);
    auto *Next = find_if(All, [&](const auto &Entry) {
      return mayBeScratch(Entry.first, Entry.second) && Seen.insert(Entry.first).second;
    });
    if (Next == All.end())
      break;
    const auto &[Mem, Accesses] = *Next;
    Room = Room ? Room : roomForFill(IR, All);
    bool KeepsValues = isVisibleAfter(IR, Mem);
    if (std::optional<Fill> How = findFill(IR, T, Accesses, KeepsValues))
      FillPrivatizer(IR, *How, Mem->Size ? Mem->Size : Room).run();
    else if (Accesses.front().Uniform || !KeepsValues)
      FlagPrivatizer(IR, Accesses, Mem->Size ? Mem->Size : UnknownArrayBytes, KeepsValues).run();
    else
      continue;
    IR.Privatized.push_back(Mem->Name);
  }
  if (!IR.Privatized.empty())
    cleanUp(IR);
}

} // namespace parloop
