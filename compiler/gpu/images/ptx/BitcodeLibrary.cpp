#include "compiler/gpu/images/ptx/BitcodeLibrary.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VersionTuple.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace parloop::ptx {
namespace {

unsigned remapAddressSpace(unsigned Space) {
  return Space == NVPTXAS::ADDRESS_SPACE_CONST ? NVPTXAS::ADDRESS_SPACE_GLOBAL : Space;
}

class Importer final : ValueMapTypeRemapper, ValueMaterializer {
public:
  explicit Importer(Module &Kernels) : Kernels(Kernels) {}

  /// Gives the declaration \p To the body of \p From.
  void request(Function &To, Function &From) {
    Map[&From] = &To;
    Pending.push_back(&From);
  }

  Error run() {
    while (!Pending.empty()) {
      GlobalObject *From = Pending.pop_back_val();
      if (Error Fault = From->materialize())
        return Fault;
      if (auto *Table = dyn_cast<GlobalVariable>(From))
        copyInitializer(*Table);
      else
        copyBody(cast<Function>(*From));
    }
    return Error::success();
  }

private:
  Type *remapType(Type *From) override {
    if (From->isPointerTy())
      return PointerType::get(From->getContext(),
                              remapAddressSpace(From->getPointerAddressSpace()));
    auto *Signature = dyn_cast<FunctionType>(From);
    if (!Signature)
      return From;
    SmallVector<Type *> Parameters;
    for (Type *Parameter : Signature->params())
      Parameters.push_back(remapType(Parameter));
    return FunctionType::get(remapType(Signature->getReturnType()), Parameters,
                             Signature->isVarArg());
  }

  /// Declares each global of the library when a copied body first names it.
  Value *materialize(Value *Used) override {
    auto *From = dyn_cast<GlobalObject>(Used);
    if (!From)
      return nullptr;
    if (!From->isDeclaration())
      Pending.push_back(From);
    if (auto *Table = dyn_cast<GlobalVariable>(From))
      return declare(*Table);
    return declare(cast<Function>(*From));
  }

  Value *declare(const GlobalVariable &From) {
    auto *To =
        new GlobalVariable(Kernels, From.getValueType(), From.isConstant(),
                           GlobalValue::ExternalLinkage, nullptr, From.getName(), nullptr,
                           GlobalValue::NotThreadLocal, remapAddressSpace(From.getAddressSpace()));
    To->copyAttributesFrom(&From);
    return To;
  }

  Value *declare(const Function &From) {
    auto *Signature = cast<FunctionType>(remapType(From.getFunctionType()));
    if (SmallVector<Type *> Overloads;
        Intrinsic::getIntrinsicSignature(From.getIntrinsicID(), Signature, Overloads))
      return Intrinsic::getOrInsertDeclaration(&Kernels, From.getIntrinsicID(), Overloads);
    if (From.isDeclaration())
      return Kernels.getOrInsertFunction(From.getName(), Signature).getCallee();
    return Function::Create(Signature, GlobalValue::ExternalLinkage, From.getName(), Kernels);
  }

  void copyInitializer(GlobalVariable &From) {
    auto &To = cast<GlobalVariable>(*Map[&From]);
    To.setInitializer(MapValue(From.getInitializer(), Map, RF_None, this, this));
    To.setLinkage(GlobalValue::InternalLinkage);
  }

  void copyBody(Function &From) {
    auto &To = cast<Function>(*Map[&From]);
    for (auto [Old, New] : zip_equal(From.args(), To.args()))
      Map[&Old] = &New;
    SmallVector<ReturnInst *> Returns;
    CloneFunctionInto(&To, &From, Map, CloneFunctionChangeType::ClonedModule, Returns, "", nullptr,
                      this, this);
    To.setLinkage(GlobalValue::InternalLinkage);
    To.removeFnAttr("target-features");
  }

  Module &Kernels;
  ValueToValueMapTy Map;
  SmallVector<GlobalObject *> Pending;
};

} // namespace

Expected<std::unique_ptr<Module>> openLibrary(StringRef Path, LLVMContext &Context) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!File)
    return createFileError(Path, File.getError());
  auto Library = getOwningLazyBitcodeModule(std::move(*File), Context);
  if (!Library)
    return createFileError(Path, Library.takeError());
  return Library;
}

Error importFunctions(Module &Kernels, Module &Library) {
  Importer Imports(Kernels);
  for (Function &Wanted : Kernels) {
    Function *Offered = Library.getFunction(Wanted.getName());
    if (Wanted.isDeclaration() && Offered && !Offered->isDeclaration() &&
        Offered->getFunctionType() == Wanted.getFunctionType())
      Imports.request(Wanted, *Offered);
  }
  return Imports.run();
}

std::optional<std::string> findLibdevice() {
  SmallVector<std::pair<VersionTuple, std::string>> Versioned;
  std::error_code Fault;
  for (sys::fs::directory_iterator Entry("/usr/local", Fault), End; !Fault && Entry != End;
       Entry.increment(Fault)) {
    StringRef Name = sys::path::filename(Entry->path());
    if (VersionTuple Version; Name.consume_front("cuda-") && !Version.tryParse(Name))
      Versioned.emplace_back(Version, Entry->path());
  }
  sort(Versioned, std::greater<>());

  SmallVector<std::string> Toolkits = {"/usr/local/cuda"};
  append_range(Toolkits, make_second_range(Versioned));
  Toolkits.append({"/usr/lib/cuda", "/opt/cuda"});
  for (const std::string &Toolkit : Toolkits)
    if (std::string Path = Toolkit + "/nvvm/libdevice/libdevice.10.bc"; sys::fs::exists(Path))
      return Path;
  return std::nullopt;
}

} // namespace parloop::ptx
