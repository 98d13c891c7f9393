// The state of findEffects, which runs an iteration on abstract values. Each group of members is
// defined in the file that heads it.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_WALKER_H
#define PARLOOP_COMPILER_FRONTEND_HOST_WALKER_H

#include "compiler/frontend/host/Effects.h"
#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

namespace parloop::host {

class Walker {
public:
  Walker(const MarkedLoop &Marked, bool MayPrint)
      : Marked(Marked), Parts(Marked.Loop), Ctx(Marked.Function->getASTContext()),
        MayPrint(MayPrint) {}

  Effects run();

private:
  struct Contents {
    Place At;
    Value Holds;
  };
  /// What is known at one point of the iteration. Both parts go by Place::key.
  struct State {
    std::map<std::string, Contents> Stored;
    /// The outside places that the iteration has surely overwritten.
    std::set<std::string> Defined;
    bool IsReached = true;
  };
  static State unreached() { return {.Stored = {}, .Defined = {}, .IsReached = false}; }

  /// The marked loop, or one call.
  struct Frame {
    const clang::FunctionDecl *Callee = nullptr;
    Frame *Caller = nullptr;
    Place This = {};
    std::vector<Value> Arguments = {};
    std::optional<Value> Result = {};
    State Returns = unreached();
    State *Breaks = nullptr, *Continues = nullptr;
    const State *Switch = nullptr;
    std::map<const clang::LabelDecl *, State> Labels = {};
    bool HasJumped = false;
  };

  /// An argument that has been evaluated. A reference or an object has a place.
  struct Argument {
    const Expr *Source = nullptr;
    std::optional<Place> At = {};
    Value Given = {};
  };

  // Walker.cpp: the passes over the loop, and memory.
  /// By the key of a counter.
  using Strides = std::map<std::string, Number>;
  void readHeader(const clang::VarDecl *V);
  void iterate(const Strides &Assumed);
  Strides findCounters(const Strides *Assumed);
  bool isPlainStep(const Access &A, Counter &Into) const;
  Value initialValue(const Place &At);
  Number invariant(const std::string &Key, Symbol Meaning = {});
  Value load(const Place &From, const Expr *Via);
  Value peek(const Place &From);
  void store(const Place &To, const Value &V, const Expr *Via, Access::Kind Does);
  void change(const Place &To, const Expr *Via, Access::Kind Does);
  void record(const Place &At, Access::Kind Does, const Expr *Via);
  void join(State &Into, const State &Other);
  /// Runs \p Then or else \p Else.
  void branch(llvm::function_ref<void()> Then, llvm::function_ref<void()> Else = nullptr);
  /// The same, after a test that has made the accesses from \p Tested on.
  void decide(size_t Tested, llvm::function_ref<void()> Then,
              llvm::function_ref<void()> Else = nullptr);
  Place fresh(QualType T) { return {{Step{Step::Private, T, nullptr, ++Privates}}}; }
  void doubt(const llvm::Twine &Clause) { note(Found.FirstDoubt, Clause); }
  void note(std::optional<Doubt> &First, const llvm::Twine &Clause);
  /// For a subscript or a pointer that leads to \p At, whether or not there is such an element.
  Place reach(Place At);
  void refuse(Reason Why, const llvm::Twine &Subject, llvm::StringRef Hint = "");
  bool isConditional() const;
  /// Whether all iterations have this one place, which the first pass cannot tell.
  bool isShared(const Place &At) const {
    return !Found.Counters.empty() && At.isOutside() && At.isFixed();
  }
  /// Counts the work and the depth. False past a limit.
  bool mayGoOn();

  // WalkStmt.cpp
  void statement(const Stmt *S);
  void compound(const clang::CompoundStmt *S);
  void discard(const Expr *E);
  void noteUpdate(const Stmt *S);
  void loop(const Stmt *S);
  std::optional<Contents> innerCounter(const LoopParts &Inner, const State &Before);
  void jump(State *To, llvm::StringRef Keyword);
  void declare(const clang::VarDecl *V);
  void tryBlock(const clang::CXXTryStmt *S);

  // WalkExpr.cpp
  Place place(const Expr *E);
  Place placeOfAny(const Expr *E);
  Place variable(const clang::DeclRefExpr *E);
  Place member(const Place &Record, const clang::FieldDecl *Field);
  Place pointee(const Value &Pointer, QualType T);
  Value value(const Expr *E);
  Value valueOfAny(const Expr *E);
  Value castValue(const clang::CastExpr *E);
  Value binary(const clang::BinaryOperator *E);
  Value arithmetic(clang::BinaryOperatorKind Code, const Value &L, const Value &R, QualType T);
  /// Returns the target of an assignment, an increment or a decrement, and the value of \p E.
  std::pair<Place, Value> assignment(const Expr *E);
  void initialize(const Place &To, const Expr *E);
  Value makeClosure(const clang::LambdaExpr *E);
  Value operandsOf(const Expr *E);

  // WalkCall.cpp
  Argument evaluate(const Expr *E);
  /// A reference that is returned is the Target.
  Value call(const clang::CallExpr *E);
  Value construct(const Place &To, const clang::CXXConstructExpr *E);
  void destroy(const Place &Object);
  Value dispatch(const Expr *E, const clang::FunctionDecl *Callee, std::optional<Argument> Object,
                 llvm::ArrayRef<Argument> Arguments);
  Value follow(const clang::FunctionDecl *Callee, const Place &This,
               llvm::ArrayRef<Argument> Arguments);
  Value opaqueCall(const llvm::Twine &What, llvm::ArrayRef<Argument> Arguments);
  /// Returns whether the iteration can wait for its turn here.
  bool takeTurn(bool IsFinal);
  void noteThrow(const Expr *E);
  void leave(const Expr *E, llvm::StringRef Name);

  // WalkLibrary.cpp
  Value cFunction(CFunction Kind, llvm::StringRef Name, llvm::ArrayRef<Argument> Arguments);
  /// Fails unless it is a plain call of `printf` or the like.
  bool print(const Expr *E, llvm::StringRef Name, llvm::ArrayRef<Argument> Arguments);
  Value libraryCall(const Expr *E, const clang::FunctionDecl *Callee,
                    const std::optional<Argument> &Object, llvm::ArrayRef<Argument> Arguments);
  std::optional<Value> viewOperation(const clang::FunctionDecl *Callee,
                                     llvm::ArrayRef<Argument> Operands);
  Value useObject(const clang::CXXMethodDecl *Method, const Argument &Object,
                  llvm::ArrayRef<Argument> Arguments);
  /// The elements between the iterators of an algorithm that has one range, if that can be told.
  std::optional<Place> rangeOf(const clang::FunctionDecl *Callee,
                               llvm::ArrayRef<Argument> Arguments);
  /// Returns the first range that an argument leads to.
  std::optional<Place> useArguments(const clang::FunctionDecl *Callee, llvm::StringRef Name,
                                    llvm::ArrayRef<Argument> Arguments);
  void callBack(const clang::FunctionDecl *Callee, llvm::ArrayRef<Argument> Arguments,
                const std::optional<Place> &Range);

  const MarkedLoop &Marked;
  const LoopParts Parts;
  clang::ASTContext &Ctx;
  const bool MayPrint;
  Effects Found;

  State Now;
  /// What the loop's header leaves in its iterators.
  State Initial;
  Frame *Current = nullptr;
  std::map<const clang::ValueDecl *, Place> Bindings;
  /// By the class of a lambda that the iteration has made: its captures, with null for `this`.
  std::map<const clang::CXXRecordDecl *, std::map<const clang::ValueDecl *, Place>> Closures;
  std::map<const clang::OpaqueValueExpr *, Argument> Opaque;
  llvm::DenseMap<const Expr *, std::pair<const Update *, bool>> Mentions;
  llvm::StringMap<unsigned> SymbolIds;
  Callbacks Library;
  /// By their identities, the variables that have destructors.
  std::map<unsigned, Place> Destructible;
  /// What is known in the handlers of the `try` blocks that are open.
  llvm::SmallVector<State *> Catching;

  /// The nearest expression of the user's, the call in the loop itself that is being followed, and
  /// the expression whose value is not used.
  const Expr *Here = nullptr, *Outermost = nullptr, *Discarded = nullptr;
  /// How many branches and loops are open, and how many of them were when Outermost began.
  unsigned Conditions = 0, OuterConditions = 0;
  unsigned Privates = 0, Depth = 0, Work = 0, Handlers = 0;
  /// How many calls print, throw or exit.
  unsigned Departures = 0;
  /// The least identity of a private place that has been written.
  unsigned OldestWritten = 0;
  const Place Errno = fresh(Ctx.IntTy);
  /// It is in the loop's test, or in what the compiler writes for a range-based loop.
  bool IsInTest = false, IsInRange = false;
};

/// The variation of what is loaded from, or worked out of, something with this one.
inline Variation derivedFrom(Variation Source) {
  return std::clamp(Source, Variation::Inner, Variation::Data);
}

} // namespace parloop::host

#endif
