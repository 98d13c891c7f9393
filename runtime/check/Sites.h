// The accesses and cells of a launch, in the form that the dependence test needs.
#ifndef PARLOOP_RUNTIME_CHECK_SITES_H
#define PARLOOP_RUNTIME_CHECK_SITES_H

#include "runtime/check/Check.h"
#include "runtime/check/Constraints.h"

namespace parloop::runtime::check {

/// How an address varies, and over which iterations. Accesses that differ only by a constant share
/// a shape, so that it is bounded once and they can be tested together.
struct Shape {
  Affine Form; ///< Has no constant.
  Domain Where;
  unsigned GridDepth = 0;
  GridCounters Counters = {};
  Range Span; ///< Of Form.
};

/// An access that may be reached, or a cell.
struct Site {
  /// It touches these bytes, moved by the value of its shape's form. Nothing wraps.
  Range Bytes;
  std::uint32_t ShapeIndex = 0;
  std::uint32_t Index = 0; ///< Of the access, or of the cell's Load node.
  std::uint32_t Base = 0;  ///< For an update, and for a scratch array.
  abi::AccessKind Kind = abi::AccessKind::Read;
  bool IsCell = false, IsScratch = false;
  /// It touches all those bytes at every point of its domain.
  bool Understood = false;
};

class SiteTable {
public:
  /// Starts each footprint as that of an access that is never reached.
  SiteTable(const abi::Plan &Plan, Constraints &Known, std::vector<Footprint> &Footprints);

  /// Records an access in the current scope, and fills in its footprint. The address may be any
  /// form that is congruent to the real one.
  void addAccess(std::uint32_t Index, Affine Address);
  /// Records that the current scope writes \p Address by one of these accesses or another.
  void addTwins(std::span<const std::uint32_t> Accesses, Affine Address);
  void addCell(abi::NodeId Load, Range Bytes, bool Written);

  std::vector<Shape> Shapes;
  std::vector<Site> Sites;

private:
  std::uint32_t findShape(const Affine &Form);
  bool isExact(const Affine &Address) const;
  bool isUseful(const Shape &S) const;
  Lattice findLattice(Affine Form, Int Offset, std::uint64_t Size, bool IsExact) const;
  void describeExactly(Footprint &Print, const Affine &Form, std::uint64_t Size) const;

  const abi::Plan &Plan;
  Constraints &Known;
  std::vector<Footprint> &Footprints;
};

} // namespace parloop::runtime::check

#endif
