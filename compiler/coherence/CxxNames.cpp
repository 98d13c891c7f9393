#include "compiler/coherence/CxxNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace parloop::coherence {

/// Frees \p Part, which the demangler has allocated.
static std::string shorten(char *Part) {
  std::string Text = Part ? Part : "";
  std::free(Part);
  for (StringRef Noise :
       {"__1::", "__cxx11::", "std::basic_", "std::", "<char, char_traits<char>, allocator<char>>",
        "<char, char_traits<char>>"})
    for (size_t At = 0; (At = Text.find(Noise, At)) != std::string::npos;)
      Text.erase(At, Noise.size());
  return Text;
}

/// \p List is in parentheses.
static SmallVector<StringRef> splitParameters(StringRef List) {
  SmallVector<StringRef> Types;
  size_t Begin = 1;
  int Depth = 0;
  for (auto [At, C] : enumerate(List)) {
    Depth += (C == '(' || C == '<') - (C == ')' || C == '>');
    if (Depth == 0 || (Depth == 1 && C == ','))
      Types.push_back(List.slice(std::exchange(Begin, At + 1), At).trim());
  }
  return Types;
}

static std::optional<CxxName> parse(const std::string &Symbol) {
  ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Symbol.c_str()) || !Parts.isFunction())
    return std::nullopt;
  bool IsLlvm = StringRef(Symbol).contains("St3__1");
  CxxName Found = {shorten(Parts.getFunctionDeclContextName(nullptr, nullptr)),
                   shorten(Parts.getFunctionBaseName(nullptr, nullptr)),
                   {},
                   IsLlvm ? abi::CxxLibrary::Llvm : abi::CxxLibrary::Gnu};
  std::string Parameters = shorten(Parts.getFunctionParameters(nullptr, nullptr));
  // libstdc++'s strings were shared between their copies before C++11.
  if (!IsLlvm && !StringRef(Symbol).contains("__cxx11") &&
      StringRef(Found.Scope + Parameters).contains("string"))
    return std::nullopt;
  if (Found.Scope == "__1")
    Found.Scope = "std";
  if (Parts.isCtorOrDtor())
    Found.Name = Found.Name.starts_with('~') ? "destroy" : "construct";
  std::ranges::replace(Found.Name, ' ', '_');
  for (StringRef Type : splitParameters(Parameters)) {
    if (Type.ends_with("*") || Type.ends_with("&") || Type.contains("(*)"))
      Found.Pointers.push_back(Type.str());
    else if (Type.contains("_iter"))
      Found.Pointers.push_back("iterator");
    else if (Type.contains("string") || Type.contains("_list") || Type.starts_with("_Put") ||
             Type.starts_with("_Get"))
      return std::nullopt;
  }
  return Found;
}

const std::optional<CxxName> &cxxNameOf(StringRef Symbol) {
  static const std::optional<CxxName> None;
  StringRef Rest = Symbol;
  if (!Rest.consume_front("_Z") || !Rest.ltrim("NKRO").starts_with("S"))
    return None;
  static thread_local StringMap<std::optional<CxxName>> Known;
  auto [Entry, IsNew] = Known.try_emplace(Symbol);
  if (IsNew)
    Entry->second = parse(Symbol.str());
  return Entry->second;
}

} // namespace parloop::coherence
