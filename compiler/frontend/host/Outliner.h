// The state of outline. Each group of members is defined in the file that heads it.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_OUTLINER_H
#define PARLOOP_COMPILER_FRONTEND_HOST_OUTLINER_H

#include "compiler/frontend/NodeBuilder.h"
#include "compiler/frontend/host/Outline.h"

namespace parloop::host {

class Outliner : NodeBuilder {
public:
  Outliner(clang::CompilerInstance &Clang, const MarkedLoop &Marked, LocalVariables &Locals,
           abi::HostLoop Description);

  void emitRoutine(const HostBody &Analyzed);
  Stmt *makeCall(clang::VarDecl *Result);

private:
  using Stmts = llvm::SmallVector<Stmt *>;

  /// A variable from outside, `this`, or the length of an outside array.
  struct Capture {
    /// What gives it in the stub.
    Expr *Source = nullptr;
    unsigned Slot = 0;
    /// If 0, the slot has the address or the value of Source.
    uint64_t CopiedBytes = 0;
    bool IsCopiedBack = false;
    /// What stands for it in the routine.
    clang::VarDecl *Alias = nullptr;
  };
  /// A chunk's own copy of a Variable.
  struct Copy {
    const Variable *Of = nullptr;
    clang::VarDecl *Alias = nullptr;
    /// 0 until the chunk assigns it. Then 1, or 3 if it has been a NaN.
    clang::VarDecl *Changed = nullptr;
    /// What a sum has spilled, scaled down.
    clang::VarDecl *Spilled = nullptr;
    uint64_t Offset = 0, ChangedOffset = 0, SpilledOffset = 0;
    /// It lies in the state, and is too large to move.
    bool IsInState = false;
  };

  // Outline.cpp: the routine's frame, and the changes to the body.
  void visit(Stmt *&Slot);
  void visitLengths(QualType T);
  bool hasCopies(const clang::VarDecl *V) const;
  Capture &capture(const clang::ValueDecl *D, const Expr *Name = nullptr);
  void wrap(Stmt *&Slot);
  void replace(Stmt *&Slot, Stmt *By);
  void overwrite(const Expr *Node, Expr *By);
  clang::FunctionDecl *declareRoutine();
  Stmt *catchAll(Stmt *Tried, llvm::ArrayRef<Stmt *> Handler);
  Stmt *keepingExceptions(Stmt *Loop);
  Expr *release(Expr *Exception);

  // OutlineSteps.cpp: what the routine does for each abi::HostStep.
  void layOut();
  Stmt *start();
  Stmt *advance();
  Expr *countDown();
  Stmt *check();
  Stmt *run(Stmt *Iteration);
  void enter(const Copy &Own, Stmts &Before, Stmts &After);
  void enterBuffer(const Copy &Own, Stmts &Before, Stmts &After);
  /// The two pointers of a chunk's vector, and the bytes between them.
  std::tuple<Expr *, Expr *, Expr *> elementsOf(const Copy &Own);
  Stmt *merge();
  Stmt *mergeOne(const Copy &Own);
  Stmt *mergeExtreme(const Copy &Own);
  Stmt *fold(const Variable &V, Expr *Total, Expr *Part);
  Stmt *drop();
  Expr *identity(const Variable &V, bool IsImaginary = false);
  Expr *noteChange(const Copy &Own);
  Expr *spill(const Copy &Own);
  Stmt *mergeSpilled(const Copy &Own);
  Expr *address(const Place &At);
  Expr *number(const Number &N, Expr *Iteration = nullptr);
  std::pair<Expr *, Expr *> bounds(const Region &R, Stmts &Out);
  Expr *isOutside(const Region &R, Stmts &Out);

  // OutlineNodes.cpp
  clang::VarDecl *local(llvm::StringRef Name, QualType T, Expr *Init = nullptr);
  /// The object or the referent.
  Expr *use(clang::VarDecl *V);
  Expr *load(Expr *Place);
  Expr *word(uint64_t Value) { return integer(Value, Ctx.getSizeType()); }
  Expr *powerOfTwo(int Exponent, QualType T);
  /// The \p T at \p Address, which is a pointer or a word.
  Expr *objectAt(Expr *Address, QualType T);
  Expr *wordOf(Expr *Address);
  Expr *inState(uint64_t Offset, QualType T);
  Expr *operation(Expr *Left, clang::BinaryOperatorKind Code, Expr *Right);
  Expr *convert(Expr *E, QualType To);
  Expr *choose(Expr *Condition, Expr *Then, Expr *Else);
  Expr *sequence(Expr *First, Expr *Second);
  Stmt *loop(Expr *Condition, Expr *Step, Stmt *Body);
  /// Runs \p Body for the offset of each \p Element in a \p Whole.
  Stmt *forEach(QualType Whole, QualType Element, llvm::function_ref<Stmt *(Expr *)> Body);
  Stmt *leave(Expr *Value);
  Expr *callLibrary(llvm::StringRef Name, QualType Result, llvm::ArrayRef<Expr *> Arguments);
  uint64_t sizeOf(QualType T) const { return Ctx.getTypeSizeInChars(T).getQuantity(); }

  clang::CompilerInstance &Clang;
  const MarkedLoop Marked;
  const LoopParts Parts;
  LocalVariables &Locals;
  VariableUses LoopUses;
  abi::HostLoop Description;
  /// Only while the routine is being made.
  const HostBody *Body = nullptr;

  clang::FunctionDecl *Routine = nullptr;
  clang::VarDecl *Slots = nullptr, *State = nullptr, *Count = nullptr, *Task = nullptr;
  clang::VarDecl *Memo = nullptr;
  /// By variable, with null for `this`, or by the expression of a length.
  llvm::MapVector<const void *, Capture> Captures;
  /// The first slot is for an exception.
  unsigned SlotCount = 1;
  bool MayThrow = false, HasHint = false;
  std::vector<Copy> Copies;
  /// What the loop declares, and how it and its header name everything else.
  llvm::DenseSet<const clang::Decl *> Declared;
  llvm::DenseMap<const clang::ValueDecl *, const Expr *> Names;
  llvm::SetVector<const clang::DeclRefExpr *> Uses;
  llvm::SetVector<const Expr *> Lengths;
  llvm::DenseSet<const Stmt *> Visited;
  std::vector<std::function<void()>> Undo;
};

} // namespace parloop::host

#endif
