#include "compiler/coherence/Clones.h"

#include "compiler/coherence/Checks.h"
#include "compiler/coherence/LibraryHooks.h"
#include "compiler/coherence/SignalHandlers.h"
#include "parloop/abi/HostLoop.h"
#include "parloop/abi/Plan.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace parloop::coherence {

using Functions = SetVector<Function *>;

static bool isHostRoutine(const Function &F) { return F.getName().contains(abi::HostRoutineInfix); }

namespace {

/// The calls between the functions that can be cloned.
struct CallGraph {
  CallGraph(Module &M, EffectAnalysis &Analysis) {
    for (Function &F : M) {
      if (!canClone(F) || isHostRoutine(F))
        continue;
      All.insert(&F);
      for (Instruction &I : instructions(F)) {
        auto *Call = dyn_cast<CallBase>(&I);
        Action Does = Call ? Analysis.of(I).Does : Action::None;
        if (Does == Action::Launch)
          Launch.insert(&F);
        if (Does == Action::DynamicCall)
          CallOut.insert(&F);
        if (Does == Action::LocalCall) {
          Callees[&F].push_back(localCallee(*Call));
          Callers[localCallee(*Call)].push_back(&F);
        }
      }
    }
    close(Launch, Callers);
    close(CallOut, Callers);
  }

  bool mayLaunch(Function *F) const { return Launch.contains(F) || CallOut.contains(F); }

  using Edges = DenseMap<Function *, SmallVector<Function *>>;
  static void close(Functions &Set, Edges &Along) {
    for (size_t Next = 0; Next < Set.size(); ++Next)
      Set.insert_range(Along[Set[Next]]);
  }

  Functions All;
  /// Those that reach a launch in this file, and those that reach a call of another file's code.
  Functions Launch, CallOut;
  Edges Callees, Callers;
};

} // namespace

/// Whether checked code could come to call it by its address.
static bool isPublished(const Function &F) {
  if (F.hasAvailableExternallyLinkage() || F.getName() == "main" ||
      F.getSection() == ".text.startup")
    return false;
  return !F.isDiscardableIfUnused() || F.hasAddressTaken();
}

/// Whether a wrapper's own stack frame could add much to a recursion that passes through unchecked
/// code. Beside the frame of a long function it is small.
static bool mustAvoidWrapper(Function &F, const CallGraph &Graph) {
  constexpr unsigned LongFunction = 300;
  return isPublished(F) && !F.doesNotRecurse() && Graph.CallOut.contains(&F) &&
         F.getInstructionCount() < LongFunction;
}

static void makeLocalClone(Function &Clone, const Function &Original) {
  Clone.setName(Original.getName() + ".checked");
  Clone.setLinkage(GlobalValue::InternalLinkage);
  Clone.setComdat(nullptr);
  Clone.setAttributes(
      withoutMemoryClaims(Clone.getContext(), Original.getAttributes(), Clone.arg_size()));
}

static Function *copyBody(Function &F) {
  ValueToValueMapTy Copies;
  Function *Clone = CloneFunction(&F, Copies);
  makeLocalClone(*Clone, F);
  return Clone;
}

static ReturnInst *forward(Function &From, Function &To, HookBuilder &B) {
  SmallVector<Value *> Arguments(make_pointer_range(From.args()));
  CallInst *Call = B.CreateCall(&To, Arguments);
  Call->setCallingConv(To.getCallingConv());
  Call->setAttributes(To.getAttributes().removeFnAttributes(To.getContext()));
  return Call->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
}

/// Makes \p F a way in from unchecked code, which runs the checked code of \p Body.
static void addBarriers(Function &F, Function &Body, HookBuilder &B) {
  DebugLoc End;
  for (BasicBlock &Block : Body)
    if (isa<ReturnInst>(Block.getTerminator()))
      End = Block.getTerminator()->getDebugLoc();
  // The barrier on entry is for a caller that was thought to touch no memory.
  SmallVector<Instruction *> Points = {&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      Points.push_back(Block.getTerminator());
  B.SetInsertPoint(Points[0]);
  B.SetCurrentDebugLocation(End);
  Constant *Site = B.site("return from " + displayName(F));
  for (Instruction *Before : Points) {
    B.SetInsertPoint(Before);
    B.hookIfResident("parloop_host_barrier", {Site});
  }
}

/// Leaves \p F as a wrapper of its clone.
static Function *moveBody(Function &F, HookBuilder &B) {
  Function *Clone = Function::Create(F.getFunctionType(), F.getLinkage(), "", F.getParent());
  Clone->copyAttributesFrom(&F);
  Clone->copyMetadata(&F, 0);
  makeLocalClone(*Clone, F);
  Clone->splice(Clone->end(), &F);
  for (auto [Old, New] : zip(F.args(), Clone->args())) {
    Old.replaceAllUsesWith(&New);
    New.takeName(&Old);
  }
  F.setSubprogram(nullptr);
  F.setAttributes(Clone->getAttributes());
  // Or profilers would count each call twice.
  for (StringRef Hook : {"instrument-function-entry-inlined", "instrument-function-exit-inlined"})
    F.removeFnAttr(Hook);

  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &F));
  B.SetCurrentDebugLocation({});
  forward(F, *Clone, B);
  addBarriers(F, *Clone, B);
  return Clone;
}

/// A function that cannot launch needs no checks if it starts with nothing on the device.
static void addShortcut(Function &Clone, Function &Original, HookBuilder &B) {
  BasicBlock &Entry = Clone.getEntryBlock();
  BasicBlock *Checked = Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca());
  BasicBlock *Plain = BasicBlock::Create(Clone.getContext(), "unchecked", &Clone);
  Entry.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Entry);
  DISubprogram *Scope = Clone.getSubprogram();
  B.SetCurrentDebugLocation(Scope ? DILocation::get(Clone.getContext(), 0, 0, Scope) : nullptr);
  B.CreateCondBr(B.CreateIsNull(B.loadFilter()), Plain, Checked);
  B.SetInsertPoint(Plain);
  auto *Call = cast<CallInst>(forward(Clone, Original, B)->getPrevNode());
  Call->setTailCall(!Call->hasByValArgument());
}

/// The routine of a loop for the host's cores needs no checks, which would slow each of its calls
/// of another file. So it gets plain copies of the functions whose own symbols will have them.
static void keepRoutinesPlain(Module &M, const CallGraph &Graph) {
  Functions Plain(from_range, make_pointer_range(make_filter_range(M, isHostRoutine)));
  DenseMap<Function *, Function *> Copies;
  for (size_t Next = 0; Next < Plain.size(); ++Next)
    for (Instruction &I : instructions(Plain[Next])) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? localCallee(*Call) : nullptr;
      if (!Callee || !Graph.CallOut.contains(Callee) || Graph.Launch.contains(Callee))
        continue;
      Function *&Copy = Copies[Callee];
      if (!Copy) {
        Plain.insert(Copy = copyBody(*Callee));
        Copy->setName(Callee->getName() + ".plain");
      }
      Call->setCalledFunction(Copy);
    }
}

/// Passes \p Items to parloop_add_WHAT when the file is loaded, and to parloop_remove_WHAT when it
/// is unloaded. Returns the first of those calls.
static Instruction *publish(Module &M, StringRef What, ArrayRef<Constant *> Items, size_t Count,
                            HookBuilder &B) {
  // Before the program's own constructors, and after its destructors.
  constexpr int Priority = 2;
  auto *Shape = ArrayType::get(B.getPtrTy(), Items.size());
  auto *Table = new GlobalVariable(M, Shape, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                   ConstantArray::get(Shape, Items), "parloop." + What);
  auto Define = [&](const Twine &Hook) {
    Function *F =
        Function::createWithDefaultAttr(FunctionType::get(B.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, 0, Hook + ".here", &M);
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
    B.SetCurrentDebugLocation({});
    B.callRuntime(Hook.str(), {Table, B.getInt64(Count)});
    B.CreateRetVoid();
    return F;
  };
  Function *Add = Define("parloop_add_" + What);
  appendToGlobalCtors(M, Add, Priority);
  appendToGlobalDtors(M, Define("parloop_remove_" + What), Priority);
  return &Add->getEntryBlock().front();
}

void keepDataOnDevice(Module &M) {
  wrapPassedFunctions(M);
  EffectAnalysis Analysis(M);
  HookBuilder B(M);
  HarmlessHandlers Harmless = findHarmlessHandlers(M, Analysis);
  reportInstallations(M, B);
  CallGraph Graph(M, Analysis);
  keepRoutinesPlain(M, Graph);

  // The entries are the functions whose own symbols lead into checked code. The linker may pick
  // this file's copy of an inline function for the whole program, so one that merely might launch
  // keeps its plain body.
  Functions Entries = Graph.Launch, Published;
  for (Function *F : Graph.All) {
    if (Graph.mayLaunch(F) && !F->isWeakForLinker() && !F->isDeclarationForLinker() &&
        !Harmless.Reached.contains(F))
      Entries.insert(F);
    if (isPublished(*F))
      Published.insert(F);
  }
  // Variable arguments cannot be passed on, so only checked code reaches such a clone.
  Entries.remove_if([](const Function *F) { return F->isVarArg(); });
  Functions Needed = Entries;
  Needed.insert_range(Published);
  CallGraph::close(Needed, Graph.Callees);

  CloneSet Clones;
  Clones.MayLaunch.insert_range(concat<Function *const>(Graph.Launch, Graph.CallOut));
  Clones.Launching.insert_range(Graph.Launch);
  Functions CheckedInPlace(from_range, make_filter_range(Entries, [&](Function *F) {
                             return mustAvoidWrapper(*F, Graph);
                           }));
  for (Function *F : Needed) {
    bool IsWrapped = Entries.contains(F) && !CheckedInPlace.contains(F);
    Clones.CloneOf[F] = IsWrapped ? moveBody(*F, B) : copyBody(*F);
  }
  for (Function *F : CheckedInPlace) {
    F->setAttributes(Clones.CloneOf[F]->getAttributes());
    addChecks(*F, /*StartsResident=*/false, Clones, Analysis, B);
    addBarriers(*F, *F, B);
  }
  for (auto [F, Clone] : Clones.CloneOf) {
    size_t Blocks = Clone->size();
    bool HasShortcut = !Graph.mayLaunch(F) && !F->hasOptNone() && !F->isVarArg();
    addChecks(*Clone, HasShortcut, Clones, Analysis, B);
    if (HasShortcut && Clone->size() != Blocks)
      addShortcut(*Clone, *F, B);
  }

  SmallVector<Constant *> Pairs;
  for (Function *F : Published)
    Pairs.append({F, Clones.CloneOf[F]});
  B.SetInsertPoint(publish(M, "clones", Pairs, Published.size(), B));
  B.callRuntime("parloop_check_version",
                {B.getInt64(abi::Version),
                 B.CreateGlobalString(sys::path::filename(M.getSourceFileName()), "parloop.file")});
  if (!Harmless.Handlers.empty())
    publish(M, "harmless_handlers", Harmless.Handlers, Harmless.Handlers.size(), B);
}

} // namespace parloop::coherence
