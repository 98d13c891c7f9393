// The library functions whose effects on the program's memory are known.
#include "compiler/coherence/Effects.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace parloop::coherence {
namespace {

/// Parameters has a letter for each parameter:
///
///   -  a number           n  the size           c  a count of such sizes
///   r  reads the size     w  writes it          o  writes a structure of up to 32 bytes
///   s  reads a string     %  a printf format    S  the subject of the action
///   p  a pointer that is not followed           v  the va_list of the format before it
struct Family {
  Action Does;
  StringLiteral Parameters, Names;
};

} // namespace

static constexpr Family Families[] = {
    {Action::None, "", "drand48 lrand48 mrand48 __errno_location getpid"},
    {Action::None, "-", "abs labs llabs srand48 toupper tolower"},
    {Action::None, "-o", "frexp frexpf modf modff lgamma_r lgammaf_r"},
    {Action::None, "-oo", "sincos sincosf"},
    {Action::None, "o", "rand_r"},
    {Action::None, "s", "strlen atoi atol atof"},
    {Action::None, "so", "strtod strtof"},
    {Action::None, "so-", "strtol strtoul strtoll strtoull"},
    {Action::None, "ss", "strcmp strstr"},
    {Action::None, "s-", "strchr strrchr"},
    {Action::None, "rrn", "memcmp bcmp strncmp"},
    {Action::None, "r-n", "memchr"},
    {Action::None, "rn-", "_ZSt11_Hash_bytesPKvmm"},
    {Action::None, "wrn", "memcpy memmove strncpy"},
    {Action::None, "wrn-", "__memcpy_chk __memmove_chk"},
    {Action::None, "w-n", "memset"},
    {Action::None, "w-n-", "__memset_chk"},
    {Action::None, "wn%", "snprintf"},
    {Action::None, "wn--%", "__snprintf_chk"},
    {Action::None, "wnsv", "vsnprintf"},
    {Action::None, "wn--sv", "__vsnprintf_chk"},
    {Action::None, "p-", "parloop_keep parloop_release parloop_to_host parloop_to_device"},
    {Action::None, "", "parloop_not_launched parloop_last_device parloop_pop_device"},
    {Action::None, "", "parloop_host_handler_installed"},
    {Action::None, "-p", "parloop_original_ran"},
    {Action::None, "pppp", "parloop_share"}, // It takes all data back before it runs any.
    {Action::None, "p", "parloop_read_counters"},
    {Action::None, "s", "parloop_push_device"},

    {Action::Random, "", "rand random"},
    {Action::Random, "-", "srand srandom"},

    {Action::Clock, "",
     "clock omp_get_wtime MPI_Wtime _ZNSt6chrono3_V212steady_clock3nowEv "
     "_ZNSt6chrono3_V212system_clock3nowEv _ZNSt3__16chrono12steady_clock3nowEv "
     "_ZNSt3__16chrono12system_clock3nowEv"},
    {Action::Clock, "o", "time"},
    {Action::Clock, "-o", "clock_gettime"},
    {Action::Clock, "o-", "timespec_get"},
    {Action::Clock, "oo", "gettimeofday"},

    {Action::WriteFile, "%", "printf"},
    {Action::WriteFile, "-%", "__printf_chk"},
    {Action::WriteFile, "S%", "fprintf"},
    {Action::WriteFile, "S-%", "__fprintf_chk"},
    {Action::WriteFile, "sv", "vprintf"},
    {Action::WriteFile, "-sv", "__vprintf_chk"},
    {Action::WriteFile, "Ssv", "vfprintf"},
    {Action::WriteFile, "S-sv", "__vfprintf_chk"},
    {Action::WriteFile, "s", "puts"},
    {Action::WriteFile, "-", "putchar"},
    {Action::WriteFile, "sS", "fputs"},
    {Action::WriteFile, "-S", "fputc putc"},
    {Action::WriteFile, "rncS", "fwrite"},
    {Action::WriteFile, "S", "fflush ftell feof ferror"},
    {Action::ReadFile, "wncS", "fread"},
    {Action::ReadFile, "S", "rewind"},
    {Action::ReadFile, "S--", "fseek"},

    // libstdc++'s std::ostream.
    {Action::WriteStream, "S",
     "_ZNSo5flushEv _ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_ "
     "_ZSt5flushIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_"},
    {Action::WriteStream, "S-",
     "_ZNSo3putEc _ZNSolsEb _ZNSolsEs _ZNSolsEt _ZNSolsEi _ZNSolsEj _ZNSolsEl _ZNSolsEm _ZNSolsEx "
     "_ZNSolsEy _ZNSolsEf _ZNSolsEd _ZNSolsEe _ZNSo9_M_insertIbEERSoT_ _ZNSo9_M_insertIlEERSoT_ "
     "_ZNSo9_M_insertImEERSoT_ _ZNSo9_M_insertIxEERSoT_ _ZNSo9_M_insertIyEERSoT_ "
     "_ZNSo9_M_insertIdEERSoT_ _ZNSo9_M_insertIeEERSoT_ "
     "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c "
     "_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St5_Setw "
     "_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St13_Setprecision"},
    {Action::WriteStream, "Ss", "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc"},
    {Action::WriteStream, "Srn",
     "_ZNSo5writeEPKcl "
     "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l"},

    {Action::Allocate, "n", "malloc"},
    {Action::Allocate, "cn", "calloc"},
    {Action::Allocate, "-n", "aligned_alloc memalign"},
    {Action::Allocate, "Sn", "realloc"},
    {Action::New, "n", "_Znwm _Znam"},
    {Action::New, "n-", "_ZnwmSt11align_val_t _ZnamSt11align_val_t"},
    {Action::Free, "S", "free _ZdlPv _ZdaPv"},
    {Action::Free, "S-", "_ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t"},
    {Action::Free, "S--", "_ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t"},
};

/// Each also has forms that end in f and l.
static constexpr StringLiteral Maths =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 "
    "expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma llrint llround log log10 "
    "log1p log2 logb lrint lround nearbyint nextafter pow remainder rint round scalbn sin sinh "
    "sqrt tan tanh tgamma trunc cabs carg cexp clog cpow csqrt __muldc3 __mulsc3 __divdc3 __divsc3";

/// ISO C lets a program use these names for functions of its own. The C library's can be told apart
/// because they are declared not to throw.
static bool isProgramsOwn(const CallBase &Call, StringRef Name) {
  static const StringSet<> Unreserved(
      from_range,
      split("random srandom drand48 lrand48 mrand48 srand48 rand_r getpid lgamma_r lgammaf_r "
            "sincos sincosf exp10 exp10f exp10l bcmp memalign gettimeofday clock_gettime",
            ' '));
  return Unreserved.contains(Name) && !cast<Function>(Call.getCalledOperand())->doesNotThrow();
}

static bool isMaths(const CallBase &Call, StringRef Name) {
  static const StringSet<> Names(from_range, split(Maths, ' '));
  bool HasSuffix = Name.ends_with("f") || Name.ends_with("l");
  return (Names.contains(Name) || (HasSuffix && Names.contains(Name.drop_back()))) &&
         all_of(Call.args(), [](Value *V) { return !V->getType()->isPointerTy(); }) &&
         any_of(Call.args(), [](Value *V) { return V->getType()->isFPOrFPVectorTy(); });
}

/// Adds the strings that a format prints. Fails if it may do more than read them whole.
static bool addFormatted(CallBase &Call, unsigned Index, Effects &Result) {
  StringRef Format;
  if (!getConstantStringInfo(Call.getArgOperand(Index++), Format))
    return false;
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

static std::optional<Effects> describe(CallBase &Call, const Family &Known) {
  StringRef Letters = Known.Parameters;
  if (Letters.ends_with("%") ? Call.arg_size() < Letters.size() : Call.arg_size() != Letters.size())
    return std::nullopt;
  auto Named = [&](char Letter) {
    return Letters.contains(Letter) ? Call.getArgOperand(Letters.find(Letter)) : nullptr;
  };
  Effects Result = {Known.Does, {}, Named('S'), Named('n'), Named('c')};
  if (Letters.ends_with("v")) {
    Result.Format = Named('s');
    Result.Formatted = Named('v');
  }
  Value *Small = ConstantInt::get(Type::getInt64Ty(Call.getContext()), 32);
  for (auto [Index, Letter] : enumerate(Letters)) {
    Value *Argument = Call.getArgOperand(Index);
    // A program may use one of these names for a function of its own.
    if (Argument->getType()->isPointerTy() == StringRef("-nc").contains(Letter) ||
        (StringRef("nc").contains(Letter) && !Argument->getType()->isIntegerTy()))
      return std::nullopt;
    if (Letter == 'r' || Letter == 'w')
      Result.Touches.push_back(
          {Argument, Result.Size, Letter == 'r' ? Intent::Read : Intent::Write, Result.Count});
    else if (Letter == 'o')
      Result.Touches.push_back({Argument, Small, Intent::Write});
    else if (Letter == 's')
      Result.Touches.push_back({Argument});
    else if (Letter == '%' && !addFormatted(Call, Index, Result))
      return Effects{Action::Barrier, {}};
  }
  bool Allocates = Known.Does == Action::Allocate || Known.Does == Action::New;
  if ((Allocates && !Call.getType()->isPointerTy()) ||
      (Known.Does == Action::Allocate && !isa<CallInst>(Call)))
    return std::nullopt;
  return Result;
}

std::optional<Effects> libraryEffects(CallBase &Call, StringRef Name) {
  static const StringMap<const Family *> ByName = [] {
    StringMap<const Family *> Map;
    for (const Family &F : Families)
      for (StringRef Member : split(F.Names, ' '))
        Map[Member] = &F;
    return Map;
  }();
  if (isProgramsOwn(Call, Name))
    return std::nullopt;
  if (isMaths(Call, Name))
    return Effects();
  // Without inlining, `stream << std::endl` passes the function.
  if (Name == "_ZNSolsEPFRSoS_E" && Call.arg_size() == 2 && isa<Function>(Call.getArgOperand(1)))
    if (const Family *F = ByName.lookup(Call.getArgOperand(1)->getName());
        F && F->Does == Action::WriteStream)
      return Effects{Action::WriteStream, {}, Call.getArgOperand(0)};
  const Family *Known = ByName.lookup(Name);
  return Known ? describe(Call, *Known) : std::nullopt;
}

} // namespace parloop::coherence
