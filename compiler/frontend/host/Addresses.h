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

/// The counter of an inner loop in \p N on which no other one's range depends.
std::optional<unsigned> innermostOf(const Number &N, const Effects &Seen);

/// The memory that some access stays within.
struct Region {
  bool operator==(const Region &Other) const {
    return Within.key() == Other.Within.key() && Corners == Other.Corners;
  }

  /// An object, or any element of an array or of a vector.
  Place Within;
  /// If there are any, its subscripts lie between the least and the greatest of these.
  std::vector<Number> Corners = {};
};

/// That of \p At, if only its last step varies and the routine can work it out.
std::optional<Region> regionOf(const Place &At, bool WithCorners, const MarkedLoop &Marked,
                               const Effects &Seen);

} // namespace parloop::host

#endif
