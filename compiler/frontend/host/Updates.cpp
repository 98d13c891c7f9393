#include "compiler/frontend/host/Updates.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace parloop::host {

const Expr *bare(const Expr *E) {
  for (const Expr *Before = nullptr; E != Before;) {
    Before = E;
    E = E->IgnoreImplicit()->IgnoreParens();
    if (const auto *Copy = dyn_cast<CXXConstructExpr>(E);
        Copy && Copy->getNumArgs() == 1 && Copy->getConstructor()->isCopyOrMoveConstructor())
      E = Copy->getArg(0);
  }
  return E;
}

QualType complexPartOf(QualType T) {
  if (const auto *Complex = T->getAs<ComplexType>())
    return Complex->getElementType();
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(T->getAsCXXRecordDecl());
  if (!Class || !Class->isInStdNamespace() || Class->getName() != "complex")
    return {};
  return Class->getTemplateArgs()[0].getAsType();
}

namespace {

/// A built-in operator, or the library's for complex numbers.
struct Operation {
  BinaryOperatorKind Code;
  const Expr *Left, *Right;
};

/// `Left Code Right ? Left : Right`.
using Choice = Operation;

class Matcher {
public:
  explicit Matcher(const ASTContext &Ctx) : Ctx(Ctx) {}

  std::optional<Update> expression(const Expr *E);
  std::optional<Update> branch(const IfStmt *If);

private:
  bool isSame(const Expr *A, const Expr *B) const;
  bool keepsKind(QualType Computed) const;
  bool mayWrap(const Expr *Candidate) const;
  bool findInChain(const Expr *E);
  std::optional<Choice> choiceOf(const Expr *E) const;
  bool matchExtreme(const Expr *E);
  bool matchTest(const Expr *Test, const Expr *Candidate);

  const ASTContext &Ctx;
  const Expr *Target = nullptr;
  Update Found;
};

} // namespace

static std::optional<Operation> operationOf(const Expr *E) {
  E = bare(E);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return Operation{Binary->getOpcode(), Binary->getLHS(), Binary->getRHS()};
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
  if (!Call || !Call->isInfixBinaryOp() || !Call->getDirectCallee())
    return std::nullopt;
  bool IsForComplex = !complexPartOf(Call->getType()).isNull() &&
                      Call->getDirectCallee()->getEnclosingNamespaceContext()->isStdNamespace();
  if (!IsForComplex && Call->getOperator() != OO_Equal)
    return std::nullopt;
  return Operation{BinaryOperator::getOverloadedOpcode(Call->getOperator()), Call->getArg(0),
                   Call->getArg(1)};
}

static std::optional<Update::Kind> kindOf(BinaryOperatorKind Code) {
  switch (Code) {
  case BO_Add:
  case BO_Sub:
    return Update::Sum;
  case BO_Mul:
    return Update::Product;
  case BO_And:
    return Update::BitAnd;
  case BO_Or:
    return Update::BitOr;
  case BO_Xor:
    return Update::BitXor;
  case BO_LAnd:
    return Update::All;
  case BO_LOr:
    return Update::Any;
  default:
    return std::nullopt;
  }
}

bool Matcher::isSame(const Expr *A, const Expr *B) const {
  llvm::FoldingSetNodeID Left, Right;
  bare(A)->Profile(Left, Ctx, /*Canonical=*/true);
  bare(B)->Profile(Right, Ctx, /*Canonical=*/true);
  return Left == Right && !A->HasSideEffects(Ctx, /*IncludePossibleEffects=*/false);
}

/// An integer that is cut off after each term is no sum.
bool Matcher::keepsKind(QualType Computed) const {
  QualType T = Target->getType();
  if (T->isBooleanType() &&
      llvm::is_contained({Update::Sum, Update::Product, Update::BitXor}, Found.Is))
    return false;
  if (T->isIntegerType() && !T->isEnumeralType())
    return Computed->isIntegerType();
  QualType Part = complexPartOf(T);
  return Part.isNull() ? T->isRealFloatingType() && Computed->isRealFloatingType()
                       : Part->isRealFloatingType();
}

bool Matcher::mayWrap(const Expr *Candidate) const {
  QualType T = Target->getType(), Own = bare(Candidate)->getType();
  if (!T->isIntegerType() || !Own->isIntegerType() ||
      Ctx.hasSameUnqualifiedType(T, Candidate->getType()))
    return false;
  bool IsSigned = T->isSignedIntegerType();
  return Own->isSignedIntegerType() == IsSigned
             ? Ctx.getIntWidth(Own) > Ctx.getIntWidth(T)
             : !IsSigned || Ctx.getIntWidth(Own) >= Ctx.getIntWidth(T);
}

/// Finds the target among the operands of a chain of one operator, where it is not subtracted.
bool Matcher::findInChain(const Expr *E) {
  if (isSame(E, Target)) {
    Found.Mentions.push_back(bare(E));
    return true;
  }
  std::optional<Operation> Link = operationOf(E);
  if (!Link || kindOf(Link->Code) != Found.Is || !keepsKind(bare(E)->getType()))
    return false;
  // What follows the target in `ok && test()` would run in other iterations than before.
  bool IsLazy = Found.Is == Update::All || Found.Is == Update::Any;
  return (!(IsLazy && Link->Right->HasSideEffects(Ctx, false)) && findInChain(Link->Left)) ||
         (Link->Code != BO_Sub && findInChain(Link->Right));
}

std::optional<Choice> Matcher::choiceOf(const Expr *E) const {
  E = bare(E);
  if (const auto *Select = dyn_cast<ConditionalOperator>(E)) {
    std::optional<Operation> Test = operationOf(Select->getCond());
    if (!Test || !BinaryOperator::isRelationalOp(Test->Code))
      return std::nullopt;
    if (!isSame(Test->Left, Select->getTrueExpr()))
      Test = {BinaryOperator::reverseComparisonOp(Test->Code), Test->Right, Test->Left};
    bool Matches =
        isSame(Test->Left, Select->getTrueExpr()) && isSame(Test->Right, Select->getFalseExpr());
    return Matches ? Test : std::nullopt;
  }
  const auto *Call = dyn_cast<CallExpr>(E);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->getIdentifier() || Call->getNumArgs() != 2)
    return std::nullopt;
  if (Callee->isInStdNamespace() && (Callee->getName() == "max" || Callee->getName() == "min"))
    return Choice{Callee->getName() == "max" ? BO_GT : BO_LT, Call->getArg(1), Call->getArg(0)};
  // The user's own `max`.
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Callee->getBody(Callee));
  const auto *Only = Body && Body->size() == 1 ? dyn_cast<ReturnStmt>(Body->body_front()) : nullptr;
  if (!Only || !Only->getRetValue() || !isa<ConditionalOperator>(bare(Only->getRetValue())))
    return std::nullopt;
  std::optional<Choice> Inner = choiceOf(Only->getRetValue());
  auto ArgumentFor = [&](const Expr *Side) -> const Expr * {
    const auto *Parameter = dyn_cast_or_null<ParmVarDecl>(bare(Side)->getReferencedDeclOfCallee());
    return Parameter && isa<DeclRefExpr>(bare(Side))
               ? Call->getArg(Parameter->getFunctionScopeIndex())
               : nullptr;
  };
  if (!Inner || !ArgumentFor(Inner->Left) || !ArgumentFor(Inner->Right))
    return std::nullopt;
  return Choice{Inner->Code, ArgumentFor(Inner->Left), ArgumentFor(Inner->Right)};
}

bool Matcher::matchExtreme(const Expr *E) {
  Found.Is = Update::Extreme;
  const auto *Call = dyn_cast<CallExpr>(bare(E));
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  StringRef Name = Callee && Callee->getIdentifier() ? Callee->getName() : "";
  bool IsLibrary = Callee && Ctx.getSourceManager().isInSystemHeader(Callee->getLocation());
  std::optional<Choice> Chosen = choiceOf(E);
  if (IsLibrary && Call->getNumArgs() == 2 &&
      llvm::is_contained({"fmax", "fmaxf", "fmaxl", "fmin", "fminf", "fminl"}, Name)) {
    bool TargetIsFirst = isSame(Call->getArg(0), Target);
    Chosen = {Name.starts_with("fmax") ? BO_GT : BO_LT, Call->getArg(TargetIsFirst),
              Call->getArg(!TargetIsFirst)};
    Found.OnNaN = Update::NaN::IsReplaced;
  }
  if (!Chosen || !Target->getType()->isRealType() ||
      Ctx.getTypeSize(E->IgnoreImpCasts()->getType()) < Ctx.getTypeSize(Target->getType()))
    return false;
  Found.Beats = Chosen->Code;
  if (isSame(Chosen->Left, Target)) {
    // The candidate wins unless the target does.
    Found.Beats =
        BinaryOperator::reverseComparisonOp(BinaryOperator::negateComparisonOp(Chosen->Code));
    if (Target->getType()->isRealFloatingType())
      Found.OnNaN = Update::NaN::Resets;
    std::swap(Chosen->Left, Chosen->Right);
  }
  if (!isSame(Chosen->Right, Target))
    return false;
  Found.MayWrap = mayWrap(Chosen->Left);
  Found.Mentions.push_back(bare(Chosen->Right));
  if (const auto *Select = dyn_cast<ConditionalOperator>(bare(E)))
    for (const Expr *Side : {Select->getTrueExpr(), Select->getFalseExpr()})
      if (isSame(Side, Target))
        Found.Mentions.push_back(bare(Side));
  return true;
}

std::optional<Update> Matcher::expression(const Expr *E) {
  Found = {.Store = bare(E)};
  if (const auto *Step = dyn_cast<UnaryOperator>(bare(E)); Step && Step->isIncrementDecrementOp()) {
    Target = Step->getSubExpr();
    Found.Mentions = {bare(Target)};
    return keepsKind(Target->getType()) ? std::optional(Found) : std::nullopt;
  }
  std::optional<Operation> Store = operationOf(E);
  if (!Store || !BinaryOperator::isAssignmentOp(Store->Code))
    return std::nullopt;
  Target = Store->Left;
  Found.Mentions = {bare(Target)};
  bool IsCompound = Store->Code != BO_Assign;
  std::optional<Operation> Root = IsCompound ? Store : operationOf(Store->Right);
  std::optional<Update::Kind> Kind =
      !Root ? std::nullopt
            : kindOf(IsCompound ? BinaryOperator::getOpForCompoundAssignment(Root->Code)
                                : Root->Code);
  Found.Is = Kind.value_or(Update::Sum);
  bool Matches = IsCompound ? Kind && keepsKind(Store->Right->getType())
                 : Kind     ? findInChain(Store->Right)
                            : matchExtreme(Store->Right);
  return Matches ? std::optional(Found) : std::nullopt;
}

bool Matcher::matchTest(const Expr *Test, const Expr *Candidate) {
  std::optional<Operation> Compare = operationOf(Test);
  if (Compare && Compare->Code == BO_LAnd)
    return matchTest(Compare->Right, Candidate) ||
           (!Compare->Right->HasSideEffects(Ctx) && matchTest(Compare->Left, Candidate));
  if (!Compare || !BinaryOperator::isRelationalOp(Compare->Code))
    return false;
  if (isSame(Compare->Left, Target))
    Compare = {BinaryOperator::reverseComparisonOp(Compare->Code), Compare->Right, Compare->Left};
  if (!isSame(Compare->Right, Target) || !isSame(Compare->Left, Candidate))
    return false;
  Found.Beats = Compare->Code;
  Found.MayWrap = mayWrap(Compare->Left);
  Found.Mentions.push_back(bare(Compare->Right));
  // A key that is rounded as it is stored ties with other candidates than it was compared with.
  QualType Compared = Compare->Left->getType();
  return Found.Companions.empty() || Compared->isIntegerType() ||
         Ctx.hasSameUnqualifiedType(Compared, Target->getType());
}

static bool listAssignments(const Stmt *S, SmallVectorImpl<const Expr *> &List) {
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return llvm::all_of(Block->body(), [&](const Stmt *Own) { return listAssignments(Own, List); });
  std::optional<Operation> Own = isa<Expr>(S) ? operationOf(cast<Expr>(S)) : std::nullopt;
  if (Own && Own->Code == BO_Comma)
    return listAssignments(Own->Left, List) && listAssignments(Own->Right, List);
  if (!Own || Own->Code != BO_Assign)
    return false;
  List.push_back(bare(cast<Expr>(S)));
  return true;
}

std::optional<Update> Matcher::branch(const IfStmt *If) {
  SmallVector<const Expr *> Stores;
  if (If->getElse() || !If->getCond() || !listAssignments(If->getThen(), Stores))
    return std::nullopt;
  for (const Expr *Store : Stores) {
    Operation Own = *operationOf(Store);
    Target = Own.Left;
    Found = {.Is = Update::Extreme, .Store = Store, .Mentions = {bare(Target)}};
    for (const Expr *Other : Stores)
      if (Other != Store)
        Found.Companions.push_back(bare(operationOf(Other)->Left));
    if (Target->getType()->isRealType() && matchTest(If->getCond(), Own.Right))
      return Found;
  }
  return std::nullopt;
}

std::optional<Update> matchUpdate(const Stmt *S, const ASTContext &Ctx) {
  if (const auto *If = dyn_cast<IfStmt>(S))
    return Matcher(Ctx).branch(If);
  return Matcher(Ctx).expression(cast<Expr>(S));
}

} // namespace parloop::host
