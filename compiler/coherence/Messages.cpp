#include "compiler/coherence/Messages.h"

#include "compiler/coherence/LibraryHooks.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace parloop::coherence {

/// More than any library's MPI_Status.
static constexpr uint64_t StatusSize = 32;

/// A letter for each parameter; empty for an unknown function.
///
///   r     a buffer that is read                  w  a buffer that is written
///   n, t  the count and type of that buffer      o  an operation
///   q     the request that the call posts        Q  requests that it may complete
///   c     how many of those there are            s  statuses or integers that are written
///   -     anything else
static StringRef parametersOf(const CallBase &Call) {
  return StringSwitch<StringRef>(Call.getCalledOperand()->getName())
      .Cases({"MPI_Send", "MPI_Ssend", "MPI_Rsend"}, "rnt---")
      .Cases({"MPI_Isend", "MPI_Issend"}, "rnt---q")
      .Case("MPI_Recv", "wnt---s")
      .Case("MPI_Irecv", "wnt---q")
      .Case("MPI_Sendrecv", "rnt--wnt---s")
      .Case("MPI_Sendrecv_replace", "wnt-----s")
      .Case("MPI_Wait", "Qs")
      .Case("MPI_Test", "Qss")
      .Case("MPI_Waitall", "cQs")
      .Cases({"MPI_Waitany", "MPI_Testall"}, "cQss")
      .Cases({"MPI_Waitsome", "MPI_Testany", "MPI_Testsome"}, "cQsss")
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
  auto Next = [&](char Letter, size_t From = 0) {
    size_t Index = Letters.find(Letter, From);
    return Index == StringRef::npos ? nullptr : Call.getArgOperand(Index);
  };
  auto AsWord = [&](Value *V) {
    return V->getType()->isPointerTy() ? B.CreatePtrToInt(V, B.getInt64Ty()) : B.word(V);
  };
  Value *Null = ConstantPointerNull::get(B.getPtrTy()), *Zero = B.getInt64(0);
  Value *Requests = Next('c') ? AsWord(Next('c')) : B.getInt64(1);
  Constant *Site = B.site(Call.getCalledOperand()->getName());
  // Even a call with no buffer may be how threads synchronise.
  if (Letters.find_first_of("rwQ") == StringRef::npos)
    B.hookIfResident("parloop_host_message", {Null, Zero, Zero, B.word(Intent::Read), Site});
  for (auto [Index, Letter] : enumerate(Letters)) {
    Value *Argument = Call.getArgOperand(Index);
    if (Letter == 'r' || Letter == 'w') {
      B.hookIfResident("parloop_host_message",
                       {Argument, AsWord(Next('n', Index)), AsWord(Next('t', Index)),
                        B.word(Letter == 'r' ? Intent::Read : Intent::Write), Site});
    } else if (Letter == 'Q') {
      B.hookIfResident("parloop_host_requests", {Argument, Requests, Site});
    } else if (Letter == 's' || Letter == 'q') {
      Value *Size = B.CreateMul(Requests, B.getInt64(StatusSize));
      B.hookIfResident("parloop_host_access", {Argument, Size, B.word(Intent::Write), Site});
    }
  }
  if (Value *Request = Next('q')) {
    B.SetInsertPoint(pointAfter(Call));
    Value *Received = Next('w') ? AsWord(Next('n')) : Zero;
    B.hookIfResident("parloop_host_posted",
                     {Request, Call.getArgOperand(0), Received, AsWord(Next('t')), Site});
  }
}

} // namespace parloop::coherence
