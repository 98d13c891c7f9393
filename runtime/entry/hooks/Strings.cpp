// The hooks for library calls that read strings.
#include "runtime/entry/hooks/Hooks.h"

#include <cerrno>
#include <cstdarg>
#include <cstring>

using namespace parloop;
using namespace parloop::runtime;

static bool isReadablePage(std::uint64_t Address) {
  int Errno = errno;
  bool Readable = isReadable({Address, Address + 1});
  errno = Errno;
  return Readable;
}

/// Prepares the text up to its first zero character, each of which has \p Width bytes.
static void prepareText(const char *Text, std::uint64_t Width, abi::Site Where) {
  constexpr std::uint64_t Step = 64;
  bool IsZero = true;
  // printf accepts a null string, and with a precision, one that has no end.
  for (std::uint64_t Offset = 0; Text; ++Offset) {
    const char *Next = Text + Offset;
    if (Offset % Step == 0)
      prepareForHost(rangeOf(Next, Step), Intent::Read, Where);
    if (addressOf(Next) % HostPageSize == 0 && !isReadablePage(addressOf(Next)))
      return;
    IsZero &= *static_cast<const volatile char *>(Next) == 0;
    if (((Offset + 1) & (Width - 1)) == 0 && std::exchange(IsZero, true))
      return;
  }
}

void parloop_host_string(const char *Text, abi::Site Where) noexcept {
  prepareText(Text, sizeof(char), Where);
}

namespace {

/// What a printf format does with its arguments. glibc's parse_printf_format will not do: it takes
/// `%ls` for a narrow string, and reports only the last use of a numbered argument.
class FormatArguments {
public:
  enum class Type : std::uint8_t { Unused, Word, Double, LongDouble };
  struct Argument {
    Type Passed = Type::Unused;
    /// The size of its characters if it is printed as a string, or else 0.
    std::uint8_t Width = 0;
  };

  /// Fails if the format writes through a pointer, or has a conversion that is not standard.
  bool parse(const char *Format) {
    for (Next = Format; (Next = std::strchr(Next, '%'));) {
      ++Next;
      if (!parseConversion())
        return false;
    }
    return std::ranges::count(all(), Type::Unused, &Argument::Passed) == 0;
  }
  std::span<const Argument> all() const { return std::span(Arguments).first(Count); }

private:
  std::string_view skip(const char *Characters) {
    std::string_view Skipped(Next, std::strspn(Next, Characters));
    Next += Skipped.size();
    return Skipped;
  }

  /// The number in `2$`, or 0 if there is none.
  std::size_t parsePosition() {
    const char *Start = Next;
    std::size_t Position = 0;
    for (char Digit : skip("0123456789"))
      Position = std::min<std::size_t>(10 * Position + (Digit - '0'), Arguments.size() + 1);
    bool IsNumbered = Position != 0 && *Next == '$';
    Next = IsNumbered ? Next + 1 : Start;
    return IsNumbered ? Position : 0;
  }

  bool use(std::size_t Position, Type Passed, std::uint8_t Width = 0) {
    std::size_t Index = Position != 0 ? Position - 1 : Unnumbered++;
    if (Index >= Arguments.size())
      return false;
    Count = std::max(Count, Index + 1);
    Argument Old = Arguments[Index];
    // A wide string ends no sooner than the same bytes read as a narrow one.
    Arguments[Index] = {Passed, std::max(Old.Width, Width)};
    return Old.Passed == Type::Unused || Old.Passed == Passed;
  }

  /// A field's width or precision.
  bool parseAmount() {
    if (*Next != '*') {
      skip("0123456789");
      return true;
    }
    ++Next;
    return use(parsePosition(), Type::Word);
  }

  bool parseConversion() {
    std::size_t Position = parsePosition();
    skip("-+ #0'I");
    if (!parseAmount() || (!skip(".").empty() && !parseAmount()))
      return false;
    std::string_view Length = skip("hlLqjzZt");
    char Letter = *Next++;
    auto IsOneOf = [&](std::string_view Letters) { return Letters.find(Letter) != Letters.npos; };
    if (IsOneOf("sS"))
      return use(Position, Type::Word, Letter == 's' && Length.empty() ? 1 : sizeof(wchar_t));
    if (IsOneOf("aAeEfFgG")) {
      bool IsLong = Length == "L" || Length == "ll" || Length == "q";
      return use(Position, IsLong ? Type::LongDouble : Type::Double);
    }
    return IsOneOf("%m") || (IsOneOf("cCdiopuxX") && use(Position, Type::Word));
  }

  const char *Next = nullptr;
  std::array<Argument, 64> Arguments;
  std::size_t Count = 0, Unnumbered = 0;
};

} // namespace

void parloop_host_format(const char *Format, void *Arguments, abi::Site Where) noexcept {
  parloop_host_string(Format, Where);
  FormatArguments Parsed;
  // Where a `va_list` is a mere pointer, calls pass it by value.
  if (sizeof(std::va_list) == sizeof(void *) || !Format || !Parsed.parse(Format))
    return parloop_host_barrier(Where);
  std::va_list Rest;
  va_copy(Rest, *static_cast<std::va_list *>(Arguments));
  for (auto [Passed, Width] : Parsed.all()) {
    // NOLINTBEGIN(bugprone-branch-clone): the types differ.
    if (Passed == FormatArguments::Type::LongDouble)
      va_arg(Rest, long double);
    else if (Passed == FormatArguments::Type::Double)
      va_arg(Rest, double);
    else if (const char *Text = va_arg(Rest, const char *); Width != 0)
      prepareText(Text, Width, Where);
    // NOLINTEND(bugprone-branch-clone)
  }
  va_end(Rest);
}
