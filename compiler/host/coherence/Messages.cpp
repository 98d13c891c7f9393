#include "compiler/host/coherence/Messages.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace parloop::coherence {

/// More than any library's MPI_Status.
static constexpr uint64_t StatusSize = 32;

/// A letter for each parameter; empty for an unknown function.
///
///   r  a buffer that is read     w  one that is written    n, t  the count and type that follow it
///   q  the request that it makes Q  requests to wait for    c  how many of those, and of statuses
///   s  a status or an integer that is written               o  an operation        -  anything
///   else
static StringRef parametersOf(const CallBase &Call) {
  return StringSwitch<StringRef>(Call.getCalledOperand()->getName())
      .Cases({"MPI_Send", "MPI_Ssend", "MPI_Rsend"}, "rnt---")
      .Cases({"MPI_Isend", "MPI_Issend"}, "rnt---q")
      .Case("MPI_Recv", "wnt---s")
      .Case("MPI_Irecv", "wnt---q")
      .Case("MPI_Sendrecv", "rnt--wnt---s")
      .Case("MPI_Sendrecv_replace", "wnt-----s")
      .Case("MPI_Wait", "Qs")
      .Case("MPI_Waitall", "cQs")
      .Case("MPI_Bcast", "wnt--")
      .Case("MPI_Reduce", "rwnto--")
      .Case("MPI_Allreduce", "rwnto-")
      .Case("MPI_Barrier", "-")
      .Cases({"MPI_Comm_rank", "MPI_Comm_size"}, "-s")
      .Default("");
}

/// Whether the file opens windows, through which other ranks reach memory that no call names.
static bool usesWindows(const Module &M) {
  return any_of(
      std::array{"MPI_Win_create", "MPI_Win_allocate", "MPI_Win_attach", "MPI_Win_lock_all"},
      [&](StringRef Name) { return M.getFunction(Name); });
}

bool isMessage(const CallBase &Call) {
  StringRef Letters = parametersOf(Call);
  if (Letters.empty() || Letters.size() != Call.arg_size() || usesWindows(*Call.getModule()))
    return false;
  return all_of(zip(Letters, Call.args()), [](const auto &Pair) {
    const auto &[Letter, Argument] = Pair;
    Type *T = Argument->getType();
    // An operation that is not predefined runs the program's code.
    if (Letter == 'o')
      return isa<Constant>(Argument);
    return StringRef("nc").contains(Letter)   ? T->isIntegerTy()
           : StringRef("t-").contains(Letter) ? T->isIntOrPtrTy()
                                              : T->isPointerTy();
  });
}

void prepareMessage(CallBase &Call, HookBuilder &B) {
  StringRef Letters = parametersOf(Call);
  auto Next = [&](char Letter, size_t From, Value *Otherwise = nullptr) {
    size_t Index = Letters.find(Letter, From);
    return Index == StringRef::npos ? Otherwise : Call.getArgOperand(Index);
  };
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  Value *Requests = B.word(Next('c', 0, B.getInt64(1)));
  Constant *Site = B.site(Call.getCalledOperand()->getName());
  auto Report = [&](Value *Buffer, Value *Count, Value *Datatype, Intent Why) {
    B.hook("parloop_host_message",
           {Buffer, Count,
            B.CreateBitOrPointerCast(
                Datatype, B.getIntNTy(Call.getDataLayout().getTypeSizeInBits(Datatype->getType()))),
            B.word(Why), Next('q', 0, Null), Site});
  };
  B.ifResident([&]() -> Value * {
    // Even a call with no buffer may be how threads synchronise.
    if (Letters.find_first_of("rwQ") == StringRef::npos)
      Report(Null, B.getInt64(0), Null, Intent::Read);
    for (auto [Index, Letter] : enumerate(Letters)) {
      Value *Argument = Call.getArgOperand(Index);
      if (Letter == 'r' || Letter == 'w')
        Report(Argument, Next('n', Index), Next('t', Index),
               Letter == 'r' ? Intent::Read : Intent::Write);
      else if (Letter == 'Q')
        B.hook("parloop_host_requests", {Argument, Requests, Site});
      if (StringRef("sqQ").contains(Letter))
        B.hook("parloop_host_access", {Argument, B.CreateMul(Requests, B.getInt64(StatusSize)),
                                       B.word(Intent::Write), Site});
    }
    return nullptr;
  });
}

} // namespace parloop::coherence
