// The routines reach the object file as assembly text, so that the user's optimisation level,
// sanitizers and link-time optimisation leave them as they are.
#include "compiler/cpu/Native.h"

#include "compiler/cpu/Backend.h"
#include "compiler/cpu/Effort.h"
#include "compiler/cpu/lanes/LaneEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace parloop::cpu {

/// Stands for the table's name, which has a hash of the module in it.
static constexpr StringLiteral Placeholder = "__parloop_table";

namespace {

struct InstructionSet {
  StringLiteral Processor;
  unsigned VectorBits;
};

constexpr InstructionSet Baseline = {"x86-64", 128}, Avx2 = {"x86-64-v3", 256},
                         Avx512 = {"x86-64-v4", 512};

struct Modules {
  LLVMContext Ctx;
  /// The second has the routines of Effort::Least.
  Module Routines{"", Ctx}, Rare{"", Ctx};
};

class ModuleBuilder {
public:
  ModuleBuilder(Context &C, TargetMachine &Machine, Modules &Into)
      : Ctx(Into.Ctx), Routines(Into.Routines), Rare(Into.Rare), C(C),
        Host(Machine.getTargetTriple()) {
    Ctx.setDiscardValueNames(true);
    for (Module *Next : {&Routines, &Rare}) {
      Next->setTargetTriple(Host);
      Next->setDataLayout(Machine.createDataLayout());
    }
  }

  /// In the order of abi::NativeCode.
  void add(StringRef Name, const Routine &R, InstructionSet Set, Effort Spent = Effort::Full) {
    bool IsX86 = Host.getArch() == Triple::x86_64;
    PointerType *Pointer = PointerType::get(Ctx, 0);
    if (R.Body.empty() || (!IsX86 && Set.VectorBits == Avx512.VectorBits))
      return Entries.push_back(ConstantPointerNull::get(Pointer));
    Module &Home = Spent == Effort::Least ? Rare : Routines;
    auto *Signature = FunctionType::get(llvm::Type::getInt32Ty(Ctx), {Pointer}, false);
    Function *F =
        Function::Create(Signature, GlobalValue::InternalLinkage, Placeholder + "." + Name, Home);
    F->setComdat(Home.getOrInsertComdat(Placeholder));
    F->setDoesNotThrow();
    F->setUWTableKind(UWTableKind::Async);
    F->addParamAttr(0, Attribute::getWithDereferenceableBytes(Ctx, sizeof(abi::Task)));
    // Or LLVM would make intrinsics of library calls.
    F->addFnAttr("no-builtins");
    F->addFnAttr("probe-stack", "inline-asm");
    if (Spent != Effort::Full)
      F->addFnAttr(PlainAttribute);
    if (Entries.size() == abi::NativeCode::WidestIndex)
      F->addFnAttr(NarrowerAttribute, Entries.back()->getName());
    if (IsX86) {
      F->addFnAttr("target-cpu", Set.Processor);
      if (C.IR.Floats.HostFuses)
        F->addFnAttr("target-features", "+fma");
      F->addFnAttr("tune-cpu", "generic");
      F->addFnAttr("prefer-vector-width", utostr(Set.VectorBits));
    }
    if (std::string Name = LaneEmitter(C, R, *F, IsX86 ? Set.VectorBits : 0).run(); !Name.empty())
      Missing = Name;
    // The two modules meet again as text.
    Entries.push_back(
        cast<Constant>(Routines.getOrInsertFunction(F->getName(), Signature).getCallee()));
  }

  void repeatLast() { Entries.push_back(Entries.back()); }

  void addTable() {
    Constant *Value = ConstantStruct::getAnon(Entries);
    auto *Table = cast<GlobalVariable>(Routines.getOrInsertGlobal(Placeholder, Value->getType()));
    Table->setInitializer(Value);
    Table->setConstant(true);
    Table->setLinkage(GlobalValue::WeakODRLinkage);
    Table->setVisibility(GlobalValue::HiddenVisibility);
    Table->setComdat(Routines.getOrInsertComdat(Placeholder));
  }

  std::string Missing;

private:
  LLVMContext &Ctx;
  Module &Routines, &Rare;
  Context &C;
  Triple Host;
  SmallVector<Constant *> Entries;
};

} // namespace

static std::string symbolFor(const Modules &Built, StringRef LoopName) {
  std::string Name = LoopName.take_back(48).str();
  std::ranges::replace_if(Name, [](char C) { return !isAlnum(C); }, '_');
  SmallString<0> Bitcode;
  raw_svector_ostream Out(Bitcode);
  for (const Module *Next : {&Built.Routines, &Built.Rare})
    WriteBitcodeToFile(*Next, Out);
  XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bitcode));
  return formatv("__parloop_{0}_{1:x-16}{2:x-16}", Name, Hash.high64, Hash.low64);
}

/// Gives the table its name, and has local labels start with \p Local.
static void appendRenamed(StringRef Text, StringRef Symbol, StringRef Local, std::string &Out) {
  for (StringRef Line : split(Text, '\n')) {
    if (Line.ltrim().starts_with(".file"))
      continue;
    bool MayBeData = Line.contains('"');
    while (!Line.empty())
      if (!MayBeData && Line.consume_front(".L")) {
        Out += Local;
      } else if (Line.consume_front(Placeholder)) {
        Out += Symbol;
      } else {
        Out += Line.front();
        Line = Line.drop_front();
      }
    Out += '\n';
  }
}

/// The text is fit to stand among other assembly, which may have a copy of it.
static Expected<std::string> assemble(Modules &Built, StringRef Symbol) {
  std::string Local = formatv(".L{0:x-16}", xxh3_64bits(Symbol));
  std::string Made = formatv(".ifndef {0}\n.set {0}, 1\n.pushsection .text\n", Local);
  for (Module *Next : {&Built.Routines, &Built.Rare}) {
    bool IsRare = Next == &Built.Rare;
    if (IsRare && Next->empty())
      continue;
    Expected<std::string> Text =
        emitAssembly(*Next, IsRare ? CodeGenOptLevel::None : CodeGenOptLevel::Default);
    if (!Text)
      return Text;
    appendRenamed(*Text, Symbol, Local + (IsRare ? "r" : ""), Made);
  }
  return Made + ".popsection\n.endif\n";
}

Error emitRoutines(Context &C, TargetMachine &Machine, NativeLoop &Result) {
  auto Built = std::make_unique<Modules>();
  ModuleBuilder Builder(C, Machine, *Built);
  Efforts Spent = chooseEfforts(C);
  Builder.add("general", C.General, Baseline, Spent.General);
  Builder.add("fast", C.Fast, Avx2);
  if (Spent.FastIsWidest)
    Builder.repeatLast();
  else
    Builder.add("widest", C.needsWidest() ? C.Fast : Routine(""), Avx512);
  Builder.add("combine", C.Combine, Baseline, Effort::Plain);
  Builder.add("find_ranges", C.FindRanges, Avx2, Spent.FindRanges);
  Builder.add("list_spans", C.ListSpans, Baseline, Effort::Plain);
  Builder.add("track", C.Track, Baseline, Spent.Track);
  Builder.add("fast_nests", C.FastNests, Avx2);
  Builder.add("widest_nests", C.WidestNests, Avx512);
  Builder.add("rehearse", C.Rehearse, Baseline, Spent.Rehearse);
  Builder.addTable();
  if (!Builder.Missing.empty())
    return createStringError("the CPU back end cannot translate " + Builder.Missing);
  Result.Symbol = symbolFor(*Built, C.IR.Name);
  Result.Emitting = {Result.Symbol, [Built = std::move(Built), Symbol = Result.Symbol] {
                       return assemble(*Built, Symbol);
                     }};
  return Error::success();
}

} // namespace parloop::cpu
