#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace parloop::host {

bool isOneOf(StringRef Name, StringRef Words) {
  return llvm::is_contained(llvm::split(Words, ' '), Name);
}

bool isLibrary(const Decl *D) {
  const NamespaceDecl *Outermost = nullptr;
  for (const DeclContext *Around = D->getDeclContext(); Around; Around = Around->getParent())
    Outermost = isa<NamespaceDecl>(Around) ? cast<NamespaceDecl>(Around) : Outermost;
  // The program may specialise `std::hash`.
  return Outermost && isOneOf(Outermost->getName(), "std __gnu_cxx __gnu_debug") &&
         D->getASTContext().getSourceManager().isInSystemHeader(D->getLocation());
}

bool isLibraryClass(QualType T, StringRef Names) {
  const RecordDecl *Class = T.isNull() ? nullptr : T->getAsRecordDecl();
  return Class && isLibrary(Class) && isOneOf(Class->getName(), Names);
}

LibraryType libraryTypeOf(QualType T) {
  if (T.isNull())
    return LibraryType::None;
  if (T->isAtomicType())
    return LibraryType::Synchronizer;
  const RecordDecl *Class = T->getAsRecordDecl();
  StringRef Name = Class && Class->getIdentifier() ? Class->getName() : "";
  if (Name == "_IO_FILE")
    return LibraryType::Stream;
  if (!Class || !isLibrary(Class))
    return LibraryType::None;
  if (isOneOf(Name, "vector basic_string array deque valarray unique_ptr"))
    return LibraryType::Sequence;
  if (Name.ends_with("_engine") || Name.ends_with("_distribution") ||
      isOneOf(Name, "map set multimap multiset unordered_map unordered_set unordered_multimap "
                    "unordered_multiset list forward_list stack queue priority_queue pair tuple "
                    "optional variant monostate complex bitset allocator char_traits hash less "
                    "greater equal_to plus multiplies default_delete strong_ordering "
                    "partial_ordering weak_ordering nullopt_t seed_seq"))
    return LibraryType::Owner;
  if (isOneOf(Name, "_Bit_reference __bit_reference __bit_const_reference reference"))
    return LibraryType::Bit;
  if (Name.contains("stream") || Name == "basic_ios" || Name == "ios_base")
    return LibraryType::Stream;
  // An inserter has no position: it changes its container.
  if ((Name.contains_insensitive("iterator") && !Name.contains("insert")) ||
      isOneOf(Name, "__wrap_iter span basic_string_view shared_ptr __shared_ptr "
                    "__shared_ptr_access initializer_list reference_wrapper"))
    return LibraryType::View;
  if (Name.contains("atomic") || Name.contains("mutex") || Name.contains("lock_guard") ||
      Name.ends_with("_lock") || Name.contains("semaphore") || Name == "once_flag")
    return LibraryType::Synchronizer;
  return LibraryType::Other;
}

SmallVector<QualType> typeArgumentsOf(QualType T) {
  SmallVector<QualType> Types;
  if (const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(T->getAsRecordDecl()))
    for (const TemplateArgument &Given : Class->getTemplateArgs().asArray())
      for (const TemplateArgument &One :
           Given.getKind() == TemplateArgument::Pack ? Given.pack_elements() : ArrayRef(Given))
        if (One.getKind() == TemplateArgument::Type)
          Types.push_back(One.getAsType());
  return Types;
}

QualType elementTypeOf(QualType T) {
  if (T.isNull() || T->isPointerType())
    return T.isNull() ? T : T->getPointeeType();
  if (const ArrayType *Array = T->getAsArrayTypeUnsafe())
    return Array->getElementType();
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return {};
  for (StringRef Name : {"value_type", "element_type"})
    for (const NamedDecl *Found : Class->lookup(&Class->getASTContext().Idents.get(Name)))
      if (const auto *Alias = dyn_cast<TypedefNameDecl>(Found))
        return Alias->getUnderlyingType();
  return {};
}

CXXConstructorDecl *emptyConstructorOf(QualType T) {
  if (libraryTypeOf(T) == LibraryType::None || T->isAtomicType())
    return nullptr;
  for (CXXConstructorDecl *Constructor : T->getAsCXXRecordDecl()->ctors())
    if (Constructor->getNumParams() == 0 && Constructor->isUsed())
      return Constructor;
  return nullptr;
}

static bool isSelfContained(QualType T, llvm::SmallPtrSetImpl<const RecordDecl *> &Seen) {
  T = QualType(T->getBaseElementTypeUnsafe(), 0);
  const RecordDecl *Class = T->getAsRecordDecl();
  if (!Class)
    return T->isArithmeticType() || T->isEnumeralType() || T->isVectorType() || T->isVoidType();
  if (!Seen.insert(Class).second)
    return true;
  auto IsOwn = [&](QualType Part) { return isSelfContained(Part, Seen); };
  if (LibraryType Kind = libraryTypeOf(T); Kind != LibraryType::None)
    return (Kind == LibraryType::Sequence || Kind == LibraryType::Owner ||
            Class->getName().contains("stringstream")) &&
           llvm::all_of(typeArgumentsOf(T), IsOwn);
  Class = Class->getDefinition();
  const auto *Derived = dyn_cast_or_null<CXXRecordDecl>(Class);
  // What a lambda captures is followed when it is called.
  if (!Class || (Derived && Derived->isLambda()))
    return Class != nullptr;
  return llvm::all_of(Class->fields(),
                      [&](const FieldDecl *F) { return !F->isMutable() && IsOwn(F->getType()); }) &&
         (!Derived || (!Derived->isDynamicClass() &&
                       llvm::all_of(Derived->bases(), [&](const CXXBaseSpecifier &Base) {
                         return IsOwn(Base.getType());
                       })));
}

bool isSelfContained(QualType T) {
  llvm::SmallPtrSet<const RecordDecl *, 8> Seen;
  return !T.isNull() && isSelfContained(T, Seen);
}

bool isAdaptor(QualType T) {
  if (libraryTypeOf(T) != LibraryType::View)
    return false;
  const RecordDecl *Class = T->getAsRecordDecl();
  const auto *Around = dyn_cast<RecordDecl>(Class->getDeclContext());
  return (Around && Around->getName().ends_with("_view") && Around->getName() != "iota_view") ||
         Class->getName().contains("regex") || Class->getName().contains("directory") ||
         llvm::any_of(typeArgumentsOf(T), isAdaptor);
}

bool hasOwnOrder(QualType T) {
  return llvm::any_of(typeArgumentsOf(T), [](QualType Part) {
    const CXXRecordDecl *Class = Part->getAsCXXRecordDecl();
    return Class && Class->hasDefinition() && !Class->isEmpty() &&
           !Class->lookup(Class->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call))
                .empty();
  });
}

bool replacesAllocator(ASTContext &Ctx) {
  auto IsDefined = [&](DeclarationName Name) {
    return llvm::any_of(Ctx.getTranslationUnitDecl()->lookup(Name), [](const NamedDecl *D) {
      const auto *F = dyn_cast<FunctionDecl>(D);
      return F && F->hasBody() && !F->isInlined();
    });
  };
  return IsDefined(&Ctx.Idents.get("malloc")) ||
         llvm::any_of(std::array{OO_New, OO_Array_New, OO_Delete, OO_Array_Delete}, [&](auto Own) {
           return IsDefined(Ctx.DeclarationNames.getCXXOperatorName(Own));
         });
}

/// Appends the types of the scalars of \p T, in the order of their addresses.
static void flatten(QualType T, SmallVectorImpl<QualType> &Scalars) {
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  // The elements of these do not all follow their pointers.
  if (!Class || isLibraryClass(T, "reverse_iterator _Deque_iterator"))
    return Scalars.push_back(T);
  for (const CXXBaseSpecifier &Base : Class->bases())
    flatten(Base.getType(), Scalars);
  for (const FieldDecl *Field : Class->fields())
    flatten(Field->getType(), Scalars);
}

bool startsWithPointer(QualType T, bool WithEnd) {
  QualType Element = elementTypeOf(T);
  SmallVector<QualType> Scalars;
  if (!Element.isNull())
    flatten(T, Scalars);
  auto Leads = [&](QualType Scalar) {
    return Scalar->isPointerType() && Scalar->getPointeeType()->getCanonicalTypeUnqualified() ==
                                          Element->getCanonicalTypeUnqualified();
  };
  return Scalars.size() > WithEnd && Leads(Scalars[0]) && Leads(Scalars[WithEnd]);
}

bool isAccessor(const CXXMethodDecl *Method) {
  // These distributions keep nothing between draws.
  if (Method->isConst() ||
      (Method->getOverloadedOperator() == OO_Call &&
       isOneOf(Method->getParent()->getName(), "uniform_int_distribution uniform_real_distribution "
                                               "bernoulli_distribution exponential_distribution")))
    return true;
  if (Method->getReturnType()->isVoidType())
    return false;
  return llvm::any_of(Method->getParent()->lookup(Method->getDeclName()), [](const NamedDecl *D) {
    const auto *Twin = dyn_cast_or_null<CXXMethodDecl>(D->getUnderlyingDecl()->getAsFunction());
    return Twin && Twin->isConst() && Twin->getOverloadedOperator() != OO_Equal;
  });
}

bool mayThrow(const FunctionDecl *Callee, StringRef Name) {
  if (isOneOf(Name, "at substr value any_cast stoi stol stoll stoul stoull stof stod stold "
                    "to_ulong to_ullong test"))
    return true;
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (!Method)
    return Name == "get" && !Callee->getType()->castAs<FunctionProtoType>()->isNothrow();
  StringRef Class = Method->getParent()->getName();
  if (Class == "bitset")
    return Callee->getNumParams() != 0 && !Callee->isOverloadedOperator() &&
           !Callee->getType()->castAs<FunctionProtoType>()->isNothrow();
  // These take a position, which they test: it comes first, or after another string.
  if (!Class.contains("string") || Callee->getNumParams() < 2)
    return false;
  QualType First = Callee->getParamDecl(0)->getType();
  return isOneOf(Name, "compare copy") ||
         (isOneOf(Name, "insert erase replace") && First->isIntegerType()) ||
         (First->isReferenceType() && Callee->getParamDecl(1)->getType()->isIntegerType() &&
          (isa<CXXConstructorDecl>(Callee) || isOneOf(Name, "append assign")));
}

Writes writesOfAlgorithm(StringRef Name) {
  if (Name.starts_with("find") || Name.starts_with("make_") || Name.starts_with("is_") ||
      Name.starts_with("operator") ||
      isOneOf(Name, "accumulate reduce inner_product transform_reduce count count_if all_of any_of "
                    "none_of equal mismatch search search_n adjacent_find min max minmax clamp "
                    "min_element max_element minmax_element lower_bound upper_bound equal_range "
                    "binary_search partition_point includes lexicographical_compare distance next "
                    "prev get get_if format"))
    return Writes::None;
  if ((Name.contains("copy") && Name != "partition_copy") || Name.starts_with("set_") ||
      isOneOf(Name, "transform merge partial_sum adjacent_difference"))
    return Writes::Last;
  return Writes::All;
}

size_t iteratorsOfOneRange(const FunctionDecl *Callee) {
  std::string Name = Callee->getNameAsString();
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee)) {
    bool Fills = isa<CXXConstructorDecl>(Method) || Name == "assign";
    return Fills && Method->getPrimaryTemplate() && Method->getParent()->getName() == "vector" ? 2
                                                                                               : 0;
  }
  if (isOneOf(Name, "nth_element partial_sort rotate inplace_merge"))
    return 3;
  return isOneOf(Name, "sort stable_sort reverse partition stable_partition unique make_heap "
                       "sort_heap count_if min_element max_element is_sorted")
             ? 2
             : 0;
}

bool onlyPrints(StringRef Format) {
  while (!(Format = Format.split('%').second).empty()) {
    Format = Format.ltrim("0123456789$#-+ '.*hlLqjzt");
    if (Format.starts_with("n") || Format.starts_with("m"))
      return false;
    Format = Format.substr(1);
  }
  return true;
}

CFunction classifyFunction(const FunctionDecl *Callee, StringRef Name) {
  const ASTContext &Ctx = Callee->getASTContext();
  unsigned Id = Callee->getBuiltinID();
  if (!Id && !Callee->isReplaceableGlobalAllocationFunction() &&
      !Ctx.getSourceManager().isInSystemHeader(Callee->getFirstDecl()->getLocation()))
    return CFunction::Unknown;
  Name.consume_front("__builtin_");
  if (Callee->isReplaceableGlobalAllocationFunction() ||
      isOneOf(Name, "malloc calloc aligned_alloc realloc strdup strndup free alloca"))
    return CFunction::Allocates;
  if (isOneOf(Name, "printf vprintf puts putchar wprintf scanf getchar perror __printf_chk"))
    return CFunction::Prints;
  if (isOneOf(Name, "rand random srand srandom drand48 lrand48 mrand48 srand48 strtok localtime "
                    "gmtime asctime ctime setlocale setenv putenv"))
    return CFunction::HasState;
  if (isOneOf(Name, "sprintf snprintf vsnprintf strcpy"))
    return CFunction::SetsText;
  if (isOneOf(Name, "memset memcpy memmove strncpy"))
    return CFunction::SetsBytes;
  if (isOneOf(Name, "strcat strncat sscanf rand_r erand48 nrand48 jrand48"))
    return CFunction::Changes;
  if (Name.starts_with("strto") && !Name.starts_with("strtok"))
    return CFunction::SetsScalars;
  for (StringRef Stem : {"frexp", "modf", "sincos", "remquo"})
    if (Name.starts_with(Stem) || Name.ends_with("_overflow"))
      return CFunction::SetsScalars;
  const Builtin::Context &Builtins = Ctx.BuiltinInfo;
  bool IsMaths = Id && (Builtins.isConstWithoutErrnoAndExceptions(Id) ||
                        Builtins.isConstWithoutExceptions(Id) || Builtins.isConst(Id));
  if (IsMaths || Callee->hasAttr<ConstAttr>() || Callee->hasAttr<PureAttr>() ||
      isOneOf(Name,
              "strlen strcmp strncmp strchr strrchr strstr memcmp memchr atoi atol atoll "
              "atof toupper tolower isalpha isdigit isalnum isspace isupper islower ispunct "
              "isxdigit isprint __errno_location lgamma lgammaf lgammal expect prefetch assume"))
    return CFunction::Reads;
  return CFunction::Unknown;
}

const Callbacks::List &Callbacks::calleesOf(const FunctionDecl *Caller) {
  auto [Known, IsNew] = Direct.try_emplace(Caller);
  List &Found = Known->second;
  if (!IsNew)
    return Found;
  auto AddDestructor = [&](QualType T) {
    const CXXRecordDecl *Class = T->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (Class && Class->hasDefinition() && !Class->hasTrivialDestructor() && Class->getDestructor())
      Found.insert(Class->getDestructor());
  };
  SmallVector<const Stmt *> Pending = {Caller->getBody(Caller)};
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Caller))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      Pending.push_back(Initializer->getInit());
  if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(Caller)) {
    for (const FieldDecl *Field : Destructor->getParent()->fields())
      AddDestructor(Field->getType());
    for (const CXXBaseSpecifier &Base : Destructor->getParent()->bases())
      AddDestructor(Base.getType());
  }
  // A shared pointer destroys its object through a virtual function.
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Caller);
      Method && !Method->isConst() && !isa<CXXConstructorDecl>(Method))
    if (QualType Own = Method->getFunctionObjectParameterType(); isLibraryClass(Own, "shared_ptr"))
      llvm::for_each(typeArgumentsOf(Own), AddDestructor);
  while (!Pending.empty()) {
    const Stmt *S = Pending.pop_back_val();
    if (!S)
      continue;
    if (const auto *Call = dyn_cast<CallExpr>(S); Call && Call->getDirectCallee())
      Found.insert(Call->getDirectCallee());
    if (const auto *Made = dyn_cast<CXXConstructExpr>(S)) {
      Found.insert(Made->getConstructor());
      AddDestructor(Made->getType());
    }
    if (const auto *Delete = dyn_cast<CXXDeleteExpr>(S))
      AddDestructor(Delete->getDestroyedType());
    llvm::append_range(Pending, S->children());
  }
  return Found;
}

const Callbacks::List &Callbacks::of(const FunctionDecl *Callee) {
  auto [Known, IsNew] = Reached.try_emplace(Callee);
  List Seen;
  if (IsNew)
    Seen.insert(Callee);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    const FunctionDecl *F = Seen[Next];
    const SourceManager &Sources = F->getASTContext().getSourceManager();
    if (F->isExternC() && classifyFunction(F, F->getNameAsString()) == CFunction::HasState)
      Known->second.insert(F);
    else if (F == Callee || isLibrary(F) || Sources.isInSystemHeader(F->getLocation()))
      Seen.insert_range(calleesOf(F));
    else if (!F->getBuiltinID() && !F->isTrivial() &&
             (F->hasBody() || !F->isReplaceableGlobalAllocationFunction()))
      Known->second.insert(F);
  }
  return Known->second;
}

} // namespace parloop::host
