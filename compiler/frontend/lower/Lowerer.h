// The state of lowerLoop. Each group of members is defined in the file that heads it.
#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_LOWERER_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_LOWERER_H

#include "compiler/frontend/lower/CallTargets.h"
#include "compiler/frontend/lower/Captures.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace parloop {

/// The value of an expression that is not an aggregate. A complex number and a 128-bit integer have
/// two parts. A 16-bit float is its bits, and a reference is its address.
struct Value {
  const Expr *Low = nullptr;
  const Expr *High = nullptr;
};

/// An object in memory.
struct Place {
  const Expr *Address = nullptr;
  clang::QualType Ty;
  uint64_t Alignment = 1;
  bool MayAlias = false;
  /// If set, Address is the record that holds the bit-field.
  const clang::FieldDecl *BitField = nullptr;
  bool IsAtomic = false;
};

/// What goes on from one file's Lowerer to another's, and back.
struct LoweringState {
  /// An object whose destructor must run when its scope ends.
  struct Cleanup {
    Place Object;
    const clang::VarDecl *Variable = nullptr;
    /// A temporary has a Bool that says whether it has been made.
    Var *Exists = nullptr;
    /// A temporary that a reference keeps beyond its full expression.
    bool IsExtended = false;
    /// It is a block to be freed.
    bool IsBlock = false;
  };

  /// The marked loop, or one inlined call.
  struct Frame {
    const clang::FunctionDecl *Callee = nullptr; ///< Null in the marked loop.
    unsigned Depth = 0;
    /// The user's call, if this is library code: messages point there.
    Site LibraryCall;
    /// What the user has called there.
    const clang::FunctionDecl *LibraryEntry = nullptr;
    llvm::DenseMap<const clang::ValueDecl *, const Expr *> Addresses;
    llvm::DenseMap<const clang::Expr *, const Expr *> ArrayLengths;
    llvm::DenseMap<const clang::LabelDecl *, unsigned> Labels;
    llvm::SmallVector<const Expr *> Arguments;
    const Expr *This = nullptr; ///< In a lambda, the closure.
    const Place *ResultObject = nullptr;
    Value Result;
    unsigned ReturnLabel = 0, BreakLabel = 0, ContinueLabel = 0;
  };

  /// What a callee is given. For a call through a pointer, This is that pointer.
  struct Passed {
    const Expr *This = nullptr;
    llvm::SmallVector<const Expr *> Arguments = {};
    const Place *Result = nullptr;
  };
  /// A function, or all indirect calls that have the same targets.
  using CallKey = std::pair<const void *, const void *>;
  /// A call that is being lowered.
  struct Activation {
    CallKey Key = {};
    bool IsDispatch = false, IsEnteredAgain = false;
    std::optional<unsigned> Recursion = {}; ///< In LoopIR::Recursions.
    llvm::ArrayRef<CallTarget> Leaves = {}; ///< The targets that it leaves to each call.
  };

  Frame *Current = nullptr;
  Stmts *Out = nullptr;
  Site Here;
  unsigned InnermostLoop = 0;
  /// The object whose default member initializers are running, and the one that will be next.
  const Expr *InitializedObject = nullptr, *PendingObject = nullptr;
  const Expr *ArrayPosition = nullptr;
  const clang::CallExpr *InnermostCall = nullptr;
  const clang::UnaryOperator *DeferredIncrement = nullptr;
  llvm::DenseMap<const clang::OpaqueValueExpr *, Value> OpaqueValues;
  /// The function at an address, and the one that the pointer at an address was first given.
  llvm::DenseMap<const Expr *, const clang::FunctionDecl *> Functions;
  llvm::DenseMap<const Expr *, const clang::FunctionDecl *> FirstTargets;
  llvm::SmallVector<Activation, 0> Active;
  llvm::DenseSet<const clang::FunctionDecl *> Recursive;
  /// Less those of the calls that have ended without a recursive call.
  llvm::SmallVector<Memory *, 0> ObjectsInUse;
  /// The list and the loop that hold the outermost recursion.
  Stmts *BeforeRecursion = nullptr;
  bool MayBeUnlinked = false; ///< See CallTarget::IsEmitted.
  unsigned LoopOfRecursion = 0, RecursiveCalls = 0;
  llvm::SmallVector<Cleanup, 0> Cleanups;
  /// How many of those a jump to each label leaves alone.
  llvm::DenseMap<unsigned, size_t> CleanupsAt;
  /// The user's object that is being initialized or changed, after which its memory is named.
  std::string Owner = "heap";
  unsigned Emitted = 0, SyntaxDepth = 0;
  Outcome Aborted;
};

/// Lowers the code of one file.
class Lowerer : LoweringState {
public:
  Lowerer(LoopIR &IR, clang::ASTContext &Ctx, Captures &Outside, TargetChoice &Choice)
      : IR(IR), B(IR.B), Ctx(Ctx), Outside(Outside), Choice(Choice), Others(Choice.Others) {}

  Outcome run(const MarkedLoop &Marked);

private:
  /// Counts the depth of the recursion, and names the source of the accesses made meanwhile.
  class Visit {
  public:
    Visit(Lowerer &L, const clang::Stmt *S);
    ~Visit();
    /// False past a limit.
    explicit operator bool() const { return !L.Aborted; }

  private:
    Lowerer &L;
    Site Outer;
  };

  // Lowerer.cpp: emitting IR.
  void emit(Stmt S);
  Stmts nested(llvm::function_ref<void()> Fill);
  /// Evaluates \p E here and now.
  const Expr *hold(const Expr *E, const llvm::Twine &Name = "t");
  Value hold(Value V);
  /// Variables of the shape of \p T, to be set by assignTo.
  Value temporaries(clang::QualType T, const llvm::Twine &Name = "t");
  void assignTo(Value Temporaries, Value V);
  Value choose(const Expr *Condition, clang::QualType T, llvm::function_ref<Value()> Then,
               llvm::function_ref<Value()> Else);
  void repeat(const Expr *Count, llvm::function_ref<void(const Expr *)> Body);
  /// Like repeat, but without a loop if \p Count is small.
  void repeatOrUnroll(uint64_t Count, llvm::function_ref<void(const Expr *)> Body);
  Place allocate(clang::QualType T, const llvm::Twine &Name);
  void exitIf(const Expr *Condition, const llvm::Twine &Clause);
  /// Returns a stand-in for the value of type \p T that could not be made.
  Value refuse(Reason Why, const llvm::Twine &Subject, clang::QualType T = {});
  Value unsupported(const clang::Stmt *S);
  Place unknownPlace(clang::QualType T);

  // LowerStmt.cpp
  void statement(const clang::Stmt *S);
  void statementInScope(const clang::Stmt *S);
  void sequence(llvm::ArrayRef<const clang::Stmt *> List);
  void ifStatement(const clang::IfStmt *S);
  void loop(const LoopParts &Parts, unsigned Label);
  void switchStatement(const clang::SwitchStmt *S);
  void returnStatement(const clang::ReturnStmt *S);
  void jump(Stmt::Kind Is, unsigned Label, llvm::StringRef Keyword,
            const clang::VarDecl *Spared = nullptr);
  void declare(const clang::VarDecl *V);

  // LowerDestruction.cpp
  /// Destroys the objects that \p Fill declares, at its end.
  void scope(llvm::function_ref<void()> Fill);
  /// Likewise for temporaries.
  void fullExpression(llvm::function_ref<void()> Fill);
  const Expr *fullCondition(const clang::Expr *E);
  void destroyLater(Place Object, const clang::VarDecl *Variable = nullptr);
  /// Before a jump: destroys the objects that came after \p Label, but for \p Spared.
  void unwindTo(unsigned Label, const clang::VarDecl *Spared = nullptr);
  /// A new label for jumps to the current scope.
  unsigned scopeLabel();
  void clean(const Cleanup &Own);
  void destroy(Place Object);
  /// What follows the body of a destructor.
  void destroyMembers(const clang::CXXRecordDecl *Class);
  /// As destroy, where the object may be of a derived class.
  void destroyThrough(Place Object);
  /// Empty unless \p E calls a destructor.
  std::optional<Value> destructorCall(const clang::CallExpr *E);

  // LowerAllocation.cpp
  /// The Owner while the user calls a method of the object at \p This.
  std::string ownerAt(const Expr *This) const;
  /// The start of a new block in \p Object, which place-allocations gives a size.
  const Expr *newBlock(Memory *Object, const Expr *Bytes);
  const Expr *allocateBlock(const Expr *Bytes, const Expr *Alignment = nullptr);
  void releaseBlock(const Expr *Pointer);
  Value newExpression(const clang::CXXNewExpr *E);
  void initializeArray(Place First, const Expr *Length, const clang::Expr *Init);
  Value deleteExpression(const clang::CXXDeleteExpr *E);
  /// Empty unless \p Callee is one of the libraries' functions that allocate or free.
  std::optional<Value> allocationFunction(const clang::FunctionDecl *Callee,
                                          const clang::CallExpr *E);
  const Expr *reallocate(const Expr *Old, const Expr *Bytes);

  // LowerDirective.cpp
  void directive(const clang::OMPExecutableDirective *S);
  void criticalDirective(const clang::Stmt *S);
  /// Gives an iteration of the marked loop its own copies.
  void privatize(const OpenMPLoop &Directive);

  // LowerPlace.cpp
  Place place(const clang::Expr *E);
  Place placeAt(const Expr *Address, clang::QualType T) const;
  /// What the pointer \p E points to.
  Place pointee(const clang::Expr *E);
  Place variable(const clang::DeclRefExpr *E);
  Place member(Place Record, const clang::FieldDecl *Field);
  Place memberOf(const clang::MemberExpr *E);
  Place subscript(const clang::ArraySubscriptExpr *E);
  Place castPlace(const clang::CastExpr *E);
  Place convertClass(Place From, const clang::CastExpr *E, clang::QualType To);
  Place offsetPlace(Place Whole, uint64_t Offset, clang::QualType T, llvm::StringRef Name = {});
  Place elementOf(Place First, const Expr *Position);
  /// Follows \p Slot if it holds a reference.
  Place referent(Place Slot);
  const Expr *thisPointer(const clang::CXXThisExpr *E);
  const Expr *sizeInBytes(clang::QualType T);
  void bindArrayLengths(clang::QualType T);

  // LowerAccess.cpp
  /// The IR type of each part of a value.
  std::optional<Type> partType(clang::QualType T) const;
  bool isPair(clang::QualType T) const;
  Value load(Place From);
  /// Returns the value that \p To then holds.
  Value store(Place To, Value V);
  const Expr *loadRaw(Type Ty, Place From);
  void storeRaw(Place To, const Expr *V);
  const Expr *loadBitField(Place From, Type Ty);
  const Expr *storeBitField(Place To, const Expr *V);
  bool canAccess(Place P);

  // LowerValue.cpp
  Value value(const clang::Expr *E);
  Value valueOfAny(const clang::Expr *E);
  /// The value of the object that \p E designates.
  Value loadFrom(const clang::Expr *E);
  const Expr *condition(const clang::Expr *E);
  void discard(const clang::Expr *E);
  std::optional<Value> fold(const clang::Expr *E);
  std::optional<Value> constant(const clang::APValue &V, clang::QualType T);
  Value castValue(const clang::CastExpr *E);
  Value unary(const clang::UnaryOperator *E);
  Value binary(const clang::BinaryOperator *E);
  /// Returns the target of an assignment, increment or decrement, and the value of \p E.
  std::pair<Place, Value> assignment(const clang::BinaryOperator *E);
  std::pair<Place, Value> increment(const clang::UnaryOperator *E);
  const clang::Expr *lastOf(const clang::StmtExpr *E);
  void bindCommon(const clang::AbstractConditionalOperator *E);

  // LowerArithmetic.cpp
  struct Operand {
    Value V;
    clang::QualType Ty;
  };
  Value convert(Operand From, clang::QualType To);
  Value arithmetic(clang::BinaryOperatorKind Code, Operand L, Operand R, clang::FPOptions FP);
  bool canFuse(const clang::FunctionDecl *Function) const;
  void readFloatOptions(const clang::FunctionDecl *Enclosing);
  /// Withdraws the liberties that a pragma denies to one operation.
  void heed(clang::FPOptions FP);
  const Expr *floatArithmetic(Op Code, const Expr *L, const Expr *R, clang::FPOptions FP);
  const Expr *integerArithmetic(Op Code, const Expr *L, const Expr *R);
  Value negate(Operand X);
  /// A 16-bit float expression, as the float in which Clang evaluates it.
  const Expr *widened(const clang::Expr *E);

  // LowerPair.cpp
  Value complexArithmetic(Op Code, Value L, Value R, clang::FPOptions FP);
  Value recoverInfinity(Value Product, Value L, Value R);
  Value complexQuotient(Value L, Value R);
  std::optional<Value> complexFunction(llvm::StringRef Name, const clang::CallExpr *E);
  Value wideArithmetic(Op Code, Value L, Value R, bool Signed);
  Value wideShift(Op Code, Value L, const Expr *Count, bool Signed);
  Value wideQuotient(Op Code, Value L, Value R, bool Signed);

  // LowerVector.cpp. Each fails, having emitted nothing, where the code is of another kind.
  friend class VectorLowerer;
  bool initializeVector(Place To, const clang::Expr *E);
  Place assignVector(const clang::BinaryOperator *E);
  /// `v[i]` or `v.x`.
  std::optional<Place> laneOf(const clang::Expr *E);
  /// A lane, a cast or a built-in that gives a scalar or nothing.
  std::optional<Value> scalarOfVectors(const clang::Expr *E);
  bool vectorAssembly(const clang::GCCAsmStmt *S);
  /// What is known of the alignment of \p Pointer beyond its type.
  uint64_t alignmentGiven(const clang::Expr *Pointer) const;

  // LowerLongDouble.cpp. Likewise, each fails unless every `long double` is a constant.
  std::optional<Value> foldLongDouble(const clang::Expr *E);
  bool declareLongDouble(Place Object, const clang::VarDecl *V);
  std::optional<std::pair<Place, Value>> scaleByLongDouble(const clang::BinaryOperator *E);

  // LowerAtomic.cpp
  Value atomic(const clang::AtomicExpr *E);
  std::optional<Value> syncFunction(llvm::StringRef Name, const clang::CallExpr *E);
  void atomicDirective(const clang::Stmt *S);
  std::optional<Value> fetchAndApply(llvm::StringRef Name, Place Atomic, Operand By);
  void exitUnlessHolds(Place Atomic, const Expr *Expected);

  // LowerObject.cpp
  /// Initializes \p To, which may be a reference, from \p E.
  void initialize(Place To, const clang::Expr *E);
  void initializeAggregate(Place To, const clang::Expr *E);
  void initializeFromCast(Place To, const clang::CastExpr *E);
  void initializeList(Place To, llvm::ArrayRef<clang::Expr *> Items, const clang::Expr *Filler,
                      const clang::FieldDecl *UnionMember);
  void construct(Place To, const clang::CXXConstructExpr *E);
  void compareThreeWay(Place To, const clang::BinaryOperator *E);
  void initializeFromConstant(Place To, const clang::APValue &V);
  Place materialize(const clang::Expr *E, bool IsExtended = false);

  // LowerCopy.cpp
  /// Copies \p From, or without it fills with zeros.
  void copyObject(Place To, const Place *From);
  void zeroPadding(Place Record);
  void copyBytes(Place To, Place From, const Expr *Count, bool MayOverlap);
  void fillBytes(Place To, const Expr *Byte, const Expr *Count);
  /// Visits the chunks of \p Count bytes, with the offset and type of each.
  void forEachChunk(const Expr *Count, uint64_t Alignment, bool Backwards,
                    llvm::function_ref<void(const Expr *, Type)> Chunk);

  // LowerCall.cpp
  /// \p Result receives an aggregate.
  Value call(const clang::CallExpr *E, const Place *Result = nullptr);
  /// The function that \p E surely names or points to, if it has no side effects.
  const clang::FunctionDecl *knownFunction(const clang::Expr *E);
  Value callMethod(const clang::CallExpr *E, const clang::CXXMethodDecl *Method,
                   const Place *Result);
  /// The definition of \p Callee, or itself if another file has that. Refuses if it cannot be
  /// inlined.
  const clang::FunctionDecl *definitionOf(const clang::FunctionDecl *Callee, size_t ArgumentCount);
  llvm::SmallVector<const Expr *> passArguments(const clang::FunctionDecl *Callee,
                                                llvm::ArrayRef<const clang::Expr *> Arguments,
                                                bool RightToLeft = false);
  Value inlineBody(const clang::FunctionDecl *Callee, const Expr *This,
                   llvm::ArrayRef<const Expr *> Arguments, const Place *Result);
  void initializeMembers(const clang::CXXConstructorDecl *Constructor);
  bool isOfThisFile(const clang::Decl *D) const { return &D->getASTContext() == &Ctx; }
  /// Has the Lowerer of the file of \p Callee make the call.
  Value inFileOf(const clang::FunctionDecl *Callee, Passed Given,
                 llvm::function_ref<Value(Lowerer &, const Passed &)> Call);

  // LowerRecursion.cpp
  Value inlineCall(const clang::FunctionDecl *Callee, const Expr *This,
                   llvm::ArrayRef<const Expr *> Arguments, const Place *Result);
  Activation *findActive(CallKey Key, bool IsLibrary = false);
  /// \p Shape has the types of the parameters and the result.
  Value enterRecursion(Activation Own, const clang::FunctionDecl *Shape, const Passed &Given,
                       llvm::function_ref<Value(const Passed &)> Body);
  Value enterAgain(Activation &Outer, const clang::FunctionDecl *Shape, const Passed &Given);
  /// The caller's side of a call, around \p Run, and the callee's, around \p Body.
  Value callRecursion(unsigned Index, const clang::FunctionDecl *Shape, const Passed &Given,
                      llvm::function_ref<void()> Run);
  void lowerRecursion(const Recursion &R, const clang::FunctionDecl *Shape, const Passed &Given,
                      llvm::function_ref<Value(const Passed &)> Body);
  void copyValue(Place To, Place From);

  // LowerDispatch.cpp
  struct Dispatch {
    CallKey Key = {};
    const clang::FunctionDecl *Shape = nullptr;
    std::string Subject;
    bool IsVirtual = false;
    const Expr *MemberPointer = nullptr;
  };
  /// The code for one target.
  struct Branch {
    const CallTarget *Target;
    const Expr *Matches;
    Stmts Code;
    unsigned Size;
    bool Recurs;
  };
  Value callPointer(const clang::CallExpr *E, const Place *Result);
  /// The object is known to be a \p Class.
  Value callVirtual(const clang::CXXMethodDecl *Method, const clang::CXXRecordDecl *Class,
                    const Passed &Given);
  std::vector<CallTarget> targetsOf(const clang::CallExpr *E, clang::QualType T,
                                    const clang::CXXRecordDecl *Class);
  /// A function of this file that has the type \p T.
  const clang::FunctionDecl *shapeOf(clang::QualType T, llvm::StringRef Name = "target",
                                     clang::SourceLocation Where = {});
  Value dispatch(const Dispatch &Call, llvm::ArrayRef<CallTarget> Targets, const Passed &Given);
  std::vector<Branch> lowerTargets(const Dispatch &Call, llvm::ArrayRef<CallTarget> Targets,
                                   const Passed &Given, Value Result);
  void chain(std::vector<Branch> Lowered, Stmts Otherwise);
  Value callTarget(const CallTarget &Target, const Passed &Given);
  /// Refuses if the stub might fail to link for taking the address of \p D.
  bool canRefer(const clang::ValueDecl *D);
  Value callByName(const clang::FunctionDecl *Callee, const Passed &Given);
  Value adjustResult(Value Returned, const clang::ReturnAdjustment &By);
  const Expr *addressAt(AddressPoint Point);
  /// Gives the object under construction or destruction the dynamic type \p Class.
  void setVirtualPointers(const clang::CXXRecordDecl *Class);
  const Expr *virtualBase(const Expr *Object, const clang::CXXRecordDecl *Class,
                          const clang::CXXRecordDecl *Base);
  const Expr *dynamicCast(const clang::CastExpr *E, Place From);
  /// Adds the offset that the object's virtual table holds at \p InTable.
  const Expr *toVirtualBase(const Expr *Object, int64_t InTable);

  // LowerMemberPointer.cpp
  /// Empty unless \p E makes, converts or compares pointers to members.
  std::optional<Value> memberPointerValue(const clang::Expr *E);
  Value convertMemberPointer(const clang::CastExpr *E);
  /// What a pointer to \p Function holds.
  const Expr *functionAddress(const clang::FunctionDecl *Function);
  /// The left side of `.*` or `->*`, and the whole.
  Place objectOf(const clang::BinaryOperator *E);
  Place pointedMember(const clang::BinaryOperator *E);

  // LowerBuiltin.cpp
  std::optional<Value> builtin(const clang::CallExpr *E, const clang::FunctionDecl *Callee);
  std::optional<Value> scanningFunction(llvm::StringRef Name, const clang::CallExpr *E);
  std::optional<Value> memoryFunction(llvm::StringRef Name, const clang::CallExpr *E);
  std::optional<Value> bitFunction(llvm::StringRef Name, const clang::CallExpr *E);
  std::optional<Value> classification(llvm::StringRef Name, const clang::CallExpr *E);
  std::optional<Value> mathFunction(llvm::StringRef Name, const clang::CallExpr *E);
  /// Under strict-fp, refuses one that may differ from the host's in its last bits.
  const Expr *libraryCall(Intrinsic Id, llvm::ArrayRef<const Expr *> Operands);

  // LowerSort.cpp
  /// Lowers \p E if it is libc++'s compiled sort.
  bool sortsNumbers(const clang::CallExpr *E, const clang::FunctionDecl *Callee);
  void exitIfUnordered(Place First, const Expr *Count);
  void insertInOrder(Place First, const Expr *Position, const Expr *Gap);

  // LowerGlibc.cpp
  std::optional<Value> glibcFunction(llvm::StringRef Name, const clang::CallExpr *E);
  /// The result of the function \p Locator, which the host calls before the launch.
  const Expr *localeTable(llvm::StringRef Locator);
  Value nextRandom(Place Seed);

  LoopIR &IR;
  Builder &B;
  clang::ASTContext &Ctx;
  Captures &Outside;
  TargetChoice &Choice;
  OtherFiles &Others;
  /// The file is compiled for a processor that can fuse.
  bool HostFuses = false;
};

/// Whether it is a SIMD vector of numbers that a device has.
bool isLaneVector(clang::QualType T);
/// Null unless a pointer to \p T may lead to another class's destructor.
const clang::CXXDestructorDecl *virtualDestructorOf(clang::QualType T);
bool isAggregate(clang::QualType T);
bool isShortFloat(clang::QualType T);
/// Whether \p Function is not of the user's own writing.
bool isLibrary(const clang::FunctionDecl *Function);
/// What a statement that never completes does, as a clause; empty if it may complete.
std::string exitClause(const clang::Stmt *S);
/// \p E without the wrappers that change nothing at run time.
const clang::Expr *unwrap(const clang::Expr *E);

} // namespace parloop

#endif
