// Everyday loops that must be cleared, each beside its nearest dependent neighbour.
#include "test/unit/check/Verdict.h"

namespace parloop::runtime::test {
namespace {

FOR_EACH_COUNTER_TYPE(Dependence);

constexpr int N = 1000, W = 640, H = 480, D = 50;

TEST_P(Dependence, ShiftInPlace) {
  auto Shift = [&](int By) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.read(A, I + By);
      T.write(A, I);
    });
  };
  EXPECT_EQ(Shift(0), Independent);
  EXPECT_EQ(Shift(N), Independent);
  EXPECT_EQ(Shift(N - 1), Dependent);
  EXPECT_EQ(Shift(1), Dependent);
}

TEST_P(Dependence, StartThatIsWorkedOutInTheInnerLevel) {
  auto AreColumnsApart = [&](auto Start) {
    return check(H,
                 [&](Trace &T, Expr Y) {
                   Expr X = T.grid(D, GetParam());
                   T.write(A, Y * W + Start(T, X, Y) + X);
                 })
        .Independent[1];
  };
  EXPECT_TRUE(AreColumnsApart([](Trace &, Expr, Expr Y) { return min(Y, D); }));
  EXPECT_FALSE(AreColumnsApart([](Trace &, Expr X, Expr Y) { return min(Y, D - X); }));
  EXPECT_FALSE(
      AreColumnsApart([](Trace &T, Expr, Expr Y) { return min(Y, T.unknown(Y.type()) & 7); }));
}

TEST_P(Dependence, AliasedPointers) {
  auto Copy = [&](Array From) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.read(From, I);
      T.write(A, I);
    });
  };
  EXPECT_EQ(Copy(A), Independent);
  EXPECT_EQ(Copy(A + -N), Independent);
  EXPECT_EQ(Copy(A + (1 - N)), Dependent);
  EXPECT_EQ(Copy({A.Address, 2}), Dependent);
  EXPECT_EQ(Copy({A.Address + 1, 4}), Dependent);
}

TEST_P(Dependence, RowsWithAPitch) {
  auto Fill = [&](int Pitch) {
    return verdict(H, [&](Trace &T, Expr Y) { T.write(A, Y * Pitch + T.loop(Y * 0, W)); });
  };
  EXPECT_EQ(Fill(W), Independent);
  EXPECT_EQ(Fill(W + 13), Independent);
  EXPECT_EQ(Fill(W - 1), Dependent);
}

TEST_P(Dependence, Columns) {
  auto Sweep = [&](int Columns) {
    return verdict(Columns, [&](Trace &T, Expr X) {
      Expr Y = T.loop(X * 0 + 1, H);
      T.read(A, (Y - 1) * W + X);
      T.write(A, Y * W + X);
    });
  };
  EXPECT_EQ(Sweep(W), Independent);
  EXPECT_EQ(Sweep(W + 1), Dependent);
}

TEST_P(Dependence, MiddleAxisOfAVolume) {
  auto Sweep = [&](int Reach) {
    return verdict(H - 1, [&](Trace &T, Expr Y) {
      Expr Z = T.loop(Y * 0 + 1, D), X = T.loop(Y * 0, W);
      T.read(A, ((Z - 1) * H + Y + Reach) * W + X);
      T.write(A, (Z * H + Y) * W + X);
    });
  };
  EXPECT_EQ(Sweep(0), Independent);
  EXPECT_EQ(Sweep(1), Dependent);
}

TEST_P(Dependence, CoordinatesFromAFlatIndex) {
  auto Store = [&](auto Index) {
    return verdict(W * H, [&](Trace &T, Expr I) { T.write(A, Index(I / W, I % W)); });
  };
  EXPECT_EQ(Store([](Expr Y, Expr X) { return Y * W + X; }), Independent);
  EXPECT_EQ(Store([](Expr Y, Expr X) { return Y * (W + 8) + X; }), Independent);
  EXPECT_EQ(Store([](Expr Y, Expr X) { return X * H + Y; }), Independent);
  EXPECT_EQ(Store([](Expr Y, Expr X) { return (H - 1 - Y) * W + X; }), Independent);
  EXPECT_NE(Store([](Expr Y, Expr X) { return X * (H - 1) + Y; }), Independent);
  EXPECT_EQ(Store([](Expr Y, Expr) { return Y; }), Dependent);
}

TEST_P(Dependence, ThreeCoordinatesFromAFlatIndex) {
  EXPECT_EQ(verdict(W * H * D,
                    [](Trace &T, Expr I) {
                      Expr X = I % W, Y = I / W % H, Z = I / (W * H);
                      T.write(A, (X * H + Y) * D + Z);
                      T.write(B, ((Z + 1) * (H + 2) + Y + 1) * (W + 2) + X + 1);
                    }),
            Independent);
}

TEST_P(Dependence, EvenAndOdd) {
  auto Relax = [&](int Reach) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.read(A, I * 2 + 2 - Reach);
      T.read(A, I * 2 + 2 + Reach);
      T.write(A, I * 2 + 2);
    });
  };
  EXPECT_EQ(Relax(1), Independent);
  EXPECT_EQ(Relax(2), Dependent);
}

TEST_P(Dependence, ParityGuards) {
  auto Relax = [&](auto Guard) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.when(Guard(I));
      T.read(A, I + 1);
      T.write(A, I);
    });
  };
  EXPECT_EQ(Relax([](Expr I) { return I % 2 == 0; }), Independent);
  EXPECT_EQ(Relax([](Expr I) { return (I & 1) != 0; }), Independent);
  EXPECT_NE(Relax([](Expr I) { return I % 3 != 0; }), Independent);
}

void relax(Trace &T, Expr Y, Expr X, int Pitch, bool Diagonals) {
  Expr At = Y * Pitch + X;
  for (int Offset : {-1, 1, -Pitch, Pitch + Diagonals})
    T.read(A, At + Offset);
  T.write(A, At);
}

TEST_P(Dependence, RedBlack) {
  for (int Pitch : {W, W + 1})
    for (int Colour : {0, 1})
      for (bool Diagonals : {false, true}) {
        Verdict Stepped = verdict(H - 2, [&](Trace &T, Expr Row) {
          Expr Y = Row + 1;
          relax(T, Y, T.loop((Y + Colour) % 2 + 1, Relation::Lt, Pitch - 1, 2), Pitch, Diagonals);
        });
        Verdict Guarded = verdict(H - 2, [&](Trace &T, Expr Row) {
          Expr Y = Row + 1, X = T.loop(Y * 0 + 1, Pitch - 1);
          T.when(((X + Y) & 1) == Colour);
          relax(T, Y, X, Pitch, Diagonals);
        });
        EXPECT_EQ(Stepped == Independent, !Diagonals) << Pitch << " " << Colour;
        EXPECT_EQ(Guarded == Independent, !Diagonals) << Pitch << " " << Colour;
      }
}

TEST_P(Dependence, TransposeInPlace) {
  auto Swap = [&](bool Triangle) {
    return verdict(N, [&](Trace &T, Expr I) {
      Expr J = T.loop(Triangle ? I + 1 : I * 0, N);
      for (Expr At : {I * N + J, J * N + I}) {
        T.read(A, At);
        T.write(A, At);
      }
    });
  };
  EXPECT_EQ(Swap(true), Independent);
  EXPECT_EQ(Swap(false), Dependent);
}

TEST_P(Dependence, MirrorUnderAGuard) {
  EXPECT_EQ(verdict(N,
                    [](Trace &T, Expr I) {
                      Expr J = T.loop(I * 0, N);
                      T.when(J < I);
                      T.read(A, J * N + I);
                      T.write(A, I * N + J);
                    }),
            Independent);
}

TEST_P(Dependence, EliminationBelowAPivot) {
  auto Eliminate = [&](int Pivot, int First) {
    return verdict(N - First, [&](Trace &T, Expr Row) {
      Expr I = Row + First, J = T.loop(I * 0 + Pivot + 1, N);
      T.read(A, I * N + Pivot);
      T.read(A, J + Pivot * N);
      T.write(A, I * N + J);
    });
  };
  EXPECT_EQ(Eliminate(7, 8), Independent);
  EXPECT_EQ(Eliminate(7, 7), Dependent);
}

TEST_P(Dependence, PackedTriangle) {
  // Rows of a packed triangle are apart, but only an inspector can tell.
  EXPECT_EQ(verdict(N, [](Trace &T, Expr I) { T.write(A, I * (I + 1) / 2 + T.loop(I * 0, I)); }),
            Unproved);
}

TEST_P(Dependence, ReverseInPlace) {
  auto Reverse = [&](int Count) {
    return verdict(Count, [](Trace &T, Expr I) {
      T.write(A, I);
      T.write(A, N - 1 - I);
    });
  };
  EXPECT_EQ(Reverse(N / 2), Independent);
  EXPECT_EQ(Reverse(N / 2 + 1), Dependent);
}

TEST_P(Dependence, Tiles) {
  auto Tile = [&](int Length, bool WithSelect) {
    return verdict((N + 31) / 32, [&](Trace &T, Expr Index) {
      Expr First = Index * 32, End = First + Length;
      T.write(A, T.loop(First, WithSelect ? select(End < N, End, N) : min(End, N)));
    });
  };
  for (bool WithSelect : {false, true}) {
    EXPECT_EQ(Tile(32, WithSelect), Independent);
    EXPECT_NE(Tile(33, WithSelect), Independent);
  }
}

TEST_P(Dependence, TiledTranspose) {
  EXPECT_EQ(verdict((H + 49) / 50,
                    [](Trace &T, Expr Index) {
                      Expr Top = Index * 50, Left = T.loop(Index * 0, Relation::Lt, W, 50);
                      Expr Y = T.loop(Top, min(Top + 50, H)), X = T.loop(Left, min(Left + 50, W));
                      T.read(B, Y * W + X);
                      T.write(A, X * H + Y);
                    }),
            Independent);
}

TEST_P(Dependence, EvenShares) {
  EXPECT_EQ(verdict(7, [](Trace &T, Expr P) { T.write(A, T.loop(P * N / 7, (P + 1) * N / 7)); }),
            Independent);
}

TEST_P(Dependence, NegativeSteps) {
  auto Backwards = [&](int Top) {
    return verdict(H, [&](Trace &T, Expr Count) {
      Expr Y = H - 1 - Count, X = T.loop(Y * 0 + Top, Relation::Gt, 0, -1);
      T.read(A, Y * W + X);
      T.write(A, Y * W + X - 1);
    });
  };
  EXPECT_EQ(Backwards(W - 1), Independent);
  EXPECT_EQ(Backwards(W), Dependent);
}

TEST_P(Dependence, MembersOfStructs) {
  auto Move = [&](int ReadOffset) {
    return verdict(N, [&](Trace &T, Expr I) {
      Expr Element = I.to(Type::U64) * 24 + A.Address, Other = T.loop(I * 0, N).to(Type::U64);
      T.access(AccessKind::Read, Other * 24 + A.Address + ReadOffset, 8);
      T.access(AccessKind::Write, Element + 8, 8);
    });
  };
  EXPECT_EQ(Move(0), Independent);
  EXPECT_EQ(Move(16), Independent);
  EXPECT_EQ(Move(12), Dependent);
}

TEST_P(Dependence, GatherFromAnotherMember) {
  EXPECT_EQ(verdict(N,
                    [](Trace &T, Expr I) {
                      T.access(AccessKind::Read, T.unknown().to(Type::U64) * 16 + A.Address, 8);
                      T.access(AccessKind::Write, I.to(Type::U64) * 16 + A.Address + 8, 8);
                    }),
            Independent);
}

TEST_P(Dependence, Butterflies) {
  for (int Half : {1, 2, 64, 512}) {
    auto Pair = [&](Trace &T, Expr Low, Expr High) {
      T.write(A, Low);
      T.write(A, High);
    };
    auto ByBlock = [&](Trace &T, Expr Block) {
      Expr At = Block * (2 * Half) + T.loop(Block * 0, Half);
      Pair(T, At, At + Half);
    };
    auto ByDivision = [&](Trace &T, Expr I) {
      Expr At = I / Half * (2 * Half) + I % Half;
      Pair(T, At, At + Half);
    };
    auto ByMask = [&](Trace &T, Expr I) {
      Expr At = ((I & ~(Half - 1)) << 1) | (I & (Half - 1));
      Pair(T, At, At | Half);
    };
    auto ByClearBit = [&](Trace &T, Expr I) {
      T.when((I & Half) == 0);
      Pair(T, I, I | Half);
    };
    auto Bitonic = [&](Trace &T, Expr I) {
      Expr Partner = I ^ Half;
      T.when(Partner > I);
      Pair(T, I, Partner);
    };
    auto Unguarded = [&](Trace &T, Expr I) { Pair(T, I, I ^ Half); };
    SCOPED_TRACE(Half);
    EXPECT_EQ(verdict(1024 / Half, ByBlock), Independent);
    EXPECT_EQ(verdict(1024, ByDivision), Independent);
    EXPECT_EQ(verdict(1024, ByMask), Independent);
    EXPECT_EQ(verdict(2048, ByClearBit), Independent);
    EXPECT_EQ(verdict(2048, Bitonic), Independent);
    EXPECT_NE(verdict(2048, Unguarded), Independent);
  }
}

TEST_P(Dependence, Rotation) {
  auto Rotate = [&](int Count) {
    return verdict(Count, [](Trace &T, Expr I) { T.write(A, (I + 17) % N); });
  };
  EXPECT_EQ(Rotate(N), Independent);
  EXPECT_EQ(Rotate(N + 1), Dependent);
}

TEST_P(Dependence, OneIterationWrites) {
  auto Store = [&](auto Guard) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.when(Guard(I));
      T.write(A, 0);
    });
  };
  EXPECT_EQ(Store([](Expr I) { return I == N - 1; }), Independent);
  EXPECT_EQ(Store([](Expr I) { return I >= N - 2; }), Dependent);
}

TEST_P(Dependence, NarrowIndexWraps) {
  auto Store = [&](int Count) {
    return verdict(Count, [](Trace &T, Expr I) { T.write(A, (I + 100).to(Type::U8)); });
  };
  EXPECT_EQ(Store(156), Independent);
  EXPECT_NE(Store(257), Independent);
}

TEST_P(Dependence, InnerLevels) {
  auto Levels = [&](int Back) {
    Findings Found = check(D, [&](Trace &T, Expr Z) {
      Expr Y = T.grid(H - 1, GetParam()) + 1, X = T.grid(W - 1, GetParam()) + 1;
      T.read(A, (Z * H + Y) * W + X - Back);
      T.write(A, (Z * H + Y) * W + X);
    });
    EXPECT_EQ(verdictOf(Found), Independent);
    return Found.Independent;
  };
  EXPECT_EQ(Levels(0), (std::array{true, true, true}));
  EXPECT_EQ(Levels(1), (std::array{true, true, false}));
  EXPECT_EQ(Levels(W), (std::array{true, false, true}));
}

TEST_P(Dependence, InnerLevelOverwritesWhatTheOuterReads) {
  auto Scale = [&](int First) {
    Findings Found = check(H, [&](Trace &T, Expr Y) {
      T.read(A, Y * W);
      T.write(A, Y * W + T.grid(W - First, GetParam()) + First);
    });
    return Found.Independent[1];
  };
  EXPECT_TRUE(Scale(1));
  EXPECT_FALSE(Scale(0));
}

TEST_P(Dependence, UpdatesCommuteOnlyWithinAFamily) {
  auto Count = [&](auto Also) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.update(A, I % 16);
      Also(T, I);
    });
  };
  EXPECT_EQ(Count([](Trace &T, Expr I) { T.update(A, I % 7); }), Independent);
  EXPECT_EQ(Count([](Trace &T, Expr I) { T.update({A.Address, 4, 1}, I % 7); }), Dependent);
  EXPECT_EQ(Count([](Trace &T, Expr) { T.read(A, 15); }), Dependent);
  EXPECT_EQ(Count([](Trace &T, Expr) { T.read(A, 16); }), Independent);
}

TEST_P(Dependence, PromiseHidesOnlyWhatIsUnproved) {
  auto Promise = [&](auto Index) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.Plan.Promised = true;
      T.write(A, Index(T, I));
    });
  };
  EXPECT_EQ(Promise([](Trace &T, Expr) { return T.unknown(); }), Independent);
  EXPECT_EQ(Promise([](Trace &, Expr I) { return I / 2; }), Dependent);
}

TEST_P(Dependence, Cells) {
  auto WithCell = [&](int Element, bool Written) {
    return verdict(N, [&](Trace &T, Expr I) {
      T.cell((A + Element).Address, Written);
      T.write(A, I * 4);
      T.read(A, I * 4 + 1);
    });
  };
  EXPECT_EQ(WithCell(40, false), Dependent);
  EXPECT_EQ(WithCell(41, false), Independent);
  EXPECT_EQ(WithCell(41, true), Dependent);
  EXPECT_EQ(WithCell(42, true), Independent);
}

TEST(Cells, OverlapMattersOnlyIfOneIsWritten) {
  Trace T;
  T.cell(A.Address);
  T.cell(A.Address);
  NodeId Written = T.cell(B.Address, /*Written=*/true), Read = T.cell(B.Address + 2);
  T.grid(N);
  EXPECT_EQ(T.check().OverlappingCells, (std::vector<std::array<NodeId, 2>>{{Written, Read}}));
}

} // namespace
} // namespace parloop::runtime::test
