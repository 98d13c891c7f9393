// Tiles take any number of levels in any order, around any number of inner loops.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices -O2' %s | FileCheck %s
#include "Inputs/data.h"

// Rows are O. Columns are P, Y and X, of which the marked loop is not the first.
void layer(int Count, int Outs, int Ins, int Side, int Taps, float *Out, const float *In,
           const float *W) {
  [[parallel]] for (int X = 0; X < Side; ++X) // expect: parallel
    for (int O = 0; O < Outs; ++O)
      for (int P = 0; P < Count; ++P)
        for (int Y = 0; Y < Side; ++Y) {
          float Sum = O;
          for (int C = 0; C < Ins; ++C)
            for (int Dy = 0; Dy < Taps; ++Dy) {
              int Row = Y + Dy - Taps / 2;
              if (Row < 0 || Row >= Side)
                continue;
              for (int Dx = 0; Dx < Taps; ++Dx)
                if (int Column = X + Dx - Taps / 2; Column >= 0 && Column < Side)
                  Sum += W[((O * Ins + C) * Taps + Dy) * Taps + Dx] *
                         In[((P * Ins + C) * Side + Row) * Side + Column];
            }
          Out[((P * Outs + O) * Side + Y) * Side + X] = Sum;
        }
}

// Two levels make the batch, and the two loops keep their order.
void scores(int Count, int Heads, int N, int Width, unsigned *Out, const unsigned *Q) {
  [[parallel]] for (int P = 0; P < Count; ++P) // expect: parallel
    for (int I = 0; I < N; ++I)
      for (int H = 0; H < Heads; ++H)
        for (int J = 0; J < N; ++J) {
          unsigned Hash = 0;
          for (int Half = 1; Half >= 0; --Half)
            for (int K = 0; K < Width; ++K)
              Hash = Hash * 31 + Q[(((P * N + I) * Heads + H) * 2 + Half) * Width + K] *
                                     Q[(((P * N + J) * Heads + H) * 2 + Half) * Width + K];
          Out[((P * Heads + H) * N + I) * N + J] = Hash;
        }
}

int main() {
  std::vector<float> Out(2 * 5 * 7 * 7);
  // CHECK: kernel layer_{{[0-9]+}}_tiles
  layer(2, 5, 4, 7, 3, Out.data(), numbers<float>(2 * 4 * 7 * 7, 1).data(),
        numbers<float>(5 * 4 * 3 * 3, 2).data());
  show(Out);
  std::vector<unsigned> Scores(2 * 3 * 6 * 6);
  // CHECK: kernel scores_{{[0-9]+}}_tiles
  scores(2, 3, 6, 19, Scores.data(), numbers<unsigned>(2 * 6 * 3 * 2 * 19, 3).data());
  show(Scores);
}
