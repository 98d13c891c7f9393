#pragma once
#include <parloop/kernel.hpp>

#include <cstdio>

/// Prints the message of the exception that \p Call must throw.
template <class Error, class Function> void expect(Function Call) {
  try {
    Call();
    std::puts("nothing was thrown");
  } catch (const Error &Thrown) {
    std::printf("%s\n", Thrown.what());
  }
}
