// part: callees
// What the marked loops of another file call.
unsigned Table[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};

unsigned lookUp(unsigned Value) { return mix(Value) + Table[Value % 16]; }

void store(unsigned *To, int At, unsigned Value) { To[At] = Value; }

#ifdef __cplusplus
unsigned Mixer::operator()(unsigned Value) const { return lookUp(Value ^ Salt); }
#endif

int ascending(const void *A, const void *B) {
  unsigned X = *(const unsigned *)A, Y = *(const unsigned *)B;
  return (X > Y) - (X < Y);
}
