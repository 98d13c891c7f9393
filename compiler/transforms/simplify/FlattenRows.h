#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_FLATTENROWS_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_FLATTENROWS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// As abi::RowTable.
struct RowTable {
  const Expr *Array = nullptr, *Entry = nullptr;
  uint32_t EntryBytes = 0, EndOffset = 0, Unit = 1;
  const Expr *First = nullptr, *Pitch = nullptr, *Length = nullptr;
  llvm::SetVector<const Expr *> FixedRows = {};
};

/// As abi::FlatForm.
struct FlatRows {
  std::vector<RowTable> Tables;
  bool MayMove = false;
};

/// Turns a loop into its flat form, which abi/Rows.h describes:
///
///   a[i][j]       becomes   (first + i * pitch)[j]
///   a[i].size()   becomes   length / sizeof a[i][0]
///
/// Requires: the marked loop is a For, and memories are not resolved.
/// Ensures:  wherever the tables are as the flat form takes them to be, and the loop does not write
///           them, it does what it did.
FlatRows flattenRows(LoopIR &IR);

} // namespace parloop

#endif
