// Atomic operations, as the loads and stores that one thread would make. They are marked, so that
// findUpdates makes updates of them or refuses the loop.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace parloop {

/// Empty unless it holds a number.
static std::optional<Place> asAtomic(const ASTContext &Ctx, Place Object) {
  Object.Ty = Object.Ty.getAtomicUnqualifiedType();
  Object.IsAtomic = true;
  std::optional<Type> Ty = simpleType(Ctx, Object.Ty);
  if (!Ty || *Ty == Type::Ptr || Object.BitField || Object.Alignment < sizeOf(*Ty))
    return std::nullopt;
  return Object;
}

void Lowerer::exitUnlessHolds(Place Atomic, const Expr *Expected) {
  auto Bits = [&](const Expr *E) {
    return isFloat(E->Ty) ? B.bitcast(E, wrappingType(E->Ty)) : B.convert(E, wrappingType(E->Ty));
  };
  const Expr *Now = B.load(Expected->Ty, Atomic.Address,
                           {.Where = Here, .MayAlias = Atomic.MayAlias, .IsAtomic = true});
  exitIf(B.binary(Op::Ne, Bits(Now), Bits(Expected)), "an atomic exchange fails");
}

/// \p Name is `fetch_add`, `add_fetch` or the like, which says whether the old value is the result.
std::optional<Value> Lowerer::fetchAndApply(StringRef Name, Place Atomic, Operand By) {
  bool GivesOld = Name.consume_front("fetch_");
  if (!GivesOld && !Name.consume_back("_fetch"))
    return std::nullopt;
  BinaryOperatorKind Code = llvm::StringSwitch<BinaryOperatorKind>(Name)
                                .Case("add", BO_Add)
                                .Case("sub", BO_Sub)
                                .Case("and", BO_And)
                                .Case("or", BO_Or)
                                .Case("xor", BO_Xor)
                                .Case("min", BO_LT)
                                .Case("max", BO_GT)
                                .Default(BO_Comma);
  const Expr *X = hold(convert(By, Atomic.Ty).Low);
  bool Compares = BinaryOperator::isRelationalOp(Code);
  if (Code == BO_Comma || X->Ty == Type::Bool || (Compares && isFloat(X->Ty)))
    return std::nullopt;
  const Expr *Old = loadRaw(X->Ty, Atomic);
  Type Wide = isFloat(X->Ty)
                  ? X->Ty
                  : integerType(std::max(sizeOf(X->Ty), 4U), Compares && isSigned(X->Ty));
  const Expr *New = arithmetic(Code, {{B.convert(Compares ? X : Old, Wide)}, Atomic.Ty},
                               {{B.convert(Compares ? Old : X, Wide)}, Atomic.Ty}, FPOptions())
                        .Low;
  Value Stored = store(Atomic, {Compares ? B.select(New, X, Old) : B.convert(New, X->Ty)});
  return GivesOld ? Value{Old} : Stored;
}

Value Lowerer::atomic(const AtomicExpr *E) {
  StringRef Name = E->getOpAsString();
  bool IsC11 = Name.consume_front("__c11_atomic_");
  std::optional<Place> Atomic =
      IsC11 || Name.consume_front("__atomic_") ? asAtomic(Ctx, pointee(E->getPtr())) : std::nullopt;
  if (!Atomic || Name == "init" || Name == "test_and_set" || Name == "clear")
    return unsupported(E);
  discard(E->getOrder());
  // GCC's generic forms pass their values through pointers.
  bool ByPointer = !IsC11 && !Name.consume_back("_n") && !Name.contains("fetch");
  auto Beside = [&](const clang::Expr *Pointer) {
    Place Other = pointee(Pointer);
    Other.Ty = Atomic->Ty;
    return Other;
  };
  auto Given = [&](const clang::Expr *From) {
    return ByPointer ? load(Beside(From)) : convert({value(From), From->getType()}, Atomic->Ty);
  };
  if (Name == "load") {
    Value Found = load(*Atomic);
    return ByPointer ? store(Beside(E->getVal1()), Found) : Found;
  }
  if (Name == "store")
    return store(*Atomic, Given(E->getVal1()));
  if (Name == "exchange") {
    Value New = Given(E->getVal1());
    Value Old = {loadRaw(New.Low->Ty, *Atomic)};
    store(*Atomic, New);
    return ByPointer ? store(Beside(E->getVal2()), Old) : Old;
  }
  if (Name.starts_with("compare_exchange")) {
    Place Expected = Beside(E->getVal1());
    Value New = Given(E->getVal2());
    discard(E->getOrderFail());
    if (!IsC11)
      discard(E->getWeak());
    exitUnlessHolds(*Atomic, load(Expected).Low);
    store(*Atomic, New);
    return convert({{B.boolean(true)}, Ctx.BoolTy}, E->getType());
  }
  std::optional<Value> Result =
      fetchAndApply(Name, *Atomic, {value(E->getVal1()), E->getVal1()->getType()});
  return Result ? *Result : unsupported(E);
}

std::optional<Value> Lowerer::syncFunction(StringRef Name, const CallExpr *E) {
  if (!Name.consume_front("__sync_") || !Name.contains("fetch") || E->getNumArgs() != 2)
    return std::nullopt;
  // Clang has chosen the form for a size, whose result it expects in the type of the object.
  auto [First, Second] = Name.rtrim("_0123456789").split("_and_");
  std::optional<Place> Atomic = asAtomic(Ctx, pointee(E->getArg(0)));
  std::optional<Value> Result = Atomic
                                    ? fetchAndApply((First + "_" + Second).str(), *Atomic,
                                                    {value(E->getArg(1)), E->getArg(1)->getType()})
                                    : std::nullopt;
  return Result ? convert({*Result, Atomic->Ty}, E->getType())
                : refuse(Reason::VolatileOrAtomic, "an atomic operation", E->getType());
}

void Lowerer::atomicDirective(const clang::Stmt *S) {
  const auto *Directive = cast<OMPAtomicDirective>(S);
  const clang::Expr *Given = Directive->getExpr(), *Update = Directive->getUpdateExpr();
  std::optional<Place> Atomic = Given && !Directive->getV() && !Directive->getCondExpr()
                                    ? asAtomic(Ctx, place(Directive->getX()))
                                    : std::nullopt;
  if (!Atomic) {
    refuse(Reason::VolatileOrAtomic, "an atomic operation");
    return;
  }
  Operand New = {hold(value(Given)), Given->getType()};
  if (Update) {
    const auto *Binary = cast<BinaryOperator>(Update->IgnoreImpCasts());
    const auto *Old = cast<OpaqueValueExpr>(Binary->getLHS()->IgnoreImpCasts());
    const auto *Other = cast<OpaqueValueExpr>(Binary->getRHS()->IgnoreImpCasts());
    if (!Directive->isXLHSInRHSPart())
      std::swap(Old, Other);
    OpaqueValues[Other] = convert(New, Other->getType());
    OpaqueValues[Old] = {loadRaw(*partType(Atomic->Ty), *Atomic)};
    New = {value(Update), Update->getType()};
  }
  store(*Atomic, convert(New, Atomic->Ty));
}

} // namespace parloop
