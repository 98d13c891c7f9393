// Clang gives the wrapper of await_suspend no target features, and its checks must not need any.
// RUN: %cxx -std=c++20 -O0 -fverify-intermediate-code -c %s -o %t.o
// RUN: %cxx -std=c++20 -O2 -fverify-intermediate-code -c %s -o %t.o
#include <coroutine>

void enqueue(void *);

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

struct Later : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) { enqueue(self.address()); }
};

Task count(int *steps) {
  co_await Later();
  ++*steps;
}
