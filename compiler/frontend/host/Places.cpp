#include "compiler/frontend/host/Places.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace parloop::host {

/// Beyond this, a polynomial is of no use in a subscript.
static constexpr size_t MaxTerms = 16;

Number Number::constant(int64_t Value) {
  Number N;
  if (Value != 0)
    N.Terms[{}] = Value;
  return N;
}

Number Number::symbol(unsigned Id, Variation Varies) { return {{{{Id}, 1}}, Varies}; }

std::optional<int64_t> Number::asConstant() const {
  if (!IsExact || Terms.size() > Terms.count({}))
    return std::nullopt;
  return Terms.empty() ? 0 : Terms.begin()->second;
}

static void addTerm(Number &To, const std::vector<unsigned> &Factors, int64_t Scale) {
  int64_t &Sum = To.Terms[Factors];
  To.IsExact &= !__builtin_add_overflow(Sum, Scale, &Sum) && Factors.size() <= MaxTerms;
  if (Sum == 0)
    To.Terms.erase(Factors);
}

static Number settled(const Number &N) {
  return N.IsExact && N.Terms.size() <= MaxTerms
             ? N
             : Number::inexact(std::max(N.Varies, Variation::Inner));
}

Number operator+(const Number &A, const Number &B) {
  Number Sum = {A.Terms, std::max(A.Varies, B.Varies), A.IsExact && B.IsExact};
  for (const auto &[Factors, Scale] : B.Terms)
    addTerm(Sum, Factors, Scale);
  return settled(Sum);
}

Number operator*(const Number &A, const Number &B) {
  Number Product = {{}, std::max(A.Varies, B.Varies), A.IsExact && B.IsExact};
  for (const auto &[Left, LeftScale] : A.Terms)
    for (const auto &[Right, RightScale] : B.Terms) {
      std::vector<unsigned> Factors;
      std::ranges::merge(Left, Right, std::back_inserter(Factors));
      int64_t Scale = 0;
      Product.IsExact &= !__builtin_mul_overflow(LeftScale, RightScale, &Scale);
      addTerm(Product, Factors, Scale);
    }
  return settled(Product);
}

unsigned Number::degreeOf(unsigned Id) const {
  unsigned Degree = 0;
  for (const auto &[Factors, Scale] : Terms)
    Degree = std::max<unsigned>(Degree, llvm::count(Factors, Id));
  return Degree;
}

Number Number::coefficientOf(unsigned Id) const {
  Number Result = {{}, Variation::None, IsExact};
  for (const auto &[Factors, Scale] : Terms)
    if (std::vector<unsigned> Rest = Factors; std::erase(Rest, Id) == 1)
      addTerm(Result, Rest, Scale);
  return Result;
}

Number Number::substitute(unsigned Id, const Number &By) const {
  return *this + coefficientOf(Id) * (By - symbol(Id, Variation::None));
}

Number Number::joined(const Number &Other) const {
  return *this == Other ? *this : inexact(std::max({Varies, Other.Varies, Variation::Inner}));
}

std::string Number::key() const {
  std::string Key;
  for (const auto &[Factors, Scale] : Terms) {
    Key += "+" + llvm::itostr(Scale);
    for (unsigned Id : Factors)
      Key += "*" + llvm::utostr(Id);
  }
  return Key;
}

Variation Place::variation() const {
  Variation Most = root().Is == Step::Unknown ? Variation::Data : Variation::None;
  for (const Step &S : Steps)
    Most = std::max(Most, S.Index.Varies);
  return Most;
}

size_t Place::fixedLength() const {
  return llvm::find_if(Steps, [](const Step &S) { return !S.Index.isFixed(); }) - Steps.begin();
}

Place Place::then(Step Next) const {
  // A walk along a list or a tree would never end.
  constexpr size_t MaxSteps = 16;
  if (Steps.size() == MaxSteps)
    return {{Step{.Ty = Next.Ty}}};
  Place Longer = *this;
  Longer.Steps.push_back(std::move(Next));
  return Longer;
}

Place Place::anywhere(Variation Varies) const {
  Place Wider = *this;
  if (Step &Last = Wider.Steps.back(); Last.hasIndex()) {
    Last.Index = Number::inexact(std::max(Last.Index.Varies, Varies));
    Last.Spelling = nullptr;
  }
  return Wider;
}

std::string Place::key() const {
  if (root().Is == Step::Unknown || (root().Is == Step::Private && !root().Identity))
    return "";
  std::string Key;
  for (const Step &S : Steps) {
    if (!S.Index.IsExact)
      return "";
    Key += char('a' + S.Is) + llvm::utohexstr(reinterpret_cast<uintptr_t>(S.Declaration)) + ":" +
           llvm::utostr(S.Identity) + S.Index.key() + ";";
  }
  return Key;
}

std::string Place::name() const {
  std::string Name;
  for (const Step &S : ArrayRef(Steps).take_front(fixedLength())) {
    if (S.hasIndex() && &S == &last())
      break;
    if (S.Declaration && S.Declaration->getIdentifier())
      Name += (Name.empty() ? "" : ".") + S.Declaration->getName().str();
  }
  return StringRef(Name).starts_with("__") ? "range" : Name.empty() ? "*this" : Name;
}

bool isSameStep(const Step &A, const Step &B) {
  return A.Is == B.Is && A.Declaration == B.Declaration && A.Identity == B.Identity &&
         A.Index.IsExact && B.Index.IsExact && A.Index.Terms == B.Index.Terms;
}

bool diverge(const Step &A, const Step &B) {
  if (A.Is == Step::Header || B.Is == Step::Header)
    return A.hasIndex() || B.hasIndex();
  if (A.Is != B.Is)
    return false;
  if (A.Is == Step::Member)
    return A.Declaration != B.Declaration &&
           !cast<FieldDecl>(A.Declaration)->getParent()->isUnion() &&
           !(cast<FieldDecl>(A.Declaration)->isBitField() &&
             cast<FieldDecl>(B.Declaration)->isBitField());
  return A.hasIndex() && (A.Index - B.Index).asConstant().value_or(0) != 0;
}

bool overlap(const Place &A, const Place &B) {
  if (!isSameStep(A.root(), B.root()))
    return false;
  for (const auto &[Left, Right] : llvm::zip(A.Steps, B.Steps))
    if (diverge(Left, Right))
      return false;
  // A pointer is apart from what it leads to.
  auto [Short, Long] = A.Steps.size() < B.Steps.size() ? std::pair(&A, &B) : std::pair(&B, &A);
  return llvm::none_of(llvm::drop_begin(Long->Steps, Short->Steps.size()),
                       [](const Step &S) { return S.Is == Step::Pointee; });
}

static Place joinedPlaces(const Place &A, const Place &B) {
  bool HasSameShape = llvm::equal(A.Steps, B.Steps, [](const Step &Left, const Step &Right) {
    return Left.Is == Right.Is && Left.Declaration == Right.Declaration &&
           Left.Identity == Right.Identity;
  });
  if (!HasSameShape) {
    bool IsPrivate = A.root().Is == Step::Private && B.root().Is == Step::Private;
    return {{Step{IsPrivate ? Step::Private : Step::Unknown, A.type()}}};
  }
  Place Both = A;
  bool IsSpelled = true;
  for (auto [Own, Other] : llvm::zip(Both.Steps, B.Steps)) {
    Own.Index = Own.Index.joined(Other.Index);
    IsSpelled &= Own.Spelling == Other.Spelling && Own.Index.IsExact;
    Own.Spelling = IsSpelled ? Own.Spelling : nullptr;
  }
  return Both;
}

Value Value::joined(const Value &Other) const {
  Value Both = {N.joined(Other.N)};
  // A pointer that leads nowhere is null, or has no value yet.
  Both.Target = Target && Other.Target ? joinedPlaces(*Target, *Other.Target)
                : Target               ? Target
                                       : Other.Target;
  return Both;
}

Value Value::forgotten() const {
  return {Number::inexact(std::max(N.Varies, Variation::Inner)),
          Target ? std::optional(Place{{Step{.Ty = Target->type()}}}) : std::nullopt};
}

bool Value::isSame(const Value &Other) const {
  if (N != Other.N || Target.has_value() != Other.Target.has_value())
    return false;
  return !Target || llvm::equal(Target->Steps, Other.Target->Steps, [](auto &A, auto &B) {
    return A.Is == B.Is && A.Declaration == B.Declaration && A.Identity == B.Identity &&
           A.Index == B.Index;
  });
}

} // namespace parloop::host
