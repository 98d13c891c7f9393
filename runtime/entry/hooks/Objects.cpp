// Passes each object of a library call to the code that knows its kind.
#include "runtime/entry/hooks/Objects.h"

#include <cerrno>

using namespace parloop;
using namespace parloop::runtime;

__thread void *parloop::runtime::VettedCallee;

void parloop::runtime::countHook(Site Where, bool IsForShortCall) {
  constexpr std::uint64_t FewShort = 1 << 16, Few = 1 << 21, BytesPerCall = 100;
  static __thread std::uint64_t Calls [[gnu::tls_model("initial-exec")]];
  static __thread std::uint64_t Short [[gnu::tls_model("initial-exec")]];
  static __thread std::uint64_t Launches [[gnu::tls_model("initial-exec")]];
  Residency *Data = residentData();
  if (!Data)
    return;
  if (std::exchange(Launches, Data->launches()) != Data->launches())
    Calls = Short = 0;
  ++Calls;
  Short += IsForShortCall;
  if (Calls % FewShort == 0 && (Calls >= Few || Short >= FewShort) &&
      Calls * BytesPerCall >= Data->present().bytes())
    barrier(Where, because::VeryMany);
}

/// Returns false if it must be a barrier.
static bool prepare(void *P, std::uint64_t Q, abi::Object Kind, CxxLibrary Layout, Site Where) {
  using enum abi::Object;
  auto *Text = static_cast<char *>(P);
  void *Other = pointerTo(Q);
  switch (Kind) {
  case CFunction:
    return isSystemFunction(P);
  case CxxRuntime:
    return isCxxRuntimeIntact();
  case System:
    prepareSystemCall(Where);
    break;
  case Lock:
    prepareLock(P, Where);
    break;
  case Polled:
    notePoll(P, Q, Where);
    break;

  case Numeral:
    prepareNumeral(Text, Where);
    break;
  case TextUpTo:
    prepareTextUpTo(Text, static_cast<char>(Q), Where);
    break;
  case TextAppended:
    Text += prepareText(Text, Where);
    [[fallthrough]];
  case TextCopy:
    prepareForHost(rangeOf(Text, prepareText(pointerTo(Q), Where) + 1), Intent::Write, Where);
    break;
  case Tokens:
    prepareTokens(Text, static_cast<char **>(Other), Where);
    break;
  case Line:
    prepareLine(static_cast<char **>(P), static_cast<std::size_t *>(Other), Where);
    break;
  case NewText:
    prepareForHost(rangeOf(Text, Text ? std::strlen(Text) + 1 : 0), Intent::Discard, Where);
    break;
  case Environment:
    prepareEnvironment(Where);
    break;
  case ReadRange:
  case WrittenRange:
    prepareForHost({addressOf(P), Q}, Kind == ReadRange ? Intent::Read : Intent::Write, Where);
    break;

  case InFile:
  case OutFile:
    prepareFile(static_cast<std::FILE *>(P), Kind == InFile, Where);
    break;
  case InDescriptor:
  case OutDescriptor:
    prepareDescriptor(static_cast<int>(Q), Kind == InDescriptor, Where);
    break;
  case ChangedPages:
  case DeadPages:
    preparePages(P, Q, Kind == DeadPages ? Intent::Discard : Intent::Write, Where);
    break;

  case ReadString:
    prepareString(P, Layout, Intent::Read, Where);
    break;
  case ChangedString:
  case DeadString:
    prepareString(P, Layout, Kind == DeadString ? Intent::Discard : Intent::Write, Where);
    break;
  case TreeNext:
  case TreePrevious:
    prepareTreeStep(P, Kind == TreeNext, Where);
    break;
  case TreeParent:
    prepareTreeInsertion(P, Other, Where);
    break;
  case TreeErased:
    prepareTreeErasure(P, Other, Where);
    break;
  case ListLink:
  case WholeList:
    prepareListLinks(P, Kind == WholeList, Where);
    break;

  case InStream:
  case OutStream:
    prepareStream(P, Layout, Kind == InStream, Where);
    break;
  case FilledStream:
    noteStreamFilled(P, Layout, Where);
    break;
  case Sentry:
    prepareSentry(P, Layout, Where);
    break;
  case StreamBase:
    return isPlainStreamBase(P, Layout);
  case Locale:
    return isPlainLocale(P, Layout);
  case Buffer:
    return !P || prepareBuffer(P, /*Reads=*/true, Where);
  case FilledBuffer:
    // The program's own function may have destroyed its object.
    if (P && (!Other || isSystemFunction(Other)))
      noteBufferFilled(P, Where);
    break;
  case VirtualOfBuffer:
    if (isSystemFunction(Other) && prepareBuffer(P, /*Reads=*/true, Where))
      VettedCallee = Other;
    break;
  case VirtualOfCtype:
    if (!Other)
      return isPlainCtype(P);
    if (isSystemFunction(Other) && isPlainCtype(P))
      VettedCallee = Other;
    break;
  }
  return true;
}

void parloop_host_object(void *P, std::uint64_t Q, std::uint64_t Kind, std::uint64_t Library,
                         abi::Site Where) noexcept {
  if (!residentData())
    return;
  int Errno = errno;
  auto Which = static_cast<abi::Object>(Kind);
  if (!prepare(P, Q, Which, static_cast<CxxLibrary>(Library), Where))
    barrier(Where, Which == abi::Object::CxxRuntime ? because::Allocator : because::ProgramsCode);
  countHook(Where, Which >= abi::Object::ChangedString && Which <= abi::Object::WholeList);
  errno = Errno;
}
