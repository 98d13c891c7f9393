// Finds the row of the library table that fits a call, and works out its effects.
#include "compiler/coherence/CxxNames.h"
#include "compiler/coherence/Effects.h"
#include "compiler/coherence/LibraryTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace parloop::coherence {

using abi::Object;

namespace {

struct Entry {
  const LibraryRow *Row;
  bool IsUnreserved;
};

/// A role, and the argument that has it, if any.
struct Bound {
  Role Is;
  Value *Argument;
};
using Bindings = SmallVector<Bound, 8>;

} // namespace

static ArrayRef<Entry> entriesFor(const Twine &Scope, const Twine &Name) {
  static const StringMap<SmallVector<Entry, 1>> ByName = [] {
    constexpr StringRef Suffixes[] = {"", "f", "l"};
    StringMap<SmallVector<Entry, 1>> Map;
    for (const LibraryRow &Row : libraryTable())
      for (StringRef Member : split(Row.Names, ' ')) {
        Entry Own = {&Row, Member.consume_front("~")};
        for (StringRef Class : split(Row.Scopes, ' '))
          for (StringRef Suffix :
               ArrayRef(Suffixes).take_front(Row.Kind == CallKind::Maths ? 3 : 1))
            Map[(Class + " " + Member + Suffix).str()].push_back(Own);
      }
    return Map;
  }();
  SmallString<128> Key;
  auto Found = ByName.find((Scope + " " + Name).toStringRef(Key));
  return Found == ByName.end() ? ArrayRef<Entry>() : Found->second;
}

/// Fails if the call has another shape, as an overload or a function of the program's own may.
static std::optional<Bindings> bind(const CallBase &Call, const LibraryRow &Row) {
  Bindings All;
  unsigned Next = 0;
  for (Role Is : make_range(Row.Roles.begin(), find(Row.Roles, Role::End))) {
    auto TypeOfNext = [&] { return Call.getArgOperand(Next)->getType(); };
    if (Is < Role::Numbers) {
      All.push_back({Is, nullptr});
    } else if (Is == Role::Numbers) {
      while (Next < Call.arg_size() && !TypeOfNext()->isPointerTy())
        ++Next;
    } else if (Next == Call.arg_size() || TypeOfNext()->isPointerTy() != (Is >= Role::Pointer) ||
               (Is > Role::Number && !TypeOfNext()->isIntOrPtrTy())) {
      return std::nullopt;
    } else {
      All.push_back({Is, Call.getArgOperand(Next++)});
    }
  }
  bool IsVariadic = !is_contained(Row.Roles, Role::List) &&
                    (is_contained(Row.Roles, Role::Prints) || is_contained(Row.Roles, Role::Scans));
  if (Next != (IsVariadic ? Call.getFunctionType()->getNumParams() : Call.arg_size()))
    return std::nullopt;
  return All;
}

/// Tells apart the overloads that differ only in what a pointer points to.
static bool suits(Role Is, StringRef Type) {
  bool IsText = Type.ends_with("char*") || Type.ends_with("char const*");
  switch (Is) {
  case Role::ReadRange:
  case Role::WrittenRange:
  case Role::Second:
    return true;
  case Role::Reads:
    return IsText || Type == "void const*";
  case Role::Address:
  case Role::Text:
  case Role::Writes:
    return IsText;
  case Role::ReadString:
    return Type == "string const&";
  case Role::ChangedString:
    return Type == "string&" || Type == "string&&";
  case Role::InStream:
  case Role::OutStream:
    return Type == "istream&" || Type == "ostream&";
  case Role::Buffer:
    return Type == "streambuf*";
  case Role::Manipulator:
    return Type.contains("(*)");
  default:
    return !IsText && Type != "iterator" && !Type.contains("(*)") && !Type.contains("string") &&
           !Type.contains("stream");
  }
}

static bool suits(const Bindings &All, const CxxName &Name) {
  auto Pointers = to_vector(make_filter_range(All, [](Bound B) { return B.Is >= Role::Pointer; }));
  // `init` only stores its pointer to a buffer.
  return Pointers.size() >= Name.Pointers.size() &&
         all_of(zip(reverse(Pointers), reverse(Name.Pointers)), [&](const auto &Pair) {
           return suits(std::get<0>(Pair).Is, std::get<1>(Pair)) || Name.Name == "init";
         });
}

/// Adds the strings that a format prints. Fails unless it is constant and only reads them whole.
static bool addPrinted(const CallBase &Call, Value *Text, Effects &Result) {
  StringRef Format;
  if (!getConstantStringInfo(Text, Format))
    return false;
  unsigned Index = Call.getFunctionType()->getNumParams();
  while (!(Format = Format.drop_until([](char C) { return C == '%'; })).empty()) {
    size_t End = Format.find_first_not_of("-+ #'0123456789.*hlLjzt", 1);
    if (End == StringRef::npos)
      return false;
    StringRef Flags = Format.slice(1, End);
    char Conversion = Format[End];
    Format = Format.drop_front(End + 1);
    Index += Flags.count('*');
    if (Conversion == 's') {
      if (Flags.find_first_of(".lLjzt") != StringRef::npos || Index >= Call.arg_size() ||
          !Call.getArgOperand(Index)->getType()->isPointerTy())
        return false;
      Result.Touches.push_back({Call.getArgOperand(Index)});
    } else if (!StringRef("%diouxXeEfFgGaAcp").contains(Conversion)) {
      return false;
    }
    Index += Conversion != '%';
  }
  return true;
}

/// Without inlining, `stream << std::endl` passes the function.
static bool isKnownManipulator(const Value *Argument) {
  if (!isa<Function>(Argument))
    return false;
  const std::optional<CxxName> &Name = cxxNameOf(Argument->getName());
  return Name && !entriesFor(Name->Scope, Name->Name).empty();
}

namespace {

/// How a role is reported to the runtime, before and after the call.
struct Report {
  Role Is;
  std::optional<Object> Before, After = std::nullopt;
  /// How many bytes at the pointer itself it writes.
  unsigned Bytes = 0;
};

} // namespace

static constexpr unsigned Small = 32, Large = 256, LargestStream = 640;

static constexpr Report Reports[] = {
    {Role::Out, {}, {}, Small},
    {Role::LargeOut, {}, {}, Large},
    {Role::Environment, Object::Environment},
    {Role::ReturnsText, {}, Object::NewText},
    {Role::ReturnsPages, {}, Object::DeadPages},
    {Role::InDescriptor, Object::InDescriptor},
    {Role::OutDescriptor, Object::OutDescriptor},
    {Role::ReadRange, Object::ReadRange},
    {Role::Lock, Object::Lock, {}, Small},
    {Role::Numeral, Object::Numeral},
    {Role::TextUpTo, Object::TextUpTo},
    {Role::TextCopy, Object::TextCopy},
    {Role::TextAppended, Object::TextAppended},
    {Role::Tokens, Object::Tokens},
    {Role::Line, Object::Line, Object::Line},
    {Role::InFile, Object::InFile},
    {Role::OutFile, Object::OutFile},
    {Role::ChangedPages, Object::ChangedPages, Object::ChangedPages},
    {Role::DeadPages, Object::DeadPages, Object::ChangedPages},
    {Role::ReadString, Object::ReadString},
    {Role::ChangedString, Object::ChangedString, Object::ChangedString},
    {Role::NewString, {}, Object::ChangedString, Small},
    {Role::DeadString, Object::DeadString},
    {Role::TreeNext, Object::TreeNext},
    {Role::TreePrevious, Object::TreePrevious},
    {Role::TreeParent, Object::TreeParent},
    {Role::TreeErased, Object::TreeErased},
    {Role::ListLink, Object::ListLink},
    {Role::WholeList, Object::WholeList},
    {Role::InStream, Object::InStream},
    {Role::OutStream, Object::OutStream, Object::FilledStream},
    {Role::NewStream, {}, Object::FilledStream, LargestStream},
    {Role::DeadStream, Object::OutStream},
    {Role::Sentry, Object::Sentry},
    {Role::StreamBase, Object::StreamBase},
    {Role::Locale, Object::Locale},
    {Role::Buffer, Object::Buffer, Object::FilledBuffer},
    {Role::DeadBuffer, Object::Buffer},
    {Role::VirtualOfBuffer, Object::VirtualOfBuffer, Object::FilledBuffer},
    {Role::VirtualOfCtype, Object::VirtualOfCtype},
};

static Action actionOf(CallKind Kind) {
  switch (Kind) {
  case CallKind::Virtual:
    return Action::DynamicCall;
  case CallKind::Clock:
    return Action::Clock;
  case CallKind::Random:
    return Action::Random;
  case CallKind::Allocate:
    return Action::Allocate;
  case CallKind::New:
    return Action::New;
  case CallKind::Free:
    return Action::Free;
  default:
    return Action::None;
  }
}

static std::optional<Effects> describe(CallBase &Call, CallKind Kind, const Bindings &All) {
  auto Named = [&](Role Is) {
    const auto *Found = find_if(All, [&](Bound B) { return B.Is == Is; });
    return Found == All.end() ? nullptr : Found->Argument;
  };
  auto Bytes = [&](unsigned Count) {
    return ConstantInt::get(Type::getInt64Ty(Call.getContext()), Count);
  };
  Effects Result = {actionOf(Kind), {}, Named(Role::Block), Named(Role::Size), Named(Role::Count)};
  LibraryUse &Use = Result.Library;
  Value *Callee = Call.getCalledOperand(), *Second = Kind == CallKind::Virtual ? Callee : nullptr;
  for (Role Is : {Role::Second, Role::Character, Role::Size})
    Second = Second ? Second : Named(Is);

  Use.MayThrow = Callee->getName().starts_with("_Z") || Kind == CallKind::Virtual;
  if (Kind == CallKind::Guarded || Kind == CallKind::System)
    Use.Before.push_back(Use.MayThrow ? ObjectUse{Object::CxxRuntime}
                                      : ObjectUse{Object::CFunction, Callee});
  for (auto [Is, Argument] : All) {
    if (const auto *How = find_if(Reports, [Is](const Report &R) { return R.Is == Is; });
        How != std::end(Reports)) {
      bool IsNumber = Argument && Is < Role::Pointer;
      Value *P = IsNumber ? nullptr : Argument;
      Value *Q = IsNumber ? Argument : Is == Role::Buffer ? nullptr : Second;
      if (How->Bytes != 0)
        Result.Touches.push_back({P, Bytes(How->Bytes), Intent::Write});
      if (How->Before)
        Use.Before.push_back({*How->Before, P, Q});
      if (How->After)
        Use.After.push_back({*How->After, P ? P : &Call, Q});
      continue;
    }
    switch (Is) {
    case Role::Stdin:
    case Role::Stdout:
    case Role::Stderr:
      Use.StandardFile = Is == Role::Stdin ? "stdin" : Is == Role::Stdout ? "stdout" : "stderr";
      break;
    case Role::ReturnsStruct:
      Use.WrittenResult = Large;
      break;
    case Role::In:
      Result.Touches.push_back({Argument, Bytes(Small), Intent::Read});
      break;
    case Role::Reads:
    case Role::Writes:
      Result.Touches.push_back(
          {Argument, Result.Size, Is == Role::Reads ? Intent::Read : Intent::Write, Result.Count});
      break;
    case Role::WrittenRange:
      Use.Before.push_back({Object::WrittenRange, Argument, Second, Named(Role::ReadRange)});
      break;
    case Role::Text:
      Result.Touches.push_back({Argument});
      break;
    case Role::Comparator:
      Use.Comparator = Argument;
      break;
    case Role::SharedCounts:
      Use.SharedCounts = Argument;
      break;
    case Role::Manipulator:
      if (!isKnownManipulator(Argument))
        return std::nullopt;
      break;
    case Role::Prints:
    case Role::Scans:
      if (Is == Role::Scans || Named(Role::List) || Named(Role::Formatted) ||
          !addPrinted(Call, Argument, Result))
        Use.Format = {Is == Role::Scans ? abi::FormatKind::Scan : abi::FormatKind::Print, Argument,
                      Named(Role::Formatted), Named(Role::List)};
      break;
    default:
      break;
    }
  }
  // Last, since the others remember what they find out about descriptors.
  if (Kind == CallKind::System)
    Use.Before.push_back({Object::System});
  if (Result.Does == Action::None && !Use.empty())
    Result.Does = Action::Library;

  bool ReturnsPointer = Kind == CallKind::Allocate || Kind == CallKind::New || Use.WrittenResult ||
                        any_of(Use.After, [&](const ObjectUse &U) { return U.P == &Call; });
  auto IsFloat = [](Value *V) { return V->getType()->isFPOrFPVectorTy(); };
  if ((ReturnsPointer && !Call.getType()->isPointerTy()) ||
      (Kind == CallKind::Allocate && !isa<CallInst>(Call)) ||
      (Kind == CallKind::Maths && none_of(Call.args(), IsFloat)))
    return std::nullopt;
  return Result;
}

static std::optional<Effects> firstThatFits(CallBase &Call, ArrayRef<Entry> Entries,
                                            const std::optional<CxxName> &Name = std::nullopt) {
  for (auto [Row, IsUnreserved] : Entries) {
    if (IsUnreserved && !cast<Function>(Call.getCalledOperand())->doesNotThrow())
      continue;
    std::optional<Bindings> All = bind(Call, *Row);
    if (!All || (Name && !suits(*All, *Name)))
      continue;
    std::optional<Effects> Result = describe(Call, Row->Kind, *All);
    if (Result && Name)
      Result->Library.Layout = Name->Library;
    return Result;
  }
  return std::nullopt;
}

bool isLibraryName(StringRef Symbol) { return !entriesFor("C", Symbol).empty(); }

std::optional<Effects> libraryEffects(CallBase &Call, StringRef Symbol) {
  if (const std::optional<CxxName> &Name = cxxNameOf(Symbol))
    return firstThatFits(Call, entriesFor(Name->Scope, Name->Name), Name);
  // glibc has a form of `scanf` and `strtol` for each standard that has changed them.
  if (!Symbol.consume_front("__isoc99_"))
    Symbol.consume_front("__isoc23_");
  return firstThatFits(Call, entriesFor("C", Symbol));
}

/// Unoptimised code may load a pointer from its variable at each use.
static const Value *originOf(const Value *Pointer) {
  const auto *Load = dyn_cast<LoadInst>(Pointer);
  return Load && isa<AllocaInst>(Load->getPointerOperand()) ? Load->getPointerOperand() : Pointer;
}

std::optional<Effects> virtualLibraryEffects(CallBase &Call) {
  const auto *Target = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!Target || Call.arg_empty())
    return std::nullopt;
  int64_t Offset = 0;
  const auto *Table = dyn_cast<LoadInst>(
      GetPointerBaseWithConstantOffset(Target->getPointerOperand(), Offset, Call.getDataLayout()));
  if (!Table || originOf(Table->getPointerOperand()) != originOf(Call.getArgOperand(0)))
    return std::nullopt;
  // The size of the class is only a hint, which keeps the hooks away from the program's own calls.
  constexpr uint64_t BufferSize = 64, GnuCtypeSize = 570, LlvmCtypeSize = 25;
  uint64_t Size = Call.getParamDereferenceableBytes(0);
  if (Size != BufferSize && Size != GnuCtypeSize && Size != LlvmCtypeSize)
    return std::nullopt;
  return firstThatFits(Call, entriesFor(Size == BufferSize ? "streambuf" : "ctype<char>",
                                        Twine(Offset / static_cast<int64_t>(sizeof(void *)))));
}

} // namespace parloop::coherence
