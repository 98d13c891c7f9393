// The hooks for the formats of `printf` and `scanf`.
#include "runtime/entry/hooks/Objects.h"

#include <cerrno>
#include <cstdarg>

using namespace parloop;
using namespace parloop::runtime;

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

static bool preparePrinting(char *Text, const char *Format, std::va_list Arguments, Site Where) {
  FormatArguments Parsed;
  if (!Parsed.parse(Format))
    return false;
  std::va_list Rest;
  va_copy(Rest, Arguments);
  for (auto [Passed, Width] : Parsed.all()) {
    // NOLINTBEGIN(bugprone-branch-clone): the types differ.
    if (Passed == FormatArguments::Type::LongDouble)
      va_arg(Rest, long double);
    else if (Passed == FormatArguments::Type::Double)
      va_arg(Rest, double);
    else if (const char *Printed = va_arg(Rest, const char *); Width != 0)
      prepareText(Printed, Where, Width);
    // NOLINTEND(bugprone-branch-clone)
  }
  va_end(Rest);
  if (!Text)
    return true;
  int Length = std::vsnprintf(nullptr, 0, Format, Arguments);
  if (Length >= 0)
    prepareForHost(rangeOf(Text, Length + 1ULL), Intent::Write, Where);
  return Length >= 0;
}

/// Fails if a conversion is numbered, allocates, or is not standard.
static bool prepareScanning(const char *Text, const char *Format, std::va_list Arguments,
                            Site Where) {
  // A word from a file may reach any address above its buffer. That is most often on the stack.
  std::uint64_t Longest = Text ? prepareText(Text, Where) : UINT64_MAX / 8;
  for (const char *Next = Format; (Next = std::strchr(Next, '%'));) {
    ++Next;
    bool Stores = *Next != '*' && *Next != '%';
    Next += *Next == '*';
    std::uint64_t Width = 0;
    for (; *Next >= '0' && *Next <= '9' && Width < INT32_MAX; ++Next)
      Width = 10 * Width + (*Next - '0');
    std::size_t Modifiers = std::strspn(Next, "hlLqjzt");
    Next += Modifiers;
    char Letter = *Next++;
    std::uint64_t Size = sizeof(long double);
    if (Letter == '[') {
      Next += *Next == '^';
      if (!*Next || !(Next = std::strchr(Next + 1, ']')))
        return false;
    }
    if (Letter == 'c' || Letter == 's' || Letter == '[')
      Size = ((Width != 0      ? Width
               : Letter == 'c' ? 1
                               : Longest) +
              1) *
             (Modifiers != 0 ? sizeof(wchar_t) : 1);
    else if (Letter == 0 || !std::strchr("%diouxXaAeEfFgGpn", Letter))
      return false;
    if (Stores)
      prepareForHost(rangeOf(va_arg(Arguments, void *), Size), Intent::Write, Where);
  }
  return true;
}

static void prepare(char *Text, const char *Format, std::va_list Arguments, std::uint64_t Kind,
                    Site Where) {
  int Errno = errno;
  prepareText(Format, Where);
  std::va_list Own;
  va_copy(Own, Arguments);
  bool Scans = static_cast<abi::FormatKind>(Kind) == abi::FormatKind::Scan;
  if (!Format || !(Scans ? prepareScanning(Text, Format, Own, Where)
                         : preparePrinting(Text, Format, Own, Where)))
    barrier(Where, because::Format);
  va_end(Own);
  errno = Errno;
}

void parloop_host_format(char *Text, const char *Format, void *Arguments, std::uint64_t Kind,
                         abi::Site Where) noexcept {
  // Where a `va_list` is a mere pointer, calls pass it by value.
  if (sizeof(std::va_list) == sizeof(void *))
    return barrier(Where, because::Format);
  prepare(Text, Format, *static_cast<std::va_list *>(Arguments), Kind, Where);
}

void parloop_host_variadic(char *Text, std::uint64_t Kind, abi::Site Where, const char *Format,
                           ...) noexcept {
  std::va_list Arguments;
  va_start(Arguments, Format);
  prepare(Text, Format, Arguments, Kind, Where);
  va_end(Arguments);
}
