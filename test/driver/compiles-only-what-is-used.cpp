// A loop gets no code where its function gets none, and equal loops share theirs.
// RUN: %cxx -std=c++20 -S -emit-llvm %s -o - | grep -o 'size.*__parloop_[a-zA-Z_0-9]*\.general,' \
// RUN:   | sort | FileCheck %s --implicit-check-not=__parloop
// RUN: %cxx -std=c++20 -fsyntax-only --explain %s 2>&1 | grep -c remark: | FileCheck %s --check-prefix=ALL
// ALL: 10
#define LOOP [[parallel]] for (int i = 0; i < 100; ++i) a[i] = i;
int a[100];

template <typename T> void unreached() { LOOP }
inline void uncalled() {
  unreached<int>();
  [] { LOOP }();
}

// CHECK: __parloop_byCall_
template <typename Unused> void byCall() { LOOP }
inline void between() { byCall<int>(), byCall<long>(); }

// CHECK: __parloop_byCleanup_
inline void byCleanup(int *) { LOOP }
inline void cleansUp() { [[gnu::cleanup(byCleanup)]] int x; }

// CHECK: __parloop_byDefault_
inline int byDefault() { LOOP return 0; }
struct Defaulted { int x = byDefault(); };

// CHECK: __parloop_byDestructor_
inline void byDestructor() { LOOP }
template <typename T> struct Destroyed { ~Destroyed() { byDestructor(); } };

// CHECK: __parloop_byFriend_
inline void byFriend() { LOOP }
template <typename T> struct Friendly { friend void meet(Friendly) { byFriend(); } };

// CHECK: __parloop_byLambda_
inline void byLambda() { LOOP }
inline auto makeLambda() { return [](auto) { byLambda(); }; }

// CHECK: __parloop_byPointer_
template <typename T> void byPointer() { LOOP }
auto *pointer = byPointer<int>;

// CHECK: __parloop_byTable_
template <typename T> struct Virtual { virtual void byTable() { LOOP } };

void *use() {
  between(), cleansUp(), meet(Friendly<int>()), decltype(makeLambda())()(0);
  Defaulted d;
  Destroyed<int> e;
  return new Virtual<int>;
}
