#include "compiler/link/Module.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/IRObjectFile.h"

using namespace llvm;
using namespace llvm::object;

namespace parloop::link {

/// Whatever cannot be read here is for the linker to report.
template <typename T> static T orEmpty(Expected<T> Result) {
  return expectedToOptional(std::move(Result)).value_or(T());
}

static bool isBitcode(MemoryBufferRef Bytes) {
  return identify_magic(Bytes.getBuffer()) == file_magic::bitcode;
}

Symbols::Symbols(MemoryBufferRef Bytes) {
  if (isBitcode(Bytes)) {
    std::optional<IRSymtabFile> File = expectedToOptional(readIRSymtab(Bytes));
    if (!File)
      return;
    for (const irsymtab::Reader::SymbolRef &Symbol : File->TheReader.symbols())
      if (Symbol.isUndefined() && !Symbol.isWeak())
        References.emplace_back(Symbol.getName());
      else if (!Symbol.isUndefined() && Symbol.isGlobal() && !Symbol.isFormatSpecific())
        Definitions.push_back({Symbol.getName().str(), Symbol.isWeak(), Symbol.isExecutable()});
    return;
  }
  std::unique_ptr<ObjectFile> File = orEmpty(ObjectFile::createObjectFile(Bytes));
  const auto *Elf = dyn_cast_if_present<ELFObjectFileBase>(File.get());
  if (!Elf)
    return;
  for (ELFSymbolRef Symbol :
       Elf->isRelocatableObject() ? Elf->symbols() : Elf->getDynamicSymbolIterators()) {
    uint32_t Flags = orEmpty(Symbol.getFlags());
    bool IsWeak = Flags & SymbolRef::SF_Weak;
    if (!(Flags & SymbolRef::SF_Global))
      continue;
    std::string Name = orEmpty(Symbol.getName()).str();
    if (!(Flags & SymbolRef::SF_Undefined))
      Definitions.push_back({std::move(Name), IsWeak, Symbol.getELFType() == ELF::STT_FUNC});
    else if (!IsWeak)
      References.push_back(std::move(Name));
  }
}

static std::optional<Unit> readFromBitcode(MemoryBufferRef Bytes) {
  LLVMContext Context;
  std::unique_ptr<Module> M = orEmpty(getLazyBitcodeModule(Bytes, Context, true));
  if (!M)
    return std::nullopt;
  std::string Records;
  for (const GlobalVariable &Global : M->globals())
    if (Global.getSection() == UnitSection)
      Records += cast<ConstantDataArray>(Global.getInitializer())->getRawDataValues();
  return decode<Unit>(Records);
}

/// Whether `ld -r` or GNU objcopy has written \p Elf. They may have added code or renamed symbols,
/// and the source shows neither. Clang keeps the names of sections with those of symbols.
static bool isRewritten(const ELFObjectFileBase &Elf) {
  return any_of(Elf.sections(),
                [](SectionRef Section) { return orEmpty(Section.getName()) == ".shstrtab"; });
}

std::optional<Unit> readUnit(MemoryBufferRef Bytes) {
  if (isBitcode(Bytes))
    return readFromBitcode(Bytes);
  std::unique_ptr<ObjectFile> File = orEmpty(ObjectFile::createObjectFile(Bytes));
  const auto *Elf = dyn_cast_if_present<ELFObjectFileBase>(File.get());
  if (!Elf)
    return std::nullopt;
  std::string Records;
  for (SectionRef Section : Elf->sections())
    if (orEmpty(Section.getName()) == UnitSection)
      Records += orEmpty(Section.getContents());
  return Records.empty() || isRewritten(*Elf) ? std::nullopt : decode<Unit>(Records);
}

} // namespace parloop::link
