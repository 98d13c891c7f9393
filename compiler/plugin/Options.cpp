#include "compiler/plugin/Options.h"

#include "compiler/Config.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace parloop {
namespace {

using Words = SmallVector<StringRef>;

struct OptionInfo {
  StringLiteral Name;
  /// The values that it takes. Null for a flag.
  Words (*Values)();
  /// Whether the first value is meant when none is given.
  bool HasDefault;
  StringLiteral Help;
  /// Stores a value, which is in lower case.
  void (*Set)(Options &, StringRef);
  /// It takes several values, with commas between them.
  bool IsList = false;
  /// Values only describes what it takes, and the plugin checks that later.
  bool IsOpen = false;
};

template <bool Options::*Flag> void setFlag(Options &Result, StringRef) { Result.*Flag = true; }

constexpr StringLiteral CpuForm = "cpu";

Words gpuForms() {
  Words Names;
  for (const gpu::Form &Known : gpu::Forms)
    Names.push_back(Known.Name);
  return Names;
}

Words allForms() {
  Words Names = gpuForms();
  Names.push_back(CpuForm);
  return Names;
}

const gpu::Form *gpuForm(StringRef Name) {
  return find_if(gpu::Forms, [Name](const gpu::Form &Known) { return Known.Name == Name; });
}

void addTarget(Options &Result, StringRef Name) {
  auto &Embedded = Result.Gpu.Embedded;
  if (Name == CpuForm)
    Result.EmbedsCpu = true;
  else if (!is_contained(Embedded, gpuForm(Name)))
    Embedded.insert(upper_bound(Embedded, gpuForm(Name)), gpuForm(Name));
}

constexpr OptionInfo Table[] = {
    {"print-kernel", gpuForms, true, "Print each kernel on stdout, and still compile",
     [](Options &Result, StringRef Value) { Result.Gpu.Printed = gpuForm(Value); }},
    {"targets", allForms, false, "The forms to embed; by default, all but spirv", addTarget,
     /*IsList=*/true},
    {"mark", [] { return Words{"openmp", "all"}; }, false,
     "Treat OpenMP's loops, or all loops, as marked",
     [](Options &Result, StringRef Value) {
       Result.MarksOpenMP = true;
       Result.MarksAll |= Value == "all";
     }},
    {"suggest", nullptr, false, "List the loops that could be marked, and the near misses",
     setFlag<&Options::Suggests>},
    {"explain", nullptr, false, "Say how each marked loop will run", setFlag<&Options::Explain>},
    {"require-parallel", nullptr, false, "Make it an error for a marked loop to run sequentially",
     setFlag<&Options::RequireParallel>},
    {"quiet", nullptr, false, "Say nothing when a marked loop runs sequentially",
     setFlag<&Options::Quiet>},
    {"strict-fp", nullptr, false, "Change no bit of any floating-point result",
     setFlag<&Options::StrictFP>},
    {"math", [] { return Words{"best", "libclc"}; }, false,
     "Maths for CUDA: the toolkit's if installed, or always libclc's",
     [](Options &Result, StringRef Value) {
       Result.Gpu.Math = Value == "best" ? MathLibrary::Best : MathLibrary::Libclc;
     }},
    {"print-after", [] { return Words{"PASS", "all"}; }, false,
     "Print each loop's IR on stdout after these passes",
     [](Options &Result, StringRef Value) { Result.PrintAfter.push_back(Value.str()); },
     /*IsList=*/true, /*IsOpen=*/true},
    {"print-plan", nullptr, false, "Print on stdout what the runtime is told about each loop",
     setFlag<&Options::PrintPlan>},
    {"help", nullptr, false, "Show these options", setFlag<&Options::Help>},
    {"version", nullptr, false, "Show the version", setFlag<&Options::Version>},
};

/// Such as `print-kernel[=opencl|ptx]`.
std::string spell(const OptionInfo &Option) {
  if (!Option.Values)
    return Option.Name.str();
  std::string Values = join(Option.Values(), "|");
  return Option.HasDefault ? (Option.Name + "[=" + Values + "]").str()
                           : (Option.Name + "=" + Values + (Option.IsList ? ",..." : "")).str();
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
  std::string Lower = Value.lower();
  if (!Option.IsOpen && !is_contained(Option.Values(), Lower))
    return refuseValue(Option.Name, Value, Option.Values());
  Option.Set(Result, Lower);
  return Error::success();
}

Error parseOption(StringRef Argument, Options &Result) {
  StringRef Name = Argument.split('=').first.trim();
  StringRef Value = Argument.split('=').second.trim();
  const OptionInfo *Option =
      find_if(Table, [&](const OptionInfo &Known) { return Name.equals_insensitive(Known.Name); });
  if (Option == std::end(Table))
    return refuseUnknown(Name);

  if (!Argument.contains('=') && (!Option->Values || Option->HasDefault)) {
    Option->Set(Result, Option->Values ? Option->Values().front() : "");
    return Error::success();
  }
  if (!Option->Values)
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
  if (Result.Gpu.Embedded.empty() && !Result.EmbedsCpu) {
    Result.EmbedsCpu = true;
    for (const gpu::Form &Known : gpu::Forms)
      if (Known.IsEmbeddedByDefault)
        Result.Gpu.Embedded.push_back(&Known);
  }
  return Result;
}

Error refuseValue(StringRef Option, StringRef Value, ArrayRef<StringRef> Valid) {
  std::string Fault = Value.empty() ? "no value" : ("unknown value '" + Value + "'").str();
  return createStringError(Fault + " for option '" + Option + "'; valid values are " +
                           join(Valid, ", "));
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
