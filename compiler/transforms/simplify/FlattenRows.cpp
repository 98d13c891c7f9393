#include "compiler/transforms/simplify/FlattenRows.h"

#include "compiler/analysis/Trace.h"
#include "compiler/transforms/simplify/PointerTargets.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "parloop/abi/Rows.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <map>

using namespace llvm;

namespace parloop {
namespace {

/// A pointer that lies Member bytes into the entry numbered Row of an array.
struct Entry {
  const Expr *Array, *Row;
  uint32_t Bytes, Member;
};

class Flattener {
public:
  explicit Flattener(LoopIR &IR) : IR(IR), B(IR.B) {}

  FlatRows run() {
    findMembers();
    findDereferences();
    makeTables();
    if (Result.Tables.empty())
      return {};
    walk(IR.Body, [&](Stmt &S) {
      for (const Expr **E : {&S.Value, &S.Place})
        if (*E)
          *E = flatten(*E);
    });
    cleanUp(IR);
    rewriteExprs(B, IR.Body, [&](const Expr *E) { return foldLength(E); });
    countWalks();
    cleanUp(IR);
    Result.MayMove = !revealsAddresses();
    return std::move(Result);
  }

private:
  /// One of the pointers in each entry of an array.
  struct Member {
    /// The widest access through it; 0 if there is none.
    unsigned Unit = 0;
    size_t Table = 0;
    bool IsEnd = false;
  };
  struct Layout {
    uint32_t Bytes = 0;
    std::map<uint32_t, Member> Members = {};
  };

  /// The address from which \p E loads a pointer, on the device or on the host.
  static const Expr *addressOf(const Expr *E) {
    if (E->is(Op::Read) && E->Variable->Definition)
      E = E->Variable->Definition;
    return E->is(Op::Load) && E->Ty == Type::Ptr ? E->operand(0) : nullptr;
  }

  /// Only subscripts that vary say which arrays are tables, so those come first.
  std::optional<Entry> entryOf(const Expr *E) const {
    const Expr *Address = addressOf(E);
    if (!Address)
      return std::nullopt;
    const Expr *Array = arrayOf(Address), *Row = B.constant(Type::I64, 0);
    while (Address->Invariant && !Arrays.contains(Array) && Array->is(Op::Field))
      Array = Array->operand(0);
    if (!Array->Invariant)
      return std::nullopt;
    auto Known = Arrays.find(Array);
    uint64_t Bytes = Known == Arrays.end() ? 0 : Known->second.Bytes, Offset = 0;
    for (const Expr *Part = Address; Part != Array; Part = Part->operand(0)) {
      const Expr *By = Part->is(Op::Index) ? Part->operand(1) : B.constant(Type::I64, Part->Imm);
      if (By->is(Op::Const)) {
        Offset += By->Imm;
        continue;
      }
      if (!By->is(Op::Mul) || !By->operand(1)->is(Op::Const) ||
          (Bytes != 0 && By->operand(1)->Imm != Bytes))
        return std::nullopt;
      Bytes = By->operand(1)->Imm;
      Row = B.binary(Op::Add, By->operand(0), Row);
    }
    if (Bytes == 0 || !isUInt<16>(Bytes) || !isInt<48>(Offset))
      return std::nullopt;
    int64_t Rows = divideFloorSigned(static_cast<int64_t>(Offset), static_cast<int64_t>(Bytes));
    return Entry{Array, B.binary(Op::Add, Row, Rows), static_cast<uint32_t>(Bytes),
                 static_cast<uint32_t>(Offset - Rows * Bytes)};
  }

  Member *memberOf(const std::optional<Entry> &At) {
    auto *Array = At ? Arrays.find(At->Array) : Arrays.end();
    if (Array == Arrays.end())
      return nullptr;
    auto Found = Array->second.Members.find(At->Member);
    return Found == Array->second.Members.end() ? nullptr : &Found->second;
  }

  void findMembers() {
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *Writer) {
      if (std::optional<Entry> At =
              Writer || Place->operand(0)->Invariant ? std::nullopt : entryOf(Place))
        Arrays.try_emplace(At->Array, At->Bytes).first->second.Members[At->Member];
    });
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *Writer) {
      if (Writer)
        Arrays.erase(arrayOf(Place->operand(0)));
    });
  }

  void findDereferences() {
    DenseMap<const Var *, SmallVector<const Expr *, 2>> Values;
    walk(IR.Body, [&](const Stmt &S) {
      if (S.is(Stmt::Kind::Assign) && S.Target->Ty == Type::Ptr)
        Values[S.Target].push_back(S.Value);
    });
    SetVector<std::pair<const Expr *, unsigned>> Work;
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) {
      Work.insert({Place->operand(0), sizeOf(Place->Ty)});
    });
    for (size_t Next = 0; Next < Work.size(); ++Next) {
      auto [Pointer, Size] = Work[Next];
      if (Member *Own = memberOf(entryOf(Pointer)))
        Own->Unit = std::max(Own->Unit, Size);
      else if (!Pointer->is(Op::Load))
        for (const Expr *From :
             Pointer->is(Op::Read) ? ArrayRef(Values[Pointer->Variable]) : Pointer->Operands)
          if (From->Ty == Type::Ptr)
            Work.insert({From, Size});
    }
  }

  /// A pointer that is never followed, after one that starts a row, is where that row ends.
  void makeTables() {
    PointerTargets Targets(IR.Body);
    for (auto &[Array, Own] : Arrays) {
      std::optional<uint32_t> Begin;
      for (auto &[Offset, Next] : Own.Members) {
        Next.IsEnd = Next.Unit == 0 && Begin;
        Next.Table = Result.Tables.size() - Next.IsEnd;
        if (Next.IsEnd) {
          Result.Tables.back().EndOffset = Offset - *std::exchange(Begin, std::nullopt);
          continue;
        }
        Begin = Offset;
        std::string Name = nameAt(Array);
        Result.Tables.push_back({.Array = Targets.of(Array).Root,
                                 .Entry = B.field(Array, Offset, "", 0),
                                 .EntryBytes = Own.Bytes,
                                 .Unit = std::max(Next.Unit, 1U),
                                 .First = given(Name + "[]", Type::Ptr),
                                 .Pitch = given(Name + "_pitch", Type::I64),
                                 .Length = given(Name + "_length", Type::I64)});
      }
    }
  }

  const Expr *given(const Twine &Name, Type Ty) {
    return B.argument(Name, B.hostValue(Op::Slot, Ty, abi::FirstRowSlot + Slots++));
  }

  /// What the host works out keeps the real pointers.
  const Expr *flatten(const Expr *E) {
    if (E->Invariant && E->Ty != Type::Ptr)
      return E;
    std::optional<Entry> At = entryOf(E);
    const Member *Own = memberOf(At);
    if (!Own)
      return B.rebuild(E, map_to_vector(E->Operands, [&](auto *Part) { return flatten(Part); }));
    RowTable &Table = Result.Tables[Own->Table];
    if (E->Invariant)
      Table.FixedRows.insert(At->Row);
    const Expr *Units = B.binary(Op::Mul, flatten(At->Row), Table.Pitch);
    const Expr *Start = B.index(Table.First, B.binary(Op::Mul, Units, Table.Unit));
    return Own->IsEnd ? B.index(Start, Table.Length) : Start;
  }

  /// How far \p End is from \p Begin, if it is made from that.
  static const Expr *lengthOf(const Expr *Begin, const Expr *End) {
    return End->is(Op::Index) && same(End->operand(0), Begin) ? End->operand(1) : nullptr;
  }

  static const Expr *foldLength(const Expr *E) {
    const Expr *Length = E->is(Op::Distance) ? lengthOf(E->operand(1), E->operand(0)) : nullptr;
    return Length ? Length : E;
  }

  /// Gives a counter of bytes to each loop that takes a pointer from the start of a row to its end.
  void countWalks() {
    Trace T = traceLoop(IR);
    transform(IR.Body, [&](Stmt S, Stmts &Out) {
      LoopSummary Own = S.is(Stmt::Kind::Loop) ? T.Loops.lookup(S.Label) : LoopSummary();
      const std::optional<Counting> &C = Own.Counts;
      const Expr *Length = Own.Complete && C ? lengthOf(C->Start, C->Bound) : nullptr;
      if (Length && Length->Invariant && C->Step->is(Op::Const) &&
          C->Relation == abi::Relation::Ne) {
        Var *Walked = B.variable("walked", Type::I64);
        Out.push_back(Stmt::assign(Walked, B.constant(Type::I64, 0)));
        S.Value = B.binary(Op::Ne, B.read(Walked), Length);
        S.Other.push_back(Stmt::assign(Walked, B.binary(Op::Add, B.read(Walked), C->Step)));
      }
      Out.push_back(std::move(S));
    });
  }

  /// Whether a pointer may be compared, stored or left behind, and not just followed.
  bool revealsAddresses() const {
    auto IsMadeUp = [&](const Expr *E) {
      return E->Ty == Type::Ptr && (!E->Invariant || any_of(Result.Tables, [&](const RowTable &T) {
               return mentions(E, T.First->Variable);
             }));
    };
    bool Reveals = any_of(IR.liveOut(), [](const Var *V) { return V->Ty == Type::Ptr; });
    walk(IR.Body, [&](const Stmt &S) {
      Reveals |= S.writesMemory() && IsMadeUp(S.Value);
      walkOperands(S, [&](const Expr *E) {
        Reveals |= E->Ty != Type::Ptr && !E->is(Op::Load) && any_of(E->Operands, IsMadeUp);
      });
    });
    return Reveals;
  }

  LoopIR &IR;
  Builder &B;
  MapVector<const Expr *, Layout> Arrays;
  FlatRows Result;
  unsigned Slots = 0;
};

} // namespace

FlatRows flattenRows(LoopIR &IR) { return Flattener(IR).run(); }

} // namespace parloop
