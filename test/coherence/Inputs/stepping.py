"""Does what explicit-scope.cpp does, through the C functions."""

import ctypes
import sys

solver = ctypes.CDLL(sys.argv[1])
a = (ctypes.c_uint * 16384)()
whole = (a, ctypes.c_size_t(ctypes.sizeof(a)))
element = (ctypes.byref(a, 7 * 4), ctypes.c_size_t(4))

solver.parloop_keep(*whole)
for t in range(10):
    solver.step(a)
    solver.parloop_to_host(*element)
    print(a[7])
    a[7] = t
    solver.parloop_to_device(*element)
solver.parloop_release(*whole)
