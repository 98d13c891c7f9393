// The routines reach the object file as assembly text, so that the user's optimisation level,
// sanitizers and link-time optimisation leave them as they are.
#include "compiler/cpu/Native.h"

#include "compiler/cpu/Backend.h"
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

struct OwnedModule {
  LLVMContext Ctx;
  Module Routines{"", Ctx};
};

class ModuleBuilder {
public:
  ModuleBuilder(Context &C, TargetMachine &Machine, Module &Routines)
      : Ctx(Routines.getContext()), Routines(Routines), C(C), Host(Machine.getTargetTriple()) {
    Ctx.setDiscardValueNames(true);
    Routines.setTargetTriple(Host);
    Routines.setDataLayout(Machine.createDataLayout());
  }

  /// In the order of abi::NativeCode.
  void add(StringRef Name, const Routine &R, InstructionSet Set, bool Plain = false) {
    bool IsX86 = Host.getArch() == Triple::x86_64;
    PointerType *Pointer = PointerType::get(Ctx, 0);
    if (R.Body.empty() || (!IsX86 && Set.VectorBits == Avx512.VectorBits))
      return Entries.push_back(ConstantPointerNull::get(Pointer));
    Function *F =
        Function::Create(FunctionType::get(llvm::Type::getInt32Ty(Ctx), {Pointer}, false),
                         GlobalValue::InternalLinkage, Placeholder + "." + Name, Routines);
    F->setComdat(Routines.getOrInsertComdat(Placeholder));
    F->setDoesNotThrow();
    F->setUWTableKind(UWTableKind::Async);
    F->addParamAttr(0, Attribute::getWithDereferenceableBytes(Ctx, sizeof(abi::Task)));
    // Or LLVM would make intrinsics of library calls.
    F->addFnAttr("no-builtins");
    F->addFnAttr("probe-stack", "inline-asm");
    if (Plain)
      F->addFnAttr(PlainAttribute);
    if (IsX86) {
      F->addFnAttr("target-cpu", Set.Processor);
      if (C.IR.Floats.HostFuses)
        F->addFnAttr("target-features", "+fma");
      F->addFnAttr("tune-cpu", "generic");
      F->addFnAttr("prefer-vector-width", utostr(Set.VectorBits));
    }
    if (std::string Name = LaneEmitter(C, R, *F, IsX86 ? Set.VectorBits : 0).run(); !Name.empty())
      Missing = Name;
    Entries.push_back(F);
  }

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
  Module &Routines;
  Context &C;
  Triple Host;
  SmallVector<Constant *> Entries;
};

} // namespace

static std::string symbolFor(const Module &Routines, StringRef LoopName) {
  std::string Name = LoopName.take_back(48).str();
  std::ranges::replace_if(Name, [](char C) { return !isAlnum(C); }, '_');
  SmallString<0> Bitcode;
  raw_svector_ostream Out(Bitcode);
  WriteBitcodeToFile(Routines, Out);
  XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bitcode));
  return formatv("__parloop_{0}_{1:x-16}{2:x-16}", Name, Hash.high64, Hash.low64);
}

/// Makes \p Text fit to stand among other assembly, which may have a copy of it.
static std::string embed(StringRef Text, StringRef Symbol) {
  std::string Local = formatv(".L{0:x-16}", xxh3_64bits(Symbol));
  std::string Made = formatv(".ifndef {0}\n.set {0}, 1\n.pushsection .text\n", Local);
  for (StringRef Line : split(Text, '\n')) {
    if (Line.ltrim().starts_with(".file"))
      continue;
    bool MayBeData = Line.contains('"');
    while (!Line.empty())
      if (!MayBeData && Line.consume_front(".L")) {
        Made += Local;
      } else if (Line.consume_front(Placeholder)) {
        Made += Symbol;
      } else {
        Made += Line.front();
        Line = Line.drop_front();
      }
    Made += '\n';
  }
  return Made + ".popsection\n.endif\n";
}

Error emitRoutines(Context &C, TargetMachine &Machine, NativeLoop &Result) {
  auto Owned = std::make_unique<OwnedModule>();
  ModuleBuilder Builder(C, Machine, Owned->Routines);
  Builder.add("general", C.General, Baseline);
  Builder.add("fast", C.Fast, Avx2);
  Builder.add("widest", C.needsWidest() ? C.Fast : Routine(""), Avx512);
  Builder.add("combine", C.Combine, Baseline, true);
  Builder.add("find_ranges", C.FindRanges, Avx2);
  Builder.add("list_spans", C.ListSpans, Baseline, true);
  Builder.add("track", C.Track, Baseline, true);
  Builder.add("fast_nests", C.FastNests, Avx2);
  Builder.add("widest_nests", C.WidestNests, Avx512);
  Builder.add("rehearse", C.Rehearse, Baseline, true);
  Builder.addTable();
  if (!Builder.Missing.empty())
    return createStringError("the CPU back end cannot translate " + Builder.Missing);
  Result.Symbol = symbolFor(Owned->Routines, C.IR.Name);
  Result.Emitting = {Result.Symbol, [Owned = std::move(Owned), Symbol = Result.Symbol] {
                       Expected<std::string> Text = emitAssembly(Owned->Routines);
                       if (Text)
                         *Text = embed(*Text, Symbol);
                       return Text;
                     }};
  return Error::success();
}

} // namespace parloop::cpu
