// `new`, `delete`, and the functions of the C and C++ libraries that allocate and free.
#include "compiler/frontend/lower/Lowerer.h"
#include "compiler/ir/Intrinsics.h"

#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace parloop {

std::string Lowerer::ownerAt(const Expr *This) const {
  const Expr *Whole = splitConstantOffset(arrayOf(This)).first;
  if (Whole->is(Op::Object) && Whole->Mem->Name != "temporary")
    return Whole->Mem->Name;
  return Whole->Invariant ? nameAt(Whole) : Owner;
}

const Expr *Lowerer::newBlock(Memory *Object, const Expr *Bytes) {
  // As a user's variable, it is not replaced by its value, which would allocate again.
  Var *Offset = B.variable(Object->Name + "_at", Type::I64);
  Offset->IsUser = true;
  Object->Size = MaxObjectBytes;
  emit(Stmt::assign(Offset,
                    B.call(Intrinsic::Allocate, {B.object(Object), B.convert(Bytes, Type::U64)})));
  return hold(B.index(B.object(Object), B.read(Offset)));
}

const Expr *Lowerer::allocateBlock(const Expr *Bytes, const Expr *Alignment) {
  Bytes = B.convert(Bytes, Type::U64);
  // A block is aligned as well as its size allows, and none is empty.
  const Expr *Least = Alignment ? B.convert(Alignment, Type::U64) : B.constant(Type::U64, 1);
  exitIf(B.binary(Op::Gt, Least, MaxAlignment),
         "memory is aligned to more than " + Twine(MaxAlignment) + " bytes");
  Bytes = hold(Bytes);
  return newBlock(B.memory(Owner, Memory::Kind::Private),
                  B.select(B.binary(Op::Lt, Bytes, Least), Least, Bytes));
}

void Lowerer::releaseBlock(const Expr *Pointer) {
  emit(Stmt::effect(B.call(Intrinsic::Release, Pointer)));
}

/// The language lets a compiler provide the memory that such a function would, unless that is
/// the program's own, which may count its calls.
static bool isGlobalOperator(const FunctionDecl *Operator) {
  return Operator && Operator->isReplaceableGlobalAllocationFunction() && !Operator->hasBody();
}

/// An array whose elements have destructors keeps its length in the last of these bytes.
static uint64_t cookieBytes(const ASTContext &Ctx, QualType Element) {
  return Element.isDestructedType()
             ? std::max<uint64_t>(8, Ctx.getTypeAlignInChars(Element).getQuantity())
             : 0;
}

static const Expr *cookieOf(Builder &B, const Expr *Array) {
  return B.load(Type::I64, B.index(Array, B.constant(Type::I64, -8)));
}

/// The number of objects of the innermost element type in one of \p T.
static uint64_t flatLength(const ASTContext &Ctx, QualType T) {
  const ConstantArrayType *Array = Ctx.getAsConstantArrayType(T);
  return Array ? Ctx.getConstantArrayElementCount(Array) : 1;
}

void Lowerer::initializeArray(Place First, const Expr *Length, const clang::Expr *Init) {
  ArrayRef<clang::Expr *> Items;
  const clang::Expr *Filler = unwrap(Init);
  if (const auto *List = dyn_cast<InitListExpr>(Filler); List && !List->isStringLiteralInit()) {
    Items = List->inits();
    Filler = List->getArrayFiller();
  } else if (!isa<CXXConstructExpr, ImplicitValueInitExpr>(Filler)) {
    unsupported(Init);
    return;
  }
  exitIf(B.binary(Op::Lt, Length, Items.size()), "an exception is thrown");
  for (const auto &[Position, Item] : llvm::enumerate(Items))
    initialize(elementOf(First, B.constant(Type::I64, Position)), Item);
  if (!Filler)
    return;
  repeat(B.binary(Op::Sub, Length, Items.size()), [&](const Expr *Position) {
    Place Element = elementOf(First, B.binary(Op::Add, Position, Items.size()));
    fullExpression([&] {
      isa<ImplicitValueInitExpr>(Filler) ? copyObject(Element, nullptr)
                                         : initialize(Element, Filler);
    });
  });
}

Value Lowerer::newExpression(const CXXNewExpr *E) {
  const FunctionDecl *Operator = E->getOperatorNew();
  bool IsInPlace = Operator && Operator->isReservedGlobalPlacementOperator();
  QualType T = E->getAllocatedType();
  std::optional<const clang::Expr *> Size = E->getArraySize();
  if ((!IsInPlace && !isGlobalOperator(Operator)) || (E->isArray() && !Size))
    return refuse(Reason::UnsupportedConstruct, "the program's own 'operator new'", E->getType());
  const Expr *Length = Size ? hold(B.convert(value(*Size).Low, Type::I64)) : nullptr;
  Place To;
  if (IsInPlace) {
    To = placeAt(hold(value(E->getPlacementArg(0)).Low), T);
    // The memory may have had another type until now.
    To.MayAlias = true;
  } else {
    for (const clang::Expr *Argument : E->placement_arguments())
      if (Argument->HasSideEffects(Ctx))
        discard(Argument);
    const Expr *Bytes = sizeInBytes(T);
    uint64_t Cookie = Length ? cookieBytes(Ctx, T) : 0;
    if (Length) {
      exitIf(B.binary(Op::Gt, B.convert(Length, Type::U64),
                      MaxObjectBytes / std::max<uint64_t>(Bytes->Imm, 1)),
             "an array has a negative length, or a terabyte or more");
      Bytes = B.binary(Op::Add, B.binary(Op::Mul, Length, Bytes), Cookie);
    }
    To = placeAt(B.index(allocateBlock(Bytes), B.constant(Type::I64, Cookie)), T);
    if (Cookie)
      emit(Stmt::store(cookieOf(B, To.Address), B.binary(Op::Mul, Length, flatLength(Ctx, T))));
  }
  if (E->hasInitializer())
    Length ? initializeArray(To, Length, E->getInitializer()) : initialize(To, E->getInitializer());
  return {To.Address};
}

Value Lowerer::deleteExpression(const CXXDeleteExpr *E) {
  if (!isGlobalOperator(E->getOperatorDelete()))
    return refuse(Reason::UnsupportedConstruct, "the program's own 'operator delete'");
  if (const CXXDestructorDecl *Virtual = virtualDestructorOf(E->getDestroyedType()))
    for (const CallTarget &Target : Choice.ofMethod(Virtual, Virtual->getParent()))
      if (!isGlobalOperator(cast<CXXDestructorDecl>(Target.Function)->getOperatorDelete()) ||
          llvm::any_of(Target.Points, [](AddressPoint Point) { return Point.InObject != 0; }))
        return refuse(Reason::UnsupportedConstruct,
                      "'delete' through a second base, or of a class with its own operator");
  const Expr *Pointer = hold(value(E->getArgument()).Low);
  Place Object = placeAt(Pointer, Ctx.getBaseElementType(E->getDestroyedType()));
  uint64_t Cookie = E->isArrayForm() ? cookieBytes(Ctx, Object.Ty) : 0;
  emit(Stmt::branch(B.convert(Pointer, Type::Bool), nested([&] {
                      if (Cookie) {
                        const Expr *Length = hold(cookieOf(B, Pointer), "length");
                        repeat(Length, [&](const Expr *Position) {
                          destroy(elementOf(
                              Object, B.binary(Op::Sub, B.binary(Op::Sub, Length, 1), Position)));
                        });
                      } else if (!E->isArrayForm()) {
                        destroyThrough(Object);
                      }
                      releaseBlock(B.index(Pointer, B.constant(Type::I64, -Cookie)));
                    })));
  return {};
}

const Expr *Lowerer::reallocate(const Expr *Old, const Expr *Bytes) {
  exitIf(B.binary(Op::Eq, Bytes, uint64_t{0}), "'realloc' is given a size of 0");
  const Expr *New = allocateBlock(Bytes);
  emit(Stmt::branch(B.convert(Old, Type::Bool), nested([&] {
                      Var *Had = B.variable("old_size", Type::U64);
                      Had->IsUser = true;
                      emit(Stmt::assign(Had, B.call(Intrinsic::BlockBytes, Old)));
                      copyBytes(placeAt(New, Ctx.CharTy), placeAt(Old, Ctx.CharTy),
                                B.call(Intrinsic::Min, {B.read(Had), Bytes}), false);
                      releaseBlock(Old);
                    })));
  return New;
}

std::optional<Value> Lowerer::allocationFunction(const FunctionDecl *Callee, const CallExpr *E) {
  StringRef Name;
  if (isGlobalOperator(Callee))
    Name = Callee->getDeclName().isAnyOperatorNew() ? "operator_new" : "operator_delete";
  else if (Callee->getIdentifier() && !Callee->hasBody() &&
           (Callee->getBuiltinID() ||
            (Callee->isExternC() &&
             Ctx.getSourceManager().isInSystemHeader(Callee->getFirstDecl()->getLocation()))))
    Name = Callee->getName();
  Name.consume_front("__builtin_");
  size_t Fewest = llvm::StringSwitch<size_t>(Name)
                      .Cases({"malloc", "alloca", "free", "operator_new", "operator_delete"}, 1)
                      .Cases({"calloc", "realloc", "aligned_alloc", "memalign"}, 2)
                      .Case("posix_memalign", 3)
                      .Default(SIZE_MAX);
  if (E->getNumArgs() < Fewest)
    return std::nullopt;
  SmallVector<const Expr *, 3> Given;
  for (const clang::Expr *Argument : E->arguments())
    if (Argument->getType()->isScalarType())
      Given.push_back(hold(value(Argument).Low));
    else if (Argument->HasSideEffects(Ctx))
      discard(Argument);

  if (Name == "free" || Name == "operator_delete") {
    releaseBlock(Given[0]);
    return Value();
  }
  if (Name == "realloc")
    return Value{reallocate(Given[0], Given[1])};
  if (Name == "calloc") {
    exitIf(B.binary(Op::Gt, B.binary(Op::Or, Given[0], Given[1]), UINT32_MAX),
           "'calloc' is given a number past 2^32");
    const Expr *Bytes = B.binary(Op::Mul, Given[0], Given[1]);
    Place Block = placeAt(allocateBlock(Bytes), Ctx.CharTy);
    Block.Alignment = 8;
    fillBytes(Block, B.constant(Type::U8, 0), Bytes);
    return Value{Block.Address};
  }
  if (Name == "aligned_alloc" || Name == "memalign")
    return Value{allocateBlock(Given[1], Given[0])};
  if (Name == "posix_memalign") {
    const Expr *Odd = B.binary(Op::And, Given[1], B.binary(Op::Sub, Given[1], 1));
    exitIf(B.logicalOr(B.convert(Odd, Type::Bool), B.binary(Op::Lt, Given[1], 8)),
           "'posix_memalign' fails");
    store(placeAt(Given[0], Ctx.VoidPtrTy), {allocateBlock(Given[2], Given[1])});
    return Value{B.constant(Type::I32, 0)};
  }
  return Value{allocateBlock(Given[0], Given.size() > 1 ? Given[1] : nullptr)};
}

} // namespace parloop
