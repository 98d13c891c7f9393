#include "compiler/frontend/host/Walker.h"

#include "clang/AST/DeclTemplate.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop::host {

static Variation variationOf(const auto &Arguments) {
  Variation Most = Variation::Inner;
  for (const auto &A : Arguments)
    Most = std::max({Most, A.Given.variation(), A.At ? A.At->variation() : Variation::None});
  return derivedFrom(Most);
}

Value Walker::cFunction(CFunction Kind, StringRef Name, ArrayRef<Argument> Arguments) {
  if (Kind == CFunction::HasState)
    refuse(Reason::CarriedVariable,
           "its iterations depend on each other through the state of '" + Name + "'",
           "call it in a loop of its own, or use a function with explicit state that each "
           "iteration sets up for itself");
  if (Kind == CFunction::Prints) {
    doubt("it calls '" + Name + "'");
    takeTurn(/*IsFinal=*/false);
  }
  Found.IsLight &= Kind == CFunction::Reads || Kind == CFunction::SetsScalars;
  if (Kind == CFunction::SetsText && llvm::any_of(Arguments, [](const Argument &A) {
        QualType T = A.Source->getType()->getPointeeType();
        return !T.isNull() && T->isIntegerType() && !T->isCharType() && !T.isConstQualified();
      }))
    doubt("'" + Name + "' may write a count through '%n'");
  Value Result = {Number::inexact(variationOf(Arguments))};
  size_t Recorded = Found.Accesses.size();
  for (const Argument &A : Arguments) {
    if (!A.Given.Target)
      continue;
    const Place &At = *A.Given.Target;
    QualType T = elementTypeOf(A.Source->getType());
    bool IsFirst = &A == Arguments.data(), IsConst = T.isNull() || T.isConstQualified();
    Result.Target = Result.Target.value_or(At.anywhere());
    if (IsFirst && (Kind == CFunction::SetsText || Kind == CFunction::SetsBytes)) {
      // A whole array, or a whole object, has nothing left of its old value.
      bool IsArray = At.last().Is == Step::Element && At.last().Index.asConstant() == 0 &&
                     At.Steps.end()[-2].Ty->isConstantArrayType();
      Place Whole = IsArray ? At.prefix(At.Steps.size() - 1) : At;
      bool IsAll = Kind == CFunction::SetsText
                       ? IsArray
                       : !Whole.type().isNull() && !Whole.type()->isIncompleteType() &&
                             Whole.type()->isConstantSizeType() &&
                             Arguments.back().Given.N.asConstant() ==
                                 Ctx.getTypeSizeInChars(Whole.type()).getQuantity();
      for (const Argument &Source : Arguments.drop_front())
        if (Source.Given.Target)
          record(Source.Given.Target->anywhere(), Access::Read, nullptr);
      size_t Sources = Found.Accesses.size();
      change(IsAll ? Whole : At.anywhere(), nullptr,
             IsAll || At.last().hasIndex() ? Access::Overwrite : Access::Modify);
      for (Access &New : llvm::drop_begin(Found.Accesses, Sources))
        New.IsText = Kind == CFunction::SetsText;
      break;
    }
    if (Kind == CFunction::SetsScalars && !IsConst)
      change(At, nullptr, Access::Overwrite);
    else if ((Kind == CFunction::Changes || Kind == CFunction::Allocates) && !IsConst)
      change(At.anywhere(), nullptr, Access::Modify);
    else
      record(At.anywhere(), Access::Read, nullptr);
  }
  if (Name.contains("mem") && !Arguments.empty() && Arguments.back().Given.N.asConstant())
    for (Access &New : llvm::drop_begin(Found.Accesses, Recorded))
      New.HasFixedLength = true;
  if ((Kind == CFunction::Allocates || Name.contains("mem")) &&
      llvm::any_of(Arguments, [](const Argument &A) {
        return !A.Given.Target && A.Given.N.Varies == Variation::Data;
      }))
    note(Found.MayFault, "give '" + Name + "' a wrong size");
  if (Kind == CFunction::Allocates)
    Result.Target = fresh(Ctx.VoidTy).then({Step::Element, Ctx.VoidTy});
  // The tables of <ctype.h> are only read, and each thread has its own `errno`.
  if (Name == "__errno_location") {
    Result.Target = Errno;
  } else if (Name.starts_with("__ctype_")) {
    Result.Target = fresh(Ctx.VoidTy);
    Now.Stored[Result.Target->key()] = {*Result.Target,
                                        {.Target = fresh(Ctx.VoidTy).then({Step::Element})}};
  }
  return Result;
}

bool Walker::print(const Expr *E, StringRef Name, ArrayRef<Argument> Arguments) {
  if (E != Discarded || !isOneOf(Name, "printf fprintf puts fputs putchar fputc putc fflush"))
    return false;
  if (Name.ends_with("printf")) {
    size_t Position = Name == "fprintf";
    const auto *Format = Position < Arguments.size()
                             ? dyn_cast<StringLiteral>(bare(Arguments[Position].Source))
                             : nullptr;
    if (!Format || !Format->isOrdinary() || !onlyPrints(Format->getString()))
      return false;
  }
  std::optional<Place> Stream;
  auto IsStream = [](const Argument &A) {
    return libraryTypeOf(elementTypeOf(A.Source->getType())) == LibraryType::Stream;
  };
  for (const Argument &A : llvm::make_filter_range(Arguments, IsStream)) {
    if (!A.Given.Target || !A.Given.Target->isFixed() || A.Given.Target->Steps.size() != 2 ||
        !A.Given.Target->isOutside() || A.Given.Target->last().Is != Step::Pointee)
      return false;
    Stream = A.Given.Target;
  }
  if (!takeTurn(/*IsFinal=*/false))
    return false;
  if (Stream)
    Found.Streams.push_back(Stream->prefix(1));
  for (const Argument &A : Arguments)
    if (A.Given.Target && !IsStream(A))
      record(A.Given.Target->anywhere(), Access::Read, nullptr);
  return true;
}

/// The operators with which an iterator acts as a pointer.
std::optional<Value> Walker::viewOperation(const FunctionDecl *Callee,
                                           ArrayRef<Argument> Operands) {
  if (Operands.empty() || !Operands[0].At || !isPointerLike(Operands[0].At->type()))
    return std::nullopt;
  const Argument &View = Operands[0];
  Value Position = peek(*View.At);
  Value Amount = Operands.size() == 2 ? Operands[1].Given : Value{Number::constant(0)};
  OverloadedOperatorKind Operator = Callee->getOverloadedOperator();
  if (libraryTypeOf(View.At->type()) == LibraryType::Bit) {
    if (isa<CXXConversionDecl>(Callee))
      return Value{load(pointee(Position, {}), nullptr).N};
    // Neighbours share a word, also where an iterator has led to it.
    Place Word = pointee(Position, {});
    if (Word.last().hasIndex())
      Word.Steps.back().Index = Number::inexact(Variation::Inner);
    change(Word, nullptr, Access::Modify);
    return Value{.Target = View.At};
  }
  BinaryOperatorKind Code =
      llvm::is_contained({OO_Minus, OO_MinusEqual, OO_MinusMinus}, Operator) ? BO_Sub : BO_Add;
  switch (Operator) {
  case OO_PlusPlus:
  case OO_MinusMinus:
    Amount = {Number::constant(1)};
    [[fallthrough]];
  case OO_PlusEqual:
  case OO_MinusEqual:
    store(*View.At, arithmetic(Code, Position, Amount, Ctx.LongTy), View.Source, Access::Modify);
    return Callee->getReturnType()->isReferenceType() ? Value{.Target = View.At} : Position;
  case OO_Star:
  case OO_Arrow:
  case OO_Subscript:
  case OO_Plus:
  case OO_Minus:
    for (const Argument &Own : Operands)
      if (Own.At)
        record(*Own.At, Access::Read, Own.Source);
    Position = arithmetic(Code, Position, Amount, Ctx.LongTy);
    if (Position.Target && Operator != OO_Plus && Operator != OO_Minus)
      reach(*Position.Target);
    return Position;
  default:
    // The text of a string's view is compared too.
    if (Operator == OO_None || !Callee->getReturnType()->isBooleanType() ||
        isLibraryClass(View.At->type(), "basic_string_view"))
      return std::nullopt;
    for (const Argument &Own : Operands)
      if (Own.At)
        record(*Own.At, Access::Read, Own.Source);
    return Value{Number::inexact(variationOf(Operands))};
  }
}

/// What a method does to its own object. Returns the element or the object that it may give.
Value Walker::useObject(const CXXMethodDecl *Method, const Argument &Object,
                        ArrayRef<Argument> Arguments) {
  const Place &At = *Object.At;
  QualType T = At.type().isNull() ? Ctx.getCanonicalTagType(Method->getParent()) : At.type();
  std::string Name = Method->getNameAsString();
  LibraryType Kind = libraryTypeOf(Ctx.getCanonicalTagType(Method->getParent()));
  if (LibraryType Own = libraryTypeOf(T); Own != LibraryType::None)
    Kind = Own;
  Value Result = {Number::inexact(std::max(variationOf(Arguments), derivedFrom(At.variation())))};
  if (Name == "use_count" || (Name == "unique" && Method->isConst()) ||
      (Name == "capacity" && isShared(At) && isCovered(At, Now.Defined)))
    doubt("the result of '" + Name + "' depends on other iterations");
  bool IsSubscript = Kind == LibraryType::Sequence && Name == "operator[]";
  if (!IsSubscript && !IsInRange &&
      (isOneOf(Name, "front back top operator* operator-> erase") || Name.starts_with("pop") ||
       (Kind == LibraryType::View && Name == "operator[]")))
    note(Found.MayFault, "find nothing for '" + Name + "'");
  if (Kind == LibraryType::View) {
    if (!isAccessor(Method) && !At.isFixed() && isLibraryClass(T, "shared_ptr"))
      doubt("it may run the deleter of a shared pointer");
    Result.Target = pointee(load(At, Object.Source), {});
    if (!isOneOf(Name, "size empty length begin data front get end use_count"))
      record(*(Result.Target = Result.Target->anywhere(Result.N.Varies)), Access::Read, nullptr);
    else if (Name == "end")
      Result.Target = Result.Target->anywhere();
    if (!isAccessor(Method))
      change(At, Object.Source, Access::Modify);
    return Result;
  }

  QualType Returned = Method->getReturnType(), Element = Returned.getNonReferenceType();
  if (!Returned->isReferenceType())
    Element = elementTypeOf(Returned);
  Number Index = Result.N;
  if (Kind == LibraryType::Sequence && isOneOf(Name, "operator[] at") && Arguments.size() == 1 &&
      Arguments[0].Source->getType()->isIntegerType())
    Index = Arguments[0].Given.N;
  else if (isOneOf(Name, "begin cbegin data c_str front get operator* operator->"))
    Index = Number::constant(0);
  Result.Target = At.then({.Is = Step::Element, .Ty = Element, .Index = Index});
  Place Header = At.then({Step::Header, Ctx.CharTy});
  if (IsSubscript)
    reach(*Result.Target);
  if (!isAccessor(Method) && Name == "operator[]" && isShared(At) && !isCovered(At, Now.Defined)) {
    if (!Marked.Promised)
      refuse(Reason::CarriedVariable,
             "'[]' may add a key to '" + At.name() + "', which its iterations share",
             "look keys up with 'at' or 'find', and add them outside the loop");
    record(Header, Access::Read, nullptr);
    Found.Lookups[Here] = {At, Access::Read, Here, Current->Caller ? nullptr : Here};
  } else if (!isAccessor(Method)) {
    bool Replaces = isOneOf(Name, "operator= clear assign") ||
                    (Name == "seed" && T->getAsRecordDecl()->getName().ends_with("_engine"));
    // Only another valarray gives one its size.
    if (isLibraryClass(T, "valarray"))
      Replaces = Replaces && isLibraryClass(Arguments[0].Source->getType(), "valarray");
    change(At, Object.Source, Replaces ? Access::Overwrite : Access::Modify);
    if (Returned->isReferenceType() && Element->getAsRecordDecl() == Method->getParent())
      Result.Target = At;
  } else if (libraryTypeOf(Returned) == LibraryType::Bit ||
             (Element == Ctx.BoolTy && !Returned->isReferenceType())) {
    // Neighbours share a word.
    Result.Target = Header;
  } else if (isOneOf(Name, "size length empty capacity")) {
    record(Header, Access::Read, nullptr);
    if (Place Count = At.then({Step::Header, Ctx.getSizeType()}); Name != "empty")
      Result.N = peek(Count).N;
    if (Name == "capacity")
      Result.N = Number::inexact(derivedFrom(At.variation()));
  } else {
    bool OnlyLeads = (Returned->isReferenceType() || isPointerLike(Returned)) &&
                     (Kind == LibraryType::Sequence || Arguments.empty());
    record(OnlyLeads ? Header : At, Access::Read, Object.Source);
  }
  return Result;
}

/// Whether the parameter takes anything as it comes, and so says nothing of what is done to it.
static bool isForwarding(const FunctionDecl *Callee) {
  const FunctionTemplateDecl *Pattern = Callee->getPrimaryTemplate();
  return Pattern && llvm::any_of(Pattern->getTemplatedDecl()->parameters(), [](const auto *P) {
           QualType T = P->getType().getNonPackExpansionType();
           return T->isRValueReferenceType() && T->getPointeeType()->isTemplateTypeParmType();
         });
}

std::optional<Place> Walker::rangeOf(const FunctionDecl *Callee, ArrayRef<Argument> Arguments) {
  SmallVector<const Place *, 3> Ends;
  for (const Argument &A : Arguments)
    if (A.Given.Target)
      Ends.push_back(&*A.Given.Target);
  if (Ends.size() < 2 || Ends.size() != iteratorsOfOneRange(Callee) || !Ends[0]->isOutside() ||
      Ends[0]->key().empty() || !Ends[0]->last().hasIndex())
    return std::nullopt;
  Place Range = *Ends[0];
  Number &Index = Range.Steps.back().Index;
  Number Last = Ends.back()->last().Index - Index - Number::constant(1);
  if (!Last.IsExact || Last.degreeOf(Number::Iteration) != 0 ||
      !Value{.Target = Range.anywhere()}.isSame({.Target = Ends.back()->anywhere()}))
    return std::nullopt;
  Last.Varies = Variation::Inner;
  Number Offset = invariant("range" + Last.key(), {.Range = std::pair(Number(), Last)});
  Offset.Varies = Variation::Inner;
  Index = Index + Offset;
  Range.Steps.back().Spelling = nullptr;
  return Range;
}

std::optional<Place> Walker::useArguments(const FunctionDecl *Callee, StringRef Name,
                                          ArrayRef<Argument> Arguments) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  bool IsMember = Method && Name == Callee->getNameAsString();
  Writes Written = IsMember ? Writes::None : writesOfAlgorithm(Name);
  const Argument *LastRange = nullptr;
  for (const Argument &A : Arguments)
    LastRange = A.Given.Target ? &A : LastRange;
  std::optional<Place> Range, Only = rangeOf(Callee, Arguments);
  for (const Argument &A : Arguments) {
    QualType T = A.Source->getType();
    LibraryType Kind = libraryTypeOf(T);
    const auto *Default = dyn_cast<CXXDefaultArgExpr>(A.Source);
    if (T->isPointerType() && bare(Default ? Default->getExpr() : A.Source)
                                  ->isNullPointerConstant(Ctx, Expr::NPC_NeverValueDependent))
      continue;
    if (Kind == LibraryType::Synchronizer) {
      Found.Synchronizes = true;
      doubt("it makes an atomic access or takes a lock");
      continue;
    }
    if (Kind == LibraryType::Stream && A.At && A.At->isOutside() && A.At->isFixed()) {
      doubt("it uses a stream");
      takeTurn(/*IsFinal=*/false);
      continue;
    }
    if (A.Given.Target && isPointerLike(T)) {
      QualType Element = elementTypeOf(T);
      Place Elements = Only.value_or(A.Given.Target->anywhere());
      if (Only)
        reach(Elements);
      // As in `text.copy(buffer, n)`.
      bool IsOutput =
          IsMember && !Callee->getPrimaryTemplate() && T->isPointerType() && A.Source->isPRValue();
      bool IsConst = (Written == Writes::None && !IsOutput) ||
                     (Written == Writes::Last && &A != LastRange) ||
                     (!Element.isNull() && Element.isConstQualified());
      if (IsConst)
        record(Elements, Access::Read, nullptr);
      else
        change(Elements, nullptr,
               Written == Writes::Last || isOneOf(Name, "fill fill_n iota generate")
                   ? Access::Overwrite
                   : Access::Modify);
      Range = Range.value_or(Elements);
      T = Elements.type().isNull() ? Ctx.CharTy : Elements.type();
    }
    if (!isSelfContained(T) && (Kind != LibraryType::Stream || !A.At))
      doubt("it gives '" + Name + "' a '" + T.getAsString(Ctx.getPrintingPolicy()) +
            "', which may lead to any memory");
    if (!A.At || !A.Source->isGLValue())
      continue;
    bool IsKept =
        A.Source->getType().isConstQualified() || A.Source->getType()->isFunctionType() ||
        (A.Source->isLValue() && Written == Writes::None && !Name.starts_with("operator>>") &&
         (isForwarding(Callee) || (!IsMember && !Name.starts_with("operator"))));
    const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
    if (IsKept || (Class && Class->isLambda()) ||
        (A.Source->isXValue() && T.isTriviallyCopyableType(Ctx)))
      record(*A.At, Access::Read, A.Source);
    else
      change(*A.At, A.Source, Access::Modify);
    if (!Range && (Kind == LibraryType::Sequence || Kind == LibraryType::Owner || T->isArrayType()))
      Range = A.At->then({Step::Element, elementTypeOf(T)}).anywhere();
  }
  return Range;
}

/// The library's own accesses are already recorded, so a callback's matter only where they go to
/// other memory, or write.
void Walker::callBack(const FunctionDecl *Callee, ArrayRef<Argument> Arguments,
                      const std::optional<Place> &Range) {
  std::vector<Place> Ranges;
  if (Range)
    Ranges.push_back(*Range);
  bool HasOnlyThat = rangeOf(Callee, Arguments).has_value();
  for (const Argument &A : Arguments)
    if (!HasOnlyThat && A.Given.Target && A.Given.Target->isOutside() &&
        llvm::none_of(Ranges, [&](const Place &Known) {
          return Value{.Target = Known}.isSame({.Target = A.Given.Target->anywhere()});
        }))
      Ranges.push_back(A.Given.Target->anywhere());
  // Each pass gives the references another of the ranges that have their type.
  auto ElementOf = [&](QualType T, size_t Pass) -> std::optional<Place> {
    for (size_t Count = 0; Count < Ranges.size(); ++Count)
      if (const Place &At = Ranges[(Pass + Count) % Ranges.size()];
          !At.type().isNull() && Ctx.hasSameUnqualifiedType(T, At.type()))
        return At;
    return std::nullopt;
  };
  for (const FunctionDecl *Own : Library.of(Callee)) {
    const FunctionDecl *Definition = nullptr;
    const auto *Method = dyn_cast<CXXMethodDecl>(Own);
    if (!Own->hasBody(Definition) || Depth > MaxNesting * 5 ||
        (Method && Method->isVirtual() && !Method->getParent()->isEffectivelyFinal())) {
      doubt("it calls '" + Own->getNameAsString() + "'");
      continue;
    }
    bool IsLambda = Method && Method->getParent()->isLambda();
    // Such as an `operator==` that is not const.
    bool MayChangeElement = Method && Method->isInstance() && !Method->isConst() &&
                            !isa<CXXConstructorDecl, CXXDestructorDecl>(Method) &&
                            Method->getOverloadedOperator() != OO_Equal;
    Place This = {{Step{Step::Private}}};
    for (const Argument &A : Arguments)
      if (IsLambda && A.Source && A.Source->getType()->getAsCXXRecordDecl() == Method->getParent())
        This = bare(A.Source)->isGLValue() ? place(bare(A.Source)) : *A.At;
    // A lambda's second call sees what the first has left.
    for (size_t Pass = 0; Pass < std::max<size_t>(1 + IsLambda, Ranges.size()); ++Pass) {
      if (MayChangeElement)
        This = ElementOf(Method->getFunctionObjectParameterType(), Pass).value_or(This);
      std::vector<Argument> Given;
      for (const ParmVarDecl *Parameter : Definition->parameters()) {
        bool IsReference = Parameter->getType()->isReferenceType();
        QualType T = Parameter->getType().getNonReferenceType();
        Place At = IsReference ? ElementOf(T, Pass).value_or(fresh(T)) : fresh(T);
        Given.push_back({nullptr, At, IsReference ? Value{.Target = At} : initialValue(At)});
      }
      branch([&] { follow(Definition, This, Given); });
    }
  }
}

Value Walker::libraryCall(const Expr *E, const FunctionDecl *Callee,
                          const std::optional<Argument> &Object, ArrayRef<Argument> Arguments) {
  std::string Name = Callee->getNameAsString();
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  bool Constructs = isa<CXXConstructorDecl>(Callee);
  if (Arguments.size() == 1 && !Method && Arguments[0].At &&
      isOneOf(Name, "move forward addressof __addressof as_const move_if_noexcept"))
    return {.Target = Arguments[0].At};
  if (const FunctionDecl *Definition = nullptr;
      !Method && isOneOf(Name, "begin end cbegin cend data size ssize empty") &&
      Callee->hasBody(Definition))
    return follow(Definition, {}, Arguments);
  std::vector<Argument> Operands = Arguments.vec();
  if (Object && !Constructs)
    Operands.insert(Operands.begin(), *Object);
  if (llvm::any_of(Operands, [](const Argument &A) { return isAdaptor(A.Source->getType()); }))
    doubt("it uses an iterator that cannot be followed");
  if (Callee->isOverloadedOperator() ||
      (Object && libraryTypeOf(Object->At->type()) == LibraryType::Bit && !Constructs))
    if (std::optional<Value> Known = viewOperation(Callee, Operands))
      return *Known;
  LibraryType Kind =
      Method ? libraryTypeOf(Ctx.getCanonicalTagType(Method->getParent())) : LibraryType::None;
  if (Constructs && Kind == LibraryType::View && !Arguments.empty()) {
    const Argument &First = Arguments[0];
    if (First.At)
      record(First.Given.Target ? *First.At : First.At->then({Step::Header, Ctx.CharTy}),
             Access::Read, First.Source);
    QualType Made = E->getType(), Given = First.Source->getType();
    if (isLibraryClass(Made, "shared_ptr") && Arguments.size() > 1)
      doubt("it makes a shared pointer from two arguments");
    if (First.At && First.Source->isXValue() && !Given.isConstQualified() &&
        Given.isDestructedType())
      change(*First.At, First.Source, Access::Modify);
    // It counts in the other direction.
    if (First.Given.Target && isLibraryClass(Made, "reverse_iterator") &&
        !Ctx.hasSameUnqualifiedType(Made, Given))
      return {.Target = First.Given.Target->anywhere()};
    if (First.Given.Target || !First.At)
      return First.Given;
    return {.Target = First.At->then({Step::Element, elementTypeOf(First.At->type())})};
  }
  if (mayThrow(Callee, Name))
    noteThrow(E);

  // The algorithms of `std::ranges` are objects.
  bool HasObject = Object && !Constructs;
  if (const auto *Named = HasObject ? dyn_cast<DeclRefExpr>(bare(Object->Source)) : nullptr;
      Named && isLibrary(Named->getDecl()) && Callee->getOverloadedOperator() == OO_Call) {
    Name = Named->getDecl()->getNameAsString();
    HasObject = false;
  }
  std::optional<Place> Range = useArguments(Callee, Name, Arguments);
  Value Result = {Number::inexact(variationOf(Operands))};
  if (Range)
    Result.Target = Range->anywhere();
  if (!Method && isOneOf(Name, "advance next prev"))
    note(Found.MayFault, "go past the end with '" + Name + "'");
  bool IsAccess = HasObject && isAccessor(Method) &&
                  (Kind == LibraryType::Sequence || Kind == LibraryType::View) &&
                  isOneOf(Name, "operator[] at size length empty begin end cbegin cend data front "
                                "back get operator* operator->");
  Found.IsLight &= IsAccess || llvm::all_of(Operands, [](const Argument &A) {
                     QualType T = A.Source->getType();
                     return T->isArithmeticType() || !complexPartOf(T).isNull();
                   });
  if (Kind == LibraryType::Synchronizer) {
    Found.Synchronizes = true;
    doubt("it makes an atomic access or takes a lock");
    // What a counter has reached depends on the order.
    if (HasObject && E != Discarded && !Method->isConst() &&
        (Callee->isOverloadedOperator() || StringRef(Name).starts_with("fetch_")) &&
        isShared(*Object->At))
      refuse(Reason::CarriedVariable,
             "it uses the value of '" + Object->At->name() +
                 "', which depends on the order of its iterations",
             "work out that value from the loop's counter");
    return {Number::inexact(Variation::Data)};
  }
  const Argument *Stream = Operands.empty() ? nullptr : &Operands[0];
  if (Stream && Stream->At && libraryTypeOf(Stream->At->type()) == LibraryType::Stream) {
    if (Stream->At->root().Is != Step::Private) {
      doubt("it uses a stream");
      if (Stream->At->isFixed())
        takeTurn(/*IsFinal=*/false);
    }
    callBack(Callee, Arguments, Range);
    return {Result.N, Stream->At};
  }
  if (HasObject) {
    Result = useObject(Method, *Object, Arguments);
  } else if (Callee->getReturnType()->isReferenceType() && Name != "get") {
    // One of the arguments, all of which have been read.
    QualType T = Callee->getReturnType().getNonReferenceType();
    Result.Target =
        T.isConstQualified() && isSelfContained(T) ? std::optional(fresh(T)) : std::nullopt;
    if (Result.Target)
      Now.Stored[Result.Target->key()] = {*Result.Target, {Result.N}};
  }
  QualType Own = Object ? Object->At->type() : QualType();
  bool HasHiddenState =
      !Object && Arguments.empty() && !Callee->isConstexpr() && Name != "make_unique";
  if (HasHiddenState || (Object && (HasObject || Constructs) && !IsAccess && !Own.isNull() &&
                         Kind != LibraryType::View && !isSelfContained(Own)))
    doubt("it calls '" + Name + "'");
  if (!IsAccess)
    callBack(Callee, Arguments, Range);
  return Result;
}

} // namespace parloop::host
