#include "runtime/drivers/cuda/PtxFusion.h"
#include "runtime/drivers/cuda/PtxText.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <set>

namespace parloop::runtime::cuda {

static bool isNamePart(char C) {
  return (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z') || (C >= '0' && C <= '9') || C == '_' ||
         C == '$';
}

/// Copies \p Ptx, with \p Rename applied to each word that may be a symbol, and its depth in
/// braces.
static std::string mapSymbols(std::string_view Ptx, const auto &Rename) {
  std::string Result;
  int Depth = 0;
  for (char Before = ' '; !Ptx.empty(); Before = Result.back()) {
    std::size_t Size = Ptx.starts_with("//")
                           ? std::min(Ptx.find('\n'), Ptx.size())
                           : std::ranges::find_if_not(Ptx, isNamePart) - Ptx.begin();
    std::string_view Word = Ptx.substr(0, std::max<std::size_t>(Size, 1));
    Ptx.remove_prefix(Word.size());
    Depth += (Word == "{") - (Word == "}");
    bool IsSymbol = isNamePart(Word[0]) && (Word[0] < '0' || Word[0] > '9') && Before != '.' &&
                    Before != '%' && !Ptx.starts_with('.');
    Result += IsSymbol ? Rename(Word, Depth) : std::string(Word);
  }
  return Result;
}

/// Gives what \p Ptx declares outside its functions names that no other part has.
static std::string withSuffix(std::string_view Ptx, const std::string &Suffix) {
  std::set<std::string_view> Declared;
  return mapSymbols(Ptx, [&](std::string_view Word, int Depth) {
    if (Depth == 0)
      Declared.insert(Word);
    return concat(Word, Declared.contains(Word) ? Suffix : "");
  });
}

/// Takes the text up to \p Mark from the front of \p Text, and drops the mark.
static std::string_view takeUntil(std::string_view &Text, std::string_view Mark) {
  std::string_view Front = Text.substr(0, Text.find(Mark));
  Text.remove_prefix(std::min(Front.size() + Mark.size(), Text.size()));
  return Front;
}

/// Has the loads of \p Parameter take \p Register. Like a load, a conversion may widen its result.
static std::string withArgument(std::string_view Body, const std::string &Parameter,
                                const std::string &Register) {
  constexpr std::string_view Load = "\tld.param.";
  std::string Result, Address = concat("[", Parameter, "];");
  while (!Body.empty()) {
    std::string_view Line = takeUntil(Body, "\n");
    if (Line.starts_with(Load) && Line.ends_with(Address)) {
      Line = Line.substr(Load.size(), Line.size() - Load.size() - Address.size());
      Result += concat("\tcvt.", Line[0] == 's' ? "s" : "u", Line.substr(1, Line.find(' ') - 1),
                       ".u64", Line.substr(Line.find(' ')), Register, ";\n");
    } else {
      Result += concat(Line, "\n");
    }
  }
  return Result;
}

namespace {

class FusedModule {
public:
  void add(const FusedPart &Part, const std::string &Suffix) {
    std::string_view Rest = Part.Ptx;
    Header = takeUntil(Rest, ".address_size 64\n");
    // An earlier part may have written what it reads.
    std::string Renamed = withCoherentLoads(withSuffix(Rest, Suffix));
    std::vector<Parameter> Own = readParameters(Renamed, kernelName(Renamed));
    Rest = Renamed;
    Globals += takeUntil(Rest, ".visible .entry ");
    takeUntil(Rest, "(\n");
    std::string Declared = concat(takeUntil(Rest, "\n)"), ",\n");
    takeUntil(Rest, "\n{");
    std::string Body = replaceAll(std::string(takeUntil(Rest, "\n}")), "\tret;",
                                  concat("\tbra done", Suffix, ";"));
    Globals += Rest;

    // Any other use of these two is left without a declaration, and so fails to build.
    const std::string &First = Own[Part.FirstArgument].Name, &End = Own[Part.EndArgument].Name;
    Body = withArgument(withArgument(Body, First, "%first"), End, "%end");
    Declared = replaceAll(Declared, First + ",", concat("first", Suffix, ","));
    Parameters += replaceAll(Declared, End + ",", concat("end", Suffix, ","));
    Bodies +=
        concat(Bodies.empty() ? "" : "\tbarrier.sync 0;\n", "\tld.param.b64 %end, [end", Suffix,
               "];\n\tmin.u64 %end, %end, %next;\n\tsetp.ge.u64 %idle, %first, %end;\n",
               "\t@%idle bra done", Suffix, ";\n\t{", Body, "\t}\ndone", Suffix, ":\n");
  }

  std::string text() const {
    return concat(Header, ".address_size 64\n", inOneGroup(Globals), "\n.visible .entry ",
                  FusedName, "(\n", Parameters, R"(	.param .b64 length
)
{
	.reg .b32 %group;
	.reg .b64 %length, %first, %next, %end;
	.reg .pred %idle;
	ld.param.b64 %length, [length];
	mov.u32 %group, %ctaid.x;
	cvt.u64.u32 %first, %group;
	mul.lo.u64 %first, %first, %length;
	add.u64 %next, %first, %length;
)",
                  inOneGroup(Bodies), "\tret;\n}\n");
  }

private:
  static std::string inOneGroup(std::string Ptx) {
    for (const char *Dimension : {"x", "y", "z"})
      Ptx = replaceAll(replaceAll(std::move(Ptx), concat("%ctaid.", Dimension), "0"),
                       concat("%nctaid.", Dimension), "1");
    return Ptx;
  }

  std::string Header, Globals, Parameters, Bodies;
};

} // namespace

std::string fuse(std::span<const FusedPart> Parts) {
  FusedModule Module;
  for (const FusedPart &Part : Parts)
    Module.add(Part, concat("$", &Part - Parts.data()));
  return Module.text();
}

} // namespace parloop::runtime::cuda
