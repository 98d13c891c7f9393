// Which places the code around a loop can find without running its body.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_ADDRESSES_H
#define PARLOOP_COMPILER_FRONTEND_HOST_ADDRESSES_H

#include "compiler/frontend/host/Effects.h"

namespace parloop::host {

/// Whether code in \p Marked can work out the address of \p At from its variables.
bool isAddressable(const Place &At, const MarkedLoop &Marked, const Effects &Seen);
/// In bytes, within an object of type \p Record; empty if that takes more than the type to find.
std::optional<uint64_t> offsetOf(const clang::ValueDecl *Field, QualType Record);
/// An array of C, or a `std::array`.
bool hasElementsInside(QualType T);

} // namespace parloop::host

#endif
