// A response file may hold more than the system can pass to a program.
// RUN: %python -c "print('-DLONG=' + 'x' * 200000, '--quiet', '-DLAST=42')" > %t.rsp
// RUN: %cc -E @%t.rsp %s | FileCheck %s
// CHECK: int last = 42;
int last = LAST;
