// Loops with hand-made plans, whose bodies are C++ functions that a fake device can run.
#ifndef PARLOOP_TEST_UNIT_RUNTIME_TESTLOOP_H
#define PARLOOP_TEST_UNIT_RUNTIME_TESTLOOP_H

#include "parloop/abi/Plan.h"

#include <cstring>
#include <functional>
#include <optional>

namespace parloop::runtime::test {

using abi::AccessKind;
using abi::NodeId;

/// What a loop's body does to memory, by host address. Accesses are numbered in the order made.
class Memory {
public:
  virtual ~Memory() = default;

  template <typename T> T load(unsigned Access, const T *Address) {
    return *static_cast<T *>(locate(Access, static_cast<const void *>(Address), 0));
  }
  template <typename T> void store(unsigned Access, T *Address, T Value) {
    std::uint64_t Bits = 0;
    std::memcpy(&Bits, static_cast<const void *>(&Value), sizeof(T));
    *static_cast<T *>(locate(Access, static_cast<const void *>(Address), Bits)) = Value;
  }
  virtual void takeExit(unsigned Index) = 0;
  /// Adds to word 1 of the status buffer.
  virtual void accumulate(std::uint64_t Term) = 0;

private:
  virtual void *locate(unsigned Access, const void *Address, std::uint64_t Stored) = 0;
};

struct Array {
  std::uint32_t Base = 0, ElementSize = 4;
};

/// The element `Scale * i + Shift`, or if Scale is empty, any element.
struct Subscript {
  std::optional<std::int64_t> Scale = 1;
  std::int64_t Shift = 0;
  /// The access depends on data, and may not happen.
  bool Guarded = false;
};
inline constexpr Subscript Anywhere = {std::nullopt}, Perhaps = {.Guarded = true};

/// `for (i = 0; i < Count; ++i)`, on line 7 of loop.c.
class TestLoop {
public:
  explicit TestLoop(std::uint64_t Count);

  template <typename T> Array array(const char *Name, const T *Address) {
    return addBase(Name, reinterpret_cast<std::uintptr_t>(Address), sizeof(T));
  }
  /// Ints that are reached through stored pointers.
  Array pagedArray(const char *Name);
  /// An int that the host loads.
  NodeId cell(const char *Name, const void *Address, bool Speculative = false);

  void read(Array A, Subscript At = {}) { access(AccessKind::Read, A, At); }
  void write(Array A, Subscript At = {}) { access(AccessKind::Write, A, At); }
  void readIndex(Array A, Subscript At = {});
  void access(AccessKind Kind, Array A, Subscript At);
  static abi::Step stepOf(std::uint32_t Kernel) {
    return {.Code = Kernel,
            .Grid = {.Extents = {{.Count = OneNode, .HasMarked = true, .GridLevel = 0}}}};
  }
  void addInspector() { Plan.Inspectors = {{.Steps = {stepOf(1)}}}; }
  std::vector<abi::Param> &params() { return Plan.Kernels[0].Params; }

  /// Completes the plan on the first call. Unless they are given, the kernels' parameters are a
  /// buffer and an offset for each base, and then the status, the inspector's buffers, the
  /// range, the inspection mask, and the begin, size and bias of each window.
  const char *encoded();
  std::uint64_t count() const { return Slots[0]; }

  static constexpr NodeId OneNode = 1, CountNode = 3;
  abi::Plan Plan;
  std::vector<std::uint64_t> Slots;
  std::function<void(Memory &, std::int64_t I)> Body = [](Memory &, std::int64_t) {};

private:
  NodeId node(abi::Op Code, abi::Type Ty, NodeId A = 0, NodeId B = 0, std::uint64_t Imm = 0);
  NodeId constant(std::uint64_t Bits) { return node(abi::Op::Const, abi::Type::U64, 0, 0, Bits); }
  NodeId slot(std::uint64_t Bits);
  Array addBase(const char *Name, std::uint64_t Address, std::uint32_t ElementSize);
  void addWindows();
  void addTrace();

  std::vector<Subscript> Subscripts;
  std::string Encoded;
};

/// Whole pages between two that are inaccessible.
class FencedPages {
public:
  explicit FencedPages(std::size_t Count);
  FencedPages(const FencedPages &) = delete;
  ~FencedPages();

  static constexpr std::size_t PageSize = 4096, IntsPerPage = PageSize / sizeof(int);
  int *page(std::size_t Index) const { return Start + Index * IntsPerPage; }
  void protect(std::size_t Index, int Protection) const;

private:
  int *Start;
  std::size_t Count;
};

} // namespace parloop::runtime::test

#endif
