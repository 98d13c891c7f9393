#include "compiler/driver/CommandLine.h"

#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

using namespace clang::options;
using namespace llvm;

namespace parloop {
namespace {

bool isHeader(StringRef Input, StringRef Language) {
  if (Language != "none")
    return Language.contains("header");
  return is_contained({".h", ".H", ".hh", ".hpp", ".hxx"}, sys::path::extension(Input));
}

/// Whether Clang will run the linker to make a file that can use a shared library. Naming the
/// runtime in any other case would start a link that the user did not ask for, or break one.
bool linksDynamically(const opt::ArgList &Parsed) {
  if (Parsed.hasArg(OPT_Action_Group, OPT_M, OPT_MM, OPT__analyze, OPT_emit_ast, OPT_r, OPT_static,
                    OPT_static_pie, OPT_emit_static_lib))
    return false;
  StringRef Language = "none";
  for (const opt::Arg *Argument : Parsed) {
    const opt::Option &Option = Argument->getOption();
    auto IsLinked = [&](StringRef Input) { return !isHeader(Input, Language); };
    if (Option.matches(OPT_x))
      Language = Argument->getValue();
    else if (Option.hasFlag(LinkerInput) ||
             ((Option.matches(OPT_INPUT) || Option.matches(OPT__DASH_DASH)) &&
              any_of(Argument->getValues(), IsLinked)))
      return true;
  }
  return false;
}

bool isOwn(const opt::Arg &Argument, StringRef Text) {
  return Text == "--help" || Text == "--version" ||
         (Text.starts_with("--") && Argument.getOption().matches(OPT_UNKNOWN));
}

/// The mistyped option may as well have been meant for Clang.
Error checkOption(StringRef Text) {
  Error Fault = parseOptions(Text.drop_front(2).str()).takeError();
  if (!Fault)
    return Fault;
  std::string Nearest;
  if (clang::getDriverOptTable().findNearest(Text, Nearest, opt::Visibility(ClangOption)) > 2)
    return Fault;
  return createStringError(toString(std::move(Fault)) + " (or did you mean Clang's '" + Nearest +
                           "'?)");
}

/// Adds \p Arguments so that Clang does not warn when, say, it only assembles.
void addSilently(std::vector<std::string> &To, ArrayRef<std::string> Arguments) {
  To.emplace_back("--start-no-unused-arguments");
  append_range(To, Arguments);
  To.emplace_back("--end-no-unused-arguments");
}

/// Unlike `-Wl,` and plain inputs, `-Xlinker` minds neither commas in a path nor a preceding `-x`.
std::vector<std::string> runtimeArguments(const std::string &Libraries) {
  // The folder has the linker's wrapper, which lets loops call other files.
  std::vector<std::string> Result = {"-B", Libraries + "/parloop"};
  for (const std::string &Word : std::initializer_list<std::string>{
           "--push-state", "--as-needed", "-Bdynamic", Libraries + "/libparloop.so", "--pop-state",
           "-rpath", Libraries})
    Result.insert(Result.end(), {"-Xlinker", Word});
  return Result;
}

} // namespace

Expected<CommandLine> translateCommandLine(ArrayRef<const char *> Arguments, StringRef Prefix) {
  CommandLine Result;
  if (!Arguments.empty() && StringRef(Arguments.front()).starts_with("-cc1")) {
    append_range(Result.ForClang, Arguments);
    return Result;
  }

  BumpPtrAllocator Strings;
  SmallVector<const char *> Words(Arguments);
  if (Error Fault =
          cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine).expandResponseFiles(Words))
    return Fault;
  unsigned MissingIndex = 0, MissingCount = 0;
  opt::InputArgList Parsed = clang::getDriverOptTable().ParseArgs(Words, MissingIndex, MissingCount,
                                                                  opt::Visibility(ClangOption));

  std::string Libraries = (Prefix + "/lib").str();
  std::vector<std::string> Added = {"-fplugin=" + Libraries + "/libparloop-plugin.so",
                                    "-D__PARLOOP__", "-idirafter", (Prefix + "/include").str()};
  std::vector<std::string> Own;
  for (const opt::Arg *Argument : Parsed) {
    StringRef Text = Words[Argument->getIndex()];
    if (!isOwn(*Argument, Text))
      continue;
    if (Error Fault = checkOption(Text))
      return Fault;
    Own.push_back(Text.drop_front(2).str());
    Added.push_back("-fplugin-arg-parloop-" + Own.back());
    Words[Argument->getIndex()] = nullptr;
  }
  Result.Own = cantFail(parseOptions(Own));
  addSilently(Result.ForClang, Added);

  // The runtime has to follow the inputs, so `--` must not end the options.
  const opt::Arg *Rest = Parsed.getLastArg(OPT__DASH_DASH);
  for (const char *Word : ArrayRef(Words).take_front(Rest ? Rest->getIndex() : Words.size()))
    if (Word)
      Result.ForClang.emplace_back(Word);
  if (Rest)
    for (StringRef Input : Rest->getValues())
      Result.ForClang.push_back(
          ((Input.starts_with("-") && Input != "-" ? "./" : "") + Input).str());

  // An option that lacks its value would take ours for it.
  if (MissingCount == 0 && linksDynamically(Parsed))
    addSilently(Result.ForClang, runtimeArguments(Libraries));
  return Result;
}

} // namespace parloop
