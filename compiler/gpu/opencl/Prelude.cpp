#include "compiler/gpu/opencl/Prelude.h"

#include "compiler/gpu/images/Forms.h"
#include "parloop/abi/Kernel.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::opencl {

StringRef typeName(Type Ty) {
  switch (Ty) {
  case Type::Bool:
    return "bool";
  case Type::I8:
    return "char";
  case Type::U8:
    return "uchar";
  case Type::I16:
    return "short";
  case Type::U16:
    return "ushort";
  case Type::I32:
    return "int";
  case Type::U32:
    return "uint";
  case Type::I64:
    return "long";
  case Type::U64:
  case Type::Ptr:
    return "ulong";
  case Type::F32:
    return "float";
  case Type::F64:
    return "double";
  }
  llvm_unreachable("not a type");
}

StringRef storedName(Type Ty) { return typeName(Ty == Type::Bool ? Type::U8 : Ty); }

static bool isWordCharacter(char C) { return isAlnum(C) || C == '_'; }

static constexpr StringLiteral NextShadow =
#include "include/parloop/abi/NextShadow.inc.inc"
    ;

/// Replaces each `$Name` by that part of the ABI.
static std::string withConstants(StringRef Text) {
  std::string Result;
  while (Text.contains('$')) {
    auto [Before, After] = Text.split('$');
    StringRef Name = After.take_while(isWordCharacter);
    Text = After.drop_front(Name.size());
    if (Name == "NextShadow") {
      Result += (Before + NextShadow.trim()).str();
      continue;
    }
    uint64_t Value = StringSwitch<uint64_t>(Name)
                         .Case("Incomplete", abi::Incomplete)
                         .Case("ByPosition", abi::ByPosition)
                         .Case("ByEqualStores", abi::ByEqualStores)
                         .Case("WindowBits", abi::WindowBits)
                         .Case("FirstConflict", abi::FirstConflict)
                         .Case("LastWarpLane", gpu::Nvidia.SubgroupWidth - 1)
                         .Case("MaxGroupSize", abi::MaxGroupSize)
                         .Case("Untouched", abi::Untouched)
                         .Case("Shared", abi::Shared)
                         .Case("Agreed", abi::Agreed)
                         .Case("OwnerReads", abi::OwnerReads)
                         .Case("OwnerWrites", abi::OwnerWrites)
                         .Case("OwnerStep", abi::OwnerStep)
                         .Case("FirstOwner", abi::FirstOwner)
                         .Case("PageShift", abi::PageShift)
                         .Case("PageHashFactor", abi::PageHashFactor);
    Result += (Before + Twine(Value) + (isUInt<32>(Value) ? "" : "UL")).str();
  }
  return Result + Text.str();
}

static StringRef definitionIn(StringRef Paragraph) {
  while (Paragraph.starts_with("//") || Paragraph.starts_with("__attribute__"))
    Paragraph = Paragraph.split('\n').second;
  return Paragraph;
}

/// The form of a generic paragraph for floats or for doubles.
static std::string instantiate(StringRef Paragraph, bool ForFloats) {
  std::string Text = Paragraph.str();
  for (auto [Name, Float, Double] :
       {std::tuple{"$real", "float", "double"}, {"$digits", "24", "53"}, {"$f", "f", ""}})
    Text = join(split(Text, Name), ForFloats ? Float : Double);
  return Text;
}

/// The paragraphs of Helpers.cl, by the name that each defines.
static const MapVector<StringRef, StringRef> &helpers() {
  static BumpPtrAllocator Storage;
  static const MapVector<StringRef, StringRef> Paragraphs = [] {
    static constexpr StringLiteral Text =
#include "compiler/gpu/opencl/Helpers.cl.inc"
        ;
    MapVector<StringRef, StringRef> Found;
    for (StringRef Generic : drop_begin(split(Text, "\n\n")))
      for (bool ForFloats : {false, true}) {
        std::string Form = instantiate(Generic.rtrim(), ForFloats);
        StringRef Paragraph = StringRef(Form).copy(Storage);
        StringRef Head = definitionIn(Paragraph).split('(').first.rtrim(";\n");
        Found[Head.rsplit(' ').second] = Paragraph;
      }
    return Found;
  }();
  return Paragraphs;
}

bool Prelude::hasHelper(StringRef Name) { return helpers().contains(Name); }

std::string Prelude::aliasingType(Type Ty) {
  std::string Name = ("any_" + storedName(Ty)).str();
  Generated[Name] = formatv("typedef {0} __attribute__((may_alias)) {1};", storedName(Ty), Name);
  return Name;
}

/// An element combined with `x`.
static std::string combined(Combiner Combine, Type Element, Type Operand) {
  bool Lowers = isMinimum(Combine);
  if (std::optional<Op> Operation = infoOf(Combine).Operation)
    return formatv("({0})now {1} x", typeName(isFloat(Element) ? Operand : wrappingType(Element)),
                   operatorOf(*Operation));
  if (!keepsFirst(Combine) && isFloat(Element))
    return formatv("{0}(({1})now, x)", Lowers ? "fmin" : "fmax", typeName(Operand));
  return Lowers ? "x < now ? x : now" : "x > now ? x : now";
}

// The hardware's addition flushes denormal floats, which makes no difference beside a large term.
static constexpr const char *NativeAddition = R"(#ifdef PARLOOP_PTX
  if ({0}) {{
    parloop_native_add(p, x);
    return;
  }
#elif defined(__NV_CL_C_VERSION)
  if ({0}) {{
    asm volatile("red.global.add.f{1} [%0], %1;" : : "l"(p), "{2}"(x) : "memory");
    return;
  }
#endif
)";

static constexpr const char *WholeWord = R"(  for ({1} old = 0;;) {{
    {0} now = as_{0}(old);
    {1} seen = {2}(({4} {1} *)p, old, as_{1}(({0})({3})));
    if (seen == old)
      return;
    old = seen;
  }
)";

static constexpr const char *PartOfWord = R"(  uint byte = (size_t)p & 3, shift = 8 * byte;
  for (uint old = 0;;) {{
    {0} now = ({0})(old >> shift);
    uint next = (old & ~({1}u << shift)) | ((uint)({2}) & {1}u) << shift;
    uint seen = atomic_cmpxchg((__global uint *)((__global char *)p - byte), old, next);
    if (seen == old)
      return;
    old = seen;
  }
)";

std::string Prelude::update(Combiner Combine, const Expr *Place, Type Operand) {
  Type Element = Place->Ty;
  unsigned Size = sizeOf(Element);
  StringRef Prefix = Size == 8 ? "atom_" : "atomic_";
  Requires.LongAtomics |= Size == 8;
  if (!isFloat(Element) && Size >= 4 && Combine != Combiner::Mul)
    return (Prefix + infoOf(Combine).Name).str();

  bool InGroup = Place->Mem->Space == Memory::Kind::Group;
  StringRef Space = InGroup ? "__local" : "__global";
  std::string Name = formatv("atomic_{0}_{1}{2}{3}", infoOf(Combine).Name, storedName(Element),
                             Operand == Element ? "" : "_double", InGroup ? "_in_group" : "");
  std::string Text = formatv("void {0}({1} {2} *p, {3} x) {{\n", Name, Space, storedName(Element),
                             storedName(Operand));
  if (isFloat(Element) && Combine == Combiner::Add && Operand == Element && !InGroup)
    Text += formatv(NativeAddition, Size == 4 ? "fabs(x) >= 0x1p-102f" : "true", 8 * Size,
                    Size == 4 ? 'f' : 'd');
  std::string Next = combined(Combine, Element, Operand);
  if (Size >= 4)
    Text += formatv(WholeWord, storedName(Element), typeName(wrappingType(Element)),
                    (Prefix + "cmpxchg").str(), Next, Space);
  else
    Text += formatv(PartOfWord, storedName(Element), (1U << 8 * Size) - 1, Next);
  Generated[Name] = Text + "}";
  return Name;
}

// Every thread of the group must call it, and all of a team get the same bits.
static constexpr const char *TeamReduce =
    R"({0} {1}({0} now, __local void *memory, uint dimension) {{
  uint members = get_local_size(dimension), stride = dimension ? get_local_size(0) : 1;
  uint first = lane_index() - get_local_id(dimension) * stride;
#if defined(PARLOOP_PTX) || defined(__NV_CL_C_VERSION)
  if (dimension == 0) {{
    for (uint span = min(members, {4}u) / 2; span > 0; span /= 2) {{
      {0} x = as_{0}(swap_{2}(as_{2}(now), span));
      now = {3};
    }
    members /= {4};
    stride = {4};
  }
#endif
  if (members <= 1)
    return now;
  __local {0} *all = (__local {0} *)memory;
  all[lane_index()] = now;
  wait_for_group();
  now = all[first];
  for (uint member = 1; member < members; ++member) {{
    {0} x = all[first + member * stride];
    now = {3};
  }
  wait_for_group();
  return now;
})";

std::string Prelude::teamReduce(Combiner Combine, Type Ty) {
  std::string Name = formatv("parloop_team_reduce_{0}_{1}", infoOf(Combine).Name, typeName(Ty));
  StringRef Bits = typeName(wrappingType(Ty));
  use("lane_index");
  use("wait_for_group");
  use(("swap_" + Bits).str());
  Generated[Name] = formatv(TeamReduce, typeName(Ty), Name, Bits, combined(Combine, Ty, Ty),
                            gpu::Nvidia.SubgroupWidth);
  return Name;
}

std::string Prelude::text() {
  std::string Text;
  for (const auto &[Name, Paragraph] : reverse(helpers())) {
    if (!Used.contains(Name))
      continue;
    Text = "\n" + withConstants(Paragraph) + "\n" + Text;
    for (StringRef Rest = definitionIn(Paragraph); !Rest.empty();) {
      Used.insert(Rest.take_while(isWordCharacter));
      Rest = Rest.drop_while(isWordCharacter).drop_until(isWordCharacter);
    }
  }
  for (const auto &[Name, Definition] : Generated)
    Text += "\n" + Definition + "\n";
  Requires.FloatDivision = Used.contains("fdiv") || Used.contains("fsqrt");
  Requires.LongAtomics |= Used.contains("peek");

  std::string Pragmas = "#pragma OPENCL FP_CONTRACT OFF\n";
  if (Requires.LongAtomics)
    Pragmas += "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
               "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";
  return Pragmas + Text;
}

} // namespace parloop::opencl
