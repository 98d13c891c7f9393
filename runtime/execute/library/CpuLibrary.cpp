#include "runtime/execute/library/CpuLibrary.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <thread>
#include <utility>

namespace parloop::runtime::library {

/// A chunk is read twice, and should still be in the cache the second time.
static constexpr std::uint64_t ChunkBytes = 64 << 10;

namespace {

struct Team {
  ThreadPool &Pool;
  unsigned Threads;
};

/// Hands a value from each chunk to the next. Chunks are taken in order, so a thread waits only
/// for ones that are running.
template <typename T> class Chain {
public:
  explicit Chain(T Initial) : Value(Initial) {}

  /// Calls `Work(Thread, Chunk)`, which must receive and pass on.
  void run(Team Workers, std::uint64_t Chunks, auto Work) {
    Workers.Pool.share(Workers.Threads, Chunks,
                       [&](unsigned Thread, std::uint64_t) { Work(Thread, Taken++); });
  }

  T receive(std::uint64_t Chunk) const {
    constexpr unsigned MostSpins = 4096;
    for (unsigned Spins = 0; Turn.load(std::memory_order_acquire) != Chunk; ++Spins)
      if (Spins > MostSpins)
        std::this_thread::yield();
    return Value;
  }

  void passOn(std::uint64_t Chunk, T Next) {
    Value = Next;
    Turn.store(Chunk + 1, std::memory_order_release);
  }

private:
  alignas(128) std::atomic<std::uint64_t> Taken = 0;
  alignas(128) std::atomic<std::uint64_t> Turn = 0;
  T Value;
};

} // namespace

/// Calls \p Work with a zero of the unsigned type that has \p Size bytes.
static void withWord(unsigned Size, auto Work) {
  Size == 1   ? Work(std::uint8_t())
  : Size == 2 ? Work(std::uint16_t())
  : Size == 4 ? Work(std::uint32_t())
              : Work(std::uint64_t());
}

/// In lanes, which may be those of a vector.
template <typename Sum, typename In>
static Sum addUp(const In *Values, std::uint64_t Count, auto Widen) {
  constexpr unsigned Lanes = 64 / sizeof(Sum);
  std::array<Sum, Lanes> Sums;
  Sums.fill(-Sum());
  std::uint64_t I = 0;
  for (; I + Lanes <= Count; I += Lanes)
    for (unsigned Lane = 0; Lane < Lanes; ++Lane)
      Sums[Lane] += Widen(Values[I + Lane]);
  for (; I < Count; ++I)
    Sums[0] += Widen(Values[I]);
  return std::accumulate(Sums.begin(), Sums.end(), static_cast<Sum>(-Sum()));
}

template <bool IsExclusive, typename Sum, typename In>
static Sum runSums(const In *From, Sum *To, std::uint64_t Count, Sum Total, auto Widen) {
#pragma GCC unroll 8
  for (std::uint64_t I = 0; I < Count; ++I) {
    Sum Before = std::exchange(Total, Total + Widen(From[I]));
    To[I] = IsExclusive ? Before : Total;
  }
  return Total;
}

template <typename In, typename Sum> static void scan(const Task &Call, Team Workers) {
  constexpr std::uint64_t Length = ChunkBytes / sizeof(Sum);
  auto Widen = [Sign = Call.signBit()](In X) {
    if constexpr (sizeof(In) == sizeof(Sum))
      return X;
    else
      return static_cast<Sum>((X ^ static_cast<Sum>(Sign)) - static_cast<Sum>(Sign));
  };
  Sum Initial;
  std::memcpy(&Initial, &Call.Initial, sizeof Initial);
  Chain<Sum> Totals(Initial);
  Totals.run(Workers, (Call.Count + Length - 1) / Length, [&](unsigned, std::uint64_t Chunk) {
    const In *From = static_cast<const In *>(Call.Input) + Chunk * Length;
    Sum *To = static_cast<Sum *>(Call.Output) + Chunk * Length;
    std::uint64_t Count = std::min(Length, Call.Count - Chunk * Length);
    // A part of a sum of floats may overflow where no running sum does.
    bool InOrder = std::is_integral_v<Sum> && Workers.Threads == 1;
    Sum Own = InOrder ? Sum() : addUp<Sum>(From, Count, Widen);
    InOrder |= std::is_floating_point_v<Sum> && !std::isfinite(Own);
    Sum Before = Totals.receive(Chunk);
    if (!InOrder)
      Totals.passOn(Chunk, Before + Own);
    Sum After = Call.Does == Task::Operation::ExclusiveSum
                    ? runSums<true>(From, To, Count, Before, Widen)
                    : runSums<false>(From, To, Count, Before, Widen);
    if (InOrder)
      Totals.passOn(Chunk, After);
  });
}

/// A chunk's elements wait in a buffer until all earlier chunks have read theirs, which they may
/// replace.
template <typename Word>
static void compact(const Task &Call, Team Workers, ScratchMemory &Scratch) {
  std::uint64_t Width = Call.InputSize / sizeof(Word);
  std::uint64_t Length = (ChunkBytes / Call.InputSize / 64 + 1) * 64;
  char *Buffers = Scratch.reserve(Workers.Threads * Length * Call.InputSize);
  Chain<std::uint64_t> Kept(0);
  Kept.run(Workers, (Call.Count + Length - 1) / Length, [&](unsigned Thread, std::uint64_t Chunk) {
    char *Buffer = Buffers + Thread * Length * Call.InputSize;
    Word *Next = reinterpret_cast<Word *>(Buffer);
    std::uint64_t End = std::min((Chunk + 1) * Length, Call.Count);
    for (std::uint64_t First = Chunk * Length; First < End; First += 64) {
      const Word *From = static_cast<const Word *>(Call.Input) + First * Width;
      std::uint64_t Bits = 0;
      if (First + 64 <= End)
        std::memcpy(&Bits, Call.Mask + First / 8, sizeof Bits);
      else
        copyBytes(reinterpret_cast<char *>(&Bits),
                  reinterpret_cast<const char *>(Call.Mask + First / 8), (End - First + 7) / 8);
      for (; Bits != 0 && Width == 1; Bits &= Bits - 1)
        *Next++ = From[std::countr_zero(Bits)];
      for (; Bits != 0; Bits &= Bits - 1, Next += Width)
        copyBytes(reinterpret_cast<char *>(Next),
                  reinterpret_cast<const char *>(From + std::countr_zero(Bits) * Width),
                  Call.InputSize);
    }
    std::uint64_t Bytes = reinterpret_cast<char *>(Next) - Buffer, Before = Kept.receive(Chunk);
    Kept.passOn(Chunk, Before + Bytes);
    copyBytes(static_cast<char *>(Call.Output) + Before, Buffer, Bytes);
  });
}

namespace {

/// A radix sort. All threads split a large range by its highest byte that varies, until the parts
/// are small enough for one thread each, which goes on in its own cache.
template <typename Word> class Sorter {
public:
  Sorter(const Task &Call, Team Workers, ScratchMemory &Scratch)
      : Workers(Workers), Order(Call.order()), Data(static_cast<Word *>(Call.Output)),
        Spare(reinterpret_cast<Word *>(Scratch.reserve(Call.Count * sizeof(Word)))),
        Share(std::max(Call.Count / Workers.Threads / 4, CachedCount)),
        Places(Workers.Threads == 1 ? 0 : 4 * Workers.Threads) {}

  void sort(std::uint64_t Count) {
    Part Whole = {0, Count, sizeof(Word), Data};
    Workers.Threads == 1 || Count <= CachedCount / 4 ? sortAlone(Whole) : sortTogether(Whole);
  }

private:
  static constexpr std::uint64_t CachedCount = (128 << 10) / sizeof(Word), FewCount = 48;
  using Counts = std::array<std::uint64_t, 256>;

  /// Elements that differ only in their lowest Digits, and are now in Array.
  struct Part {
    std::uint64_t First, End;
    unsigned Digits;
    Word *Array;

    std::uint64_t size() const { return End - First; }
  };

  static Word keyOf(Word X, KeyOrder By) {
    auto IsNegative = static_cast<Word>(-(X >> (8 * sizeof(Word) - 1)));
    return (X ^ By.Flip ^ (IsNegative & (By.Flip ^ By.FlipNegative))) - By.Shift;
  }

  Counts count(Part P, unsigned Digit) const {
    Counts Found = {};
    KeyOrder By = Order;
    for (std::uint64_t I = P.First; I < P.End; ++I)
      ++Found[keyOf(P.Array[I], By) >> 8 * Digit & 255];
    return Found;
  }

  Word *otherThan(const Word *Array) const { return Array == Data ? Spare : Data; }

  /// Leaves \p Next at the end of each digit's elements.
  void scatter(Part P, unsigned Digit, Counts &Next) const {
    Word *To = otherThan(P.Array);
    KeyOrder By = Order;
    for (std::uint64_t I = P.First; I < P.End; ++I) {
      Word X = P.Array[I];
      To[Next[keyOf(X, By) >> 8 * Digit & 255]++] = X;
    }
  }

  /// Returns false if that digit is the same throughout, and nothing has moved.
  bool arrange(Part &P, unsigned Digit, Counts &Ends) const {
    Ends = count(P, Digit);
    if (std::ranges::max(Ends) == P.size())
      return false;
    std::exclusive_scan(Ends.begin(), Ends.end(), Ends.begin(), P.First);
    scatter(P, Digit, Ends);
    P.Array = otherThan(P.Array);
    return true;
  }

  static Part partOf(Part Whole, const Counts &Ends, unsigned Value) {
    return {Value == 0 ? Whole.First : Ends[Value - 1], Ends[Value], Whole.Digits, Whole.Array};
  }

  void bringBack(Part P) const {
    if (P.Array != Data)
      copyBytes(reinterpret_cast<char *>(Data + P.First),
                reinterpret_cast<const char *>(P.Array + P.First), P.size() * sizeof(Word));
  }

  void sortAlone(Part P) const {
    Counts Ends;
    // Many more passes would be needed from the lowest digit up than from the highest down.
    while (P.size() > FewCount && (P.Digits > 4 || (P.Digits > 1 && P.size() > CachedCount)))
      if (--P.Digits; arrange(P, P.Digits, Ends)) {
        for (unsigned Value = 0; Value < Ends.size(); ++Value)
          sortAlone(partOf(P, Ends, Value));
        return;
      }
    if (P.size() <= FewCount)
      return insertEach(P);
    for (unsigned Digit = 0; Digit < P.Digits; ++Digit)
      arrange(P, Digit, Ends);
    bringBack(P);
  }

  void insertEach(Part P) const {
    KeyOrder By = Order;
    for (std::uint64_t I = P.First; I < P.End; ++I) {
      Word X = P.Array[I];
      std::uint64_t At = I;
      for (; At != P.First && keyOf(X, By) < keyOf(Data[At - 1], By); --At)
        Data[At] = Data[At - 1];
      Data[At] = X;
    }
  }

  /// Calls `Work(Piece, Number)` for equal pieces of \p P, one for each of Places.
  void inPieces(Part P, auto Work) {
    std::uint64_t Length = P.size() / Places.size() + 1;
    Workers.Pool.share(Workers.Threads, Places.size(), [&](unsigned, std::uint64_t Number) {
      std::uint64_t First = std::min(P.First + Number * Length, P.End);
      Work(Part{First, std::min(First + Length, P.End), P.Digits, P.Array}, Number);
    });
  }

  bool arrangeTogether(Part &P, unsigned Digit, Counts &Ends) {
    inPieces(P, [&](Part Piece, std::uint64_t Number) { Places[Number] = count(Piece, Digit); });
    std::uint64_t Next = P.First;
    for (unsigned Value = 0; Value < Ends.size(); ++Value) {
      std::uint64_t First = Next;
      for (Counts &Own : Places)
        Next += std::exchange(Own[Value], Next);
      if ((Ends[Value] = Next) - First == P.size())
        return false;
    }
    inPieces(P, [&](Part Piece, std::uint64_t Number) { scatter(Piece, Digit, Places[Number]); });
    P.Array = otherThan(P.Array);
    return true;
  }

  void sortTogether(Part P) {
    Counts Ends;
    do {
      if (P.Digits == 0)
        return inPieces(P, [this](Part Piece, std::uint64_t) { bringBack(Piece); });
      --P.Digits;
    } while (!arrangeTogether(P, P.Digits, Ends));
    std::atomic<unsigned> Taken = 0;
    Workers.Pool.share(Workers.Threads, Workers.Threads, [&](unsigned, std::uint64_t) {
      for (unsigned Value = Taken++; Value < Ends.size(); Value = Taken++)
        if (Part Own = partOf(P, Ends, Value); Own.size() <= Share)
          sortAlone(Own);
    });
    for (unsigned Value = 0; Value < Ends.size(); ++Value)
      if (Part Own = partOf(P, Ends, Value); Own.size() > Share)
        sortTogether(Own);
  }

  const Team Workers;
  const KeyOrder Order;
  Word *const Data, *const Spare;
  /// The most that one thread sorts alone.
  const std::uint64_t Share;
  /// By piece: its counts, and then where its next element of each digit goes.
  std::vector<Counts> Places;
};

} // namespace

void runOnCpu(const Task &Call, ThreadPool &Pool, unsigned Threads, ScratchMemory &Scratch) {
  Team Workers = {Pool, Threads};
  if (Call.addsFloats())
    return Call.InputSize == 4 ? scan<float, float>(Call, Workers)
                               : scan<double, double>(Call, Workers);
  withWord(Call.Mask ? Call.wordSize() : Call.InputSize, [&]<typename In>(In) {
    if (Call.Does == Task::Operation::Sort)
      return Sorter<In>(Call, Workers, Scratch).sort(Call.Count);
    if (Call.Does == Task::Operation::Compact)
      return compact<In>(Call, Workers, Scratch);
    withWord(Call.OutputSize, [&]<typename Sum>(Sum) {
      if constexpr (sizeof(In) <= sizeof(Sum))
        scan<In, Sum>(Call, Workers);
    });
  });
  Scratch.trim();
}

} // namespace parloop::runtime::library
