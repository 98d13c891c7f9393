#include "compiler/gpu/opencl/Namer.h"

#include "compiler/gpu/opencl/Prelude.h"
#include "compiler/ir/Intrinsics.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace parloop::opencl {

/// Drivers make file names of kernel names.
static constexpr size_t MaxLength = 48;

/// Keywords, types without their vector widths, and the built-ins that are not intrinsics.
static constexpr StringLiteral ReservedWords =
    "asm auto bool break case char complex const constant continue default defined do double else "
    "enum extern false float for generic global goto half if imaginary inline int kernel linux "
    "local long main pipe printf private quad read_only read_write register restrict return short "
    "signed sizeof static struct switch true typedef typeof uchar uint ulong uniform union unix "
    "unsigned ushort vec_step void volatile while write_only addrspace_cast kernel_exec "
    "barrier frexp isnormal rsqrt";

static bool isReserved(StringRef Name) {
  static const StringSet<> Words(from_range, split(ReservedWords, ' '));
  StringRef Stem = Name.rtrim("0123456789");
  // Drivers define macros as they please, but none so short as N or DT.
  bool LooksLikeMacro = Name.size() > 2 && isUpper(Name[0]) && isUpper(Name[1]);
  auto Prefixes = {"any_",     "as_",  "atom_",   "atomic_",  "cl_",
                   "convert_", "get_", "native_", "parloop_", "M_"};
  return Words.contains(Name) || Words.contains(Stem) || LooksLikeMacro || Name.ends_with("_t") ||
         any_of(Prefixes, [Name](StringRef Prefix) { return Name.starts_with(Prefix); }) ||
         Prelude::hasHelper(Name) || findIntrinsic(Name);
}

std::string Namer::unique(StringRef Wanted) {
  std::string Spelled;
  for (char C : Wanted)
    if (isAlnum(C) || !StringRef(Spelled).ends_with("_"))
      Spelled += isAlnum(C) ? C : '_';
  std::string Stem = StringRef(Spelled).trim('_').take_back(MaxLength).ltrim('_').str();
  if (Stem.empty() || isDigit(Stem[0]))
    Stem = "v" + Stem;
  if (isReserved(Stem))
    Stem += '_';
  std::string Name = Stem;
  while (!Taken.try_emplace(Name, 1).second)
    Name = Stem + "_" + std::to_string(++Taken[Stem]);
  return Name;
}

} // namespace parloop::opencl
