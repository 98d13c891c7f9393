#include "compiler/host/coherence/Clones.h"

#include "compiler/host/coherence/Checks.h"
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

namespace {

/// The calls between the functions that can be cloned.
struct CallGraph {
  CallGraph(Module &M, EffectAnalysis &Analysis) {
    for (Function &F : M) {
      if (!canClone(F))
        continue;
      All.insert(&F);
      for (Instruction &I : instructions(F)) {
        auto *Call = dyn_cast<CallBase>(&I);
        Action Does = Call ? Analysis.of(I).Does : Action::None;
        if (Does == Action::Launch)
          Launch.insert(&F);
        if (Does == Action::Launch || Does == Action::DynamicCall)
          MayLaunch.insert(&F);
        if (Does == Action::LocalCall) {
          Callees[&F].push_back(localCallee(*Call));
          Callers[localCallee(*Call)].push_back(&F);
        }
      }
    }
    close(Launch, Callers);
    close(MayLaunch, Callers);
  }

  using Edges = DenseMap<Function *, SmallVector<Function *>>;
  static void close(Functions &Set, Edges &Along) {
    for (size_t Next = 0; Next < Set.size(); ++Next)
      Set.insert_range(Along[Set[Next]]);
  }

  Functions All;
  /// Those that reach a launch in this file, and those that might reach one anywhere.
  Functions Launch, MayLaunch;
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

/// A way in from unchecked code may copy, which is not safe in the middle of `malloc`.
static Functions findSignalHandlers(CallGraph &Graph) {
  Functions Handlers;
  for (Function *F : Graph.All) {
    ArrayRef<Type *> Parameters = F->getFunctionType()->params();
    bool Fits = Parameters.size() == 1 || (Parameters.size() == 3 && Parameters[1]->isPointerTy() &&
                                           Parameters[2]->isPointerTy());
    if (Fits && Parameters[0]->isIntegerTy(32) && F->getReturnType()->isVoidTy() &&
        F->hasAddressTaken() && !Graph.Launch.contains(F))
      Handlers.insert(F);
  }
  CallGraph::close(Handlers, Graph.Callees);
  return Handlers;
}

static void makePrivateTwin(Function &Clone, const Function &Original) {
  Clone.setName(Original.getName() + ".checked");
  Clone.setLinkage(GlobalValue::InternalLinkage);
  Clone.setComdat(nullptr);
  Clone.setAttributes(
      withoutMemoryClaims(Clone.getContext(), Original.getAttributes(), Clone.arg_size()));
}

static Function *copyBody(Function &F) {
  ValueToValueMapTy Copies;
  Function *Clone = CloneFunction(&F, Copies);
  makePrivateTwin(*Clone, F);
  return Clone;
}

static ReturnInst *forward(Function &From, Function &To, HookBuilder &B) {
  SmallVector<Value *> Arguments(make_pointer_range(From.args()));
  CallInst *Call = B.CreateCall(&To, Arguments);
  Call->setCallingConv(To.getCallingConv());
  Call->setAttributes(To.getAttributes().removeFnAttributes(To.getContext()));
  return Call->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
}

/// Leaves \p F as the way in from unchecked code.
static Function *moveBody(Function &F, HookBuilder &B) {
  Function *Clone = Function::Create(F.getFunctionType(), F.getLinkage(), "", F.getParent());
  Clone->copyAttributesFrom(&F);
  Clone->copyMetadata(&F, 0);
  makePrivateTwin(*Clone, F);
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
  DebugLoc End;
  for (BasicBlock &Block : *Clone)
    if (isa<ReturnInst>(Block.getTerminator()))
      End = Block.getTerminator()->getDebugLoc();
  B.SetCurrentDebugLocation(End);
  Constant *Site = B.site("return from " + displayName(F));
  B.SetCurrentDebugLocation({});
  ReturnInst *Return = forward(F, *Clone, B);
  // The first is for a caller that was thought to touch no memory.
  for (Instruction *Before : {Return->getPrevNode(), static_cast<Instruction *>(Return)}) {
    B.SetInsertPoint(Before);
    B.ifResident([&] { return B.hook("parloop_host_barrier", {Site}); });
  }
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

static void publish(Module &M, ArrayRef<Constant *> Pairs, HookBuilder &B) {
  // Before the program's own constructors, and after its destructors.
  constexpr int Priority = 2;
  auto *Shape = ArrayType::get(B.getPtrTy(), Pairs.size());
  auto *Table = new GlobalVariable(M, Shape, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                   ConstantArray::get(Shape, Pairs), "parloop.clones");
  auto Define = [&](StringRef Hook, bool Checks) {
    Function *F =
        Function::createWithDefaultAttr(FunctionType::get(B.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, 0, Hook + ".here", &M);
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
    B.SetCurrentDebugLocation({});
    if (Checks)
      B.hook("parloop_check_version",
             {B.getInt64(abi::Version),
              B.CreateGlobalString(sys::path::filename(M.getSourceFileName()), "parloop.file")});
    B.hook(Hook, {Table, B.getInt64(Pairs.size() / 2)});
    B.CreateRetVoid();
    return F;
  };
  appendToGlobalCtors(M, Define("parloop_add_clones", true), Priority);
  appendToGlobalDtors(M, Define("parloop_remove_clones", false), Priority);
}

void keepDataOnDevice(Module &M) {
  EffectAnalysis Analysis(M);
  CallGraph Graph(M, Analysis);

  // The linker may pick this file's copy of an inline function for the whole program, so one that
  // merely might launch keeps its plain body.
  Functions Entries = Graph.Launch, Published, Handlers = findSignalHandlers(Graph);
  for (Function *F : Graph.All) {
    if (Graph.MayLaunch.contains(F) && !F->isWeakForLinker() && !F->isDeclarationForLinker() &&
        !Handlers.contains(F))
      Entries.insert(F);
    if (isPublished(*F))
      Published.insert(F);
  }
  // Variable arguments cannot be passed on, so only checked code reaches such a clone.
  Entries.remove_if([](const Function *F) { return F->isVarArg(); });
  Functions Needed = Entries;
  Needed.insert_range(Published);
  CallGraph::close(Needed, Graph.Callees);

  HookBuilder B(M);
  CloneSet Clones;
  Clones.MayLaunch.insert_range(Graph.MayLaunch);
  Clones.Launching.insert_range(Graph.Launch);
  for (Function *F : Needed)
    Clones.CloneOf[F] = Entries.contains(F) ? moveBody(*F, B) : copyBody(*F);
  for (auto [F, Clone] : Clones.CloneOf) {
    size_t Blocks = Clone->size();
    bool HasShortcut = !Graph.MayLaunch.contains(F) && !F->hasOptNone() && !F->isVarArg();
    addChecks(*Clone, HasShortcut, Clones, Analysis, B);
    if (HasShortcut && Clone->size() != Blocks)
      addShortcut(*Clone, *F, B);
  }

  SmallVector<Constant *> Pairs;
  for (Function *F : Published)
    Pairs.append({F, Clones.CloneOf[F]});
  publish(M, Pairs, B);
}

} // namespace parloop::coherence
