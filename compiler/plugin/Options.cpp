#include "compiler/plugin/Options.h"

#include "compiler/Config.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace parloop {
namespace {

struct OptionInfo {
  StringLiteral Name;
  /// The values that it takes, separated by `|`. Empty for a flag.
  StringLiteral Values;
  /// Whether the first value is meant when none is given.
  bool HasDefault;
  StringLiteral Help;
  /// Stores the value with the given index.
  void (*Set)(Options &, unsigned);
  /// It takes several values, with commas between them.
  bool IsList = false;
};

template <bool Options::*Flag> void setFlag(Options &Result, unsigned) { Result.*Flag = true; }

constexpr OptionInfo Table[] = {
    {"print-kernel", "opencl|ptx|spirv", true, "Print each kernel on stdout, and still compile",
     [](Options &Result, unsigned Value) { Result.PrintKernel = static_cast<KernelForm>(Value); }},
    {"targets", "opencl|ptx|spirv|cpu", false, "The forms to embed; by default, all but spirv",
     [](Options &Result, unsigned Value) {
       Result.Targets = Result.Targets.value_or(0) | bitOf(static_cast<KernelForm>(Value));
     },
     /*IsList=*/true},
    {"explain", "", false, "Say how each marked loop will run", setFlag<&Options::Explain>},
    {"require-parallel", "", false, "Make it an error for a marked loop to run sequentially",
     setFlag<&Options::RequireParallel>},
    {"quiet", "", false, "Say nothing when a marked loop runs sequentially",
     setFlag<&Options::Quiet>},
    {"strict-fp", "", false, "Change no bit of any floating-point result",
     setFlag<&Options::StrictFP>},
    {"math", "best|libclc", false, "Maths for CUDA: the toolkit's if installed, or always libclc's",
     [](Options &Result, unsigned Value) {
       Result.Math = Value == 0 ? MathLibrary::Best : MathLibrary::Libclc;
     }},
    {"help", "", false, "Show these options", setFlag<&Options::Help>},
    {"version", "", false, "Show the version", setFlag<&Options::Version>},
};

/// Such as `print-kernel[=opencl|ptx]`.
std::string spell(const OptionInfo &Option) {
  if (Option.Values.empty())
    return Option.Name.str();
  return Option.HasDefault
             ? (Option.Name + "[=" + Option.Values + "]").str()
             : (Option.Name + "=" + Option.Values + (Option.IsList ? ",..." : "")).str();
}

Error refuseUnknown(StringRef Name) {
  std::string Message = ("unknown option '" + Name + "'; ").str();
  for (const OptionInfo &Option : Table)
    if (Name.edit_distance_insensitive(Option.Name) * 3 <= Option.Name.size())
      Message += ("did you mean '" + Option.Name + "'? ").str();
  Message += "valid options are ";
  interleave(
      Table, [&](const OptionInfo &Option) { Message += spell(Option); }, [&] { Message += ", "; });
  return createStringError(Message);
}

Error setValue(const OptionInfo &Option, StringRef Value, Options &Result) {
  SmallVector<StringRef> Values;
  Option.Values.split(Values, '|');
  for (auto [Index, Known] : enumerate(Values)) {
    if (Value.equals_insensitive(Known)) {
      Option.Set(Result, Index);
      return Error::success();
    }
  }
  std::string Fault = Value.empty() ? "no value" : ("unknown value '" + Value + "'").str();
  return createStringError(Fault + " for option '" + Option.Name + "'; valid values are " +
                           join(Values, ", "));
}

Error parseOption(StringRef Argument, Options &Result) {
  StringRef Name = Argument.split('=').first.trim();
  StringRef Value = Argument.split('=').second.trim();
  const OptionInfo *Option =
      find_if(Table, [&](const OptionInfo &Known) { return Name.equals_insensitive(Known.Name); });
  if (Option == std::end(Table))
    return refuseUnknown(Name);

  if (!Argument.contains('=') && (Option->Values.empty() || Option->HasDefault)) {
    Option->Set(Result, 0);
    return Error::success();
  }
  if (Option->Values.empty())
    return createStringError("option '" + Option->Name + "' takes no value");

  SmallVector<StringRef> Chosen;
  Value.split(Chosen, ',', /*MaxSplit=*/Option->IsList ? -1 : 0);
  for (StringRef One : Chosen)
    if (Error Fault = setValue(*Option, One.trim(), Result))
      return Fault;
  return Error::success();
}

} // namespace

Expected<Options> parseOptions(ArrayRef<std::string> Arguments) {
  Options Result;
  for (const std::string &Argument : Arguments)
    if (Error Fault = parseOption(Argument, Result))
      return Fault;
  return Result;
}

std::string describeOptions(StringRef Prefix) {
  size_t Width = 0;
  for (const OptionInfo &Option : Table)
    Width = std::max(Width, spell(Option).size());
  std::string Text;
  raw_string_ostream Out(Text);
  for (const OptionInfo &Option : Table) {
    std::string Spelling = spell(Option);
    Out << "  " << Prefix << Spelling;
    Out.indent(Width + 2 - Spelling.size()) << Option.Help << '\n';
  }
  return Text;
}

std::string describeVersion() {
  return std::string("parloop ") + config::Version + " for Clang " LLVM_VERSION_STRING;
}

} // namespace parloop
