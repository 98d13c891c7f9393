// Each obstacle is named, unless it lies on the way to an exit.
// RUN: %cxx --targets=opencl -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <cstdio>
#include <cstdlib>

int elsewhere(int);
struct Shape {
  virtual int area() const;
};
struct Guard {
  ~Guard();
};

void refused(int *A, int **Pointers, int N, int (*Function)(long), const Shape &S,
             volatile int *Port) {
  // expected-warning@+1 {{it does input or output through 'printf'}}
  [[parallel]] for (int I = 0; I < N; ++I) std::printf("%d", I);
  // expected-warning@+1 {{memory that it allocates outlives the iteration}}
  [[parallel]] for (int I = 0; I < N; ++I) Pointers[I] = new int;
  // expected-warning@+1 {{it calls 'elsewhere', whose body is not visible}}
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = elsewhere(I);
  // expected-warning@+1 {{it makes a call through a function pointer}}
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = Function(I);
  // expected-warning@+1 {{it makes a call through the virtual function 'area'}}
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = S.area();
  // expected-warning@+1 {{it makes a volatile access, whose order matters}}
  [[parallel]] for (int I = 0; I < N; ++I) Port[I] = I;
  // expected-warning@+1 {{devices have no type 'long double'}}
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = static_cast<int>(I * 0.1L);
  // expected-warning@+1 {{it calls '~Guard', whose body is not visible}}
  [[parallel]] for (int I = 0; I < N; ++I) Guard Held;
  // expected-warning@+1 {{it keeps the address of the local variable 'I'}}
  [[parallel]] for (int I = 0; I < N; ++I) Pointers[I] = &I;
  // expected-warning@+1 {{'abort' is called in every iteration}}
  [[parallel]] for (int I = 0; I < N; ++I) std::abort();
}

void cold(int *A, int N) {
  [[parallel]] for (int I = 0; I < N; ++I) {
    if (A[I] < 0) {
      std::printf("%d", elsewhere(I));
      std::exit(1);
    }
    ++A[I];
  }
}
