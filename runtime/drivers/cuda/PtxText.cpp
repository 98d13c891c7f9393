#include "runtime/drivers/cuda/PtxText.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace parloop::runtime::cuda {

/// Takes a word or a punctuation mark from the front of \p Text. Empty at the end.
static std::string_view nextToken(std::string_view &Text) {
  auto SkipTo = [&](std::size_t Position, std::size_t More) {
    Text.remove_prefix(Position == std::string_view::npos ? Text.size() : Position + More);
  };
  for (;;) {
    SkipTo(Text.find_first_not_of(" \t\r\n"), 0);
    if (Text.starts_with("//"))
      SkipTo(Text.find('\n'), 1);
    else if (Text.starts_with("/*"))
      SkipTo(Text.find("*/", 2), 2);
    else
      break;
  }
  constexpr std::string_view Marks = "(),[]{};";
  std::size_t Size = !Text.empty() && Marks.find(Text[0]) != std::string_view::npos
                         ? 1
                         : Text.find_first_of(" \t\r\n(),[]{};./", 1);
  std::string_view Token = Text.substr(0, Size);
  Text.remove_prefix(Token.size());
  return Token;
}

bool isPtx(std::string_view Text) { return nextToken(Text) == ".version"; }

static unsigned numberIn(std::string_view Digits) {
  return std::strtoul(std::string(Digits).c_str(), nullptr, 0);
}

std::vector<Parameter> readParameters(std::string_view Ptx, std::string_view Name) {
  while (!Ptx.empty() && (nextToken(Ptx) != ".entry" || nextToken(Ptx) != Name)) {
  }
  std::vector<Parameter> Found;
  if (nextToken(Ptx) != "(")
    return Found;
  for (std::string_view Token; !(Token = nextToken(Ptx)).empty() && Token != ")";) {
    if (Token == ".param" || Found.empty()) {
      Found.emplace_back();
      continue;
    }
    Parameter &Last = Found.back();
    if (Token == ".align") {
      nextToken(Ptx);
    } else if (Token == ".ptr") {
      Last = {.Is = Parameter::Kind::Pointer, .Name = {}, .Type = "a pointer"};
    } else if (Token == "[") {
      unsigned Size = Last.Size * numberIn(nextToken(Ptx));
      Last = {.Name = Last.Name, .Type = std::to_string(Size) + " bytes", .Size = Size};
    } else if (Token.size() > 2 && Token[0] == '.' && numberIn(Token.substr(2)) != 0) {
      Last.Type = Token;
      Last.Size = numberIn(Token.substr(2)) / 8;
      if (Token[1] != 'b')
        Last.IsFloat = Token[1] == 'f';
      if (Last.Size == 8 && Token[1] != 'f')
        Last.Is = Parameter::Kind::Word;
    } else if (Token[0] != '.' && Token != "," && Token != "]") {
      Last.Name = Token;
    }
  }
  return Found;
}

static constexpr std::string_view Start = "\n.visible .entry ", End = "\n}";

std::string keepOnlyKernel(std::string_view Ptx, std::string_view Name) {
  std::string Kept;
  for (std::size_t At = 0; (At = Ptx.find(Start)) != std::string_view::npos;) {
    std::size_t After = std::min(Ptx.find(End, At), Ptx.size() - End.size()) + End.size();
    std::string_view Head = Ptx.substr(At + Start.size());
    Kept += Ptx.substr(0, nextToken(Head) == Name ? After : At);
    Ptx.remove_prefix(After);
  }
  return Kept += Ptx;
}

std::string_view kernelName(std::string_view Ptx) {
  Ptx.remove_prefix(Ptx.find(Start) + Start.size());
  return nextToken(Ptx);
}

static constexpr std::string_view ReadOnlyLoad = "ld.global.nc.";

std::string withCoherentLoads(std::string Ptx) {
  return replaceAll(std::move(Ptx), ReadOnlyLoad, "ld.global.");
}

/// Whether a read-only load follows a store or a barrier, with no label between them. The driver's
/// compiler moves no other load up past those.
static bool gainsFromReadOnlyLoads(std::string_view Ptx) {
  bool IsBlocked = false;
  for (auto Part : std::views::split(Ptx, '\n')) {
    std::string_view Line(Part.begin(), Part.end());
    if (IsBlocked && Line.find(ReadOnlyLoad) != std::string_view::npos)
      return true;
    IsBlocked = !Line.starts_with('$') &&
                (IsBlocked || Line.starts_with("\tst.global") || Line.starts_with("\tbar"));
  }
  return false;
}

std::string withEarlyStart(std::string Ptx) {
  constexpr std::string_view Body = "\n{";
  std::size_t At = Ptx.find(Body, Ptx.find(Start));
  // Kernels with a bound on their threads have been tuned to their registers.
  if (At == std::string::npos || Ptx.find("\n.maxntid") < At || gainsFromReadOnlyLoads(Ptx))
    return {};
  Ptx.insert(At + Body.size(), "\n\t// sm 90-999: griddepcontrol.wait;"
                               "\n\t// sm 90-999: griddepcontrol.launch_dependents;");
  // The kernel before may write any data while this one waits.
  return withCoherentLoads(std::move(Ptx));
}

/// Gives the first \p Directive in \p Ptx another \p Value.
static void setDirective(std::string &Ptx, std::string_view Directive, const std::string &Value) {
  std::size_t At = Ptx.find(Directive) + Directive.size();
  Ptx.replace(At, Ptx.find('\n', At) - At, Value);
}

std::string specialise(std::string Ptx, unsigned Capability) {
  constexpr std::string_view Mark = "// sm ";
  unsigned long Target = 0;
  for (std::size_t At = 0; (At = Ptx.find(Mark, At)) != std::string::npos; ++At) {
    char *End = nullptr;
    unsigned long Low = std::strtoul(&Ptx[At + Mark.size()], &End, 10);
    unsigned long High = *End == '-' ? std::strtoul(End + 1, &End, 10) : 0;
    if (*End == ':' && Low <= Capability && Capability <= High) {
      std::fill(&Ptx[At], End + 1, ' ');
      Target = std::max(Target, Low);
    }
  }
  if (Target != 0)
    setDirective(Ptx, ".target ", "sm_" + std::to_string(Target));
  // The first version that knows that target. Any driver for such a device takes it.
  if (Target >= 90)
    setDirective(Ptx, ".version ", "7.8");
  return Ptx;
}

} // namespace parloop::runtime::cuda
