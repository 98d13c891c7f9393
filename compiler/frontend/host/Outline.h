#ifndef PARLOOP_COMPILER_FRONTEND_HOST_OUTLINE_H
#define PARLOOP_COMPILER_FRONTEND_HOST_OUTLINE_H

#include "compiler/frontend/host/HostBody.h"
#include "parloop/abi/HostLoop.h"

#include <functional>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace parloop::host {

/// Has Clang generate the loop's abi::HostRoutine, from the loop's own statements. Returns what
/// makes the stub's call of it, given the variable for the result.
///
/// Clang cannot copy a tree, and its captured statements would take the body away from the original
/// loop, and from the instantiations of a template that share its nodes. So the nodes that name
/// something from outside are changed in place, for as long as code generation takes.
///
/// Requires: \p Body is not refused, and no stub has been made yet.
/// Ensures:  the loop is as it was.
std::function<Stmt *(clang::VarDecl *Result)> outline(clang::CompilerInstance &Clang,
                                                      const MarkedLoop &Marked,
                                                      LocalVariables &Locals, const HostBody &Body,
                                                      abi::HostLoop Description);

} // namespace parloop::host

#endif
