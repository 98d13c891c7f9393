#include "compiler/coherence/Clones.h"

#include "compiler/coherence/Exits.h"
#include "compiler/coherence/LibraryHooks.h"
#include "compiler/coherence/Publish.h"
#include "compiler/coherence/RareLaunches.h"
#include "compiler/coherence/Resume.h"
#include "compiler/coherence/SignalHandlers.h"
#include "parloop/abi/HostLoop.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace parloop::coherence {

using Functions = SetVector<Function *>;

static bool hasLoop(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Backwards;
  if (F.size() > 1)
    FindFunctionBackedges(F, Backwards);
  return !Backwards.empty();
}

namespace {

/// The calls between the functions that can be cloned.
struct Calls {
  Calls(Module &M, EffectAnalysis &Analysis) {
    for (Function &F : M)
      // The routine of a loop for the host's cores starts with nothing on the device.
      if (canClone(F) && !F.getName().contains(abi::HostRoutineInfix))
        add(F, Analysis);
    for (Functions *Set : {&Launching, &MayLaunch, &NeedChecks, &Replaceable})
      close(*Set, Callers);
    CallGraph Direct(M);
    for (auto Component = scc_begin(&Direct); !Component.isAtEnd(); ++Component)
      for (CallGraphNode *Node : *Component)
        if (Component.hasCycle() && Node->getFunction())
          Recursive.insert(Node->getFunction());
  }

  void add(Function &F, EffectAnalysis &Analysis) {
    All.insert(&F);
    // The optimiser may have removed a loop that another file has marked.
    if (F.isWeakForLinker() && (!F.hasOptNone() || hasLoop(F)))
      Replaceable.insert(&F);
    for (Instruction &I : instructions(F)) {
      if (!isa<CallBase>(I) && NeedChecks.contains(&F))
        continue;
      Effects E = Analysis.of(I);
      if (E.Does == Action::LocalCall) {
        Function *Callee = localCallee(cast<CallBase>(I));
        Callees[&F].push_back(Callee);
        Callers[Callee].push_back(&F);
        E.Does = Action::None;
      }
      // Such as a virtual method that calls its like, or the target of a std::function.
      if (E.Does == Action::DynamicCall && cast<CallBase>(I).isIndirectCall() &&
          cast<CallBase>(I).getFunctionType() == F.getFunctionType() && F.hasAddressTaken())
        Recursive.insert(&F);
      if (E.Does == Action::Launch)
        Launching.insert(&F);
      if (mayLaunchDirectly(I, E.Does))
        MayLaunch.insert(&F);
      if (!E.empty() || (isa<AllocaInst>(I) && Analysis.escapes(&I)))
        NeedChecks.insert(&F);
    }
  }

  using Edges = DenseMap<Function *, SmallVector<Function *>>;
  static void close(Functions &Set, Edges &Along) {
    for (size_t Next = 0; Next < Set.size(); ++Next)
      Set.insert_range(Along[Set[Next]]);
  }

  Functions All, NeedChecks;
  /// As in a CloneSet.
  Functions Launching, MayLaunch, Replaceable, Recursive;
  Edges Callees, Callers;
};

class Follower {
public:
  Follower(Module &M, FileKind Kind)
      : M(M), Kind(Kind), Analysis(M), B(M), Harmless(findHarmlessHandlers(M, Analysis)) {}

  void run();

private:
  void findResuming(const Calls &Graph);
  void chooseCheckedForms(Calls &Graph);
  void addShortcut(Function &Clone, Function &Original);
  void publish(const Calls &Graph);

  Module &M;
  FileKind Kind;
  EffectAnalysis Analysis;
  HookBuilder B;
  HarmlessHandlers Harmless;
  CloneSet Clones;
  MapVector<Function *, Function *> CloneOf;
  /// The functions that get a checked part, and those of them that checked code may enter.
  Functions Resuming, TestOnEntry;
};

} // namespace

static bool runsAtStartup(const Function &F) {
  return F.getName() == "main" || F.getSection() == ".text.startup";
}

/// Whether checked code could come to call it by its address.
static bool isPublished(const Function &F) {
  return !F.hasAvailableExternallyLinkage() && !runsAtStartup(F) &&
         (!F.hasLocalLinkage() || F.hasAddressTaken());
}

void Follower::findResuming(const Calls &Graph) {
  TargetLibraryInfoImpl Library(M.getTargetTriple());
  for (Function *F : Graph.MayLaunch) {
    LibFunc Known;
    // Their callers expect no launch, so they must not leave data behind, nor jump to what does.
    if (Library.getLibFunc(*F, Known) || F->doesNotAccessMemory() ||
        (!F->hasLocalLinkage() && isLibraryName(F->getName())))
      F->addFnAttr("disable-tail-calls", "true");
    else if (canResume(*F) && !F->hasAvailableExternallyLinkage() &&
             !Harmless.Reached.contains(F) &&
             (F->getSection() != ".text.startup" || Graph.Launching.contains(F)))
      Resuming.insert(F);
  }
}

/// A clone costs compile time, but spares the plain code a test on entry, and keeps its jumps.
static bool deservesClone(const Function &F, bool IsRecursive) {
  constexpr unsigned Short = 80;
  auto Jumps = [](const Instruction &I) {
    return isa<CallInst>(I) && !isa<IntrinsicInst>(I) && becomesJump(cast<CallInst>(I));
  };
  return !F.hasOptNone() && (IsRecursive || F.getInstructionCount() <= Short ||
                             (!F.doesNotRecurse() && any_of(instructions(F), Jumps)));
}

static void removeMemoryClaims(Function &F) {
  F.setAttributes(withoutMemoryClaims(F.getContext(), F.getAttributes(), F.arg_size()));
}

/// The linker may merge the clones of an inline function, if their files agree that it \p
/// MayLaunch.
static Function *makeClone(Function &F, bool MayLaunch) {
  ValueToValueMapTy Copies;
  Function *Clone = CloneFunction(&F, Copies);
  Clone->setName(F.getName() + (MayLaunch ? ".checked.launching" : ".checked"));
  Clone->setLinkage(GlobalValue::InternalLinkage);
  Clone->setComdat(nullptr);
  if (F.hasLinkOnceODRLinkage()) {
    Clone->setLinkage(GlobalValue::LinkOnceODRLinkage);
    Clone->setVisibility(GlobalValue::HiddenVisibility);
    Clone->setComdat(F.getParent()->getOrInsertComdat(Clone->getName()));
  }
  removeMemoryClaims(*Clone);
  return Clone;
}

void Follower::chooseCheckedForms(Calls &Graph) {
  Functions Entered(from_range,
                    make_filter_range(Graph.All, [](Function *F) { return isPublished(*F); }));
  for (Function *F : Resuming)
    Entered.insert_range(Graph.Callees[F]);
  Calls::close(Entered, Graph.Callees);
  for (Function *F : Entered) {
    if (!Graph.NeedChecks.contains(F)) {
      Clones.CheckedFormOf[F] = F;
    } else if (!Resuming.contains(F) || deservesClone(*F, Graph.Recursive.contains(F))) {
      Clones.CheckedFormOf[F] = CloneOf[F] = makeClone(*F, Graph.MayLaunch.contains(F));
    } else {
      TestOnEntry.insert(F);
      // Otherwise the linker may pick a copy that another compiler has made.
      if (!F->isWeakForLinker())
        Clones.CheckedFormOf[F] = F;
    }
  }
  for (auto [F, Clone] : CloneOf)
    for (auto *Set : {&Clones.Launching, &Clones.Recursive})
      if (Set->contains(F))
        Set->insert(Clone);
}

/// Whether a call may take long enough to be worth a test for the plain code.
static bool mayTakeLong(const Function &F) {
  return hasLoop(F) || (!F.doesNotRecurse() && !(F.hasOptNone() && F.isWeakForLinker()) &&
                        any_of(instructions(F), isCall));
}

/// Runs the plain code if nothing is on the device.
void Follower::addShortcut(Function &Clone, Function &Original) {
  BasicBlock &Entry = Clone.getEntryBlock();
  BasicBlock *Checked = Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca());
  BasicBlock *Plain = BasicBlock::Create(Clone.getContext(), "unchecked", &Clone);
  Entry.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Entry);
  DISubprogram *Scope = Clone.getSubprogram();
  B.SetCurrentDebugLocation(Scope ? DILocation::get(Clone.getContext(), 0, 0, Scope) : nullptr);
  B.CreateCondBr(B.CreateIsNull(B.loadFilter()), Plain, Checked);
  B.SetInsertPoint(Plain);
  CallInst *Call = B.CreateCall(&Original, SmallVector<Value *>(make_pointer_range(Clone.args())));
  Call->setCallingConv(Original.getCallingConv());
  Call->setAttributes(Original.getAttributes().removeFnAttributes(Original.getContext()));
  Call->addFnAttr(Attribute::NoInline);
  // If another build of it launches, that must not return to a caller who expects no launch.
  bool MaySurprise =
      Clones.Replaceable.contains(&Original) && !Clones.MayLaunch.contains(&Original);
  Call->setTailCall(!Call->hasByValArgument() && !MaySurprise);
  Call->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
}

void Follower::publish(const Calls &Graph) {
  MapVector<Function *, unsigned> Traits;
  for (Function *F : Graph.All)
    if (isPublished(*F))
      Traits[F] = 0;
  for (Function *F : Harmless.Handlers)
    Traits[F] |= abi::Prefix::IsHarmlessHandler;
  for (Function *F : Resuming)
    Traits[F] |= abi::Prefix::Resumes;
  for (auto [F, Clone] : CloneOf)
    if (Graph.MayLaunch.contains(F))
      Traits[Clone] |= abi::Prefix::Resumes;
  for (auto [F, Own] : Traits) {
    Function *Checked = TestOnEntry.contains(F) ? F : Clones.CheckedFormOf.lookup(F);
    addPrefix(*F, isPublished(*F) ? Checked : nullptr, Own);
    // The runtime finds the function of a return address by its unwind table.
    if (Own & abi::Prefix::Resumes && !F->hasUWTable())
      F->setUWTableKind(UWTableKind::Sync);
  }
  if (!Kind.IsForLTO)
    return;
  // What a launch may leave behind depends on the function that it returns to.
  auto KeepApart = [](Function *F) {
    F->removeFnAttr(Attribute::AlwaysInline);
    F->addFnAttr(Attribute::NoInline);
  };
  for (Function *F : Graph.MayLaunch) {
    KeepApart(F);
    if (Function *Clone = CloneOf.lookup(F))
      KeepApart(Clone);
  }
  // Code that is not followed must not be inlined where a launch may return. The inliner requires
  // both sides to agree on this attribute, which does nothing else without a profile.
  for (Function *F : concat<Function *const>(Graph.All, make_second_range(CloneOf)))
    F->addFnAttr("use-sample-profile");
}

void Follower::run() {
  reportInstallations(M, B);
  Calls Graph(M, Analysis);
  Clones.MayLaunch.insert_range(Graph.MayLaunch);
  Clones.Launching.insert_range(Graph.Launching);
  Clones.Replaceable.insert_range(Graph.Replaceable);
  Clones.Recursive.insert_range(Graph.Recursive);
  findResuming(Graph);
  auto Launches = [&](Instruction &I) {
    Action Does = isCall(I) ? Analysis.of(I).Does : Action::None;
    return Does == Action::Launch ||
           (Does == Action::LocalCall && Graph.Launching.contains(localCallee(cast<CallBase>(I))));
  };
  for (Function *F : Graph.Launching)
    if (!F->hasOptNone() && Resuming.contains(F))
      separateRareLaunches(*F, Launches);
  chooseCheckedForms(Graph);

  for (auto [F, Clone] : CloneOf) {
    bool HasShortcut =
        !F->isVarArg() && mayTakeLong(*F) && (Resuming.contains(F) || !Graph.MayLaunch.contains(F));
    addChecks(*Clone, nullptr, Clones, Analysis, B);
    if (HasShortcut)
      addShortcut(*Clone, *F);
  }
  for (Function *F : Resuming) {
    removeMemoryClaims(*F);
    CheckedPart Part = addCheckedPart(*F, TestOnEntry.contains(F), Clones, Analysis, B);
    addChecks(*F, &Part, Clones, Analysis, B);
  }
  publish(Graph);
  bindToRuntime(M, Kind.NeedsRuntime, B);
}

void keepDataOnDevice(Module &M, FileKind Kind) {
  if (all_of(M, std::mem_fn(&Function::isDeclarationForLinker)))
    return;
  wrapPassedFunctions(M);
  DenseSet<GlobalObject *> Own(from_range, make_pointer_range(M.global_objects()));
  Follower(M, Kind).run();
  if (Kind.NeedsRuntime)
    divertPlainDestructors(M);
  for (GlobalObject &Symbol : M.global_objects()) {
    if (!Symbol.isDeclaration() || !Symbol.getName().starts_with("parloop_") ||
        Own.contains(&Symbol))
      continue;
    if (!Kind.NeedsRuntime)
      Symbol.setLinkage(GlobalValue::ExternalWeakLinkage);
    // If all are reached through the GOT, the linker leaves all to the loader, or none.
    if (auto *Hook = dyn_cast<Function>(&Symbol))
      Hook->addFnAttr(Attribute::NonLazyBind);
  }
}

} // namespace parloop::coherence
