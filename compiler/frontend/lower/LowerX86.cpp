// The built-ins behind the intrinsics of SSE, AVX and AVX-512, with the bits that their
// instructions give. Estimates such as `rsqrtps` differ between processors, and are left out.
#include "compiler/frontend/lower/VectorLowerer.h"
#include "compiler/ir/Intrinsics.h"

#include "llvm/Support/Regex.h"

using namespace clang;

namespace parloop {
namespace {

/// One call, with the values of its arguments.
struct Instruction {
  Builder &B;
  SmallVector<Lanes, 4> Arguments;
  Type Ty;        ///< Of a lane of the result.
  unsigned Count; ///< Of those lanes.
  /// What the groups of its pattern have matched, from 1.
  SmallVector<StringRef> Parts = {};

  const Lanes &operator[](unsigned I) const { return Arguments[I]; }
  uint64_t immediate(unsigned I) const { return Arguments[I][0]->Imm; }
  bool immediateBit(unsigned I, unsigned Bit) const { return immediate(I) >> Bit & 1; }
  /// The lanes of the first argument in 128 bits, within which most shuffles stay.
  unsigned block() const { return 16 / sizeOf(Arguments[0][0]->Ty); }
  unsigned blockStart(unsigned Lane) const { return Lane - Lane % block(); }
  const Expr *zero() const { return B.constant(Ty, 0); }
  Lanes each(llvm::function_ref<const Expr *(unsigned)> Lane) const {
    return makeLanes(Count, Lane);
  }
  /// Likewise, but a \p Form of "s" changes only the first lane of the first argument.
  Lanes each(StringRef Form, llvm::function_ref<const Expr *(unsigned)> Lane) const {
    return each([&](unsigned I) { return I == 0 || Form != "s" ? Lane(I) : Arguments[0][I]; });
  }
  const Expr *maskBit(unsigned I, unsigned Lane) const {
    const Expr *Mask = B.convert(Arguments[I][0], Type::U64);
    return B.convert(B.binary(Op::And, Mask, 1ULL << Lane), Type::Bool);
  }
  /// Where there is an argument \p Kept, the lanes that the next masks off are taken from it.
  Lanes masked(const Lanes &Result, unsigned Kept) const {
    if (Kept + 1 >= Arguments.size())
      return Result;
    return each(
        [&](unsigned I) { return B.select(maskBit(Kept + 1, I), Result[I], Arguments[Kept][I]); });
  }
  /// An integer with a bit for each lane of the first argument.
  const Expr *bits(llvm::function_ref<const Expr *(unsigned)> Test) const {
    const Expr *All = B.constant(wrappingType(Ty), 0);
    for (unsigned I = 0; I < Arguments[0].size(); ++I)
      All = B.binary(Op::Or, All, B.binary(Op::Shl, B.convert(Test(I), All->Ty), I));
    return B.convert(All, Ty);
  }
  const Expr *wide(unsigned I, unsigned Lane, bool Signed) const {
    const Expr *E = Arguments[I][Lane];
    return B.convert(B.convert(E, integerType(sizeOf(E->Ty), Signed)), Type::I64);
  }
};

/// Empty if the call is in a form that is not supported.
using Meaning = Lanes (*)(const Instruction &);

} // namespace

/// By the predicates of `cmpps`, whose fifth bit only decides about signals.
static const Expr *compareFloats(Builder &B, unsigned Predicate, const Expr *X, const Expr *Y) {
  const Expr *Unordered = B.logicalOr(B.call(Intrinsic::IsNan, X), B.call(Intrinsic::IsNan, Y));
  const Expr *Tests[] = {B.binary(Op::Eq, X, Y), B.binary(Op::Lt, X, Y), B.binary(Op::Le, X, Y),
                         Unordered};
  const Expr *Test = Tests[Predicate & 3];
  if (Predicate & 8)
    Test = Test == Unordered ? B.boolean(false) : B.logicalOr(Test, Unordered);
  return Predicate & 4 ? B.logicalNot(Test) : Test;
}

static Lanes compare(const Instruction &X) {
  static constexpr StringRef Names[] = {"eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord"};
  unsigned Predicate = X.Parts[1].empty() ? X.immediate(2) : llvm::find(Names, X.Parts[1]) - Names;
  return X.each(X.Parts[2], [&](unsigned I) {
    return maskOf(X.B, compareFloats(X.B, Predicate, X[0][I], X[1][I]), X.Ty);
  });
}

static Lanes compareToMask(const Instruction &X) {
  Builder &B = X.B;
  unsigned Predicate = X.immediate(2);
  return {X.bits([&](unsigned I) {
    const Expr *Test = nullptr;
    if (isFloat(X[0][I]->Ty)) {
      Test = compareFloats(B, Predicate, X[0][I], X[1][I]);
    } else {
      static constexpr Op Codes[] = {Op::Eq, Op::Lt, Op::Le};
      bool Signed = X.Parts[1].empty();
      auto Operand = [&](unsigned A) {
        return B.convert(X.wide(A, I, Signed), integerType(8, Signed));
      };
      Test = Predicate % 4 == 3 ? B.boolean(false)
                                : B.binary(Codes[Predicate % 4], Operand(0), Operand(1));
      Test = Predicate & 4 ? B.logicalNot(Test) : Test;
    }
    return B.logicalAnd(X.maskBit(3, I), Test);
  })};
}

static Lanes compareFirst(const Instruction &X) {
  static constexpr StringRef Names[] = {"eq", "lt", "le", "gt", "ge", "neq"};
  static constexpr Op Codes[] = {Op::Eq, Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Ne};
  Op Code = Codes[llvm::find(Names, X.Parts[2]) - Names];
  return {X.B.convert(X.B.binary(Code, X[0][0], X[1][0]), X.Ty)};
}

/// The second operand wins a tie, or if either is a NaN.
static const Expr *extreme(Builder &B, StringRef Which, const Expr *X, const Expr *Y) {
  return B.select(B.binary(Which == "min" ? Op::Lt : Op::Gt, X, Y), X, Y);
}

static constexpr uint64_t CurrentRounding = 4;

/// A value that does not fit gives the lowest integer.
static Lanes toInteger(const Instruction &X) {
  Builder &B = X.B;
  if (X.Arguments.size() == 4 && X.immediate(3) != CurrentRounding)
    return {};
  uint64_t Lowest = 1ULL << (8 * sizeOf(X.Ty) - 1);
  Lanes Result = X.each([&](unsigned I) {
    if (I >= X[0].size())
      return X.zero();
    bool Rounds = X.Parts[1].empty();
    const Expr *Limit = B.number(X[0][I]->Ty, static_cast<double>(Lowest) - (Rounds ? 0.5 : 0));
    return B.select(B.binary(Op::Lt, B.call(Intrinsic::Fabs, X[0][I]), Limit),
                    B.convert(Rounds ? B.call(Intrinsic::Rint, X[0][I]) : X[0][I], X.Ty),
                    B.constant(X.Ty, Lowest));
  });
  return X.masked(Result, 1);
}

static Lanes toFloat(const Instruction &X) {
  if (X.Arguments.size() == 4 && X.immediate(3) != CurrentRounding)
    return {};
  return X.masked(
      X.each([&](unsigned I) { return I < X[0].size() ? X.B.convert(X[0][I], X.Ty) : X.zero(); }),
      1);
}

static Lanes toWhole(const Instruction &X) {
  static constexpr Intrinsic Modes[] = {Intrinsic::Rint, Intrinsic::Floor, Intrinsic::Ceil,
                                        Intrinsic::Trunc};
  unsigned Source = X.Parts[2] == "s";
  uint64_t Mode = X.immediate(Source + 1);
  if (Mode > 15)
    return {};
  return X.masked(X.each(X.Parts[2],
                         [&](unsigned I) {
                           return X.B.call(Modes[Mode & CurrentRounding ? 0 : Mode & 3],
                                           X[Source][I]);
                         }),
                  Source + 2);
}

static Lanes addPairs(const Instruction &X) {
  Op Code = X.Parts[1] == "add" ? Op::Add : Op::Sub;
  return X.each([&](unsigned I) {
    unsigned Half = X.block() / 2, First = X.blockStart(I) + I % Half * 2;
    const Lanes &From = X[I % X.block() >= Half];
    return isFloat(X.Ty) ? X.B.binary(Code, From[First], From[First + 1])
                         : X.B.wrapping(Code, From[First], From[First + 1]);
  });
}

static Lanes dotProduct(const Instruction &X) {
  Builder &B = X.B;
  return X.each([&](unsigned I) {
    auto Term = [&](unsigned K) {
      unsigned At = X.blockStart(I) + K;
      return X.immediateBit(2, 4 + K) ? B.binary(Op::Mul, X[0][At], X[1][At]) : X.zero();
    };
    const Expr *Sum = B.binary(Op::Add, Term(0), Term(1));
    if (X.block() == 4)
      Sum = B.binary(Op::Add, Sum, B.binary(Op::Add, Term(2), Term(3)));
    return X.immediateBit(2, I % X.block()) ? Sum : X.zero();
  });
}

/// The lane of the block that the \p Immediate chooses for lane \p I.
static unsigned chosenLane(const Instruction &X, uint64_t Immediate, unsigned I) {
  return X.blockStart(I) + (X.block() == 2 ? Immediate >> I & 1 : Immediate >> I % 4 * 2 & 3);
}

static Lanes shift(const Instruction &X) {
  Builder &B = X.B;
  bool IsArithmetic = X.Parts[1] == "ra";
  unsigned Size = sizeOf(X.Ty), Width = 8 * Size;
  auto Unsigned = [&](unsigned I) { return B.convert(X.wide(1, I, false), Type::U64); };
  // The count is each lane's own, a scalar, or the low 64 bits of a vector.
  const Expr *Common = Unsigned(0);
  for (unsigned I = 1; X[1].size() > 1 && I < 8 / Size; ++I)
    Common = B.binary(Op::Or, Common, B.binary(Op::Shl, Unsigned(I), 1ULL * I * Width));
  return X.each([&](unsigned I) {
    const Expr *By = X.Parts[2] == "v" ? Unsigned(I) : Common;
    const Expr *Fits = B.binary(Op::Lt, By, Width);
    const Expr *Bits =
        B.convert(X.wide(0, I, IsArithmetic), integerType(std::max(Size, 4U), IsArithmetic));
    const Expr *Moved = B.convert(B.binary(X.Parts[1] == "ll" ? Op::Shl : Op::Shr, Bits,
                                           B.select(Fits, By, B.constant(Type::U64, Width - 1))),
                                  X.Ty);
    return IsArithmetic ? Moved : B.select(Fits, Moved, X.zero());
  });
}

static Lanes testBits(const Instruction &X) {
  Builder &B = X.B;
  auto IsClear = [&](bool Inverts) {
    const Expr *Any = B.constant(Type::U64, 0);
    for (auto [Left, Right] : llvm::zip(X[0], X[1])) {
      auto Bits = [&](const Expr *E) {
        return isFloat(E->Ty) ? maskOf(B, topBitOf(B, E), Type::U64) : B.convert(E, Type::U64);
      };
      Any = B.binary(
          Op::Or, Any,
          B.binary(Op::And, B.binary(Op::Xor, Bits(Left), Inverts ? ~0ULL : 0), Bits(Right)));
    }
    return B.binary(Op::Eq, Any, uint64_t{0});
  };
  return {B.convert(X.Parts[1] == "nzc" ? B.logicalNot(B.logicalOr(IsClear(false), IsClear(true)))
                                        : IsClear(X.Parts[1] == "c"),
                    X.Ty)};
}

// Each pattern may be followed by the width of the vectors, and by `_mask`.
static const std::pair<StringRef, Meaning> Instructions[] = {
    // Floats.
    {"(min|max)([ps])[sd]",
     [](const Instruction &X) {
       return X.each(X.Parts[2],
                     [&](unsigned I) { return extreme(X.B, X.Parts[1], X[0][I], X[1][I]); });
     }},
    {"(u?)cmp(p[sd]|[bwdq])[0-9]+_mask", compareToMask},
    {"cmp(eq|lt|le|unord|neq|nlt|nle|ord)?([ps])[sd](256)?$", compare},
    {"u?comi(sd)?(eq|lt|le|gt|ge|neq)", compareFirst},
    {"cvt(t?)(ps2dq|pd2dq256|pd2dq512|ss2si|sd2si|ps2qq512|pd2qq)", toInteger},
    {"cvt(t?)pd2dq$",
     [](const Instruction &X) { return toInteger({X.B, X.Arguments, Type::I32, 4, X.Parts}); }},
    {"cvt(pd2ps$|pd2ps256|pd2ps512|ps2pd512|dq2ps512|qq2pd512|qq2ps512)", toFloat},
    {"cvtsd2ss$",
     [](const Instruction &X) {
       return X.each("s", [&](unsigned) { return X.B.convert(X[1][0], X.Ty); });
     }},
    {"(round)([ps])[sd]", toWhole},
    {"(rndscale)(p)[sd]", toWhole},
    {"p?h(add|sub)(p[sd]|[wd])", addPairs},
    {"addsubp[sd]",
     [](const Instruction &X) {
       return X.each(
           [&](unsigned I) { return X.B.binary(I % 2 ? Op::Add : Op::Sub, X[0][I], X[1][I]); });
     }},
    {"vfmaddsubp[sd](256)?$",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         return X.B.call(Intrinsic::Fma, {X[0][I], X[1][I], I % 2 ? X[2][I] : X.B.negate(X[2][I])});
       });
     }},
    {"dpp[sd]", dotProduct},

    // Integers.
    {"ps(ll|rl|ra)(v|[wdq]i?)([0-9]+[hsd]i)?", shift},
    {"pack([su])s(wb|dw)",
     [](const Instruction &X) {
       Type Narrow = integerType(sizeOf(X.Ty), X.Parts[1] == "s");
       unsigned Block = X.block();
       return X.each([&](unsigned I) {
         const Expr *Wide = X[I / Block % 2][I / (2 * Block) * Block + I % Block];
         return X.B.convert(saturate(X.B, Wide, Narrow), X.Ty);
       });
     }},
    {"pmul(u?)dq",
     [](const Instruction &X) {
       bool Signed = X.Parts[1].empty();
       return X.each([&](unsigned I) {
         return X.B.wrapping(Op::Mul, X.wide(0, 2 * I, Signed), X.wide(1, 2 * I, Signed));
       });
     }},
    {"pmulh(u?)w",
     [](const Instruction &X) {
       bool Signed = X.Parts[1].empty();
       return X.each([&](unsigned I) {
         const Expr *Product = X.B.binary(Op::Mul, X.wide(0, I, Signed), X.wide(1, I, Signed));
         return X.B.convert(X.B.binary(Op::Shr, Product, 16), X.Ty);
       });
     }},
    {"pmaddwd",
     [](const Instruction &X) {
       auto Product = [&](unsigned I) {
         return X.B.binary(Op::Mul, X.wide(0, I, true), X.wide(1, I, true));
       };
       return X.each([&](unsigned I) {
         return X.B.convert(X.B.binary(Op::Add, Product(2 * I), Product(2 * I + 1)), X.Ty);
       });
     }},
    {"pavg[bw]",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         const Expr *Sum = X.B.binary(Op::Add, X.wide(0, I, false), X.wide(1, I, false));
         return X.B.convert(X.B.binary(Op::Shr, X.B.binary(Op::Add, Sum, 1), 1), X.Ty);
       });
     }},
    {"psadbw",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         const Expr *Sum = X.zero();
         for (unsigned K = 8 * I; K < 8 * I + 8; ++K) {
           Lanes Both = {X.wide(0, K, false), X.wide(1, K, false)};
           Sum = X.B.binary(
               Op::Add, Sum,
               X.B.binary(Op::Sub, X.B.call(Intrinsic::Max, Both), X.B.call(Intrinsic::Min, Both)));
         }
         return Sum;
       });
     }},

    // Masks.
    {"p?movmsk(p[sd]|b)",
     [](const Instruction &X) {
       return Lanes{X.bits([&](unsigned I) { return topBitOf(X.B, X[0][I]); })};
     }},
    {"[pv]test(z|c|nzc)(p[sd])?", testBits},
    {"p?blend(p[sd]|[wd])",
     [](const Instruction &X) {
       return X.each([&](unsigned I) { return X[X.immediateBit(2, I % 8)][I]; });
     }},
    {"p?blendv(p[sd]|b)",
     [](const Instruction &X) {
       return X.each(
           [&](unsigned I) { return X.B.select(topBitOf(X.B, X[2][I]), X[1][I], X[0][I]); });
     }},
    {"select(p[sd]|[bwdq])_",
     [](const Instruction &X) {
       return X.each([&](unsigned I) { return X.B.select(X.maskBit(0, I), X[1][I], X[2][I]); });
     }},

    // Shuffles.
    {"shufp[sd]",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         return X[I % X.block() >= X.block() / 2][chosenLane(X, X.immediate(2), I)];
       });
     }},
    {"(vpermilp[sd]|pshufd)",
     [](const Instruction &X) {
       return X.each([&](unsigned I) { return X[0][chosenLane(X, X.immediate(1), I)]; });
     }},
    {"(pshuf([hl])w|permd[fi])",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         bool Stays = X.Parts[2] == (I & 4 ? "l" : "h");
         return X[0][Stays ? I : I - I % 4 + (X.immediate(1) >> I % 4 * 2 & 3)];
       });
     }},
    {"(vpermilvarp[sd]|pshufb)",
     [](const Instruction &X) {
       Builder &B = X.B;
       return X.each([&](unsigned I) {
         const Expr *Position = B.binary(Op::Shr, X.wide(1, I, false), X.block() == 2);
         const Expr *Lane = laneAt(B, ArrayRef(X[0]).slice(X.blockStart(I), X.block()), Position);
         return isFloat(X.Ty) ? Lane : B.select(topBitOf(B, X[1][I]), X.zero(), Lane);
       });
     }},
    {"permvar[sd][fi]",
     [](const Instruction &X) {
       return X.each([&](unsigned I) { return laneAt(X.B, X[0], X[1][I]); });
     }},
    {"vpermi2var(p[sd]|[dq])",
     [](const Instruction &X) {
       Lanes Both = X[0];
       Both.append(X[2]);
       return X.each([&](unsigned I) { return laneAt(X.B, Both, X[1][I]); });
     }},
    {"(vperm2f128_..|permti)",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         uint64_t Choice = X.immediate(2) >> I / X.block() * 4;
         return Choice & 8 ? X.zero()
                           : X[Choice >> 1 & 1][(Choice & 1) * X.block() + I % X.block()];
       });
     }},
    {"shuf_[fi](32x4|64x2)$",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         unsigned Block = I / X.block();
         return X[Block / 2][(X.immediate(2) >> 2 * Block & 3) * X.block() + I % X.block()];
       });
     }},
    {"ps([lr])ldqi[0-9]+_byteshift",
     [](const Instruction &X) {
       uint64_t By = X.immediate(1) & 0xFF;
       return X.each([&](unsigned I) {
         uint64_t At = X.Parts[1] == "l" ? I % 16 - By : I % 16 + By;
         return At < 16 ? X[0][X.blockStart(I) + At] : X.zero();
       });
     }},
    {"palignr",
     [](const Instruction &X) {
       return X.each([&](unsigned I) {
         uint64_t At = I % 16 + (X.immediate(2) & 0xFF);
         return At < 32 ? X[At < 16][X.blockStart(I) + At % 16] : X.zero();
       });
     }},
    {"insertps",
     [](const Instruction &X) {
       uint64_t Control = X.immediate(2);
       return X.each([&](unsigned I) {
         return Control >> I & 1          ? X.zero()
                : I == (Control >> 4 & 3) ? X[1][Control >> 6 & 3]
                                          : X[0][I];
       });
     }},
    {"(vec_ext_v.*|vextractf128_..|extract128i|extract[fi][0-9x]+_?)",
     [](const Instruction &X) {
       return X.masked(X.each([&](unsigned I) {
         return X.B.convert(X[0][(X.immediate(1) * X.Count + I) % X[0].size()], X.Ty);
       }),
                       2);
     }},
    {"(vec_set_v.*|vinsertf128_..|insert128i|insert[fi][0-9x]+_?)",
     [](const Instruction &X) {
       size_t Length = X[1].size(), First = X.immediate(2) * Length % X.Count;
       return X.each([&](unsigned I) {
         return I - First < Length ? X.B.convert(X[1][I - First], X.Ty) : X[0][I];
       });
     }},
    {"undef", [](const Instruction &X) { return Lanes(X.Count, X.zero()); }},
};

std::optional<Lanes> VectorLowerer::x86Access(StringRef Name, const CallExpr *E) {
  bool Gathers = Name.starts_with("gatherd_") || Name.starts_with("gatherq_");
  bool Stores = Name.starts_with("maskstore");
  if (!Gathers && !Stores && !Name.starts_with("maskload"))
    return std::nullopt;
  QualType Whole = Stores ? E->getArg(2)->getType() : E->getType();
  QualType Element = Whole->castAs<VectorType>()->getElementType();
  Lanes Result = Gathers ? held(lanes(E->getArg(0))) : zeros(Whole);
  Place First = L.placeAt(L.hold(L.value(E->getArg(Gathers)).Low), Element);
  First.MayAlias = true;
  Lanes Positions = Gathers ? held(lanes(E->getArg(2))) : Lanes();
  Lanes Mask = held(lanes(E->getArg(Gathers ? 3 : 1)));
  Lanes Stored = Stores ? held(lanes(E->getArg(2))) : Lanes();
  uint64_t Step =
      Gathers ? E->getArg(4)->EvaluateKnownConstInt(Ctx).getZExtValue() : First.Alignment;
  for (auto [I, Lane] : llvm::enumerate(Result)) {
    if (Gathers && I >= Positions.size()) {
      Lane = B.constant(Lane->Ty, 0);
      continue;
    }
    const Expr *Position = Gathers ? B.convert(Positions[I], Type::I64) : B.constant(Type::I64, I);
    Place At = First;
    At.Address = B.index(First.Address, B.binary(Op::Mul, Position, Step));
    At.Alignment = std::min(At.Alignment, Step);
    Lane = L.choose(
                topBitOf(B, Mask[I]), Element,
                [&] { return Stores ? L.store(At, {Stored[I]}) : L.load(At); },
                [&] { return Value{Lane}; })
               .Low;
  }
  return Stores ? Lanes() : Result;
}

std::optional<Lanes> VectorLowerer::x86Builtin(StringRef Name, const CallExpr *E) {
  if (Name == "vzeroupper")
    return Lanes();
  if (std::optional<Lanes> Accessed = x86Access(Name, E))
    return Accessed;
  static const std::vector<llvm::Regex> Patterns = [] {
    std::vector<llvm::Regex> All;
    for (const auto &Entry : Instructions)
      All.emplace_back(("^" + Entry.first + "[0-9]*(_mask)?$").str());
    return All;
  }();
  SmallVector<StringRef> Parts;
  auto Found = llvm::find_if(Patterns, [&](const llvm::Regex &P) { return P.match(Name, &Parts); });
  if (Found == Patterns.end() || E->getType()->isVoidType())
    return std::nullopt;

  Lanes Nothing = zeros(E->getType());
  Instruction Call = {B, {}, Nothing[0]->Ty, static_cast<unsigned>(Nothing.size()), Parts};
  for (const clang::Expr *Argument : E->arguments()) {
    std::optional<Value> Constant = L.fold(Argument);
    Call.Arguments.push_back(Constant ? Lanes{Constant->Low} : held(lanes(Argument)));
  }
  L.heed(E->getFPFeaturesInEffect(Ctx.getLangOpts()));
  Lanes Result = Instructions[Found - Patterns.begin()].second(Call);
  if (!Result.empty())
    return reinterpret(held(Result), E->getType());
  L.refuse(Reason::UnsupportedConstruct, "an instruction with a rounding mode of its own");
  return Nothing;
}

// Libraries keep the optimiser from a value with an empty `asm`, and spell out a minimum or a
// multiply-add to fix the order of its operands.
bool VectorLowerer::assembly(const GCCAsmStmt *S) {
  SmallVector<GCCAsmStmt::AsmStringPiece> Pieces;
  unsigned Offset = 0;
  if (S->getNumOutputs() != 1 || S->isAsmGoto() || S->AnalyzeAsmString(Pieces, Ctx, Offset) != 0)
    return false;
  const clang::Expr *Output = S->getOutputExpr(0);
  std::string Text;
  SmallVector<const clang::Expr *, 3> Operands;
  for (const GCCAsmStmt::AsmStringPiece &Piece : Pieces) {
    Text += Piece.isString() ? Piece.getString() : Piece.getModifier() ? "?" : "%";
    if (Piece.isOperand() && Piece.getOperandNo() > S->getNumInputs())
      return false;
    if (Piece.isOperand())
      Operands.push_back(Piece.getOperandNo() ? S->getInputExpr(Piece.getOperandNo() - 1) : Output);
  }
  if (llvm::any_of(S->children(), [this](const clang::Stmt *Operand) {
        return cast<clang::Expr>(Operand)->HasSideEffects(Ctx);
      }))
    return false;
  if (Text.empty())
    return S->isOutputPlusConstraint(0);

  SmallVector<StringRef> Parts;
  if (!llvm::Regex("^v?(min|max|fmadd231)p([sd]) %, %(, %)?$").match(Text, &Parts) ||
      Operands.back() != Output ||
      (!S->isOutputPlusConstraint(0) &&
       llvm::is_contained(ArrayRef(Operands).take_front(2), Output)) ||
      !llvm::all_of(Operands,
                    [&](const clang::Expr *Operand) {
                      return isLaneVector(Output->getType()) &&
                             Ctx.hasSameUnqualifiedType(Operand->getType(), Output->getType());
                    }) ||
      laneType(Output->getType()) != (Parts[2] == "s" ? Type::F32 : Type::F64))
    return false;
  // AT&T's syntax has the operands in reverse.
  Lanes Second = lanes(Operands[0]), First = lanes(Operands[1]);
  bool Fuses = Parts[1] == "fmadd231";
  Lanes Addend = Fuses ? lanes(Output) : Lanes();
  store(places(Output), held(makeLanes(First.size(), [&](unsigned I) {
          return Fuses ? B.call(Intrinsic::Fma, {First[I], Second[I], Addend[I]})
                       : extreme(B, Parts[1], First[I], Second[I]);
        })));
  return true;
}

} // namespace parloop
