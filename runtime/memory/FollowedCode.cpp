#include "runtime/memory/FollowedCode.h"
#include "parloop/abi/Plan.h"
#include "runtime/support/HostMemory.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <link.h>
#include <memory>
#include <mutex>
#include <span>

namespace parloop::runtime {
namespace {

/// One segment of code. It is reused but never freed, since another thread may be reading it.
struct Text {
  std::atomic<abi::Binding *> Code; ///< Null if it is unused.
  std::atomic<std::uint64_t> Begin, End;
  Text *Next;
};

} // namespace

static constinit std::atomic<Text *> Texts;
/// Guards all changes, and is never held while waiting for anything else.
static constinit std::mutex Changing;
static unsigned ResidentThreads;

static void updateBindings() {
  for (Text *T = Texts; T; T = T->Next)
    if (abi::Binding *Code = T->Code)
      std::atomic_ref(Code->IsAnyResident).store(ResidentThreads != 0, std::memory_order_relaxed);
}

static void addText(abi::Binding &Code, ByteRange Range) {
  // The program's own malloc may be followed code, so it is called before the lock is taken.
  std::unique_ptr<Text> Spare(new (std::nothrow) Text());
  std::lock_guard Lock(Changing);
  Text *T = Texts;
  while (T && T->Code)
    T = T->Next;
  if (!T && Spare) {
    Spare->Next = Texts;
    Texts = T = Spare.release();
  }
  if (!T)
    return;
  T->Begin = Range.Begin;
  T->End = Range.End;
  T->Code = &Code;
  updateBindings();
}

void follow(abi::Binding &Code) noexcept {
  auto Visit = [](dl_phdr_info *File, std::size_t, void *Code) {
    std::span Segments(File->dlpi_phdr, File->dlpi_phnum);
    auto RangeOf = [&](const ElfW(Phdr) & S) {
      std::uint64_t Begin = File->dlpi_addr + S.p_vaddr;
      return ByteRange{Begin, Begin + (S.p_type == PT_LOAD ? S.p_memsz : 0)};
    };
    ByteRange Own = {addressOf(Code), addressOf(Code) + 1};
    if (std::ranges::all_of(Segments, [&](auto &S) { return RangeOf(S).intersect(Own).empty(); }))
      return 0;
    for (const ElfW(Phdr) &S : Segments)
      if (S.p_type == PT_LOAD && S.p_flags & PF_X && S.p_flags & PF_R)
        addText(*static_cast<abi::Binding *>(Code), RangeOf(S));
    return 1;
  };
  dl_iterate_phdr(Visit, &Code);
}

void unfollow(abi::Binding &Code) {
  std::lock_guard Lock(Changing);
  for (Text *T = Texts; T; T = T->Next)
    if (T->Code == &Code)
      T->Code = nullptr;
  // At exit its code may still run, and must then assume the worst.
  std::atomic_ref(Code.IsAnyResident).store(true, std::memory_order_relaxed);
}

void countResidentThread(bool IsResident) {
  std::lock_guard Lock(Changing);
  ResidentThreads += IsResident ? 1 : -1;
  updateBindings();
}

void forgetResidentThreads() {
  std::construct_at(&Changing);
  ResidentThreads = 0;
  updateBindings();
}

static bool isText(std::uint64_t Begin, std::uint64_t End) {
  for (Text *T = Texts; T; T = T->Next)
    if (T->Code && T->Begin <= Begin && End <= T->End)
      return true;
  return false;
}

bool isInFollowedFile(const void *Address) {
  return isText(addressOf(Address), addressOf(Address) + 1);
}

const abi::Prefix *prefixWith(abi::Prefix::Trait Wanted, const void *Function) {
  // -fsanitize=function puts this and a hash between the prefix and the function.
  constexpr std::uint32_t SanitizerMagic = 0xC105CAFE;
  constexpr std::uint64_t SanitizerSize = 8, Reach = sizeof(abi::Prefix) + SanitizerSize;
  if (addressOf(Function) < Reach || !isText(addressOf(Function) - Reach, addressOf(Function)))
    return nullptr;
  const auto *End = static_cast<const char *>(Function);
  if (std::memcmp(End - SanitizerSize, &SanitizerMagic, sizeof SanitizerMagic) == 0)
    End -= SanitizerSize;
  const auto *Found = reinterpret_cast<const abi::Prefix *>(End) - 1;
  return Found->Magic == abi::Prefix::magic(abi::Version) && Found->Traits & Wanted ? Found
                                                                                    : nullptr;
}

} // namespace parloop::runtime
