// The loop IR as text, for people and for tests. docs/architecture.md explains the notation.
#ifndef PARLOOP_COMPILER_IR_PRINTER_H
#define PARLOOP_COMPILER_IR_PRINTER_H

#include "compiler/ir/LoopIR.h"

#include "llvm/Support/raw_ostream.h"

namespace parloop {

void printLoop(llvm::raw_ostream &Out, const LoopIR &IR);
void printProcedure(llvm::raw_ostream &Out, const LoopIR &IR, const Procedure &Code);
/// The first line of \p S.
std::string describeStatement(const LoopIR &IR, const Stmt &S);

llvm::StringRef nameOf(abi::Type Ty);
llvm::StringRef nameOf(abi::AccessKind Does);
llvm::StringRef nameOf(abi::Relation Test);
/// A constant as a number.
std::string literalOf(abi::Type Ty, uint64_t Bits);

} // namespace parloop

#endif
