#include "runtime/entry/handwritten/Arguments.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Text.h"

namespace parloop::runtime {

using Number = abi::KernelArgument::Number;
using Kind = Parameter::Kind;

ByteRange arrayOf(const abi::KernelArgument &A) {
  if (A.IsBuffer || A.How == Passing::Value || A.How == Passing::Local)
    return {};
  return {addressOf(A.Address), addressOf(A.Address) + A.Size};
}

static std::string describe(const abi::KernelArgument &A) {
  std::string Element = concat(A.ElementSize, "-byte ",
                               A.Kind == Number::Float     ? "float"
                               : A.Kind == Number::Integer ? "integer"
                                                           : "object");
  if (A.How == Passing::Value)
    return concat(A.ElementSize == 8 ? "an " : "a ", Element);
  return concat(A.How == Passing::Local ? "local memory"
                : isWritten(A)          ? "an output array"
                                        : "an array",
                " of ", Element, "s");
}

static std::string describe(const Parameter &P) {
  return concat(P.Is == Kind::Local ? "__local " : "",
                P.IsConst && P.Is == Kind::Pointer ? "const " : "", P.Type);
}

static bool isSameNumber(const abi::KernelArgument &A, const Parameter &P) {
  return A.Kind == Number::Other || !P.IsFloat || *P.IsFloat == (A.Kind == Number::Float);
}

static bool fits(const abi::KernelArgument &A, const Parameter &P) {
  if (A.How == Passing::Value)
    return (P.Is == Kind::Value || P.Is == Kind::Word) && (P.Size == 0 || P.Size == A.Size) &&
           (A.Kind == Number::Other || P.LaneSize == 0 || P.LaneSize == P.Size) &&
           isSameNumber(A, P);
  if (P.Is == Kind::Word)
    return true;
  if (P.Is != (A.How == Passing::Local ? Kind::Local : Kind::Pointer) ||
      (P.IsConst && isWritten(A)))
    return false;
  // A pointer to bytes takes anything, and records may be seen as their members or the reverse.
  if (P.LaneSize == 0 || A.Kind == Number::Other)
    return P.Size == 0 || A.ElementSize % P.Size == 0 || P.Size % A.ElementSize == 0;
  return P.LaneSize == 1 || (P.LaneSize == A.ElementSize && isSameNumber(A, P));
}

static void checkOverlaps(std::span<const abi::KernelArgument> Given) {
  for (std::size_t I = 0; I < Given.size(); ++I)
    for (std::size_t J = 0; J < I; ++J)
      if (ByteRange A = arrayOf(Given[I]), B = arrayOf(Given[J]);
          A != B && A.overlaps(B) && (isWritten(Given[I]) || isWritten(Given[J])))
        throw DeviceError{
            concat("arguments ", J + 1, " and ", I + 1, " overlap in part, and one is written")};
}

std::vector<const Parameter *> matchArguments(std::span<const abi::KernelArgument> Given,
                                              std::span<const Parameter> Declared,
                                              const Accelerator &Target) {
  bool IsPtx = Target.Kind.Language == abi::ImageFormat::Ptx;
  std::uint64_t LocalRoom = Target.Driver->Info.LocalBytes;
  std::size_t Locals = std::ranges::count(Given, Passing::Local, &abi::KernelArgument::How);
  std::size_t Passed = Given.size() - (IsPtx ? Locals : 0);
  if (Passed != Declared.size())
    throw DeviceError{concat("it takes ", Declared.size(),
                             Declared.size() == 1 ? " argument" : " arguments", ", but was given ",
                             Passed)};
  if (IsPtx && Locals > 1)
    throw DeviceError{"a PTX kernel has only one block of local memory"};

  std::vector<const Parameter *> Matches;
  const Parameter *Next = Declared.data();
  for (const abi::KernelArgument &A : Given) {
    bool IsLocal = A.How == Passing::Local;
    const Parameter *P = Matches.emplace_back(IsLocal && IsPtx ? nullptr : Next++);
    if (P && !fits(A, *P))
      throw DeviceError{concat("argument ", Matches.size(), " is ", describe(A),
                               ", but parameter '", P->Name, "' is ", describe(*P))};
    if (IsLocal && (A.Size == 0 || A.Size > LocalRoom))
      throw DeviceError{concat("argument ", Matches.size(), " asks for ", describeBytes(A.Size),
                               " of local memory, and a group has ", describeBytes(LocalRoom),
                               " left")};
    LocalRoom -= IsLocal ? A.Size : 0;
  }
  checkOverlaps(Given);
  return Matches;
}

Grid gridOf(const abi::KernelCall &Call) {
  Grid Threads = {.Dimensions = Call.Dimensions, .AnyShape = Call.GroupDimensions == 0};
  if (!Threads.AnyShape && Call.GroupDimensions != Call.Dimensions)
    throw DeviceError{concat("its range is ", Call.Dimensions, "-D, but its group is ",
                             Call.GroupDimensions, "-D")};
  for (unsigned D = 0; D < Call.Dimensions; ++D) {
    if (Call.Threads[D] > INT64_MAX)
      throw DeviceError{"its range is negative"};
    if (Call.Group[D] == 0 || Call.Threads[D] % Call.Group[D] != 0)
      throw DeviceError{concat("its group size ", static_cast<std::int64_t>(Call.Group[D]),
                               " does not divide its range ", Call.Threads[D])};
    Threads.Shape[D] = Call.Group[D];
    Threads.Groups[D] = Call.Threads[D] / Call.Group[D];
  }
  return Threads;
}

} // namespace parloop::runtime
