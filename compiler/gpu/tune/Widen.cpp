#include "compiler/gpu/tune/Widen.h"

#include "compiler/gpu/tune/Alignment.h"
#include "compiler/gpu/tune/Clusters.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned WordBytes = 4;

namespace {

class Widener {
public:
  Widener(Builder &B, const Stmts &Body) : B(B), Body(Body), Replaced(Body.size()) {
    for (auto [New, Old] : zip(Replaced, Body))
      New = {Old};
  }

  /// Returns whether it has made anything wider.
  bool widen(const Cluster &C) {
    bool Changed = false;
    int64_t Begin = C.Members.begin()->first, End = endOf(*C.Members.rbegin());
    for (auto First = C.Members.begin(); First != C.Members.end();) {
      auto Next = std::next(First);
      for (int64_t Size = WideBytes; Size >= WordBytes; Size /= 2) {
        int64_t From = First->first & -Size;
        auto Last = C.Members.lower_bound(From + Size);
        SmallVector<Member> Piece(First, Last);
        int64_t Covered = 0;
        for (const Member &M : Piece)
          Covered += endOf(M) - M.first;
        if (Piece.size() > 1 && From >= Begin && From + Size <= End &&
            endOf(Piece.back()) <= From + Size && (!C.Stores || Covered == Size)) {
          join(C, Piece, From, Size);
          Changed = true;
          Next = Last;
          break;
        }
      }
      First = Next;
    }
    return Changed;
  }

  Stmts finish() {
    Stmts Out;
    for (Stmts &Part : Replaced)
      append(Out, std::move(Part));
    return Out;
  }

private:
  using Member = std::pair<int64_t, size_t>;

  Type typeOf(const Member &M) const { return placeMovedBy(Body[M.second])->Ty; }
  int64_t endOf(const Member &M) const { return M.first + sizeOf(typeOf(M)); }

  const Expr *unpack(Type Ty, ArrayRef<const Expr *> Words, unsigned At) {
    const Expr *Bits = B.binary(Op::Shr, Words[At / WordBytes], 8ULL * (At % WordBytes));
    if (sizeOf(Ty) > WordBytes)
      Bits = B.binary(Op::Or, B.convert(Bits, Type::U64),
                      B.binary(Op::Shl, B.convert(Words[At / WordBytes + 1], Type::U64), 32));
    return B.bitcast(B.convert(Bits, integerType(sizeOf(Ty), false)), Ty);
  }

  void pack(const Expr *Value, MutableArrayRef<const Expr *> Words, unsigned At) {
    const Expr *Bits = B.bitcast(Value, integerType(sizeOf(Value->Ty), false));
    const Expr *&Word = Words[At / WordBytes];
    Word = B.binary(Op::Or, Word,
                    B.binary(Op::Shl, B.convert(Bits, Type::U32), 8ULL * (At % WordBytes)));
    if (sizeOf(Value->Ty) > WordBytes)
      Words[At / WordBytes + 1] = B.convert(B.binary(Op::Shr, Bits, 32), Type::U32);
  }

  /// A load takes the place of the first that it stands for, and a store that of the last.
  void join(const Cluster &C, ArrayRef<Member> Piece, int64_t From, unsigned Size) {
    Type Ty = typeOf(Piece[0]);
    bool IsPacked =
        sizeOf(Ty) < WordBytes || any_of(Piece, [&](auto &M) { return typeOf(M) != Ty; });
    Ty = IsPacked ? Type::U32 : Ty;
    const Expr *Model = placeMovedBy(Body[Piece[0].second]);
    const Expr *Whole = B.load(Ty, B.binary(Op::Add, C.Base, From), Model->Access, Model->Mem);
    Memory *Part = B.memory(Model->Mem->Name + "_part", Memory::Kind::Private, Size);
    SmallVector<const Expr *> Elements, Values(Size / sizeOf(Ty), B.constant(Ty, 0));
    for (size_t Lane = 0; Lane < Values.size(); ++Lane)
      Elements.push_back(B.element(Ty, Part, B.constant(Type::I32, Lane)));
    for (const Member &M : Piece) {
      const Stmt &Old = Body[M.second];
      unsigned At = M.first - From;
      Replaced[M.second].clear();
      if (!C.Stores)
        Replaced[M.second] = {Stmt::assign(Old.Target, IsPacked ? unpack(typeOf(M), Elements, At)
                                                                : Elements[At / sizeOf(Ty)])};
      else if (IsPacked)
        pack(Old.Value, Values, At);
      else
        Values[At / sizeOf(Ty)] = Old.Value;
    }
    auto [Earliest, Latest] = std::ranges::minmax(Piece, {}, &Member::second);
    Stmts &Out = Replaced[(C.Stores ? Latest : Earliest).second];
    if (C.Stores) {
      for (auto [Element, Value] : zip(Elements, Values))
        Out.push_back(Stmt::store(Element, Value));
      return appendWideCopy(B, Out, Whole, Elements[0], Elements.size());
    }
    Stmts Rest = std::exchange(Out, {});
    appendWideCopy(B, Out, Elements[0], Whole, Elements.size());
    append(Out, std::move(Rest));
  }

  Builder &B;
  const Stmts &Body;
  std::vector<Stmts> Replaced;
};

} // namespace

const Expr *widenAccesses(Builder &B, const WindowChecks &Checks, Stmts &Body, Var *Position,
                          unsigned Multiple) {
  const Expr *Applies = B.boolean(true);
  Widener Wider(B, Body);
  for (const auto &[Mem, Clusters] : findClusters(Checks, Body))
    for (const Cluster &C : Clusters) {
      const Expr *Base =
          B.substitute(C.Base, Position, B.binary(Op::Mul, B.read(Position), Multiple));
      const Expr *Aligned = whenDivisible(B, Base, WideBytes);
      if (mentions(Base, Position) && !Aligned->isConst(0) && Wider.widen(C))
        Applies =
            B.logicalAnd(Applies, B.logicalAnd(Aligned, whenDivisible(B, Mem->Address, WideBytes)));
    }
  Body = Wider.finish();
  return Applies;
}

} // namespace parloop::gpu
