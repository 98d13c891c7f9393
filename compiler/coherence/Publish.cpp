#include "compiler/coherence/Publish.h"

#include "parloop/abi/Plan.h"

#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace parloop::coherence {

void addPrefix(Function &F, Function *CheckedForm, unsigned Traits) {
  if (F.hasPrefixData())
    return;
  IRBuilder<> B(F.getContext());
  auto AddressOf = [&](Function *Of) { return ConstantExpr::getPtrToInt(Of, B.getInt64Ty()); };
  Constant *Distance = B.getInt32(0);
  if (CheckedForm)
    Traits |= abi::Prefix::HasCheckedForm;
  if (CheckedForm && CheckedForm != &F)
    Distance = ConstantExpr::getTrunc(ConstantExpr::getSub(AddressOf(CheckedForm), AddressOf(&F)),
                                      B.getInt32Ty());
  // It is the prefix that gets aligned, so its size must keep the function aligned too.
  Type *Padding = ArrayType::get(B.getInt8Ty(),
                                 offsetToAlignment(sizeof(abi::Prefix), F.getAlign().valueOrOne()));
  F.setPrefixData(ConstantStruct::getAnon({Constant::getNullValue(Padding),
                                           B.getInt64(abi::Prefix::magic(abi::Version)),
                                           B.getInt32(Traits), Distance},
                                          /*Packed=*/true));
}

/// Returns a function whose body is about to be emitted.
static Function *beginFunction(Module &M, const Twine &Name, HookBuilder &B) {
  Function *F = Function::createWithDefaultAttr(FunctionType::get(B.getVoidTy(), false),
                                                GlobalValue::InternalLinkage, 0, Name, &M);
  F->addFnAttr(Attribute::DisableSanitizerInstrumentation);
  B.SetInsertPoint(ReturnInst::Create(M.getContext(), BasicBlock::Create(M.getContext(), "", F)));
  B.SetCurrentDebugLocation({});
  return F;
}

void bindToRuntime(Module &M, bool NeedsRuntime, HookBuilder &B) {
  // Before the program's own constructors, and after its destructors.
  constexpr int Priority = 2;
  // The linker keeps one of each for the executable or library, along with its binding.
  GlobalVariable *Binding = B.binding();
  auto Define = [&](StringRef Hook) {
    Function *F = beginFunction(M, Hook + "." + Twine(abi::Version), B);
    F->setLinkage(GlobalValue::LinkOnceODRLinkage);
    F->setVisibility(GlobalValue::HiddenVisibility);
    F->setComdat(Binding->getComdat());
    B.callRuntimeIfLoaded(Hook, {Binding, B.getInt64(abi::Version)});
    return F;
  };
  appendToGlobalCtors(M, Define("parloop_bind"), Priority, Binding);
  appendToGlobalDtors(M, Define("parloop_unbind"), Priority, Binding);
  if (!NeedsRuntime)
    return;
  appendToGlobalCtors(M, beginFunction(M, "parloop_check_version.here", B), Priority);
  B.callRuntime("parloop_check_version",
                {B.getInt64(abi::Version),
                 B.CreateGlobalString(sys::path::filename(M.getSourceFileName()), "parloop.file")});
}

} // namespace parloop::coherence
