#include "runtime/dispatch/Rates.h"

#include <algorithm>
#include <bit>

namespace parloop::runtime {

// Interruptions only ever add to a time, so a shorter one is believed sooner.
void Rates::note(std::uint64_t Ticks, double Seconds) {
  Entry &Own = Entries[std::bit_width(Ticks)];
  auto Rate = static_cast<float>(Seconds / static_cast<double>(Ticks + 1));
  if (Own.Samples++ == 0)
    Own.Rate = Rate;
  Own.Rate += Rate < Own.Rate ? (Rate - Own.Rate) * 0.75F : std::min(Rate - Own.Rate, Own.Rate) / 4;
}

double Rates::predict(std::uint64_t Ticks) const {
  std::size_t Size = std::bit_width(Ticks);
  for (std::size_t Distance = 0; Distance < Entries.size(); ++Distance)
    for (std::size_t Near : {Size + Distance, Size - Distance})
      if (Near < Entries.size() && Entries[Near].Samples != 0)
        return Entries[Near].Rate * static_cast<double>(Ticks + 1);
  return -1;
}

void Rates::set(std::uint64_t Ticks, double Seconds) {
  Entries[std::bit_width(Ticks)] = {};
  note(Ticks, Seconds);
}

/// Some may be past either end of the table.
static std::array<std::size_t, 5> sizesNear(std::uint64_t Ticks) {
  std::size_t Size = std::bit_width(Ticks);
  return {Size, Size - 1, Size + 1, Size - 2, Size + 2};
}

void Rates::forget(std::uint64_t Ticks) {
  for (std::size_t Near : sizesNear(Ticks))
    if (Near < Entries.size())
      Entries[Near] = {};
}

bool Rates::isKnown(std::uint64_t Ticks) const {
  for (std::size_t Near : sizesNear(Ticks))
    if (Near < Entries.size() && Entries[Near].Samples != 0)
      return true;
  return false;
}

unsigned Rates::samples(std::uint64_t Ticks) const {
  return Entries[std::bit_width(Ticks)].Samples;
}

} // namespace parloop::runtime
