// Structs and interleaved channels are stored in wide pieces, but with no byte that the loop does
// not. RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks -O2' %s | FileCheck %s
#include "Inputs/data.h"

struct Point {
  float X, Y, Z;
};

void lengths(int N, float *Out, const Point *In) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = In[I].Y * In[I].Y + In[I].Z * In[I].Z + In[I].X / 3;
}

struct Particle {
  Point Position, Speed;
};

void fall(size_t N, Particle *All) {
  [[parallel]] for (size_t I = 0; I < N; ++I) { // expect: parallel
    All[I].Speed.Z -= 1;
    All[I].Position.X += All[I].Speed.X;
    All[I].Position.Y += All[I].Speed.Y;
    All[I].Position.Z += All[I].Speed.Z;
  }
}

void turn(int Height, int Width, Particle *Out, const Particle *In) {
  [[parallel]] for (int Y = 1; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width - 1; ++X)
      Out[Y * Width + X] = {In[X * Height + Y].Speed, In[Y * Width + X].Position};
}

struct Entry {
  double Price;
  int Count;
  short Shelf;
  signed char Grade;
  bool Sold;
};

void restock(int N, Entry *All) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Entry &E = All[I];
    E = {E.Price / 3 + E.Grade, E.Count + E.Shelf, short(E.Shelf - 9), (signed char)(E.Grade - 5),
         !E.Sold};
  }
}

void toGray(int Height, int Width, unsigned char *Out, const unsigned char *In) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X) {
      const unsigned char *Pixel = In + 3 * (Y * Width + X);
      Out[Y * Width + X] = (77 * Pixel[0] + 150 * Pixel[1] + 29 * Pixel[2]) >> 8;
    }
}

void filter(int N, int *Out, const int *In) {
  [[parallel]] for (int I = 3; I < N; ++I) { // expect: parallel
    int Sum = 0;
    for (int K = -3; K <= 3; ++K)
      Sum += I + K < N ? (K + 5) * In[I + K] : 1;
    Out[I] = Sum;
  }
}

template <class T> std::vector<T> records(int Count, unsigned Seed) {
  auto Floats = numbers<float>(Count * sizeof(T) / sizeof(float), Seed);
  return {reinterpret_cast<T *>(Floats.data()), reinterpret_cast<T *>(Floats.data()) + Count};
}

int main() {
  auto Lengths = numbers<float>(103, 1);
  // CHECK: kernel lengths_{{[0-9]+}}_records,
  lengths(103, Lengths.data(), records<Point>(103, 2).data()), show(Lengths);
  // CHECK: kernel lengths_{{[0-9]+}},
  lengths(102, Lengths.data() + 1, records<Point>(103, 3).data()), show(Lengths);
  auto Particles = records<Particle>(103, 4);
  // CHECK: kernel fall_{{[0-9]+}}_structs,
  fall(103, Particles.data()), show(Particles);
  auto Copies = records<Particle>(13 * 11, 10);
  // CHECK: kernel turn_{{[0-9]+}}_structs,
  turn(13, 11, Copies.data(), records<Particle>(13 * 11, 11).data()), show(Copies);
  std::vector<Entry> Entries;
  for (int Value : numbers<int>(71, 5))
    Entries.push_back({Value * 7.0, -Value, short(3 - Value), (signed char)(Value - 4), Value > 4});
  // CHECK: kernel restock_{{[0-9]+}}_records,
  restock(71, Entries.data()), show(Entries);

  auto Gray = numbers<unsigned char>(5 * 48, 6), Colours = numbers<unsigned char>(15 * 48, 7, 256);
  // CHECK: kernel toGray_{{[0-9]+}}_records,
  toGray(5, 48, Gray.data(), Colours.data()), show(Gray);
  // CHECK: kernel toGray_{{[0-9]+}}_spread,
  toGray(5, 47, Gray.data(), Colours.data()), show(Gray);
  auto Filtered = numbers<int>(205, 8);
  // CHECK: kernel filter_{{[0-9]+}}_records,
  filter(205, Filtered.data(), numbers<int>(205, 9).data()), show(Filtered);
}
