long stackPosition() { return reinterpret_cast<long>(__builtin_frame_address(0)); }

long bounce(long (*function)(int), int node) { return function(node) + 1; }
