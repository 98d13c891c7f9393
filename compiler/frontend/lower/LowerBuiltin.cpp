// The calls that are lowered by name: Clang's built-ins and the C library's pure functions.
#include "compiler/frontend/lower/Lowerer.h"
#include "compiler/ir/Intrinsics.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace parloop {

static bool isOneOf(StringRef Name, std::initializer_list<StringRef> Names) {
  return llvm::is_contained(Names, Name);
}

std::optional<Value> Lowerer::builtin(const CallExpr *E, const FunctionDecl *Callee) {
  const SourceManager &Sources = Ctx.getSourceManager();
  const FunctionDecl *Definition = nullptr;
  // With -fno-builtin, and for newer functions, only the header says that this is the library's.
  bool FromLibrary =
      Callee->getBuiltinID() || (Callee->isExternC() && !Callee->hasBody() &&
                                 Sources.isInSystemHeader(Callee->getFirstDecl()->getLocation()));
  if (!FromLibrary || !Callee->getIdentifier() ||
      (Callee->hasBody(Definition) && !Sources.isInSystemHeader(Definition->getLocation())))
    return std::nullopt;
  StringRef Name = Callee->getName();
  Name.consume_front("__builtin_");

  if (isOneOf(Name, {"move", "move_if_noexcept", "forward", "forward_like", "as_const", "addressof",
                     "__addressof"}))
    return Value{place(E->getArg(0)).Address};
  if (isOneOf(Name, {"expect", "expect_with_probability", "unpredictable", "assume_aligned",
                     "launder", "prefetch"})) {
    Value First = value(E->getArg(0));
    for (const clang::Expr *Rest : llvm::drop_begin(E->arguments()))
      discard(Rest);
    return Name == "prefetch" ? Value() : First;
  }
  if (Name == "assume")
    return Value();
  if (std::optional<Value> Constant = fold(E))
    return Constant;
  if (Name == "constant_p" || Name == "is_constant_evaluated")
    return convert({{B.boolean(false)}, Ctx.BoolTy}, E->getType());
  if (std::optional<Value> Result = memoryFunction(Name, E))
    return Result;
  if (std::optional<Value> Result = scanningFunction(Name, E))
    return Result;
  if (std::optional<Value> Result = syncFunction(Name, E))
    return Result;
  if (std::optional<Value> Result = glibcFunction(Name, E))
    return Result;
  auto IsSupported = [this](const clang::Expr *Argument) {
    return partType(Argument->getType()) && !isShortFloat(Argument->getType());
  };
  if (!E->getNumArgs() || !llvm::all_of(E->arguments(), IsSupported) || !IsSupported(E))
    return std::nullopt;
  for (auto Family : {&Lowerer::bitFunction, &Lowerer::classification, &Lowerer::mathFunction,
                      &Lowerer::complexFunction})
    if (std::optional<Value> Result = (this->*Family)(Name, E))
      return Result;
  return std::nullopt;
}

std::optional<Value> Lowerer::memoryFunction(StringRef Name, const CallExpr *E) {
  if (!isOneOf(Name, {"memcpy", "memmove", "memset"}) || E->getNumArgs() != 3)
    return std::nullopt;
  // What the pointer was before it became `void *` tells its alignment.
  auto Target = [&](unsigned Position) {
    const clang::Expr *Pointer = E->getArg(Position)->IgnoreParens();
    while (const auto *Cast = dyn_cast<ImplicitCastExpr>(Pointer)) {
      if (Cast->getCastKind() != CK_BitCast && Cast->getCastKind() != CK_NoOp)
        break;
      Pointer = Cast->getSubExpr()->IgnoreParens();
    }
    return pointee(Pointer);
  };
  Place To = Target(0);
  if (Name == "memset") {
    const Expr *Byte = value(E->getArg(1)).Low;
    fillBytes(To, Byte, value(E->getArg(2)).Low);
  } else {
    Place From = Target(1);
    copyBytes(To, From, value(E->getArg(2)).Low, Name == "memmove");
  }
  return Value{To.Address};
}

std::optional<Value> Lowerer::scanningFunction(StringRef Name, const CallExpr *E) {
  unsigned Pointers = isOneOf(Name, {"memcmp", "bcmp", "strcmp", "strncmp"}) ? 2 : 1;
  bool Searches = isOneOf(Name, {"memchr", "char_memchr", "wmemchr"});
  bool Measures = isOneOf(Name, {"strlen", "wcslen"}), Bounded = !Measures && Name != "strcmp";
  if ((Pointers == 1 && !Searches && !Measures) || E->getNumArgs() != Pointers + Searches + Bounded)
    return std::nullopt;
  SmallVector<const Expr *, 3> Arguments;
  for (const clang::Expr *Argument : E->arguments())
    Arguments.push_back(hold(value(Argument).Low));
  QualType Unit = Name.starts_with("w") ? Ctx.getWideCharType() : Ctx.UnsignedCharTy;
  Value Result = temporaries(E->getType());
  Var *Position = B.variable("k", Type::U64);
  unsigned Label = B.label();
  auto At = [&](unsigned I) { return elementOf(placeAt(Arguments[I], Unit), B.read(Position)); };
  auto StopIf = [&](const Expr *Condition, const Expr *Answer) {
    emit(Stmt::branch(Condition,
                      {Stmt::assign(Result.Low->Variable, B.convert(Answer, Result.Low->Ty)),
                       Stmt::jump(Stmt::Kind::Break, Label)}));
  };
  Stmts Body = nested([&] {
    const Expr *First = B.convert(load(At(0)).Low, Type::I32);
    if (Searches)
      return StopIf(
          B.binary(Op::Eq, First, B.convert(B.convert(Arguments[1], *partType(Unit)), Type::I32)),
          At(0).Address);
    if (Pointers == 2) {
      const Expr *Second = B.convert(load(At(1)).Low, Type::I32);
      StopIf(B.binary(Op::Ne, First, Second), B.binary(Op::Sub, First, Second));
    }
    if (Measures || Name.starts_with("str"))
      StopIf(B.binary(Op::Eq, First, uint64_t{0}), Pointers == 2 ? First : B.read(Position));
  });
  assignTo(Result, {B.constant(Result.Low->Ty, 0)});
  emit(Stmt::assign(Position, B.constant(Type::U64, 0)));
  const Expr *GoesOn =
      Bounded ? B.binary(Op::Lt, B.read(Position), B.convert(Arguments.back(), Type::U64))
              : B.boolean(true);
  emit(Stmt::loop(Label, GoesOn, std::move(Body),
                  {Stmt::assign(Position, B.binary(Op::Add, B.read(Position), 1))}));
  return Result;
}

std::optional<Value> Lowerer::bitFunction(StringRef Name, const CallExpr *E) {
  bool IsAbs = isOneOf(Name, {"abs", "labs", "llabs", "imaxabs"});
  Name = Name.rtrim("0123456789");
  bool IsCount = false;
  for (StringRef Stem : {"popcount", "parity", "clz", "ctz", "ffs"})
    if (StringRef Suffix = Name;
        Suffix.consume_front(Stem) && isOneOf(Suffix, {"", "l", "ll", "g"})) {
      IsCount = true;
      Name = Stem;
    }
  if (!(IsAbs || IsCount || isOneOf(Name, {"bswap", "rotateleft", "rotateright"})) ||
      isPair(E->getArg(0)->getType()))
    return std::nullopt;

  const Expr *Argument = hold(value(E->getArg(0)).Low);
  Type Result = *partType(E->getType()), Wide = wrappingType(Argument->Ty);
  if (IsAbs) {
    const Expr *Zero = B.constant(Argument->Ty, 0);
    return Value{
        B.select(B.binary(Op::Lt, Argument, Zero), B.wrapping(Op::Sub, Zero, Argument), Argument)};
  }
  unsigned Width = 8 * sizeOf(Argument->Ty);
  const Expr *X = B.convert(B.convert(Argument, integerType(Width / 8, false)), Wide);
  const Expr *Second = E->getNumArgs() > 1 ? value(E->getArg(1)).Low : nullptr;
  const Expr *Answer = B.constant(Wide, 0);
  if (Name == "bswap") {
    for (unsigned Bit = 0; Bit < Width; Bit += 8)
      Answer = B.binary(Op::Or, B.binary(Op::Shl, Answer, 8),
                        B.binary(Op::And, B.binary(Op::Shr, X, Bit), 0xFF));
    return Value{B.convert(Answer, Result)};
  }
  if (!IsCount) {
    const Expr *By = B.binary(Op::And, B.convert(Second, Wide), Width - 1);
    const Expr *Back = B.binary(Op::And, B.binary(Op::Sub, Answer, By), Width - 1);
    if (Name == "rotateright")
      std::swap(By, Back);
    return Value{
        B.convert(B.binary(Op::Or, B.binary(Op::Shl, X, By), B.binary(Op::Shr, X, Back)), Result)};
  }
  if (Name == "clz") {
    Answer = B.binary(Op::Sub, B.call(Intrinsic::Clz, X), 8 * sizeOf(Wide) - Width);
  } else {
    // `x ^ (x - 1)` has the bits up to and including the lowest that is set.
    bool FromLowest = Name == "ctz" || Name == "ffs";
    Answer =
        B.call(Intrinsic::Popcount, FromLowest ? B.binary(Op::Xor, X, B.binary(Op::Sub, X, 1)) : X);
    if (Name == "ctz" || Name == "parity")
      Answer = B.binary(Name == "ctz" ? Op::Sub : Op::And, Answer, 1);
  }
  const Expr *IfZero = Name == "ffs" ? B.constant(Result, 0) : Second;
  Answer = B.convert(Answer, Result);
  return Value{IfZero ? B.select(B.convert(X, Type::Bool), Answer, IfZero) : Answer};
}

std::optional<Value> Lowerer::classification(StringRef Name, const CallExpr *E) {
  if (isOneOf(Name, {"isnanf", "signbitf"}))
    Name = Name.drop_back();
  Op Relation = llvm::StringSwitch<Op>(Name)
                    .Case("isless", Op::Lt)
                    .Case("islessequal", Op::Le)
                    .Case("isgreater", Op::Gt)
                    .Case("isgreaterequal", Op::Ge)
                    .Default(Op::Call);
  if (Relation == Op::Call && !isOneOf(Name, {"isnan", "isinf", "isinf_sign", "isfinite",
                                              "isnormal", "signbit", "isunordered", "fpclassify"}))
    return std::nullopt;
  SmallVector<const Expr *> Operands;
  for (const clang::Expr *Argument : E->arguments())
    Operands.push_back(hold(value(Argument).Low));
  const Expr *X = Operands.back();
  if (!isFloat(X->Ty) || (Name == "isunordered" && !isFloat(Operands[0]->Ty)))
    return unsupported(E);
  auto Is = [&](Intrinsic Test, const Expr *Of) { return B.call(Test, Of); };
  // `isnormal` is spelled out, since Oclgrind's built-in tests a float as if it were a double.
  const Expr *Least = B.number(X->Ty, X->Ty == Type::F32 ? 0x1p-126 : 0x1p-1022);
  const Expr *IsNormal =
      B.logicalAnd(Is(Intrinsic::IsFinite, X), B.binary(Op::Ge, B.call(Intrinsic::Fabs, X), Least));
  auto Int = [&](int Number) { return B.number(Type::I32, Number); };

  const Expr *Answer = nullptr;
  if (Relation != Op::Call)
    Answer = B.binary(Relation, Operands[0], X);
  else if (Name == "isunordered")
    Answer = B.logicalOr(Is(Intrinsic::IsNan, Operands[0]), Is(Intrinsic::IsNan, X));
  else if (Name == "isinf_sign")
    Answer = B.select(Is(Intrinsic::IsInf, X), B.select(Is(Intrinsic::SignBit, X), Int(-1), Int(1)),
                      Int(0));
  else if (Name == "fpclassify")
    Answer =
        B.select(Is(Intrinsic::IsNan, X), Operands[0],
                 B.select(Is(Intrinsic::IsInf, X), Operands[1],
                          B.select(IsNormal, Operands[2],
                                   B.select(B.convert(X, Type::Bool), Operands[3], Operands[4]))));
  else
    Answer = Name == "isnormal" ? IsNormal : Is(*findIntrinsic(Name), X);
  return Value{B.convert(Answer, *partType(E->getType()))};
}

const Expr *Lowerer::libraryCall(Intrinsic Id, ArrayRef<const Expr *> Operands) {
  const IntrinsicInfo &Info = infoOf(Id);
  if (IR.Options.StrictFP && Info.Is != IntrinsicInfo::Exactness::Exact)
    refuse(Reason::StrictMath, "'" + Info.Name + "'");
  return B.call(Id, Operands);
}

std::optional<Value> Lowerer::mathFunction(StringRef Name, const CallExpr *E) {
  std::optional<Type> Ty = simpleType(Ctx, E->getArg(0)->getType());
  if (!Ty || !isFloat(*Ty) || (*Ty == Type::F32 && !Name.consume_back("f")))
    return std::nullopt;
  Name = llvm::StringSwitch<StringRef>(Name)
             .Cases({"nearbyint", "lrint", "llrint"}, "rint")
             .Cases({"lround", "llround"}, "round")
             .Case("scalbn", "ldexp")
             .Default(Name);
  if (Name == "modf" || Name == "frexp") {
    const Expr *X = hold(value(E->getArg(0)).Low);
    Place Second = pointee(E->getArg(1));
    bool IsModf = Name == "modf";
    store(Second, {B.call(IsModf ? Intrinsic::Trunc : Intrinsic::FrexpExponent, X)});
    return Value{B.call(IsModf ? Intrinsic::ModfFraction : Intrinsic::FrexpFraction, X)};
  }
  std::optional<Intrinsic> Id = findIntrinsic(Name);
  if (!Id || !infoOf(*Id).has(IntrinsicInfo::InLibm))
    return std::nullopt;
  SmallVector<const Expr *, 3> Operands;
  for (const clang::Expr *Argument : E->arguments())
    Operands.push_back(value(Argument).Low);
  if (!infoOf(*Id).accepts(Operands))
    return unsupported(E);
  heed(E->getFPFeaturesInEffect(Ctx.getLangOpts()));
  return Value{B.convert(libraryCall(*Id, Operands), *partType(E->getType()))};
}

} // namespace parloop
