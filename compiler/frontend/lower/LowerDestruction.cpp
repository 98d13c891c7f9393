// Destructors, and the scopes at whose ends they run. An exception is an exit, so none unwinds.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace parloop {

void Lowerer::scope(llvm::function_ref<void()> Fill) {
  size_t Outer = Cleanups.size();
  Fill();
  if (Cleanups.size() > Outer && !fallsThrough(*Out))
    Cleanups.truncate(Outer);
  while (Cleanups.size() > Outer)
    clean(Cleanups.pop_back_val());
}

void Lowerer::fullExpression(llvm::function_ref<void()> Fill) {
  size_t Outer = Cleanups.size();
  auto Start = static_cast<ptrdiff_t>(Out->size());
  Fill();
  for (size_t Position = Cleanups.size(); Position-- > Outer;) {
    Cleanup Own = Cleanups[Position];
    if (!Own.Exists)
      continue;
    Out->insert(Out->begin() + Start, Stmt::assign(Own.Exists, B.boolean(false)));
    if (Own.IsExtended)
      continue;
    Cleanups.erase(Cleanups.begin() + Position);
    clean(Own);
  }
}

const Expr *Lowerer::fullCondition(const clang::Expr *E) {
  const Expr *Holds = nullptr;
  fullExpression([&, Outer = Cleanups.size()] {
    Holds = condition(E);
    Holds = Cleanups.size() > Outer ? hold(Holds) : Holds;
  });
  return Holds;
}

void Lowerer::destroyLater(Place Object, const VarDecl *Variable) {
  if (!Object.Ty.isDestructedType() && !(Variable && Variable->hasAttr<CleanupAttr>()))
    return;
  Cleanups.push_back({Object, Variable});
  if (!Variable)
    emit(Stmt::assign(Cleanups.back().Exists = B.variable("exists", Type::Bool), B.boolean(true)));
}

unsigned Lowerer::scopeLabel() {
  unsigned Label = B.label();
  CleanupsAt[Label] = Cleanups.size();
  return Label;
}

void Lowerer::unwindTo(unsigned Label, const VarDecl *Spared) {
  for (size_t Position = Cleanups.size(), Kept = CleanupsAt.lookup(Label); Position-- > Kept;)
    if (Cleanup Own = Cleanups[Position]; !Spared || Own.Variable != Spared)
      clean(Own);
}

void Lowerer::clean(const Cleanup &Own) {
  if (Own.IsBlock)
    return releaseBlock(Own.Object.Address);
  if (const auto *Function = Own.Variable ? Own.Variable->getAttr<CleanupAttr>() : nullptr)
    if (const FunctionDecl *Definition = definitionOf(Function->getFunctionDecl(), 1)) {
      Place Argument = allocate(Definition->getParamDecl(0)->getType(), "variable");
      store(Argument, {Own.Object.Address});
      inlineCall(Definition, nullptr, Argument.Address, nullptr);
    }
  if (Own.Exists)
    emit(Stmt::branch(B.read(Own.Exists), nested([&] { destroy(Own.Object); })));
  else
    destroy(Own.Object);
}

void Lowerer::destroy(Place Object) {
  if (!Object.Ty.isDestructedType() || Aborted)
    return;
  if (const ConstantArrayType *Array = Ctx.getAsConstantArrayType(Object.Ty)) {
    Object.Ty = Array->getElementType();
    const Expr *Last = B.constant(Type::I64, Array->getZExtSize() - 1);
    return repeatOrUnroll(Array->getZExtSize(), [&](const Expr *Position) {
      destroy(elementOf(Object, B.binary(Op::Sub, Last, Position)));
    });
  }
  const CXXRecordDecl *Class = Object.Ty->getAsCXXRecordDecl();
  if (!Class || !Class->getDestructor()) {
    refuse(Reason::UnsupportedConstruct,
           "the destructor of '" + Object.Ty.getAsString(Ctx.getPrintingPolicy()) + "'");
    return;
  }
  if (const FunctionDecl *Definition = definitionOf(Class->getDestructor(), 0))
    inlineCall(Definition, Object.Address, {}, nullptr);
}

void Lowerer::destroyMembers(const CXXRecordDecl *Class) {
  if (Class->isUnion())
    return;
  if (Class->getNumVBases()) {
    refuse(Reason::UnsupportedConstruct, "the destructor of a class with a virtual base");
    return;
  }
  Place Object = placeAt(Current->This, Ctx.getCanonicalTagType(Class));
  auto Fields = llvm::to_vector(Class->fields());
  for (const FieldDecl *Field : llvm::reverse(Fields))
    if (Field->getType().isDestructedType() &&
        !(Field->isAnonymousStructOrUnion() && Field->getType()->isUnionType()))
      destroy(member(Object, Field));
  for (const CXXBaseSpecifier &Base : llvm::reverse(Class->bases())) {
    CharUnits Offset =
        Ctx.getASTRecordLayout(Class).getBaseClassOffset(Base.getType()->getAsCXXRecordDecl());
    destroy(offsetPlace(Object, Offset.getQuantity(), Base.getType()));
  }
}

const CXXDestructorDecl *virtualDestructorOf(QualType T) {
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  const CXXDestructorDecl *Destructor = Class ? Class->getDestructor() : nullptr;
  return Destructor && Destructor->isVirtual() && !Class->isEffectivelyFinal() ? Destructor
                                                                               : nullptr;
}

void Lowerer::destroyThrough(Place Object) {
  if (const CXXDestructorDecl *Virtual = virtualDestructorOf(Object.Ty))
    callVirtual(Virtual, Virtual->getParent(), {hold(Object.Address)});
  else
    destroy(Object);
}

std::optional<Value> Lowerer::destructorCall(const CallExpr *E) {
  const clang::Expr *Callee = E->getCallee()->IgnoreParenImpCasts();
  if (const auto *OfScalar = dyn_cast<CXXPseudoDestructorExpr>(Callee)) {
    discard(OfScalar->getBase());
    return Value();
  }
  const auto *Member = dyn_cast<MemberExpr>(Callee);
  if (!Member || !isa<CXXDestructorDecl>(Member->getMemberDecl()))
    return std::nullopt;
  Place Object = Member->isArrow() ? pointee(Member->getBase()) : place(Member->getBase());
  Member->hasQualifier() ? destroy(Object) : destroyThrough(Object);
  return Value();
}

} // namespace parloop
