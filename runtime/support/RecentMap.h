#ifndef PARLOOP_RUNTIME_SUPPORT_RECENTMAP_H
#define PARLOOP_RUNTIME_SUPPORT_RECENTMAP_H

#include <list>
#include <map>

namespace parloop::runtime {

/// A map that knows the order in which its entries were last used, so that a cache can drop the
/// oldest.
template <typename Key, typename Value> class RecentMap {
public:
  RecentMap() = default;
  RecentMap(RecentMap &&) = default;
  RecentMap &operator=(RecentMap &&) = default;

  /// Makes the entry the latest. A new one has a default value.
  Value &use(Key Wanted) {
    auto [Found, IsNew] = Entries.try_emplace(std::move(Wanted));
    Entry &Own = Found->second;
    if (IsNew)
      Own.Use = Order.insert(Order.begin(), {&Found->first, &Own.Held});
    else
      Order.splice(Order.begin(), Order, Own.Use);
    return Own.Held;
  }

  /// Likewise, but null if there is none.
  Value *find(const Key &Wanted) {
    auto Found = Entries.find(Wanted);
    if (Found == Entries.end())
      return nullptr;
    Order.splice(Order.begin(), Order, Found->second.Use);
    return &Found->second.Held;
  }

  Value takeOldest() {
    auto Oldest = Entries.extract(*Order.back().first);
    Order.pop_back();
    return std::move(Oldest.mapped().Held);
  }

  /// There must be one.
  std::pair<const Key *, Value *> latest() const { return Order.front(); }
  bool contains(const Key &Wanted) const { return Entries.contains(Wanted); }
  std::size_t size() const { return Entries.size(); }
  bool empty() const { return Entries.empty(); }

private:
  using Uses = std::list<std::pair<const Key *, Value *>>;
  struct Entry {
    Value Held;
    typename Uses::iterator Use;
  };

  std::map<Key, Entry> Entries;
  Uses Order; ///< The latest first.
};

} // namespace parloop::runtime

#endif
