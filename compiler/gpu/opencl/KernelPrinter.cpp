#include "compiler/gpu/opencl/KernelPrinter.h"

#include "compiler/gpu/opencl/ExprPrinter.h"
#include "compiler/ir/Intrinsics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::opencl {

static constexpr size_t LineWidth = 100;

namespace {

/// Finds the variables that can be declared where they are first assigned.
class Declarations {
public:
  explicit Declarations(ArrayRef<Stmt> Body) {
    visit(Body, true);
    for (const auto &[V, Uses] : Variables)
      if (!Uses.Declarer || Uses.Last > Ends[Uses.List])
        AtTop.insert(V);
  }

  bool declares(const Stmt &S) const {
    return S.Target && !AtTop.contains(S.Target) && Variables.lookup(S.Target).Declarer == &S;
  }

  bool isLastUsedIn(const Var *V, const Stmt &S) const {
    return Variables.lookup(V).Last <= Ends.lookup(&S);
  }

  SetVector<const Var *> AtTop;

private:
  struct Span {
    const Stmt *Declarer = nullptr;
    const Stmt *List = nullptr; ///< The last statement of the list that it is in.
    unsigned Last = 0;
  };

  void visit(ArrayRef<Stmt> List, bool MayDeclare) {
    for (const Stmt &S : List) {
      ++Position;
      walkOperands(S, [&](const Expr *E) {
        if (E->Variable && E->Variable->Role == Var::Kind::Local)
          Variables[E->Variable].Last = Position;
      });
      if (S.Target)
        Variables.try_emplace(S.Target, Span{MayDeclare ? &S : nullptr, &List.back()})
            .first->second.Last = Position;
      visit(S.Body, true);
      visit(S.Other, !S.isLoop());
      Ends[&S] = Position;
    }
  }

  MapVector<const Var *, Span> Variables;
  DenseMap<const Stmt *, unsigned> Ends;
  unsigned Position = 0;
};

class KernelPrinter {
public:
  KernelPrinter(const LoopIR &IR, const gpu::RuntimeBuffers &Buffers, ArrayRef<Stmt> Body,
                Prelude &Helpers)
      : B(IR.B), Buffers(Buffers), Body(Body), Helpers(Helpers), Exprs(IR, Body, Helpers),
        Declared(Body) {}

  std::string run(Signature &Printed) {
    SmallVector<std::string> Parameters;
    for (const auto &[Mem, Used] : Exprs.Arrays)
      declareMemory(Mem, Used, Parameters, Printed);
    for (Var *V : Exprs.Arguments) {
      Parameters.push_back((storedName(V->Ty) + " " + Exprs.nameOf(V)).str());
      Printed.Parameters.push_back({.Argument = V});
    }
    for (const Var *V : Declared.AtTop)
      line(typeName(V->Ty) + " " + Exprs.nameOf(V) + " = 0;");
    if (Body.back().is(Stmt::Kind::Block))
      Outermost = Body.back().Label;
    statements(Body);

    std::string Head = "__kernel void " + Printed.Name + "(";
    size_t Column = Head.size();
    for (const auto &[Position, Parameter] : enumerate(Parameters)) {
      bool Wraps = Column + Parameter.size() + 5 > LineWidth;
      Head += Position ? (Wraps ? ",\n    " : ", ") : "";
      Head += Parameter;
      Column = (Position && Wraps ? 2 : Column) + 2 + Parameter.size();
    }
    return Attributes + Head + ") {\n" + Text + "}\n";
  }

private:
  void line(const Twine &Line) { Text += std::string(2 * Depth, ' ') + Line.str() + "\n"; }

  void declareMemory(Memory *Mem, const ExprPrinter::Array &Used,
                     SmallVectorImpl<std::string> &Parameters, Signature &Printed) {
    std::string Element = Exprs.elementType(Mem);
    if (Mem->Space == Memory::Kind::Private || Mem->Space == Memory::Kind::Group) {
      uint64_t Length = std::max<uint64_t>(1, divideCeil(Mem->Size, sizeOf(Used.Element)));
      return line(formatv("{0} {1}[{2}]{3};", Element, Used.Name, Length,
                          Used.Wide ? " __attribute__((aligned(16)))" : ""));
    }
    Printed.Parameters.push_back({.Mem = Mem});
    if (Mem->Space == Memory::Kind::Runtime)
      if (std::optional<Type> Scalar = Buffers.parameterOf(Mem).Scalar)
        return Parameters.push_back((typeName(*Scalar) + " " + Used.Name).str());
    StringRef Const = Used.Written ? "" : "const ", Restrict = Printed.Restrict ? "restrict " : "";
    if (Buffers.isPool(Mem))
      return Parameters.push_back(formatv("{0}{1} *restrict {2}", Const, Element, Used.Name));
    if (Mem->Space != Memory::Kind::Host)
      return Parameters.push_back(formatv("{0}{1} *{2}{3}", Const, Element,
                                          Mem->holdsProgramData() ? Restrict : "", Used.Name));
    std::string Buffer = Exprs.Names.unique(Mem->Name + "_buffer");
    std::string Offset = Exprs.Names.unique(Mem->Name + "_offset");
    Parameters.push_back(
        formatv("{0}__global char *{1}{2}, long {3}", Const, Restrict, Buffer, Offset));
    Printed.Parameters.push_back({.Mem = Mem, .IsOffset = true});
    line(
        formatv("{0}{1} *{2} = ({0}{1} *)({3} + {4});", Const, Element, Used.Name, Buffer, Offset));
  }

  static bool isSimple(const Stmt &S) {
    return S.is(Stmt::Kind::Assign) || S.is(Stmt::Kind::Effect) || S.writesMemory();
  }

  std::string simple(const Stmt &S) {
    if (S.is(Stmt::Kind::Effect))
      return Exprs.print(S.Value);
    if (Declared.declares(S))
      return formatv("{0} {1} = {2}", typeName(S.Target->Ty), Exprs.nameOf(S.Target),
                     Exprs.print(S.Value));
    if (S.Lanes > 1)
      return Exprs.widePlace(S.Place, S.Lanes) + " = " + Exprs.widePlace(S.Value, S.Lanes);
    // Threads that set an element all set it to the same value.
    if (!S.is(Stmt::Kind::Update) || S.Combine == Combiner::Set)
      return Exprs.assignment(S.Place ? S.Place : B.read(S.Target), S.Value);
    std::string Place = Exprs.place(S.Place);
    return formatv("{0}(&{1}, {2})", Helpers.update(S.Combine, S.Place, S.Value->Ty), Place,
                   Exprs.print(S.Value));
  }

  std::string jump(const Stmt &S) {
    bool Breaks = S.is(Stmt::Kind::Break);
    if (S.Label == Outermost)
      return "return";
    if (Innermost.Label == S.Label && (Breaks || Innermost.StepsInHeader))
      return Breaks ? "break" : "continue";
    if (Innermost.WholeBody == S.Label)
      return "continue";
    std::string &Label = Labels[{S.Label, Breaks}];
    if (Label.empty())
      Label = Exprs.Names.unique(Breaks ? "done" : "next");
    return "goto " + Label;
  }

  void label(unsigned Of, bool Breaks) {
    if (auto Found = Labels.find({Of, Breaks}); Found != Labels.end())
      line(Found->second + ":;");
  }

  void indented(ArrayRef<Stmt> List) {
    ++Depth;
    statements(List);
    --Depth;
  }

  void branch(const Stmt &S, StringRef Prefix = "") {
    line(Prefix + "if (" + Exprs.print(S.Value) + ") {");
    indented(S.Body);
    if (S.Other.size() == 1 && S.Other[0].is(Stmt::Kind::If))
      return branch(S.Other[0], "} else ");
    if (!S.Other.empty()) {
      line("} else {");
      indented(S.Other);
    }
    line("}");
  }

  void loop(const Stmt &S, StringRef Start) {
    bool StepsInHeader = all_of(S.Other, isSimple);
    if (S.Unrolling != Stmt::Unroll::Default)
      line(S.Unrolling == Stmt::Unroll::Fully ? "#pragma unroll" : "#pragma unroll 1");
    if (S.is(Stmt::Kind::For)) {
      std::string Index = Exprs.nameOf(S.Target);
      line(formatv(
          "for ({3} {0} = {4}get_global_id({1}); {0} < {2}; {0} += get_global_size({1})) {{", Index,
          static_cast<unsigned>(S.Dimension), Exprs.print(S.Value), typeName(S.Target->Ty),
          S.Start ? Exprs.print(S.Start) + " + " : ""));
    } else {
      std::string Test = S.Value->isConst(1) ? "" : " " + Exprs.print(S.Value), Steps;
      for (const Stmt &Step : StepsInHeader ? ArrayRef(S.Other) : ArrayRef<Stmt>())
        Steps += (Steps.empty() ? " " : ", ") + simple(Step);
      line("for (" + Start + ";" + Test + ";" + Steps + ") {");
    }
    bool EndsInBlock = StepsInHeader && !S.Body.empty() && S.Body.back().is(Stmt::Kind::Block);
    LoopContext Outer = std::exchange(
        Innermost, LoopContext{S.Label, EndsInBlock ? S.Body.back().Label : 0, StepsInHeader});
    indented(S.Body);
    label(S.Label, false);
    if (!StepsInHeader)
      indented(S.Other);
    Innermost = Outer;
    line("}");
    label(S.Label, true);
  }

  void statements(ArrayRef<Stmt> List) {
    while (!List.empty()) {
      const Stmt &S = List.consume_front();
      bool StartsLoop = Declared.declares(S) && S.is(Stmt::Kind::Assign) && !List.empty() &&
                        List[0].is(Stmt::Kind::Loop) && mentions(List[0].Value, S.Target) &&
                        Declared.isLastUsedIn(S.Target, List[0]);
      if (StartsLoop) {
        loop(List.consume_front(), simple(S));
      } else {
        statement(S);
      }
    }
  }

  void statement(const Stmt &S) {
    if (S.is(Stmt::Kind::Effect) && S.Value->calls(Intrinsic::FixGroupSize)) {
      Attributes =
          formatv("__attribute__((reqd_work_group_size({0}, 1, 1)))\n", S.Value->operand(0)->Imm);
      return;
    }
    switch (S.Is) {
    case Stmt::Kind::Assign:
    case Stmt::Kind::Store:
    case Stmt::Kind::Update:
    case Stmt::Kind::Effect:
      return line(simple(S) + ";");
    case Stmt::Kind::Barrier: {
      StringRef Wait = S.Fences == Fence::GroupMemory ? "wait_for_group" : "wait_for_stores";
      Helpers.use(Wait);
      return line(Wait + "();");
    }
    case Stmt::Kind::Break:
    case Stmt::Kind::Continue:
      return line(jump(S) + ";");
    case Stmt::Kind::If:
      return branch(S);
    case Stmt::Kind::Loop:
    case Stmt::Kind::For:
      return loop(S, "");
    case Stmt::Kind::Block:
      statements(S.Body);
      return label(S.Label, true);
    case Stmt::Kind::Exit:
    case Stmt::Kind::Obstacle:
    case Stmt::Kind::Call:
    case Stmt::Kind::Return:
      break;
    }
    llvm_unreachable("the verifier allows no such statement in a kernel");
  }

  struct LoopContext {
    unsigned Label = 0;
    unsigned WholeBody = 0; ///< A block whose end is that of the loop's body.
    bool StepsInHeader = false;
  };

  Builder &B;
  const gpu::RuntimeBuffers &Buffers;
  ArrayRef<Stmt> Body;
  Prelude &Helpers;
  ExprPrinter Exprs;
  Declarations Declared;
  std::map<std::pair<unsigned, bool>, std::string> Labels;
  LoopContext Innermost;
  unsigned Outermost = 0;
  size_t Depth = 1;
  std::string Attributes, Text;
};

} // namespace

std::string printKernel(const LoopIR &IR, const gpu::RuntimeBuffers &Buffers, ArrayRef<Stmt> Body,
                        Prelude &Helpers, Signature &Printed) {
  return KernelPrinter(IR, Buffers, Body, Helpers).run(Printed);
}

} // namespace parloop::opencl
