// The values of the loop IR: immutable, typed expression trees without side effects.
#ifndef PARLOOP_COMPILER_IR_EXPR_H
#define PARLOOP_COMPILER_IR_EXPR_H

#include "parloop/abi/Plan.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/FoldingSet.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"

#include <string>

namespace parloop {

/// The types of abi::Type, and pointers, which are host addresses even on a device.
enum class Type : uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, Ptr };

constexpr abi::Type toAbi(Type T) {
  switch (T) {
  case Type::Bool:
    return abi::Type::Bool;
  case Type::I8:
    return abi::Type::I8;
  case Type::U8:
    return abi::Type::U8;
  case Type::I16:
    return abi::Type::I16;
  case Type::U16:
    return abi::Type::U16;
  case Type::I32:
    return abi::Type::I32;
  case Type::U32:
    return abi::Type::U32;
  case Type::I64:
    return abi::Type::I64;
  case Type::F32:
    return abi::Type::F32;
  case Type::F64:
    return abi::Type::F64;
  case Type::U64:
  case Type::Ptr:
    return abi::Type::U64;
  }
  llvm_unreachable("not a type");
}
constexpr unsigned sizeOf(Type T) { return abi::sizeOf(toAbi(T)); }
constexpr bool isFloat(Type T) { return abi::isFloat(toAbi(T)); }
constexpr bool isSigned(Type T) { return abi::isSigned(toAbi(T)); }
constexpr bool isInteger(Type T) { return T != Type::Bool && T != Type::Ptr && !isFloat(T); }
Type integerType(unsigned Size, bool Signed);
/// The unsigned type in which arithmetic on \p T wraps.
constexpr Type wrappingType(Type T) { return sizeOf(T) == 8 ? Type::U64 : Type::U32; }
/// Whether converting keeps every value.
bool preservesValue(Type From, Type To);

/// A range of the user's source, opaque outside the front end.
struct Site {
  uint64_t Begin = 0, End = 0;

  explicit operator bool() const { return Begin != 0; }
};

struct Expr;
enum class Intrinsic : uint8_t;

struct Var {
  enum class Kind : uint8_t {
    Local,    ///< Assigned by statements.
    Argument, ///< Fixed for the launch; the host computes Definition.
    Symbol,   ///< A value that an analysis could not express otherwise.
  };

  std::string Name;
  Type Ty = Type::I32;
  Kind Role = Kind::Local;
  unsigned Id = 0; ///< Ascends in order of creation.
  /// The user declared it in the loop, so the printed kernel keeps it.
  bool IsUser = false;
  /// It is assigned once, and read only where that assignment has just run.
  bool IsTemporary = false;
  /// The source program may read it before it has a value, so the verifier allows that.
  bool MayBeUninitialized = false;
  /// An argument that is the address of a function or a virtual table, and differs from all others.
  bool IsUnique = false;
  const Expr *Definition = nullptr;
};

/// No private object is larger, so each can be given an address of its own.
inline constexpr uint64_t MaxObjectBytes = 1ULL << 40;
/// Such an address is a multiple of this, or of the largest power of two in the object's size.
inline constexpr uint64_t MaxAlignment = 128;

struct Memory {
  enum class Kind : uint8_t {
    Private, ///< An object of one thread.
    Host,    ///< Program data, at offsets from Address.
    Paged,   ///< Program data, at host addresses that the device has loaded.
    Group,   ///< Shared by the threads of a group.
    Runtime, ///< Something that the runtime passes, which the back end has declared.
  };

  std::string Name;
  Kind Space = Kind::Private;
  unsigned Id = 0;
  uint64_t Size = 0; ///< Of the whole object; 0 if unknown.
  /// Private: its size, as an invariant U64, if that is no constant. Size is then MaxObjectBytes.
  const Expr *Bytes = nullptr;
  bool IsUser = false;
  bool IsScratch = false; ///< Host: as in abi::Base.
  unsigned Loop = 0;      ///< Private: the innermost loop whose iterations each get their own.
  const Expr *Address = nullptr; ///< Host: an invariant pointer.
  int Capture = -1;              ///< Host: the captured variable that it lies in, if known.

  bool holdsProgramData() const { return Space == Kind::Host || Space == Kind::Paged; }
  /// Private: its address is only ever compared, and no host has one like it.
  uint64_t privateAddress() const { return (1ULL << 62) + MaxObjectBytes * 2 * Id; }
};

/// Operands are evaluated in any order, except that Select evaluates only the side it chooses.
/// Unsigned arithmetic wraps; signed arithmetic overflows only where the user's program does, and
/// analyses assume that it wraps. Arithmetic has at least 32 bits.
enum class Op : uint8_t {
  Const,    ///< The bits in Imm, zero-extended.
  Read,     ///< Of Variable.
  Object,   ///< The address of private Mem.
  Load,     ///< From a pointer; once Mem is set, from a byte offset in Mem. See Expr::Access.
  Field,    ///< A pointer plus Imm bytes: the member Name, of Extent bytes.
  Index,    ///< A pointer plus an I64 number of bytes, within an array.
  Distance, ///< Between two pointers, in bytes.

  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Shl,
  Shr,
  And,
  Or,
  Xor,
  Neg, ///< Of a float.

  Lt,
  Le,
  Gt,
  Ge,
  Eq,
  Ne,
  Not,

  Convert, ///< As in C, but never to Bool.
  Bitcast,
  Select,
  Call, ///< Of the Intrinsic in Imm.

  // Only in the definition of an Argument; they mean what they do in a plan.
  Slot,
  SlotAddress,
  Learned,
  TripCount,
  Length, ///< Of the string at a pointer, whose characters have Imm bytes.
};

// The labels of two groups of operations, so that switches can be exhaustive without being long.
#define CASE_ARITHMETIC                                                                            \
  case Op::Add:                                                                                    \
  case Op::Sub:                                                                                    \
  case Op::Mul:                                                                                    \
  case Op::Div:                                                                                    \
  case Op::Rem:                                                                                    \
  case Op::Shl:                                                                                    \
  case Op::Shr:                                                                                    \
  case Op::And:                                                                                    \
  case Op::Or:                                                                                     \
  case Op::Xor
#define CASE_COMPARISON                                                                            \
  case Op::Lt:                                                                                     \
  case Op::Le:                                                                                     \
  case Op::Gt:                                                                                     \
  case Op::Ge:                                                                                     \
  case Op::Eq:                                                                                     \
  case Op::Ne

/// Whether it is one of CASE_ARITHMETIC.
bool isArithmetic(Op O);
constexpr bool isLess(Op O) { return O == Op::Lt || O == Op::Le; }
constexpr bool isOrdering(Op O) { return isLess(O) || O == Op::Gt || O == Op::Ge; }
constexpr bool isComparison(Op O) { return isOrdering(O) || O == Op::Eq || O == Op::Ne; }
/// The operator of C for an arithmetic operation or a comparison.
llvm::StringRef operatorOf(Op O);
/// The comparison that gives the same answer with its operands exchanged.
Op swapped(Op Comparison);
/// The opposite comparison, for operands that are not NaN.
Op inverted(Op Comparison);

struct Expr : llvm::FoldingSetNode {
  Op Code = Op::Const;
  Type Ty = Type::I32;
  llvm::ArrayRef<const Expr *> Operands;
  uint64_t Imm = 0;
  uint64_t Extent = 0;
  Var *Variable = nullptr;
  Memory *Mem = nullptr;
  llvm::StringRef Name;

  /// What a Load says beyond its value. Every access is aligned to its size.
  struct AccessInfo {
    Site Where;
    bool MayAlias = false; ///< The bytes may be used as another type too.
    unsigned Number = 0;   ///< One more than its index in the plan, once it has one.
    bool IsAtomic = false; ///< Other threads of the program may update it meanwhile.
  } Access;

  // Derived from the above.
  const Expr *Canonical = nullptr; ///< Equal for expressions that differ only in AccessInfo.
  unsigned Size = 1;               ///< Nodes in the tree, saturating.
  unsigned Newest = 0;             ///< The highest Id of a variable in it.
  bool HasLoad = false;
  bool Invariant = false; ///< The host can compute it before the launch.

  const Expr *operand(unsigned I) const { return Operands[I]; }
  bool is(Op O) const { return Code == O; }
  bool isConst(uint64_t Bits) const { return Code == Op::Const && Imm == Bits; }
  bool reads(const Var *V) const { return Code == Op::Read && Variable == V; }
  Intrinsic callee() const { return static_cast<Intrinsic>(Imm); }
  bool calls(Intrinsic Id) const { return Code == Op::Call && callee() == Id; }
  /// A constant, sign-extended from its type whether or not that is signed.
  int64_t signedValue() const;

  void Profile(llvm::FoldingSetNodeID &ID) const; // NOLINT(readability-identifier-naming)
};

inline bool same(const Expr *A, const Expr *B) { return A->Canonical == B->Canonical; }

} // namespace parloop

#endif
