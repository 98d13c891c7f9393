// The hooks for library calls that read strings.
#include "runtime/entry/hooks/Hooks.h"

#include <cerrno>
#include <cstdarg>
#include <printf.h>

using namespace parloop;
using namespace parloop::runtime;

static bool isReadablePage(std::uint64_t Address) {
  int Errno = errno;
  bool Readable = isReadable({Address, Address + 1});
  errno = Errno;
  return Readable;
}

void parloop_host_string(const char *Text, abi::Site Where) noexcept {
  constexpr std::uint64_t Step = 64;
  // printf accepts a null string, and with a precision, one that has no end.
  for (const volatile char *Next = Text; Next;) {
    prepareForHost(rangeOf(const_cast<const char *>(Next), Step), Intent::Read, Where);
    for (const volatile char *End = Next + Step; Next != End; ++Next) {
      std::uint64_t Address = addressOf(const_cast<const char *>(Next));
      if ((Address % HostPageSize == 0 && !isReadablePage(Address)) || *Next == 0)
        return;
    }
  }
}

/// Takes the next argument, of a type that parse_printf_format gives. Fails if it is not plain.
static bool prepareArgument(int Type, std::va_list &Arguments, abi::Site Where) {
  // NOLINTBEGIN(bugprone-branch-clone): the types differ.
  if (Type == PA_STRING)
    parloop_host_string(va_arg(Arguments, const char *), Where);
  else if (Type == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE))
    va_arg(Arguments, long double);
  else if (Type == PA_DOUBLE)
    va_arg(Arguments, double);
  else if (Type == PA_POINTER || Type == PA_CHAR ||
           ((Type & ~PA_FLAG_MASK) == PA_INT && (Type & PA_FLAG_PTR) == 0))
    va_arg(Arguments, void *);
  else
    return false;
  // NOLINTEND(bugprone-branch-clone)
  return true;
}

void parloop_host_format(const char *Format, void *Arguments, abi::Site Where) noexcept {
  parloop_host_string(Format, Where);
  // A gap in numbered arguments keeps its type, which is none.
  std::array<int, 32> Types;
  Types.fill(PA_LAST);
  std::size_t Count = parse_printf_format(Format, Types.size(), Types.data());
  // Where a `va_list` is a mere pointer, calls pass it by value.
  bool IsPlain = Count <= Types.size() && sizeof(std::va_list) > sizeof(void *);
  if (IsPlain) {
    std::va_list Rest;
    va_copy(Rest, *static_cast<std::va_list *>(Arguments));
    for (int Type : std::span(Types).first(Count))
      IsPlain = IsPlain && prepareArgument(Type, Rest, Where);
    va_end(Rest);
  }
  if (!IsPlain)
    parloop_host_barrier(Where);
}
