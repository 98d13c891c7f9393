// What the compiler tells the runtime about one marked loop.
#ifndef PARLOOP_ABI_PLAN_H
#define PARLOOP_ABI_PLAN_H

#include "parloop/abi/Native.h"
#include "parloop/abi/Rehearsal.h"
#include "parloop/abi/Strategy.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace parloop::abi {

/// Changes whenever the meaning or the encoding of anything in this folder does.
inline constexpr std::uint32_t Version = 2;

/// Addresses are U64. Bool occupies one byte and holds 0 or 1.
enum class Type : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

constexpr unsigned sizeOf(Type T) {
  constexpr unsigned Sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return Sizes[static_cast<unsigned>(T)];
}
constexpr bool isFloat(Type T) { return T == Type::F32 || T == Type::F64; }
constexpr bool isSigned(Type T) {
  return T == Type::I8 || T == Type::I16 || T == Type::I32 || T == Type::I64;
}

/// The test of a counted loop: `counter RELATION bound`.
enum class Relation : std::uint8_t { Lt, Le, Gt, Ge, Ne };

/// A, B and C name earlier nodes. Integer arithmetic wraps, and nothing traps: in the setup, a
/// division by zero or an oversized shift gives any value, since a valid program never uses it.
enum class Op : std::uint8_t {
  // Anywhere. Operands have the node's type unless noted. Only the setup has floating point, and
  // only in Const, Load, Add, Sub, Mul, Div, Lt, Le, Eq, Convert and Select.
  Const, ///< The bits in Imm.
  Add,
  Sub,
  Mul,
  Div, ///< Rounds towards zero.
  Rem,
  Shl, ///< B has any integer type.
  Shr, ///< Likewise. Arithmetic if the type is signed.
  And, ///< And, Or and Xor also apply to Bool.
  Or,
  Xor,
  Lt, ///< Bool, from two operands of one type; so are Le and Eq.
  Le,
  Eq,
  Not,     ///< Of a Bool.
  Convert, ///< As in C. Never to Bool.
  Select,  ///< A ? B : C.

  // In the setup only.
  Slot,        ///< Slots[Imm].
  SlotAddress, ///< &Slots[Imm].
  Learned,     ///< The current value of Plan::Learned[Imm].
  Load,        ///< From host address A; Imm indexes Plan::Cells.
  /// The number of iterations of `for (x = A; convert(x) RELATION B; x += C)`, as U64. Imm is the
  /// Relation. x has A's type and is converted to B's; C has A's width and counts as signed. Zero
  /// if the first test fails. Otherwise every value of x, the last included, must lie in the range
  /// of both types without wrapping, or the launch is refused. Past Plan::CommonSetupSize, it gives
  /// the largest U64 instead.
  TripCount,

  // In the trace only.
  Unknown, ///< Any value of the type, perhaps another each time it is reached.
  /// Opens the scope of a loop with operands as for TripCount, and yields the number of iterations
  /// before the current one, as U64. The operands may vary with outer loops. Where the conditions
  /// of TripCount cannot be shown to hold, it is an OpenLoop.
  Loop,
  GridLoop, ///< Likewise for grid level Imm, whose count is setup node A.
  OpenLoop, ///< Likewise for a loop that runs any number of times.
  Assume,   ///< Opens a scope that is entered exactly if Bool A equals Imm.
  End,      ///< Closes the innermost scope; its nodes are not used again.
  Access,   ///< Plan::Accesses[Imm] happens at address A. Each appears once.
  /// Plan::Exits[Imm] is taken. The trace goes on as if it were not, so that it also holds for code
  /// that merely notes an exit. A is 1 for a plain exit, whose test depends on no data.
  Exit,
};

struct Node {
  Op Code = Op::Const;
  Type Ty = Type::U64;
  NodeId A = 0, B = 0, C = 0;
  std::uint64_t Imm = 0;

  bool operator==(const Node &) const = default;
  void fields(auto &&Visit) { Visit(Code, Ty, A, B, C, Imm); }
};

/// A scalar at a fixed address, which the host reads once in place of the kernel. No access may
/// write it. If an Output writes it, no access or other cell may overlap it at all.
struct Cell {
  std::string Name;
  /// The loop might never read it, so the address might be invalid. An unreadable cell reads as 0.
  bool Speculative = false;
  /// It lies in the slots, where nothing else can reach it.
  bool Unaliased = false;
  /// If not 0, it is a string with its terminator, and its Load gives the length.
  std::uint8_t CharacterSize = 0;

  void fields(auto &&Visit) { Visit(Name, Speculative, Unaliased, CharacterSize); }
};

/// How far a correct result may be from that of the original loop.
enum class Accuracy : std::uint8_t {
  Exact,
  Rounded,
  /// A rounded value decides something, so a few results may be altogether different.
  Unstable,
};

/// The value of a cell after the loop. It is stored only if it differs from the value loaded.
struct Output {
  NodeId Load = 0;
  bool FromDevice = false;
  /// A setup node, or if FromDevice a word of the status buffer whose low bytes hold the value.
  std::uint32_t Source = 0;
  abi::Accuracy Accuracy = abi::Accuracy::Exact;

  void fields(auto &&Visit) { Visit(Load, FromDevice, Source, Accuracy); }
};

/// All that decides where some accesses go and whether they happen, exits aside. What a launch has
/// found out about them holds for as long as this stays the same.
struct Dependencies {
  std::vector<std::uint32_t> Reads; ///< Of Plan::Accesses: the index reads.
  std::vector<NodeId> Values;       ///< Of the setup, with the addresses of those reads' bases.
  /// Otherwise they also depend on how the iterations are grouped or on how the code is optimised.
  bool IsRepeatable = true;

  void fields(auto &&Visit) { Visit(Reads, Values, IsRepeatable); }
};

/// A pointer through which kernels reach host data. All its accesses lie in one device buffer.
struct Base {
  std::string Name;
  NodeId Address = 0; ///< In the setup.
  /// Its accesses use pointers loaded on the device, and go through the page table. A loop with
  /// such a base keeps all its bases in one buffer. Address is unused.
  bool Paged = false;
  std::uint64_t Size = 0; ///< Of the object at Address, as its type says; 0 if unknown.
  /// Of the offsets of its accesses. Set only if the loop may need checks.
  Dependencies Depends = {};
  /// Iterations work on copies of it, so its accesses only copy in and out. Those do not conflict
  /// with each other.
  bool IsScratch = false;

  void fields(auto &&Visit) { Visit(Name, Address, Paged, Size, Depends, IsScratch); }
};

enum class AccessKind : std::uint8_t {
  Read,
  Write,
  /// An atomic read and write. Updates of one Access::Family commute. Any other overlap with an
  /// update is a conflict, even within an iteration. One of 1 or 2 bytes touches its whole 4-byte
  /// word on the device, but changes only its own bytes.
  Update,
};

struct Access {
  std::string Text; ///< As the user wrote it, for messages.
  std::uint32_t Line = 0;
  std::uint32_t Base = 0;
  std::uint32_t Size = 0; ///< A power of two that divides the address.
  AccessKind Kind = AccessKind::Read;
  /// Addresses or exits may depend on the value that it reads or writes.
  bool IsIndex = false;
  /// Its address depends on data that the loop loads.
  bool IsIndirect = false;
  /// The window with which GPU kernels compare its address, or None. The reads of a base share one,
  /// and so do its writes.
  std::uint32_t Window = None;
  /// The kernels also test its alignment, so it can miss wherever it goes.
  bool MayBeMisaligned = false;
  Type Ty = Type::I32;
  /// It stores padding, or a piece of a union or of a misaligned float, which may hold anything.
  bool MayBeUndefined = false;
  /// Of what it writes, provided that no other base reads the loop's inexact results back.
  abi::Accuracy Accuracy = abi::Accuracy::Exact;
  /// Of an update: the first base whose elements are of the same type and combine in the same way.
  std::uint32_t Family = 0;
  /// Of an update: how it combines, unless it stores a fixed value.
  UpdateKind Combine = UpdateKind::Add;
  bool Sets = false;
  /// Other threads of the program may update the same bytes meanwhile, and must lose nothing.
  bool IsAtomic = false;

  void fields(auto &&Visit) {
    Visit(Text, Line, Base, Size, Kind, IsIndex, IsIndirect, Window, MayBeMisaligned, Ty,
          MayBeUndefined, Accuracy, Family, Combine, Sets, IsAtomic);
  }
};

/// What must be true for a strategy to reorder the loop's inner loops. Its trace is a perfect nest
/// of GridLoops, with the marked loop outermost. It holds if no two points of that nest conflict
/// and no exit is reached. Its addresses are made up so that different bases are far apart.
struct NestClaim {
  struct Touch {
    std::uint32_t Size = 0;
    AccessKind Kind = AccessKind::Read;

    bool operator==(const Touch &) const = default;
    void fields(auto &&Visit) { Visit(Size, Kind); }
  };

  /// It follows the plan's setup, as the plan's own trace does.
  std::vector<Node> Trace;
  std::vector<Touch> Accesses;
  /// The first GivenLevels are known to be independent.
  std::uint32_t Levels = 0, GivenLevels = 0;

  bool operator==(const NestClaim &) const = default;
  void fields(auto &&Visit) { Visit(Trace, Accesses, Levels, GivenLevels); }
};

/// The plan of a search runs only the next SearchState::Limit iterations, and leaves every variable
/// so that it or the original loop can go on from there.
struct Search {
  /// A U64 of the setup: how many more iterations the loop's bounds allow. None if it is no search.
  NodeId Remaining = None;
  /// A Bool of the setup, or None: those iterations would only step the counters.
  NodeId IsIdle = None;
  /// The word of the status buffer that has, as a U32, the first iteration that ends the search; or
  /// NoMatch. If it is 0, such an iteration takes an exit instead.
  std::uint32_t MatchWord = 0;
  static constexpr std::uint32_t NoMatch = UINT32_MAX;

  explicit operator bool() const { return Remaining != None; }
  void fields(auto &&Visit) { Visit(Remaining, IsIdle, MatchWord); }
};

/// The room for a private array whose size no launch can tell beforehand. The array's exit is taken
/// if that is too small, and the launch starts again with more.
struct Capacity {
  std::string Name;
  std::uint32_t Exit = 0;
  std::uint32_t Bytes = 0; ///< An index into Plan::Learned.

  void fields(auto &&Visit) { Visit(Name, Exit, Bytes); }
};

struct Plan {
  std::string File;
  std::uint32_t Line = 0;
  bool RequireParallel = false;
  bool Quiet = false;
  /// The user promises that iterations of the marked loop do not conflict.
  bool Promised = false;
  /// The stub also has the loop as in HostLoop.h, which needs none of the exits.
  bool HasHostRoutine = false;
  /// The original loop is OpenMP's, and so has threads of its own.
  bool OriginalIsParallel = false;
  /// The user has allowed denormals to be flushed, so it does not matter whether the host does.
  bool FastMath = false;
  bool UsesDouble = false;
  bool UsesFloat = false;
  /// A float is divided or has its root taken; see ExactDivideMacro.
  bool DividesFloats = false;
  bool UsesLongAtomics = false;
  /// No access or output is less accurate than this, even where bases overlap.
  abi::Accuracy Accuracy = abi::Accuracy::Exact;

  /// First the setup: values fixed for the whole launch, evaluated once and in order. Then the
  /// trace: the loop cut down to its addresses, which is interpreted over ranges and never run.
  std::vector<Node> Nodes;
  std::uint32_t SetupSize = 0;
  /// The nodes from this one on serve only some strategies, and may never be reached in the loop.
  std::uint32_t CommonSetupSize = None;

  std::vector<Cell> Cells;
  std::vector<Output> Outputs;
  std::vector<Base> Bases;
  std::vector<Access> Accesses;

  /// The TripCount nodes of up to three nested loops that may be spread over threads, the marked
  /// loop first. Accesses within level L but outside level L + 1 are reads, and every thread of
  /// the inner level repeats them.
  std::vector<NodeId> Grid;
  std::vector<NestClaim> Nests;

  /// Why the main kernel may give up, each as a clause: "an assertion fails on line 9". If there
  /// is any, the original loop may stop early, so no access is sure to happen.
  std::vector<std::string> Exits;
  Dependencies ExitsDepend;

  /// The first values of the U64s that the runtime finds out, and keeps for later launches.
  std::vector<std::uint64_t> Learned;
  std::vector<Capacity> Capacities;
  std::vector<Rehearsal> Rehearsals;
  /// What each thread needs for the private arrays that lie in a pool; None if there are none.
  NodeId PoolBytes = None;
  abi::Search Search;

  /// The size of the status buffer, which holds an abi::Stop and then the results of reductions.
  std::uint32_t StatusWords = 1;
  /// Some reduction rounds, so its bits depend on how the iterations are grouped.
  bool ReordersFloats = false;
  /// Combining the reductions may raise Stop::ProductOverflows.
  bool HasProduct = false;
  /// For each base whose floats several iterations add to, one of its accesses. No order of those
  /// updates may overflow where the original's does not.
  std::vector<std::uint32_t> SharedSums;
  /// One device may take over the rest of a launch from another. Each of Carried then gives its
  /// Load node the value that a reduction has reached.
  bool IsResumable = false;
  std::vector<Output> Carried;

  std::vector<Image> Images;
  std::vector<Kernel> Kernels;
  std::vector<ScratchBuffer> Scratch;
  std::uint32_t WindowCount = 0;
  /// How a GPU runs the loop if windows are not enough. The best comes first, the last assumes
  /// nothing, and there is none if windows always are enough.
  std::vector<Strategy> Inspectors;
  /// The best first. One of each target assumes nothing.
  std::vector<Strategy> Strategies;
  std::uint8_t Parts = 0; ///< See Strategy::Part.
  NativePlan Native;

  bool hasInspector() const { return !Inspectors.empty(); }
  bool hasAccess(AccessKind Kind) const {
    return std::ranges::count(Accesses, Kind, &Access::Kind) != 0;
  }
  bool hasAtomics() const { return std::ranges::any_of(Accesses, &Access::IsAtomic); }
  /// Whether a product may turn out to overflow after the loop has changed program data.
  bool productMayNeedUndo() const {
    return HasProduct && (hasAccess(AccessKind::Write) || hasAccess(AccessKind::Update));
  }

  void fields(auto &&Visit) {
    Visit(File, Line, RequireParallel, Quiet, Promised, HasHostRoutine, OriginalIsParallel,
          FastMath, UsesDouble, UsesFloat, DividesFloats, UsesLongAtomics, Accuracy, Nodes,
          SetupSize, CommonSetupSize, Cells, Outputs, Bases, Accesses, Grid, Nests, Exits,
          ExitsDepend, Search, StatusWords, ReordersFloats, HasProduct, SharedSums, IsResumable,
          Carried, Images, Kernels, Scratch, WindowCount, Inspectors, Strategies, Parts, Native,
          Learned, Capacities, Rehearsals, PoolBytes);
  }
};

} // namespace parloop::abi

#endif
