#include "compiler/cpu/Emitter.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace parloop::cpu {

llvm::Type *Emitter::typeOf(Type Ty) {
  llvm::Type *One = IR.getIntNTy(Ty == Type::Bool ? 1 : 8 * sizeOf(Ty));
  if (isFloat(Ty))
    One = Ty == Type::F32 ? IR.getFloatTy() : IR.getDoubleTy();
  return Width ? FixedVectorType::get(One, Width) : One;
}

Value *Emitter::scalar(const Expr *E) {
  SaveAndRestore One(Width, 0U);
  return value(E);
}

Value *Emitter::taskMember(size_t Offset) {
  return Entry.CreateLoad(IR.getPtrTy(),
                          Entry.CreateConstGEP1_64(IR.getInt8Ty(), F.getArg(0), Offset));
}

/// The value of an argument, or the address of any other variable.
Value *Emitter::variable(const Var *V) {
  Value *&Known = Made[V];
  if (Known)
    return Known;
  if (V->Role == Var::Kind::Argument) {
    Value *Word =
        Entry.CreateConstGEP1_64(IR.getInt64Ty(), taskMember(offsetof(abi::Task, Arguments)),
                                 C.argument(C.B.read(const_cast<Var *>(V))));
    return Known = Entry.CreateTrunc(Entry.CreateLoad(storedType(V->Ty), Word), typeOf(V->Ty));
  }
  Known = Entry.CreateAlloca(typeOf(V->Ty));
  Entry.CreateStore(Constant::getNullValue(typeOf(V->Ty)), Known);
  return Known;
}

Value *Emitter::base(Memory *Mem) {
  Value *&Known = Made[Mem];
  if (Known)
    return Known;
  if (const Expr *Offset = C.IR.Pool.lookup(Mem))
    return Known = Entry.CreatePtrAdd(taskMember(offsetof(abi::Task, Pool)),
                                      variable(C.B.argument("offset", Offset)->Variable));
  if (Mem->Space == Memory::Kind::Private) {
    AllocaInst *Array =
        Entry.CreateAlloca(ArrayType::get(IR.getInt8Ty(), std::max<uint64_t>(Mem->Size, 8)));
    Array->setAlignment(Align(Mem->Size < 64 ? 16 : 64));
    return Known = Array;
  }
  if (Mem->holdsProgramData()) {
    Value *Table = taskMember(offsetof(abi::Task, Bases));
    return Known = Entry.CreateLoad(IR.getPtrTy(), Entry.CreateConstGEP1_64(IR.getInt64Ty(), Table,
                                                                            C.Bases.lookup(Mem)));
  }
  if (R.Scratch.contains(Mem))
    return Known = Entry.CreatePtrAdd(taskMember(offsetof(abi::Task, Scratch)),
                                      IR.getInt64(R.Scratch.at(Mem)));
  if (Mem == C.Task)
    return Known = F.getArg(0);
  return Known = taskMember(Mem == C.Record    ? offsetof(abi::Task, Record)
                            : Mem == C.Status  ? offsetof(abi::Task, Status)
                            : Mem == C.Windows ? offsetof(abi::Task, Windows)
                            : Mem == C.Missed  ? offsetof(abi::Task, Missed)
                                               : offsetof(abi::Task, Watched));
}

/// The I64 \p Offset without the constants that are added in it, and their sum.
static std::pair<const Expr *, int64_t> peelConstants(Builder &B, const Expr *Offset) {
  bool IsConstant = Offset->Operands.size() == 2 && Offset->operand(1)->is(Op::Const) &&
                    isInt<16>(Offset->operand(1)->signedValue());
  if (Offset->is(Op::Convert) && Offset->operand(0)->Ty == Type::I32 &&
      Offset->operand(0)->is(Op::Add) && Offset->operand(0)->operand(1)->is(Op::Const))
    return {B.convert(Offset->operand(0)->operand(0), Type::I64),
            Offset->operand(0)->operand(1)->signedValue()};
  if (!Offset->is(Op::Add) && !(Offset->is(Op::Mul) && IsConstant))
    return {Offset, 0};
  auto [Left, First] = peelConstants(B, Offset->operand(0));
  if (Offset->is(Op::Mul))
    return isInt<32>(First) ? std::pair(B.binary(Op::Mul, Left, Offset->operand(1)),
                                        First * Offset->operand(1)->signedValue())
                            : std::pair(Offset, int64_t{0});
  if (IsConstant)
    return {Left, First + Offset->operand(1)->signedValue()};
  auto [Right, Second] = peelConstants(B, Offset->operand(1));
  return {B.binary(Op::Add, Left, Right), First + Second};
}

Value *Emitter::address(const Expr *Place) {
  const Expr *Offset = Place->operand(0);
  if (Place->Mem->Space != Memory::Kind::Paged) {
    // Otherwise LLVM cannot tell the members of a record apart, and keeps none in a register.
    int64_t Constant = 0;
    if (Place->Mem->Space == Memory::Kind::Host && C.shapeOf(Place).Indirect)
      std::tie(Offset, Constant) = peelConstants(C.B, Offset);
    GEPNoWrapFlags Flags = GEPNoWrapFlags::noUnsignedSignedWrap();
    Value *Record = IR.CreatePtrAdd(base(Place->Mem), value(Offset), "", Flags);
    return Constant ? IR.CreatePtrAdd(Record, IR.getInt64(Constant), "", Flags) : Record;
  }
  // The pointer that was loaded comes first in the sum. LLVM follows only what is added to one.
  SmallVector<const Expr *> Terms;
  for (;; Offset = Offset->operand(0)) {
    if (Offset->is(Op::Add) || Offset->is(Op::Index))
      Terms.push_back(Offset->operand(1));
    else if (Offset->is(Op::Field))
      Terms.push_back(C.B.constant(Type::I64, Offset->Imm));
    else if (!Offset->is(Op::Convert) || Offset->operand(0)->Ty != Type::Ptr)
      break;
  }
  Value *Pointer = IR.CreateIntToPtr(value(Offset), IR.getPtrTy());
  if (!R.AtomicUpdates && C.shapeOf(Place).Does == abi::AccessKind::Update)
    Pointer = IR.CreatePtrAdd(Pointer, IR.CreatePtrToInt(base(Place->Mem), IR.getInt64Ty()));
  for (const Expr *Term : reverse(Terms))
    Pointer = IR.CreatePtrAdd(Pointer, value(Term));
  return Pointer;
}

void Emitter::describe(Instruction *Access, const Expr *Place) {
  LLVMContext &Ctx = F.getContext();
  Memory *Mem = Place->Mem;
  setLoadStoreAlignment(Access, Align(sizeOf(Place->Ty)));
  if (Mem == C.Task || Mem == C.Windows || Mem == C.Watched)
    Access->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(Ctx, {}));
  if (Group && (Mem->holdsProgramData() || Mem == C.Task))
    Access->setMetadata(LLVMContext::MD_access_group, Group);
  if (Scopes.contains(Mem)) {
    SmallVector<Metadata *> Others;
    for (auto [Other, Scope] : Scopes)
      if (Other != Mem &&
          (R.DisjointBases || !Mem->holdsProgramData() || !Other->holdsProgramData()))
        Others.push_back(Scope);
    Access->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(Ctx, Scopes[Mem]));
    Access->setMetadata(LLVMContext::MD_noalias, MDNode::get(Ctx, Others));
  }
  if (!Mem->holdsProgramData())
    return;
  if (auto Class = C.Plan.Accesses[Place->Access.Number - 1].Class; Class != abi::AliasClass::Any) {
    MDBuilder Nodes(Ctx);
    MDNode *Kind = Nodes.createTBAAScalarTypeNode(std::to_string(static_cast<int>(Class)),
                                                  Nodes.createTBAARoot("parloop"));
    Access->setMetadata(LLVMContext::MD_tbaa, Nodes.createTBAAStructTagNode(Kind, Kind, 0));
  }
}

Value *Emitter::load(const Expr *Place) {
  LoadInst *Loaded = IR.CreateAlignedLoad(storedType(Place->Ty), address(Place), Align(1));
  describe(Loaded, Place);
  return Place->Ty == Type::Bool ? IR.CreateIsNotNull(Loaded) : Loaded;
}

Value *Emitter::convert(Value *V, Type From, Type To) {
  llvm::Type *Target = typeOf(To);
  if (isFloat(From) && isFloat(To))
    return IR.CreateFPCast(V, Target);
  if (isFloat(To))
    return isSigned(From) ? IR.CreateSIToFP(V, Target) : IR.CreateUIToFP(V, Target);
  if (!isFloat(From))
    return IR.CreateIntCast(V, Target, isSigned(From));
  // A probe may convert a number that is out of range, and must then go on with some value.
  return IR.CreateFreeze(isSigned(To) ? IR.CreateFPToSI(V, Target) : IR.CreateFPToUI(V, Target));
}

static CmpInst::Predicate predicateOf(Op Comparison, Type Ty) {
  using enum CmpInst::Predicate;
  auto ByType = [Ty](auto Float, auto Signed, auto Unsigned) {
    return isFloat(Ty) ? Float : isSigned(Ty) ? Signed : Unsigned;
  };
  switch (Comparison) {
  case Op::Lt:
    return ByType(FCMP_OLT, ICMP_SLT, ICMP_ULT);
  case Op::Le:
    return ByType(FCMP_OLE, ICMP_SLE, ICMP_ULE);
  case Op::Gt:
    return ByType(FCMP_OGT, ICMP_SGT, ICMP_UGT);
  case Op::Ge:
    return ByType(FCMP_OGE, ICMP_SGE, ICMP_UGE);
  case Op::Eq:
    return ByType(FCMP_OEQ, ICMP_EQ, ICMP_EQ);
  case Op::Ne:
    return ByType(FCMP_UNE, ICMP_NE, ICMP_NE);
  default:
    llvm_unreachable("not a comparison");
  }
}

Value *Emitter::comparison(const Expr *E) {
  Value *L = value(E->operand(0));
  return IR.CreateCmp(predicateOf(E->Code, E->operand(0)->Ty), L, value(E->operand(1)));
}

Value *Emitter::binary(const Expr *E) {
  Value *X = value(E->operand(0)), *Y = value(E->operand(1));
  bool Float = isFloat(E->Ty), Signed = isSigned(E->Ty);
  bool NeverWraps = Signed && sizeOf(E->Ty) >= 4 && !Width && !MayBeIdle;
  if (E->is(Op::Shl) || E->is(Op::Shr))
    Y = IR.CreateAnd(IR.CreateZExtOrTrunc(Y, X->getType()), 8 * sizeOf(E->Ty) - 1);
  switch (E->Code) {
  case Op::Index:
    return IR.CreateAdd(X, Y);
  case Op::Distance:
    return IR.CreateSub(X, Y);
  case Op::Add:
    return Float ? IR.CreateFAdd(X, Y) : IR.CreateAdd(X, Y, "", false, NeverWraps);
  case Op::Sub:
    return Float ? IR.CreateFSub(X, Y) : IR.CreateSub(X, Y, "", false, NeverWraps);
  case Op::Mul:
    return Float ? IR.CreateFMul(X, Y) : IR.CreateMul(X, Y, "", false, NeverWraps);
  case Op::Div:
    return Float ? IR.CreateFDiv(X, Y) : Signed ? IR.CreateSDiv(X, Y) : IR.CreateUDiv(X, Y);
  case Op::Rem:
    return Signed ? IR.CreateSRem(X, Y) : IR.CreateURem(X, Y);
  case Op::Shl:
    return IR.CreateShl(X, Y);
  case Op::Shr:
    return Signed ? IR.CreateAShr(X, Y) : IR.CreateLShr(X, Y);
  case Op::And:
    return IR.CreateAnd(X, Y);
  case Op::Or:
    return IR.CreateOr(X, Y);
  case Op::Xor:
    return IR.CreateXor(X, Y);
  default:
    llvm_unreachable("not a binary operation");
  }
}

Value *Emitter::selection(const Expr *E) {
  Block *Then = block(), *Else = block(), *End = block();
  IR.CreateCondBr(scalar(E->operand(0)), Then, Else);
  PHINode *Chosen = PHINode::Create(typeOf(E->Ty), 2, "", End);
  for (auto [Side, Operand] : {std::pair{Then, 1U}, {Else, 2U}}) {
    IR.SetInsertPoint(Side);
    Value *Result = value(E->operand(Operand));
    Chosen->addIncoming(Result, IR.GetInsertBlock());
    jump(End, End);
  }
  return Chosen;
}

/// `(long)(i - n)` as `(long)i - (long)n`, in which LLVM can see how a subscript moves.
static const Expr *widened(Builder &B, const Expr *E) {
  const Expr *Sum = E->operand(0);
  if (E->Ty != Type::I64 || Sum->Ty != Type::I32 || Sum->HasLoad ||
      !(Sum->is(Op::Add) || Sum->is(Op::Sub)))
    return nullptr;
  const Expr *Wide =
      B.binary(Sum->Code, B.convert(Sum->operand(0), E->Ty), B.convert(Sum->operand(1), E->Ty));
  return Wide->is(Sum->Code) ? Wide : nullptr;
}

Value *Emitter::value(const Expr *E) {
  switch (E->Code) {
  case Op::Const:
    return IR.CreateBitCast(IR.getIntN(typeOf(E->Ty)->getScalarSizeInBits(), E->Imm),
                            typeOf(E->Ty));
  case Op::Read: {
    Value *V = variable(E->Variable);
    return E->Variable->Role == Var::Kind::Argument ? V : IR.CreateLoad(typeOf(E->Ty), V);
  }
  case Op::Object:
    return IR.getInt64(E->Mem->privateAddress());
  case Op::Load:
    return load(E);
  case Op::Field:
    return IR.CreateAdd(value(E->operand(0)), ConstantInt::get(typeOf(E->Ty), E->Imm));
  case Op::Neg:
    return IR.CreateFNeg(value(E->operand(0)));
  case Op::Not:
    return IR.CreateNot(value(E->operand(0)));
  case Op::Convert:
    if (const Expr *Wide = widened(C.B, E))
      return binary(Wide);
    return convert(value(E->operand(0)), E->operand(0)->Ty, E->Ty);
  case Op::Bitcast:
    return IR.CreateBitCast(value(E->operand(0)), typeOf(E->Ty));
  case Op::Select:
    return selection(E);
  case Op::Call:
    return call(E);
  case Op::Slot:
  case Op::SlotAddress:
  case Op::Learned:
  case Op::TripCount:
  case Op::Length:
    return variable(C.B.argument("value", E)->Variable);
  case Op::Index:
  case Op::Distance:
  CASE_ARITHMETIC:
    return binary(E);
  CASE_COMPARISON:
    return comparison(E);
  }
  llvm_unreachable("not an operation");
}

} // namespace parloop::cpu
