#include "compiler/frontend/LaunchStub.h"

#include "compiler/frontend/HiddenSymbols.h"
#include "compiler/frontend/OpenMPLoop.h"
#include "parloop/abi/Launch.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace parloop {

Launch describeLaunch(const LoopIR &IR, ArrayRef<const clang::Expr *> Sources, abi::Plan &Plan,
                      cpu::NativeLoop Native) {
  llvm::DenseSet<uint64_t> Used;
  for (const abi::Node &N : Plan.Nodes)
    if (N.Code == abi::Op::Slot || N.Code == abi::Op::SlotAddress)
      Used.insert(N.Imm);
  llvm::DenseSet<const Capture *> Written;
  for (const Cell &C : IR.Cells)
    if (!C.DeadAfter)
      Written.insert(IR.captureAt(C.address()));
  Launch L = {"", {}, {std::move(Native)}, IR.Search.has_value()};
  for (const auto &[C, Source] : llvm::zip(IR.Captures, Sources))
    if (Source && Used.contains(C.Slot))
      L.Values.push_back(
          {Source, C.Slot, C.ByValue ? C.Size : 0, C.ByValue && Written.contains(&C)});
  return L;
}

VarDecl *StubBuilder::slots(const Launch &L, DeclContext *Function) {
  uint64_t Count = L.Native.empty() ? 1 : L.Native.back().Slot + 1;
  for (const Launch::Value &V : L.Values)
    Count = std::max<uint64_t>(Count, V.Slot + 1 + V.CopiedBytes / 8);
  return variable(Function, "__parloop_slots", arrayOf(Ctx.getSizeType(), Count));
}

clang::Expr *StubBuilder::isLaunched(VarDecl *Result) {
  return BinaryOperator::Create(Ctx, valueOf(Result), integer(abi::Launched, Ctx.IntTy), BO_EQ,
                                Ctx.BoolTy, VK_PRValue, OK_Ordinary, Where, {});
}

clang::Stmt *StubBuilder::attempt(const Launch &L, VarDecl *Result, DeclContext *Function) {
  if (L.Plan.empty())
    return L.OnHost(Result);
  VarDecl *Slots = slots(L, Function);
  auto Slot = [&](unsigned Number) { return slot(Slots, Number); };
  SmallVector<clang::Stmt *> Before = {declaration(Slots)}, After;
  for (const Launch::Value &V : L.Values) {
    auto *Source = const_cast<clang::Expr *>(V.Source);
    if (V.CopiedBack)
      After.push_back(copy(Source, Slot(V.Slot), V.CopiedBytes));
    if (V.CopiedBytes) {
      Before.push_back(copy(Slot(V.Slot), Source, V.CopiedBytes));
      continue;
    }
    Before.push_back(assign(Slot(V.Slot), slotValue(Source)));
  }
  for (const cpu::NativeLoop &Native : L.Native) {
    StringRef Symbol = Native.Symbol;
    if (Symbol.empty())
      continue;
    Before.push_back(assign(Slot(Native.Slot), slotValue(name(hiddenSymbol(Symbol)))));
  }
  FunctionDecl *Runtime = declare("parloop_launch", Ctx.IntTy, {Ctx.VoidPtrTy, Ctx.VoidPtrTy});
  Before.push_back(assign(name(Result), call(Runtime, {text(L.Plan), addressOf(Slot(0))})));
  Before.push_back(L.IsSearch ? block(After) : branch(isLaunched(Result), true, block(After)));
  if (!L.OnHost)
    return unlessOverridden(L, block(Before));
  // The host routine may hand the launch back.
  clang::Expr *IsPassedOn = compare(valueOf(Result), BO_EQ, integer(abi::LeftToHost, Ctx.IntTy));
  Before.push_back(branch(IsPassedOn, true, L.OnHost(Result)));
  return unlessOverridden(L, new (Ctx) DoStmt(block(Before), IsPassedOn, Where, Where, Where));
}

clang::Stmt *StubBuilder::notLaunched(StringRef Untold) {
  clang::Stmt *Tell = call(declare("parloop_not_launched", Ctx.VoidTy, {}), {});
  if (Untold.empty())
    return Tell;
  return branch(isFirstTime(Ctx, Where),
                call(declare("parloop_not_linked", Ctx.VoidTy, {Ctx.VoidPtrTy}), {text(Untold)}),
                Tell);
}

clang::Stmt *StubBuilder::unlessOverridden(const Launch &L, clang::Stmt *Then) {
  // Every linker defines these two around the code of its output.
  auto Address = [this](StringRef Symbol) { return slotValue(name(hiddenSymbol(Symbol))); };
  clang::Expr *AreOwn = nullptr;
  for (const std::string &Symbol : L.Assumed) {
    clang::Expr *Bound = slotValue(name(declare(Symbol, Ctx.VoidTy, {})));
    clang::Expr *IsOwn = compare(compare(Bound, BO_GE, Address("__ehdr_start")), BO_LAnd,
                                 compare(Bound, BO_LT, Address("_etext")));
    AreOwn = AreOwn ? compare(AreOwn, BO_LAnd, IsOwn) : IsOwn;
  }
  return AreOwn ? branch(AreOwn, Then, notLaunched(L.Overridden)) : Then;
}

clang::Stmt *StubBuilder::report(const Launch &L, VarDecl *Result, DeclContext *Function) {
  VarDecl *Slots = slots(L, Function);
  SmallVector<clang::Stmt *> Steps = {declaration(Slots)};
  for (const Launch::Value &V : L.Values)
    if (V.CopiedBack)
      Steps.push_back(copy(slot(Slots, V.Slot), V.Source, V.CopiedBytes));
  FunctionDecl *Runtime = declare("parloop_original_ran", Ctx.VoidTy, {Ctx.IntTy, Ctx.VoidPtrTy});
  Steps.push_back(call(Runtime, {valueOf(Result), addressOf(slot(Slots, 0))}));
  return branch(valueOf(Result), true, block(Steps));
}

clang::Stmt *StubBuilder::unlessConstantEvaluated(const MarkedLoop &Marked, clang::Stmt *Then) {
  if (!Marked.Function->isConstexpr())
    return Then;
  FunctionDecl *IsConstant = declare("__builtin_is_constant_evaluated", Ctx.BoolTy, {},
                                     Builtin::BI__builtin_is_constant_evaluated);
  return branch(call(IsConstant, {}), false, Then);
}

Decl *StubBuilder::assembly(const cpu::NativeLoop &Native) {
  StringRef Text = Native.Assembly;
  auto *Literal =
      StringLiteral::Create(Ctx, Text, StringLiteralKind::Ordinary, false,
                            Ctx.getStringLiteralArrayType(Ctx.CharTy, Text.size()), Where);
  return FileScopeAsmDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), Literal, Where, Where);
}

clang::Stmt *StubBuilder::withoutInit(clang::Stmt *Loop, const LoopParts &Parts) {
  clang::Stmt *Body = Parts.Element ? CompoundStmt::Create(Ctx, {Parts.Element, Parts.Body}, {},
                                                           Loop->getBeginLoc(), Loop->getEndLoc())
                                    : Parts.Body;
  return new (Ctx) ForStmt(Ctx, nullptr, Parts.Condition, nullptr, Parts.Step, Body,
                           Loop->getBeginLoc(), Loop->getBeginLoc(), Body->getBeginLoc());
}

clang::Stmt *StubBuilder::launchThenLoop(const MarkedLoop &Marked, const Launch &L,
                                         const clang::Stmt *Outer, const LoopParts &Parts,
                                         clang::Expr *MayLaunch) {
  VarDecl *Result = variable(Marked.Function, "__parloop_result", Ctx.IntTy);
  Result->setInit(integer(abi::RunOriginal, Ctx.IntTy));
  // Hints such as `#pragma unroll` stay with the loop.
  clang::Stmt *Original =
      AttributedStmt::Create(Ctx, Where, Marked.Mark->getAttrs(), withoutInit(Marked.Loop, Parts));
  Results[Marked.Loop] = Result;
  clang::Stmt *Attempt = unlessConstantEvaluated(Marked, attempt(L, Result, Marked.Function));
  if (MayLaunch)
    Attempt = branch(MayLaunch, true, Attempt);
  if (Outer)
    Attempt = branch(BinaryOperator::Create(Ctx, valueOf(Results.at(Outer)), integer(0, Ctx.IntTy),
                                            BO_LT, Ctx.BoolTy, VK_PRValue, OK_Ordinary, Where, {}),
                     true, Attempt);
  return block(
      {declaration(Result), Attempt,
       branch(isLaunched(Result), false, block({Original, report(L, Result, Marked.Function)}))});
}

LoopParts StubBuilder::limited(const MarkedLoop &Marked, clang::Expr *Limit) {
  LoopParts Parts(Marked.Loop);
  clang::Expr *MayGoOn = compare(decrement(Limit), BO_NE, integer(0, Limit->getType()));
  Parts.Condition = Parts.Condition ? compare(MayGoOn, BO_LAnd, Parts.Condition) : MayGoOn;
  return Parts;
}

clang::Stmt *StubBuilder::search(const MarkedLoop &Marked, Launch L, const clang::Stmt *Outer) {
  QualType Word = Ctx.getSizeType();
  constexpr unsigned Words = sizeof(abi::SearchState) / 8;
  VarDecl *State = variable(Marked.Function, "__parloop_search", arrayOf(Word, Words));
  SmallVector<clang::Expr *> First(Words, integer(0, Word));
  First[0] = integer(abi::SearchState().Limit, Word);
  auto *Values = new (Ctx) InitListExpr(Ctx, Where, First, Where);
  Values->setType(State->getType());
  State->setInit(Values);
  L.Values.push_back({name(State), 0, sizeof(abi::SearchState), /*CopiedBack=*/true});

  clang::Expr *IsPaused = compare(cast(slot(State, 0), Word, CK_LValueToRValue), BO_EQ,
                                  integer(abi::SearchState::NoLimit, Word));
  clang::Stmt *Turn = launchThenLoop(Marked, L, Outer, limited(Marked, slot(State, 0)));
  return block({declaration(State), new (Ctx) DoStmt(Turn, IsPaused, Where, Where, Where)});
}

// Only the original loop can initialize a static. The first iteration most likely does; if it does
// not, later calls do not try again.
clang::Stmt *StubBuilder::afterFirstUse(const MarkedLoop &Marked, const Launch &L,
                                        const clang::Stmt *Outer, clang::Expr *IsReady) {
  QualType Word = Ctx.getSizeType();
  VarDecl *Limit = variable(Marked.Function, "__parloop_limit", Word);
  Limit->setInit(integer(UINT64_MAX - 1, Word));
  clang::Stmt *Start = branch(
      IsReady, false, branch(isFirstTime(Ctx, Where), true, assign(name(Limit), integer(1, Word))));
  clang::Stmt *Turn = launchThenLoop(Marked, L, Outer, limited(Marked, name(Limit)),
                                     compare(valueOf(Limit), BO_NE, integer(1, Word)));
  clang::Expr *IsPaused = compare(decrement(name(Limit)), BO_EQ, integer(UINT64_MAX, Word));
  return block({declaration(Limit), unlessConstantEvaluated(Marked, Start),
                new (Ctx) DoStmt(Turn, IsPaused, Where, Where, Where)});
}

// OpenMP starts the loop afresh. It also keeps a region inside another, and one of a single thread.
clang::Stmt *StubBuilder::launchThenDirective(const MarkedLoop &Marked, const Launch &L) {
  const OpenMPLoop &Directive = *Marked.OpenMP;
  VarDecl *Result = variable(Marked.Function, "__parloop_result", Ctx.IntTy);
  Result->setInit(integer(abi::RunOriginal, Ctx.IntTy));
  detachHeader(Directive.Loop, Marked.Function);
  SmallVector<clang::Stmt *> Steps = {Directive.Loop->getInit(),
                                      attempt(L, Result, Marked.Function)};
  if (Directive.LastCounter)
    Steps.back() = branch(Directive.Loop->getCond(), true, Steps.back());
  if (Directive.RegionCounter)
    Steps.insert(Steps.begin(), declaration(Directive.RegionCounter));
  if (VarDecl *Counter = Directive.KeptCounter ? Directive.KeptCounter : Directive.LastCounter) {
    VarDecl *Saved = variable(Marked.Function, "__parloop_counter", Counter->getType());
    uint64_t Bytes = Ctx.getTypeSizeInChars(Counter->getType()).getQuantity();
    Steps.insert(Steps.begin(), {declaration(Saved), copy(name(Saved), name(Counter), Bytes)});
    clang::Stmt *Restore = copy(name(Counter), name(Saved), Bytes);
    Steps.push_back(Directive.LastCounter ? branch(isLaunched(Result), false, Restore) : Restore);
  }
  clang::Stmt *Attempt = block(Steps);
  for (const std::string &Lock : Directive.Locks)
    Attempt = OMPCriticalDirective::Create(
        Ctx, {Lock.empty() ? nullptr : &Ctx.Idents.get(Lock), Where}, Where, Where, {}, Attempt);
  for (clang::Expr *Condition : Directive.Conditions)
    Attempt = branch(Condition, true, Attempt);
  for (clang::Expr *Count : Directive.ThreadCounts)
    Attempt =
        branch(compare(cast(Count, Ctx.LongTy, CK_IntegralCast), BO_GT, integer(1, Ctx.LongTy)),
               true, Attempt);
  Attempt = branch(call(declare("omp_get_level", Ctx.IntTy, {}), {}), false, Attempt);
  return block({declaration(Result), unlessConstantEvaluated(Marked, Attempt),
                branch(isLaunched(Result), false,
                       block({Directive.Original, report(L, Result, Marked.Function)}))});
}

void StubBuilder::rewrite(const MarkedLoop &Marked, const Launch &L, const clang::Stmt *Outer) {
  Where = Marked.Loop->getBeginLoc();
  if (Marked.OpenMP) {
    *Marked.Mark->child_begin() = launchThenDirective(Marked, L);
    return;
  }
  LoopParts Parts(Marked.Loop);
  SmallVector<clang::Stmt *> Steps(Parts.Init.begin(), Parts.Init.end());
  clang::Expr *IsReady = nullptr;
  for (const Launch::Value &V : L.Values)
    if (auto *Test = const_cast<clang::Expr *>(V.Source); testsInitialization(Test))
      IsReady = IsReady ? compare(IsReady, BO_LAnd, Test) : Test;
  Steps.push_back(L.IsSearch ? search(Marked, L, Outer)
                  : IsReady  ? afterFirstUse(Marked, L, Outer, IsReady)
                             : launchThenLoop(Marked, L, Outer, Parts));
  *Marked.Mark->child_begin() = block(Steps);
}

void StubBuilder::keepSequential(const MarkedLoop &Marked, StringRef Untold) {
  if (Marked.IsFound)
    return;
  Where = Marked.Loop->getBeginLoc();
  clang::Stmt *Original = AttributedStmt::Create(Ctx, Where, Marked.Mark->getAttrs(), Marked.Loop);
  *Marked.Mark->child_begin() =
      block({unlessConstantEvaluated(Marked, notLaunched(Untold)), Original});
}

} // namespace parloop
