// Functions whose results the C standard leaves to the library, lowered as glibc defines them.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/Basic/TargetInfo.h"

using namespace clang;

namespace parloop {

template <typename T> static T *findGlobal(ASTContext &Ctx, const Twine &Name) {
  auto Found = Ctx.getTranslationUnitDecl()->lookup(&Ctx.Idents.get(Name.str()));
  return Found.empty() ? nullptr : dyn_cast<T>(Found.front());
}

const Expr *Lowerer::localeTable(StringRef Locator) {
  auto *Function = findGlobal<FunctionDecl>(Ctx, Locator);
  if (!Function || Function->getNumParams() != 0 || !Function->getReturnType()->isPointerType())
    return nullptr;
  return Outside.resultOf(Function, "locale", Type::Ptr);
}

// Three steps of the standard's example generator, which give 11, 10 and 10 bits.
Value Lowerer::nextRandom(Place Seed) {
  Seed.Address = hold(Seed.Address);
  const Expr *State = load(Seed).Low, *Result = B.constant(Type::U32, 0);
  for (unsigned Bits : {11, 10, 10}) {
    State = hold(B.binary(Op::Add, B.binary(Op::Mul, State, 1103515245), 12345), "seed");
    Result = B.binary(Op::Or, B.binary(Op::Shl, Result, Bits),
                      B.binary(Op::And, B.binary(Op::Shr, State, 16), (1U << Bits) - 1));
  }
  store(Seed, {State});
  return {B.convert(Result, Type::I32)};
}

std::optional<Value> Lowerer::glibcFunction(StringRef Name, const CallExpr *E) {
  if (const llvm::Triple &Host = Ctx.getTargetInfo().getTriple(); !Host.isGNUEnvironment())
    return std::nullopt;
  // In C, the tests are macros that call these.
  if (Name.starts_with("__ctype_") && Name.ends_with("_loc"))
    if (const Expr *Table = localeTable(Name))
      return Value{Table};
  // A port from OpenMP keeps these, which give every iteration what they give the launch.
  if (!Outside.openMP() && (Name == "omp_get_thread_num" || Name == "omp_get_num_threads"))
    if (auto *Function = findGlobal<FunctionDecl>(Ctx, Name); Function && !E->getNumArgs())
      return Value{B.convert(Outside.resultOf(Function, "thread", Type::U64), Type::I32)};
  if (E->getNumArgs() != 1)
    return std::nullopt;
  if (Name == "rand_r")
    return nextRandom(pointee(E->getArg(0)));

  // LLVM makes this 1 where glibc returns a mask.
  if (Name == "isdigit" && Others.fileOf(Ctx).replacesLibraryCalls()) {
    const Expr *Digit = B.binary(Op::Sub, B.convert(value(E->getArg(0)).Low, Type::U32), '0');
    return Value{B.convert(B.binary(Op::Lt, Digit, 10), Type::I32)};
  }

  bool Converts = Name == "tolower" || Name == "toupper";
  const auto *Mask = Name.starts_with("is") && !Name.starts_with("isw")
                         ? findGlobal<EnumConstantDecl>(Ctx, "_IS" + Name.substr(2))
                         : nullptr;
  const Expr *Table = Converts ? localeTable(("__ctype_" + Name + "_loc").str())
                      : Mask   ? localeTable("__ctype_b_loc")
                               : nullptr;
  if (!Table)
    return std::nullopt;
  const Expr *Character = hold(B.convert(value(E->getArg(0)).Low, Type::I32));
  auto Entry = [&] {
    Place First = placeAt(loadRaw(Type::Ptr, placeAt(Table, Ctx.VoidPtrTy)),
                          Converts ? Ctx.IntTy : Ctx.UnsignedShortTy);
    const Expr *Found = B.convert(load(elementOf(First, Character)).Low, Type::I32);
    return Value{Converts ? Found : B.binary(Op::And, Found, Mask->getInitVal().getZExtValue())};
  };
  const Expr *InTable = B.logicalAnd(B.binary(Op::Ge, Character, B.number(Type::I32, -128)),
                                     B.binary(Op::Lt, Character, 256));
  return choose(InTable, Ctx.IntTy, Entry,
                [&] { return Value{Converts ? Character : B.constant(Type::I32, 0)}; });
}

} // namespace parloop
