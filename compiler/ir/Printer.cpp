#include "compiler/ir/Printer.h"

#include "compiler/ir/Intrinsics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <charconv>

using namespace llvm;

namespace parloop {

StringRef nameOf(abi::Type Ty) {
  switch (Ty) {
  case abi::Type::Bool:
    return "bool";
  case abi::Type::I8:
    return "i8";
  case abi::Type::U8:
    return "u8";
  case abi::Type::I16:
    return "i16";
  case abi::Type::U16:
    return "u16";
  case abi::Type::I32:
    return "i32";
  case abi::Type::U32:
    return "u32";
  case abi::Type::I64:
    return "i64";
  case abi::Type::U64:
    return "u64";
  case abi::Type::F32:
    return "f32";
  case abi::Type::F64:
    return "f64";
  }
  llvm_unreachable("not a type");
}

StringRef nameOf(abi::AccessKind Does) {
  switch (Does) {
  case abi::AccessKind::Read:
    return "read";
  case abi::AccessKind::Write:
    return "write";
  case abi::AccessKind::Update:
    return "update";
  }
  llvm_unreachable("not an access");
}

StringRef nameOf(abi::Relation Test) {
  switch (Test) {
  case abi::Relation::Lt:
    return "<";
  case abi::Relation::Le:
    return "<=";
  case abi::Relation::Gt:
    return ">";
  case abi::Relation::Ge:
    return ">=";
  case abi::Relation::Ne:
    return "!=";
  }
  llvm_unreachable("not a relation");
}

std::string literalOf(abi::Type Ty, uint64_t Bits) {
  if (Ty == abi::Type::Bool)
    return Bits ? "true" : "false";
  if (!abi::isFloat(Ty))
    return abi::isSigned(Ty) ? itostr(SignExtend64(Bits, 8 * abi::sizeOf(Ty))) : utostr(Bits);
  char Digits[32];
  char *End = Ty == abi::Type::F32
                  ? std::to_chars(Digits, std::end(Digits),
                                  std::bit_cast<float>(static_cast<uint32_t>(Bits)))
                        .ptr
                  : std::to_chars(Digits, std::end(Digits), std::bit_cast<double>(Bits)).ptr;
  std::string Text(Digits, End);
  return Text.find_first_of(".en") == std::string::npos ? Text + ".0" : Text;
}

static StringRef nameOf(Type Ty) { return Ty == Type::Ptr ? "ptr" : nameOf(toAbi(Ty)); }

static StringRef nameOf(Stage Reached) {
  switch (Reached) {
  case Stage::Lowered:
    return "lowered";
  case Stage::Simplified:
    return "simplified";
  case Stage::Counted:
    return "counted";
  case Stage::Resolved:
    return "resolved";
  case Stage::Numbered:
    return "numbered";
  case Stage::Scheduling:
    return "scheduling";
  case Stage::Kernel:
    return "kernel";
  case Stage::Routine:
    return "routine";
  }
  llvm_unreachable("not a stage");
}

static StringRef nameOf(Memory::Kind Space) {
  switch (Space) {
  case Memory::Kind::Private:
    return "private";
  case Memory::Kind::Host:
    return "host";
  case Memory::Kind::Paged:
    return "paged";
  case Memory::Kind::Group:
    return "group";
  case Memory::Kind::Runtime:
    return "runtime";
  }
  llvm_unreachable("not a memory");
}

namespace {

class Printer {
public:
  explicit Printer(const LoopIR &IR) : IR(IR) {}

  /// The body comes first, since it says which arguments and memories there are to declare.
  void print(raw_ostream &Out, StringRef Name, Stage Reached, ArrayRef<Stmt> Body, bool IsLoop) {
    walk(Body, [&](const Stmt &S) {
      if (S.isJump())
        Labels.try_emplace(S.Label, Labels.size() + 1);
    });
    if (IsLoop)
      scalars();
    std::string Scalars = std::exchange(Text, {});
    statements(Body);
    std::string Statements = std::exchange(Text, {});
    declarations(IsLoop);
    Out << nameOf(Reached) << " " << Name << " {\n" << Text << Scalars << Statements << "}\n";
  }

  std::string headOf(const Stmt &S) {
    switch (S.Is) {
    case Stmt::Kind::Assign:
    case Stmt::Kind::Store:
      return assignment(S);
    case Stmt::Kind::Update: {
      std::string Place = value(S.Place);
      return formatv("atomic {0} {1}, {2}", infoOf(S.Combine).Name, Place, value(S.Value));
    }
    case Stmt::Kind::Effect:
      return value(S.Value);
    case Stmt::Kind::Barrier:
      return S.Fences == Fence::GroupMemory ? "barrier group_memory" : "barrier all_memory";
    case Stmt::Kind::If:
      return "if " + value(S.Value);
    case Stmt::Kind::Loop:
      return "while " + value(S.Value) +
             (S.Unrolling == Stmt::Unroll::Fully   ? " unroll"
              : S.Unrolling == Stmt::Unroll::Never ? " no_unroll"
                                                   : "");
    case Stmt::Kind::For:
      return counted(S);
    case Stmt::Kind::Block:
      return "block";
    case Stmt::Kind::Break:
      return formatv("break L{0}", Labels.lookup(S.Label));
    case Stmt::Kind::Continue:
      return formatv("continue L{0}", Labels.lookup(S.Label));
    case Stmt::Kind::Exit:
      return formatv("exit \"{0}\"",
                     S.ExitIndex < IR.Exits.size() ? IR.Exits[S.ExitIndex].Clause : "");
    case Stmt::Kind::Obstacle:
      return formatv("obstacle \"{0}\"", IR.Obstacles[S.ObstacleIndex].Subject);
    case Stmt::Kind::Call:
      return formatv("call {0}", S.Label);
    case Stmt::Kind::Return:
      return formatv("return {0}", S.Stop);
    }
    llvm_unreachable("not a statement");
  }

private:
  void line(const Twine &Line) { Text += std::string(2 * Depth, ' ') + Line.str() + "\n"; }

  /// Later things of the same name get a number.
  std::string unique(const void *Thing, const Twine &Wanted) {
    std::string &Name = Names[Thing];
    if (Name.empty()) {
      unsigned Uses = ++Taken[Wanted.str()];
      Name = Wanted.str() + (Uses == 1 ? "" : "." + utostr(Uses));
    }
    return Name;
  }

  std::string name(const Var *V) {
    if (V->Role == Var::Kind::Argument)
      Arguments.insert(V);
    return unique(V, (V->Role == Var::Kind::Argument ? "$" : "%") + V->Name);
  }

  std::string name(const Memory *Mem) {
    Memories.insert(Mem);
    return unique(Mem, "@" + Mem->Name);
  }

  /// With its type, the first time.
  std::string target(const Var *V) {
    return Names.contains(V) ? name(V) : (nameOf(V->Ty) + " " + name(V)).str();
  }

  std::string operand(const Expr *E) {
    bool IsInfix = isArithmetic(E->Code) || isComparison(E->Code) || E->is(Op::Select);
    return IsInfix ? "(" + value(E) + ")" : value(E);
  }

  std::string call(StringRef Name, const Expr *E) {
    SmallVector<std::string, 3> Operands;
    for (const Expr *Operand : E->Operands)
      Operands.push_back(value(Operand));
    return formatv("{0}({1})", Name, join(Operands, ", "));
  }

  std::string access(const Expr *E) {
    std::string Mem = E->Mem ? name(E->Mem) : "*";
    return formatv("{0}<{1}>[{2}]{3}", Mem, nameOf(E->Ty), value(E->operand(0)),
                   E->Access.Number ? "#" + utostr(E->Access.Number - 1) : "");
  }

  /// Operands are printed in order, since that numbers the names.
  std::string infix(const Expr *E, ArrayRef<StringRef> Operators) {
    std::string Result = operand(E->operand(0));
    for (auto [Operator, Next] : zip(Operators, E->Operands.drop_front()))
      Result += (" " + Operator + " " + operand(Next)).str();
    return Result;
  }

  std::string value(const Expr *E) {
    switch (E->Code) {
    case Op::Const:
      return literalOf(toAbi(E->Ty), E->Imm);
    case Op::Read: {
      // The address of a copied variable would have the same name as its value.
      const Expr *Definition = E->Variable->Definition;
      return Definition && Definition->is(Op::SlotAddress) ? value(Definition) : name(E->Variable);
    }
    case Op::Object:
      return name(E->Mem);
    case Op::Load:
      return access(E);
    case Op::Field:
      return formatv("field({0}, {1}{2}{3})", value(E->operand(0)), E->Imm,
                     E->Name.empty() ? "" : " ", E->Name);
    case Op::Index:
      return call("index", E);
    case Op::Distance:
      return call("distance", E);
    CASE_ARITHMETIC:
    CASE_COMPARISON:
      return infix(E, operatorOf(E->Code));
    case Op::Neg:
      return "-" + operand(E->operand(0));
    case Op::Not:
      return "!" + operand(E->operand(0));
    case Op::Convert:
      return call(nameOf(E->Ty), E);
    case Op::Bitcast:
      return call(("as_" + nameOf(E->Ty)).str(), E);
    case Op::Select:
      return infix(E, {"?", ":"});
    case Op::Call:
      // OpenCL C has one name for both.
      return call(E->calls(Intrinsic::MulAdd) ? "muladd" : StringRef(infoOf(E->callee()).Name), E);
    case Op::Slot:
      return formatv("slot({0})", E->Imm);
    case Op::SlotAddress:
      return formatv("slot_address({0})", E->Imm);
    case Op::Length:
      return call("length", E);
    case Op::Learned:
      return formatv("learned({0})", E->Imm);
    case Op::TripCount:
      return "trips(" + infix(E, {nameOf(static_cast<abi::Relation>(E->Imm)), "step"}) + ")";
    }
    llvm_unreachable("not an operation");
  }

  std::string assignment(const Stmt &S) {
    std::string Left = S.Target ? target(S.Target) : value(S.Place);
    return Left + " = " + value(S.Value) + (S.Lanes > 1 ? " lanes " + utostr(S.Lanes) : "") +
           (S.Reassociates ? " reassoc" : "");
  }

  std::string counted(const Stmt &S) {
    std::string Index = name(S.Target), Start = S.Start ? operand(S.Start) : "0";
    std::string Range = formatv("for {0} in {1}..{2}", Index, Start, operand(S.Value));
    switch (S.Runs) {
    case ForKind::Parallel:
      return Range + " parallel " + utostr(S.Level);
    case ForKind::Serial:
      return Range + " serial";
    case ForKind::Threads:
      return Range + " threads " + utostr(S.Dimension);
    }
    llvm_unreachable("not a kind of loop");
  }

  void nested(ArrayRef<Stmt> List) {
    ++Depth;
    statements(List);
    --Depth;
  }

  void statements(ArrayRef<Stmt> List) {
    for (const Stmt &S : List) {
      if (!S.isLoop() && !S.is(Stmt::Kind::If) && !S.is(Stmt::Kind::Block)) {
        line(headOf(S));
        continue;
      }
      unsigned Label = Labels.lookup(S.Label);
      line((Label ? "L" + utostr(Label) + ": " : "") + headOf(S) + " {");
      nested(S.Body);
      if (!S.Other.empty())
        line(S.isLoop() ? "} step {" : "} else {");
      nested(S.Other);
      line("}");
    }
  }

  void reduction(const Reduction &R) {
    std::string Line = "reduction ";
    switch (R.Is) {
    case Reduction::Kind::Fold:
      Line += infoOf(R.Combine).Name;
      break;
    case Reduction::Kind::Search:
      Line += "search " + operatorOf(R.Beats).str();
      for (Op Next : R.TieBreaks)
        Line += " " + operatorOf(Next).str();
      break;
    case Reduction::Kind::Last:
      Line += "last";
      break;
    }
    for (const Var *V : R.Variables)
      Line += " " + name(V);
    if (R.ChangedAt)
      Line += " changed_at " + name(R.ChangedAt);
    line(Line + (R.Scale ? " scale " + name(R.Scale) : ""));
  }

  void scalars() {
    for (const Cell &C : IR.Cells) {
      std::string Line = "cell " + target(C.Variable);
      Line += " = " + value(C.Initial);
      line(Line + (C.DeadAfter ? " dead_after" : C.Final ? " finally " + value(C.Final) : ""));
    }
    for (const Reduction &R : IR.Reductions)
      reduction(R);
  }

  /// A procedure's arguments and program data are those of its loop, so they are not repeated.
  void declarations(bool IsLoop) {
    for (const Memory *Mem : Memories)
      if (Mem->Space != Memory::Kind::Runtime && (IsLoop || !Mem->holdsProgramData()))
        line(nameOf(Mem->Space) + " " + name(Mem) +
             (Mem->Address ? " at " + value(Mem->Address) : "") +
             (Mem->Bytes  ? " size " + value(Mem->Bytes)
              : Mem->Size ? " size " + utostr(Mem->Size)
                          : ""));
    // A definition may name further arguments.
    for (size_t Next = 0; IsLoop && Next < Arguments.size(); ++Next) {
      const Var *V = Arguments[Next];
      line("argument " + nameOf(V->Ty) + " " + name(V) + " = " + value(V->Definition));
    }
  }

  const LoopIR &IR;
  DenseMap<const void *, std::string> Names;
  StringMap<unsigned> Taken;
  DenseMap<unsigned, unsigned> Labels;
  SetVector<const Var *> Arguments;
  SetVector<const Memory *> Memories;
  std::string Text;
  size_t Depth = 1;
};

} // namespace

void printLoop(raw_ostream &Out, const LoopIR &IR) {
  Printer(IR).print(Out, IR.Name, IR.Reached, IR.Body, /*IsLoop=*/true);
}

void printProcedure(raw_ostream &Out, const LoopIR &IR, const Procedure &Code) {
  Printer(IR).print(Out, Code.Name, Code.Reached, Code.Body, /*IsLoop=*/false);
}

std::string describeStatement(const LoopIR &IR, const Stmt &S) { return Printer(IR).headOf(S); }

} // namespace parloop
