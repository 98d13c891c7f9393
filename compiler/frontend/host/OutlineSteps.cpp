#include "compiler/frontend/host/Library.h"
#include "compiler/frontend/host/Outliner.h"

#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace parloop::host {

/// What a sum spills is scaled down by this power of two, so no loop is long enough to overflow
/// that.
static constexpr int SpillExponent = 64;

static bool isExtreme(const Variable &V) {
  return V.Is == Variable::Reduction && V.How->Is == Update::Extreme;
}

/// Gives each variable its place in a state. First come those that a state must have before it
/// runs.
void Outliner::layOut() {
  constexpr uint64_t MovableBytes = 128;
  for (const Variable &V : Body->Variables)
    Copies.push_back({&V});
  uint64_t Size = abi::ExceptionBytes;
  auto Reserve = [&](QualType T) {
    Size = llvm::alignTo(Size, Ctx.getTypeAlignInChars(T).getAsAlign()) + sizeOf(T);
    return Size - sizeOf(T);
  };
  for (Copy &Own : Copies)
    if (Own.Of->Is == Variable::Counter || Own.Of->Is == Variable::Elements)
      Own.Offset = Reserve(Own.Of->At.type());
  Description.CounterBytes = Size;
  for (Copy &Own : Copies) {
    const Variable &V = *Own.Of;
    QualType T = V.At.type().getUnqualifiedType();
    if (V.Is != Variable::Counter && !V.Changes.empty()) {
      Own.Changed = local("changed", Ctx.IntTy, integer(0, Ctx.IntTy));
      Own.ChangedOffset = Reserve(Ctx.IntTy);
    }
    if (V.Spills) {
      Own.Spilled = local("spilled", T, identity(V));
      Own.SpilledOffset = Reserve(T);
    }
    bool HasSize = T->isConstantSizeType();
    Own.IsInState = V.Is == Variable::Elements ||
                    (V.Is != Variable::Container && HasSize && sizeOf(T) > MovableBytes);
    if (V.Is != Variable::Counter && V.Is != Variable::Container && V.Is != Variable::Elements &&
        V.Is != Variable::Buffer && HasSize)
      Own.Offset = Reserve(T);
    bool IsReference = Own.IsInState || V.Is == Variable::Container;
    Own.Alias = local(V.At.name(), IsReference ? Ctx.getLValueReferenceType(T) : T,
                      Own.IsInState ? inState(Own.Offset, T) : nullptr);
    Own.Alias->dropAttrs();
    Description.ReordersFloats |= V.rounds();
  }
  Description.StateBytes = llvm::alignTo(Size, abi::StateAlignment);
}

Expr *Outliner::number(const Number &N, Expr *Iteration) {
  Expr *Sum = word(0);
  for (const auto &[Factors, Scale] : N.Terms) {
    Expr *Term = word(Scale);
    for (unsigned Id : Factors) {
      const std::optional<Place> &Source = Body->Seen.Symbols[Id].Source;
      Term = operation(
          Term, BO_Mul,
          !Source ? Iteration
                  : convert(load(objectAt(address(*Source), Source->type())), Ctx.getSizeType()));
    }
    Sum = operation(Sum, BO_Add, Term);
  }
  return Sum;
}

/// Of the program's own \p At, as a word.
Expr *Outliner::address(const Place &At) {
  const ValueDecl *Root = At.root().Declaration;
  const auto *V = dyn_cast_or_null<VarDecl>(Root);
  Expr *Address = nullptr;
  if (V && !V->isLocalVarDeclOrParm() && !hasCopies(V)) {
    Address = wordOf(addressOf(use(const_cast<VarDecl *>(V))));
  } else {
    const Capture &C = capture(Root, At.root().Spelling);
    Expr *Slot = operation(valueOf(Slots), BO_Add, word(8 * C.Slot));
    Address = C.CopiedBytes ? wordOf(Slot) : load(objectAt(Slot, Ctx.getSizeType()));
  }
  for (const auto &[Before, Next] : llvm::zip(At.Steps, llvm::drop_begin(At.Steps))) {
    if (Next.hasIndex() && !hasElementsInside(Before.Ty))
      Address = wordOf(load(objectAt(Address, Ctx.VoidPtrTy)));
    Address =
        operation(Address, BO_Add,
                  Next.hasIndex() ? operation(number(Next.Index), BO_Mul, word(sizeOf(Next.Ty)))
                                  : word(*offsetOf(Next.Declaration, Before.Ty)));
  }
  return Address;
}

Stmt *Outliner::start() {
  Stmts List;
  for (const Copy &Own : Copies)
    if (QualType T = Own.Of->At.type(); Own.Of->Is == Variable::Counter)
      List.push_back(copy(inState(Own.Offset, T), objectAt(address(Own.Of->At), T), sizeOf(T)));
  return block(List);
}

/// The optimiser turns each of these loops into a product wherever the counters are plain.
Stmt *Outliner::advance() {
  VarDecl *Done = local("done", Ctx.getSizeType(), word(0));
  Stmts Steps, After;
  for (const Copy &Own : Copies) {
    if (Own.Of->Is != Variable::Counter)
      continue;
    for (const Expr *Step : Own.Of->Changes)
      Steps.push_back(const_cast<Expr *>(Step));
    QualType T = Own.Of->At.type();
    After.push_back(copy(inState(Own.Offset, T), use(Own.Alias), sizeOf(T)));
  }
  Expr *Next = assign(name(Done), operation(valueOf(Done), BO_Add, word(1)));
  Expr *IsFinal = compare(valueOf(Task), BO_EQ, word(uint64_t(abi::HostStep::Finish)));
  return block({declaration(Done), branch(IsFinal, true, loop(Parts.Condition, Next, block(Steps))),
                branch(IsFinal, false, loop(countDown(), nullptr, block(Steps))), block(After),
                leave(valueOf(Done))});
}

/// The test of a loop over Count iterations, all of which are known to run.
Expr *Outliner::countDown() {
  Expr *More = compare(decrement(name(Count)), BO_NE, word(0));
  return Body->TestChangesCounter ? compare(More, BO_LAnd, sequence(Parts.Condition, word(1)))
                                  : More;
}

std::pair<Expr *, Expr *> Outliner::bounds(const Region &R, Stmts &Out) {
  const Place &At = R.Within;
  Expr *First = address(At), *Size = word(sizeOf(At.type()));
  if (At.Steps.size() == 1)
    return {First, operation(First, BO_Add, Size)};
  if (R.Corners.empty()) {
    Expr *End = operation(address(At.prefix(At.Steps.size() - 1)), BO_Add, word(8));
    return {First, wordOf(load(objectAt(End, Ctx.VoidPtrTy)))};
  }
  VarDecl *Low = local("low", Ctx.LongTy, integer(INT64_MAX, Ctx.LongTy));
  VarDecl *High = local("high", Ctx.LongTy, integer(uint64_t{1} << 63, Ctx.LongTy));
  Out.append({declaration(Low), declaration(High)});
  for (const Number &Corner : R.Corners)
    for (Expr *Iteration : {word(0), operation(valueOf(Count), BO_Sub, word(1))})
      for (auto [Bound, Beats] : {std::pair(Low, BO_LT), std::pair(High, BO_GT)}) {
        Expr *Index = convert(number(Corner, Iteration), Ctx.LongTy);
        Out.push_back(
            branch(compare(Index, Beats, valueOf(Bound)), true, assign(name(Bound), Index)));
      }
  auto AddressOf = [&](VarDecl *Index) {
    return operation(First, BO_Add,
                     operation(Size, BO_Mul, convert(valueOf(Index), Size->getType())));
  };
  return {AddressOf(Low), operation(AddressOf(High), BO_Add, Size)};
}

/// Whether some of \p R is past the ends of its array.
Expr *Outliner::isOutside(const Region &R, Stmts &Out) {
  auto [Begin, End] = bounds(R, Out);
  Place Whole = R.Within.prefix(R.Within.Steps.size() - 1);
  QualType T = Whole.type();
  bool IsArray = hasElementsInside(T) && !T->isIncompleteType() && T->isConstantSizeType();
  if (!IsArray && !(R.Within.last().Is == Step::Element && startsWithPointer(T, /*WithEnd=*/true)))
    return compare(callLibrary("parloop_is_valid", Ctx.IntTy, {address(R.Within), Begin, End}),
                   BO_EQ, integer(0, Ctx.IntTy));
  auto [First, Last] =
      IsArray ? std::pair(address(Whole), operation(address(Whole), BO_Add, word(sizeOf(T))))
              : bounds({R.Within}, Out);
  return compare(compare(Begin, BO_LT, First), BO_LOr, compare(Last, BO_LT, End));
}

Stmt *Outliner::check() {
  Stmts List;
  auto Add = [&](Expr *Fails, const Twine &Clause) {
    Description.Hazards.push_back(Clause.str());
    List.push_back(branch(Fails, true, leave(word(Description.Hazards.size()))));
  };
  for (const Hazard &H : Body->Hazards) {
    auto [Begin, End] = bounds(H.First, List);
    auto [OtherBegin, OtherEnd] = bounds(H.Second, List);
    Add(compare(compare(Begin, BO_LT, OtherEnd), BO_LAnd, compare(OtherBegin, BO_LT, End)),
        H.Clause);
  }
  for (const Region &R : Body->Extents)
    Add(isOutside(R, List), "it would pass the end of '" + R.Within.name() +
                                "', unless an iteration throws or exits before that");
  for (const Place &Stream : Body->Seen.Streams)
    Add(callLibrary("parloop_prints_to_memory", Ctx.IntTy,
                    {wordOf(load(objectAt(address(Stream), Ctx.VoidPtrTy)))}),
        "'" + Stream.name() + "' is no file");
  if (Body->Seen.CallsOpenMP)
    Add(callLibrary("omp_get_thread_num", Ctx.IntTy, {}),
        "'omp_get_thread_num' would give its threads another number than its caller's");
  return block(List);
}

static QualType scalarOf(const Variable &V) {
  QualType Part = complexPartOf(V.Element);
  return (Part.isNull() ? V.Element : Part).getUnqualifiedType();
}

Expr *Outliner::identity(const Variable &V, bool IsImaginary) {
  QualType T = scalarOf(V);
  Update::Kind Is = V.How->Is;
  if (!T->isFloatingType())
    return convert(
        integer(Is == Update::BitAnd ? UINT64_MAX : Is == Update::Product || Is == Update::All,
                Ctx.LongTy),
        T);
  const llvm::fltSemantics &Format = Ctx.getFloatTypeSemantics(T);
  bool IsOne = (Is == Update::Product || Is == Update::All) && !IsImaginary;
  bool IsMaximum = V.How->Beats == BO_GT || V.How->Beats == BO_GE;
  // Only a negative zero leaves every sum as it is.
  llvm::APFloat Value = Is == Update::Extreme ? llvm::APFloat::getInf(Format, IsMaximum)
                        : IsOne               ? llvm::APFloat::getOne(Format)
                                              : llvm::APFloat::getZero(Format, Is == Update::Sum);
  return FloatingLiteral::Create(Ctx, Value, true, T, Where);
}

Expr *Outliner::noteChange(const Copy &Own) {
  Expr *Note = integer(1, Ctx.IntTy);
  if (isExtreme(*Own.Of) && Own.Of->How->OnNaN == Update::NaN::Resets)
    Note = choose(compare(load(use(Own.Alias)), BO_NE, load(use(Own.Alias))), integer(3, Ctx.IntTy),
                  Note);
  Note = assign(name(Own.Changed), operation(valueOf(Own.Changed), BO_Or, Note));
  return Own.Spilled ? sequence(spill(Own), Note) : Note;
}

/// Keeps a chunk's sum below half a unit in the last place of the greatest number. No finite term
/// can then make it overflow, nor can it make a finite total overflow.
Expr *Outliner::spill(const Copy &Own) {
  QualType T = Own.Spilled->getType();
  const llvm::fltSemantics &Format = Ctx.getFloatTypeSemantics(T);
  Expr *Limit = powerOfTwo(llvm::APFloat::semanticsMaxExponent(Format) -
                               static_cast<int>(llvm::APFloat::semanticsPrecision(Format)) - 1,
                           T);
  Expr *Sum = load(use(Own.Alias));
  Expr *IsHuge = compare(compare(Sum, BO_GT, Limit), BO_LOr,
                         compare(Sum, BO_LT, operation(identity(*Own.Of), BO_Sub, Limit)));
  Expr *Add =
      assign(name(Own.Spilled), operation(valueOf(Own.Spilled), BO_Add,
                                          operation(Sum, BO_Mul, powerOfTwo(-SpillExponent, T))));
  Expr *Move = sequence(Add, sequence(assign(use(Own.Alias), identity(*Own.Of)), word(0)));
  return choose(IsHuge, Move, word(0));
}

/// The total is then what the original loop has after the chunk, which is in range.
Stmt *Outliner::mergeSpilled(const Copy &Own) {
  QualType T = Own.Spilled->getType();
  Expr *Total = objectAt(address(Own.Of->At), T), *Part = load(inState(Own.SpilledOffset, T));
  Expr *Scaled =
      operation(operation(load(Total), BO_Mul, powerOfTwo(-SpillExponent, T)), BO_Add, Part);
  return branch(compare(Part, BO_NE, identity(*Own.Of)), true,
                assign(Total, operation(Scaled, BO_Mul, powerOfTwo(SpillExponent, T))));
}

/// The last chunk leaves in the program's own block what the last iteration does.
void Outliner::enterBuffer(const Copy &Own, Stmts &Before, Stmts &After) {
  QualType T = Own.Alias->getType(), Word = Ctx.getSizeType();
  Expr *Home = load(objectAt(address(Own.Of->At), T));
  auto [Begin, End] = bounds(Own.Of->Extent, Before);
  Expr *IsLast = compare(valueOf(Task), BO_EQ, word(uint64_t(abi::HostStep::RunLast)));
  Expr *Made = callLibrary(
      "parloop_copy_bytes", Ctx.VoidPtrTy,
      {cast(Begin, Ctx.VoidPtrTy, CK_IntegralToPointer), operation(End, BO_Sub, Begin)});
  VarDecl *Block = local("block", Word, choose(IsLast, Begin, wordOf(Made)));
  Own.Alias->setInit(cast(operation(operation(wordOf(Home), BO_Sub, Begin), BO_Add, valueOf(Block)),
                          T, CK_IntegralToPointer));
  Before.append({declaration(Block), declaration(Own.Alias)});
  After.push_back(branch(IsLast, false,
                         callLibrary("parloop_free_bytes", Ctx.VoidTy,
                                     {cast(valueOf(Block), Ctx.VoidPtrTy, CK_IntegralToPointer)})));
}

/// Adds what gives a chunk its own variable, and what then puts that in its state.
void Outliner::enter(const Copy &Own, Stmts &Before, Stmts &After) {
  const Variable &V = *Own.Of;
  if (V.Is == Variable::Buffer)
    return enterBuffer(Own, Before, After);
  QualType T = V.At.type().getUnqualifiedType();
  Expr *Alias = use(Own.Alias), *Home = V.IsDead ? nullptr : objectAt(address(V.At), T);
  if (V.Is == Variable::Container) {
    VarDecl *Empty = local("empty", T);
    Empty->setInit(CXXConstructExpr::Create(Ctx, T, Where, emptyConstructorOf(T), false, {}, false,
                                            false, false, false, CXXConstructionKind::Complete,
                                            {}));
    Expr *IsLast = compare(valueOf(Task), BO_EQ, word(uint64_t(abi::HostStep::RunLast)));
    Own.Alias->setInit(choose(IsLast, Home, use(Empty)));
    Before.push_back(declaration(Empty));
  }
  if (V.Is != Variable::Counter)
    Before.push_back(declaration(Own.Alias));
  if (Own.Changed) {
    Before.push_back(declaration(Own.Changed));
    After.push_back(assign(inState(Own.ChangedOffset, Ctx.IntTy), valueOf(Own.Changed)));
  }
  if (Own.Spilled) {
    Before.push_back(declaration(Own.Spilled));
    After.push_back(assign(inState(Own.SpilledOffset, T), valueOf(Own.Spilled)));
  }
  if (V.IsDead || V.Is == Variable::Container)
    return;
  if (!Own.IsInState)
    After.push_back(copy(inState(Own.Offset, T), Alias, sizeOf(T)));
  if (V.Is == Variable::Counter)
    return;

  if (V.Is != Variable::Reduction || (isExtreme(V) && V.How->OnNaN != Update::NaN::Resets)) {
    Before.push_back(copy(Alias, Home, sizeOf(T)));
  } else {
    QualType Scalar = scalarOf(V);
    Before.push_back(forEach(T, V.Element, [&](Expr *Offset) {
      Expr *First = operation(wordOf(addressOf(Alias)), BO_Add, Offset);
      Expr *Real = assign(objectAt(First, Scalar), identity(V));
      if (sizeOf(Scalar) == sizeOf(V.Element))
        return Real;
      return sequence(Real, assign(objectAt(operation(First, BO_Add, word(sizeOf(Scalar))), Scalar),
                                   identity(V, /*IsImaginary=*/true)));
    }));
  }
  if (V.Is != Variable::Elements)
    return;
  // The copy is a header that leads to other elements. Nothing resizes or destroys it.
  auto [Begin, End, Bytes] = elementsOf(Own);
  Expr *Size = load(objectAt(operation(address(V.At), BO_Add, word(8)), Ctx.VoidPtrTy));
  Size = operation(wordOf(Size), BO_Sub, wordOf(load(objectAt(address(V.At), Ctx.VoidPtrTy))));
  Before.push_back(
      assign(Begin, callLibrary("parloop_copy_bytes", Ctx.VoidPtrTy, {load(Begin), Bytes})));
  Before.push_back(assign(End, cast(operation(wordOf(load(Begin)), BO_Add, Size), Ctx.VoidPtrTy,
                                    CK_IntegralToPointer)));
}

std::tuple<Expr *, Expr *, Expr *> Outliner::elementsOf(const Copy &Own) {
  QualType Pointer = Ctx.VoidPtrTy;
  Expr *Begin = inState(Own.Offset, Pointer), *End = inState(Own.Offset + 8, Pointer);
  return {Begin, End, operation(wordOf(load(End)), BO_Sub, wordOf(load(Begin)))};
}

Stmt *Outliner::run(Stmt *Iteration) {
  Stmts Before, After;
  for (const Copy &Own : Copies)
    enter(Own, Before, After);
  Before.push_back(keepingExceptions(Iteration));
  Before.append(After);
  return block(Before);
}

/// The two are addresses, as words.
Stmt *Outliner::fold(const Variable &V, Expr *Total, Expr *Part) {
  QualType Scalar = scalarOf(V);
  bool IsComplex = sizeOf(Scalar) != sizeOf(V.Element);
  QualType T = IsComplex ? Ctx.getComplexType(Scalar) : Scalar;
  Expr *Target = objectAt(Total, T), *Left = load(Target), *Right = load(objectAt(Part, T));
  constexpr BinaryOperatorKind Codes[] = {BO_Add, BO_Mul, BO_And, BO_Or, BO_Xor, BO_LAnd, BO_LOr};
  BinaryOperatorKind Code = Codes[V.How->Is];
  Expr *Result = nullptr;
  if (BinaryOperator::isLogicalOp(Code)) {
    Result = convert(compare(Left, Code, Right), T);
  } else if (T->isIntegerType()) {
    // Parts may overflow where the whole does not.
    QualType Wide = Ctx.getTypeSize(T) > 64 ? Ctx.UnsignedInt128Ty : Ctx.UnsignedLongTy;
    Result = convert(operation(convert(Left, Wide), Code, convert(Right, Wide)), T);
  } else {
    Result = operation(Left, Code, Right);
  }
  // A chunk that has added nothing must touch nothing.
  Expr *HasTerm = compare(load(objectAt(Part, Scalar)), BO_NE, identity(V));
  if (IsComplex)
    HasTerm = compare(HasTerm, BO_LOr,
                      compare(load(objectAt(operation(Part, BO_Add, word(sizeOf(Scalar))), Scalar)),
                              BO_NE, identity(V, /*IsImaginary=*/true)));
  Stmt *Store = assign(Target, Result);
  return BinaryOperator::isLogicalOp(Code) && !T->isBooleanType() ? Store
                                                                  : branch(HasTerm, true, Store);
}

Stmt *Outliner::mergeExtreme(const Copy &Own) {
  const Variable &V = *Own.Of;
  QualType T = V.At.type().getUnqualifiedType();
  Expr *Total = load(objectAt(address(V.At), T)), *Part = load(inState(Own.Offset, T));
  Expr *Wins = compare(Part, V.How->Beats, Total);
  if (V.How->OnNaN != Update::NaN::NeverEnters)
    Wins = compare(Wins, BO_LOr, compare(Total, BO_NE, Total));
  Wins =
      compare(Wins, BO_LOr,
              compare(load(inState(Own.ChangedOffset, Ctx.IntTy)), BO_GT, integer(1, Ctx.IntTy)));
  Stmts Stores;
  for (const Copy &Other : Copies)
    if (QualType Kept = Other.Of->At.type();
        &Other == &Own || (Other.Of->Is == Variable::Companion && !Other.Of->IsDead &&
                           V.Changes.contains(Other.Of->How->Store)))
      Stores.push_back(
          copy(objectAt(address(Other.Of->At), Kept), inState(Other.Offset, Kept), sizeOf(Kept)));
  return branch(Wins, true, block(Stores));
}

Stmt *Outliner::mergeOne(const Copy &Own) {
  const Variable &V = *Own.Of;
  QualType T = V.At.type();
  if (isExtreme(V))
    return mergeExtreme(Own);
  if (V.Is == Variable::Reduction)
    return forEach(T, V.Element, [&](Expr *Offset) {
      return fold(V, operation(address(V.At), BO_Add, Offset),
                  operation(wordOf(addressOf(inState(Own.Offset, T))), BO_Add, Offset));
    });
  if (V.Is != Variable::Elements)
    return copy(objectAt(address(V.At), T), inState(Own.Offset, T), sizeOf(T));
  auto [Begin, End, Bytes] = elementsOf(Own);
  return callLibrary("memmove", Ctx.VoidPtrTy,
                     {load(objectAt(address(V.At), Ctx.VoidPtrTy)), load(Begin), Bytes});
}

Stmt *Outliner::merge() {
  QualType Word = Ctx.getSizeType();
  Stmts List = {assign(objectAt(valueOf(Slots), Word), load(inState(0, Word))),
                assign(inState(0, Word), word(0))};
  for (const Copy &Own : Copies) {
    if (Own.Of->IsDead || Own.Of->Is == Variable::Container || Own.Of->Is == Variable::Companion ||
        Own.Of->Is == Variable::Buffer)
      continue;
    Stmt *Step = Own.Spilled ? block({mergeSpilled(Own), mergeOne(Own)}) : mergeOne(Own);
    List.push_back(Own.Changed ? branch(load(inState(Own.ChangedOffset, Ctx.IntTy)), true, Step)
                               : Step);
  }
  return block(List);
}

Stmt *Outliner::drop() {
  Stmts List;
  if (MayThrow)
    List.push_back(branch(load(inState(0, Ctx.getSizeType())), true, release(valueOf(State))));
  for (const Copy &Own : Copies)
    if (Own.Of->Is == Variable::Elements)
      List.push_back(callLibrary("parloop_free_bytes", Ctx.VoidTy,
                                 {load(inState(Own.Offset, Ctx.VoidPtrTy))}));
  return block(List);
}

} // namespace parloop::host
