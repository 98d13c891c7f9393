#include "compiler/gpu/opencl/ExprPrinter.h"

#include "compiler/ir/Intrinsics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>
#include <cmath>

using namespace llvm;

namespace parloop::opencl {

ExprPrinter::ExprPrinter(const LoopIR &IR, ArrayRef<Stmt> Body, Prelude &Helpers)
    : B(IR.B), Helpers(Helpers), FastMath(IR.Floats.FastMath) {
  walkAccesses(Body, [&](const Expr *Place, const Stmt *Writer) {
    Array &Used = Arrays[Place->Mem];
    Used.Mixed |= Place->Access.MayAlias ||
                  (!IR.Options.StrictAliasing && Place->Mem->holdsProgramData()) ||
                  (Used.Accessed && storedName(Used.Element) != storedName(Place->Ty));
    if (!Used.Accessed || sizeOf(Place->Ty) > sizeOf(Used.Element))
      Used.Element = Place->Ty;
    Used.Accessed = true;
    Used.Written |= Writer != nullptr;
  });
  SetVector<const Var *> Named;
  walk(Body, [&](const Stmt &S) {
    if (S.Lanes > 1)
      Arrays[S.Place->Mem].Wide = Arrays[S.Value->Mem].Wide = true;
    if (S.Target && S.Target->IsUser)
      Named.insert(S.Target);
    walkOperands(S, [&](const Expr *E) {
      Helpers.Requires.Double |= E->Ty == Type::F64;
      Helpers.Requires.Float |= E->Ty == Type::F32;
      if (E->is(Op::Object) && E->Mem->Space != Memory::Kind::Private)
        Arrays[E->Mem].Written = true;
      if (E->Variable && E->Variable->Role == Var::Kind::Argument)
        Arguments.insert(E->Variable);
    });
  });
  // The user's names are given out first, so that they stay as they are.
  for (auto &[Mem, Used] : Arrays)
    if (Mem->Space != Memory::Kind::Runtime)
      Used.Name = Names.unique(Mem->Name);
  for (const Var *V : Named)
    nameOf(V);
  for (const Var *V : Arguments)
    nameOf(V);
  for (auto &[Mem, Used] : Arrays)
    if (Used.Name.empty())
      Used.Name = Names.unique(Mem->Name);
}

const std::string &ExprPrinter::nameOf(const Var *V) {
  std::string &Name = Variables[V];
  bool IsAddress = V->Role == Var::Kind::Argument && V->Ty == Type::Ptr;
  if (Name.empty())
    Name = Names.unique(V->Name + (IsAddress ? "_address" : ""));
  return Name;
}

std::string ExprPrinter::pointee(const Memory *Mem, Type Ty, bool MayAlias) {
  StringRef Space = Mem->Space == Memory::Kind::Private ? ""
                    : Mem->Space == Memory::Kind::Group ? "__local "
                                                        : "__global ";
  return Space.str() +
         (MayAlias && sizeOf(Ty) > 1 ? Helpers.aliasingType(Ty) : storedName(Ty).str());
}

std::string ExprPrinter::elementType(Memory *Mem) {
  const Array &Used = Arrays[Mem];
  return pointee(Mem, Used.Element, Used.Mixed);
}

/// A byte offset in units of \p Size, if its form shows that it is a multiple.
static const Expr *inUnits(Builder &B, const Expr *Offset, int64_t Size) {
  if (Size == 1)
    return Offset;
  if (Offset->is(Op::Const))
    return Offset->signedValue() % Size ? nullptr
                                        : B.constant(Offset->Ty, Offset->signedValue() / Size);
  if (Offset->is(Op::Mul))
    for (unsigned Side : {1, 0})
      if (const Expr *Factor = inUnits(B, Offset->operand(Side), Size))
        return B.binary(Op::Mul, Offset->operand(1 - Side), Factor);
  if (!Offset->is(Op::Add) && !Offset->is(Op::Sub))
    return nullptr;
  const Expr *L = inUnits(B, Offset->operand(0), Size), *R = inUnits(B, Offset->operand(1), Size);
  return L && R ? B.binary(Offset->Code, L, R) : nullptr;
}

std::string ExprPrinter::place(const Expr *Load) {
  const Array &Used = Arrays[Load->Mem];
  std::string Type = pointee(Load->Mem, Load->Ty, Used.Mixed);
  const Expr *Position = inUnits(B, Load->operand(0), sizeOf(Load->Ty));
  if (!Position)
    return formatv("*({0} *)(({1} *){2} + {3})", Type, pointee(Load->Mem, Type::I8, false),
                   Used.Name, print(Load->operand(0), Multiplying));
  if (Position->is(Op::Convert) && isInteger(Position->operand(0)->Ty))
    Position = Position->operand(0);
  std::string Subscript =
      Position->is(Op::Const) && isSigned(Position->Ty) && isInt<32>(Position->signedValue())
          ? std::to_string(Position->signedValue())
          : print(Position);
  if (storedName(Load->Ty) == storedName(Used.Element))
    return Used.Name + "[" + Subscript + "]";
  return formatv("(({0} *){1})[{2}]", Type, Used.Name, Subscript);
}

std::string ExprPrinter::widePlace(const Expr *First, unsigned Lanes) {
  return formatv("*({0}{1} *)&{2}", pointee(First->Mem, First->Ty, false), Lanes, place(First));
}

static std::string floatLiteral(const Expr *E) {
  double Value = floatValue(E);
  bool IsFloat = E->Ty == Type::F32;
  if (!std::isfinite(Value))
    return formatv("as_{0}({1:x}{2})", typeName(E->Ty), E->Imm, IsFloat ? "u" : "UL");
  char Digits[32];
  char *End = IsFloat ? std::to_chars(Digits, std::end(Digits), static_cast<float>(Value)).ptr
                      : std::to_chars(Digits, std::end(Digits), Value).ptr;
  std::string Text(Digits, End);
  return Text + (Text.find_first_of(".e") == std::string::npos ? ".0" : "") + (IsFloat ? "f" : "");
}

static std::string literal(const Expr *E) {
  if (isFloat(E->Ty))
    return floatLiteral(E);
  if (E->Ty == Type::Bool)
    return E->Imm ? "true" : "false";
  StringRef Long = sizeOf(E->Ty) == 8 ? "L" : "";
  if (!isSigned(E->Ty))
    return std::to_string(E->Imm) + (sizeOf(E->Ty) < 4 ? "" : Long.empty() ? "u" : "UL");
  // The lowest number has no positive counterpart.
  if (E->signedValue() == minIntN(8LL * sizeOf(E->Ty)))
    return formatv("({0}{1} - 1)", E->signedValue() + 1, Long);
  return std::to_string(E->signedValue()) + Long.str();
}

std::string ExprPrinter::call(StringRef Name, ArrayRef<const Expr *> Operands) {
  Helpers.use(Name);
  auto Passed = [&](const Expr *E) {
    return E->is(Op::Object) && Arrays.contains(E->Mem) ? Arrays[E->Mem].Name : print(E);
  };
  return Name.str() + "(" + join(map_range(Operands, Passed), ", ") + ")";
}

/// Whether the user has allowed what `-funsafe-math-optimizations` does, which flushes denormals.
static bool isUnsafe(FastMathFlags FastMath) {
  return FastMath.approxFunc() && FastMath.allowReciprocal() && FastMath.allowReassoc() &&
         FastMath.noSignedZeros();
}

std::string ExprPrinter::intrinsic(const Expr *E) {
  if (E->calls(Intrinsic::TeamReduce))
    return call(Helpers.teamReduce(static_cast<Combiner>(E->Operands.back()->Imm), E->Ty),
                E->Operands.drop_back());
  const IntrinsicInfo &Info = infoOf(E->callee());
  if (E->Ty == Type::F32) {
    bool IsRoot = E->calls(Intrinsic::Sqrt);
    if (IsRoot && isUnsafe(FastMath))
      return call("native_sqrt", E->Operands);
    std::string Rough = ("rough_" + Info.Name + "f").str();
    if (FastMath.approxFunc() && Prelude::hasHelper(Rough))
      return call(Rough, E->Operands);
    if (IsRoot)
      return call("fsqrt", E->Operands);
  }
  bool Mends = Info.Is == IntrinsicInfo::Exactness::Mended && !FastMath.approxFunc();
  std::string Name = ((Mends ? "exact_" : "") + Info.Name).str();
  if (Info.isOverloaded() && E->operand(0)->Ty == Type::F32 && Prelude::hasHelper(Name))
    Name += 'f';
  return call(Name, E->Operands);
}

static bool dividesRoughly(FastMathFlags FastMath) {
  return FastMath.approxFunc() && FastMath.allowReciprocal();
}

/// Whether \p E is a division that is not printed with `/`.
static bool isSpecialQuotient(const Expr *E, FastMathFlags FastMath) {
  return E->is(Op::Div) && (E->Ty == Type::F32 ||
                            (dividesRoughly(FastMath) && E->operand(1)->calls(Intrinsic::Sqrt)));
}

std::pair<std::string, ExprPrinter::Precedence> ExprPrinter::floatQuotient(const Expr *E) {
  if (!dividesRoughly(FastMath))
    return {call("fdiv", E->Operands), Tightest};
  bool Flushes = isUnsafe(FastMath) && E->Ty == Type::F32;
  if (!E->operand(1)->calls(Intrinsic::Sqrt))
    return {call(Flushes ? "native_divide" : "rough_divide", E->Operands), Tightest};
  std::string Dividend = print(E->operand(0), Multiplying);
  return {Dividend + " * " + call(Flushes ? "native_rsqrt" : "rsqrt", E->operand(1)->Operands),
          Multiplying};
}

static bool isAdditive(Op Code) { return Code == Op::Add || Code == Op::Sub; }

// Bitwise operators get the parentheses that people expect.
std::pair<std::string, ExprPrinter::Precedence> ExprPrinter::infix(const Expr *E) {
  if (isSpecialQuotient(E, FastMath))
    return floatQuotient(E);
  Precedence Own = isComparison(E->Code)                                ? Comparing
                   : isAdditive(E->Code)                                ? Adding
                   : is_contained({Op::Mul, Op::Div, Op::Rem}, E->Code) ? Multiplying
                                                                        : Bitwise;
  Precedence Right = Own == Bitwise ? Tightest : static_cast<Precedence>(Own + 1);
  Precedence Left = Own == Adding || Own == Multiplying ? Own : Right;
  std::string First = print(E->operand(0), Left);
  return {formatv("{0} {1} {2}", First, operatorOf(E->Code), print(E->operand(1), Right)), Own};
}

std::pair<std::string, ExprPrinter::Precedence> ExprPrinter::selection(const Expr *E) {
  bool IsAnd = E->Ty == Type::Bool && E->operand(2)->isConst(0);
  bool IsOr = E->Ty == Type::Bool && E->operand(1)->isConst(1);
  if (IsAnd || IsOr) {
    auto Side = [&](const Expr *Part) {
      bool Same = Part->is(Op::Select) &&
                  (IsAnd ? Part->operand(2)->isConst(0)
                         : Part->operand(1)->isConst(1) && !Part->operand(2)->isConst(0));
      return print(Part, Same ? Logical : Comparing);
    };
    std::string First = Side(E->operand(0));
    return {First + (IsAnd ? " && " : " || ") + Side(E->operand(IsAnd ? 1 : 2)), Logical};
  }
  std::string Condition = print(E->operand(0), Logical), Then = print(E->operand(1), Logical);
  return {Condition + " ? " + Then + " : " + print(E->operand(2)), Loosest};
}

std::pair<std::string, ExprPrinter::Precedence> ExprPrinter::spell(const Expr *E) {
  auto Unsigned = [&](unsigned I) { return B.convert(E->operand(I), Type::U64); };
  switch (E->Code) {
  case Op::Const:
    return {literal(E), Tightest};
  case Op::Read:
    return {nameOf(E->Variable), Tightest};
  case Op::Object:
    if (E->Mem->Space == Memory::Kind::Private)
      return {formatv("{0:x}UL", E->Mem->privateAddress()), Tightest};
    return {Arrays[E->Mem].Name, Tightest};
  case Op::Load:
    return E->Ty == Type::Bool ? std::pair{place(E) + " != 0", Comparing}
                               : std::pair{place(E), Tightest};
  case Op::Field:
    return spell(B.binary(Op::Add, Unsigned(0), E->Imm));
  case Op::Index:
    return {print(E->operand(0), Adding) + " + " + print(E->operand(1), Multiplying), Adding};
  case Op::Distance:
    return spell(B.convert(B.binary(Op::Sub, Unsigned(0), Unsigned(1)), Type::I64));
  case Op::Neg: {
    std::string Operand = print(E->operand(0), Tightest);
    return {Operand[0] == '-' ? "-(" + Operand + ")" : "-" + Operand, Tightest};
  }
  case Op::Not:
    return {"!" + print(E->operand(0), Tightest), Tightest};
  case Op::Convert:
    if (typeName(E->Ty) == typeName(E->operand(0)->Ty))
      return spell(E->operand(0));
    return {"(" + typeName(E->Ty).str() + ")" + print(E->operand(0), Tightest), Tightest};
  case Op::Bitcast:
    return {call(("as_" + typeName(E->Ty)).str(), E->Operands), Tightest};
  case Op::Select:
    return selection(E);
  case Op::Call:
    return {intrinsic(E), Tightest};
  CASE_ARITHMETIC:
  CASE_COMPARISON:
    return infix(E);
  case Op::Slot:
  case Op::SlotAddress:
  case Op::Learned:
  case Op::TripCount:
  case Op::Length:
    break;
  }
  llvm_unreachable("only the definition of an argument has that");
}

std::string ExprPrinter::print(const Expr *E, Precedence AtLeast) {
  auto [Text, Own] = spell(E);
  return Own < AtLeast ? "(" + Text + ")" : Text;
}

std::string ExprPrinter::assignment(const Expr *Target, const Expr *Value) {
  std::string Left = Target->is(Op::Load) ? place(Target) : print(Target);
  bool Compound = isArithmetic(Value->Code) && !isSpecialQuotient(Value, FastMath) &&
                  same(Value->operand(0), Target);
  if (!Compound)
    return Left + " = " + print(Value);
  std::string Operator = operatorOf(Value->Code).str();
  if (isAdditive(Value->Code) && isInteger(Value->Ty) && Value->operand(1)->isConst(1))
    return Operator + Operator + Left;
  return Left + " " + Operator + "= " + print(Value->operand(1));
}

} // namespace parloop::opencl
