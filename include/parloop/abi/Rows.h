// The flat form of a loop over rows behind pointers, such as `a[i][j]` of a `float **`.
//
// It is the same loop, but takes the pointer to row R of each table to be `First + R * Pitch`,
// which it never loads. The launch looks at the tables, and runs it wherever that is so or can be
// made so. Its plan has the slots, the outputs and the status words of the loop's own.
#ifndef PARLOOP_ABI_ROWS_H
#define PARLOOP_ABI_ROWS_H

#include "parloop/abi/Plan.h"

namespace parloop::abi {

/// An Op::Slot from this one on is not in the stub. The launch works its value out.
inline constexpr std::uint64_t FirstRowSlot = 1U << 30;

/// An array whose entries each point to a row. Its nodes are in the flat form's setup.
struct RowTable {
  /// The address of the base through which the loop's own plan reads it.
  NodeId Array = 0;
  NodeId Entry = 0; ///< The address of the pointer to row 0.
  std::uint32_t EntryBytes = 0;
  /// If not 0, the pointer this many bytes further on is taken to be the row's plus Length bytes.
  std::uint32_t EndOffset = 0;
  std::uint32_t Unit = 1; ///< Pitch counts this many bytes.
  /// Slots. The base of the rows has First for its address.
  NodeId First = 0, Pitch = 0, Length = 0;
  /// I64s: the rows whose pointers the loop's own plan reads as cells.
  std::vector<NodeId> FixedRows = {};

  void fields(auto &&Visit) {
    Visit(Array, Entry, EntryBytes, EndOffset, Unit, First, Pitch, Length, FixedRows);
  }
};

struct FlatForm {
  /// None of its accesses is indirect.
  abi::Plan Plan;
  std::vector<RowTable> Tables;
  /// It only reaches elements through the pointers, so it may run on rows that are put elsewhere.
  bool RowsMayMove = false;

  void fields(auto &&Visit) { Visit(Plan, Tables, RowsMayMove); }
};

} // namespace parloop::abi

#endif
