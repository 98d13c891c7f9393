// The ways in which a plan can run its loop: code, scratch buffers, and lists of steps.
#ifndef PARLOOP_ABI_STRATEGY_H
#define PARLOOP_ABI_STRATEGY_H

#include "parloop/abi/Native.h"

#include <cstdint>
#include <string>
#include <vector>

namespace parloop::abi {

/// An index into Plan::Nodes.
using NodeId = std::uint32_t;
/// In place of a node or another index that is optional.
inline constexpr std::uint32_t None = UINT32_MAX;

enum class ImageFormat : std::uint8_t { OpenCL, Ptx, Spirv };

/// All the loop's kernels, in one form that some drivers take.
struct Image {
  ImageFormat Format = ImageFormat::OpenCL;
  std::string Bytes;

  void fields(auto &&Visit) { Visit(Format, Bytes); }
};

/// A device buffer that lasts for one launch.
struct ScratchBuffer {
  NodeId Bytes = None; ///< A U64 of the setup.
  /// It also has a record of this size for each group of the Iterate step. When a launch runs in
  /// several ranges, the first record is carried to the next range as one more.
  std::uint32_t BytesPerGroup = 0;
  bool IsZeroed = false;
  /// Bytes is what it needs for each iteration of the marked loop in the range that a step runs.
  /// Such a buffer passes values from one part of the loop to a later one.
  bool IsPerIteration = false;
  /// Bytes is what it needs for each thread of a kernel that takes it, counted in whole PoolLanes.
  bool IsPool = false;

  void fields(auto &&Visit) { Visit(Bytes, BytesPerGroup, IsZeroed, IsPerIteration, IsPool); }
};

/// The first scratch buffer of every plan is the status buffer of Kernel.h.
inline constexpr std::uint32_t StatusScratch = 0;

enum class ParamKind : std::uint8_t {
  Scalar,  ///< Setup node Index, passed with the size of its type.
  Buffer,  ///< The buffer of base Index; any valid buffer if it has no bytes.
  Offset,  ///< I64: where that base points, from the start of its buffer. May lie outside it.
  Scratch, ///< Plan::Scratch[Index].
  /// I64: where the bytes of iteration 0 would be in that scratch buffer, from its start.
  ScratchOffset,
  GroupCount, ///< U32: how many records the scratch buffers hold.
  /// U64s, modulo 2^64: the bytes of window Index, as offsets from its base. For a paged base, they
  /// are some of its host addresses, which lie in the buffer at WindowBias from there.
  WindowBegin,
  WindowSize,
  WindowBias,
  /// U32: 1 if the runtime will look at the status, which is then zeroed and may be polled.
  IsWatched,
  // Kernel.h describes these. All but the first are the inspector's.
  PageTable,
  PageMisses,
  AccessStates,
  InspectionMask,
  Shadow,
  FirstIteration, ///< U64: the kernel runs the iterations of the marked loop from this one,
  EndIteration,   ///< up to but not including this one.
  Spills,         ///< The buffer of that name in Kernel.h.
  SpillOffset,    ///< I64: the place in it that stands for where base Index points.
  BufferBegin,    ///< I64: where the buffer of base Index begins, from where that points,
  BufferEnd,      ///< and where it ends.
};

struct Param {
  ParamKind Kind = ParamKind::Scalar;
  std::uint32_t Index = 0;

  bool operator==(const Param &) const = default;
  void fields(auto &&Visit) { Visit(Kind, Index); }
};

/// A function in each image.
struct Kernel {
  std::string Name;
  std::vector<Param> Params = {};

  void fields(auto &&Visit) { Visit(Name, Params); }
};

/// How the threads of a kernel share the iterations. Any number of groups is correct.
enum class Layout : std::uint8_t {
  /// Each extent has a dimension of the grid, the last one dimension 0. A thread takes Step
  /// iterations of each at a time.
  Spread,
  /// There is one extent. The threads along dimension 0 of a group share one of its iterations, and
  /// those along dimension 1 take consecutive ones. Groups lie along dimension 0, and have whole
  /// sub-groups.
  RowTeams,
  ColumnTeams, ///< Likewise, with the two dimensions of a group exchanged.
  /// As Spread, but it is a whole group that takes Step iterations of each extent at a time.
  Tiles,
};

/// A loop that a kernel spreads over threads.
struct Extent {
  /// A U64 of the setup. If HasMarked, it counts the iterations for each one of the marked loop.
  NodeId Count = None;
  bool HasMarked = false;
  std::uint32_t Step = 1;
  /// The grid level that it is, or None. One that the launch finds dependent gets one thread.
  std::uint32_t GridLevel = None;

  void fields(auto &&Visit) { Visit(Count, HasMarked, Step, GridLevel); }
};

/// What the runtime needs to choose a kernel's grid.
struct GridRule {
  abi::Layout Layout = abi::Layout::Spread;
  /// At most three, of which one has the marked loop.
  std::vector<Extent> Extents = {};
  /// The threads of a group by dimension, if the kernel needs just those. Tiles always do.
  std::vector<std::uint32_t> Shape = {};
  /// Teams and tiles: the setup node with the count of the inner loop. For row teams without one,
  /// LengthAccess moves with that loop, so its footprint tells the average.
  NodeId Length = None;
  std::uint32_t LengthAccess = None;
  std::uint32_t Width = 1; ///< Teams: how many inner iterations a thread takes in one access.
  /// Tiles: how many times as fast as the plain kernel it is when it fills the device.
  float Speedup = 1;

  void fields(auto &&Visit) { Visit(Layout, Extents, Shape, Length, LengthAccess, Width, Speedup); }
};

enum class StepKind : std::uint8_t {
  Iterate, ///< Runs a range of the marked loop's iterations.
  /// Merges what Iterate has left: records into the status buffer, or spills into their elements.
  /// It is one group on a GPU, and one call on the CPU.
  Combine,
};

struct Step {
  StepKind Kind = StepKind::Iterate;
  /// An index into Plan::Kernels, or on the CPU a NativeCode::Index.
  std::uint32_t Code = 0;
  GridRule Grid = {};                   ///< On a GPU.
  std::vector<NativeLevel> Levels = {}; ///< On the CPU.

  void fields(auto &&Visit) { Visit(Kind, Code, Grid, Levels); }
};

/// A driver's device counts as a GPU here, even if it runs kernels on the host's processor.
enum class Target : std::uint8_t { Gpu, Cpu };

/// Each includes those before it. On x86-64, Fast is AVX2 and Widest is AVX-512.
enum class InstructionSet : std::uint8_t { Baseline, Fast, Widest };

struct BasePair {
  std::uint32_t Written = 0, Read = 0;

  bool operator==(const BasePair &) const = default;
  void fields(auto &&Visit) { Visit(Written, Read); }
};

/// What a launch must establish before it may use a strategy.
struct Assumptions {
  NodeId Condition = None; ///< A Bool of the setup that must be true.
  /// A bit for each inner grid level whose iterations must be independent.
  std::uint8_t IndependentLevels = 0;
  std::uint64_t IndependentNests = 0; ///< A bit for each of Plan::Nests that must hold.
  bool NonEmptyLevels = false;        ///< Every grid level has an iteration.
  bool DisjointBases = false;         ///< No base writes a byte that another touches,
  /// unless the two are one of these pairs and have the same address.
  std::vector<BasePair> MayCoincide = {};
  bool NoPlainExits = false; ///< The launch check has ruled out every plain exit.
  /// Each paged window is one run of pages, so that the page table is not needed.
  bool UnbrokenWindows = false;
  /// Its updates are not atomic, so each thread needs a copy of NativePlan::Updated.
  bool PrivateUpdates = false;
  InstructionSet Instructions = InstructionSet::Baseline;

  void fields(auto &&Visit) {
    Visit(Condition, IndependentLevels, IndependentNests, NonEmptyLevels, DisjointBases,
          MayCoincide, NoPlainExits, UnbrokenWindows, PrivateUpdates, Instructions);
  }
};

/// One way to run the loop. The runtime runs all the steps in order, once for each range that it
/// cuts the launch into. The first step iterates.
struct Strategy {
  abi::Target Target = abi::Target::Gpu;
  Assumptions Assumes = {};
  std::vector<Step> Steps = {};
  /// If not 0, it runs only this part of the loop's body. A launch takes either a strategy for the
  /// whole, or one for each part from 1 to Plan::Parts, which it runs in that order.
  std::uint8_t Part = 0;

  void fields(auto &&Visit) { Visit(Target, Assumes, Steps, Part); }
};

} // namespace parloop::abi

#endif
