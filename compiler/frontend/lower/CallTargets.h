// Guesses at what indirect calls may reach. The loop tests each guess as it runs and exits if none
// holds, so a wrong or missing one costs only speed.
#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_CALLTARGETS_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_CALLTARGETS_H

#include "compiler/frontend/OtherFiles.h"
#include "compiler/ir/Refusal.h"
#include "compiler/ir/Stmt.h"

#include "clang/AST/DeclCXX.h"
#include "clang/Basic/Thunk.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace clang {
class ItaniumVTableContext;
} // namespace clang

namespace parloop {

/// What the virtual pointer of a subobject holds in a complete object of Class.
struct AddressPoint {
  const clang::CXXRecordDecl *Class = nullptr;
  uint64_t InTables = 0; ///< In bytes, like the next.
  int64_t InObject = 0;
};

struct CallTarget {
  const clang::FunctionDecl *Function = nullptr;
  /// For a virtual call: the objects that lead here, and what a thunk does on the way.
  llvm::SmallVector<AddressPoint, 1> Points = {};
  int64_t ThisOffset = 0;
  clang::ReturnAdjustment Returned = {};
  /// Otherwise the program may lack both it and the symbols that it uses.
  bool IsEmitted = true;
};

/// A stable partition; libstdc++ 12's own draws a warning.
void moveToFront(auto &List, auto IsLikely) {
  for (auto End = List.begin(), Next = End; Next != List.end(); ++Next)
    if (IsLikely(*Next))
      std::rotate(End++, Next, Next + 1);
}

/// One for each virtual pointer in an object of \p Class.
llvm::SmallVector<AddressPoint> addressPointsOf(const clang::CXXRecordDecl *Class);
/// Null unless the tables have the usual layout.
clang::ItaniumVTableContext *virtualTables(clang::ASTContext &Ctx);

/// The targets that a file can see, the likeliest first. It is searched when first asked.
class VisibleTargets {
public:
  VisibleTargets(clang::ASTContext &Ctx, OtherFiles &Others) : Ctx(Ctx), Others(Others) {}

  /// For a pointer to a function of type \p T, or with \p Class, to a member of that.
  std::vector<CallTarget> ofPointer(clang::QualType T, const clang::CXXRecordDecl *Class = nullptr);
  llvm::ArrayRef<const clang::FunctionDecl *> taken();
  /// For a call of \p Method on an object that is known to be a \p Class.
  std::vector<CallTarget> ofMethod(const clang::CXXMethodDecl *Method,
                                   const clang::CXXRecordDecl *Class);

  /// For a `dynamic_cast` of a \p From to a \p To, or if that is null, to the complete object. Each
  /// has what the cast adds to the address, unless it fails.
  std::vector<std::pair<AddressPoint, std::optional<int64_t>>>
  ofCast(const clang::CXXRecordDecl *From, const clang::CXXRecordDecl *To);

private:
  class Finder;
  void search();
  /// The classes of the complete objects that may contain a \p Base.
  llvm::SmallVector<const clang::CXXRecordDecl *> derivedFrom(const clang::CXXRecordDecl *Base);

  clang::ASTContext &Ctx;
  OtherFiles &Others;
  bool IsSearched = false, HasMain = false;
  /// Those whose address this file takes, and those whose address another might.
  llvm::SetVector<const clang::FunctionDecl *> Taken, Exported;
  llvm::SetVector<const clang::CXXRecordDecl *> Classes;
};

/// The guesses of one loop. If a target has got the loop refused, it is lowered again without.
class TargetChoice {
public:
  using ByFile = std::map<const clang::ASTContext *, VisibleTargets>;
  TargetChoice(ByFile &Visible, OtherFiles &Others) : Others(Others), Visible(Visible) {}

  VisibleTargets &visibleIn(clang::ASTContext &Ctx) {
    return Visible.try_emplace(&Ctx, Ctx, Others).first->second;
  }
  /// As in VisibleTargets, and then the targets that only other files know.
  std::vector<CallTarget> ofPointer(clang::ASTContext &Ctx, clang::QualType T,
                                    const clang::CXXRecordDecl *Class);
  std::vector<CallTarget> ofMethod(const clang::CXXMethodDecl *Method,
                                   const clang::CXXRecordDecl *Class);

  /// Removes what has been ruled out.
  void narrow(std::vector<CallTarget> &Targets) const;
  size_t mostTargets() const { return MostTargets; }
  /// Records that \p Code, at the call \p Where, runs \p Target as one of \p Count.
  void note(const CallTarget &Target, llvm::ArrayRef<Stmt> Code, Site Where, size_t Count);
  /// Rules out the targets that may be to blame, and returns whether to try again. If that has left
  /// a call without any, \p Why becomes the first refusal.
  bool learnFrom(Refusal &Why);

  OtherFiles &Others;

private:
  ByFile &Visible;
  size_t MostTargets = 64, MostNoted = 0;
  unsigned Attempts = 0;
  Outcome First;
  llvm::DenseSet<const clang::FunctionDecl *> RuledOut;
  /// By Site::Begin.
  llvm::DenseMap<uint64_t, llvm::SmallPtrSet<const clang::FunctionDecl *, 1>> Owners;
};

} // namespace parloop

#endif
